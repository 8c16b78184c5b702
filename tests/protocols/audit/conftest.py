import json

import pytest

import sparring
from benchmarks.audit import rows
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
