"""Release 0.1.0 scored a response with nothing generated against the model. Resuming its run asks those again."""

import asyncio
import functools

import pytest

import sparring
from benchmarks.audit import rows
from sparring.runner.verification import verify_run
from sparring.text import derive_seed
from tests.models import test_nothing_generated as nothing
from tests.support import echo, evolving, pipelines, practice, quiz
from tests.support.server import ChatServer, streamed

pytestmark = pytest.mark.usefixtures("no_page")


def saved_tasks(make, folder):
    table, script, _ = make(folder)
    return make.__name__, table, script.right, "models"


def tournament(folder):
    return (
        "probe",
        {"mode": "judged", "matchups": 1, "sample": 0, "rounds": 3, "judges": quiz.JUDGES},
        quiz.Quiz(),
        "models",
    )


def duel(folder):
    table = echo.config({}, echo.write(folder / "room", steps=12), seeds=3, hinted=False)["duel"]
    return "duel", table, echo.player(lambda *_: True), "solvers"


def audit(folder):
    table = {"items": str(evolving.write_rows(folder / "items.jsonl", *rows(2))), "variants": ["degraded"]}
    table |= {"rubrics": ["guarded"], "wordings": 1, "repeats": 2, "loop_steps": 0, "pairwise": True}
    return "audit", table, lambda asked: "VERDICT: TIE" if asked.stage == "audit.pairwise" else "SCORE: 5", "judges"


def pipeline(folder):
    return "pipeline", {"folder": str(pipelines.SPANS), "repeats": 1, "attempts": 1}, pipelines.scripted(), "models"


def practise(folder):
    table = {"games": [str(practice.write_game(folder / "take"))], "pathways": ["history"], "episodes": 1, "seeds": 2}
    return "practice", table, practice.grower, "models"


CASES = {
    make.__name__: functools.partial(saved_tasks, make) for make in (nothing.history, nothing.probe, nothing.evolve)
}
CASES |= {make.__name__: make for make in (tournament, duel, audit, pipeline, practise)}


def as_released(patch):
    patch.setattr("sparring.runner.setup.__version__", "0.1.0")
    patch.setattr("sparring.engine.players.generated_nothing", lambda reply: False)
    patch.setattr("sparring.runner.execution.reopen_empty_responses", lambda *_: None)


def untimed(scores):
    """A pipeline's scores include how long each model took."""
    if not isinstance(scores, dict):
        return scores
    return {key: untimed(value) for key, value in scores.items() if key not in ("seconds", "efficiency_parts")}


@pytest.mark.parametrize("case", CASES)
def test_a_released_run_ends_with_the_scores_of_a_sound_server(tmp_path, monkeypatch, case):
    protocol, table, script, key = CASES[case](tmp_path)
    failing, lost = False, []

    def serve(asked):
        spared = asked.model in quiz.JUDGES or asked.stage in ("practice.explore", "practice.remember")
        if failing and not spared and derive_seed(str(asked.messages)) % 5 < 3:
            lost.append(asked)
            return streamed("", usage=(9, 0), model=asked.model)
        return script(asked)

    with ChatServer(serve) as server:
        models = {name: server.model(name) for name in ["ash", "birch", *table.get("judges", ())]}
        run = functools.partial(sparring.run, protocol, {"models": models, protocol: table})
        sound = run(out=tmp_path / "sound")
        with monkeypatch.context() as patch:
            as_released(patch)
            failing = True
            released = run(out=tmp_path / "run")
        failing = False
        resumed, again = run(out=tmp_path / "run"), run(out=tmp_path / "run")
    assert lost and released.complete and untimed(released[key]) != untimed(sound[key])
    assert resumed.complete and untimed(resumed[key]) == untimed(sound[key]) and again["calls"]["made"] == 0
    assert not any(counts["error"] for counts in resumed["outcomes"].values())
    assert asyncio.run(verify_run(tmp_path / "run")).problems == []
    if case in ("history", "probe", "evolve", "audit"):  # no call depends on another
        assert resumed["calls"]["made"] == len(lost)


def test_what_is_reopened_stays_missing_while_the_server_fails_and_a_models_own_silence_stands(tmp_path, monkeypatch):
    table, _, _ = nothing.probe(tmp_path)

    def script(asked):
        if nothing.number_in(asked) >= 5:
            return streamed("", usage=(9, 1))
        return reply()

    with ChatServer(script) as server:
        config = {"models": {"ash": server.model("ash", retries=0)}, "probe": table}
        run = functools.partial(sparring.run, "probe", config, out=tmp_path / "run")
        reply = functools.partial(streamed, "", usage=(9, 0))
        with monkeypatch.context() as patch:
            as_released(patch)
            results = [run()]
        results.append(run())
        # With no usage, the journal holds a tool call just as it held an empty response.
        reply = functools.partial(nothing.whole, content=None, tool_calls=[{"id": "a"}], usage=None)
        results += [run(), run()]
    counts = [(each["outcomes"]["ash"]["empty"], each["outcomes"]["ash"]["error"], each.complete) for each in results]
    assert counts == [(20, 0, True), (15, 5, False), (20, 0, True), (20, 0, True)] and len(server.asked) == 30
