"""`sparring init`."""

from pathlib import Path

from sparring import files
from sparring.cli.output import JsonFlag, show, show_json
from sparring.errors import InputError


def init(protocol: str, /, *, out: Path | None = None, json: JsonFlag = False) -> int:
    """Write a commented config.

    Parameters
    ----------
    protocol
        The protocol to configure, such as duel; or train, or teach.
    out
        The file to write. By default, PROTOCOL.toml.
    """
    from sparring.protocols.base import load_protocol

    text = files.read_text(load_protocol(protocol).packaged("starter"))
    path = out or Path(f"{protocol}.toml")
    if path.exists():
        raise InputError(f"{path} already exists. Name another file with --out.")
    files.write_text(path, text)
    if json:
        show_json({"config": str(path)})
    else:
        show(f"Wrote {path}. Name your models in it, then run: sparring {protocol} {path} --dry-run")
    return 0
