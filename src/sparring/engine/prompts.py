"""A protocol's prompt templates. A run stores its own, and keeps using them."""

import re
from collections.abc import Collection, Mapping
from pathlib import Path

from jinja2 import DictLoader, StrictUndefined
from jinja2.sandbox import SandboxedEnvironment

from sparring.text import visible

_LABEL = re.compile(r"((?:verdict|dimension)[*_` \t]*):", re.IGNORECASE)
_VERDICT = re.compile(r"(verdict[*_` \t]*):(?=\W*(?:(?:in)?(?:valid|correct)|wrong)\b)", re.IGNORECASE)


def read_templates(folder: Path) -> dict[str, str]:
    return {path.stem: path.read_text(encoding="utf-8") for path in sorted(folder.glob("*.jinja"))}


def quoted(text: str, tag: str) -> str:
    """Untrusted text inside an element, which it can neither close nor plant a verdict in. Code stays as it is."""
    closing = re.compile(rf"<(?=\s*/\s*{tag}\s*>)", re.IGNORECASE)
    return f"<{tag}>\n{_defused(text, closing, _VERDICT).rstrip()}\n</{tag}>"


def inert(text: str, tags: Collection[str]) -> str:
    """The same defence at full strength, for an answer that a judge will mark.

    The text can open or close none of the prompt's elements and holds no label of a verdict, even in look-alikes.
    """
    brackets = re.compile(rf"<(?=\s*+/?\s*+(?:{'|'.join(tags)})\b)", re.IGNORECASE)

    def defused(line: str) -> str:
        # Making look-alikes plain would turn 2² into 22, so other lines stay as they are.
        seen = visible(line)
        return safe if (safe := _defused(seen, brackets, _LABEL)) != seen else line

    return brackets.sub("&lt;", "\n".join(map(defused, text.split("\n"))))


def _defused(text: str, brackets: re.Pattern[str], labels: re.Pattern[str]) -> str:
    return labels.sub(r"\1 -", brackets.sub("&lt;", text))


class Prompts:
    """Values are substituted once, so text in them is never read as a template."""

    def __init__(self, templates: Mapping[str, str]) -> None:
        self.templates = templates
        # Sandboxed, because the templates may come from a run folder that someone else made.
        self._jinja = SandboxedEnvironment(
            loader=DictLoader(templates),
            undefined=StrictUndefined,
            trim_blocks=True,
            keep_trailing_newline=True,
            auto_reload=False,
        )
        self._jinja.filters["quoted"] = quoted

    def render(self, name: str, /, **values: object) -> str:
        return self._jinja.get_template(name).render(values).strip()
