"""A response in which nothing was generated is the service's fault. Any sign of output makes it the model's."""

import random
import re
from collections import Counter

import pytest
from aiohttp import web

import sparring
from sparring.models.types import Outcome
from tests.engine import test_batches
from tests.models import test_anthropic as claude
from tests.models import test_google as gemini
from tests.models import test_ollama as ollama
from tests.models import test_openai as gpt
from tests.models.test_chat import whole
from tests.support import batches, evolving, histories
from tests.support.sdks import attempt_of, stream
from tests.support.server import ChatServer, delta, events, streamed

pytestmark = pytest.mark.usefixtures("no_page")


def counts(output, prompt=9):
    return {"prompt_tokens": prompt, "completion_tokens": output}


def message(*content, stop="end_turn", **usage):
    return web.json_response({"content": list(content), "stop_reason": stop, "usage": usage})


NOTHING = {
    "chat, streamed": lambda: streamed("", usage=(9, 0)),
    "chat, with no usage": lambda: events(delta("stop", role="assistant"), "[DONE]"),
    "chat, whole": lambda: whole(content=None, usage=counts(0)),
    "chat, with zeros": lambda: whole(content="", reasoning_content="", usage=counts(0, prompt=0)),
    "chat, with no finish reason": lambda: whole(None, role="assistant", content=""),
    "chat, with padding": lambda: whole(content=" \n", usage=counts(0)),
    "chat, cut before any token": lambda: whole("length", content="", usage=counts(0)),
    "deepseek,": lambda: streamed("", usage=(9, 0)),
    "openrouter,": lambda: events(delta("stop", content="") | {"provider": "Alpha"}),
    "ollama,": lambda: ollama.lines(ollama.done(output=0)),
    "ollama, only loading": lambda: ollama.lines(ollama.done("load", 0, 0)),
    "openai,": lambda: gpt.streamed(usage={"input_tokens": 9, "output_tokens": 0}),
    "openai, whole": lambda: web.json_response(gpt.response(gpt.said(""), usage=None)),
    "anthropic,": lambda: message(input_tokens=9, output_tokens=0),
    "anthropic, with only the opening count": lambda: stream(
        claude.START, {"type": "message_delta", "delta": {"stop_reason": "end_turn"}}
    ),
    "google,": lambda: gemini.streamed(counts={"promptTokenCount": 9, "totalTokenCount": 9}),
    "google, with an empty part": lambda: gemini.streamed(gemini.said(""), counts={"totalTokenCount": 0}),
}
OWN = {
    "chat, one end-of-text token": (lambda: streamed("", usage=(9, 1)), Outcome.EMPTY),
    "chat, with no count of the prompt": (lambda: whole(content="", usage=counts(1, prompt=0)), Outcome.EMPTY),
    "chat, counted in the total": (lambda: whole(content="", usage=counts(0) | {"total_tokens": 90}), Outcome.EMPTY),
    "chat, only reasoning": (lambda: whole(content=None, reasoning="Hm"), Outcome.EMPTY),
    "chat, only tags": (lambda: whole(content="<think></think>"), Outcome.EMPTY),
    "chat, a thinking part": (lambda: whole(content=[{"type": "thinking", "thinking": []}]), Outcome.EMPTY),
    "chat, a tool call": (lambda: whole(content=None, tool_calls=[{"id": "a"}]), Outcome.EMPTY),
    "chat, filtered": (lambda: whole("content_filter", content=None, usage=counts(0)), Outcome.REFUSED),
    "chat, cut in hidden reasoning": (lambda: whole("length", content=None), Outcome.TRUNCATED),
    "openrouter, encrypted": (
        lambda: whole(content="", reasoning_details=[{"type": "reasoning.encrypted", "data": "x"}]),
        Outcome.EMPTY,
    ),
    "ollama, with a cached prompt": (lambda: ollama.lines(ollama.done(prompt=0, output=1)), Outcome.EMPTY),
    "openai, encrypted": (lambda: gpt.streamed(gpt.thought(), usage=None), Outcome.EMPTY),
    "anthropic, ends at once": (lambda: message(input_tokens=9, output_tokens=3), Outcome.EMPTY),
    "anthropic, redacted": (lambda: message(claude.REDACTED), Outcome.EMPTY),
    "anthropic, refuses": (lambda: message(stop="refusal", input_tokens=9, output_tokens=0), Outcome.REFUSED),
    "google, only thoughts": (lambda: gemini.streamed(), Outcome.EMPTY),
    "google, malformed": (
        lambda: gemini.streamed(finish="MALFORMED_RESPONSE", counts={"promptTokenCount": 9}),
        Outcome.UNPARSED,
    ),
}


@pytest.mark.parametrize("case", NOTHING)
async def test_nothing_generated_is_worth_another_try(case):
    attempt = await attempt_of(f"{case.partition(',')[0]}/m", NOTHING[case]())
    assert (attempt.reply.outcome, attempt.fault) == (Outcome.ERROR, "transient")


@pytest.mark.parametrize("case", OWN)
async def test_what_the_model_did_is_its_own(case):
    response, outcome = OWN[case]
    attempt = await attempt_of(f"{case.partition(',')[0]}/m", response())
    assert (attempt.reply.outcome, attempt.fault) == (outcome, None)


@pytest.mark.parametrize("provider", ["openai", "anthropic"])
def test_a_batch_that_holds_nothing_is_sent_again(tmp_path, monkeypatch, provider):
    seen = Counter()

    def answer(prompt):
        seen[prompt] += 1
        return " " if seen[prompt] == 1 and prompt.startswith("Say") else test_batches.say(prompt)

    monkeypatch.setattr(batches, "TOKENS", {"input_tokens": 9, "output_tokens": 0})
    monkeypatch.setattr("sparring.engine.batching._QUIET_SECONDS", 0.3)
    with batches.BatchServer(answer) as server:
        result = sparring.run("duel", test_batches.config(tmp_path, server, provider), out=tmp_path / "run")
    assert result["solvers"]["m"]["solve"]["value"] == 1 and result["outcomes"]["m"]["retried"] == test_batches.SEEDS


class Flaky:
    """`strong` knows every answer, and `weak` 6 in 10. The server of `strong` sends nothing on 6 calls in 10."""

    def __init__(self, right, wrong):
        self.right, self.wrong, self.share = right, wrong, 0.6
        self.tries, self.order = Counter(), {}

    def __call__(self, asked):
        question = asked.messages[-1]["content"]
        if asked.model == "weak":
            return self.right(asked) if self.order.setdefault(question, len(self.order)) % 5 < 3 else self.wrong
        self.tries[question] += 1
        is_blank = random.Random(f"{question} {self.tries[question]}").random() < self.share
        return streamed("", usage=(9, 0)) if is_blank else self.right(asked)


def number_in(asked):
    return int(re.search(r"number (\d+)", asked.messages[-1]["content"])[1])


def history(folder):
    rows = histories.generated(folder / "samples.jsonl", 1, 20)
    script = Flaky(lambda asked: histories.boxed(histories.row_of(rows, asked)["answer"]), "\\boxed{nonsense}")
    return {"samples": str(folder / "samples.jsonl"), "repeats": 1}, script, "avg"


def probe(folder):
    rows = [{"question": f"Double the number {n}.", "answer": str(2 * n), "kind": "computed"} for n in range(20)]
    script = Flaky(lambda asked: f"\\boxed{{{2 * number_in(asked)}}}", "\\boxed{-1}")
    return {"questions": str(evolving.write_rows(folder / "questions.jsonl", *rows))}, script, "accuracy"


def evolve(folder):
    code = "def add(x):\n    return x + {}\n".format

    def tests(n):
        return [f"assert add({x}) == {x + n}" for x in range(3)]

    rows = [
        {"task_id": f"add{n}", "text": f"Add the number {n}.", "code": code(n), "test_list": tests(n)}
        for n in range(20)
    ]
    script = Flaky(lambda asked: evolving.block(code(number_in(asked))), evolving.block(code(-1)))
    problems = str(evolving.write_rows(folder / "problems.jsonl", *rows))
    return {"problems": problems, "generations": 0, "attempts": 1}, script, "pass_rate"


@pytest.mark.parametrize("retries", [8, 0])
@pytest.mark.parametrize("protocol", [history, probe, evolve])
def test_a_server_that_often_sends_nothing_does_not_reverse_a_ranking(tmp_path, monkeypatch, protocol, retries):
    monkeypatch.setattr("sparring.engine.health._FIRST_WAIT", 0.001)
    table, script, metric = protocol(tmp_path)
    with ChatServer(script) as server:
        models = {name: server.model(name, retries=retries) for name in ("strong", "weak")}
        config = {"models": models, protocol.__name__: table}
        first = sparring.run(protocol.__name__, config, out=tmp_path / "run")
        script.share = 0
        second = sparring.run(protocol.__name__, config, out=tmp_path / "run")
    missing = first["outcomes"]["strong"]["error"]
    assert first["models"]["strong"][metric]["value"] == 1 > first["models"]["weak"][metric]["value"]
    assert first.complete == (not missing) and (missing > 5 or retries)
    assert any("nothing that the model generated" in warning for warning in first["warnings"]) == bool(missing)
    assert second.complete and second["calls"]["made"] == missing
    assert [second["models"][name][metric]["value"] for name in models] == pytest.approx([1, 0.6])
