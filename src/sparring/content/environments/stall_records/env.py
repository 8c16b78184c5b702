"""Tell the two causes of a lift's stalls from their side effects, using records alone."""

import itertools
import math
import random
import re
import string

CODES = string.ascii_uppercase[:16]
STALL = "STALL"
FILTERS = 6
LOUD_EFFECTS = 4
USAGE = (
    "Say 'filter <terms>', such as 'filter +A -B +stall' with no name twice, "
    "or 'blame <code> <code>' with two different codes from A to P."
)

Step = tuple[str, float, bool, bool, dict[str, object]]
Chances = dict[str, float]  # of each code, and of a stall; independent within one kind of trip


def chance_of(chance: float, happens: bool) -> float:
    return chance if happens else 1 - chance


def draw_trip_kinds(rng: random.Random, causes: list[str]) -> list[tuple[float, Chances]]:
    """Each combination of the causes and the outcome, with its share of all trips."""
    effects = [code for code in CODES if code not in causes]
    # Most side effects look just like a cause, and a few predict a stall far better than one.
    if_stalled = {code: rng.randint(38, 70) / 100 for code in effects}
    if_sound = {code: rng.randint(6, 20) / 100 for code in effects}
    for code in rng.sample(effects, LOUD_EFFECTS):
        if_stalled[code], if_sound[code] = rng.randint(72, 92) / 100, rng.randint(3, 9) / 100
    frequency = {code: rng.uniform(0.2, 0.35) for code in causes}
    strength = {code: rng.uniform(0.5, 0.75) for code in causes}
    background = rng.uniform(0.02, 0.05)

    kinds = []
    for stalled, *present in itertools.product((False, True), repeat=1 + len(causes)):
        logged = dict(zip(causes, present, strict=True))
        survival = (1 - background) * math.prod(1 - strength[code] for code in causes if logged[code])
        share = math.prod(chance_of(frequency[code], logged[code]) for code in causes)
        chances: Chances = {**(if_stalled if stalled else if_sound), **logged, STALL: stalled}
        kinds.append((share * chance_of(1 - survival, stalled), chances))
    return kinds


class StallRecordsEnv:
    def __init__(self, max_turns: int = 24) -> None:
        self.max_turns = max_turns

    def reset(self, seed: int) -> tuple[str, dict[str, object]]:
        rng = random.Random(seed)
        self.causes = sorted(rng.sample(CODES, 2))
        self.trip_kinds = draw_trip_kinds(rng, self.causes)
        self.filters_left = FILTERS
        self.turn = 0
        return (
            "The lifts of a city keep stalling. Each trip's record says whether it stalled, and which of "
            f"{len(CODES)} warning codes, A to P, it logged.\n"
            "Exactly two codes are causes: they arise independently, and either one can stall a lift. "
            "A few stalls have neither. Every other code is a side effect: its chance depends only on "
            "whether the trip stalled.\n"
            "Goal: name both causes. Commands, one a turn:\n"
            "  filter <terms>       keep the trips that have every +name and no -name, and show how common "
            "stalls and the other codes are among them. A name is a code or 'stall', as in "
            f"'filter +A -B +stall'. You have {FILTERS} filters, each applied to all the records.\n"
            "  blame <code> <code>  your only answer, which ends the game.\n"
            "Each figure is the share of those trips that logged it, exact apart from rounding.\n"
            f"You have {self.max_turns} turns. A malformed command costs a turn but no filter.\n"
            f"Trips that stalled: {self._shares({STALL: True})}\n"
            f"Trips that did not: {self._shares({STALL: False})}"
        ), {}

    def step(self, action: str) -> Step:
        self.turn += 1
        command = " ".join(action.upper().replace(",", " ").split())
        if (blamed := re.fullmatch(r"BLAME ([A-P]) ([A-P])", command)) and blamed[1] != blamed[2]:
            if sorted(blamed.groups()) == self.causes:
                return "Those are the two causes. You win.", 1.0, True, False, {}
            return "At least one of those is a side effect. You lose.", 0.0, True, False, {}
        terms = command.split()[1:]
        wanted = {term[1:]: term[0] == "+" for term in terms}
        if not re.fullmatch(r"FILTER( [+-](STALL|[A-P]))+", command) or len(wanted) < len(terms):
            return self._play_on(USAGE)
        if not self.filters_left:
            return self._play_on("Say 'blame <code> <code>' now.")
        self.filters_left -= 1
        return self._play_on(f"Matching trips: {self._shares(wanted)}")

    def _shares(self, wanted: dict[str, bool]) -> str:
        kept = [
            (share * math.prod(chance_of(chances[name], has) for name, has in wanted.items()), chances)
            for share, chances in self.trip_kinds
        ]
        total = sum(share for share, _ in kept)
        shown = [
            f"{name} {sum(share * chances[name] for share, chances in kept) / total:.0%}"
            for name in (STALL, *CODES)
            if name not in wanted
        ]
        return ", ".join(shown) or "the filter leaves no name to count."

    def _play_on(self, news: str) -> Step:
        status = f"Filters left: {self.filters_left}. Turns left: {self.max_turns - self.turn}."
        return f"{news}\n{status}", 0.0, False, self.turn >= self.max_turns, {}
