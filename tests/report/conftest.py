import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

import sparring
from tests.report.hostile import NAME, reply
from tests.support import echo
from tests.support.server import ChatServer

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@pytest.fixture(scope="module")
def chromium():
    """Closed with each module, since Playwright keeps an event loop running that async tests cannot share."""
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program and not os.environ.get("SPARRING_REQUIRE_REAL"):
        pytest.skip("chromium is not on PATH")
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=program, args=QUIET) as browser:
        yield browser


@pytest.fixture
def visit(chromium):
    """Opens an address. The test fails on any console message, error, dialog or request outside that address."""
    trouble, pages = [], []

    def open_page(url, width=1300, **options):
        page = chromium.new_page(viewport={"width": width, "height": 800}, **options)
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda happened: trouble.append(happened))
        page.on("request", lambda request: request.url.startswith(url.partition("#")[0]) or trouble.append(request.url))
        pages.append(page)
        page.goto(url)
        return page

    yield open_page
    for page in pages:
        page.close()
    assert trouble == []


@pytest.fixture(scope="session")
def hostile(tmp_path_factory):
    """The result of a duel in which a model's name, its replies and an environment's error all hold markup."""
    home = tmp_path_factory.mktemp("hostile")
    pack = echo.pack(home / "pack")
    echo.write(home / "pack" / "frail", author="<b>bold</b>", code=f"raise ValueError({NAME!r})")
    with ChatServer(reply) as server:
        models = {NAME: server.model("a", price={"input": 1, "output": 2}), "sim": {"model": "baseline/slip-0.2"}}
        return sparring.run("duel", echo.config(models, pack, seeds=2, placebo=False), out=home / "run")
