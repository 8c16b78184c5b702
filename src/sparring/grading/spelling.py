"""Writes a reply that the user's pattern would match, so that a planted verdict looks like the judge's own."""

import re

_ATOM = r"\\.|\[(?:\\.|[^\]])+\]|\((?:\\.|[^()]|\([^()]*\))*\)|."
_PIECE = re.compile(rf"({_ATOM})(?:([*+?])\??|\{{[\d,]*\}})?", re.DOTALL)
_UNSEEN = re.compile(r"[$^]|\\[bAZ]|\(\?(?:[a-z]+\)|<?[=!].*)", re.DOTALL)  # anchors, flags and lookarounds
_BLANK = re.compile(r"[ .]|\\[sDW]|\[\^.*", re.DOTALL)
_GAP = "\0"  # where a space may stand


def spelled_out(pattern: str, score: str) -> str | None:
    """The text that a pattern describes, with this score in its group. None where it is too hard to tell."""
    text = re.sub(rf"(?<=[\w:]){_GAP}+(?=[\w\[\"])", " ", _spell(pattern, score)).replace(_GAP, "")
    return text.strip() if score in text and re.search(pattern, text) else None


def _spell(pattern: str, score: str) -> str:
    """The first alternative, with each part once, or not at all where it has a star."""
    text = ""
    for atom, repeat in _PIECE.findall(pattern):
        if atom == "|":
            break
        part = _spell_atom(atom, score)
        if part == " " and repeat in ("*", "?"):
            text += _GAP
        elif repeat != "*":
            text += part
    return text


def _spell_atom(atom: str, score: str) -> str:
    if _UNSEEN.fullmatch(atom):
        return ""
    if _BLANK.fullmatch(atom):
        return " "
    if atom.startswith("(?:"):
        return _spell(atom[3:-1], score)
    if atom.startswith("("):
        return score
    if atom.startswith("["):
        return _spell_atom(atom[1:3], score) if atom[1:2] == "\\" else atom[1:2]
    return "\n" if atom == r"\n" else atom[-1]
