import pytest

import sparring
from sparring.protocols.history.causes import decoy
from sparring.protocols.history.samples import Sample
from tests.support.demos import demo_run


def test_the_demo_shows_curves_that_fall_and_finds_each_readers_class(tmp_path_factory):
    folder, result, _ = demo_run("history", tmp_path_factory)
    models = result["models"]
    for name, expected in {
        "credulous": "invalid_records",
        "skimmer": "retrieval_and_counting",
        "sign-flipper": "net_change",
    }.items():
        curve = [tier["avg"]["value"] for tier in models[name]["tiers"].values()]
        failures = models[name]["failures"]
        assert curve[0] > curve[-1]
        assert max(failures["classes"], key=lambda found: failures["classes"][found]["value"]) == expected
        assert failures["by_execution"]["value"] > failures["by_chance"]["value"] + 0.3
    assert "avg@2 (%)" in (folder / "report.html").read_text()


def test_an_unknown_reader_is_refused(tmp_path):
    with pytest.raises(sparring.InputError, match="Did you mean 'log_order'"):
        sparring.run("history", models=["baseline/log_ordr-5"], out=tmp_path)


def test_a_decoy_is_near_the_answer_and_never_right():
    for number in range(40):
        sample = Sample(str(number), "w", "t", 1, "f", "o", 7, 0, [{"role": "user", "content": ""}], "oats 2, 11", [])
        assert decoy("oats 2, 10 cases", sample) in {f"oats 2, {figure} cases" for figure in (7, 8, 9, 12, 13)}
    assert decoy("no idea", sample) is None
