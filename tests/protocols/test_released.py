"""What users stored with a release. These fixtures are never made again. Their players are built-in programs."""

import json
import shutil

import pytest

import sparring
from sparring.grading.corpus.index import open_index
from sparring.runner.verification import verify_run
from tests.support.shared import ROOT

FIXTURES = ROOT / "tests" / "fixtures"


@pytest.mark.parametrize("protocol", ["probe", "history", "practice", "audit", "evolve", "pipeline"])
async def test_a_released_run_verifies_and_resumes_with_no_call(tmp_path, no_page, protocol):
    """The files that its tasks came from are gone."""
    folder = shutil.copytree(FIXTURES / f"{protocol}-format-1", tmp_path / "run")
    stored = json.loads((folder / "result.json").read_text())
    found = await verify_run(folder)
    assert (found.problems, found.complete) == ([], True) and found.replayed > 0
    result = await sparring.arun(protocol, out=folder)
    assert result.complete and result["calls"]["made"] == 0
    assert result["saturation"]["means"].keys() == stored["saturation"]["means"].keys() != set()


def test_a_released_corpus_index_opens():
    with open_index(FIXTURES / "corpus-format-1.sqlite") as index:
        assert index.count("Marie Curie", "Warsaw") == 2
