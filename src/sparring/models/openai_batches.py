"""OpenAI's Batch API: a file of requests goes in, and files of replies and errors come out."""

import json
from collections.abc import Mapping
from typing import TYPE_CHECKING

from sparring.models.batches import CLOCK_SLACK, BatchResults, Submission, rows_by_name
from sparring.models.chat_reply import ChatReader
from sparring.models.faults import Fault, classify
from sparring.models.openai_style import Json
from sparring.models.sdk import SdkModel
from sparring.models.types import Reply, Request

if TYPE_CHECKING:
    from openai import AsyncOpenAI

_ENDED = ("completed", "failed", "expired", "cancelled")


class OpenAIBatches:
    """Implements Batches."""

    def __init__(self, model: "SdkModel[AsyncOpenAI]") -> None:
        self._model = model

    async def submit(self, submission: Submission, requests: Mapping[str, Request]) -> str:
        rows = (
            {"custom_id": name, "method": "POST", "url": "/v1/responses", "body": self._model.body(request)}
            for name, request in requests.items()
        )
        content = "".join(json.dumps(row) + "\n" for row in rows).encode()
        async with self._model.client() as client:
            file = await client.files.create(file=(f"{submission.label}.jsonl", content), purpose="batch")
            batch = await client.batches.create(
                input_file_id=file.id,
                endpoint="/v1/responses",
                completion_window="24h",
                metadata={"sparring": submission.label},
            )
            return batch.id.strip()

    async def find(self, submission: Submission) -> list[str]:
        async with self._model.client() as client:
            async for batch in client.batches.list(limit=100):  # newest first
                if (batch.metadata or {}).get("sparring") == submission.label:
                    return [batch.id]
                if batch.created_at < submission.sent - CLOCK_SLACK:
                    break
        return []

    async def results(self, batch: str) -> BatchResults | None:
        async with self._model.client() as client:
            state = await client.batches.retrieve(batch)
            if state.status not in _ENDED:
                return None
            files = [await client.files.content(file) for file in (state.error_file_id, state.output_file_id) if file]
            named = {name: self._result(row) for file in files for name, row in rows_by_name(file.content).items()}
            if state.status == "failed" and state.errors and state.errors.data:  # refused whole, before any work
                error = state.errors.data[0]
                crowded = error.code == "token_limit_exceeded"
                return BatchResults(
                    named, Fault("throttled" if crowded else "rejected", f"batch {batch}: {error.message}")
                )
            absent = f"batch {batch} is {state.status}, without this call"
            return BatchResults(named, Fault("transient", absent, billed=state.status == "completed"))

    def _result(self, row: Json) -> Reply | Fault:
        if not (response := row.get("response")):  # it expired or was cancelled
            return Fault("transient", f"the batch did not run this call: {json.dumps(row.get('error'))}")
        if (status := response.get("status_code", 200)) != 200:
            return classify(status, response.get("body"))
        if "choices" not in response["body"]:
            return self._model.whole(response["body"])
        # A compatible server may answer every batch as Chat Completions. To refuse that would buy it again.
        reader = ChatReader()
        reader.is_whole = True
        return self._model.whole(response["body"], reader)
