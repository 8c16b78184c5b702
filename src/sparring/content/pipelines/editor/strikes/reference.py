"""A rule found from the outcomes of all texts of up to 24 characters."""

# Wherever it stands, the first of a pair can give way to the second, and the same player wins.
_ALIKE = (("bbba", "bbab"), ("bbaba", ""), ("bbabba", "b"))
# An automaton that reads what is then left. These are the next state, by letter and state, and the states that lose.
_NEXT = {
    "a": (0, 2, 2, 5, 0, 8, 6, 10, 8, 6, 12, 12, 12, 15, 8, 17, 18, 17, 20, 20, 20, 23, 17, 8, 25, 12),
    "b": (1, 3, 4, 6, 7, 9, 6, 9, 11, 9, 6, 13, 14, 6, 16, 6, 6, 19, 6, 21, 22, 9, 24, 6, 6, 9),
}
_LOST = (2, 4, 5, 7, 9, 17, 19, 21, 25)


def is_lost(text: str) -> bool:
    """For the one who is to move."""
    while found := [pair for pair in _ALIKE if pair[0] in text]:
        text = text.replace(*found[0])
    state = 0
    for char in text:
        state = _NEXT[char][state]
    return state in _LOST


def winning_strikes(text: str) -> list[list[int]]:
    spans = [[at, at + len(word)] for at in range(len(text)) for word in ("ba", "bba") if text.startswith(word, at)]
    return [[start, stop] for start, stop in spans if is_lost(text[:start] + text[stop:])]
