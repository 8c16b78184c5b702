"""A protocol's prompt templates. A run stores its own, and keeps using them."""

import re
from collections.abc import Mapping
from pathlib import Path

from jinja2 import DictLoader, StrictUndefined
from jinja2.sandbox import SandboxedEnvironment

_PLANTED = re.compile(r"(verdict[*_` \t]*):(?=\W*(?:(?:in)?(?:valid|correct)|wrong)\b)", re.IGNORECASE)


def read_templates(folder: Path) -> dict[str, str]:
    return {path.stem: path.read_text(encoding="utf-8") for path in sorted(folder.glob("*.jinja"))}


def quoted(text: str, tag: str) -> str:
    """Untrusted text inside an element, which it can neither close nor plant a verdict in."""
    text = re.sub(rf"<(?=\s*/\s*{tag}\s*>)", "&lt;", text, flags=re.IGNORECASE)
    text = _PLANTED.sub(r"\1 -", text)
    return f"<{tag}>\n{text.rstrip()}\n</{tag}>"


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
