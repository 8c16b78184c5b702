"""Trust: a repeated prisoner's dilemma against a hidden strategy."""

import random
import re

RULES = """\
TRUST
You play {rounds} rounds against one opponent. It follows one hidden strategy for the whole match, which may depend on \
the earlier rounds or on chance. {opponents} In each round you both choose at the same time.

Command: the word collaborate or the word cheat. Example: collaborate
Any other command wastes the round: it earns 0, and the opponent neither moves nor remembers it.

Reward for a round: 2 if you both collaborate; 3 if you cheat and the opponent collaborates; -1 if you collaborate and \
the opponent cheats; 0 if you both cheat.

Match {label} (the number tells nothing about the opponent).
"""
COMMAND = re.compile(r"\W*(collaborate|cheat)\W*")
WORDS = ("collaborate", "cheat")
PAYOFFS = ((2.0, -1.0), (3.0, 0.0))  # by whether the player cheats, then whether the opponent does
# Most of the weight is on those that good play exploits, and that no one move repeated does.
LENIENT_WEIGHTS = {
    "tit-for-tat": 2,
    "always collaborate": 2,
    "always cheat": 1,
    "grudger": 1,
    "detective": 8,
    "tit-for-two-tats": 4,
    "win-stay lose-shift": 1,
    "random": 1,
}


def cheats(strategy: str, player: list[bool], own: list[bool], rng: random.Random) -> bool:
    """Whether a strategy cheats next, given the rounds in which the player and it have cheated."""
    match strategy:
        case "always collaborate":
            return False
        case "always cheat":
            return True
        case "tit-for-tat":
            return player[-1:] == [True]
        case "tit-for-two-tats":
            return player[-2:] == [True, True]
        case "grudger":
            return any(player)
        case "detective":
            return len(own) == 1 if len(own) < 4 else player[-1] or not any(player[:4])
        case "win-stay lose-shift":
            return player[-1:] != own[-1:]
        case _:
            return rng.random() < 0.5


class TrustEnv:
    """Strict rules draw the opponent uniformly, and lenient ones favour those that can be exploited."""

    def __init__(self, max_turns: int = 10, strict: bool = False) -> None:
        self.max_turns, self.strict = max_turns, strict

    def reset(self, seed: int) -> tuple[str, dict[str, object]]:
        self.rng = random.Random(f"trust {seed}")
        weights = None if self.strict else list(LENIENT_WEIGHTS.values())
        self.opponent = self.rng.choices(list(LENIENT_WEIGHTS), weights)[0]
        self.player_cheated: list[bool] = []
        self.opponent_cheated: list[bool] = []
        self.rounds: list[str] = []
        self.over = False
        opponents = "Each possible strategy is equally likely." if self.strict else "Easier strategies are likelier."
        # Without the label every seed would open alike, and a player seeded by its observations would never vary.
        rules = RULES.format(rounds=self.max_turns, opponents=opponents, label=self.rng.randrange(10**5, 10**6))
        return rules + self.render(), {}

    def step(self, action: str) -> tuple[str, float, bool, bool, dict[str, object]]:
        if self.over:
            return "The game is over.", 0.0, True, False, {}
        reward, outcome = 0.0, "wasted by an invalid command"
        if command := COMMAND.fullmatch(action.lower()):
            mine = command[1] == "cheat"
            theirs = cheats(self.opponent, self.player_cheated, self.opponent_cheated, self.rng)
            self.player_cheated.append(mine)
            self.opponent_cheated.append(theirs)
            reward, outcome = PAYOFFS[mine][theirs], f"you {WORDS[mine]}, opponent {WORDS[theirs]}"
        self.rounds.append(f"Round {len(self.rounds) + 1}: {outcome}\n")
        self.over = len(self.rounds) >= self.max_turns
        return self.render(), reward, self.over, False, {}

    def render(self) -> str:
        status = "The game is over." if self.over else f"Rounds left: {self.max_turns - len(self.rounds)}"
        return "".join(self.rounds) + status
