import os
from pathlib import Path

import pytest
from hypothesis import settings

from sparring import Sandbox
from tests.support.economies import KeptHelper, checked_once

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


def pytest_terminal_summary(terminalreporter):
    """Lists the skipped tests in the file that SPARRING_SKIPPED names, so that CI can run them with more installed."""
    if path := os.environ.get("SPARRING_SKIPPED"):
        skipped = sorted({report.nodeid for report in terminalreporter.stats.get("skipped", ())})
        Path(path).write_text("".join(f"{test}\n" for test in skipped), encoding="utf-8")


@pytest.fixture(autouse=True)
def no_real_keys(monkeypatch):
    """No test may reach a real service with the keys of whoever runs it."""
    services = ("OPENAI_", "ANTHROPIC_", "GEMINI_", "GOOGLE_", "OPENROUTER_", "DEEPSEEK_", "OLLAMA_")
    for name in [name for name in os.environ if name.startswith(services)]:
        monkeypatch.delenv(name)


@pytest.fixture(scope="session", autouse=True)
def economies():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("sparring.sandbox.linux.Helper", KeptHelper)
        patch.setattr("sparring.protocols.duel.gate.check_environment", checked_once)
        yield


@pytest.fixture
async def box():
    async with Sandbox() as opened:
        yield opened


@pytest.fixture
def no_page(monkeypatch):
    """Skips drawing report.html, for tests that make many runs in this process."""
    monkeypatch.setattr("sparring.report.page.render_page", lambda result: "")
