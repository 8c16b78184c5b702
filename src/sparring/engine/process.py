"""Settings of a whole process, for one that does nothing but run Sparring."""

import contextlib
import gc

_OBJECTS_BETWEEN_COLLECTIONS = 10_000


def prepare_for_many_calls() -> None:
    """Raise the limit on open files, and look for cyclic garbage less often.

    Each call in flight holds a socket, and so does each sandboxed process. At Python's default of 700 new objects,
    the collector walks the calls in flight again and again, for a tenth of a run's CPU.
    """
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    with contextlib.suppress(ImportError, ValueError, OSError):
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, 65536)), hard))
