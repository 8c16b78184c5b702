"""OpenAI's and Anthropic's batch APIs on loopback, with the shapes that their SDKs declare."""

import datetime
import json
import time

from aiohttp import web

from tests.support.server import Server, failure

TOKENS = {"input_tokens": 1000, "output_tokens": 100}


class BatchServer(Server):
    """`answer(prompt)` gives a reply's text, or None for a call that expires.

    Batches stay open while `ended` is false. `on_create` may return a response to send in place of the batch.
    """

    def __init__(self, answer):
        super().__init__(self._route)
        self.answer, self.ended, self.on_create, self.on_poll = answer, True, lambda: None, lambda: None
        self.files, self.batches, self.live = {}, {}, []

    @property
    def bought(self):
        """The last message of each batched call."""
        return [_prompt(row) for batch in self.batches.values() for row in batch["rows"]]

    async def _route(self, request):
        anthropic = "/messages" in request.path
        path = request.path.removeprefix("/v1/").removeprefix("messages/").split("/")
        match request.method, path:
            case "POST", ["files"]:
                form = await request.post()
                assert form["purpose"] == "batch"
                self.files[name := f"file-{len(self.files)}"] = form["file"].file.read()
                return web.json_response({"id": name, "object": "file"})
            case "POST", ["batches"]:
                return self._create(await request.json(), anthropic)
            case "POST", _:
                self.live.append(body := await request.json())
                return web.json_response(_reply(self.answer(_prompt(body)) or "OK", anthropic))
            case "GET", ["batches"]:
                listed = [self._state(name, anthropic) for name in reversed(self.batches)]
                return web.json_response({"data": listed, "has_more": False})
            case "GET", ["batches", name]:
                trouble = self.on_poll()
                return web.json_response(self._state(name, anthropic)) if trouble is None else trouble
            case "GET", ["batches", name, "results"] | ["files", name, "content"]:
                return web.Response(text=self._results(name, anthropic), content_type="application/binary")
        return failure(404)

    def _create(self, body, anthropic):
        rows = body["requests"] if anthropic else list(map(json.loads, self.files[body["input_file_id"]].splitlines()))
        assert all(len(row["custom_id"]) <= 64 and "stream" not in row.get("body", row.get("params")) for row in rows)
        self.batches[name := f"batch_{len(self.batches)}"] = {"rows": rows, "metadata": body.get("metadata")}
        trouble = self.on_create()
        return web.json_response(self._state(name, anthropic)) if trouble is None else trouble

    def _state(self, name, anthropic):
        batch = self.batches[name]
        if anthropic:
            counts = dict.fromkeys(("succeeded", "errored", "canceled", "expired"), 0)
            return {
                "id": name,
                "processing_status": "ended" if self.ended else "in_progress",
                "created_at": datetime.datetime.now(datetime.UTC).isoformat(),
                "request_counts": counts | {"processing": len(batch["rows"])},
            }
        state = {"id": name, "created_at": int(time.time()), "metadata": batch["metadata"]}
        return state | ({"status": "completed", "output_file_id": name} if self.ended else {"status": "in_progress"})

    def _results(self, name, anthropic):
        lines = []
        for row in reversed(self.batches[name]["rows"]):  # neither provider keeps the order
            text = self.answer(_prompt(row))
            if anthropic:
                result = {
                    "result": {"type": "succeeded", "message": _reply(text, True)} if text else {"type": "expired"}
                }
            elif text:
                result = {"response": {"status_code": 200, "body": _reply(text, False)}, "error": None}
            else:
                result = {"response": None, "error": {"code": "batch_expired"}}
            lines.append(json.dumps({"custom_id": row["custom_id"], **result}))
        return "\n".join(lines) + "\n"


def _prompt(row):
    body = row.get("body") or row.get("params") or row
    content = (body.get("input") or body["messages"])[-1]["content"]
    return content if isinstance(content, str) else content[0]["text"]


def _reply(text, anthropic):
    if anthropic:
        return {
            "type": "message",
            "content": [{"type": "text", "text": text}],
            "stop_reason": "end_turn",
            "usage": TOKENS,
        }
    output = [{"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]}]
    return {"object": "response", "status": "completed", "output": output, "usage": TOKENS}
