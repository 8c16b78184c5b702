"""A small source of each kind, and its export."""

import json

import pytest

from sparring.content.packs import BUNDLED
from sparring.export.formats import export_run
from sparring.export.request import Options
from tests.support.domains import library

QUESTIONS = [
    {"id": "sum", "question": "What is 700 + 34?", "answer": "734"},
    {"id": "colour", "question": "Which is a colour?", "choices": ["Oak", "Teal", "Tin"], "answer": "Teal"},
]
DOUBLING = {
    "task_id": "double",
    "statement": "Write double(n), which returns twice n.",
    "solution": "def double(n):\n    return n + n  # it's $HOME `free`\n",
    "entry_point": "double",
    "test_list": ["assert double(2) == 4", "assert double(4321) == 8642"],
}


def write_rows(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


@pytest.fixture(scope="session")
def harbor(tmp_path_factory):
    """One folder of Harbor tasks for each kind of source."""
    home = tmp_path_factory.mktemp("handoff")
    sources = {
        "questions": write_rows(home / "questions.jsonl", QUESTIONS),
        "problems": write_rows(home / "problems.jsonl", [DOUBLING]),
        "domain": library(home, ["one"]),
    }
    for name, source in sources.items():
        export_run(source, "harbor", home / "out" / name)
    export_run(BUNDLED / "slow_fuse", "harbor", home / "out" / "pack", Options(seeds=1))
    return home / "out"
