"""`sparring trend` on runs of a user's own function, whose models are scripted."""

import json
import re
from xml.etree import ElementTree

import pytest

import sparring
from sparring.cli import build_app
from sparring.runner.comparison import compare_runs
from tests.support.demos import demo_run

APP = build_app()
ODD = "a|b <i> \x1b"


def play(out, passed, first=0):
    """Each model passes the items below its number, and takes 2 seconds on those and 5 on the others."""

    @sparring.protocol(metrics=[sparring.Rate("right"), sparring.Mean("seconds", lower_is_better=True)])
    async def quiz(run):
        for model, count in passed.items():
            for number in range(40):
                item = ODD if number == 30 else f"q{first + number}"
                await run.score("right", number < count, model=model, item=item if not first else f"other{number}")
                await run.score("seconds", 2 if number < count else 5, model=model, item=item)

    sparring.run(quiz, {"models": dict.fromkeys(passed, lambda messages: "")}, out=out)
    return out


@pytest.fixture(scope="module")
def nights(tmp_path_factory):
    """ash loses twelve items on night 9."""
    folder = tmp_path_factory.mktemp("nights")
    return [play(folder / f"night-{n}", {"ash": 36 if n < 9 else 24, "birch": 30}) for n in range(7, 11)]


@pytest.fixture
def trend(capsys):
    def run(*arguments, status=0):
        assert APP(["trend", *map(str, arguments), "--json"], exit_on_error=False) == status
        return json.loads(capsys.readouterr().out)

    return run


def test_a_drop_is_dated_and_its_items_are_named_in_every_format(nights, trend, tmp_path):
    flags = ["--out", tmp_path, "--junit", tmp_path / "ci/junit.xml", "--markdown", tmp_path / "trend.md"]
    trend(*nights[:2], *flags)  # last night's files are replaced
    found = trend(*nights, *flags, status=1)
    ash, birch = found["models"].values()
    assert (found["verdict"], found["since"], found["baseline"]) == ("regressed", "night-9", "night-7")
    assert (ash["kind"], ash["before"], ash["after"]) == ("sudden", pytest.approx(0.9), pytest.approx(0.6))
    assert ash["broken"].keys() == {ODD, *(f"q{n}" for n in range(24, 36) if n != 30)}
    assert (birch["verdict"], birch["since"], birch["scores"]["night-10"]["value"]) == ("held", None, 0.75)
    assert 0.1 < birch["detectable_drop"] < 0.4
    assert json.loads((tmp_path / "result.json").read_text()) == found
    assert (tmp_path / "report.html").read_text("utf-8").count("<svg") == 2

    suite = ElementTree.parse(tmp_path / "ci/junit.xml").find("testsuite")
    assert (suite.get("tests"), suite.get("failures")) == ("2", "1")
    assert "night-9" in suite.find("testcase[@name='ash']/failure").get("message")
    text = (tmp_path / "trend.md").read_text("utf-8")
    assert "| ash | 40 | 90.0 | 60.0 |" in text and r"a\|b \<i\>" in text


def test_items_with_no_id_are_named_by_row_and_question(trend, tmp_path, no_page):
    def echo(most):
        return lambda messages: rf"\boxed{{{min(most, int(re.search('Say ([0-9]+)', messages[-1]['content'])[1]))}}}"

    (data := tmp_path / "quiz.csv").write_text(
        "question,answer\n" + "".join(f"Say {n}.,{n}\n" for n in range(101, 131))
    )
    runs = [tmp_path / "old", tmp_path / "new"]
    for out, most in zip(runs, (130, 110), strict=True):
        sparring.run("eval", {"models": {"ash": echo(most)}, "eval": {"data": str(data)}}, out=out)
    ash = trend(*runs, status=1)["models"]["ash"]
    assert ash["cases"] == {str(row): f"ash on item {row}: Say {100 + row}." for row in range(11, 31)}
    assert set(compare_runs(*runs, None, []).models["ash"].broken) == ash["broken"].keys() == ash["cases"].keys()


def test_the_baseline_and_the_tolerance_decide(nights, trend):
    assert trend(*nights, "--baseline", nights[2])["runs"] == ["night-9", "night-10"]
    assert trend(*nights, "--baseline", "night-9")["runs"] == ["night-9", "night-10"]
    assert trend(*nights[2:], "--baseline", nights[0], status=1)["since"] == "night-9"
    assert trend(*nights, "--max-drop", 0.3)["verdict"] == "held"
    assert trend(*nights[::-1])["models"]["ash"]["verdict"] == "improved"


def test_a_rise_is_the_drop_where_lower_is_better(nights, trend):
    ash = trend(*nights, "--metric", "seconds", status=1)["models"]["ash"]
    assert (ash["before"], ash["after"], ash["change"]["value"]) == pytest.approx((2.3, 3.2, 0.9))


def test_what_a_shells_star_gives_is_read_in_order(nights, trend):
    out = nights[0].parent / "trend"
    found = trend(*sorted(map(str, nights)), out, "--out", out, status=1)
    assert found["runs"] == [night.name for night in nights] and "sorted as text" in found["warnings"][0]


def test_the_first_night_passes_and_says_that_it_could_see_nothing(nights, trend):
    found = trend(nights[0])
    assert (found["verdict"], found["detectable_drop"]) == ("held", 1) and "no earlier run" in found["summary"][0]


def test_a_score_with_no_room_to_fall_is_said_to_show_nothing(trend, tmp_path, no_page):
    found = trend(*(play(tmp_path / name, {"ash": 2}) for name in ("old", "new")))
    assert (found["verdict"], found["detectable_drop"]) == ("held", 1) and "too few" in found["summary"][0]


def test_lone_checkpoints_pair_whatever_their_names_and_a_retired_model_is_named(nights, trend, tmp_path, no_page):
    runs = [play(tmp_path / name, {name: passed}) for name, passed in (("ash", 36), ("step-2", 20))]
    assert list(trend(*runs, status=1)["models"]) == ["step-2"]
    assert list(trend(nights[0], runs[0])["not_compared"]) == ["birch"]
    with pytest.raises(sparring.InputError, match="shares no model's name"):
        trend(nights[0], runs[1])


def test_bad_input_is_named_and_nothing_is_lost(nights, trend, tmp_path, no_page):
    (notes := tmp_path / "notes.md").write_text("mine")
    for arguments, cause in [
        ([], "Name the run folders"),
        ([nights[0], tmp_path], "not a run folder"),
        ([nights[0], play(tmp_path / "other", {"ash": 9, "birch": 9}, first=40)], "shares no item"),
        ([*nights, "--max-drop", 5], "0.05 for five points"),
        ([*nights, "--out", nights[0]], "holds a run"),
        ([nights[0], "--markdown", notes], "did not write it"),
    ]:
        with pytest.raises(sparring.InputError, match=cause):
            trend(*arguments)
    assert notes.read_text() == "mine"


def test_compare_writes_the_same_files(nights, tmp_path):
    flags = ["--junit", tmp_path / "junit.xml", "--markdown", tmp_path / "compare.md"]
    assert APP(list(map(str, ["compare", nights[0], nights[3], *flags]))) == 1
    cases = ElementTree.parse(tmp_path / "junit.xml").findall("testsuite/testcase")
    assert [(case.get("name"), case[0].tag) for case in cases] == [("ash", "failure"), ("birch", "system-out")]
    assert "ash: regressed. Its right fell from 90.0 to 60.0." in (tmp_path / "compare.md").read_text("utf-8")


def test_the_demo_catches_its_slide(tmp_path_factory):
    models = demo_run("trend", tmp_path_factory).result["models"]
    assert [(each["verdict"], each["kind"]) for each in models.values()] == [("regressed", "slide"), ("held", None)]
