"""A result and its evidence as one HTML file that needs no network."""

import re
import shlex
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple
from urllib.parse import urlencode

import msgspec

from sparring.engine.journal import Journal
from sparring.report.alarms import is_alarm
from sparring.report.bundle import embeddable, printable_facets
from sparring.report.conclusion import RUN, split
from sparring.report.evidence import Case, Where
from sparring.report.markup import render
from sparring.report.result import Result
from sparring.report.sampling import Catalogue, sample
from sparring.report.sections import Section
from sparring.report.table import Link
from sparring.text import printable, words

MAX_BYTES = 14_900_000
_EVIDENCE_BYTES = 12_000_000
_EVIDENCE_TAG = '<script id="held" type="application/json">'
_ROWS = (1000, 100, 10)  # of each table: fewer only where the tables would crowd out the evidence
_LEAD = re.compile(r"[^.:;]{1,90}:(?= )")
_CAUTION = re.compile(r"^INCOMPLETE|^NO CALL|not language models")


class Report(NamedTuple):
    """What a page is made of. `cases` is read only when the page is drawn, and its calls are in `journal`."""

    result: Result
    journal: Journal | None = None
    cases: Callable[[], Iterable[Case]] = tuple


class _Part(NamedTuple):
    """A section as the page lays it out."""

    section: Section
    anchor: str
    links: dict[tuple[int, int], Link]
    folded: bool


def render_page(report: Report) -> list[bytes]:
    """The page, in pieces that are never joined, since it may be large."""
    result, catalogue = report.result, Catalogue(report.cases())
    opening, details = ([*map(_sentence, part)] for part in split(result["summary"]))
    for most in _ROWS:
        parts = _parts([section for section in result._sections if section.rows], catalogue, most)
        body = render("sections.html.jinja", parts=parts, most=most, details=details)
        if len(body.encode()) < MAX_BYTES / 2:
            break
    links = {link.query: link.places for part in parts for link in part.links.values()}
    totals = embeddable({query: len(places) for query, places in links.items()})
    values = {
        "title": result._title,
        "about": result._about,
        "result": result,
        "opening": opening,
        "folder": any(RUN in rest for _, rest, _ in opening[-1:]) and result.folder.absolute().name,
        "parts": parts,
        "body": body,
        "command": f"sparring view {shlex.quote(result.folder.absolute().name)}",
        "total": len(catalogue.cases),
    }
    bare = render("page.html.jinja", **values, held=0)
    room = min(_EVIDENCE_BYTES, MAX_BYTES - len(bare.encode()) - len(totals))
    bundle = sample(report.journal, catalogue, list(links.values()), room)
    held = [bundle.cases[key] for key in catalogue.keys if key in bundle.cases]
    evidence = msgspec.json.encode({"totals": msgspec.Raw(totals), "cases": held, "texts": bundle.texts})
    # The evidence is printable already, and too long to be searched for control characters again.
    before, tag, after = render("page.html.jinja", **values, held=len(held)).partition(_EVIDENCE_TAG)
    return [(before + tag).encode(), evidence, after.encode()]


def _sentence(text: str) -> tuple[str, str, bool]:
    """A sentence's label if it has one, the rest, and whether it cautions against the numbers."""
    lead = found[0] if (found := _LEAD.match(text)) else ""
    return lead, text.removeprefix(lead), is_alarm(text) or bool(_CAUTION.search(text))


def _parts(sections: Sequence[Section], catalogue: Catalogue, most: int) -> list[_Part]:
    parts: list[_Part] = []
    for number, section in enumerate(sections, 1):
        links = {
            (row, column): link
            for row, wheres in enumerate(section.links[:most])
            for column, where in enumerate(wheres)
            if where is not None and (link := _link(where, catalogue)).places
        }
        anchor = "-".join([str(number), *words(printable(section.title))[:6]])
        parts.append(_Part(section, anchor, links, folded=not (section.headline or section.shaded or section.figures)))
    return parts


def _link(where: Where, catalogue: Catalogue) -> Link:
    return Link(urlencode(sorted(printable_facets(where).items())), sorted(catalogue.select(where)))
