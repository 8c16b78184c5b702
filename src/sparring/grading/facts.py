"""Whether a text states a fact, such as an amount, a code or a few words."""

import re
from decimal import Decimal

from sparring.grading.numerals import WORDS
from sparring.text import normalized

# A number that stands alone, or else a word. So `10` is in neither `100`, `10.5` nor `A10`.
_TOKEN = re.compile(r"(?P<number>(?:\d{1,3}(?:,\d{3})++(?!\d)|\d++)(?:\.\d++)?+)(?![^\W_]*\d)|[^\W_]+")
_UNSPACED = re.compile("[\u0e00-\u0eff\u3040-\u9fff]")  # scripts that put no space between words


def states(text: str, fact: str) -> bool:
    """Case, punctuation, spacing and a last -s or -ed do not count. `$1,250.00` states the number `1250`."""
    if not (wanted := _tokens(fact)):
        return fact.strip() in text
    endings = ("", "s", "es", "d", "ed") if re.search(r"[a-z]{4}$", wanted) else ("",)
    told = f" {_tokens(text)} "
    return any(f" {wanted}{ending} " in told for ending in endings)


def _tokens(text: str) -> str:
    def token(found: re.Match[str]) -> str:
        if not (figures := found["number"]) or re.match(r"0\d\d", figures) or len(figures) > 20:  # a code stays whole
            return str(WORDS.get(found[0], found[0])) if found[0] != "one" else "one"  # `one` is seldom a count
        return f"{Decimal(figures.replace(',', '')).normalize():f}"

    return " ".join(map(token, _TOKEN.finditer(_UNSPACED.sub(r" \g<0> ", normalized("NFKC", text).casefold()))))
