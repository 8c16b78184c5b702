import pytest

import sparring
from sparring.errors import InputError
from sparring.models.faults import Fault
from sparring.models.provider import RunInfo, connect
from sparring.models.spec import ModelSpec
from sparring.models.types import Message, Request, Usage
from tests.support import echo
from tests.support.server import ChatServer, delta, events, failure, streamed

QUESTION = Request("test", [Message("user", "Hello?")])


@pytest.fixture(autouse=True)
def key(no_real_keys, monkeypatch):
    monkeypatch.setenv("DEEPSEEK_API_KEY", "deepseek-test-key")


async def ask(script, **settings):
    """The reply, and the request that the server saw."""
    with ChatServer(script) as server:
        model = connect("m", ModelSpec("deepseek/deepseek-v4-pro", base_url=server.url, **settings), RunInfo())
        try:
            return await model.complete(QUESTION), server.asked[0]
        finally:
            await model.close()


async def test_nothing_that_was_not_set_is_sent():
    _, asked = await ask(lambda _: "Hi", api_key_env="DEEPSEEK_API_KEY")
    assert asked.body.keys() == {"model", "messages", "stream", "stream_options"}
    assert (asked.model, asked.headers["Authorization"]) == ("deepseek-v4-pro", "Bearer deepseek-test-key")


def test_a_missing_key_is_named(monkeypatch):
    monkeypatch.delenv("DEEPSEEK_API_KEY")
    with pytest.raises(InputError, match="DEEPSEEK_API_KEY is not set"):
        connect("m", ModelSpec("deepseek/deepseek-v4-pro"), RunInfo())


@pytest.mark.parametrize(
    ("settings", "switch", "effort"),
    [
        ({"reasoning_effort": "max"}, "enabled", "max"),
        ({"reasoning_effort": "none"}, "disabled", None),
        ({"options": {"thinking": {"type": "disabled"}}}, "disabled", None),
    ],
)
async def test_thinking_switch(settings, switch, effort):
    _, asked = await ask(lambda _: "Hi", **settings)
    assert (asked.body["thinking"], asked.body.get("reasoning_effort")) == ({"type": switch}, effort)


async def test_cached_and_thinking_tokens():
    usage = {"prompt_tokens": 100, "prompt_cache_hit_tokens": 64, "prompt_cache_miss_tokens": 36}
    usage |= {"completion_tokens": 30, "completion_tokens_details": {"reasoning_tokens": 25}, "total_tokens": 130}
    reply, _ = await ask(lambda _: events(delta(content="Hi"), delta("stop") | {"usage": usage}, "[DONE]"))
    assert reply.usage == Usage(input=100, output=30, cached=64, reasoning=25)


@pytest.mark.parametrize(
    ("response", "kind"),
    [
        (lambda _: streamed("The total is 1", "insufficient_system_resource"), "transient"),
        (lambda _: failure(402, "Insufficient Balance"), "quota"),
        (lambda _: failure(400, "This model's maximum context length is 131072 tokens."), "too_long"),
        (lambda _: failure(400, "Content Exists Risk"), "refused"),
    ],
)
async def test_faults(response, kind):
    with pytest.raises(Fault) as raised:
        await ask(response)
    assert raised.value.kind == kind


def test_a_duel_replays_reasoning_and_is_priced_from_the_list(tmp_path, no_page):
    def script(asked):
        return streamed(echo.right_move(asked.messages), reasoning_content=f"Thought {len(asked.messages)}.")

    with ChatServer(script) as server:
        models = {"ds": {"model": "deepseek/deepseek-v4-pro", "base_url": server.url, "temperature": 0.2}}
        config = echo.config(models, echo.pack(tmp_path / "pack", 1), seeds=1, hinted=False)
        result = sparring.run("duel", config, out=tmp_path / "run", budget=5)
    assert result.complete
    assert result["outcomes"]["ds"]["answered"] == 6
    last = max(server.asked, key=lambda asked: len(asked.messages))
    assert [message["reasoning_content"] for message in last.messages[2::2]] == ["Thought 2.", "Thought 4."]
    assert last.body["max_tokens"] == 64000
    assert 0 < result["cost"]["total"] < 0.01
    assert any(warning.startswith("ds: 6 calls set temperature") for warning in result["warnings"])
