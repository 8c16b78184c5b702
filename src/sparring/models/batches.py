"""What a provider's batch API must offer."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Protocol

from sparring.models.faults import Fault
from sparring.models.streams import parse
from sparring.models.types import Reply, Request

CLOCK_SLACK = 3600  # seconds by which a provider's clock may differ from ours


class Submission(NamedTuple):
    """What is known of a batch before it has an id. `label` is ours, and `sent` is in seconds since 1970."""

    label: str
    calls: int
    sent: float


class BatchResults(NamedTuple):
    """An ended batch's results, by the name of the call. `otherwise` is why any other call has none."""

    named: Mapping[str, Reply | Fault]
    otherwise: Fault


class Batches(Protocol):
    """Each method makes one attempt, and raises Fault if the plumbing fails."""

    async def submit(self, submission: Submission, requests: Mapping[str, Request]) -> str:
        """Start a batch of these calls, by name, and return its id."""

    async def find(self, submission: Submission) -> list[str]:
        """The ids of the batches that could be this one."""

    async def results(self, batch: str) -> BatchResults | None:
        """None until the batch has ended."""


def rows_by_name(content: bytes) -> dict[str, Any]:
    """The rows of a file of results, by the name of their call."""
    rows = map(parse, filter(bytes.strip, content.split(b"\n")))
    return {row["custom_id"]: row for row in rows}
