"""A quick share of benchmarks/design.py. All players are simulated."""

import numpy as np
import pytest

from benchmarks import design as simulated
from benchmarks.design import Sizes
from sparring.protocols.duel import precision
from sparring.protocols.duel.layout import Layout
from sparring.protocols.duel.settings import DuelSettings


@pytest.fixture(scope="module")
def error():
    """Of each score under a design, from the spread of many environments, which is steadier than many runs."""
    rng = np.random.default_rng(0)
    logits = simulated.chances(rng, 40_000)

    def of(design, own_plays=False):
        plain, hinted = simulated.played(rng, logits, design.seeds).mean(axis=3)
        gaps = (plain[:, 3] - plain[:, 4]) / 3
        if not own_plays:  # an environment that no other solver won is then left out too
            plain, hinted = (np.delete(rates, simulated.AUTHOR, axis=1) for rates in (plain, hinted))
            plain, hinted = (rates[(plain + hinted).any(axis=1)] for rates in (plain, hinted))
        scores = {"difficulty": plain.mean(1), "lift": (hinted - plain).mean(1), "gap": gaps}
        counted = {score: design.per_author * len(values) / len(gaps) for score, values in scores.items()}
        return {score: 1.96 * values.std() / counted[score] ** 0.5 for score, values in scores.items()}

    return of


def test_the_published_design_is_as_precise_as_reported(error):
    published = simulated.designs()["published"]
    assert published == Sizes(10, 4, 36) and published.cost == pytest.approx(1)
    assert error(published, own_plays=True) == pytest.approx(
        {"difficulty": 0.120, "lift": 0.081, "gap": 0.050}, abs=0.003
    )


# The planned designs have one seed, so they lose more of their environments to the rule that another solver must win.
@pytest.mark.parametrize(("name", "slack"), [("default", 1.05), ("planned for 55%", 1.08), ("planned for ±12", 1.08)])
def test_authors_are_estimated_as_well_for_55_percent_of_the_cost(error, name, slack):
    design, published = simulated.designs()[name], error(Sizes(10, 4, 36), own_plays=True)
    assert design.cost <= 0.55
    assert all(error(design)[score] <= slack * published[score] for score in ("difficulty", "lift"))


def test_at_equal_cost_difficulty_is_sharper_and_gaps_nearly_as_sharp(error):
    design, published = simulated.designs()["planned for 100%"], error(Sizes(10, 4, 36))
    found = error(design)
    assert design.cost <= 1
    assert found["difficulty"] <= 0.7 * published["difficulty"] and found["gap"] <= 1.1 * published["gap"]


def test_intervals_cover_and_are_as_wide_as_the_plan_said():
    design = simulated.designs()["planned for 55%"]
    layout = Layout.of(simulated.outlook(seeds=design.seeds).config)
    promised = precision.expected(layout, 9 * design.per_author, design.per_author)
    for score, found in simulated.accuracy(design, 300).items():
        assert found.coverage >= 0.9 and found.stated == pytest.approx(promised[score].half_width, rel=0.12), score


def test_the_stopping_rule_keeps_coverage_and_reaches_the_precision():
    scores, size = simulated.stopping(models=1, wanted=0.15, trials=200)
    assert size > 15 and all(found.coverage >= 0.9 and found.stated <= 0.15 for found in scores.values())


def test_a_run_never_stops_on_a_few_environments_or_waits_for_an_author_with_one():
    settings = DuelSettings(precision=0.2, max_per_author=30)
    assert [precision.next_size(settings, *look) for look in [(3, 0.01), (10, 0.2), (20, 0.9), (30, 0.9)]] == [
        *(10, None, 30, None)
    ]
    wins = simulated.as_scores(np.ones((2, 41, 1, 2)), [0] * 40 + [1])
    assert precision.widest(simulated.marked(wins, 1), hinted=True) < 0.1


def test_an_author_who_revises_by_what_it_saw_biases_nothing():
    bias = simulated.feedback(500)
    assert abs(bias["after"]) < 0.003 and bias["after, had seen plays counted"] - bias["after"] > 0.003
    assert abs(bias["before"]) < 0.007 and abs(bias["change"]) < 0.007
