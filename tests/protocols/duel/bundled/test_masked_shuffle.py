import itertools
import re

import pytest

from tests.support.bundled import load, win_rate

Env = load("masked_shuffle", "env.py", "MaskedShuffleEnv")
Policy = load("masked_shuffle", "policy.py", "Policy")


class EvenTrials:
    """Tries blocks, then a cycle, and answers with a shuffle that explains both outputs."""

    TRIALS = ("AAABBBCCCDDDEEE", "ABCDEABCDEABCDE")

    def __init__(self):
        self.outputs = []

    def act(self, observation):
        if observation.startswith("Output"):
            self.outputs.append(re.findall(r"\d:(\w)", observation))
        if len(self.outputs) < 2:
            return "try " + self.TRIALS[len(self.outputs)]
        blocks, cycle = self.outputs
        for letters in itertools.permutations("ABCDE"):
            places = [letters.index(letter) for letter in cycle]
            held = {b: {p for p, each in zip(places, blocks, strict=True) if each == b} for b in "ABCDE"}
            sources = [
                cell + 1
                for block, place in zip(blocks, places, strict=True)
                for first in range(0, 15, 3)
                if held[block] == {first % 5, (first + 1) % 5, (first + 2) % 5}
                for cell in range(first, first + 3)
                if cell % 5 == place
            ]
            if len(sources) == 15:
                return "answer " + " ".join(map(str, sources))


def rotating_machine():
    env = Env()
    env.reset(0)
    env.sources = [*range(2, 16), 1]
    env.renamings = [dict(zip("ABCDE", letters, strict=True)) for letters in ("EDCBA", "BCDEA")]
    return env


def test_each_trial_is_shuffled_alike_and_renamed_afresh():
    env = rotating_machine()
    outputs = ["".join(re.findall(r"\d:(\w)", env.step("try ab" + " c" * 13)[0])) for _ in range(3)]
    assert outputs == ["CDDDDDDDDDDDDDB", "DCCCCCCCCCCCCCE", ""]


def test_the_answer_lists_sources_not_destinations():
    assert rotating_machine().step("ANSWER 2 3 4 5 6 7 8 9 10 11 12 13 14 15 1")[1:4] == (1, True, False)
    assert rotating_machine().step("answer 15 1 2 3 4 5 6 7 8 9 10 11 12 13 14")[1:4] == (0, True, False)


def test_using_the_letters_evenly_usually_fails():
    assert win_rate(Env, EvenTrials) < 0.5


def test_the_policy_wins_with_turns_to_spare():
    assert win_rate(Env, Policy, max_turns=21) == 1


@pytest.mark.parametrize("command", ["", "try ABCDE", "try " + "F" * 15, "answer 1 2 3", "answer" + " 1" * 15])
def test_a_bad_command_costs_a_turn(command):
    env = Env(max_turns=2)
    env.reset(0)
    observation, *outcome = env.step(command)
    assert observation.startswith("Use ")
    assert outcome == [0, False, False, {}]
    assert env.step(command)[1:4] == (0, False, True)


def test_the_policy_wins_where_the_letters_run_past_z():
    assert win_rate(Env, Policy, seeds=1, level=23) == 1
