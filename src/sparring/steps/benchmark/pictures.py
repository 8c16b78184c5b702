"""Finds and checks the images of an item."""

import base64
import hashlib
import re
from pathlib import Path
from typing import Any

from sparring import files
from sparring.engine.images import read_image
from sparring.errors import InputError
from sparring.steps.benchmark.items import Picture

_ENCODED = re.compile(r"(?:data:image/\w+;base64,)?((?:iVBOR|/9j/|R0lGOD|UklGR)[A-Za-z\d+/]+)=*")


def picture_of(entry: Any, folder: Path) -> Picture:
    """From a path that starts at `folder`, or from the image itself: bytes, base64, or Hugging Face's object."""
    if isinstance(entry, dict):
        entry = entry.get("bytes") or entry.get("path")
    if isinstance(entry, str) and (encoded := _ENCODED.fullmatch(entry)) and len(encoded[1]) % 4 != 1:
        entry = base64.b64decode(encoded[1] + "==")
    if isinstance(entry, str) and re.match("https?://", entry):
        raise InputError("An image is an address, and none is fetched. Download it, and give its path.")
    source = entry if isinstance(entry, bytes) else folder / Path(str(entry).replace("\\", "/")).expanduser()
    data = read_image(source).data
    sha256 = hashlib.sha256(data).hexdigest()
    if isinstance(source, Path):
        return Picture(str(source.resolve()), sha256)
    # A run then holds in memory only the images that it is sending.
    if not (path := files.cache_folder() / "images" / sha256).exists():
        path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        files.write_bytes(path, data)
    return Picture(str(path), sha256)
