"""Shared by the tests of what leaves a run."""

import json
from unittest import mock

import sparring


def run_without_page(protocol, config, out):
    """For fixtures that outlive `monkeypatch`."""
    with mock.patch("sparring.report.page.render_page", return_value=""):
        return sparring.run(protocol, config, out=out)


def read_rows(path):
    return [json.loads(line) for line in path.read_text(encoding="ascii").splitlines()]
