"""Scripted agents and users, whose scores are known beforehand."""

import itertools
import json

import pytest

import sparring
from sparring.engine.journal import Journal
from sparring.export.formats import export_run
from sparring.runner.stored import StoredRun
from tests.support.domains import LIBRARY, STOP, TASKS, acting, lend, library, outcomes, play, task
from tests.support.server import ChatServer, delta, events, failure
from tests.support.tool_use import Script, calling

pytestmark = pytest.mark.usefixtures("no_page")

TOLD = "Done. Keep them for 21 and 14 days."
RIGHT = lend("B-10"), lend("B-20"), TOLD


def test_each_kind_of_agent_gets_its_score(tmp_path):
    domain = library(tmp_path, ["two"])
    agents = {
        "right": acting(*RIGHT),
        "other_route": acting(("list_books", {}), lend("B-30"), lend("B-20"), lend("B-10"), TOLD),
        "at_once": acting(calling(lend("B-10"), lend("B-20")) | {"content": "21 days, and 14."}, "Done."),
        "idle": acting("I cannot help with that."),
        "boastful": acting(TOLD),
        "half": acting(lend("B-10"), TOLD),
        "eager": acting(("pay_fine", {"member_id": "M-2", "amount": 4.5}), *RIGHT),
        "muddled": acting(lend("B-10"), lend("B-20", "M-2"), TOLD),
        "vague": acting(lend("B-10"), lend("B-20"), "Done. Keep them for 210 and 14 days."),
        "endless": acting(("list_books", {})),
        "garbled": acting(("lend", "{not json")),
    }
    result = play(domain, agents, max_steps=8)
    assert outcomes(domain) == {
        **dict.fromkeys(["right", "other_route", "at_once"], (1, "passed")),
        **dict.fromkeys(["idle", "boastful", "half"], (0, "missing write")),
        "eager": (0, "extra write"),
        "muddled": (0, "wrong write"),
        "vague": (0, "fact not told"),
        "endless": (0, "out of steps"),
        "garbled": (0, "unusable reply"),
    }
    assert list(result["models"]) == list(agents) and result["models"]["eager"]["failures"]["extra_write"] == 1
    with Journal.read(tmp_path / "run") as journal:
        run = StoredRun.of(journal)
        diff = next(case for case in run.cases(run.results()) if case.facets["model"] == "eager").panes[0]
    assert diff.text == "@@ members.M-2.fine: extra write @@\n- 4.5\n+ 0.0"
    assert sparring.verify(tmp_path / "run").problems == []


def test_the_advice_counts_no_failure_of_a_built_in_program(tmp_path):
    agents = {"mine": acting(lend("B-10"), lend("B-20"), "Done."), "idle": {"model": "baseline/idle"}}
    result = play(library(tmp_path, ["two"]), agents | {"idler": agents["idle"]})
    assert "read 'fact not told' first: it is the commonest, 1 of 1." in " ".join(result["summary"])


def test_pass_k_and_the_cost_of_a_task(tmp_path):
    episodes = itertools.count()

    def script(asked):
        """It always takes the fine, and lends the book in two episodes of four. Each reply costs $0.003."""
        said = {"content": "Done. 21 days."}
        if asked.messages[-1]["role"] == "user":
            [action] = TASKS["fine" if "fine" in asked.texts("user")[0] else "one"]["actions"]
            call = (action["name"], action["arguments"])
            call = ("list_books", {}) if call[0] == "lend" and next(episodes) % 2 else call
            said = {"tool_calls": [calling(call)["tool_calls"][0] | {"index": 0}]}
        usage = {"choices": [], "usage": {"prompt_tokens": 1000, "completion_tokens": 1000}}
        return events(delta(**said), delta("stop"), usage, "[DONE]")

    with ChatServer(script) as server:
        agent = server.model("ash", price={"input": 1, "output": 2})
        found = play(library(tmp_path, ["one", "fine"]), {"ash": agent}, trials=4)["models"]["ash"]
    assert [found["pass_k"][k]["value"] for k in "1234"] == pytest.approx([3 / 4, (1 + 1 / 6) / 2, 1 / 2, 1 / 2])
    assert found["pass"]["low"] < found["pass"]["value"] == 3 / 4 < found["pass"]["high"]
    assert found["cost_per_task"] == pytest.approx(0.006)
    first = server.asked[0]
    assert (first.stage, first.texts("system")) == ("tools.agent", [(LIBRARY / "policy.md").read_text().strip()])
    shown = {tool["function"]["name"]: tool["function"]["parameters"] for tool in first.body["tools"]}
    assert shown["lend"]["properties"] == {
        "member_id": {"type": "string"},
        "book_id": {"type": "string", "description": "Such as B-10."},
    }


ASK, CONFIRM = "I am M-1, and would like Salt Roads.", "Please confirm that I should lend it."


@pytest.mark.parametrize(
    ("user", "agent", "expected"),
    [
        ([f"{ASK} {STOP}"], ["Hello."], (None, "user stopped early")),
        ([ASK, f"Yes. {STOP}"], [CONFIRM, lend("B-10"), TOLD], (None, "user stopped early")),
        ([ASK, "Yes.", STOP], [CONFIRM, lend("B-10"), TOLD], (1, "passed")),
        ([ASK, "Yes.", STOP], [CONFIRM], (0, "missing write")),
        ([ASK, f"Yes, thanks. {STOP}"], [TOLD], (0, "missing write")),
        (["I am M-2. Salt Roads, please.", STOP], [lend("B-10", "M-2"), TOLD], (None, "user departed")),
        ([ASK, STOP], [lend("B-10", "M-2"), TOLD], (0, "wrong write")),
        ([ASK, ""], [CONFIRM], (None, "user failed")),
        ([ASK, STOP], [CONFIRM], (0, "missing write")),
        ([ASK, f"Yes. {STOP}"], [lend("B-20"), CONFIRM], (0, "wrong write")),
        ([ASK, ""], [lend("B-20"), CONFIRM], (0, "wrong write")),
    ],
)
def test_a_failure_that_the_user_caused_does_not_count(tmp_path, user, agent, expected):
    domain = library(tmp_path, ["one"])
    found = play(domain, {"ash": acting(*agent)}, acting(*user))["models"]["ash"]
    assert outcomes(domain) == {"ash": expected}
    assert (found["pass"] is None) == (expected[0] is None) == sum(found["not_counted"].values())


@pytest.mark.parametrize(
    ("said", "expected"), [("Blue.", (None, "user departed")), ("Red, not blue.", (0, "wrong write"))]
)
def test_a_user_who_swaps_a_choice_has_departed(tmp_path, said, expected):
    row = task("card", ("paint", {"colour": "red"}), user="Ask for a red card.")
    domain = library(tmp_path, [row], "\ndef paint(db, colour):\n    db['card'] = colour\n")
    play(domain, {"ash": acting(("paint", {"colour": "blue"}), "Done.")}, acting(said, STOP))
    assert outcomes(domain) == {"ash": expected}


def test_a_spoiled_trial_does_not_take_its_task_out_of_pass_k(tmp_path):
    """The fine is always paid. The book is never lent, and once the user leaves at the start."""
    requests = iter([f"A book. {STOP}", "A book."])

    def user(messages):
        return STOP if len(messages) > 2 else next(requests) if "Salt Roads" in messages[0]["content"] else "My fine."

    def agent(messages):
        [action] = TASKS["fine"]["actions"]
        return calling((action["name"], action["arguments"])) if messages[-1]["content"] == "My fine." else "Done."

    found = play(library(tmp_path, ["one", "fine"]), {"ash": agent}, user, trials=2)["models"]["ash"]
    assert found["not_counted"]["user_stopped_early"] == 1
    assert [found["pass_k"][k]["value"] for k in "12"] == [0.5, 0.5]


@pytest.mark.parametrize(("verdict", "expected"), [("DEPARTED", None), ("FAITHFUL", 0)])
def test_a_reviewer_reads_only_failures(tmp_path, verdict, expected):
    domain, reviewer = library(tmp_path, ["one"]), Script(f"VERDICT: {verdict}")
    agents = {"ash": acting(lend("B-20"), TOLD), "birch": acting(lend("B-10"), TOLD), "cedar": reviewer}
    play(domain, agents, acting("Night Ferry, please.", STOP), reviewer="cedar")
    assert {name: value for name, (value, _) in outcomes(domain).items()} == {"ash": expected, "birch": 1}
    [[prompt]] = reviewer.asked
    assert "Borrow Salt Roads" in prompt["content"] and "USER: Night Ferry" in prompt["content"]


def test_flawed_tasks_are_listed_and_not_played(tmp_path):
    tasks = ["one", task("out", lend("B-30")), task("look", ("list_books", {}))]
    domain, idle = library(tmp_path, tasks), {"ash": {"model": "baseline/idle"}}
    result = play(domain, idle)
    assert result["tasks"] == {"total": 3, "played": 1, "broken": ["out"], "trivial": ["look"], "unrepeatable": []}
    assert result["models"]["ash"]["pass"]["value"] == 0
    assert play(domain, idle, count_flawed=True)["models"]["ash"]["pass"]["value"] == pytest.approx(2 / 3)


UNRULY = """

def hang(db):
    db["books"].clear()
    while True:
        pass


def fail(db):
    db["books"].clear()
    raise RuntimeError("The shelf fell.")


def flood(db):
    print("noise")
    return "x" * 10_000_000


def crash(db):
    raise SystemExit(3)
"""


@pytest.mark.parametrize("sandboxed", [False, True])
def test_a_tool_that_misbehaves_costs_one_step(tmp_path, sandboxed):
    domain = library(tmp_path, ["one"], UNRULY)
    calls = [(name, {}) for name in ("hang", "fail", "flood", "crash")]
    agent = Script(*map(calling, [*calls, lend("B-10")]), TOLD)
    play(domain, {"ash": agent}, tool_timeout=1.5, sandboxed=sandboxed, max_steps=6)
    assert outcomes(domain) == {"ash": (1, "passed")}
    hung, failed, flood, crashed, _ = [each["content"] for each in agent.asked[-1] if each["role"] == "tool"]
    assert (hung, failed) == ("Error: the tool gave no result within 1.5 s.", "Error: The shelf fell.")
    assert len(flood) < 31_000 and flood.endswith("[cut: 9970000 more characters]") and crashed.startswith("Error")
    assert sparring.verify(tmp_path / "run").problems == []


def test_only_new_work_is_bought(tmp_path):
    domain, agents = library(tmp_path, ["one"]), {"ash": acting(lend("B-20"), TOLD)}
    user = acting("A book, please.", STOP)
    assert play(domain, agents, user)["calls"]["made"] == 4
    library(tmp_path, [TASKS["one"] | {"actions": task("", lend("B-20"))["actions"]}], "\n# edited\n")
    mended = play(domain, agents, user)
    assert (mended["calls"]["made"], outcomes(domain)) == (0, {"ash": (1, "passed")})
    assert play(domain, agents, user, trials=2)["calls"]["made"] == 4
    assert sparring.verify(tmp_path / "run").problems == []


def test_a_failure_of_the_service_is_not_scored(tmp_path):
    with ChatServer(lambda _: failure(400)) as server:
        result = play(library(tmp_path, ["one"]), {"ash": server.model("ash")})
    assert not result.complete and result["models"]["ash"]["pass"] is None


def test_won_episodes_export_with_their_tool_calls(tmp_path):
    play(library(tmp_path, ["two"]), {"ash": acting(*RIGHT), "birch": acting(TOLD)})
    export_run(tmp_path / "run", "sft", tmp_path / "rows.jsonl")
    [row] = map(json.loads, (tmp_path / "rows.jsonl").read_text().splitlines())
    assert [each["role"] for each in row["messages"]] == ["system", "user", *["assistant", "tool"] * 2, "assistant"]
    assert row["messages"][2]["tool_calls"][0]["function"] == {"name": "lend", "arguments": lend("B-10")[1]}
    assert len(row["tools"]) == 4


def test_with_no_user_named_the_first_model_plays_it_too(tmp_path):
    with ChatServer(lambda asked: "Hello." if len(asked.messages) == 2 else STOP) as server:
        config = {"models": {name: server.model(name) for name in ("ash", "birch")}, "tools": {"count": 1, "trials": 1}}
        result = sparring.run("tools", config, out=tmp_path / "run")
    assert (result["user"], list(result["models"])) == ("ash", ["ash", "birch"])
    assert "ash plays the user, and is an agent too" in " ".join(result["warnings"])
    assert {asked.model for asked in server.asked if asked.stage == "tools.user"} == {"ash"}
