"""A reader who pastes an example must reach a model that is still served, and get its price."""

import json
import os
import re
import tomllib
from pathlib import Path

import pytest

from sparring.runner.arguments import Arguments
from sparring.runner.estimating import forecast
from tests.docs import pages
from tests.real.conftest import need
from tests.support.shared import ROOT

NAMES = [spec["model"] for spec in tomllib.loads(pages.read("examples/models.toml"))["models"].values()]
HOSTED = re.compile(r"\b(?:openai/(?:gpt-|o\d)|anthropic/claude-|google/gemini-|deepseek/deepseek-)[\w.-]*\w")


def test_the_manual_and_the_examples_name_no_other_hosted_model():
    configs = [path for folder in ("examples", "src") for path in (ROOT / folder).rglob("*.toml")]
    paths = [*pages.PAGES, *(path.relative_to(ROOT) for path in configs)]
    named = {(str(path), name) for path in paths for name in HOSTED.findall(pages.read(path))}
    assert ("README.md", NAMES[0]) in named and {each for each in named if each[1] not in NAMES} == set()


@pytest.mark.parametrize("name", NAMES)
def test_each_has_a_price(name, tmp_path):
    assert forecast(Arguments("audit", None, tmp_path, [name])).dollars["typical"] > 0


def test_none_is_marked_as_retired():
    need(path := os.environ.get("SPARRING_MODEL_LIST"), "LiteLLM's list of models, named by SPARRING_MODEL_LIST")
    listed = json.loads(Path(path).read_bytes())
    retiring = {name for name, facts in listed.items() if "deprecation_date" in facts}
    ours = {name.replace("google/", "gemini/") if "google/" in name else name.partition("/")[2] for name in NAMES}
    assert "gpt-5" in retiring and ours <= listed.keys() - retiring
