"""An item's images: where their files are, and what is sent."""

from pathlib import Path
from typing import Any

from sparring.engine.images import read_image
from sparring.engine.run import Run
from sparring.errors import InputError
from sparring.models.types import Image
from sparring.protocols.audit.records import ImageFile, Item
from sparring.steps.benchmark.pictures import picture_of
from sparring.text import digest


def image_file(entry: Any, folder: Path = Path()) -> ImageFile:
    """From a path that starts at `folder`, or from the image itself."""
    path = picture_of(entry, folder).path
    return ImageFile(path, digest(Path(path).read_bytes()).hex())


def shown(run: Run, item: Item) -> tuple[Image, ...]:
    """A stored run takes them from its journal, so it can be read and verified when their files have gone."""
    if reader := run.context.reader:
        return tuple(reader.image(bytes.fromhex(file.digest)) for file in item.images)
    images = tuple(read_image(file.path) for file in item.images)
    for file, image in zip(item.images, images, strict=True):
        if digest(image.data).hex() != file.digest:
            raise InputError(f"{file.path}: the image has changed since the items were read. Run the command again.")
    return images
