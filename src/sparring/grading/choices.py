"""Compares answers to a question with lettered options. An answer may give the letter, its text, or both."""

import re

from sparring.grading.context import Compare, Context, Question, stems

_CHOICE = re.compile(
    r"(?i:option |choice |letter )?[(\[]?([A-Za-z])(?:[)\]][.:,]? ?(?:- )?|[.:,;] | [-\u2014] | (?=\()|$)(.*)"
)
_REASON = re.compile(r"\(?(?:as|because|since)\b", re.IGNORECASE)
_HEDGE = re.compile(r"\b(?:or|maybe|perhaps|possibly|either|unless|unsure|wait|actually)\b", re.IGNORECASE)
# A capital letter is another choice, unless it ends a name, as in `Vitamin C`, is a unit, or is the word `I`.
_NAMED_LETTER = re.compile(r"(?:\b(?!Option|Choice|And|Also)[A-Z][a-z]+ |\d ?°?)[A-Z]\b|\bI [a-z]")
_LETTER = re.compile(r"\b[A-Z]\b")


def same_choice(given: str, gold: str, context: Context, compare: Compare) -> bool | None:
    """Whether both answers pick the same option. None if either is no choice."""
    options = context.question.options
    if not options:
        picked, wanted = _CHOICE.fullmatch(given), _CHOICE.fullmatch(gold)
        if not (picked and wanted and picked[1].isupper() and wanted[1].isupper()) or gold[1:2] in (",", ";"):
            return None
        if wanted[2]:  # `B. Vitamin C`, or a name such as `C. elegans`
            return True if gold[0] == "(" and picked[1] == wanted[1] and not picked[2] else None
        return picked[1] == wanted[1] and _has_no_rival(picked[2])
    inner = Context(Question(""), context.budget, context.depth + 1)

    def pick(text: str) -> str | None:
        """The option that an answer names. It is `?` for a letter with a text that is not its own."""
        text = re.sub(r"^([^()]+) \((?:[Oo]ption )?([A-Z])\)$", r"\2. \1", text)
        found = _CHOICE.fullmatch(text) or re.fullmatch("([A-Z]) (.*)", text)
        letter = found[1].upper() if found and found[1].upper() in options else None
        if text.islower() and text in options.values():
            letter = None  # `c` is the speed of light, if an option says so
        if found and letter and (not found[2] or _is_own_text(found[2], letter, options, inner, compare)):
            return letter
        matching = [letter for letter, option in options.items() if option == text]
        matching = matching or [letter for letter, option in options.items() if compare(text, option, inner)]
        return matching[0] if len(matching) == 1 else letter and "?"

    wanted_letter = pick(gold)
    picked_letter = pick(given) if wanted_letter not in (None, "?") else None
    return None if picked_letter is None else picked_letter == wanted_letter


def _has_no_rival(text: str) -> bool:
    return not _HEDGE.search(text) and not _LETTER.search(_NAMED_LETTER.sub("", text))


def _is_own_text(text: str, letter: str, options: dict[str, str], context: Context, compare: Compare) -> bool:
    """Whether the words after a letter are its option's text, the start of it, or a reason that names no other."""
    text = text[1:-1] if text[0] + text[-1] == "()" and "(" not in text[1:] else text
    if text in options.values():
        return text == options[letter]
    if compare(text, options[letter], context):
        return True
    own, said = options[letter].casefold().rstrip("."), text.casefold()
    others = [each.casefold().rstrip(".") for other, each in options.items() if other != letter and each]
    if own.startswith(f"{said} ") and not any(f"{other} ".startswith(f"{said} ") for other in others):
        return True
    if said.startswith(own) and re.match(r"[.,;:] | \(| (?:as|because|since)\b", said[len(own) :]):
        reason = text[len(own) :]
    elif _REASON.match(text):
        reason = text
    else:
        return False
    words = stems(reason) | set(re.findall(r"\d+", reason))
    named = ((stems(other) | set(re.findall(r"\d+", other))) for other in others)
    return _has_no_rival(reason) and not any(each and each <= words for each in named)
