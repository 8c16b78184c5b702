"""`sparring doctor`."""

from pathlib import Path

from sparring.cli.output import JsonFlag, show, show_json


def doctor(config: Path | None = None, /, *, json: JsonFlag = False) -> int:
    """Say what works here: the sandbox, keys and extras. No model is called.

    Parameters
    ----------
    config
        Also validate this config, with its keys and prices.
    """
    import asyncio

    from sparring.runner.diagnosis import diagnose

    findings = asyncio.run(diagnose(config))
    ok = all(finding.status != "broken" for finding in findings)
    if json:
        show_json({"ok": ok, "findings": findings})
    else:
        show("\n".join(f"{finding.status:7} {finding.name:15} {finding.detail}" for finding in findings))
    return 0 if ok else 1
