"""Whether the player who is to move wins a small game, by searching all of it."""

from functools import cache


@cache
def wins_heaps(groups, heaps):
    """A turn takes from the heaps of one group, and whoever cannot move loses."""
    return any(_can_leave_lost(groups, group, heaps) for group in groups)


@cache
def _can_leave_lost(groups, group, heaps):
    smaller = ((*heaps[:at], heaps[at] - 1, *heaps[at + 1 :]) for at in map(int, group) if heaps[at])
    return any(not wins_heaps(groups, each) or _can_leave_lost(groups, group, each) for each in smaller)


@cache
def wins_word(rules, word, wins_if_stuck):
    """A turn replaces one occurrence of a rule's first part with its second."""
    places = [(at, old, new) for old, new in rules for at in range(len(word)) if word.startswith(old, at)]
    after = [word[:at] + new + word[at + len(old) :] for at, old, new in places]
    return not all(wins_word(rules, each, wins_if_stuck) for each in after) if after else wins_if_stuck
