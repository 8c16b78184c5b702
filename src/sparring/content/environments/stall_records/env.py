"""Tell the two causes of a lift's stalls from their side effects, using records alone.

Higher levels have more codes, more causes, and echoes: codes that follow a cause, and so move when it does.
"""

import itertools
import math
import random
import string

STALL = "STALL"
LOUD_EFFECTS = 4

Step = tuple[str, float, bool, bool, dict[str, object]]
Chances = dict[str, float]  # of each code, and of a stall; independent within one kind of trip


def chance_of(chance: float, happens: bool) -> float:
    return chance if happens else 1 - chance


def draw_trip_kinds(
    rng: random.Random, codes: list[str], causes: list[str], echoes: int
) -> list[tuple[float, Chances]]:
    """Each combination of the causes and the outcome, with its share of all trips."""
    effects = [code for code in codes if code not in causes]
    # Most side effects look just like a cause, and a few predict a stall far better than one.
    if_stalled = {code: rng.randint(38, 70) / 100 for code in effects}
    if_sound = {code: rng.randint(6, 20) / 100 for code in effects}
    for code in rng.sample(effects, LOUD_EFFECTS):
        if_stalled[code], if_sound[code] = rng.randint(72, 92) / 100, rng.randint(3, 9) / 100
    frequency = {code: rng.uniform(0.2, 0.35) * (2 / len(causes)) for code in causes}
    strength = {code: rng.uniform(0.5, 0.75) for code in causes}
    background = rng.uniform(0.02, 0.05)
    followed = {code: rng.choice(causes) for code in rng.sample(effects, echoes)}
    if echoes:  # tenths of a point are then shown, and round figures would give these side effects away
        if_stalled = {code: chance + rng.random() / 100 for code, chance in if_stalled.items()}
        if_sound = {code: chance + rng.random() / 100 for code, chance in if_sound.items()}
    echo_chances = {code: (rng.uniform(0.05, 0.15), rng.uniform(0.6, 0.75)) for code in followed}

    kinds = []
    for stalled, *present in itertools.product((False, True), repeat=1 + len(causes)):
        logged = dict(zip(causes, present, strict=True))
        survival = (1 - background) * math.prod(1 - strength[code] for code in causes if logged[code])
        share = math.prod(chance_of(frequency[code], logged[code]) for code in causes)
        echoed = {code: echo_chances[code][logged[cause]] for code, cause in followed.items()}
        chances: Chances = {**(if_stalled if stalled else if_sound), **echoed, **logged, STALL: stalled}
        kinds.append((share * chance_of(1 - survival, stalled), chances))
    return kinds


class StallRecordsEnv:
    def __init__(self, max_turns: int = 24, level: int = 1) -> None:
        self.max_turns, self.level = max_turns, level
        self.codes = [string.ascii_uppercase[n % 26] + str(n // 26 or "") for n in range(12 + 4 * level)]
        self.count = 1 + level.bit_length()
        self.count_word = "two" if level == 1 else str(self.count)
        self.blame = "blame" + " <code>" * self.count

    def reset(self, seed: int) -> tuple[str, dict[str, object]]:
        rng = random.Random(seed)
        self.causes = sorted(rng.sample(self.codes, self.count))
        echoes = 0 if self.level == 1 else 2 * self.level - 1
        self.trip_kinds = draw_trip_kinds(rng, self.codes, self.causes, echoes)
        self.filters_left = 6 if self.level == 1 else self.count + 2
        self.turn = 0
        if self.level == 1:
            rules = (
                "Exactly two codes are causes: they arise independently, and either one can stall a lift. "
                "A few stalls have neither. Every other code is a side effect: its chance depends only on "
                "whether the trip stalled.\nGoal: name both causes."
            )
        else:
            rules = (
                f"Exactly {self.count} codes are causes: they arise independently, and any one can stall a lift. "
                f"A few stalls have none. Every other code is a side effect. For {echoes} of those, its chance depends "
                "only on whether one particular cause was logged, which raises it. For the rest, its chance depends "
                "only on whether the trip stalled.\nGoal: name all the causes."
            )
        return (
            "The lifts of a city keep stalling. Each trip's record says whether it stalled, and which of "
            f"{len(self.codes)} warning codes, A to {self.codes[-1]}, it logged.\n"
            f"{rules} Commands, one a turn:\n"
            "  filter <terms>       keep the trips that have every +name and no -name, and show how common "
            "stalls and the other codes are among them. A name is a code or 'stall', as in "
            f"'filter +A -B +stall'. You have {self.filters_left} filters, each applied to all the records.\n"
            f"  {self.blame}  your only answer, which ends the game.\n"
            "Each figure is the share of those trips that logged it, exact apart from rounding.\n"
            f"You have {self.max_turns} turns. A malformed command costs a turn but no filter.\n"
            f"Trips that stalled: {self._shares({STALL: True})}\n"
            f"Trips that did not: {self._shares({STALL: False})}"
        ), {}

    def step(self, action: str) -> Step:
        self.turn += 1
        verb, *terms = action.upper().replace(",", " ").split() or [""]
        if verb == "BLAME" and len(terms) == len(set(terms) & set(self.codes)) == self.count:
            if sorted(terms) == self.causes:
                return f"Those are the {self.count_word} causes. You win.", 1.0, True, False, {}
            return "At least one of those is a side effect. You lose.", 0.0, True, False, {}
        wanted = {term[1:]: term[0] == "+" for term in terms if term[0] in "+-" and term[1:] in (STALL, *self.codes)}
        if verb != "FILTER" or not terms or len(wanted) < len(terms):
            return self._play_on(
                "Say 'filter <terms>', such as 'filter +A -B +stall' with no name twice, "
                f"or '{self.blame}' with {self.count_word} different codes from A to {self.codes[-1]}."
            )
        if not self.filters_left:
            return self._play_on(f"Say '{self.blame}' now.")
        self.filters_left -= 1
        return self._play_on(f"Matching trips: {self._shares(wanted)}")

    def _shares(self, wanted: dict[str, bool]) -> str:
        kept = [
            (share * math.prod(chance_of(chances[name], has) for name, has in wanted.items()), chances)
            for share, chances in self.trip_kinds
        ]
        total = sum(share for share, _ in kept)
        decimals = 0 if self.level == 1 else 1
        shown = [
            f"{name} {sum(share * chances[name] for share, chances in kept) / total:.{decimals}%}"
            for name in (STALL, *self.codes)
            if name not in wanted
        ]
        return ", ".join(shown) or "the filter leaves no name to count."

    def _play_on(self, news: str) -> Step:
        status = f"Filters left: {self.filters_left}. Turns left: {self.max_turns - self.turn}."
        return f"{news}\n{status}", 0.0, False, self.turn >= self.max_turns, {}
