"""`sparring view`, over HTTP on loopback and in a real browser."""

import asyncio
import concurrent.futures
import contextlib
import http.client
import json
import queue
import shutil
import signal
import subprocess
import threading
from urllib.parse import urlencode, urlsplit

import pytest
from playwright.sync_api import expect

import sparring
from sparring.cli.view import view
from sparring.engine.writer import Writer
from sparring.report.viewer.following import read_whole
from sparring.report.viewer.server import Viewer
from sparring.runner.viewing import open_viewer
from tests.report.hostile import MARKUP, MIDDLE, NAME
from tests.support import echo
from tests.support.command import COMMAND
from tests.support.demos import DEMOS
from tests.support.server import ChatServer
from tests.support.shared import ROOT


@contextlib.contextmanager
def serving(folder):
    with open_viewer(folder, 0) as viewer:
        threading.Thread(target=viewer.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield viewer
        finally:
            viewer.shutdown()


@pytest.fixture(scope="module")
def viewer(hostile):
    with serving(hostile.folder) as served:
        yield served


def fetch(port, path, method="GET", **headers):
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
        connection.request(method, path, headers=headers)
        response = connection.getresponse()
        return response.status, response.read()


def ask(viewer, path, **query):
    status, body = fetch(viewer.server_address[1], f"/{viewer.token}/api/{path}?{urlencode(query)}")
    assert status == 200, body
    return json.loads(body)


def test_the_command_prints_its_address_changes_nothing_and_ends_on_ctrl_c(hostile):
    def contents():
        return {path: path.read_bytes() for path in hostile.folder.rglob("*") if path.is_file()}

    before, pipes = contents(), {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([*COMMAND, "view", hostile.folder, "--port", "0"], **pipes) as process:
        try:
            address = urlsplit(process.stdout.readline().strip())
            assert (address.scheme, address.hostname) == ("http", "127.0.0.1")
            assert fetch(address.port, "/api/status")[0] == 403
            assert json.loads(fetch(address.port, f"{address.path}api/status")[1])["state"].startswith("Complete.")
        finally:
            process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.communicate(timeout=60)[1]
    assert process.returncode == 0 and contents() == before


@pytest.mark.parametrize(
    ("method", "path", "host", "status"),
    [
        ("GET", "/", "localhost:9000", 200),
        ("GET", "/report.html", "127.0.0.1", 200),
        ("GET", "/api/cases", "elsewhere.example", 403),
        ("GET", "/", "127.0.0.1.elsewhere.example", 403),
        ("GET", "/", "localhost:80@elsewhere.example", 403),
        ("GET", "/", "", 403),
        ("GET", "/journal.sqlite", "localhost", 404),
        ("GET", "/../pack/ash0/env.py", "localhost", 404),
        ("GET", "/api/case?key=%ff", "localhost", 404),
        ("POST", "/api/cases", "localhost", 405),
        ("OPTIONS", "/", "localhost", 405),
        ("DELETE", "/report.html", "localhost", 405),
    ],
)
def test_what_the_server_answers(viewer, method, path, host, status):
    answer = fetch(viewer.server_address[1], f"/{viewer.token}{path}", method, Host=host)
    assert answer[0] == status and viewer.token.encode() not in answer[1]


@pytest.mark.parametrize("path", ["", "/", "/report.html", "/api/status", "/api/cases", "/api/case", "/api/search"])
def test_no_path_is_served_without_the_whole_token(viewer, path):
    token = viewer.token
    for start in ("", "/", f"/{token[:-1]}", f"/{token}a", f"/{token.swapcase()}", "/%C3%A9", f"/a/{token}"):
        status, body = fetch(viewer.server_address[1], f"{start}{path}?text=room")
        assert status == 403 and token.encode() not in body


def test_each_viewer_has_a_long_token_of_its_own(viewer):
    with serving(viewer.library.folder) as second:
        assert len(second.token) >= 32
        assert fetch(second.server_address[1], f"/{viewer.token}/")[0] == 403


def test_the_token_is_sent_in_no_referer_and_its_slash_may_be_left_out(viewer, visit):
    page, sent = visit(viewer.url.rstrip("/")), []
    page.on("request", lambda request: sent.append(request))
    page.reload()
    page.get_by_role("link", name="Report").click()
    expect(page.locator("td.number a").first).to_be_visible()
    assert page.url == f"{viewer.url}report.html" and page.evaluate("document.referrer") == ""
    assert len(sent) > 2 and not any(request.headers.get("referer") for request in sent)


def test_the_address_on_a_browsers_command_line_works_once(hostile, chromium, monkeypatch):
    opened, seen = queue.SimpleQueue(), []
    serve = Viewer.serve_forever

    def serve_one_visitor(viewer):
        threading.Thread(target=serve, args=(viewer, 0.02), daemon=True).start()
        try:
            address = opened.get(timeout=60)
            (page := chromium.new_page()).goto(address)
            expect(page.locator("#state")).to_contain_text("Complete.")
            seen.extend([viewer.token in address, page.url == viewer.url])
            seen.append(fetch(viewer.server_address[1], urlsplit(address).path)[0])
            page.close()
        finally:
            viewer.shutdown()

    monkeypatch.setattr("webbrowser.open", opened.put)
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    monkeypatch.setattr(Viewer, "serve_forever", serve_one_visitor)
    view(hostile.folder, port=0, open=True)
    assert seen == [False, True, 403]


def test_bad_input_is_refused(viewer, tmp_path):
    with pytest.raises(sparring.InputError, match="not a run folder"):
        open_viewer(tmp_path, 0)
    with pytest.raises(sparring.InputError, match="in use"):
        open_viewer(viewer.library.folder, viewer.server_address[1])


@pytest.mark.parametrize("protocol", [name for name in DEMOS if (ROOT / f"tests/fixtures/{name}-format-1").exists()])
def test_every_reply_of_a_stored_run_can_be_reached(protocol, tmp_path):
    folder = shutil.copytree(ROOT / "tests" / "fixtures" / f"{protocol}-format-1", tmp_path / "run")
    query = "SELECT body FROM calls JOIN texts ON texts.id = content"
    replies = read_whole(folder, lambda journal: {body for (body,) in journal.db.execute(query)})
    with serving(folder) as viewer:
        keys = [case["key"] for case in ask(viewer, "cases")["cases"]]
        served = {text for key in keys for text in json.loads(viewer.library.case(key))["texts"]}
    assert replies and replies <= served


def test_search_reads_prompts_replies_and_reasoning(viewer):
    def found(text):
        return len(ask(viewer, "search", text=text))

    # The room is named in four plays, and in its source.
    assert (found(MIDDLE.upper()), found("überlegen"), found("Room ash1, seed"), found("100%_")) == (2, 8, 5, 0)
    assert (found("LOST after 1 turn"), found("a built-in program")) == (2, 0)  # a verdict, and a tag


def test_filters_and_a_whole_huge_reply_in_the_browser(viewer, visit):
    page = visit(viewer.url)
    models = page.get_by_label("model", exact=True)
    models.select_option(label=models.locator("option", has_text="onerror").text_content())
    page.get_by_label("hint", exact=True).select_option(label="hint: broken (2)")
    expect(page.locator("#list a")).to_have_count(2)
    expect(page.locator("#case h2")).to_contain_text(f"{NAME} on ash0")
    expect(page.locator(".assistant > .text").first).to_contain_text(MARKUP)
    page.get_by_role("link", name="Clear").click()
    page.locator("#search").fill(MIDDLE)
    page.keyboard.press("Enter")
    expect(page.locator("mark")).to_have_text([MIDDLE])
    assert page.locator("img, b").count() == 0
    page.get_by_role("link", name="Report").click()
    page.locator("td.number a").first.click()
    expect(page.locator("#case .assistant").first).to_be_visible()


def test_it_follows_a_run_with_its_cost(tmp_path, visit):
    waiting, go_on = threading.Event(), threading.Event()

    async def script(asked):
        if len(asked.messages) > 4:
            waiting.set()
            await asyncio.to_thread(go_on.wait, 120)
        return echo.right_move(asked.messages)

    pack = echo.pack(tmp_path / "pack", 1, ["ash"])
    with ChatServer(script) as server, concurrent.futures.ThreadPoolExecutor(1) as thread:
        model = server.model("a", price={"input": 1000, "output": 1000})

        def spent():
            return sum(map(sum, server.tokens)) / 1000

        config = echo.config({"ash": model}, pack, seeds=1, hinted=False, placebo=False)
        running = thread.submit(sparring.run, "duel", config, out=tmp_path / "run")
        try:
            assert waiting.wait(120)
            with serving(tmp_path / "run") as viewer:
                page = visit(viewer.url)
                expect(page.locator("#state")).to_contain_text("Not finished.")
                expect(page.locator("#cost")).to_contain_text(f"3 calls, cost ${spent():.4f}")
                page.locator("#list a", has_text="duel.play").click()
                expect(page.locator(".assistant")).to_have_count(2)
                live = page.url
                page.locator("#search").press_sequentially("half typ")
                go_on.set()
                assert running.result().complete
                expect(page.locator("#cost")).to_have_text(f"4 calls, cost ${spent():.4f}")
                expect(page.locator("#list .outcome", has_text="won")).to_have_count(1)
                expect(page.locator(".assistant")).to_have_count(3)
                expect(page.locator("#case h3 small")).to_have_text("won in 3 turns")
                expect(page.locator("#list [aria-current] .outcome")).to_have_text("won")
                expect(page.locator("#search")).to_have_value("half typ")
                page.goto("about:blank")
                page.goto(live)
                expect(page.locator("#case h3 small")).to_have_text("won in 3 turns")
                page.goto("about:blank")
        finally:
            go_on.set()


def test_a_reading_that_a_resumed_run_overtook_is_made_again(hostile, tmp_path):
    shutil.copy(hostile.folder / "journal.sqlite", tmp_path)
    seen = []

    def read(journal):
        seen.append(journal.meta("news", str))
        if len(seen) == 1:
            with contextlib.closing(Writer(tmp_path)) as writer:
                writer.set_meta({"news": "resumed"})
        return seen[-1]

    assert read_whole(tmp_path, read) == "resumed" and seen == [None, "resumed"]
