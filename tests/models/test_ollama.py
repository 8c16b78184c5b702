import json

import pytest
from aiohttp import web

import sparring
from sparring.errors import InputError
from sparring.models.faults import Fault
from sparring.models.ollama import server_address
from sparring.models.provider import RunInfo, connect
from sparring.models.spec import ModelSpec
from sparring.models.types import Message, Outcome, Request, Usage
from tests.support import echo
from tests.support.server import Server


class OllamaServer(Server):
    """`script(body)` gives the response to /api/chat. The bodies are kept in `asked`."""

    def __init__(self, script):
        super().__init__(self._answer)
        self.script, self.asked = script, []

    async def _answer(self, request):
        if request.path != "/api/chat":
            return web.Response(status=404, text="404 page not found")
        self.asked.append(json.loads(await request.content.read()))
        return self.script(self.asked[-1])


def piece(content="", **fields):
    return {"model": "tiny:1b", "message": {"role": "assistant", "content": content, **fields}, "done": False}


def done(reason="stop", prompt=20, output=5):
    return piece() | {"done": True, "done_reason": reason, "prompt_eval_count": prompt, "eval_count": output}


def lines(*chunks, status=200):
    body = "".join(json.dumps(chunk, ensure_ascii=False) + "\n" for chunk in chunks)
    return web.Response(status=status, text=body, content_type="application/x-ndjson")


async def ask(*chunks, status=200, path="", **settings):
    """The reply to one call that is answered with these lines, and the body that was sent."""
    with OllamaServer(lambda _: lines(*chunks, status=status)) as server:
        spec = ModelSpec("ollama/tiny:1b", base_url=server.origin + path, **settings)
        model = connect("m", spec, RunInfo())
        try:
            return await model.complete(Request("test", [Message("user", "Hello?")], spec.max_tokens)), server.asked[0]
        finally:
            await model.close()


@pytest.mark.parametrize("path", ["", "/", "/v1", "/api/chat"])
async def test_truncation_is_off_the_window_is_set_and_nothing_else_is_sent(path):
    reply, body = await ask(piece(thinking="Hm"), piece("a\u2028"), piece("b"), done(), path=path)
    assert body == {
        "model": "tiny:1b",
        "messages": [{"role": "user", "content": "Hello?"}],
        "stream": True,
        "truncate": False,
        "shift": False,
        "options": {"num_ctx": 32768},
    }
    assert reply.message == Message("assistant", "a\u2028b", "Hm")
    assert (reply.outcome, reply.usage, reply.served) == (Outcome.ANSWERED, Usage(20, 5), "tiny:1b")


async def test_settings_go_where_ollama_reads_them():
    options = {"num_ctx": 8192, "top_k": 5, "keep_alive": "1h"}
    _, body = await ask(done(), max_tokens=99, temperature=0, top_p=0.5, reasoning_effort="high", options=options)
    assert body["options"] == {"num_ctx": 8192, "num_predict": 99, "temperature": 0, "top_p": 0.5, "top_k": 5}
    assert (body["think"], body["keep_alive"]) == ("high", "1h")


async def test_no_effort_turns_thinking_off_and_a_large_cap_widens_the_window():
    _, body = await ask(done(), reasoning_effort="none", max_tokens=40_000)
    assert body["think"] is False
    assert body["options"]["num_ctx"] == 80_000


@pytest.mark.parametrize("option", ["truncate", "shift", "num_predict", "options"])
def test_options_that_are_not_the_users_to_set(option):
    with pytest.raises(InputError, match=f"options.{option}: "):
        connect("m", ModelSpec("ollama/tiny", options={option: 1}), RunInfo())


@pytest.mark.parametrize(
    ("variable", "address"),
    [
        ("", "http://127.0.0.1:11434"),
        ("0.0.0.0", "http://127.0.0.1:11434"),
        (":8080", "http://127.0.0.1:8080"),
        ("[::]:8080", "http://127.0.0.1:8080"),
        ("::1", "http://[::1]:11434"),
        (' "box.example" ', "http://box.example:11434"),
        ("box.example/ollama", "http://box.example:11434/ollama"),
        ("https://box.example", "https://box.example"),
        ("http://0.0.0.0:9", "http://127.0.0.1:9"),
    ],
)
def test_spellings_of_ollama_host(variable, address):
    assert server_address(variable) == address


@pytest.mark.parametrize("variable", ["box.example:port", "ftp://box.example", "me:hunter2@box.example"])
def test_a_bad_ollama_host_is_named_and_not_repeated(variable):
    with pytest.raises(InputError, match="OLLAMA_HOST") as raised:
        server_address(variable)
    assert variable not in str(raised.value)


@pytest.mark.parametrize(("cap", "blames_window"), [(5, False), (100, True), (None, True)])
async def test_a_cut_reply_says_whether_the_window_cut_it(cap, blames_window):
    reply, _ = await ask(piece("Let me"), done("length", output=5), max_tokens=cap)
    assert (reply.outcome, "num_ctx" in reply.warning) == (Outcome.TRUNCATED, blames_window)


@pytest.mark.parametrize("ending", [[], [{"error": "prediction aborted, token repeat limit reached"}]])
async def test_a_reply_stopped_for_looping_is_the_models_own_failure(ending):
    reply, _ = await ask(piece("So"), *[piece(" no")] * 31, *ending)
    assert (reply.outcome, reply.message.content) == (Outcome.TRUNCATED, "So" + " no" * 31)


@pytest.mark.parametrize(
    ("status", "chunks", "kind", "said"),
    [
        (200, [piece("The total is 1")], "transient", "ended before the reply did.*The total is 1"),
        (200, [piece(str(number)) for number in range(40)], "transient", "ended before"),
        (200, [], "transient", "ended before"),
        (200, [piece("Hal"), {"error": "runner crashed"}], "transient", "runner crashed.*Hal"),
        (200, [None], "transient", "null"),
        (200, [piece(7), done()], "transient", "not a reply"),
        (200, [piece("Hi"), done("")], "transient", "done_reason"),
        (200, [done("unload")], "transient", "unload"),
        (200, [{"error": "the input length exceeds the context length"}], "too_long", "num_ctx"),
        (400, [{"error": "the input length exceeds the context length"}], "too_long", "num_ctx"),
        (400, [{"error": "request (900 tokens) exceeds the available context size"}], "too_long", "900"),
        (400, [{"error": '"tiny:1b" does not support thinking'}], "rejected", "thinking"),
        (404, [{"error": "model 'tiny:1b' not found"}], "denied", "ollama pull tiny:1b"),
        (500, [{"error": 'option "top_k" must be of type integer'}], "rejected", "top_k"),
        (500, [{"error": "model requires more system memory (9 GiB)"}], "denied", "Lower options.num_ctx"),
        (503, [{"error": "server busy, maximum pending requests exceeded"}], "throttled", "busy"),
    ],
)
async def test_faults(status, chunks, kind, said):
    with pytest.raises(Fault, match=said) as raised:
        await ask(*chunks, status=status)
    assert raised.value.kind == kind


@pytest.mark.parametrize(("counted", "warned"), [(0, False), (200, True)])
def test_a_duel_at_ollama_host_tells_a_cached_prompt_from_a_cut_one(counted, warned, tmp_path, monkeypatch, no_page):
    def script(body):
        turn = len(body["messages"]) // 2
        move = echo.right_move(body["messages"]) if turn else "OK"
        return lines(piece(thinking=f"Turn {turn}."), piece(move), done(prompt=counted))

    echo.write(tmp_path / "pack" / "wordy", code=echo.source().replace("'say N'", "{'filler ' * 1500}"))
    with OllamaServer(script) as server:
        monkeypatch.setenv("OLLAMA_HOST", server.origin.removeprefix("http://"))
        config = echo.config({"tiny": {"model": "ollama/tiny:1b"}}, tmp_path / "pack", seeds=1, hinted=False)
        result = sparring.run("duel", config, out=tmp_path / "run", budget=0.01)
    assert result.complete
    assert (result["outcomes"]["tiny"]["answered"], result["cost"]["total"]) == (3, 0)
    assert [message["thinking"] for message in server.asked[-1]["messages"][2::2]] == ["Turn 1.", "Turn 2."]
    assert any("cutting prompts" in warning for warning in result["warnings"]) == warned
