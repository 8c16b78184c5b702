"""A dry run's range and ceiling, and the size of a run that has no config."""

import pytest

import sparring
from sparring.protocols.history import PROTOCOL
from sparring.runner.arguments import Arguments
from sparring.runner.estimating import Question, forecast, propose
from tests.support.demos import DEMOS


def dry(protocol, out, *overrides, models=("a=chat/a", "b=chat/b-thinking"), **more):
    prices = [f"models.{model[0]}.price={{input=3,output=15}}" for model in models]
    return forecast(
        Arguments(protocol, None, out, models, [*prices, *overrides], base_url="http://127.0.0.1:1", **more)
    )


@pytest.mark.parametrize("protocol", DEMOS)
def test_with_no_config_a_run_is_small_and_its_range_is_narrow(protocol, tmp_path):
    expected = dry(protocol, tmp_path)
    assert expected.calls["typical"] < 5000 and expected.dollars["typical"] < 40 and expected.plain == ["a"]
    for each in (expected, *expected.by_model.values()):
        for figure in (each.calls, each.input_tokens, each.output_tokens, each.dollars):
            assert figure["low"] <= figure["typical"] <= figure["high"] <= min(10 * figure["low"], figure["ceiling"])


def test_the_ceiling_has_every_reply_at_its_cap_and_reasoning_costs_more(tmp_path):
    plain, reasoning = dry("eval", tmp_path, "models.a.max_tokens=2000").by_model.values()
    assert plain.output_tokens["ceiling"] == 60 * 2000
    assert plain.dollars["ceiling"] == pytest.approx((3 * plain.input_tokens["ceiling"] + 15 * 60 * 2000) / 1e6)
    assert reasoning.dollars["typical"] > 4 * plain.dollars["typical"]
    assert dry("eval", tmp_path, 'models.a.reasoning_effort="high"').plain == []


@pytest.mark.parametrize(
    ("model", "url", "is_plain"),
    [
        ("chat/a", "https://models.example.com/v1", False),
        ("chat/a-instruct", "https://models.example.com/v1", True),
        ("chat/a", "http://192.168.1.5:8000/v1", True),
        ("chat/o3", "http://localhost:4000/v1", False),
    ],
)
def test_an_unknown_model_on_anothers_server_is_taken_to_reason(model, url, is_plain, tmp_path):
    expected = forecast(Arguments("eval", {"models": {"a": {"model": model, "base_url": url}}}, tmp_path))
    assert expected.plain == ["a"] * is_plain


def test_a_budget_that_holds_only_if_a_guess_does_gets_a_warning(tmp_path):
    def risks(expected):
        return [warning for warning in expected.warnings if "guessed to use no long reasoning" in warning]

    plain, dear = (dry("eval", tmp_path, models=[f"a=chat/{name}"]) for name in ("a", "a-thinking"))
    assert plain.dollars_if_reasoning == dear.dollars["typical"]
    tight, ample = 1.5 * plain.dollars["typical"], 1.5 * dear.dollars["typical"]
    assert risks(dry("eval", tmp_path, models=["a=chat/a"], budget=tight))
    assert not risks(dry("eval", tmp_path, models=["a=chat/a"], budget=ample))
    assert not risks(dry("eval", tmp_path, models=["a=chat/a-instruct"], budget=tight))
    model = {
        "model": "chat/a",
        "base_url": "http://127.0.0.1:1",
        "price": {"input": 3, "output": 15},
        "max_tokens": 3000,
    }
    assert risks(propose(Question("eval", {"models": {"a": model}}, budget=tight, out=tmp_path / "plan.toml")))


def test_a_named_size_a_budget_or_the_published_design_takes_over(tmp_path):
    small = dry("duel", tmp_path)
    assert small.sizes["per_author"] == 5 and "reduced: duel.per_author=5, duel.seeds=1" in small.warnings[0]
    assert dry("duel", tmp_path, "duel.per_author=7").sizes["per_author"] == 7
    assert dry("duel", tmp_path, budget=1000).sizes["per_author"] == 12
    assert dry("duel", tmp_path, "duel.preset=published").sizes["per_author"] == 10


def test_a_run_keeps_the_sizes_that_it_began_with(tmp_path, no_page, monkeypatch):
    monkeypatch.setitem(PROTOCOL.small, "tiers", [1])
    assert sparring.run("history", models=["a=baseline/careful"], out=tmp_path)["calls"]["made"] == 21
    monkeypatch.setitem(PROTOCOL.small, "count", 30)
    assert sparring.run("history", models=["a=baseline/careful"], out=tmp_path)["calls"]["made"] == 0
