"""The limit on open files."""

import contextlib


def raise_file_limit() -> None:
    """Each call in flight holds a socket, and so does each sandboxed process."""
    with contextlib.suppress(ImportError, ValueError, OSError):
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, 65536)), hard))
