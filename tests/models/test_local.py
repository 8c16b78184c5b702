"""The `local` provider over a stand-in for the weights. tests/real has it over real ones."""

import asyncio
import importlib.util
import subprocess
import sys
import threading
import time

import pytest

import sparring
from sparring.errors import InputError
from sparring.models.faults import Fault
from sparring.models.local import Local
from sparring.models.provider import RunInfo, connect
from sparring.models.spec import ModelSpec
from sparring.models.types import Message, Outcome, Request, Usage
from tests.support import echo

STOP = 0


class Parrot:
    """One token a character. It says the last message back, or goes on for ever if that starts with a dot."""

    window, stops = 2000, frozenset({STOP})

    def __init__(self):
        self.batches, self.steps, self.pause, self.room = [], 0, 0.0, 100

    def encode(self, messages, tools):
        return [*map(ord, messages[-1].content), STOP]

    def decode(self, tokens):
        return "".join(map(chr, tokens))

    def generate(self, prompts, steps, take):
        if len(prompts) > self.room:
            raise MemoryError("out of memory")
        assert max(map(len, prompts)) + steps <= self.window
        self.batches.append(len(prompts))
        rows = [list(prompt) for prompt in prompts]
        for _ in range(steps):
            time.sleep(self.pause)
            self.steps += 1
            for row in rows:
                row.append(row[0] if row[0] == ord(".") else row[-row.index(STOP) - 1])
            if all(take([row[-1] for row in rows])):
                return


def install(monkeypatch, absent=()):
    find = importlib.util.find_spec
    extra = {name: None if name in absent else object() for name in ("torch", "transformers", "peft")}
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: extra[name] if name in extra else find(name))


@pytest.fixture
def parrot(monkeypatch):
    install(monkeypatch)
    made = Parrot()
    monkeypatch.setattr(Local, "_load", lambda self: made)
    return made


@pytest.fixture
async def model(parrot):
    made = connect("m", ModelSpec("local/maker/tiny"), RunInfo())
    yield made
    await made.close()


def ask(model, text, cap=10_000):
    return asyncio.ensure_future(model.complete(Request("test", [Message("user", text)], cap)))


async def until(condition):
    async with asyncio.timeout(10):
        while not condition():
            await asyncio.sleep(0.002)


async def test_concurrent_calls_share_a_batch_and_end_each_in_its_own_way(model, parrot):
    parrot.pause = 0.001
    replies = await asyncio.gather(ask(model, "ab"), ask(model, "abcdef", cap=3), ask(model, "abc", cap=4))
    assert [(reply.message.content, reply.outcome, reply.usage) for reply in replies] == [
        ("ab", Outcome.ANSWERED, Usage(3, 3)),
        ("abc", Outcome.TRUNCATED, Usage(7, 3)),
        ("abc", Outcome.ANSWERED, Usage(4, 4)),
    ]
    assert (parrot.batches, replies[0].served) == ([3], "maker/tiny")


async def test_a_long_prompt_neither_is_cut_nor_shortens_the_replies_beside_it(model):
    calls = ask(model, "x" * 1999), ask(model, "x" * 1997), ask(model, "a longer reply")
    too_long, tight, short = await asyncio.gather(*calls, return_exceptions=True)
    assert (too_long.kind, "2,000 tokens" in too_long.detail) == ("too_long", True)
    assert (tight.message.content, tight.outcome, "context" in tight.warning) == ("xx", Outcome.TRUNCATED, True)
    assert (short.message.content, short.usage) == ("a longer reply", Usage(15, 15))


async def test_an_endless_reply_holds_up_no_other(model, parrot):
    parrot.window, parrot.pause = 10**6, 0.0001
    endless, beside = ask(model, ".", cap=10**6), ask(model, "hi")
    assert (await beside).message.content == "hi"
    assert (await asyncio.wait_for(ask(model, "later"), 10)).message.content == "later"
    assert endless.cancel()


async def test_cancelling_stops_generation_and_the_model_goes_on_serving(model, parrot):
    parrot.pause = 0.01
    endless = ask(model, ".")
    await until(lambda: parrot.steps)
    endless.cancel()
    await asyncio.wait([endless])
    before = parrot.steps
    assert (await ask(model, "hi")).message.content == "hi"
    assert parrot.steps - before <= 3 + 2


async def test_closing_ends_the_thread_in_mid_reply(model, parrot):
    parrot.pause = 0.01
    endless = ask(model, ".")
    await until(lambda: parrot.steps)
    await model.close()
    await until(endless.cancelled)
    assert "sparring-local" not in [thread.name for thread in threading.enumerate()]


async def test_a_batch_that_does_not_fit_in_memory_is_halved(model, parrot):
    parrot.room = 2
    replies = await asyncio.gather(*(ask(model, text) for text in "abcd"))
    assert ([reply.message.content for reply in replies], parrot.batches) == (list("abcd"), [2, 2])
    parrot.room = 0
    with pytest.raises(Fault, match="out of memory") as raised:
        await ask(model, "a")
    assert raised.value.kind == "rejected"


async def test_a_model_that_cannot_be_loaded_is_denied_every_time(parrot, monkeypatch):
    monkeypatch.setattr(Local, "_load", lambda self: 1 / 0)
    model = connect("m", ModelSpec("local/maker/tiny"), RunInfo())
    for _ in range(2):
        with pytest.raises(Fault, match="cannot be loaded: ZeroDivisionError") as raised:
            await ask(model, "a")
        assert raised.value.kind == "denied"
    await model.close()


@pytest.mark.parametrize(
    ("settings", "absent", "said"),
    [
        ({}, ["torch"], "needs torch.*`local` extra"),
        ({}, ["transformers"], "needs transformers.*`local` extra"),
        ({"adapter": "lora"}, ["peft"], "needs peft.*`local` extra"),
        ({"adapter": "lora"}, [], "no adapter_config.json in .*/configs/lora"),
        ({"model": "local/./weights"}, [], "no folder .*/configs/weights"),
        ({"options": {"max_new_tokens": 5}}, [], "options.max_new_tokens"),
        ({"base_url": "http://127.0.0.1:1"}, [], "no such setting"),
    ],
)
def test_bad_input(settings, absent, said, tmp_path, monkeypatch):
    install(monkeypatch, absent)
    with pytest.raises(InputError, match=said):
        connect("m", ModelSpec(**{"model": "local/maker/tiny"} | settings), RunInfo(tmp_path / "configs"))


def test_importing_the_provider_imports_no_torch():
    program = "import sys, sparring.models.local; print({'torch', 'transformers'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "set()"


def test_a_duel_is_batched_and_free(parrot, tmp_path, no_page):
    def encode(messages, tools):
        turns = [{"role": message.role, "content": message.content} for message in messages]
        return [*map(ord, echo.right_move(turns) if len(turns) > 1 else "OK"), STOP]

    parrot.encode = encode
    config = echo.config({"tiny": {"model": "local/maker/tiny"}}, echo.pack(tmp_path / "pack"), seeds=1)
    result = sparring.run("duel", config, out=tmp_path / "run", budget=0.01)
    assert result.complete
    assert (result["outcomes"]["tiny"]["answered"], result["cost"]["total"]) == (4 * 2 * 3, 0)
    assert max(parrot.batches) > 1
