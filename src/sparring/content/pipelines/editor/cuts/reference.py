"""A rule found from the outcomes of all drafts with sections of up to 9 characters."""


def is_lost(draft: list[int]) -> bool:
    """For the one who is to move."""
    a, b, c, d, e, f, g = draft
    if f and g:
        return False
    if a != b or c + e + f == 0:
        return c + f == e and a + b + e == d + g
    if c + f:
        return a + c + f == e and a + e == d + g
    return a == d + e + g


def first_wins(drafts: list[list[int]]) -> list[bool]:
    return [not is_lost(draft) for draft in drafts]
