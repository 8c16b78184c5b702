"""Anthropic's Message Batches API."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING
from urllib.parse import urljoin, urlsplit

from sparring.models.batches import CLOCK_SLACK, BatchResults, Submission, rows_by_name
from sparring.models.faults import Fault, classify
from sparring.models.openai_style import Json
from sparring.models.sdk import SdkModel
from sparring.models.types import Reply, Request

if TYPE_CHECKING:
    from anthropic import AsyncAnthropic


class AnthropicBatches:
    """Implements Batches. `headers` gives those that a call's body needs."""

    def __init__(self, model: "SdkModel[AsyncAnthropic]", headers: Callable[[Json], dict[str, str]]) -> None:
        self._model, self._headers = model, headers

    async def submit(self, submission: Submission, requests: Mapping[str, Request]) -> str:
        bodies = {name: self._model.body(request) for name, request in requests.items()}
        rows = [{"custom_id": name, "params": body} for name, body in bodies.items()]
        async with self._model.client() as client:
            headers = self._headers(next(iter(bodies.values())))
            batch = await client.messages.batches.create(
                requests=[], extra_body={"requests": rows}, extra_headers=headers
            )
            return batch.id.strip()

    async def find(self, submission: Submission) -> list[str]:
        """A batch carries no label here, so only its results can show whose it is."""
        found = []
        async with self._model.client() as client:
            async for batch in client.messages.batches.list(limit=100):  # newest first
                if batch.created_at.timestamp() < submission.sent - CLOCK_SLACK:
                    break
                counts = batch.request_counts
                calls = counts.processing + counts.succeeded + counts.errored + counts.canceled + counts.expired
                if calls == submission.calls and batch.created_at.timestamp() < submission.sent + CLOCK_SLACK:
                    found.append(batch.id)
        return found

    async def results(self, batch: str) -> BatchResults | None:
        async with self._model.client() as client:
            state = await client.messages.batches.retrieve(batch)
            if state.processing_status != "ended":
                return None
            # The SDK would send the key to whatever address the response names.
            named_url = urljoin(self._model.url, state.results_url or "")
            is_own = state.results_url and urlsplit(named_url)[:2] == urlsplit(self._model.url)[:2]
            content = await client.get(named_url if is_own else f"/v1/messages/batches/{batch}/results", cast_to=bytes)
            named = {name: self._result(row["result"]) for name, row in rows_by_name(content).items()}
            return BatchResults(named, Fault("transient", f"batch {batch} has ended, without this call", billed=True))

    def _result(self, result: Json) -> Reply | Fault:
        if result["type"] == "succeeded":
            return self._model.whole(result["message"])
        if result["type"] != "errored":
            return Fault("transient", f"the batch did not run this call: {result['type']}")
        fault = classify(200, result["error"])
        return Fault(fault.kind, fault.detail)  # a call that fails in a batch is not billed
