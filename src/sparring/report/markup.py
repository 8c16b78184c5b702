"""The templates, style and script that the page, the viewer and notebooks share."""

import base64
import functools
import hashlib
from html import escape
from importlib import resources

from jinja2 import Environment, FunctionLoader, StrictUndefined

from sparring.report.figures import plot
from sparring.report.sections import Section
from sparring.report.table import table_markup
from sparring.text import count_of, printable


@functools.cache
def asset(*names: str) -> str:
    """The named files, joined."""
    folder = resources.files("sparring.report") / "assets"
    return "\n".join((folder / name).read_text(encoding="utf-8") for name in names)


@functools.cache
def _templates() -> Environment:
    jinja = Environment(
        loader=FunctionLoader(asset), autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    jinja.filters.update(count_of=count_of)
    jinja.globals.update(asset=asset, policy=policy, figures=_figures, table=table_markup)
    return jinja


def _figures(section: Section) -> str:
    each = (f'<figure role="img" aria-label="{escape(one.title)}">{plot(one)}</figure>' for one in section.figures)
    return "\n".join(each)


def render(template: str, **values: object) -> str:
    return printable(_templates().get_template(template).render(values))


def policy(script: str) -> str:
    """A content security policy under which only `script` runs, and nothing is fetched."""
    allowed = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    return (
        f"default-src 'none'; script-src 'sha256-{allowed}'; style-src 'unsafe-inline'; img-src data:; "
        "base-uri 'none'; form-action 'none'"
    )
