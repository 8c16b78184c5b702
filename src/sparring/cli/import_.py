"""`sparring import`."""

from collections.abc import Sequence
from pathlib import Path

from sparring.cli.output import JsonFlag, show, show_json, warn
from sparring.text import count_of


def import_(
    folder: Path, /, *, out: Path, domain: str | None = None, python: Path | None = None, json: JsonFlag = False
) -> int:
    """Turn a published duel export into a pack, or a domain of tau2-bench into one for `sparring tools`.

    Parameters
    ----------
    folder
        The export, which holds manifest.json, or a checkout of tau2-bench.
    out
        The folder to write.
    domain
        The domain of tau2-bench, such as retail.
    python
        The Python in which tau2-bench is installed. By default, that of the checkout's .venv, or else this one.
    """
    import asyncio

    from sparring.adapters import tau2
    from sparring.export.importing.pack import import_pack

    imported: Sequence[object]
    if domain is not None or tau2.domains_in(folder):
        noun, (imported, warnings) = "task", tau2.import_domain(folder, domain, out, python)
    else:
        noun, (imported, warnings) = "environment", asyncio.run(import_pack(folder, out))
    warn(warnings)
    if json:
        show_json({"out": str(out), "imported": imported, "warnings": warnings})
    else:
        show(f"Wrote {count_of(len(imported), noun)} to {out}. Validate them with: sparring check {out}")
    return 0
