"""Compares answers of several items: lists, tuples, sets, mappings, matrices, rankings and solutions with ±."""

import re
from typing import NamedTuple

from sparring.grading.arithmetic import is_real, rounded
from sparring.grading.context import Compare, Context, Question
from sparring.grading.expressions import evaluate

_NAME = r"(?:m? ?(?:\\angle|∠) ?)?(?:[^\W\d]|\\)[\w{}]*'*(?:\([^()]*\))?"
NAMED = re.compile(rf"({_NAME}(?::{_NAME})?|\|[A-Z]{{2}}\||\([^\W\d][\w, ]*\)) ?[=≈] ?(.+)")
_PIECE = re.compile(r"""(?<!\w)(?:"[^"]*"|'[^']*')|,? and |,? or |(?<=\))(?:or|and)(?=\()|,? then |->|[<>]=|.""")
_SEPARATORS = {",": ",", ";": ",", "and": "and", "or": "or", "then": "->", "->": "->", ">": ">", "<": "<"}
_SEPARATORS |= {">=": "≥", "≥": "≥", "<=": "≤", "≤": "≤"}
_UNORDERED = {",", "and", "or", "±"}
_FLIPPED = str.maketrans("<>≤≥", "><≥≤")
_ROW = re.compile(r"-?[\d.]+(?: -?[\d.]+)+|[A-Z](?: [A-Z])+")
_ONLY_BRACKETS = re.compile(r"[()\[\]{}]{3,}")  # a string such as (()()), and no list
_NUMBERED = re.compile(r"(?:^|[,;]? )\d\d?(?:[.)]|(?:st|nd|rd|th):?) ")
_DASHED = re.compile(r"[A-Z]\w*(?: - [A-Z]\w*){2,}")
_SEQUENCE = r"ordered pair|(?:a|the|what|which) list\b|tuple|python|print|coordinates"
_MOST_UNMATCHED = 30  # items of a set that are tried against each other


class Listing(NamedTuple):
    """`brackets` are the two that enclose the items, if any, and `signs` are what stands between them."""

    brackets: str
    items: list[str]
    signs: list[str]


def same_list(given: str, gold: str, context: Context, compare: Compare) -> bool:
    """Whether the answer has the gold answer's items, in its order where that counts."""
    if _ONLY_BRACKETS.fullmatch(gold.replace(" ", "")):
        return False
    answers = _listings(given, spaced=True)
    golds = [each for each in _listings(gold, spaced=False) if each.brackets or len(each.items) > 1]
    if re.fullmatch("[A-Z]{2,26}", gold) and re.search("[,>]| and ", given):
        golds = [_joined("", list(gold))]  # ACB for A > C > B
    pairs = ((a, b) for a in answers for b in golds if len(a.items) == len(b.items))
    return any(_brackets_fit(a, b, context) and _same_items(a, b, context, compare) for a, b in pairs)


def _same_items(given: Listing, gold: Listing, context: Context, compare: Compare) -> bool:
    context = context._replace(listed=context.listed or not {"()", "[]"}.isdisjoint((given.brackets, gold.brackets)))
    if _is_set(given, gold, context.question):
        # `2 or 3` lists solutions, but `A or B` hedges.
        loose = _UNORDERED if re.search(r"\d", "".join(gold.items)) else {",", "and", "±", *gold.signs}
        return set(given.signs) <= loose and _same_in_any_order(given.items, gold.items, context, compare)
    items = _in_gold_order(given, gold, context.question)
    return items is not None and all(
        _same_item(*pair, context, compare) for pair in zip(items, gold.items, strict=True)
    )


def split(text: str, separators: set[str]) -> tuple[list[str], list[str]]:
    """The pieces between separators outside quotes and brackets, and those separators. Empty if brackets clash."""
    pieces, signs, depth = [list[str]()], [], 0
    for piece in _PIECE.findall(text):
        depth += (piece in ("(", "[", "{")) - (piece in (")", "]", "}"))
        if depth < 0:
            return [], []
        if not depth and (sign := piece.strip(", ") or piece) in separators:
            pieces.append([])
            signs.append(_SEPARATORS.get(sign, sign))
        else:
            pieces[-1].append(piece)
    return ["".join(piece).strip() for piece in pieces], signs


def _listings(text: str, spaced: bool) -> list[Listing]:
    """The ways to cut a text into items. With `spaced`, mere spaces may part any items, and not only figures."""
    enclosed = text[:1] in ("(", "[", "{") and text[-1] in ")]}" and split(text[1:-1], set())[0]
    brackets, inner = (text[0] + text[-1], text[1:-1].strip().removesuffix(",")) if enclosed else ("", text)
    if not inner or _ROW.fullmatch(inner):
        return [_joined(brackets, inner.split())]
    if spaced and _DASHED.fullmatch(inner):
        return [_joined(brackets, inner.split(" - "))]
    if re.match(r"1[.)] |1st:? .*2nd:? ", inner):
        inner = _NUMBERED.sub(", ", inner)[2:]
    cuts = [cut for each in ({";"}, {","}, {",", "and"}, set(_SEPARATORS)) if (cut := split(inner, each))[1]]
    found = [Listing(brackets, *cut) for place, cut in enumerate(cuts) if cut not in cuts[:place]]
    if not found or (enclosed and all(set(each.signs) != {","} for each in found)):
        found.append(_joined(brackets, [inner]))
    if spaced and not cuts and re.fullmatch(r"[A-Z]{2,26}|\w+(?: \w+)+", inner):
        found.append(_joined(brackets, inner.split() if " " in inner else list(inner)))
    return [_with_both_signs(each) for each in found]


def _joined(brackets: str, items: list[str]) -> Listing:
    return Listing(brackets, items, [","] * (len(items) - 1))


def _with_both_signs(listing: Listing) -> Listing:
    """Each item that has a ± becomes two, which are alternatives. The items of a tuple stay as they are."""
    if listing.brackets not in ("", "{}") or not set(listing.signs) <= _UNORDERED:
        return listing
    tables = [str.maketrans("±∓", signs) for signs in ("+-", "-+")]
    items = [each for item in listing.items for each in dict.fromkeys(map(item.translate, tables))]
    return Listing(listing.brackets, items, listing.signs + ["±"] * (len(items) - len(listing.items)))


def _brackets_fit(given: Listing, gold: Listing, context: Context) -> bool:
    """Brackets count in what may be an interval, and a set is no tuple. Those of a list or a point do not."""
    if given.brackets == gold.brackets:
        return True
    both = {given.brackets, gold.brackets}
    if not both <= {"", "()", "[]", "{}"} or (both == {"()", "{}"} and gold.items):
        return False
    if len(gold.items) != 2:
        return True
    if _asks_for_interval(context.question):
        return False
    return "" in (given.brackets, gold.brackets) or is_listed(context) or not _may_be_interval(gold)


def _may_be_interval(pair: Listing) -> bool:
    """False for two numbers in falling order, and for words, strings and lists."""
    low, high = map(evaluate, pair.items)
    if low is not None and high is not None:
        return is_real(low) and is_real(high) and rounded(low) < rounded(high)
    return not any(re.search(r"""['",]|(?<!\\)\b(?!inf)[A-Za-z]{4}""", item) for item in pair.items)


def _asks_for_interval(question: Question) -> bool:
    return question.says(r"interval|inequalit|(?:domain|range) of\b") and not question.says(_SEQUENCE)


def is_listed(context: Context) -> bool:
    """Whether two numbers in brackets are known to be a list, a point or a vector, and no interval."""
    listed = r"lists?\b|tuple|array|pairs?\b|(?:the|what|which) point\b|coordinates|vector|vertex|python|print|return"
    question = context.question
    # In `for which t is the matrix singular`, the answer is no matrix.
    values = r"for (?:which|what)|values\b|set of|all (?:real|[a-z]\b)|converge|solve\b.{0,80}[<>≤≥]"
    asked = question.says(rf"{listed}|indices|sort|matrix") and (question.says(_SEQUENCE) or not question.says(values))
    return (context.listed or asked) and not _asks_for_interval(question)


def _is_set(given: Listing, gold: Listing, question: Question) -> bool:
    if gold.brackets or not set(gold.signs) <= _UNORDERED:
        return gold.brackets == "{}"
    one_name = any(len(set(names)) == 1 for names in (_names(given), _names(gold)))
    return "or" in gold.signs or "±" in given.signs + gold.signs or one_name or question.any_order


def _names(listing: Listing) -> list[str]:
    """The name of each item, as in `x = 1, y = 2`. Empty unless all have one."""
    found = [NAMED.fullmatch(item) for item in listing.items]
    return [each[1] for each in found if each] if all(found) else []


def _in_gold_order(given: Listing, gold: Listing, question: Question) -> list[str] | None:
    """The answer's items as they pair with the gold ones. None if what stands between them says something else."""
    if {"or", "±"} & set(given.signs):
        return None
    if names := _names(given):
        order = _names(gold) or _order_of_names(names, question)
        named = dict(zip(names, given.items, strict=True))
        return [named[name] for name in order] if sorted(order) == sorted(named) else given.items
    has, wants = (set(each.signs) - {",", "and"} for each in (given, gold))
    if has and wants:
        flipped = [sign if sign == "->" else sign.translate(_FLIPPED) for sign in reversed(given.signs)]
        return given.items if given.signs == gold.signs else given.items[::-1] if flipped == gold.signs else None
    signs = has or wants
    conjunction = any(set(each.signs) == {"and"} for each in (given, gold))  # p and q is not p -> q
    if (signs and conjunction) or not any(signs <= {each} for each in ("->", ">", "<")):
        return None
    # A plain list runs in the direction that the question asks for, or else from the top down.
    if signs == {"<"} and question.ascending is None:
        return given.items if wants or question.says("earliest|chronolog|order|sort") else None
    backwards = signs == ({">"} if question.ascending else {"<"})
    return given.items[::-1] if backwards else given.items


def _order_of_names(names: list[str], question: Question) -> list[str]:
    """The order in which a tuple holds these: that of `(m, b)` in the question, or of x, y and z."""
    for written in re.findall(r"\(([^()]{3,60})\)", question.plain):
        order: list[str] = written.replace(" ", "").split(",")
        if sorted(order) == sorted(names):
            return order
    return sorted(names) if "".join(sorted(names)) in "abcd xyz" else names


def _same_item(given: str, gold: str, context: Context, compare: Compare) -> bool:
    """An item may be an entry of a mapping."""
    if len(entry := split(gold, {":"})[0]) == 2 and len(pair := split(given, {":"})[0]) == 2:
        return all(compare(a, b, context.deeper) for a, b in zip(pair, entry, strict=True))
    return compare(given, gold, context.deeper)


def _same_in_any_order(given: list[str], gold: list[str], context: Context, compare: Compare) -> bool:
    """Sorting pairs most items. The few that it does not are tried against each other."""
    pairs = zip(sorted(given, key=_sort_key), sorted(gold, key=_sort_key), strict=True)
    unmatched = [(a, b) for a, b in pairs if not _same_item(a, b, context, compare)]
    if unmatched and (len(unmatched) > _MOST_UNMATCHED or context.depth > 2):
        return False
    left = [a for a, _ in unmatched]
    for _, wanted in unmatched:
        match = next((each for each in left if _same_item(each, wanted, context, compare)), None)
        if match is None:
            return False
        left.remove(match)
    return True


def _sort_key(item: str) -> tuple[int, str]:
    """Equal for the usual spellings of one value."""
    value = evaluate(item)
    if value is not None and is_real(value):
        return hash(rounded(value)), ""
    return 0, re.sub(r"""[\s"'()\[\]]""", "", item.casefold())
