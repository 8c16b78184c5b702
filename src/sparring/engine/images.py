"""Reads the images of a message."""

import functools
import io
import os
from pathlib import Path

from sparring.errors import InputError
from sparring.models.types import Image

ImageSource = str | os.PathLike[str] | bytes | Image

_MOST_BYTES, _LONGEST_SIDE = 20 * 2**20, 8000
FORMATS = ("PNG", "JPEG", "GIF", "WEBP")  # those that providers share


def read_image(source: ImageSource) -> Image:
    """The image in a file, or in a file's bytes. Raises InputError for one that a provider would refuse."""
    if isinstance(source, Image):
        return source
    if isinstance(source, bytes | bytearray):
        return _checked(bytes(source), "The image")
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"An image is a file's path or its bytes, not {source!r:.80}.")
    name = f"The image {os.fspath(source)!r:.200}"
    try:
        with Path(source).expanduser().open("rb") as file:
            data = file.read(_MOST_BYTES + 1)
    except (OSError, ValueError) as error:
        raise InputError(f"{name} cannot be read: {getattr(error, 'strerror', error)}.") from None
    return _checked(data, name)


@functools.lru_cache(maxsize=8)  # every model is shown the same image, and decoding it is slow
def _checked(data: bytes, name: str) -> Image:
    import PIL.Image

    too_large = InputError(f"{name} is over {_MOST_BYTES >> 20} MB, or over {_LONGEST_SIDE} pixels a side. Shrink it.")
    if len(data) > _MOST_BYTES:
        raise too_large
    try:
        with PIL.Image.open(io.BytesIO(data), formats=FORMATS) as picture:
            if max(picture.size) > _LONGEST_SIDE:
                raise too_large
            picture.load()
            kind = str(picture.format).replace("MPO", "JPEG")  # a camera's JPEG, with previews inside
            return Image(f"image/{kind.lower()}", data, *picture.size)
    except PIL.Image.DecompressionBombError:
        raise too_large from None
    except (OSError, SyntaxError, ValueError):
        raise InputError(f"{name} is not a whole PNG, JPEG, GIF or WebP file.") from None
