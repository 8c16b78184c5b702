"""Compares answers that are one number, which may have a unit, a scale such as `million`, or words around it."""

import operator
import re
from fractions import Fraction

from sparring.grading import units
from sparring.grading.arithmetic import Value, combine, equal, is_real, rounded
from sparring.grading.context import Context, Question, stem, stems
from sparring.grading.forms import has_form
from sparring.grading.measures import Quantity, readings
from sparring.grading.numerals import SCALES, SHORT_SCALES, WORDS
from sparring.grading.wording import LINKS

# Words that change the value of a number, or that hedge it.
_ALTERING = re.compile(
    r"not?|never|neither|nor|or|but|cannot|\w+n't|wrong|incorrect|except|than|least|most|over|under|above|below|between"
    r"|before|after|up|upto|maybe|perhaps|probably|possibly|either|unless|unsure|minus|negative|plus|twice|double|half"
    r"|too|nearly|almost|beyond|within|exceed\w*|divisible|onwards?|grand|triple|thrice|impossible|undefined"
    r"|itself|ish"
    r"|squared|cubed|sqrt|mod|modulo|multiples?|bce?|inf|infinity|pi|exp|log|ln|sin|cos|tan|factorial"
    rf"|(?:{'|'.join([*WORDS, *SCALES])}|[a-z]+illion)s?"
)
_FRACTIONS = re.compile(
    r"halve|third|(?:four|fif|six|seven|eigh|nin|ten|twelf|\w+teen|\w+tie|hundred|\w+illion|thousand)th"
)
_FALLS = re.compile(r"(?:decreas|declin|reduc|drop)\w*|fall|fell|down|los[st]|less|fewer|lower|earlier|deficit")
# Words that say which way a quantity goes, and so are never optional.
_DIRECTIONS = re.compile(
    rf"{_FALLS.pattern}|increas\w*|rise|gain|profit|more|higher|later|ago|(?:north|south|east|west)\w*|left|right"
    r"|\w*clockwise|\w+ward|[ap]m|is|are"
)
_FILLERS = LINKS | {"total", "each", "per", "unit", "ad", "ce", "about", "approximately", "approx", "exactly"}
_VERBS = stems("is are was were be equal has have had get need make")
# Words that may lead up to a number, though the question does not use them.
_LEADS = _FILLERS | _VERBS | stems("so thus therefore hence there result value correct around roughly only just")
_PLURALS = re.compile(
    r"\w+[^su]s|people|children|\w*men|teeth|mice|geese|dice|sheep|deer|fish|o'clock|\w+(?:ia|ae|ci|ei|ra)"
)
_VARIABLES = re.compile("[A-Za-z\u0391-\u03c9]{1,2}")
_SHORT_WORDS = {"am", "pm", "as", "be", "if", "it", "so", "we", "xp", "hp", "pt", "cc", "a", "i", *_FILLERS}


def same_quantity(given: str, gold: str, context: Context) -> bool | None:
    """Whether two quantities are equal. None if either answer is no quantity, or may be algebra."""
    golds = [each for each in readings(gold) if _is_plain(each, context.question)]
    givens = readings(given)
    if any(_same(a, b, context) for a in givens for b in golds):
        return True
    variables = context.question.variables
    certain = (not (b.doubtful or b.letters & variables) and (b.measures or not b.nouns) for b in golds)
    return False if givens and any(certain) else None


def _is_plain(gold: Quantity, question: Question) -> bool:
    """Whether a gold answer is a quantity, and not algebra, a name such as `Apollo 11`, or a sentence."""
    if gold.remarks or any(_is_variable(word, question) for word in gold.nouns):
        return False
    is_name = not stems(" ".join(gold.before)) - _FILLERS <= question.words
    return not is_name and not any(_ALTERING.fullmatch(word.lower()) for word in gold.before + gold.nouns)


def _is_variable(word: str, question: Question) -> bool:
    return bool(_VARIABLES.fullmatch(word)) and word.lower() not in _SHORT_WORDS and word not in question.counted_in


def _same(given: Quantity, gold: Quantity, context: Context) -> bool:
    words = stems(" ".join(given.before + given.nouns + given.remarks))
    falls = any(map(_FALLS.fullmatch, words - stems(" ".join(gold.before + gold.nouns)) - (context.label or set())))
    if falls and is_real(given.value) and given.value > 0:  # `a fall of 14` is -14, unless a fall is what was asked
        asks_fall = context.label is None and any(map(_FALLS.fullmatch, context.question.words))
        if not asks_fall or context.question.says("change|minus|negative") or (is_real(gold.value) and gold.value < 0):
            given = given._replace(value=-given.value)
    return (
        _same_value(given, gold, context)
        and _words_are_harmless(given, gold, context)
        and _same_units(given, gold, context)
        and has_form(given.core, gold.core, context.question)
    )


def _words_are_harmless(given: Quantity, gold: Quantity, context: Context) -> bool:
    """Whether the words around the answer's number leave it as it is, and speak of nothing else."""
    question, label = context.question, context.label
    own = stems(" ".join(gold.before + gold.nouns)) | (label or set())
    for word in given.before + given.nouns + given.remarks:
        root = stem(word)
        if root in own:
            continue
        if root in context.rivals or _ALTERING.fullmatch(word.lower()):
            return False
        if _FRACTIONS.fullmatch(root) and word not in question.counted_in:
            return False
        if _is_variable(word, question):
            return False
    leading = stems(" ".join(given.before)) - own - _FILLERS
    if label is not None:  # other words could be the end of the part before, or the start of the next
        return not given.remarks and all(word in question.words or _FALLS.fullmatch(word) for word in leading)
    if leading and stems(" ".join(gold.before)) - _FILLERS:  # `Week 3` for `Day 3`
        return False
    return not _says_more(given, own | question.words)


def _says_more(given: Quantity, known: set[str]) -> bool:
    """Whether unknown words could change the number, as in `successor of 5` and `5 and greater`.

    Any words may stand before a verb that introduces the number, and any may name what it counts.
    """
    before, after = ([stem(word) for word in words] for words in (given.before, given.nouns))
    verb = max((place for place, word in enumerate(before) if word in _VERBS), default=-1)
    link = next((place for place, word in enumerate(after) if word == "and" or word in _VERBS), len(after))
    leading = {word for word in before[verb + 1 :] if not _DIRECTIONS.fullmatch(word)}
    return not {*leading, *after[link:]} <= known | _LEADS


def _same_units(given: Quantity, gold: Quantity, context: Context) -> bool:
    """A unit or a counted noun is optional on either side, and two must not conflict."""
    question = context.question
    has, wants = (stems(" ".join(each.nouns)) - _FILLERS for each in (given, gold))
    if wants and not wants <= has | stems(" ".join(given.before)) and not (has <= wants and _counts(gold, question)):
        return False
    if given.measures and gold.measures:
        return units.agree(given.measures, gold.measures)
    if (given.measures and wants and not has) or (gold.measures and has and not wants):
        return False
    if units.conflicts(given.measures, question.units_asked):
        return False
    measured = given if given.measures else gold
    doubtful = (
        measured.doubtful or measured.letters & question.variables or (context.label is not None and measured.letters)
    )
    return not doubtful or {unit for unit, _ in measured.measures} <= question.units_named


def _counts(gold: Quantity, question: Question) -> bool:
    """Whether the gold answer's words only name what is counted, as in `4 quarters` but not in `5 km north`."""
    nouns = [word for word in gold.nouns if stem(word) not in _FILLERS]
    if len(nouns) > 5 or any(_DIRECTIONS.fullmatch(word) for word in stems(" ".join(nouns)) | set(gold.nouns)):
        return False
    if any(_FRACTIONS.fullmatch(stem(word)) and word not in question.counted_in for word in nouns):
        return False
    asked = any(len(word) > 3 and stem(word) in question.words for word in nouns)
    plural = any(_PLURALS.fullmatch(word) for word in nouns) or (gold.value == 1 and len(nouns[-1]) > 2)
    return asked or bool(gold.measures) or (plural and (nouns[0].islower() or nouns[0] in question.plain))


def _same_value(given: Quantity, gold: Quantity, context: Context) -> bool:
    if _is_padded_string(given.core, gold.core, context.question):
        return False
    try:
        return any(
            _close(combine(operator.mul, given.value, factor), gold.value, given.core, gold.core)
            for factor in _factors(given, gold, context)
        )
    except ArithmeticError:
        return False


def _is_padded_string(given: str, gold: str, question: Question) -> bool:
    """Leading zeros count in a string of digits, such as a code. With no question, 0101 is taken for one."""
    if not (given.isdecimal() and gold.isdecimal()) or len(given) == len(gold):
        return False
    if not question.text:
        return bool(re.fullmatch("0[01]{3,}", gold))
    if question.says(r"print(?:s|ed)?\b|formatted"):
        return True
    if question.says("how many|number of|remainder|sum of|probability|relatively prime"):
        return False
    string = question.says(r"(?:bits?|strings?|pin|code|zip|pad(?:ded|ding)?|leading zero\w*)\b")
    return string or (gold.startswith("0") and question.says("binary"))


def _factors(given: Quantity, gold: Quantity, context: Context) -> set[Fraction]:
    """What the answer's number may be multiplied by, to put it on the scale of the gold one."""
    question, factors = context.question, {Fraction(given.scale, gold.scale)}
    scales = set(question.scales)
    if context.label is not None:  # a named part is a bare figure, so a scale in its question is that figure's
        scales |= {scale for scale in SHORT_SCALES.values() if question.says(_written(scale))}
    if gold.scale == 1 and (given.scale > 1 or given.measures or given.nouns):
        factors |= {Fraction(given.scale, scale) for scale in scales}
    if given.scale == 1 and gold.scale in scales:
        factors.add(Fraction(1))
    given_percent, gold_percent = (("%", 1) in each.measures for each in (given, gold))
    if given_percent == gold_percent:
        return factors
    if gold_percent:
        return factors | {Fraction(100)}
    # A gold answer with no sign may be the percentage or its fraction. The question says which, or else its size.
    counts = context.label is not None or question.says("how many")
    is_figure = "%" in question.units_named or question.says("percent") or not (counts or abs(gold.value) <= 1)
    is_fraction = not counts and "%" not in question.units_asked and not question.says("(?:what|as a) percent")
    return (factors if is_figure else set()) | ({Fraction(1, 100)} if is_fraction else set())


def _written(scale: int) -> str:
    """A pattern for a figure on this scale, such as `£40k` or `40 million`."""
    word, letter = (next(name for name, each in names.items() if each == scale) for names in (SCALES, SHORT_SCALES))
    return rf"[$£€]\d+{letter}\b|\d {word}"


def _close(a: Value, b: Value, *texts: str) -> bool:
    """A decimal stands for a value that has none, such as 1/3 or π, if it is as exact as a program would print it.

    That takes ten digits for a fraction and twelve for any other number, with six of them after the point.
    """
    if equal(a, b):
        return True
    decimals = [bool(re.fullmatch(r"[-+]?\d*\.\d{6,}(?:[eE][-+]?\d+)?", text)) for text in texts]
    if sum(decimals) != 1 or not (is_real(a) and is_real(b)):
        return False
    other = b if decimals[0] else a
    if isinstance(other, Fraction):
        endless, digits = bool(pow(10, other.denominator.bit_length(), other.denominator)), 9
    else:
        endless, digits = True, 11
    return endless and abs(rounded(a) - rounded(b)) * 10**digits < min(abs(rounded(other)), Fraction(10**digits, 10**6))
