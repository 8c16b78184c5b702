"""What a result says where every model passes. All players are scripted."""

import re
import shlex
import shutil

import pytest

import sparring
from tests.support import command
from tests.support.pipelines import SPANS
from tests.support.server import ChatServer, failure, streamed

pytestmark = pytest.mark.usefixtures("no_page")
OPENING, PRICE = "Every model passes", {"input": 1, "output": 1}


def script(asked):
    """`upto-N-TOKENS` doubles the numbers below N, and takes about that many tokens a reply."""
    number, (reach, tokens) = int(re.search(r"\d+", asked.texts("user")[0])[0]), map(int, asked.model.split("-")[1:])
    if number == 13 == reach:
        return failure(400)
    return streamed(
        rf"\boxed{{{2 * number if number < reach or reach == 13 else -1}}}", usage=(tokens - 1, 1 + number % 2)
    )


@pytest.fixture
def server():
    with ChatServer(script) as server:
        yield server


def doubling(count, repeats=1, turns=1, units=100):
    @sparring.protocol(name="doubling")
    async def method(run):
        async def ask(model, number, repeat):
            chat = run.scope(model, number, repeat).chat(model)
            for _ in range(turns):
                reply = await chat.say(f"Double {number}.")
                await chat.score("right", reply.text == rf"\boxed{{{2 * number}}}", item=number, unit=number % units)

        await run.gather(*(ask(m, n, r) for m in run.models for n in range(count) for r in range(repeats)))

    return method


def said(result):
    return [sentence for sentence in result["summary"] if sentence.startswith(OPENING)]


def test_it_opens_with_that_and_ranks_by_what_a_pass_costs(server, tmp_path):
    models = {
        "terse": server.model("upto-99-100", price={"input": 50, "output": 0}),
        "wordy": server.model("upto-39-1000", price=PRICE),
    }
    result = sparring.run(doubling(40), {"models": models}, out=tmp_path)
    assert result["summary"][0].startswith(f"{OPENING}: each of the 2 scores 97.5% or more")
    tokens, dollars = result["all_pass"]["tokens"], result["all_pass"]["dollars"]
    wordy = (40 * 1000 + 20) / 39  # its one failure is paid for too
    assert [each["value"] for each in tokens["a_pass"].values()] == pytest.approx([100.5, wordy])
    assert [each["value"] for each in dollars["a_pass"].values()] == pytest.approx([99 * 50 / 1e6, wordy / 1e6])
    assert tokens["a_pass"]["wordy"]["low"] < 1000 and tokens["a_pass"]["wordy"]["high"] > 1000 / 0.93
    assert "Fewest tokens a pass: terse" in result["summary"][1] and "dollars a pass: wordy" in result["summary"][2]
    assert result._sections[0].title == "The cost of a pass" and result["harder"] is None


def test_close_costs_are_not_ranked_and_an_unknown_price_is_not_zero(server, tmp_path):
    models = {"ash": server.model("upto-99-100", price=PRICE), "birch": server.model("upto-99-101")}
    result = sparring.run(doubling(20, turns=2), {"models": models}, out=tmp_path)
    tokens, dollars = result["all_pass"]["tokens"], result["all_pass"]["dollars"]
    assert tokens["a_pass"]["ash"]["value"] == pytest.approx(100.5)  # the first turn is not counted again in the second
    assert [(place["low"], place["high"]) for place in tokens["ranking"]] == [(1, 2), (1, 2)]
    assert "cannot separate" in result["summary"][1] and "dollars" not in " ".join(result["summary"])
    assert list(dollars["a_pass"]) == ["ash"] and dollars["ranking"] == []


def test_a_single_unit_of_many_tasks_is_enough(server, tmp_path):
    models = {"wordy": server.model("upto-99-200"), "terse": server.model("upto-99-100")}
    opening, cheapest, *_ = sparring.run(doubling(16, units=1), {"models": models}, out=tmp_path)["summary"]
    assert opening.startswith(f"{OPENING}: each of the 2 scores 100.0%,") and "tokens a pass: terse" in cheapest


@pytest.mark.parametrize(
    ("other", "count", "repeats"),
    [("upto-36-100", 40, 1), ("upto-98-100", 12, 1), ("upto-98-100", 6, 5), ("upto-13-100", 40, 1)],
    ids=["one model fails some", "few attempts", "few tasks", "a call is missing"],
)
def test_it_is_not_said_without_the_evidence(server, tmp_path, other, count, repeats):
    models = {"ash": server.model("upto-99-100"), "birch": server.model(other)}
    result = sparring.run(doubling(count, repeats), {"models": models}, out=tmp_path)
    assert not said(result) and result["all_pass"] is None and result.complete == (other != "upto-13-100")


def test_evals_harder_run_renews_the_same_columns_with_the_same_models(server, tmp_path):
    (home := tmp_path / "my work").mkdir()
    (home / "sums.csv").write_text("ask,want\n" + "".join(f"Double {n}.,{2 * n}\n" for n in range(20)))
    table = {"data": "sums.csv", "question": "ask", "answer": "want"}
    command.write_config(home / "my.toml", {"models": {"ash": server.model("upto-99-100")}, "eval": table})
    result = command.sparring_json("eval", "my work/my.toml", "--out", "my runs/a", cwd=tmp_path)
    assert said(result) and result["saturation"]["verdict"] == "saturated"
    words = shlex.split(result["harder"])
    assert words[:2] == ["sparring", "renew"] and words[-1] == "my runs/a-harder"
    assert command.sparring_json(*words[1:], "--dry-run", cwd=tmp_path)["prices"].keys() == {"ash"}
    assert sparring.verify(shutil.move(tmp_path / "my runs" / "a", tmp_path / "moved")).ok


def test_a_function_as_a_model_gets_settings_and_no_command_or_made_up_cost(tmp_path):
    def double(messages):
        return rf"\boxed{{{2 * int(re.search(r'Double (..?)[.]', messages[-1]['content'])[1])}}}"

    (data := tmp_path / "sums.csv").write_text(
        "question,answer\n" + "".join(f"Double {n}.,{2 * n}\n" for n in range(20))
    )
    result = sparring.run("eval", {"models": {"mine": double}, "eval": {"data": str(data)}}, out=tmp_path / "run")
    assert result["harder"] is None and "run `renew` in a new folder, with renew.data=" in result["summary"][1]
    assert result["all_pass"]["tokens"] == {"a_pass": {}, "ranking": []}


UNPRACTISED = {"games": "chess", "pathways": "none", "episodes": 0, "seeds": 16, "start_plays": 1, "max_steps": 1}
HARDER = {
    "history": ("careful", {"tiers": [1], "count": 10, "repeats": 2}, "history.level=4", ["history.count=1"]),
    "evolve": ("skill-1", {"generations": 0, "attempts": 2}, "evolve.problems=hard", ["evolve.attempts=1"]),
    "pipeline": ("reference", {"folder": str(SPANS), "repeats": 9}, "pipeline.folder=editor", ["pipeline.hidden=4"]),
    "practice": ("reference", UNPRACTISED, "practice.games=collapse", ["practice.seeds=1", "practice.max_steps=4"]),
}


@pytest.mark.parametrize("protocol", HARDER)
def test_the_harder_command_runs(protocol, tmp_path):
    player, table, change, smaller = HARDER[protocol]
    result = sparring.run(
        protocol, {"models": {"ace": {"model": f"baseline/{player}"}}, protocol: table}, out=tmp_path / "a"
    )
    assert said(result) and f"For a harder run: {result['harder']}" in result["summary"]
    words = shlex.split(result["harder"])
    assert change in words
    harder = command.sparring_json(*words[1:], *(word for each in smaller for word in ("--set", each)))
    assert harder["complete"] and list(harder["players"]) == ["ace"] and (tmp_path / "a-harder").is_dir()
    assert all(mean["value"] == 1 for mean in harder["saturation"]["means"].values())  # the references pass


def test_a_run_of_tools_is_offered_its_tasks_hardened(tmp_path):
    with ChatServer(lambda asked: "Please help." if len(asked.messages) <= 2 else "###STOP###") as server:
        models = {"guest": server.model("guest"), "ace": {"model": "baseline/careful"}}
        table = {"user": "guest", "count": 16, "trials": 1}
        result = sparring.run("tools", {"models": models, "tools": table}, out=tmp_path / "a")
    words = shlex.split(result["harder"])
    assert said(result) and "tools.harden=all" in words
    assert command.sparring_json(*words[1:], "--dry-run")["calls"]["typical"] > result["calls"]["made"]
