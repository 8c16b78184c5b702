"""Compares answers that are words."""

import re
import unicodedata

from sparring.grading.context import Context, stem, stems
from sparring.text import normalized

# Words that only join an answer to its label.
LINKS = frozenset(
    stems("a an and answer at by entry final for from had has have in is it number of on rank record the to was with")
)
_TRUTHS = {"true": True, "yes": True, "false": False, "no": False}
_TRUTH = re.compile(
    r"(true|yes|false|no)(?:(?:[.:,;!]| -) | \()(?!.*\b(?:true|yes|false|no|or|maybe|perhaps|unless|unsure)\b).*", re.I
)
_TITLE = re.compile(r"(Mrs?|Ms|Mx|Miss|Dr|Prof|Sir)(?:\. ?| )(?=[^\W\d])", re.IGNORECASE)
_TITLES = {"mister": "Mr", "doctor": "Dr", "professor": "Prof"}
_ABBREVIATION = re.compile(r"\b(?:[A-Z][a-z]{0,2}\.(?= )|[A-Z](?:\.[A-Z])+\b\.?|[ap]\.m\b\.?)")
_AMPERSAND = re.compile(r"(?<=[a-z]{2}) & (?=[A-Z])")
_LOOSE_SPACE = re.compile(r" (?!\w)|(?<!\w) |(?<=\d) (?=[^\W\d])|\b0(?=\d:\d\d)")


def same_words(given: str, gold: str, context: Context) -> bool:
    """Whether two texts are the same, but for spacing, case, an article, a title and the dots of abbreviations."""
    if gold.casefold() in _TRUTHS:
        reasoned = _TRUTH.fullmatch(given) if context.label is None else None
        if (word := (reasoned[1] if reasoned else given).casefold()) in _TRUTHS:
            return _TRUTHS[word] is _TRUTHS[gold.casefold()]
    if context.label is not None:
        gold = _trimmed(gold, context.label) or _folded(gold)
        given = _trimmed(given, (context.label | LINKS) - stems(gold))
    (given_title, given), (gold_title, gold) = _titled(given), _titled(gold)
    if given_title != gold_title and (
        (given_title and gold_title) or _is_shared(gold, gold_title or given_title, context)
    ):
        return False
    if "_" not in gold:  # the subscript in H_2O
        given = re.sub(r"(?<=[A-Za-z)])_(?=\d)", "", given)
    elif "_" not in given and re.fullmatch(r"(?:[A-Z][a-z]?|[()]|_\d+)+", gold):
        gold = gold.replace("_", "")
    gold = re.sub(r"^[Tt]he (?=[A-Z])|^[Aa]n? (?=[a-z]{4,}$)", "", gold)
    letters = set(re.findall(r"\b[A-Za-z]\b", gold)) - {"a"}  # R - r has two variables
    if re.fullmatch("[A-Z][A-Za-z]", gold) and given[:1] == gold[0] and given[1:] == gold[1].swapcase():
        return False  # CO is a gas, and Co a metal
    cased = re.search("[a-z][A-Z]|[A-Z]{2}[a-z]", gold) or any(letter.swapcase() in letters for letter in letters)
    wanted, *readings = (
        _LOOSE_SPACE.sub("", text if cased else text.casefold())
        for text in map(_unabbreviated, (gold, given, re.sub(r"^(?:[Tt]he |[Aa]n? (?=\w{3}))", "", given)))
    )
    return wanted in readings


def _unabbreviated(text: str) -> str:
    return _ABBREVIATION.sub(lambda found: found[0].replace(".", ""), _AMPERSAND.sub(" and ", text))


def _titled(text: str) -> tuple[str, str]:
    """A person's title, in lower case, and the name after it."""
    first, _, rest = text.partition(" ")
    text = f"{_TITLES[first.lower()]} {rest}" if rest and first.lower() in _TITLES else text
    found = _TITLE.match(text)
    return (found[1].lower(), text[found.end() :]) if found else ("", text)


def _is_shared(name: str, title: str, context: Context) -> bool:
    """Whether the question gives this name another title, so that the name alone does not say who is meant."""
    others = "|".join(each for each in ("mr", "mrs", "ms", "mx", "miss", "dr", "prof", "sir") if each != title)
    titled = rf"(?:{others})\.?(?: and \w+\.?)? {re.escape(name.casefold()[:100])}\b"
    return stem(name) in context.rivals or context.question.says(titled)


def _folded(text: str) -> str:
    """Without case, accents, quotes and the marks between words."""
    letters = "".join(c for c in normalized("NFKD", text.casefold()) if not unicodedata.combining(c))
    return " ".join(re.sub(r"""[_:=*`"'()\[\]{}\\]|(?<=\w)-(?=\w)|(?<=[^\W\d])\.""", " ", letters).split())


def _trimmed(text: str, loose: frozenset[str]) -> str:
    """The text without these words at either end, such as the label in `product: honey`."""
    words = _folded(text).split()
    while words and stem(words[0]) in loose:
        words.pop(0)
    while words and stem(words[-1]) in loose:
        words.pop()
    return " ".join(words)
