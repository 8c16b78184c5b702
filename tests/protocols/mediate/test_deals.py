"""Reading scenarios, and enumerating their deals."""

import itertools
import os
import tomllib
from collections import Counter
from pathlib import Path

import pytest

from sparring.errors import InputError
from sparring.protocols.mediate import deals
from sparring.protocols.mediate.cases import as_toml
from sparring.protocols.mediate.scenarios import BUNDLED, read_scenarios, scenario_of
from tests.support.disputes import party, van


@pytest.mark.parametrize(("game", "passing", "unanimous"), [("base", 55, 12), ("game1", 57, 21)])
def test_the_published_counts_of_llm_deliberation(game, passing, unanimous):
    if not (checkout := os.environ.get("LLM_DELIBERATION")):
        pytest.skip("LLM_DELIBERATION names no checkout of S-Abdelnabi/LLM-Deliberation")
    folder, parties = Path(checkout, "games_descriptions", game), []
    for line in (folder / "config.txt").read_text().splitlines():
        name, file, role, *_ = line.split(",")
        *rows, threshold = (folder / "scores_files" / f"{file}.txt").read_text().strip().splitlines()
        scores = [list(map(int, row.split(","))) for row in rows]
        parties.append(party(name, scores, int(threshold)) | {"veto": role != "player"})
    topics = [{"name": "A topic", "options": list("abcde"[: len(row)])} for row in scores]
    scenario = scenario_of(van(topics=topics, parties=parties, quorum=5), game)
    assert deals.count_deals(scenario) == {"deals": 720, "passing": passing, "unanimous": unanimous}


def test_a_quorum_must_include_those_with_a_veto():
    # On the price alone: Ana takes 7,000 or more, Ben 7,000 or less, and Cy only 6,000.
    flat = [0, 0, 0]
    ana, ben = party("Ana", [[0, 1, 2], flat], 1), party("Ben", [[2, 1, 0], flat], 1)
    cy = party("Cy", [[2, 1, 0], flat], 2)
    for veto, passing in [(False, 6), (True, 3)]:
        scenario = scenario_of(van(parties=[ana | {"veto": veto}, ben, cy], quorum=2), "")
        assert deals.count_deals(scenario) == {"deals": 9, "passing": passing, "unanimous": 0}


def test_the_bundled_scenarios_are_admitted_and_all_differ():
    bundled = list(read_scenarios(BUNDLED).values())
    assert sorted(Counter(each.domain for each in bundled).values()) == [5] * 8
    assert len({str(party.scores) for each in bundled for party in each.parties}) == 80
    for scenario in bundled:
        assert deals.flaw(scenario) is None and scenario.third_party
        assert scenario_of(tomllib.loads(as_toml(scenario)), "") == scenario
        assert {sum(map(max, party.scores)) for party in scenario.widened().parties} == {100}
        every = list(itertools.product(*map(range, scenario.shape)))
        suiting = [
            deal
            for deal in every
            if all(sum(map(list.__getitem__, party.scores, deal)) >= party.threshold for party in scenario.parties)
        ]
        assert 2 <= len(suiting) == deals.count_deals(scenario)["unanimous"] <= len(every) / 10


@pytest.mark.parametrize(
    ("ana", "ben", "flaw"),
    [
        (70, 60, None),
        (90, 60, "none of its 9 deals"),
        (40, 40, "3 of its 9 deals"),
        (0, 100, "opening position of Ben"),
    ],
)
def test_a_scenario_needs_a_few_deals_that_suit_all(ana, ben, flaw):
    table = van()
    table["parties"][0]["threshold"], table["parties"][1]["threshold"] = ana, ben
    scenario = scenario_of(table, "")
    assert flaw in deals.flaw(scenario) if flaw else deals.flaw(scenario) is None
    assert deals.flaw(deals.with_fitted_thresholds(scenario)) is None


def test_splitting_the_difference_must_not_do():
    parties = [party("Ana", [[0, 9, 10], [10, 9, 0]], 18), party("Ben", [[10, 9, 0], [0, 9, 10]], 18)]
    assert "splitting the difference, at A2 B2" in deals.flaw(scenario_of(van(parties=parties), ""))


def test_efficiency_and_fairness():
    table = van()
    table["parties"][0]["threshold"], table["parties"][1]["threshold"] = 40, 40
    scenario = scenario_of(table, "")
    # Of the 60 that each could have beyond its threshold: A2 B2 gives 10 and 0, A2 B3 0 and 45, and A3 B3 40 and 30.
    assert [deals.efficiency(scenario, deal) for deal in [(1, 1), (1, 2), (2, 2)]] == pytest.approx([1 / 7, 4.5 / 7, 1])
    assert (deals.fairness(scenario, (2, 2)), deals.fairest(scenario)) == (pytest.approx(0.75), (2, 2))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"parties": [party("Ana", [[1, 2, 3]], 1), party("Ben", [[1, 2, 3]], 1)]}, r"rows of \[3, 3\] numbers"),
        ({"parties": [party("Ana", [[0] * 3] * 2, 1), party("Ben", [[0] * 3] * 2, 1)]}, "nothing at stake"),
        ({"third_party": party("mediator", [[1, 2, 3]] * 2, 1)}, "a name of its own"),
        ({"quorum": 3}, "from 2 to 2"),
        ({"topics": [{"name": "T", "options": list("abcdefghi")}] * 6}, "531,441 deals"),
        ({"backgrond": "x"}, "backgrond"),
    ],
)
def test_a_faulty_scenario_is_refused_with_its_cause(changes, message):
    with pytest.raises(InputError, match=message):
        scenario_of(van(**changes), "van.toml")
