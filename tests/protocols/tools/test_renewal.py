"""Scripted writers on the example library, whose drafts are known to be sound or flawed."""

import json
import re

import pytest

import sparring
from sparring.domains.folder import read_tasks
from sparring.export.formats import export_run
from sparring.grading.states import excerpt
from tests.support.domains import acting, lend, library, play, task

pytestmark = pytest.mark.usefixtures("no_page")

CAREFUL, IDLE = {"model": "baseline/careful"}, {"model": "baseline/idle"}
BOOKS = {f"N-{number}": {"title": f"New {number}", "days": 7, "out": False} for number in range(9)}
DECOY = {"books": {"D-1": {"title": "New 0", "days": 7, "out": True}}}
HARDER = {"user": "Be vague.", "db": DECOY}


def sound(prompt):
    """A task that follows the sequence in the prompt."""
    arguments = {"get_member": {"member_id": "M-1"}, "list_books": {}, "pay_fine": {"member_id": "M-2", "amount": 1}}
    names = re.search(r"in this order: (.*)\.", prompt)[1].split(", ")
    calls = [lend(f"N-{at}") if name == "lend" else (name, arguments[name]) for at, name in enumerate(names)]
    return task("these", *calls, db={"books": BOOKS})


def writer(*flaws, hardenings=(HARDER,), verdict=0, heard=None):
    """Its first drafts are spoiled by the `flaws`, which are functions or fields. The rest are sound."""
    flaws, hardenings = iter(flaws), iter(hardenings)

    def reply(messages):
        prompt = messages[1]["content"]
        if heard is not None:
            heard.append(messages[-1]["content"])
        if prompt.startswith("Could an agent"):
            return json.dumps(dict.fromkeys(range(1, 21), verdict))
        if prompt.startswith("Make this task harder"):
            return json.dumps(next(hardenings, HARDER))
        flaw = next(flaws, {})
        return json.dumps(flaw(sound(prompt)) if callable(flaw) else sound(prompt) | flaw)

    return reply


def renew(domain, scribe, verifier=CAREFUL, agents=None, **settings):
    table = {"write": 1, "writer": "scribe", "verifier": "checker", "samples": 0, "pool": 30, "length": [3, 4]}
    return play(domain, {"scribe": scribe, "checker": verifier, **(agents or {"ash": CAREFUL})}, **table | settings)


def steps(result):
    (history,) = result["renewal"]["lineage"].values()
    return [(each["step"], each["outcome"]) for each in history["steps"]]


def test_written_tasks_are_saved_played_and_exported(tmp_path):
    domain = library(tmp_path)
    result = renew(domain, writer(), write=3, samples=40)
    renewal, saved = result["renewal"], read_tasks(tmp_path / "run" / "tasks.jsonl", [])
    assert list(result["models"]) == ["ash"] and result["models"]["ash"]["written"]["value"] == 1
    assert renewal["written"] == renewal["coverage"]["pairs"] == 3 and sum(renewal["samples"].values()) == 40
    assert [each.id for each in saved] == list(renewal["lineage"])
    assert len({tuple(action.name for action in each.actions) for each in saved}) == 3
    for each in saved:
        base = renewal["lineage"][each.id]["base"]
        assert (each.user, each.db) == ("Be vague.", {"books": BOOKS | DECOY["books"]})
        assert base["user"] == "Ask for these." and len(base["actions"]) == len(each.actions)
        assert each.actions[-1].name in ("lend", "pay_fine")
    export_run(tmp_path / "run", "sft", tmp_path / "rows.jsonl")
    rows = (tmp_path / "rows.jsonl").read_text()
    assert rows.count("Be vague.") == 3 and "These hints" not in rows
    assert sparring.verify(tmp_path / "run").problems == []


def test_raising_write_or_striking_a_task_keeps_what_was_paid_for(tmp_path):
    heard = []
    scribe = writer(heard=heard)
    first = renew(library(tmp_path), scribe, write=2, samples=20)["renewal"]["lineage"]
    heard.clear()
    more = renew(library(tmp_path), scribe, write=3, samples=20)["renewal"]["lineage"]
    assert list(more)[:2] == list(first) and len(more) == 3 and len(heard) == 2  # one draft, and its hardening
    assert renew(library(tmp_path, ["one", "fine"]), scribe, write=3)["renewal"]["lineage"] == more and len(heard) == 2
    assert sparring.verify(tmp_path / "run").problems == []


@pytest.mark.parametrize(
    ("flaw", "outcome", "told"),
    [
        (lambda _: "I would rather not.", "malformed", "no complete JSON object"),
        ({"actions": []}, "malformed", "exactly these tools"),
        ({"db": {"books": float("nan")}}, "malformed", "not a task"),
        ({"db": {"books": BOOKS, "shelves": {}}}, "failed to run", "no table 'shelves'"),
        ({"db": {"members": 1}}, "failed to run", "fails: Error"),
        ({"say": [1234]}, "failed to run", "The fact '1234'"),
    ],
)
def test_a_flawed_draft_is_patched(tmp_path, flaw, outcome, told):
    heard = []
    result = renew(library(tmp_path, ["one"]), writer(flaw, heard=heard), harden=False)
    assert steps(result) == [("written", outcome), ("patched", "admitted")] and told in heard[-1]


def test_a_sequence_is_rewritten_and_at_last_replaced(tmp_path):
    heard, impossible = [], lambda _: {"impossible": "No."}
    result = renew(library(tmp_path), writer(*[{"actions": []}] * 3, impossible, heard=heard), harden=False)
    assert steps(result) == [
        ("written", "malformed"),
        *[("patched", "malformed")] * 2,
        ("rewritten", "impossible"),
        ("replaced", "admitted"),
    ]
    assert heard[0] == heard[3] != heard[4]


@pytest.mark.parametrize(
    ("verifier", "outcome"), [(IDLE, "failed the verifier"), (acting("VERDICT: INVALID"), "failed the policy check")]
)
def test_nothing_is_admitted_that_the_verifier_fails(tmp_path, verifier, outcome):
    result = renew(library(tmp_path, ["one"]), writer(), verifier)
    assert result["renewal"]["drafts"] == {outcome: 12} and result["renewal"]["written"] == 0
    assert result.complete and not (tmp_path / "run" / "tasks.jsonl").exists()


def test_the_verifier_gets_the_calls_with_some_arguments_withheld(tmp_path):
    systems = []

    def verifier(messages):
        systems.append(messages[0]["content"])
        return "VERDICT: VALID"

    five = task("five", *(lend(f"N-{number}") for number in range(5)), db={"books": BOOKS})
    renew(library(tmp_path, [five]), writer(), verifier, write=0, harden="all")
    hints = [json.loads(line) for line in systems[1].splitlines() if line.startswith('{"name"')]
    assert len(hints) == 5 and sum(len(hint["arguments"]) for hint in hints) == 7


def test_hardening_falls_back_on_a_lighter_task_and_then_on_the_base(tmp_path):
    changes = {"user": "Be vague.", "db": {"books": {"B-10": {"days": 1}}}}
    result = renew(library(tmp_path / "a"), writer(hardenings=[changes]))
    assert steps(result)[1:] == [("hardened", "malformed"), ("lightened", "admitted")]
    result = renew(library(tmp_path / "b"), writer(hardenings=[changes] * 2))
    assert steps(result)[1:] == [("hardened", "malformed"), ("lightened", "malformed")]
    assert read_tasks(tmp_path / "b" / "run" / "tasks.jsonl", [])[0].user == "Ask for these."


def test_given_tasks_are_hardened_and_the_drop_is_paired(tmp_path):
    def literal(messages):
        return acting("Which book?")(messages) if "vague" in messages[1]["content"] else right(messages)

    right, tasks = acting(lend("B-10"), "Done."), [task(f"t{number}", lend("B-10")) for number in range(8)]
    domain = library(tmp_path, [*tasks, task("broken", lend("B-30"))])
    result = renew(domain, writer(), agents={"ash": literal, "elm": CAREFUL}, write=0, harden="all")
    drops = result["renewal"]["drop"]["hardened"]
    assert [each["parent"] for each in result["renewal"]["lineage"].values()] == [each["id"] for each in tasks]
    assert [drops["ash"][key]["value"] for key in ("before", "after", "drop")] == [1, 0, 1]
    assert drops["elm"]["drop"]["value"] == 0 and "are harder for ash (by 100 points)." in str(result["summary"])


def test_a_sequence_that_runs_is_not_put_to_the_model(tmp_path):
    tasks = [task("a", ("list_books", {}), lend("B-10")), task("b", ("list_books", {}), lend("B-20"))]
    heard = []
    result = renew(library(tmp_path, tasks), writer(verdict=1, heard=heard), samples=60, length=[2, 2])
    asked = "".join(text for text in heard if text.startswith("Could an agent"))
    assert set(result["renewal"]["samples"]) == {"executed", "implausible"}
    assert "list_books(1) lend(2)" not in asked and asked.count("(2)") == result["renewal"]["samples"]["implausible"]


def test_a_small_domain_gives_the_sequences_that_it_has(tmp_path):
    result = renew(library(tmp_path, ["one"]), writer(), write=5, length=[1, 1], harden=False)
    assert result["renewal"]["written"] == 1 and "Admitted 1 of 5 new tasks." in str(result["summary"])


@pytest.mark.parametrize(
    ("tasks", "settings", "message"),
    [
        (["one"], {"writer": "checker"}, "only baseline/writer can"),
        (["one"], {"length": [5, 2]}, "the fewest calls and then the most"),
        ([task("trivial")], {}, "sound tasks, and it has none"),
    ],
)
def test_what_cannot_be_renewed_is_refused(tmp_path, tasks, settings, message):
    with pytest.raises(sparring.InputError, match=message):
        renew(library(tmp_path, tasks), writer(), **settings)


def test_a_large_state_is_cut_to_the_records_that_a_task_names():
    state = {"a": {f"K{n}.": "x" * 50 for n in range(200)}, "b": [{"id": f"R{n}."} for n in range(200)], "day": 3}
    part = excerpt(state, 200, about="K150. and R170.")
    assert part == {"a": {"K150.": "x" * 50, "K0.": "x" * 50}, "b": [{"id": "R170."}, {"id": "R0."}], "day": 3}
