"""What a provider's batch API must offer."""

from collections.abc import Mapping
from typing import NamedTuple, Protocol

from sparring.models.faults import Fault
from sparring.models.types import Reply, Request


class Parcel(NamedTuple):
    """What is known of a batch before it has an id. `label` is ours, and `sent` is in seconds since 1970."""

    label: str
    calls: int
    sent: float


class Results(NamedTuple):
    """An ended batch's results, by the name of the call. `otherwise` is why any other call has none."""

    named: Mapping[str, Reply | Fault]
    otherwise: Fault


class Batches(Protocol):
    """Each method makes one attempt, and raises Fault if the plumbing fails."""

    async def submit(self, parcel: Parcel, requests: Mapping[str, Request]) -> str:
        """Start a batch of these calls, by name, and return its id."""

    async def find(self, parcel: Parcel) -> list[str]:
        """The ids of the batches that could be this one."""

    async def results(self, batch: str) -> Results | None:
        """None until the batch has ended."""
