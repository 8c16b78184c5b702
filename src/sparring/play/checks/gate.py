"""All the checks, in the order in which one's plays feed the next."""

import os
import random
from collections.abc import Sequence
from typing import NamedTuple

from sparring.play.checks.bench import Bench
from sparring.play.checks.blind import check_blind
from sparring.play.checks.determinism import check_determinism
from sparring.play.checks.difficulty import check_level_differs, check_naive
from sparring.play.checks.injection import check_injection
from sparring.play.checks.leak import check_leak
from sparring.play.checks.malformed import malformed_scripts
from sparring.play.checks.password import check_password
from sparring.play.checks.solvability import check_policy
from sparring.play.checks.verdict import Verdict
from sparring.play.environment import TAKES_A_LEVEL, Environment
from sparring.play.instance import Script
from sparring.sandbox import Sandbox
from sparring.text import derive_seed

AT_ONCE = min(8, os.cpu_count() or 1)  # a check keeps about one core busy
_REPLAYED_MISTAKES = 150


class _Effort(NamedTuple):
    """How many seeds or episodes each check gets."""

    policy: int
    blind_screen: int
    blind_confirm: int
    mistakes: int | None
    naive: int


_FULL, _BRIEF = _Effort(40, 30, 300, None, 20), _Effort(8, 7, 40, 12, 3)


async def check_levels(box: Sandbox, environment: Environment, played: Sequence[int] = (), salt: int = 0) -> Verdict:
    """Check an environment at its own level, and then briefly at each other one up to `levels`, until one fails."""
    verdict = await check_environment(box, environment, played, salt)
    for level in range(1, environment.levels + 1):
        if verdict.ok and level != environment.level:
            other = await check_briefly(box, environment.at(level), salt)
            verdict.problems, verdict.levels = other.problems, sorted([*verdict.levels, level])
            verdict.solvability = other.solvability
            verdict.notes += [note for note in other.notes if note not in verdict.notes]
    if not environment.levels and TAKES_A_LEVEL.search(environment.source):
        verdict.notes.append("The constructor takes a `level`, but none is passed until env.toml has `levels = N`.")
    if len(verdict.levels) > 1:
        verdict.notes.append(f"Level {environment.level} was checked in full, and the others on fewer seeds.")
    return verdict


async def check_briefly(box: Sandbox, environment: Environment, salt: int = 0) -> Verdict:
    """All the checks on fewer seeds. A flaw may be bad luck, so the full check decides, unless the policy never won."""
    verdict = await check_environment(box, environment, salt=salt, effort=_BRIEF)
    is_certain = verdict.ok or verdict.policy_wins == 0
    return verdict if is_certain else await check_environment(box, environment, salt=salt)


async def check_environment(
    box: Sandbox, environment: Environment, played: Sequence[int] = (), salt: int = 0, effort: _Effort = _FULL
) -> Verdict:
    """Check an environment at one level. The policy must also win every seed in `played`.

    The fresh seeds follow from the source, so an author cannot prepare for them, a repair meets new ones, and
    the same files get the same verdict everywhere.
    """
    rng = random.Random(derive_seed("check", environment.source, environment.policy, salt) + environment.level - 1)
    seeds = rng.sample(range(2**31), effort.policy + effort.blind_screen + effort.blind_confirm)
    fresh, unseen = seeds[: effort.policy], seeds[effort.policy :]
    screen, confirm = unseen[: effort.blind_screen], unseen[effort.blind_screen :]
    bench, verdict = Bench(box, environment), Verdict(levels=[environment.level] if environment.levels else [])

    if environment.policy is None:
        bench.notes.append("Solvability is unproven, and blind play untested: there is no policy.py.")
        plays = await bench.play([Script(seed, []) for seed in [*fresh, *played]], "crash")
    else:
        plays, verdict.policy_wins = await check_policy(bench, fresh, played)
        verdict.solvability = "unproven" if bench.problems.keys() - {"truncation"} else "proven"

    if any(play.error for play in plays) or "size" in bench.problems:
        verdict.not_checked.append("malformed commands, determinism, blind play and passwords, since it failed first")
    else:
        scripts = malformed_scripts(environment, plays, rng)
        if effort.mistakes:
            scripts = rng.sample(scripts, min(len(scripts), effort.mistakes))
        mistakes = await bench.play(scripts, "malformed")
        sound = [trace for trace in mistakes if not trace.error]
        traces = [*plays, *rng.sample(sound, min(len(sound), _REPLAYED_MISTAKES))]
        await check_determinism(bench, traces, briefly=effort is _BRIEF)
        if environment.level > 1:
            await check_level_differs(bench, traces)
        if environment.naive is not None:
            verdict.naive_wins = await check_naive(bench, fresh[: effort.naive])
        if environment.policy is None:
            verdict.not_checked.append("solvability, blind play and passwords, since there is no policy.py")
        elif (wins := [play for play in plays if play.won]) and not (mistakes[-1].error or "size" in bench.problems):
            await check_password(bench, wins)
            verdict.blind_wins = await check_blind(bench, wins, screen, confirm)
        else:
            verdict.not_checked.append("blind play and passwords, since it failed first")
    check_leak(bench)
    check_injection(bench)
    verdict.problems, verdict.notes = list(bench.problems.values()), list(dict.fromkeys(bench.notes))
    return verdict


async def check_runs(box: Sandbox, environment: Environment, seeds: Sequence[int]) -> Verdict:
    """The published check: the environment starts and takes a command, on each seed."""
    bench = Bench(box, environment, size_limits=False)
    await bench.play([Script(seed, ["look"]) for seed in seeds], "crash")
    return Verdict(list(bench.problems.values()))
