import pytest

from docs.tools import config
from docs.tools.markdown import COMMAND
from docs.tools.references import PAGES
from sparring.protocols.probe.settings import ProbeSettings
from tests.docs import pages


@pytest.mark.parametrize("name", PAGES)
def test_it_is_current(name):
    current = pages.read(f"docs/{name}") == PAGES[name]()
    assert current, f"docs/{name} is stale. Run: {COMMAND}"


def test_a_new_key_needs_a_meaning(monkeypatch):
    class Extended(ProbeSettings, frozen=True):
        novelty: int = 1

    monkeypatch.setattr(config, "tables", lambda: {"probe": config.Table(Extended, "probe.md")})
    with pytest.raises(ValueError, match="differ in novelty"):
        config.config_page()
