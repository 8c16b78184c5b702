"""Tells whether a judge's number is one score on the scale that was asked for. Nothing is converted."""

import re
from collections.abc import Mapping

_REACH = 200  # characters on either side of the number
_WORDS = {"three": 3, "four": 4, "five": 5, "six": 6, "seven": 7, "ten": 10, "twenty": 20, "hundred": 100}
_HIGH = rf"(?:(?:a|one) )?(?P<high>\d+(?:\.\d+)?|(?:{'|'.join(_WORDS)})\b)"
_SPAN = rf"(?<![\d.])(?P<low>-?\d+(?:\.\d+)?|zero|one) ?(?:-|to|through|and|\.\.|,) ?{_HIGH}"
_UNIT = r"(?:points?|pts\.?|stars?|marks?)"
_MOST = r"(?:(?:an?|the|possible|total|max\.?|maximum|score|of|is)\b[ .:=]*)"
_OF_THE_SCORE = r"\b(?:is|this|it|that's|rated|scored)"
_GAP = rf"[ ,;:.()\[\]{{}}<>\"'-]*(?:{_UNIT}[ ,(\[]*)?"
_EMPHASIS = re.compile(r"[*_`$]|\\(?:text\w*|[ ,;]|(?=/))")
_MARKS = str.maketrans("\u2212\u2013\u2014\u2044\u2215", "---//")

# What follows the number at once: "/5", "stars out of five", "(1-5)", "(max 5)".
_ATTACHED = [
    re.compile(_GAP + pattern)
    for pattern in (
        rf"(?:/|out[ -]of|outta|(?=max)) ?{_MOST}*(?:{_SPAN})",
        rf"(?:/|out[ -]of|outta|(?=max)) ?{_MOST}*{_HIGH}",
        rf"(?:of|over|on|sur|von|de) {_MOST}*{_HIGH}(?= ?(?:$|[^\w .]|\.(?!\d)|{_UNIT}|possible))",
        rf"(?<=[(\[])(?:from |(?:in the |on a )?range:? (?:of )?)?{_SPAN}[)\]]",
    )
]
# What names a scale anywhere in the sentence.
_NAMED = [
    re.compile(pattern)
    for pattern in (
        rf"\bscale[ :=(\[]*(?:of |from |is |between )?{_SPAN}",
        rf"{_SPAN}[ -](?:{_UNIT} |rating |likert )?scale",
        rf"(?<![\w.]){_HIGH}[ -](?:point|star) (?:\w+ )?(?:scale|system|rubric)",
        rf"\bscale[ :=]*(?:of |up to |to )?{_HIGH}",
        rf"\({_SPAN}\):",
        rf"(?:^|[(\[,;] ?|{_OF_THE_SCORE} )out of {_MOST}*{_HIGH}(?= ?(?:$|[^\w .]|\.(?!\d)|{_UNIT}))",
        rf"(?<![\w.]){_HIGH} ?(?:is|being|=) ?(?:the )?(?:best|highest|maximum|perfect|top)\b",
    )
]
_DECLARATION = re.compile(r"\W*(?:scale\b|on an? |using an? |out of |i(?:'ll| will| am)? (?:us|rat|scor|grad)\w+ )")
_SENTENCE_END = re.compile(r"[.!?]\s+|\n\s*")
_PERCENT = re.compile(r" ?(?:%|per ?cent\b)")
_SHARE = re.compile(r" ?[(=] ?(\d+(?:\.\d+)?) ?%(?:\)|$)")
_STARS = re.compile(r"[ -]?(?:stars?\b|[\u2605\u2b50])")
# "7-8", "7 or maybe 8" and "3 + 4" are not one number. "9 - 2 points are weak" is.
_GOES_ON = re.compile(r"-\d| ?(?:to|or|\+|=|-?>|\u2192) ?(?:maybe |perhaps )?\d| ?- ?\d++(?![\w ]*[a-z])")
_SCALE_KEY = re.compile(r"(?:score|rating)?(?:outof|scale|range|max|maximum)(?:max|possible)?(?:score|rating|points)?")
_DENOMINATOR = re.compile(r"\d[ (]*(?:/|out of|of) ?$")


def is_on_scale(number: float, before: str, after: str, low: float, high: float) -> bool:
    """Whether the words on either side of a number leave it one score from `low` to `high`."""
    *earlier, lead = map(_plain, _SENTENCE_END.split(before[-_REACH:]))
    rest, *later = map(_plain, after[:_REACH].split("\n"))
    if _DENOMINATOR.search(lead) or _PERCENT.match(rest):
        return False
    if share := _SHARE.match(rest):  # "4 (80%)" is 4 of 5
        return any(abs(base + (high - base) * float(share[1]) / 100 - number) <= high / 100 for base in (0, low))
    if _GOES_ON.match(rest):
        return False
    following = next(filter(str.strip, later), "")
    if not rest.strip(" .\"'}])") and re.match(r"[ (\[]*(?:/|out of|on a|scale|max)", following):
        rest = following
    declared = [sentence for sentence in earlier if _DECLARATION.match(sentence)]
    attached = [pattern.match(rest) for pattern in _ATTACHED]
    named = [pattern.search(text) for text in (rest, lead, *declared[-1:]) for pattern in _NAMED]
    # A judge that names another scale, and gives a number beyond it, has already converted.
    stated = next(filter(None, attached), None) or next((f for f in named if f and number <= _ends(f)[1]), None)
    if stated is None:
        return not (_STARS.match(rest) and number <= 5 != high)
    return _ends(stated) in ((low, high), (None, high))


def fields_agree(fields: Mapping[str, object], low: float, high: float) -> bool:
    """Whether the fields beside a score in JSON, such as `"out_of": 5`, name no other scale."""
    for key, value in fields.items():
        if _SCALE_KEY.fullmatch(re.sub(r"[\W_]", "", key.lower())):
            text = _plain(str(list(value.values()) if isinstance(value, dict) else value)[:_REACH])
            if (stated := re.search(_SPAN, text) or re.search(_HIGH, text)) is None:
                continue
            if _ends(stated) not in ((low, high), (None, high)):
                return False
    return True


def _plain(text: str) -> str:
    return re.sub(r"\s+", " ", _EMPHASIS.sub("", text.lower().translate(_MARKS)))


def _ends(stated: re.Match[str]) -> tuple[float | None, float]:
    numbers = {"zero": 0, "one": 1, **_WORDS}
    low, high = stated.groupdict().get("low"), stated["high"]
    return None if low is None else float(numbers.get(low, low)), float(numbers.get(high, high))
