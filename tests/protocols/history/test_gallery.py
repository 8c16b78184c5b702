from sparring.protocols.history.gallery import COMMAND, gallery
from tests.support.shared import ROOT


async def test_the_gallery_is_current():
    current = (ROOT / "docs/gallery.md").read_text(encoding="utf-8") == await gallery()
    assert current, f"docs/gallery.md is stale. Run: {COMMAND}"


def test_the_gallery_is_short():
    assert len((ROOT / "docs/gallery.md").read_text(encoding="utf-8").split()) < 7000
