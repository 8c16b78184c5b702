"""The two ways in which running untrusted code fails: by its own fault, or by ours."""

from sparring.errors import SparringError


class SandboxError(SparringError):
    """The untrusted code raised, passed a limit or returned something other than plain data.

    `kind` is `exception`, `timeout` (CPU time), `stalled` (wall time), `memory`, `output`, `died` or
    `diverged`.
    """

    def __init__(self, message: str, kind: str = "exception") -> None:
        super().__init__(message)
        self.kind = kind


class SandboxUnavailable(SparringError):
    """This machine has no sandbox that works, so no untrusted code was run."""
