"""The text of a document: plain text, Markdown, HTML or PDF."""

import io
import logging
import re
import warnings
from collections.abc import Callable
from pathlib import Path

from sparring import files
from sparring.errors import InputError
from sparring.text import well_formed

_LARGEST = 64 * 2**20
_UNSEEN = (
    "script, style, template, noscript, nav, head > title, [hidden], [style*='display:none'], [style*='display: none']"
)
_BLOCKS = "p div section article blockquote pre table ul ol dl h1 h2 h3 h4 h5 h6 header footer figure hr"
# What goes around an element's text, in characters that folding the page's own spacing leaves alone.
_LINE = "\0"
_AROUND = dict.fromkeys(_BLOCKS.split(), (_LINE * 2, _LINE * 2)) | {"td": ("", " | "), "th": ("", " | ")}
_AROUND |= dict.fromkeys(("br", "li", "tr", "dt", "dd", "caption"), (_LINE, "")) | {"sup": ("^", "")}


def _plain(data: bytes, path: Path) -> str:
    """Markdown stays as it is written, so that a quote can be found in the file."""
    return files.decode_unmixed(data, path)[0] if data else ""


def _html(data: bytes, path: Path) -> str:
    from bs4 import BeautifulSoup, ParserRejectedMarkup
    from bs4.dammit import EncodingDetector

    markup = data if EncodingDetector.find_declared_encoding(data, is_html=True) else _plain(data, path)
    try:
        with warnings.catch_warnings(action="ignore"):
            page = BeautifulSoup(markup, "html.parser")
    except ParserRejectedMarkup:
        raise InputError(f"{path}: not readable as HTML.") from None
    for element in page.select(_UNSEEN):
        element.extract()
    for element in page.select("pre"):
        element.string = element.get_text().replace("\n", _LINE)
    for element in page.find_all(list(_AROUND)):
        element.insert(0, _AROUND[element.name][0])
        element.append(_AROUND[element.name][1])
    lines = (" ".join(line.split()) for line in page.get_text().split(_LINE))
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines))


def _pdf(data: bytes, path: Path) -> str:
    from pypdf import PdfReader

    logging.getLogger("pypdf").setLevel(logging.CRITICAL)  # it reports each flaw that it works around
    try:
        return "\n\n".join(page.extract_text() for page in PdfReader(io.BytesIO(data)).pages)
    except Exception as error:  # a damaged file can raise nearly any kind
        raise InputError(f"{path}: not readable as PDF, so it may be damaged or locked ({error!s:.100}).") from None


READERS: dict[str, Callable[[bytes, Path], str]] = {
    **dict.fromkeys((".txt", ".text", ".rst", ".md", ".markdown", ".mdx"), _plain),
    **dict.fromkeys((".html", ".htm", ".xhtml"), _html),
    ".pdf": _pdf,
}


def document_text(path: Path) -> str:
    """What a reader of the document sees. Raises InputError if that is nothing."""
    kind = files.kind_of(path)
    if not (text := READERS.get(kind, _plain)(files.read_bytes(path, _LARGEST), path).strip()):
        raise InputError(f"{path}: holds no text." + " A scan needs OCR first." * (kind == ".pdf"))
    return well_formed(re.sub(r"\r\n?", "\n", text).replace("\0", ""))
