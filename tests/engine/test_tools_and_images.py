import base64
import contextlib
import dataclasses
import functools
import hashlib
import sqlite3
from typing import Literal

import numpy as np
import pytest

import sparring
from sparring import InputError
from sparring.engine.images import read_image
from sparring.engine.journal import Journal
from sparring.engine.locks import stored_digests
from sparring.engine.tools import read_tools, result_text
from sparring.models.provider import PROVIDERS
from tests.support.server import ChatServer
from tests.support.tool_use import Script, add, adder, calling, picture

SUM = ("add", {"a": 2, "b": 3})


@pytest.fixture
def talk(tmp_path):
    """Runs `await steps(chat)` as a protocol, and returns what that gave and the run's result."""

    def run_steps(model, steps, tools=(add,), **config):
        returned = []

        @sparring.protocol
        async def trial(run):
            chat = run.chat("m", tools=tools)
            returned.append(await steps(chat))
            await chat.score("done", True)

        result = sparring.run(trial, {"models": {"m": model}, **config}, out=tmp_path / "run")
        return (returned or [None])[0], result

    return run_steps


async def naive_loop(chat):
    reply = await chat.say("2 + 3?")
    while reply.tool_calls:
        reply = await chat.give({call.id: add(**call.arguments) for call in reply.tool_calls})
    return reply


def rows(folder, query):
    with Journal.read(folder / "run") as journal:
        return journal.db.execute(query).fetchall()


def test_a_tool_call_is_answered_and_resumes_without_a_call(talk, tmp_path):
    model = Script(calling(SUM), "5")
    for _ in range(2):
        reply, result = talk(model, naive_loop)
        assert (reply.text, len(model.asked), result["outcomes"]["m"]["answered"]) == ("5", 2, 2)
    assert model.asked[1][-1] == {"role": "tool", "content": "5", "tool_call_id": "id0"}
    assert model.tools[0]["function"]["name"] == "add"
    assert rows(tmp_path, "SELECT count(*) FROM texts WHERE body LIKE '%Add two numbers%'") == [(1,)]


def test_a_reply_of_tool_calls_is_not_unparsed(talk):
    reply, _ = talk(adder, lambda chat: chat.say("2 + 3?", read=lambda text: text or None))
    assert (reply.outcome, reply.tool_calls[0].arguments) == ("answered", {"a": 2, "b": 3})


@pytest.mark.parametrize(
    ("call", "told", "counted"),
    [
        (("add", '{"a": 2,'), "not a valid JSON object", "not valid JSON"),
        (("add", "[2, 3]"), "not a valid JSON object", "not valid JSON"),
        (("plus", {"a": 2}), "no tool 'plus'", "unknown tool"),
        (("add", {"b": 2}), "missing: a", "left out an argument"),
        (("add", {"a": 2, "c": 1}), "no such arguments: c", "unknown argument"),
    ],
)
def test_a_mistaken_call_is_explained_to_the_model_and_counted(talk, call, told, counted):
    model = Script(calling(call), calling(call, SUM), "5")
    reply, result = talk(model, naive_loop)
    assert reply.text == "5"
    assert told in model.asked[1][-1]["content"]
    mistaken, sound = model.asked[2][-2:]
    assert told in mistaken["content"] and sound == {"role": "tool", "content": "5", "tool_call_id": "id1"}
    assert [line for line in result["warnings"] if line.startswith("m: 2 calls") and counted in line]
    assert result["outcomes"]["m"]["retried"] == 0


def test_a_model_that_only_makes_mistakes_ends_unparsed_and_can_be_spoken_to(talk):
    async def steps(chat):
        return await naive_loop(chat), await chat.say("Just answer.")

    model = Script(*[calling(("add", "{"))] * 3, "5")
    (first, second), _ = talk(model, steps)
    assert (first.outcome, first.value, second.text) == ("unparsed", None, "5")
    assert [message["role"] for message in model.asked[3]] == ["user", *["assistant", "tool"] * 3, "user"]


@pytest.mark.parametrize(
    ("then", "error"),
    [
        (lambda chat: chat.give({}), r"each of the ids \['id0'\]"),
        (lambda chat: chat.give({"id0": 5, "other": 1}), "but got.*other"),
        (lambda chat: chat.give(["5"]), "call.id: result"),
        (lambda chat: chat.give({"id0": object()}), "fit for JSON"),
        (lambda chat: chat.say("Well?"), "Use chat.give"),
    ],
)
def test_results_must_match_the_calls(talk, then, error):
    async def steps(chat):
        await chat.say("2 + 3?")
        await then(chat)

    with pytest.raises(InputError, match=error):
        talk(adder, steps)


def test_giving_nothing_to_a_model_that_called_nothing_costs_nothing(talk):
    async def steps(chat):
        await chat.say("2 + 3?")
        return await chat.give({})

    assert talk(model := Script("5"), steps)[0].text == "5" and len(model.asked) == 1


@dataclasses.dataclass
class Point:
    x: int


def test_work_runs_each_function_once_even_across_a_resume(talk):
    moved = []

    async def move(to: Point):
        moved.append(to)
        return {"at": to, "moves": len(moved)}

    def fail():
        raise LookupError("no such order")

    model = Script(calling(("move", {"to": {"x": 1}}), ("fail", "")), calling(("move", {"to": {"x": "far"}})), "ok")
    for _ in range(2):
        assert talk(model, lambda chat: chat.work("Go."), [move, fail])[0].text == "ok"
    assert (moved, len(model.asked)) == ([Point(1)], 3)
    first, second, third = (each["content"] for each in model.asked[2] if each["role"] == "tool")
    assert (first, second) == ('{"at": {"x": 1}, "moves": 1}', "Error: LookupError: no such order")
    assert "Expected `int`" in third


def test_work_stops_at_its_limit_and_can_run_its_functions_again(talk):
    ticks, model = [], Script(calling(("tick", {})))

    def tick():
        ticks.append(1)

    for _ in range(2):
        reply, _ = talk(model, lambda chat: chat.work("Go.", steps=2, freeze=False), [tick])
    assert (len(ticks), len(model.asked), reply.tool_calls[0].name) == (4, 3, "tick")


def test_schemas_come_from_hints_and_docstrings():
    def paint(where: list[Point], colour: Literal["red"] = "red"):
        pass

    of_add, of_paint, of_dict = read_tools([add, paint, {"type": "function", "function": {"name": "now"}}])
    assert (of_add.name, of_add.description) == ("add", "Add two numbers.")
    assert of_add.parameters == {
        "type": "object",
        "properties": {"a": {"type": "integer", "description": "The first one."}, "b": {"type": "integer"}},
        "required": ["a"],
        "additionalProperties": False,
    }
    assert of_paint.parameters["properties"]["where"]["items"] == {"$ref": "#/$defs/Point"}
    assert of_paint.parameters["$defs"]["Point"]["required"] == ["x"]
    assert (of_dict.name, of_dict.parameters) == ("now", {"type": "object", "properties": {}})


@pytest.mark.parametrize(
    "tools",
    [
        add,
        [add, add],
        [lambda: 1],
        ["add"],
        [{"function": {}}],
        [{"name": "a b"}],
        [{"name": "a", "parameters": {"required": True}}],
    ],
)
def test_bad_tools_are_refused(tools):
    with pytest.raises(InputError, match=r"^tools: "):
        read_tools(tools)


def test_what_a_partial_has_bound_is_hidden_from_the_model():
    (tool,) = read_tools([functools.partial(add, b=1)])
    assert (tool.name, list(tool.parameters["properties"])) == ("add", ["a"])


def test_calls_with_no_id_or_the_same_one_each_get_their_result(talk):
    calls = [{"function": {"name": "add", "arguments": {"a": n}}, "id": id} for n, id in enumerate([None, "x", "x"])]
    talk(model := Script({"tool_calls": calls}, "done"), naive_loop)
    _, asked, *results = model.asked[1]
    assert {each["tool_call_id"]: each["content"] for each in results} == {
        call["id"]: str(n) for n, call in enumerate(asked["tool_calls"])
    }
    assert len(results) == len({each["tool_call_id"] for each in results}) == 3


def test_results_become_the_same_json_in_every_process():
    assert result_text([None, {"b", "a"}, np.int64(3), "é"]) == '[null, ["a", "b"], 3, "é"]'


def test_a_key_in_a_tool_call_is_not_stored(talk, tmp_path, monkeypatch):
    monkeypatch.setenv("SHOP_API_KEY", key := "sk-4f9a1c7e2b8d6035aa91")
    reply, _ = talk(Script(calling(("add", {"a": key}))), lambda chat: chat.say("Go."))
    assert reply.tool_calls[0].arguments == {"a": "[key]"}
    assert key.encode() not in (tmp_path / "run" / "journal.sqlite").read_bytes()


def test_an_image_is_stored_once_and_checked(talk, tmp_path):
    (path := tmp_path / "red.png").write_bytes(data := picture())

    async def steps(chat):
        await chat.say("Colour?", images=[path])
        await chat.say("And this?", images=[data])

    talk(model := Script("red"), steps)
    assert model.asked[1][2]["content"][0]["image_url"]["url"].encode().endswith(base64.b64encode(data))
    assert rows(tmp_path, "SELECT media_type, data, width, height FROM images") == [("image/png", data, 8, 6)]
    with contextlib.closing(sqlite3.connect(tmp_path / "run" / "journal.sqlite")) as db, db:
        db.execute("UPDATE images SET data = x'00'")
    with Journal.read(tmp_path / "run") as journal:
        assert journal.damage() == ["Image 1 does not match its digest."]


def test_another_image_tool_or_result_is_another_request(talk):
    def asked(colour="red", tools=(add,), result=5):
        async def steps(chat):
            await chat.say("2 + 3?", images=[picture(colour=colour)])
            await chat.give({"id0": result})

        return talk(adder, steps, tools)[1]["cost"]["calls"]

    changed = [asked(), asked(), asked(result=6), asked("blue"), asked(tools=[add, {"name": "now"}])]
    assert changed == [2, 2, 3, 5, 7]


def test_the_digest_of_a_text_only_call_is_that_of_the_first_release(talk, tmp_path):
    talk(Script("Hi"), lambda chat: chat.say("Hello"), tools=None)
    with Journal.read(tmp_path / "run") as journal:
        (expected,) = stored_digests(journal).values()
    for part in (b"user:Hello", b"ask"):
        expected = hashlib.blake2b(expected + part, digest_size=16).digest()
    assert rows(tmp_path, "SELECT digest FROM calls") == [(expected,)]


@pytest.mark.parametrize(
    ("source", "error"),
    [
        ("absent.png", "'absent.png' cannot be read: No such file"),
        (b"<svg xmlns='http://www.w3.org/2000/svg'/>", "not a whole PNG"),
        (picture(kind="BMP"), "not a whole PNG"),
        (picture((300, 300), "JPEG")[:-400], "not a whole PNG"),
        (picture((8001, 1)), "8000 pixels"),
        (bytes(21 * 2**20), "over 20 MB"),
        (7, "path or its bytes"),
    ],
    ids=range(7),
)
def test_an_unusable_image_is_refused(source, error):
    with pytest.raises(InputError, match=error):
        read_image(source)


@pytest.mark.parametrize(
    ("name", "image", "description", "fits"),
    [
        ("m", picture() + bytes(10**6), "", True),
        ("m", picture((4000, 3000)), "", False),
        ("gpt-4o-mini", picture(), "", False),
        ("m", picture(), "x" * 10_000, False),
    ],
    ids=["many bytes", "many pixels", "a model that counts images dearly", "a long definition"],
)
def test_a_budget_counts_pixels_and_tools_but_not_an_image_s_bytes(talk, name, image, description, fits):
    """The budget pays for 10,000 tokens."""
    tools = [{"name": "a", "description": description}]
    with ChatServer(lambda asked: "red") as server:
        model = server.model(name, price={"input": 1, "output": 1}, max_tokens=100)
        _, result = talk(model, lambda chat: chat.say("Colour?", images=[image]), tools, budget=0.01)
    assert (result.complete, len(server.asked)) == (fits, int(fits))


@pytest.mark.parametrize("need", ["tools", "images"])
def test_a_provider_that_cannot_take_them_says_so_before_the_call(talk, tmp_path, monkeypatch, need):
    monkeypatch.setattr(PROVIDERS.load("chat"), f"takes_{need}", False)
    error = f"models.m: the 'chat' provider cannot take {need}"

    @sparring.protocol(needs=[need])
    async def declared(run):
        await run.chat("m").say("Hello")

    with ChatServer(lambda asked: "Hi") as server:
        with pytest.raises(InputError, match=error):
            sparring.run(declared, {"models": {"m": server.model("m")}}, out=tmp_path / "declared")
        assert server.preflights == 0 and not (tmp_path / "declared").exists()
        with pytest.raises(InputError, match=error):
            talk(server.model("m"), lambda chat: chat.say("Hi", images=[picture()]), [add] * (need == "tools"))
        assert server.asked == []
