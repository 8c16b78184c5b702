"""A Chat Completions server that answers at once, and costs as little as it can. It prints its port."""

import asyncio
import json
import re

REPLY = "The counter has not reached its end, so I move on. \\boxed{next}"
_LENGTH = re.compile(rb"content-length: *(\d+)", re.IGNORECASE)
_STREAM = re.compile(rb'"stream": *true')
_USAGE = {"prompt_tokens": 400, "completion_tokens": 20, "total_tokens": 420}
_ENVELOPE = {"id": "instant", "created": 0, "model": "instant"}


def _response(kind, body):
    return f"HTTP/1.1 200 OK\r\nContent-Type: {kind}\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode()


def _chunk(choices, **fields):
    return f"data: {json.dumps({**_ENVELOPE, 'object': 'chat.completion.chunk', 'choices': choices, **fields})}\n\n"


_MESSAGE = {"role": "assistant", "content": REPLY}
_CHOICE = {"index": 0, "message": _MESSAGE, "finish_reason": "stop"}
_WHOLE = _response(
    "application/json", json.dumps({**_ENVELOPE, "object": "chat.completion", "choices": [_CHOICE], "usage": _USAGE})
)
_STREAMED = _response(
    "text/event-stream",
    _chunk([{"index": 0, "delta": _MESSAGE, "finish_reason": None}])
    + _chunk([{"index": 0, "delta": {}, "finish_reason": "stop"}])
    + _chunk([], usage=_USAGE)
    + "data: [DONE]\n\n",
)


class Instant(asyncio.Protocol):
    """`GET /count` gives the number of calls so far."""

    calls = 0

    def connection_made(self, transport):
        self.transport, self.received = transport, b""

    def data_received(self, data):
        self.received += data
        head, found, body = self.received.partition(b"\r\n\r\n")
        length = _LENGTH.search(head)
        if not found or (length and len(body) < int(length[1])):
            return
        self.received = b""
        if head.startswith(b"GET"):
            self.transport.write(_response("application/json", str(Instant.calls)))
        else:
            Instant.calls += 1
            self.transport.write(_STREAMED if _STREAM.search(body) else _WHOLE)


async def main():
    server = await asyncio.get_running_loop().create_server(Instant, "127.0.0.1", 0, backlog=1024)
    print(server.sockets[0].getsockname()[1], flush=True)
    await server.serve_forever()


if __name__ == "__main__":
    asyncio.run(main())
