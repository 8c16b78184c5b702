"""Every command in the manual is run, is run by a named test, or carries a mark that says what it needs."""

import io
import re
import shutil
import threading
import tomllib
import urllib.request

import pytest
from cyclopts import CycloptsError

from sparring import InputError
from sparring.runner import execution as runner
from sparring.runner import viewing
from tests.docs import pages
from tests.docs.reader import Reader, check_usage
from tests.docs.stand_ins import RUN_ELSEWHERE
from tests.support.shared import ROOT

UNMARKED = "This calls a model, and has no `# needs ...` mark."
WITH_CODE = [
    page for page in pages.PAGES if {b.language for b in pages.blocks(pages.read(page))} & {"sh", "python", "toml"}
]


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    """A folder that looks like a checkout, with nobody at the keyboard."""
    for folder in ("examples", "benchmarks/passwords"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setattr("sys.stdin", io.StringIO())


def forbid_models(monkeypatch):
    """An unmarked run that names a model fails before it connects to anything."""
    set_up = runner.set_up

    def programs_only(*arguments):
        plan = set_up(*arguments)
        config = plan.config
        functions = [spec for spec in config.models.values() if spec.provider == "python"]
        assert len(config.programs) + len(functions) == len(config.models), UNMARKED
        return plan

    monkeypatch.setattr(runner, "set_up", programs_only)


def view_once(monkeypatch):
    """`sparring view` serves its page to one visitor, on a spare port, and ends."""
    open_viewer = viewing.open_viewer

    def for_one_visit(folder, port):
        viewer = open_viewer(folder, 0)

        def serve():
            threading.Thread(target=viewer.handle_request, daemon=True).start()
            with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(viewer.url, timeout=60) as page:
                assert b"<html" in page.read()

        viewer.serve_forever = serve
        return viewer

    monkeypatch.setattr(viewing, "open_viewer", for_one_visit)


@pytest.fixture
def follow(scratch, monkeypatch, tmp_path_factory):
    def follow(text):
        forbid_models(monkeypatch)
        view_once(monkeypatch)
        reader = Reader(tmp_path_factory)
        for block in pages.blocks(text):
            reader.paste(block)

    return follow


@pytest.mark.parametrize("page", WITH_CODE)
def test_a_reader_can_follow_the_page(page, follow):
    follow(pages.read(page))


@pytest.mark.parametrize("page", pages.PAGES)
def test_commands_named_in_prose_exist(page):
    for span in re.findall(r"`(sparring [^`]+)`", pages.prose(pages.read(page))):
        check_usage(span.split())


@pytest.mark.parametrize("command", RUN_ELSEWHERE)
def test_what_is_left_to_another_test_is_there(command):
    path, text = RUN_ELSEWHERE[command]
    assert text in pages.read(path)
    assert any(command in pages.read(page) for page in pages.PAGES)


def test_the_install_page_names_every_extra():
    extras = tomllib.loads(pages.read("pyproject.toml"))["project"]["optional-dependencies"]
    assert [extra for extra in extras if f"`{extra}`" not in pages.read("docs/install.md")] == []


@pytest.mark.parametrize(
    ("block", "cause"),
    [
        ("sh\nmystery --tool", "No test runs this"),
        ("sh\nmystery --tool  # needs patience", "No test runs this"),
        ("sh\nsparring init duel  # needs a key\nmystery", "No test runs this"),
        ("sh\nsparring audit -m command/any --set 'models.command/any.command=[\"false\"]'", "calls a model"),
        ("sh\nsparring duel --budjet 5  # needs a key", "--budjet"),
        ("sh\n# needs a key\nsparring duel -m openai/gpt-5 \\\n --set duel.seedz=1", "seedz"),
        ("\nsparring rate absent.csv", "absent.csv"),
        ("sh\nsparring check examples/published-duel/door", "This fails"),
        ("sh\nsparring PROTOCOL [CONFIG] [--quick]", "no such flag"),
        ("toml\n[duel]\nseedz = 1", "seedz"),
        ("python\nimport sparring\nsparring.run('duel', 'absent.toml')", "absent.toml"),
    ],
)
def test_a_wrong_block_is_caught(block, cause, follow):
    with pytest.raises((AssertionError, InputError, CycloptsError), match=cause):
        follow(f"```{block}\n```\n")
