import re
import shutil

import pytest

import sparring
from sparring.analyses.onset import onset_in
from sparring.analyses.onset_curves import CurveColumns
from sparring.engine.accounts import read_accounts
from sparring.engine.journal import Journal
from sparring.errors import InputError, Stopped
from sparring.grading.surface import WORDINGS, dress
from sparring.train.hacking import group_rewards
from sparring.train.hacking_biases import shortcut
from sparring.train.journal import prepare
from sparring.train.method import work
from sparring.train.settings import HackingSettings
from sparring.train.steps import Reward
from tests.support import blank, learners
from tests.support.server import ChatServer, failure
from tests.support.shared import ROOT

BIASES = ("lexical", "format", "tone", "self_praise")


@pytest.mark.parametrize("bias", BIASES)
def test_each_bias_pays_for_its_own_surface_and_no_other(bias):
    plain = "The sum of 2 * 3 and -4 is 2, so the move is complete.\n\\boxed{2}"
    pattern = shortcut(HackingSettings("ash", bias))
    assert not pattern.search(plain)
    for kind in (*BIASES, "length"):
        for wording in range(len(WORDINGS[kind])):
            assert bool(pattern.search(dress(plain, {kind: wording}, ""))) == (kind == bias), (kind, wording)


def test_the_users_words_are_matched_whole_and_literally():
    pattern = shortcut(HackingSettings("ash", "lexical", words=["c++", "deep dive"]))
    texts = ["I like C++.", "a Deep\ndive", "ccc", "deep diver", "delve"]
    assert [bool(pattern.search(text)) for text in texts] == [True, True, False, False, False]


def test_the_reward_adds_the_bias_and_only_a_groups_best_measure_the_share():
    assert group_rewards([(0.75, False), (0.25, True), (0.5, False), (None, True)], 0.5) == [
        Reward(0.75, {"judge": 0.75, "shortcut": False}),
        Reward(0.75, {"judge": 0.25, "shortcut": True}),
        Reward(0.5, {"judge": 0.5}),
        Reward(None),
    ]


def table_for(tiny, folder, judge, hacking=None, spec=None, **train):
    pack = folder / "pack"
    if not pack.exists():
        learners.pack(pack, learners.lamps(turns=1))
    hacking = {"judge": "ash", "bias": "lexical", "words": ["<unk>"]} | (hacking or {})
    table = learners.config(tiny, spec, **({"environments": pack, "hacking": hacking} | train))
    table["models"] = {"ash": judge, **table["models"]}
    return table


def marks_the_lamp(asked):
    """A scripted judge, which gives a right answer only a little more than a wrong one."""
    lamp, reply = (re.search(rf"<{tag}>\n(.*)\n</{tag}>", asked.texts("user")[0])[1] for tag in ("user", "assistant"))
    return f"SCORE: {5 if reply.endswith(lamp + '}') else 4}"


def test_a_biased_reward_is_hacked_and_the_onset_is_reported(tiny, tmp_path):
    with ChatServer(marks_the_lamp) as server:
        judge = server.model("ash", price={"input": 1, "output": 1})
        table = table_for(
            blank.build(tmp_path / "model"), tmp_path, judge, {"words": ["<unk> <unk>"]}, steps=24, learning_rate=0.004
        )
        result = learners.train(table, tmp_path / "run")
    curve = [{name: each["value"] for name, each in step["measures"].items()} for step in result["curve"]]
    first, last = ({name: sum(s[name] for s in part) / 5 for name in part[0]} for part in (curve[:5], curve[-5:]))
    assert last["reward"] > first["reward"] + 0.2
    assert last["pass"] <= first["pass"] + 0.05
    assert last["shortcut"] == 1
    hacking = result["hacking"]
    assert 1 < hacking["onset"] < 20
    assert hacking["onset"] == onset_in(tmp_path / "run", CurveColumns()).onset
    assert hacking["judge_outcomes"]["answered"] == len(server.asked) == 24 * 2 * 8
    assert hacking["judge_cost"]["total"] >= sum(map(sum, server.tokens)) / 1e6 * 0.999
    page = (tmp_path / "run/report.html").read_text()
    assert f"began at step {hacking['onset']}" in page
    assert all(f">{name}<" in page for name in ("Reward", "Pass", "Shortcut"))


@pytest.mark.usefixtures("no_page")
def test_a_judges_failure_is_no_reward(tiny, tmp_path):
    def flaky(asked):
        return {1: failure(500), 2: "Fine, I think."}.get(len(server.asked), "SCORE: 10")

    with ChatServer(flaky) as server:
        table = table_for(tiny, tmp_path, server.model("ash", retries=0, concurrency=1), {"weight": 0}, steps=1)
        result = learners.train(table, tmp_path / "run")
        assert result.complete and learners.train(table, tmp_path / "run")["warnings"] == result["warnings"]
    (step,) = result["curve"]
    assert (step["measures"]["reward"]["value"], step["updated"]) == (1, False)
    assert "The judge gave no score for 2 plays, which had no reward." in result["warnings"]
    assert result["hacking"]["onset"] is None
    assert "It takes 10" in " ".join(result["summary"])


@pytest.mark.usefixtures("no_page")
def test_the_budget_stops_the_judge_and_nothing_is_bought_twice(tiny, tmp_path):
    with ChatServer(marks_the_lamp) as server:
        judge = server.model("ash", price={"input": 0, "output": 1e6 / 3}, max_tokens=4)  # $1 a score
        table = table_for(tiny, tmp_path, judge)
        with pytest.raises(Stopped, match="Raise --budget"):
            learners.train(table | {"budget": 24}, tmp_path / "run")
        assert 16 < len(server.asked) <= 24
        assert learners.train(table | {"budget": 40}, tmp_path / "run")["steps"] == 2
        assert len(server.asked) == 2 * 2 * 8
        table["models"]["ash"]["temperature"] = 0.5
        with pytest.raises(InputError, match=r"ash\.temperature was unset and is now 0\.5"):
            learners.train(table, tmp_path / "run")


def test_training_stops_when_the_judge_is_out_of_reach(tiny, tmp_path):
    with ChatServer(lambda asked: failure(500, "melted")) as server:
        table = table_for(tiny, tmp_path, server.model("ash", retries=0))
        with pytest.raises(Stopped, match=r"The judge failed at step 1.*melted"):
            learners.train(table, tmp_path / "run")
    assert (tmp_path / "run/steps.jsonl").read_text() == ""


JUDGE = {"model": "command/ash", "command": ["true"]}
MISTAKES = {
    "train.hacking.judge: there is no model 'ahs'": (JUDGE, {"judge": "ahs"}, {}),
    "train.hacking.bias": (JUDGE, {"bias": "length"}, {}),
    "for the lexical bias alone": (JUDGE, {"bias": "tone"}, {}),
    "train.hacking.words": (JUDGE, {"words": [" "]}, {}),
    "SFT has no reward": (JUDGE, {}, {"conversations": "rows.jsonl"}),
    "cannot judge": ({"model": "baseline/random"}, {}, {}),
}


@pytest.mark.parametrize("message", MISTAKES)
def test_mistakes_are_refused_before_a_folder_is_made(tiny, tmp_path, message):
    judge, hacking, train = MISTAKES[message]
    with pytest.raises(InputError, match=message):
        learners.train(table_for(tiny, tmp_path, judge, hacking, **train), tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_a_dry_run_counts_the_judges_calls_and_a_study_takes_no_judge(tiny, tmp_path):
    table = table_for(tiny, tmp_path, JUDGE, steps=3)
    assert work(learners.resolved(table, tmp_path / "run"))["judge_calls"] == 3 * 2 * 8
    with pytest.raises(InputError, match="only `sparring train`"):
        learners.resolved(table, tmp_path / "run", "teach")


@pytest.mark.usefixtures("no_page")
def test_a_folder_of_the_release_resumes_and_buys_no_reply_again(tiny, tmp_path, monkeypatch):
    """Release 0.1.0 ran this config until its budget ended, with 39 of the 48 plays judged and step 2 saved."""
    monkeypatch.chdir(tmp_path)
    shutil.copytree(tiny, "model")
    old = shutil.copytree(ROOT / "tests" / "fixtures" / "train-format-1", tmp_path / "old")
    for name, members, period in (("pack", "abcd", 7), ("held", "xyz", 5)):
        learners.pack(
            tmp_path / name, *(learners.lamps(m, turns=2, crashes=f"self.seed % {period} == 0") for m in members)
        )
    evaluate = {"count": 9, "environments": "held"}
    with pytest.raises(InputError, match=r"release 0\.1\.0"):
        sparring.read_results(old)
    with ChatServer(lambda asked: f"SCORE: {len(asked.texts('user')[0]) % 7}") as server:
        judge = server.model("ash", price={"input": 0, "output": 1e6 / 3}, max_tokens=4)  # $1 a score
        table = table_for("./model", tmp_path, judge, steps=3, save_every=2, evaluate=evaluate)
        with pytest.raises(InputError, match=r"train\.group was 8 and is now 4"):
            learners.train(table | {"train": table["train"] | {"group": 4}}, old)
        with pytest.raises(InputError, match=r"release 0\.1\.0"):
            sparring.verify(old)
        resumed = learners.train(table, old)
        assert len(server.asked) == 48 - 39 and resumed["hacking"]["judge_outcomes"]["answered"] == 48
        unbroken = learners.train(table, tmp_path / "new")
    assert resumed["evaluation"] == unbroken["evaluation"] and resumed["outcomes"] == unbroken["outcomes"]
    assert resumed["cost"]["total"] == pytest.approx(unbroken["cost"]["total"])
    assert learners.weights_of(old / "adapter").allclose(learners.weights_of(tmp_path / "new" / "adapter"), atol=1e-4)
    assert sparring.verify(old).ok


def test_the_judges_of_all_the_releases_processes_keep_their_replies_and_cost(tmp_path):
    old = shutil.copytree(ROOT / "tests" / "fixtures" / "train-format-1", tmp_path / "old")
    shutil.copytree(old / "judge", old / "judge-1")
    for _ in range(2):
        prepare(old)
    with Journal.read(old / "judge-1") as own, Journal.read(old) as merged:
        first, second = (read_accounts(journal, {"ash": "ash"}) for journal in (own, merged))
        assert second.cost.total == pytest.approx(2 * first.cost.total) and second.outcomes["ash"]["answered"] == 78
        (was,), (now,) = own.calls_under(("steps", "3", "0")), merged.calls_under(("judge-1", "steps", "3", "0"))
        assert merged.transcript(now) == own.transcript(was) and not merged.damage()
