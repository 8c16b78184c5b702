import asyncio
import json
import math

import numpy as np
import pytest
from scipy.stats import spearmanr

from sparring.errors import InputError
from sparring.runner.arguments import Arguments
from sparring.train.suites import Suite
from sparring.train.teaching.design import design_study
from sparring.train.teaching.scoring import mean_gain, rank_correlation
from sparring.train.teaching.study import teach
from tests.support import learners


def study_of(tiny, packs, evaluate, **table):
    config = learners.config(tiny, steps=2, batch=2, evaluate=evaluate)
    return config | {"teach": {"environments": packs, "repeats": 1, **table}}


def test_a_study_trains_three_copies_unless_it_is_the_published_one(tiny, tmp_path):
    pack = learners.pack(tmp_path / "pack", *(learners.lamps(name, turns=1) for name in "ab"))
    table = study_of(tiny, pack, {"count": 5}, by="environment")
    del table["teach"]["repeats"]
    assert design_study(Arguments("teach", table, tmp_path / "run")).work["steps"] == 2 * 3 * 2  # sets, copies, steps
    table["train"]["preset"] = "published"
    assert design_study(Arguments("teach", table, tmp_path / "run")).work["steps"] == 2 * 1 * 2


def test_a_study_of_authors_resumes_and_extends(tiny, tmp_path, monkeypatch):
    from sparring.models.learner import Learner

    sample, hint = Learner.sample, [learners.WORDS.index(word) for word in (r"\boxed{red}", r"\boxed{blue}")]

    def heeds_hints(self, prompts, *rest):
        """Scripted: with a hint it names the lamp, so that there is a lift to find."""
        replies = sample(self, prompts, *rest)
        hinted = [prompt[prompt.index(0) - 2 : prompt.index(0)] == hint for prompt in prompts]
        return [[p[-3] + 2, 0] if told else reply for p, told, reply in zip(prompts, hinted, replies, strict=True)]

    monkeypatch.setattr(Learner, "sample", heeds_hints)
    unwinnable = learners.lamps(author="ash", lamps=3, turns=2)
    packs = [learners.pack(tmp_path / e.author, e) for e in (unwinnable, learners.lamps(author="birch"))]
    held_out = learners.pack(tmp_path / "held", learners.lamps("other"))
    table, out = study_of(tiny, packs, {"count": 8, "environments": held_out}, seeds=12), tmp_path / "run"
    result = asyncio.run(teach(Arguments("teach", table, out)))

    birch, ash = result["sets"].values()
    assert list(result["sets"]) == ["birch", "ash"] and list(birch["environments"]) == ["2/lamps"]
    assert birch["lift"]["value"] == pytest.approx(1 - birch["plain"]["value"]) and birch["lift"]["low"] > 0
    assert ash["lift"]["value"] == ash["gain"]["value"] == 0  # it starts from the untrained learner, and stays there
    own = json.loads((out / "sets/birch/copy-1/result.json").read_text())
    assert birch["gain"] == pytest.approx(own["evaluation"]["environments"]["gain"])
    assert result["extremes"]["top"] == "birch" and result["extremes"]["gain"]["value"] == birch["gain"]["value"]
    assert "Training on ash changed nothing" in result["warnings"][0] and "one copy" in result["summary"][-1]
    assert "Hint lift, points" in (out / "report.html").read_text().partition("<svg")[2]

    monkeypatch.setattr("sparring.report.page.render_page", lambda report: "")
    told, table["teach"]["repeats"] = [], 2
    again = asyncio.run(teach(Arguments("teach", table, out), told.append))
    assert sum(line.startswith("Step") for line in told) == 4 and not any("step 0" in line for line in told)
    assert again["sets"]["birch"]["lift"] == birch["lift"] and len(again["sets"]["birch"]["adapters"]) == 2
    first, second = (learners.weights_of(out / f"sets/ash/copy-{n}/adapter") for n in (1, 2))
    assert first.equal(second) and not first.equal(learners.weights_of(out / "sets/birch/copy-1/adapter"))
    table["teach"]["seeds"] = 5
    with pytest.raises(InputError, match=r"teach\.seeds was 12 and is now 5"):
        design_study(Arguments("teach", table, out))


def test_a_study_of_environments_measures_lift_again_on_other_seeds(tiny, tmp_path, no_page):
    pack = learners.pack(tmp_path / "pack", *(learners.lamps(name, turns=1) for name in "abcde"))
    order = Arguments("teach", study_of(tiny, pack, {"count": 5}, by="environment", seeds=1), tmp_path / "run")
    study = design_study(order)
    sets = study.by_lift({"a": 0.1, "b": math.nan, "c": 0.9, "d": -0.5, "e": 0.5})
    assert {name: "".join(e.name for e in members) for name, members in sets.items()} == {"set_1": "ce", "set_2": "adb"}
    pairs = (*study.pair("ranking", study.pack), *study.pair("lift/set_1", study.pack))
    plain, hinted, later, _ = ([task.seed for task in suite.tasks] for suite in pairs)
    assert plain == hinted and not set(plain) & set(later)
    result = asyncio.run(teach(order))
    assert sorted(name for each in result["sets"].values() for name in each["environments"]) == list("abcde")
    assert "study's own environments" in result["warnings"][0]


@pytest.mark.parametrize(
    ("cause", "copies", "table"),
    [("all are by 'ash'", 1, {}), ("cannot fill 2", 1, {"by": "environment"}), ("are the same", 2, {})],
)
def test_a_study_with_nothing_to_compare_is_refused(cause, copies, table, tiny, tmp_path):
    packs = [learners.pack(tmp_path / "pack", learners.lamps())] * copies
    with pytest.raises(InputError, match=cause):
        design_study(Arguments("teach", study_of(tiny, packs, {}, **table), tmp_path / "run"))


def test_gain_intervals_cover_when_copies_differ():
    """Simulated: each copy's pass rate strays from 0.5 by 0.1, so the true gain over 0.3 is 0.2."""
    rng, suites = np.random.default_rng(0), [Suite(name, [None] * 150, "") for name in "ab"]

    def plays(rate):
        return [(rng.random(150) < rate).astype(float) for _ in suites]

    def coverage(copies):
        rates = rng.normal(0.5, 0.1, (150, copies))
        found = [mean_gain(suites, [plays(0.3)], [plays(rate) for rate in each]) for each in rates]
        return np.mean([gain.low <= 0.2 <= gain.high for gain in found])

    assert coverage(3) >= 0.92 and coverage(1) < 0.7  # which is why a study with one copy says so


def test_rank_correlation():
    lifts, gains = [17.5, 10, 10, 5], [2.0, 1.3, 1.1, 0.1]
    published = rank_correlation(lifts, gains)
    assert published.value == pytest.approx(spearmanr(lifts, gains)[0]) and published.low < 0
    assert rank_correlation([1, 2], [1, 2]).low == -1 and rank_correlation([1, 1, 1], [1, 2, 3]) is None
    assert 0 < rank_correlation(range(12), range(12)).low < 1
    rng = np.random.default_rng(0)
    for sets in (4, 8):
        unrelated = [rank_correlation(*rng.random((2, sets))) for _ in range(200)]
        assert np.mean([found.low <= 0 <= found.high for found in unrelated]) >= 0.93
