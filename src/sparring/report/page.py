"""A result as one HTML file that needs no network and runs no script."""

from importlib import resources

from jinja2 import Environment, StrictUndefined

from sparring.report.figures import plot
from sparring.report.result import Result
from sparring.report.sections import is_numeric, parts
from sparring.text import printable


def render_page(result: Result) -> str:
    jinja = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    jinja.filters.update(parts=parts, plot=plot)
    template = (resources.files("sparring.report") / "page.html.jinja").read_text(encoding="utf-8")
    page = jinja.from_string(template).render(
        title=result._title,
        result=result.to_dict(),
        sections=[section for section in result._sections if section.rows],
        is_numeric=is_numeric,
    )
    return printable(page)
