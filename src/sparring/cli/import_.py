"""`sparring import`."""

from pathlib import Path

from sparring.cli.output import JsonFlag, say, show, show_json
from sparring.text import count_of


def import_(folder: Path, /, *, out: Path, json: JsonFlag = False) -> int:
    """Turn a published duel export into a pack.

    Parameters
    ----------
    folder
        The export: a folder that holds manifest.json.
    out
        The pack to write.
    """
    import asyncio

    import msgspec

    from sparring.train.importing.pack import import_pack

    imported, warnings = asyncio.run(import_pack(folder, out))
    for warning in warnings:
        say(f"warning: {warning}")
    if json:
        show_json({"out": str(out), "imported": msgspec.to_builtins(imported), "warnings": warnings})
    else:
        show(f"Wrote {count_of(len(imported), 'environment')} to {out}. Validate them with: sparring check {out}")
    return 0
