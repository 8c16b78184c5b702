"""Turns LaTeX's and Unicode's ways of writing an answer into the one that a program would print."""

import re
import unicodedata
from collections.abc import Callable

from sparring.text import normalized

_SUPERSCRIPTS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻ⁿ", "0123456789+-n")
_SIGNS = str.maketrans(
    "\u2212\u2010\u2011\u2013\u2044\u00f7\u00d7\u00b7\u22c5\u2018\u2019\u201c\u201d\u2a7d\u2a7e\u227b\u227a",
    "----//***''\"\"≤≥><",
)
_GREEK = "alpha beta gamma delta epsilon zeta eta theta kappa lambda mu nu xi pi rho sigma tau phi chi psi omega"
_LETTERS = {name: unicodedata.lookup(f"GREEK SMALL LETTER {name.replace('mbd', 'md')}") for name in _GREEK.split()}
_SPELLED = {
    "*": "times cdot ast",
    "/": "div",
    "->": "to rightarrow longrightarrow Rightarrow",
    "{}": "emptyset varnothing",
    "": "left right displaystyle textstyle big Big bigg Bigg bigl bigr Bigl Bigr biggl biggr rm bf it",
    " ": "quad qquad",
    "(": "langle",
    ")": "rangle",
    "\\{": "lbrace",
    "\\}": "rbrace",
    "|": "vert lvert rvert mid",
    "<": "lt prec",
    ">": "gt succ",
    "≤": "le leq leqslant",
    "≥": "ge geq geqslant",
    "≠": "ne neq",
    "≈": "approx sim",
    "±": "pm",
    "∓": "mp",
    "∈": "in",
    "\N{UNION}": "cup",
    "\N{SET MINUS}": "setminus backslash",
    "°": "degree textdegree",
    "inf": "infty",
    "√": "sqrt",
    "⌊": "lfloor",
    "⌋": "rfloor",
    "⌈": "lceil",
    "⌉": "rceil",
    "£": "pounds textsterling sterling",
    "€": "euro texteuro EUR",
    "¥": "yen textyen",
    "\\$": "textdollar",
    "\\frac": "dfrac tfrac cfrac nicefrac sfrac",
    "\\binom": "dbinom tbinom",
}
_SYMBOLS = {
    **{name: symbol for symbol, names in _SPELLED.items() for name in names.split()},
    **_LETTERS,
    **{name.title(): letter.upper() for name, letter in _LETTERS.items()},
    **{f"var{name}": letter for name, letter in _LETTERS.items()},
}
FUNCTIONS = "arcsin|arccos|arctan|asin|acos|atan|sinh|cosh|tanh|sin|cos|tan|cot|sec|csc|log|ln|exp"
_STYLE = (
    r"\\(?:text(?:tt|bf|rm|it|sf|normal)?|math(?:tt|bf|rm|it|sf|cal)|operatorname|mbox|boldsymbol|boxed|fbox"
    r"|underline|emph|ce|(?:text)?color\{\w+\})"
)
_ACCENTS = dict(zip("'`^\"~", "\u0301\u0300\u0302\u0308\u0303", strict=True))
_GRIDS = "[pb]?matrix|array|cases"
_FIGURE = r"(?:\{ ?([-\d.,]+) ?\}|(\d))"


def _matrix(found: re.Match[str]) -> str:
    rows = [f"[{row.replace('&', ',')}]" for row in found[1].split("\\\\") if row.strip()]
    return f"[{','.join(rows)}]" if "&" in found[1] and rows[1:] else f"[{','.join(row[1:-1] for row in rows)}]"


_SPELLINGS: tuple[tuple[str, str | Callable[[re.Match[str]], str]], ...] = (
    (r"[\u200b-\u200d\ufeff]", ""),
    (r"(?<![\w\\$])\$\$?([^$]+)(?<!\\)\$\$?(?!\w)", r"\1"),
    (r"""\\(['`^"~])\{?([A-Za-z])(?:(?<=\{.)\})?""", lambda m: unicodedata.normalize("NFC", m[2] + _ACCENTS[m[1]])),
    (r"(?<=\d)(?=\\(?:text|mathrm|mbox))", " "),
    *[(_STYLE + r" ?\{((?:[^{}]|\{[^{}]*\})*)\}", r"\1")] * 2,  # one may hold another
    (r"\\(?:mbox|text)(?=[a-z])(?!sterling|euro|yen|dollar|degree|style)", " "),
    (rf"\\begin\{{?(?:{_GRIDS})\}}?(?:\{{[lcr]+\}})?((?:(?!\\begin).)*?)\\end\{{?(?:{_GRIDS})\}}?", _matrix),
    (r"\\[,;: ]|(?<=[\w,.])~(?=[\w\\])", " "),
    (r"(?:\{\})?\^ ?(?:\{ ?\\circ ?\}|\\circ)", "°"),
    (r"\^\{?(st|nd|rd|th)\b\}?", r"\1"),
    (r"(\\pm|\\frac)\*", r"\1 "),
    (r"\{([^{}\\]+)\\over(?![a-z])([^{}]+)\}", r"\\frac{\1}{\2}"),
    (r"\{([^{}\\]+)\\choose([^{}]+)\}", r"\\binom{\1}{\2}"),
    (r"\\([A-Za-z]+)(?:\{\})?", lambda found: _SYMBOLS.get(found[1], found[0])),
    (rf"\\({FUNCTIONS})", r" \1"),
    (r"(?<=\d,)\\! |\\[!()\[\]]", ""),
    (r"(?<!\\)\{([-+,:.=])\}", r"\1"),
    (r"\\([{}%$#&])", r"\1"),
    (r"(?<=\d)\\frac", r" \\frac"),
    # Elsewhere, as in 1/\frac12, a slash would change the order of operations.
    (rf"(^|[-+(\[{{,=<>≤≥±$£€¥\d]) ?\\frac ?{_FIGURE} ?{_FIGURE}(?! ?[\^!])", r"\1 \2\3/\4\5 "),
    (r"\b(?:Fraction|Rational)\((-?\d+), ?(\d+)\)", r"\1/\2"),
    (r"\b(?:math|np|numpy|sympy)\.(?=(?:sqrt|exp|log\d*|sin|cos|tan|factorial)\(|pi\b|e\b)", ""),
    (r"\bAbs(?=\()", "abs"),
    (r"(?<![A-Za-z])log(2|10)(?=\()", r"log_\1"),
    (r"(?<![A-Za-z])log\(([^(),]+), ?(\d+)\)", r"log_\2(\1)"),
    (r"(?<![A-Za-z])sqrt(?= ?[({\d])", "√"),
    (r"∛|(?<![A-Za-z])cbrt(?=\()", "√[3]"),
    (r"(?<=\d\})(?=\d)", " "),
    (r"([\^√_]) ?(?:\{ ?([-+]?\d+) ?\}|\( ?([-+]?\d+) ?\)(?!\d)|\{(\w)\}(?!\w))", r"\1\2\3\4"),
    (r"(?<=[\w)]) ?\*\* ?(?=[-+]?[\d(])|(?<=[\w)])(?:\*\*| \*\* )(?=-?[A-Za-z])|(?<=\d) ?\^ ?", "^"),
    (r"^set\(\)$|∅", "{}"),
    ("→", "->"),
    (r"∞|^(-?)(?:[Ii]nfinity|oo)$", r"\1inf"),
    (r"\+/-", "±"),
    ("⟨", "("),
    ("⟩", ")"),
)
_PATTERNS = [(re.compile(pattern), spelling) for pattern, spelling in _SPELLINGS]


def plain(text: str) -> str:
    """The text without its typesetting."""
    if not text.isascii():
        # Left to NFKC, 2² would become 22, and 2½ would become 21/2.
        text = re.sub("[⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻ⁿ]+", lambda found: f"^{{{found[0].translate(_SUPERSCRIPTS)}}}", text)
        text = re.sub(r"(?<=\d)(?=[¼-¾⅐-⅞])", " ", re.sub(r"(?<=[\d)])(?=[₀-₉])|(?<=log)(?=[₀-₉])", "_", text))
        text = normalized("NFKC", text.replace("º", "°")).translate(_SIGNS)
    text = " ".join(text.split())
    for pattern, spelling in _PATTERNS:
        text, changes = pattern.subn(spelling, text)
        text = " ".join(text.split()) if changes else text
    return text
