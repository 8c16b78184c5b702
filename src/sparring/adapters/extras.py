"""Says how to install a harness that is absent."""

import contextlib
from collections.abc import Iterator


@contextlib.contextmanager
def require(extra: str) -> Iterator[None]:
    """Wraps the import of the package that an adapter's classes derive from."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"This adapter needs {error.name}, which comes with Sparring's `{extra}` extra. "
            f"In Sparring's folder, run: pip install '.[{extra}]'",
            name=error.name,
        ) from error
