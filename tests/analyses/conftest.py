import json

import pytest

from sparring.cli import build_app


@pytest.fixture(scope="session")
def app():
    return build_app()


@pytest.fixture
def command(app, capsys):
    """Runs a command in this process. Gives its JSON, or with `text` what it shows."""

    def run(*arguments, text=False):
        assert app([*map(str, arguments), *["--json"] * (not text)], exit_on_error=False) == 0
        shown = capsys.readouterr().out
        return shown if text else json.loads(shown)

    return run


@pytest.fixture
def table(tmp_path):
    """Saves rows, given as text or as cells, as a CSV file."""

    def save(*rows, name="table.csv"):
        lines = [row if isinstance(row, str) else ",".join(map(str, row)) for row in rows]
        (tmp_path / name).write_text("\n".join(lines) + "\n", encoding="utf-8")
        return tmp_path / name

    return save
