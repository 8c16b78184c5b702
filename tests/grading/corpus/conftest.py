import json

import pytest

from sparring.cli import build_app
from sparring.grading.corpus.building import build_index

# Each sentence is a document, this many times over: the edges of the published buckets.
FACTS = {
    "Marie Curie was born in Warsaw.": 20,
    "The Nile flows through Egypt.": 19,
    "Lima is the capital of Peru.": 5,
    "Mozart was born in Salzburg.": 4,
    "Dvořák visited Iowa.": 1,
}


@pytest.fixture(scope="session")
def facts(tmp_path_factory):
    path = tmp_path_factory.mktemp("corpus") / "facts.index"
    build_index(([sentence] for sentence, times in FACTS.items() for _ in range(times)), path)
    return path


@pytest.fixture(scope="session")
def app():
    return build_app()


@pytest.fixture
def corpus(app, capsys):
    """Runs `sparring corpus ... --json` in this process."""

    def run(*arguments):
        assert app(["corpus", *map(str, arguments), "--json"], exit_on_error=False) == 0
        return json.loads(capsys.readouterr().out)

    return run
