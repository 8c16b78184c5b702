import pytest

from sparring.protocols.registry import PURPOSES
from tests.docs import pages
from tests.support.shared import ROOT


def broken_links(page, text):
    for link in pages.links(text):
        name, _, anchor = link.partition("#")
        target = (ROOT / page).parent / name if name else ROOT / page
        if not target.exists() or (anchor and anchor not in pages.anchors(pages.read(target))):
            yield link


@pytest.mark.parametrize("page", pages.PAGES)
def test_links_and_anchors_resolve(page):
    assert list(broken_links(page, pages.read(page))) == []


def test_broken_links_are_found():
    text = "[a](docs/absent.md) [b](#nowhere) [`c`](docs/config.md#duels) [d](docs/config.md#modelsname) `[e](f)`"
    assert list(broken_links("README.md", text)) == ["docs/absent.md", "#nowhere", "docs/config.md#duels"]


def test_the_readme_links_every_page():
    assert {*pages.PAGES} - {link.partition("#")[0] for link in pages.links(pages.read("README.md"))} == {"README.md"}


def test_every_example_is_listed_and_every_protocol_has_its_published_design():
    listed = set(pages.links(pages.read("examples/README.md")))
    assert {path.name for path in ROOT.glob("examples/[!._]*")} - listed == {"README.md"}
    assert {
        f"{name}-published.toml" for name in PURPOSES.keys() - {"author", "synthesize", "workflow", "eval"}
    } <= listed
