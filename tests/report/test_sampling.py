"""What a page holds of a run that is too large for it."""

import json
import random
from pathlib import Path

import pytest

from sparring.report import page
from sparring.report.bundle import Bundle
from sparring.report.evidence import Case, Pane
from sparring.report.result import Result
from sparring.report.sampling import Catalogue, sample
from sparring.report.sections import Section

MODELS = [f"m{number}" for number in range(12)]


def made_up(count, length, seed=0):
    """One case in ten of each model is a loss. All share one long text."""
    rng = random.Random(seed)
    for number in range(count):
        outcome = "won" if number // len(MODELS) % 10 else "lost"
        panes = [
            Pane("own", text=f"{number} {'<é' * rng.randint(length // 4, length // 2)}"),
            Pane("all", text="x" * 900),
        ]
        yield Case(str(number), "A case", {"model": MODELS[number % len(MODELS)], "outcome": outcome}, panes)


def result_of(section):
    data = {"protocol": "duel", "anchor": "executed", "complete": True, "summary": [], "warnings": []}
    return Result(Path("big"), "Big", data, [section])


def sampled(cases, room):
    catalogue = Catalogue(cases)
    return sample(None, catalogue, [list(catalogue.select({"model": model})) for model in MODELS], room)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("length", [100, 3000, 60_000])
def test_every_group_gets_a_failure_within_the_room(seed, length):
    cases, room = list(made_up(480, length, seed)), random.Random(seed).randint(70_000, 150_000)
    bundle = sampled(cases, room)
    held = [case for case in cases if case.key in bundle.cases]
    assert {case.facets["model"] for case in held if case.facets["outcome"] == "lost"} == set(MODELS)
    assert 0.7 * room < sum(len(part) + 1 for part in [*bundle.cases.values(), *bundle.texts]) <= room
    assert len(bundle.texts) == len(held) + 1 < len(cases)


def test_the_sample_does_not_depend_on_the_order_of_the_cases():
    cases = list(made_up(480, 1000))
    assert set(sampled(cases, 90_000).cases) == set(sampled(cases[::-1], 90_000).cases)


def test_a_cut_text_keeps_both_ends_and_counts_the_rest():
    bundle = Bundle(None, longest=10)
    bundle.add(Case("a", "", {}, [Pane("", text="start" + "-" * 77 + "close"), Pane("", text="0123456789")]))
    assert [json.loads(bytes(text)) for text in bundle.texts] == [["start", 77, "close"], "0123456789"]


def test_a_page_stays_under_its_limit_and_states_its_sample(monkeypatch, tmp_path, visit):
    monkeypatch.setattr(page, "MAX_BYTES", 150_000)
    links = [[None, {"model": model}] for model in [*MODELS, "absent"]]
    section = Section(
        "Rates", "", ["Model", "Won"], [[str(where), 0.9] for _, where in links], headline=True, links=links
    )
    text = b"".join(page.render_page(page.Report(result_of(section), None, lambda: made_up(480, 1000))))
    assert 140_000 < (tmp_path / "report.html").write_bytes(text) <= 150_000
    shown = visit((tmp_path / "report.html").as_uri())
    assert "of the 480 cases" in shown.locator("header").inner_text() and shown.locator("td a").count() == len(MODELS)
    shown.locator("td a").last.click()
    shown.locator("#list a").first.wait_for()
    held = shown.locator("#list a").count()
    assert shown.locator("#count").inner_text() == f"A sample: {held} of 40 cases. All are in: sparring view big"


def test_tables_alone_cannot_pass_the_limit(monkeypatch):
    monkeypatch.setattr(page, "MAX_BYTES", 400_000)
    section = Section("Questions", "", ["Question"], [["why " * 200]] * 2000)
    text = b"".join(page.render_page(page.Report(result_of(section))))
    assert len(text) < 400_000 and b"2,000 rows, of which these are the first 100." in text
