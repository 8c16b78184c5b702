"""Says how to install a harness that is absent."""

import contextlib
from collections.abc import Iterator

from sparring.plugins import how_to_install


@contextlib.contextmanager
def require(extra: str) -> Iterator[None]:
    """Wraps the import of the package that an adapter's classes derive from."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(how_to_install(extra, "This adapter", str(error.name)), name=error.name) from error
