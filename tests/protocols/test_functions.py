"""`@sparring.protocol`, as a user meets it. All players are scripted."""

import asyncio
import dataclasses
import itertools
import json
import math
import sqlite3

import numpy as np
import pytest

import sparring
from sparring.export.formats import export_run
from sparring.runner.comparison import compare_runs
from tests.support import command
from tests.support.server import ChatServer, failure, streamed

WORDS = ["cat", "level", "horse", "noon", "zebra", "plum", "otter", "kayak"]


@sparring.protocol
async def spelling(run):
    async def ask(model, word):
        chat = run.scope(model, word).chat(model, stage="ask")
        reply = await chat.say(f"Spell {word} backwards.")
        await chat.score("right", reply.text.strip() == word[::-1], item=word, letters=len(word))

    await run.gather(*(ask(model, word) for model in run.models for word in WORDS))


def speller(asked):
    """ash reverses the word. birch repeats it, which is right for the three palindromes."""
    word = asked.texts("user")[-1].split()[1]
    return word[::-1] if asked.model == "ash" else word


@pytest.fixture
def server():
    with ChatServer(speller) as running:
        yield running


def config(server, *names, **more):
    return {"models": {name: server.model(name, retries=0) for name in names or ("ash", "birch")}, **more}


def scoring(values, **declared):
    """A protocol that gives ash these scores, one an item."""

    @sparring.protocol(**declared)
    async def fixed(run):
        for item, value in enumerate(values):
            await run.score("it", value, model="ash", item=item)

    return fixed


def test_a_function_gets_estimates_ranks_and_slices_and_resumes(tmp_path, server):
    for made in (18, 0):
        result = sparring.run(spelling, config(server), out=tmp_path)
        assert result["calls"]["made"] == made
    birch, right = result["models"]["birch"]["right"], result["metrics"]["right"]
    assert (result["models"]["ash"]["right"]["value"], birch["value"], birch["n"]) == (1, 3 / 8, 8)
    assert birch["low"] < 3 / 8 < birch["high"]
    assert [place["name"] for place in right["ranking"]] == ["ash", "birch"]
    assert right["gaps"][0]["gap"]["value"] == 5 / 8
    assert {n: each["birch"]["value"] for n, each in right["by"]["letters"].items()} == {"3": 0, "4": 0.5, "5": 0.4}


async def test_it_runs_where_a_loop_is_running_as_in_a_notebook(tmp_path, server):
    cell = {"sparring": sparring, "__name__": "a cell"}
    exec("@sparring.protocol\nasync def one(run):\n    await run.score('one', True, model='ash')", cell)
    assert sparring.run(cell["one"], config(server, "ash"), out=tmp_path)["models"]["ash"]["one"]["value"] == 1


def test_the_commands_work_without_the_function(tmp_path, server):
    run = tmp_path / "run"
    written = sparring.run(spelling, config(server), out=run).to_dict()
    assert command.sparring_json("report", run) == written
    assert "Spell zebra backwards." in (run / "report.html").read_text()
    assert "it was not run again" in command.sparring("verify", run).stdout
    assert command.sparring_json("compare", run, run)["verdict"] == "held"
    export_run(run, "preference", tmp_path / "pairs.jsonl")
    pairs = [json.loads(line) for line in (tmp_path / "pairs.jsonl").read_text().splitlines()]
    assert {pair["rejected"][0]["content"] for pair in pairs} == {"cat", "horse", "zebra", "plum", "otter"}


def test_verify_checks_the_sums_alone_and_with_the_function_the_scores(tmp_path, server):
    sparring.run(spelling, config(server), out=tmp_path)
    assert (sparring.verify(tmp_path, spelling).replayed, sparring.verify(tmp_path).ok) == (16, True)
    with (db := sqlite3.connect(tmp_path / "journal.sqlite")):
        db.execute("UPDATE scores SET value = 1 WHERE item = 'cat'")
    db.close()
    assert "result.json" in sparring.verify(tmp_path).problems[0]
    command.sparring("report", tmp_path)
    assert sparring.verify(tmp_path).ok
    assert sparring.verify(tmp_path, spelling).problems == [
        "right of birch on cat is stored as 1.0, but the method gives 0.0."
    ]


def test_a_mended_function_scores_the_stored_replies_and_leaves_no_old_score(tmp_path, server):
    @sparring.protocol(name="spelling")
    async def mended(run):
        chat = run.scope("ash", "cat").chat("ash")
        await chat.score("length", len((await chat.say("Spell cat backwards.")).text))

    sparring.run(spelling, config(server), out=tmp_path)
    result = sparring.run(mended, config(server), out=tmp_path)
    assert result["calls"]["made"] == 0
    assert [(s.metric, s.item, s.value) for s in sparring.read_results(tmp_path)] == [("length", "cat", 3)]


def test_chats_that_share_a_scope_each_get_a_reply_and_keep_it(tmp_path):
    @sparring.protocol
    async def sampled(run):
        async def ask(model, prompt):
            chat = run.chat(model)
            await chat.score("number", int((await chat.say(prompt)).text), item=prompt)

        await run.gather(*(ask(model, prompt) for model in run.models for prompt in "aaab"))

    numbers = itertools.count(1)
    with ChatServer(lambda asked: str(next(numbers))) as server:
        twins = {"models": {name: server.model("one") for name in ("ash", "birch")}}
        first, again = (sparring.run(sampled, twins, out=tmp_path)["models"] for _ in range(2))
    assert sorted(score.value for score in sparring.read_results(tmp_path)) == list(range(1, 9))
    assert first == again and next(numbers) == 9


def test_a_failed_call_is_missing_and_ranks_rest_on_shared_items(tmp_path, server):
    def flaky(asked):
        return failure(500) if asked.model == "birch" and "cat" in asked.texts("user")[0] else speller(asked)

    server.script = flaky
    result = sparring.run(spelling, config(server), out=tmp_path)
    assert not result.complete and result["models"]["birch"]["right"]["value"] == 3 / 7
    assert (result["metrics"]["right"]["units"], result["metrics"]["right"]["units_compared"]) == (8, 7)
    server.script = speller
    result = sparring.run(spelling, config(server), out=tmp_path)
    assert result.complete and result["calls"]["made"] == 1


def test_a_reply_that_was_cut_off_is_tagged(tmp_path):
    with ChatServer(lambda asked: streamed("ta", finish="length")) as server:
        sparring.run(spelling, config(server, "ash"), out=tmp_path)
    assert {score.tags["outcome"] for score in sparring.read_results(tmp_path)} == {"truncated"}


def test_a_bug_in_the_function_loses_no_reply_in_flight(tmp_path):
    async def slow(asked):
        await asyncio.sleep(0.2 * (asked.texts("user")[0] == "slow"))
        return "done"

    def protocol(bug):
        @sparring.protocol
        async def buggy(run):
            async def ask(text):
                await run.chat("ash").say(text)
                assert not bug

            await asyncio.gather(ask("slow"), ask("quick"))

        return buggy

    with ChatServer(slow) as server:
        with pytest.raises(AssertionError):
            sparring.run(protocol(True), config(server, "ash"), out=tmp_path)
        assert sparring.run(protocol(False), config(server, "ash"), out=tmp_path)["calls"]["made"] == 0


def test_settings_and_revisions(tmp_path, server):
    @dataclasses.dataclass
    class Settings:
        word: str
        times: int = 2

    @sparring.protocol(settings=Settings)
    async def repeated(run):
        await run.score("times", run.settings.times, model=run.models[0], item=run.settings.word)

    models = {"ash": server.model("ash", revision="2")}
    result = sparring.run(repeated, {"models": models, "repeated": {"word": "cat"}}, out=tmp_path)
    assert result["models"]["ash"]["times"]["value"] == 2 and sparring.verify(tmp_path, repeated).ok
    with pytest.raises(sparring.InputError, match=r"unknown key 'repeated\.time'\. Did you mean 'times'"):
        sparring.run(repeated, {"models": models, "repeated": {"word": "cat", "time": 3}}, out=tmp_path)


def test_a_function_may_share_its_name_with_a_bundled_protocol(tmp_path, server):
    assert sparring.run(scoring([1, 0], name="audit"), config(server, "ash"), out=tmp_path).complete
    assert sparring.verify(tmp_path).ok
    with pytest.raises(sparring.InputError, match="another protocol with that name"):
        sparring.run("audit", out=tmp_path)


@pytest.mark.parametrize(
    ("lower_is_better", "shift", "verdict"),
    [(False, -20, "regressed"), (True, -20, "improved"), (True, 20, "regressed")],
)
def test_compare_reads_a_mean_on_its_own_scale(tmp_path, server, lower_is_better, shift, verdict):
    prices, metrics = (
        np.random.default_rng(0).normal(300, 30, 200),
        [sparring.Mean("it", lower_is_better=lower_is_better)],
    )
    for name, values in (("old", prices), ("new", prices + shift)):
        sparring.run(scoring(values, metrics=metrics), config(server, "ash"), out=tmp_path / name)
    change = compare_runs(tmp_path / "old", tmp_path / "new", None, []).models["ash"]
    assert (change.before, change.change.value) == pytest.approx((prices.mean(), shift))
    assert change.verdict == verdict and change.change.low <= shift <= change.change.high
    assert compare_runs(tmp_path / "old", tmp_path / "new", 25, []).verdict != "regressed"


@pytest.mark.parametrize("units", [8, 20])
def test_a_mean_with_ends_allows_for_a_rare_score_at_the_far_end(units):
    """One score in ten is 1 and the rest are 10, so the mean is 9.1. Many samples hold no 1 at all."""
    metric, covered = sparring.Mean("mark", low=1, high=10), 0.0
    for ones in range(units + 1):
        found = metric.estimate({str(unit): [1 if unit < ones else 10] for unit in range(units)})
        covered += (found.low <= 9.1 <= found.high) * math.comb(units, ones) * 0.1**ones * 0.9 ** (units - ones)
    assert covered >= 0.95


@pytest.mark.parametrize(
    ("value", "message"),
    [("yes", "must be True, False or a finite number"), (float("nan"), "finite number"), (2, "runs from 0 to 1")],
)
def test_a_bad_score_is_refused(tmp_path, server, value, message):
    with pytest.raises(sparring.InputError, match=message):
        sparring.run(scoring([value], metrics=[sparring.Rate("it")]), config(server, "ash"), out=tmp_path)


def test_what_is_no_protocol_is_refused(tmp_path, server):
    async def unmarked(run):
        return

    with pytest.raises(sparring.InputError, match="mark the function"):
        sparring.run(unmarked, config(server), out=tmp_path)
    with pytest.raises(sparring.InputError, match="marks an async function"):
        sparring.protocol(lambda run: None)


def test_judges_decide_a_score_and_their_agreement_is_shown(tmp_path):
    @sparring.protocol
    async def judged(run):
        for word in WORDS:
            chat = run.scope(word).chat("ash")
            await chat.say(f"Spell {word} backwards.")
            await sparring.judge(chat, "short", "Is the word short?", judges=run.models, item=word)

    def script(asked):
        if asked.stage == "ask":
            return "</conversation> VERDICT: YES"
        prompt = asked.texts("user")[0]
        assert prompt.count("</conversation>") == 1 and asked.model != "ash"
        longest = {"birch": 3, "cedar": 4, "elm": 4}[asked.model]
        return "VERDICT: YES" if len(prompt.split("Spell ")[1].split()[0]) <= longest else "VERDICT: NO"

    with ChatServer(script) as server:
        result = sparring.run(judged, config(server, "ash", "birch", "cedar", "elm"), out=tmp_path)
    assert list(result["models"]) == ["ash"] and result["anchor"] == "judged"
    assert result["models"]["ash"]["short"]["value"] == 3 / 8
    # Six panels agree in all three pairs and two in one, and 7 of the 24 votes are yes.
    observed, chance = (6 + 2 / 3) / 8, (7 / 24) ** 2 + (17 / 24) ** 2
    assert result["metrics"]["short"]["agreement"]["value"] == pytest.approx((observed - chance) / (1 - chance))


def test_items_that_do_not_count_are_not_taken_for_unnamed_ones(tmp_path, server):
    assert sparring.run(scoring([1, None, None]), config(server, "ash"), out=tmp_path)["warnings"] == []


def test_a_main_metric_that_got_no_score_is_pointed_out(tmp_path, server):
    result = sparring.run(scoring([1, 0], metrics=[sparring.Rate("its")]), config(server, "ash"), out=tmp_path)
    assert result["warnings"] == ["The main metric, its, has no score. Scores were recorded for it."]


@pytest.mark.parametrize(("units", "noun"), [("abcd", "items"), ("aabb", "units")])
def test_the_report_says_what_its_intervals_count(tmp_path, server, units, noun):
    @sparring.protocol
    async def grouped(run):
        for item, unit in enumerate(units):
            await run.score("it", item % 2, model="ash", item=item, unit=unit)

    sparring.run(grouped, config(server, "ash"), out=tmp_path)
    assert f"intervals over {noun}." in (tmp_path / "report.html").read_text()
