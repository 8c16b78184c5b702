"""`sparring check` passes sound environments, and catches each flaw with a way to see it again."""

import pytest

from sparring.content.packs import BUNDLED
from sparring.play.checks import check_environment, check_runs, play_policy
from sparring.play.environment import Environment
from sparring.play.instance import Script, replay
from tests.support import echo
from tests.support.command import sparring, sparring_json
from tests.support.shared import shared

STEP, RESET = "self.turn += 1\n", "self.seed, self.turn, self.left = seed, 0, 3\n"
DRAW = "random.Random(seed).randrange(1000, 10**6)"


def environment(*changes, policy=echo.POLICY, **fields):
    source = echo.source()
    for old, new in changes:
        assert old in source
        source = source.replace(old, new)
    return Environment("echo", "ash", "causal", source, fields.pop("hint", echo.HINT), policy, **fields)


def in_step(line):
    return STEP, f"{STEP}        {line}\n"


def greeting(expression):
    return 'f"Room plain,', f'str({expression}) + f"Room plain,'


FLAWS = {
    "no class": ("contract", [("class EchoEnv", "class Echo")]),
    "syntax error": ("contract", [("import random", "import random(")]),
    "third-party import": ("contract", [("import random", "import random, numpy")]),
    "reset gives no info": ("contract", [('.", {}\n\n    def step', '."\n\n    def step')]),
    "four values on a win": ("contract", [("1.0, True, False, {}", "1.0, True, {}")]),
    "four values on a command the policy never sends": ("contract", [('up.", 0.0, True, False', 'up.", 0.0, True')]),
    "no observation on a mistake": ("contract", [('f"No. The number is {self.number}."', "None")]),
    "NaN reward": ("contract", [('up.", 0.0', 'up.", float("nan")')]),
    "flags that are not bools": ("contract", [("self.turn >= self.max_turns", "self.turn // self.max_turns")]),
    "broken only at the budget": ("contract", [in_step("if self.turn == self.max_turns: return 'Time.', 0.0, True")]),
    "global generator": ("determinism", [("random.Random(seed)", "random")]),
    "hash of a string": ("determinism", [("Random(seed)", "Random(hash(str(seed)))")]),
    "order of a small set": ("determinism", [greeting("list({'ash', 'elm'})")]),
    "set order on a mistake only": ("determinism", [('f"No.', "str(list({'a', 'b', 'c'})) + f\"No.")]),
    "the hour": ("determinism", [greeting("__import__('time').time() // 3600 // 24")]),
    "the year": ("determinism", [greeting("__import__('datetime').datetime.now().year")]),
    "time between turns": (
        "determinism",
        [(RESET, f"{RESET}        self.t = __import__('time').monotonic()\n"),
         in_step("if __import__('time').monotonic() - self.t > 600: return 'Slow.', 0.0, True, False, {}")],
    ),
    "state kept by reset": (
        "determinism",
        [("self.max_turns = max_turns", "self.max_turns, self.turn = max_turns, 0"),
         (RESET, "self.seed, self.left = seed, 3\n"), ('f"Good.', 'f"Good {self.turn}.')],
    ),
    "mistakes kept by reset": (
        "determinism",
        [("self.max_turns = max_turns", "self.max_turns, self.strikes = max_turns, 0"),
         in_step("self.strikes += action != f'say {self.number}'"), ('f"No.', 'f"Strike {self.strikes}.')],
    ),
    "a clock by another name": ("determinism", [greeting("(t := __import__('time')).clock_gettime(t.CLOCK_REALTIME) // 86400")]),
    "state shared by instances": ("determinism", [("class EchoEnv:", "SEEN = []\nclass EchoEnv:"), greeting("SEEN.append(1) or len(SEEN)")]),
    "empty command": ("malformed", [in_step("action.split()[0]")]),
    "missing argument": ("malformed", [in_step("action.startswith('say') and action.split()[1]")]),
    "word for a number": ("malformed", [in_step("action.startswith('say ') and action[4:].strip() and int(action[4:])")]),
    "isdigit is not int": ("malformed", [in_step("action.startswith('say ') and action[4:].isdigit() and int(action[4:])")]),
    "zero": ("malformed", [in_step("1 / (action != 'say 0')")]),
    "only on the last step": ("malformed", [in_step("1 / (self.left != 1 or action != 'say')")]),
    "exit": ("malformed", [in_step("if action == 'quit': raise SystemExit")]),
    "endless loop": ("malformed", [in_step("while action == 'say -1': pass")]),
    "never truncates": ("truncation", [("self.turn >= self.max_turns", "False")]),
    "truncates a turn late": ("truncation", [("self.turn >= self.max_turns", "self.turn > self.max_turns")]),
    "mistakes are free": ("truncation", [("self.turn += 1", "self.turn += action.startswith('say')")]),
    "hint in the opening": ("hint", [greeting(repr(echo.HINT))]),
    "hint after a mistake, reworded in case and spacing": ("hint", [('f"No.', 'f"REPEAT whichever\\nfigure, you were shown most recently No.')]),
    "one instance for all seeds": ("blind", [(DRAW, "1234")]),
    "two instances": ("blind", [(DRAW, "random.Random(seed).choice([10, 20])")]),
    "guesses are free": ("blind", [(DRAW, "random.Random(seed).randrange(15)"), ("0, 3\n", "0, 1\n")]),
    "repeating wins": ("blind", [in_step("if self.turn == 20 and action.startswith('say'): return 'Fine.', 1.0, True, False, {}")]),
    "a rare command that always wins": ("blind", [(DRAW, "random.Random(seed).randrange(30)"), in_step("if action == 'say 17': return 'Fine.', 1.0, True, False, {}"), ("0, 3\n", "0, 6\n"), ("0.0, False, out_of_turns, {}\n        self.left", "0.0, True, False, {}\n        self.left")]),
    "no win exists": ("solvability", [("1.0, True", "0.0, True")]),
    "unwinnable on one seed in three": ("solvability", [in_step("self.left += self.seed % 3 == 0")]),
    "the answer is never shown": ("solvability", [("The number is {self.number}.\", {}", "Guess.\", {}")]),
}  # fmt: skip


@pytest.mark.parametrize("flaw", FLAWS)
async def test_each_flaw_is_caught(box, flaw, monkeypatch):
    monkeypatch.setattr("sparring.play.instance.CPU_SECONDS", 1)
    check, changes = FLAWS[flaw]
    flawed = environment(*changes)
    found = {problem.check: problem for problem in (await check_environment(box, flawed)).problems}
    assert check in found, found
    problem = found[check]
    assert f"seed {problem.seed}" in problem.detail

    again = await replay(box, flawed, Script(problem.seed, problem.commands))
    reproduced = {
        "contract": bool(again.error),
        "malformed": bool(again.error),
        "determinism": not again.error,
        "truncation": len(again.steps) == 24 and not again.steps[-1].over,
        "hint": "most recently" in again.observations[-1],
        "blind": again.won,
        "solvability": not again.won,
    }
    assert reproduced[check]


@pytest.mark.parametrize(
    "sound",
    [
        environment(),
        environment(max_turns=3),
        environment(("class EchoEnv:", "class BaseEnv: pass\nclass EchoEnv(BaseEnv):")),
        environment(in_step("print(action); action = action[7:-1]"), boxed=True),
        environment(("import random", "import random\nif __name__ == '__main__':\n    raise SystemExit")),
        environment(hint="The number is what matters, so keep your eye on it and echo it."),
        environment(
            ("import random", "import random\nfrom datetime import *"),
            greeting("[date(2024, 1, 8), isinstance(datetime.min, date)]"),
        ),
        environment(hint="Say."),
        # One guess in six is right, which is under the bar however many ways of guessing are tried.
        environment((DRAW, "random.Random(seed).randrange(6)"), ("0, 3\n", "0, 1\n"), max_turns=1),
    ],
    ids=[
        "plain",
        "no spare turn",
        "base class",
        "boxed",
        "main block",
        "hint that shares words",
        "dates",
        "one-word hint",
        "some luck",
    ],
)
async def test_sound_environments_pass(box, sound):
    verdict = await check_environment(box, sound, played=[1, 2])
    assert (verdict.problems, verdict.solvability, verdict.policy_wins) == ([], "proven", 1)


@pytest.mark.parametrize(
    ("command", "parse"),
    [
        ("say(%s,1)", "a, b = action[4:-1].split(',') if re.fullmatch(r'say\\(\\d+(,\\d+)+\\)', action) else (0, 0)"),
        (
            '{"say": [%s]}',
            "a = json.loads(action)['say'][0] if re.fullmatch(r'{\"say\": (\\[[1-9][0-9]{0,9}]|[1-9])}', action) else 0",
        ),
    ],
    ids=["one item too many", "a number for a list"],
)
async def test_the_structure_of_a_command_is_mutated(box, command, parse):
    policy = echo.POLICY.replace('"say " +', f"{command!r} %")
    flawed = environment(
        ("import random", "import json, random, re"), in_step(f"{parse}; action = f'say {{a}}'"), policy=policy
    )
    assert [problem.check for problem in (await check_environment(box, flawed)).problems] == ["malformed"]


async def test_the_policy_must_win_the_seeds_that_are_played(box):
    rigged = environment(in_step("self.left += self.seed == 77"))
    assert (await check_environment(box, rigged, played=[76])).ok
    (problem,) = (await check_environment(box, rigged, played=[76, 77])).problems
    assert (problem.check, problem.seed) == ("solvability", 77)


async def test_the_policy_cannot_reach_its_environment(box):
    spy = "import gc\nclass Policy:\n    def act(self, _):\n"
    spy += "        return 'say %d' % next(o.number for o in gc.get_objects() if type(o).__name__ == 'EchoEnv')\n"
    played = await play_policy(box, environment(policy=spy), 5)
    assert "StopIteration" in played.gave_up and not played.trace.won


async def test_without_a_policy_solvability_is_unproven_and_the_rest_is_checked(box):
    verdict = await check_environment(box, environment(policy=None))
    assert verdict.ok and verdict.solvability == "unproven" and "unproven" in verdict.notes[0]
    flawed = environment(in_step("action.startswith('say') and action.split()[1]"), policy=None)
    assert [problem.check for problem in (await check_environment(box, flawed)).problems] == ["malformed"]


async def test_the_published_check_only_runs_it(box):
    assert (await check_runs(box, environment((DRAW, "1234")), (0, 1))).ok
    assert not (await check_runs(box, environment(in_step("1 / self.seed")), (0, 1))).ok


def test_the_shared_environments_pass():
    checked = sparring_json("check", shared("environments"))["checked"]
    assert [(each["name"], each["ok"], each["problems"]) for each in checked] == [
        ("toll_marsh", True, []),
        ("twin_vats", True, []),
    ]


def test_the_bundled_ten_pass():
    checked = sparring_json("check", "bundled", "--level", 1)["checked"]
    assert [(each["ok"], each["solvability"]) for each in checked] == [(True, "proven")] * 10
    domains = sorted(path.read_text().split("domain = ")[1].split('"')[1] for path in BUNDLED.glob("*/env.toml"))
    assert domains == sorted(["symbolic", "planning", "causal", "adversarial", "control"] * 2)


def test_a_broken_folder_fails_and_the_others_are_still_checked(tmp_path):
    echo.write(tmp_path / "sound")
    echo.write(tmp_path / "typo", details="max_turn = 5\n")
    (echo.write(tmp_path / "hintless") / "hint.txt").unlink()
    hintless, sound, typo = sparring_json("check", tmp_path, status=1)["checked"]
    assert sound["ok"] and "hint.txt" in hintless["problems"][0]["detail"]
    assert "Did you mean 'max_turns'" in typo["problems"][0]["detail"]
    assert "no such folder" in sparring("check", tmp_path / "absent", status=2).stderr
