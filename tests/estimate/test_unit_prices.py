"""Dry runs and plans say which prices their dollars come from."""

import re

import genai_prices
import pytest

from sparring.runner.arguments import Arguments
from sparring.runner.estimating import forecast
from tests.support.command import sparring as command
from tests.support.command import write_config

HERE = "http://127.0.0.1:9/v1"  # never called
MODELS = {
    "ash": {"model": "chat/ash", "base_url": HERE, "price": {"input": 0.075, "output": 12, "cached": 0.0075}},
    "birch": {"model": "chat/birch", "base_url": HERE},
}


@pytest.mark.parametrize("flags", [("probe", "--dry-run"), ("plan", "--deadline", "100h")])
def test_the_terminal_shows_each_models_prices_and_their_source(tmp_path, flags):
    config = write_config(tmp_path / "config.toml", {"models": MODELS})
    said = command(flags[0], config, *flags[1:], cwd=tmp_path).stdout.partition("Prices used")[2]
    assert re.search(r"ash +\$0\.075 +\$0\.0075 +\$12\.00 +config", said) and re.search("birch +no known price", said)


def test_the_prices_are_those_of_the_estimate(tmp_path):
    models = MODELS | {"cedar": {"model": "anthropic/claude-sonnet-5-5"}}
    expected = forecast(Arguments("probe", {"models": models}, tmp_path / "run"))
    listed = genai_prices.calc_price(genai_prices.Usage(output_tokens=10**6), "claude-sonnet-5-5")
    assert (expected.prices["cedar"].output, expected.prices["cedar"].source) == (listed.total_price, "genai-prices")
    assert expected.prices["birch"] is None
    for name in ("ash", "cedar"):
        prices, work = expected.prices[name], expected.by_model[name]
        dollars = (prices.input * work.input_tokens["typical"] + prices.output * work.output_tokens["typical"]) / 1e6
        assert work.dollars["typical"] == pytest.approx(dollars, rel=0.01)
