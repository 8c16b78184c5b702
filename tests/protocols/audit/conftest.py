import json

import pytest

import sparring
from benchmarks.audit import rows
from sparring.engine.journal import Journal
from sparring.report.sampling import Catalogue
from sparring.runner.result import build_result
from sparring.runner.stored import StoredRun
from tests.support.server import ChatServer


@pytest.fixture
def audit(tmp_path, no_page):
    """`audit(script, **settings)` runs or resumes a small audit over HTTP, and returns its result and new requests."""
    with ChatServer(None) as server:

        def run(script, table=None, models=("ash",), out="run", **settings):
            server.script, server.asked = script, []
            items = tmp_path / "items.jsonl"
            items.write_text("".join(json.dumps(row) + "\n" for row in table or rows(6)))
            small = {"items": str(items), "repeats": 1, "wordings": 1, "loop_steps": 0}
            small |= {} if "prompt" in settings else {"rubrics": ["naive"]}
            run.config = {"models": {name: server.model(name, retries=0) for name in models}, "audit": small | settings}
            return sparring.run("audit", run.config, out=tmp_path / out), server.asked

        yield run


def evidence(folder):
    """The cases that each linked cell of a run's report opens, by its table's title, its row and its column."""
    with Journal.read(folder) as journal:
        run = StoredRun.of(journal)
        sections, cases = build_result(run, results := run.results())._sections, list(run.cases(results))
    assert len({case.key for case in cases}) == len(cases)
    catalogue = Catalogue(cases)
    opened = {
        (section.title, row, column): [catalogue.cases[each] for each in catalogue.select(where)]
        for section in sections
        for row, links in enumerate(section.links)
        for column, where in zip(section.columns, links, strict=True)
        if where
    }
    assert all(opened.values())
    return opened
