import json

import numpy as np
import pytest
from scipy.stats import spearmanr

import sparring
from sparring.errors import InputError
from sparring.train.teaching.method import by_lift, work
from sparring.train.teaching.scoring import mean_gain, rank_correlation
from tests.support import learners


def study_of(tiny, packs, evaluate, **table):
    config = learners.config(tiny, steps=2, batch=2, evaluate=evaluate)
    return config | {"teach": {"environments": packs, "repeats": 1, **table}}


def test_a_study_trains_three_copies_unless_it_is_the_published_one(tiny, tmp_path):
    pack = learners.pack(tmp_path / "pack", *(learners.lamps(name, turns=1) for name in "ab"))
    table = study_of(tiny, pack, {"count": 5}, by="environment")
    del table["teach"]["repeats"]
    assert work(learners.resolved(table, tmp_path / "run", "teach"))["steps"] == 2 * 3 * 2  # sets, copies, steps
    table["train"]["preset"] = "published"
    assert work(learners.resolved(table, tmp_path / "run", "teach"))["steps"] == 2 * 1 * 2


def test_a_study_of_authors_resumes_and_extends(tiny, tmp_path, monkeypatch, caplog):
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
    result = learners.train(table, out, command="teach")

    birch, ash = result["sets"].values()
    assert list(result["sets"]) == ["birch", "ash"] and list(birch["environments"]) == ["2/lamps"]
    assert birch["lift"]["value"] == pytest.approx(1 - birch["plain"]["value"]) and birch["lift"]["low"] > 0
    assert ash["lift"]["value"] == ash["gain"]["value"] == 0  # it starts from the untrained learner, and stays there
    own = json.loads((out / "sets/birch/copy-1/result.json").read_text())
    assert birch["gain"] == pytest.approx(own["evaluation"]["environments"]["gain"])
    assert result["extremes"]["top"] == "birch" and result["extremes"]["gain"]["value"] == birch["gain"]["value"]
    assert "Training on ash changed nothing" in result["warnings"][0] and "one copy" in result["summary"][-2]
    assert "2 sets are too few to tell whether lift predicts gain." in result["summary"]
    assert "Hint lift, points" in (out / "report.html").read_text().partition("<svg")[2]

    monkeypatch.setattr("sparring.report.page.render_page", lambda report: "")
    table["teach"]["repeats"] = 2
    caplog.clear()
    with caplog.at_level("INFO", "sparring.train"):
        again, told = learners.train(table, out, command="teach"), caplog.messages
    assert sparring.verify(out).ok
    assert sum(line.startswith("Step") for line in told) == 4 and not any("step 0" in line for line in told)
    assert again["sets"]["birch"]["lift"] == birch["lift"] and len(again["sets"]["birch"]["adapters"]) == 2
    first, second = (learners.weights_of(out / f"sets/ash/copy-{n}/adapter") for n in (1, 2))
    assert first.equal(second) and not first.equal(learners.weights_of(out / "sets/birch/copy-1/adapter"))
    table["teach"]["seeds"] = 5
    with pytest.raises(InputError, match=r"teach\.seeds was 12 and is now 5"):
        learners.resolved(table, out, "teach")


def test_a_study_of_environments_measures_lift_again_on_other_seeds(tiny, tmp_path, no_page):
    pack = learners.pack(tmp_path / "pack", *(learners.lamps(name, turns=1) for name in "abcde"))
    table = study_of(tiny, pack, {"count": 5}, by="environment", seeds=1)
    environments = learners.resolved(table, tmp_path / "run", "teach").sources.pack
    sets = by_lift(environments, {"a": 0.1, "b": None, "c": 0.9, "d": -0.5, "e": 0.5}, 2, 0)
    assert {name: "".join(e.name for e in members) for name, members in sets.items()} == {"set_1": "ce", "set_2": "adb"}
    result = learners.train(table, tmp_path / "run", command="teach")
    played = sparring.read_results(tmp_path / "run").by("suite")
    names = ("ranking/plain", "ranking/hinted", "lift/set_1/plain")
    plain, hinted, later = ([score.item.partition(" (")[0] for score in played[name]] for name in names)
    assert plain == hinted and not set(plain) & set(later)
    assert sparring.run("teach", out=tmp_path / "run")["sets"] == result["sets"]  # from its stored config
    assert sorted(name for each in result["sets"].values() for name in each["environments"]) == list("abcde")
    assert "study's own environments" in result["warnings"][0]


@pytest.mark.parametrize(
    ("cause", "copies", "table"),
    [("all are by 'ash'", 1, {}), ("cannot fill 2", 1, {"by": "environment"}), ("are the same", 2, {})],
)
def test_a_study_with_nothing_to_compare_is_refused(cause, copies, table, tiny, tmp_path):
    packs = [learners.pack(tmp_path / "pack", learners.lamps())] * copies
    with pytest.raises(InputError, match=cause):
        learners.resolved(study_of(tiny, packs, {}, **table), tmp_path / "run", "teach")


def test_gain_intervals_cover_when_copies_differ():
    """Simulated: each copy's pass rate strays from 0.5 by 0.1, so the true gain over 0.3 is 0.2."""
    rng = np.random.default_rng(0)

    def plays(rates):
        return learners.scored(
            (f"{suite}{at}", f"{suite}{at}", float(draw < rate), {"suite": suite, "copy": str(copy)})
            for copy, rate in enumerate(rates)
            for suite in "ab"
            for at, draw in enumerate(rng.random(150))
        )

    def coverage(copies):
        rates = rng.normal(0.5, 0.1, (150, copies))
        found = [mean_gain(plays([0.3]), plays(each)) for each in rates]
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
