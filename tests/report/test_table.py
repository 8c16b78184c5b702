"""A table's markup."""

from xml.etree import ElementTree

import pytest

from sparring.report.sections import Section
from sparring.report.table import Link, table_markup
from sparring.stats.intervals import Estimate
from tests.report.hostile import NAME

HALF = Estimate(0.5, 0.4, 0.7, 9)


def parsed(section, links=None):
    return ElementTree.fromstring(table_markup(section, links or {}, 100))


def test_hostile_titles_headings_cells_and_links_stay_text():
    text = f'"{NAME}'
    box = parsed(Section(text, "", [text, "Rate"], [[text, HALF]]), {(0, 1): Link('a="1"&b=2', {3, 4})})
    assert (box.get("aria-label"), box.findtext(".//th/span"), box.findtext(".//td")) == (text,) * 3
    assert box.find(".//a").attrib == {"href": '#cases?a="1"&b=2', "title": "Open 2 cases"}
    assert (box.findtext(".//a"), box.findtext(".//small")) == ("50.0", "[40, 70]")


@pytest.mark.parametrize(
    ("name", "columns", "layout"),
    [
        ("ash", ["Rate"] * 5, ""),
        ("ash", ["Difficulty before"] * 7, ""),
        ("a" * 60, ["Rate"] * 5, "stacked"),
        ("a" * 60, ["b" * 60] * 12, "matrix crowded"),
    ],
    ids=["narrow", "headings that wrap", "wide", "a dozen long names"],
)
def test_a_table_is_laid_out_by_its_width(name, columns, layout):
    section = Section("", "", ["Model", *columns], [[name, *[HALF] * len(columns)]])
    assert parsed(section).find("table").get("class") == layout
