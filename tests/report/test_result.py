"""A result in a notebook, and its figures as files."""

import importlib.util
import re
from html.parser import HTMLParser

import pytest

import sparring
from sparring.report.gallery import keep_figures
from sparring.report.sections import Panel, Section
from sparring.stats.intervals import Estimate
from tests.real.conftest import need
from tests.report.hostile import NAME


class Parsed(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.tags, self.texts = set(), []
        self.feed(source)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)

    def handle_data(self, data):
        self.texts.append(data)


def test_a_notebook_gets_tables_and_figures_and_no_script(hostile):
    source = hostile._repr_html_()
    shown = Parsed(source)
    assert {"table", "svg"} <= shown.tags and not shown.tags & {"script", "img", "b", "a"}
    assert NAME in shown.texts and set(hostile["summary"]) <= set(shown.texts)
    selectors = re.findall(r"^(.*?) \{", source.partition("<style>")[2].partition("</style>")[0], re.MULTILINE)
    assert selectors and all(each.startswith(".sparring-result") for line in selectors for each in line.split(", "))


def test_data_frames(hostile):
    need(importlib.util.find_spec("pandas"), "pandas, from the `frames` extra")
    costs = hostile.frames()["cost_by_model"].set_index("Model")
    assert costs.loc[NAME, "Calls"] == 1 + 14 * 3 + 2  # a preflight, 14 wins in three turns, and two plays given up


def test_data_frames_name_their_extra(hostile, monkeypatch):
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    with pytest.raises(sparring.InputError, match=r"pip install '\.\[frames\]'"):
        hostile.frames()


def sections(*titles, value=0.5):
    return [Section(title, "", [], [], [Panel("Rate", [("ash", Estimate(value, 0, 1, 9))])]) for title in titles]


def names(folder):
    return sorted(path.name for path in folder.glob("[!.]*"))


def test_a_run_ends_with_its_figures_as_svg(hostile):
    assert "sim (program)" in (hostile.folder / "figures" / "score-against-cost.svg").read_text(encoding="utf-8")


def test_figures_replace_only_our_own_files(tmp_path):
    folder = tmp_path / "figures"
    folder.mkdir()
    (folder / "theirs.svg").write_text("mine")
    keep_figures(sections("Theirs", "Edited", "Kept", "Gone"), tmp_path, with_pdf=True)
    assert (folder / "kept.pdf").read_bytes().startswith(b"%PDF")
    (folder / "edited.svg").write_text("mine too")
    keep_figures(sections("Theirs", "Edited", "Kept", "Kept", value=0.625), tmp_path, with_pdf=False)
    assert names(folder) == ["edited.svg", "kept.svg", "kept_2.svg", "theirs.svg"]
    assert [(folder / name).read_text() for name in ("theirs.svg", "edited.svg")] == ["mine", "mine too"]
    assert "62.5" in (folder / "kept.svg").read_text()


def test_a_file_called_figures_is_left_alone(tmp_path):
    (tmp_path / "figures").write_text("mine")
    keep_figures(sections("Rates"), tmp_path, with_pdf=False)
    assert (tmp_path / "figures").read_text() == "mine"
