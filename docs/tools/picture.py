"""Takes the README's picture: the ranking of solvers in the demo's report."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

_PICTURE = Path(__file__).parents[1] / "report.png"
_WIDTH, _HEIGHT = 1160, 630
_COLOURS = 128  # a palette keeps the file small
_SCROLL_TO = "section => scrollTo({ top: section.getBoundingClientRect().top + 8, behavior: 'instant' })"


def take(report: Path) -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": _WIDTH, "height": _HEIGHT}, device_scale_factor=1.5)
        page.goto(report.resolve().as_uri())
        page.locator("section", has=page.get_by_role("heading", name="Who solves best")).evaluate(_SCROLL_TO)
        page.screenshot(path=_PICTURE)
        browser.close()
    with Image.open(_PICTURE) as picture:
        small = picture.convert("RGB").quantize(_COLOURS, Image.Quantize.FASTOCTREE)
    small.save(_PICTURE, optimize=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        subprocess.run([sys.executable, "-m", "sparring", "demo", "--out", scratch], check=True)
        take(Path(scratch, "report.html"))
