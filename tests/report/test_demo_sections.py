"""The sections that all reports have, and the scales of figures, in the demos."""

import functools

import pytest

from sparring.engine.journal import Journal
from sparring.report.figures.axes import Scale
from sparring.report.sections import Curves
from sparring.runner.result import build_result
from sparring.runner.stored import StoredRun
from tests.support.demos import demo_run


@pytest.fixture(scope="module")
def sections(tmp_path_factory):
    @functools.cache
    def of(protocol):
        with Journal.read(demo_run(protocol, tmp_path_factory).folder) as journal:
            return build_result(run := StoredRun.of(journal), run.results())._sections

    return of


def against_cost(sections):
    return next(section for section in sections if section.title == "Score against cost")


def test_costs_that_say_nothing_are_not_drawn(sections):
    section = against_cost(sections("history"))
    assert len(section.rows) == 3 and not section.figures and "left" not in section.note


def test_ratings_are_whole_numbers_beside_their_cost(sections):
    assert {row[1].digits for row in against_cost(sections("probe")).rows} == {0}


@pytest.mark.parametrize("protocol", ["evolve", "history"])
def test_saturation_is_shown_once(sections, protocol):
    assert sum(section.title.startswith("Saturation") for section in sections(protocol)) == 1


@pytest.mark.parametrize("protocol", ["audit", "practice"])
def test_the_curves_of_one_rubric_or_game_share_a_scale(sections, protocol):
    curves = [figure for section in sections(protocol) for figure in section.figures if isinstance(figure, Curves)]
    subjects = [figure.title.split()[-1] for figure in curves]
    ticks = [tuple(Scale.over(figure.levels).ticks) for figure in curves]
    assert len(curves) > len(set(subjects)) == len(set(zip(subjects, ticks, strict=True)))
