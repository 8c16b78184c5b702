"""Turns LaTeX's and Unicode's ways of writing an answer into the one that a program would print."""

import re
import unicodedata

_SUPERSCRIPTS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻", "0123456789-")
_SIGNS = str.maketrans("\u2212\u2010\u2011\u2013\u2044\u00d7\u00b7\u2018\u2019\u201c\u201d", "----/**''\"\"")
_SYMBOLS = {
    **dict.fromkeys(("times", "cdot"), "*"),
    **dict.fromkeys(("to", "rightarrow"), "->"),
    **dict.fromkeys(("emptyset", "varnothing"), "{}"),
    **dict.fromkeys(("left", "right", "displaystyle"), ""),
    **dict.fromkeys(("quad", "qquad"), " "),
    **{"langle": "(", "rangle": ")", "approx": "≈", "degree": "°", "infty": "inf", "sqrt": "√", "log": "log"},
    **{"pi": "π", "mu": "μ", "Omega": "Ω"},
}
_STYLE = r"\\(?:text(?:tt|bf|rm|it|sf)?|math(?:tt|bf|rm|it|sf)|operatorname|mbox|boldsymbol|boxed)"


def _matrix(found: re.Match[str]) -> str:
    rows = [f"[{row.replace('&', ',')}]" for row in found[1].split("\\\\") if row.strip()]
    return f"[{','.join(rows)}]" if "&" in found[1] and rows[1:] else f"[{','.join(row[1:-1] for row in rows)}]"


_SPELLINGS = (
    (r"[\u200b-\u200d\ufeff]", ""),
    (r"(?<![\w\\])\$([^$]+)(?<!\\)\$(?!\w)", r"\1"),
    (_STYLE + r" ?\{((?:[^{}]|\{[^{}]*\})*)\}", r"\1"),
    (r"\\begin\{[pb]?matrix\}((?:(?!\\begin).)*)\\end\{[pb]?matrix\}", _matrix),
    (r"\\[,;: ]|(?<=[\w,])~(?=[\w\\])", " "),
    (r"\^ ?(?:\{\\circ\}|\\circ)", "°"),
    (rf"\\({'|'.join(_SYMBOLS)})(?![a-z])", lambda found: _SYMBOLS[found[1]]),
    (r"\\[!()\[\]]", ""),
    (r"(?<!\\)\{([-+,:.=])\}", r"\1"),
    (r"\\([{}%$])", r"\1"),
    (r"(?<=\d)\\[dt]?frac", r" \\frac"),
    (r"\\[dt]?frac ?(?:\{ ?([-\d.,]+) ?\}|(\d)) ?(?:\{ ?([-\d.,]+) ?\}|(\d))", r"\1\2/\3\4 "),
    (r"\bFraction\((-?\d+), ?(\d+)\)", r"\1/\2"),
    (r"\bsqrt(?=\()", "√"),
    (r"(?<=\d\})(?=\d)", " "),
    (r"([\^√_]) ?(?:\{ ?([-+]?\w+) ?\}|\( ?([-+]?\d+) ?\))", r"\1\2\3"),
    (r"(?<=\d) ?(?:\^|\*\*) ?(?=[-+]?\d)", "^"),
    (r"^set\(\)$|∅", "{}"),
    ("→", "->"),
    ("∞", "inf"),
)


def plain(text: str) -> str:
    """The text without its typesetting."""
    if not text.isascii():
        # Left to NFKC, 2² would become 22, and 2½ would become 21/2.
        text = re.sub("[⁰¹²³⁴⁵⁶⁷⁸⁹⁻]+", lambda found: f"^{found[0].translate(_SUPERSCRIPTS)}", text)
        text = re.sub(r"(?<=\d)(?=[¼-¾⅐-⅞])", " ", re.sub(r"(?<=\d)(?=[₀-₉])", "_", text))
        text = unicodedata.normalize("NFKC", text).translate(_SIGNS)
    for pattern, spelling in _SPELLINGS:
        text = re.sub(pattern, spelling, " ".join(text.split()))
    return text
