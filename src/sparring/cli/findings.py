"""How the commands that analyse a table print what they found."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from sparring.cli.output import say, show_json

if TYPE_CHECKING:
    from sparring.report.sections import Section


def present(found: object, sections: Iterable["Section"], warnings: Iterable[str], json: bool) -> None:
    """Warnings come after the tables, where they stay on the screen."""
    import msgspec

    from sparring.report.terminal import console, print_section

    if json:
        show_json(msgspec.to_builtins(found))
    else:
        for section in sections:
            if section.rows:
                print_section(console(), section)
    for warning in warnings:
        say(f"warning: {warning}")
