"""The templates, style and script that the page, the viewer and notebooks share."""

import base64
import functools
import hashlib
from importlib import resources

from jinja2 import Environment, FunctionLoader, StrictUndefined

from sparring.report.figures import plot
from sparring.report.sections import is_numeric, parts, shades
from sparring.text import count_of, printable, shorten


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
    jinja.filters.update(parts=parts, plot=plot, count_of=count_of, shorten=shorten)
    jinja.globals.update(asset=asset, is_numeric=is_numeric, policy=policy, shades=shades)
    return jinja


def render(template: str, **values: object) -> str:
    return printable(_templates().get_template(template).render(values))


def policy(script: str) -> str:
    """A content security policy under which only `script` runs, and nothing is fetched."""
    allowed = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    return (
        f"default-src 'none'; script-src 'sha256-{allowed}'; style-src 'unsafe-inline'; img-src data:; "
        "base-uri 'none'; form-action 'none'"
    )
