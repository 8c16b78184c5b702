"""All the checks, in the order in which one's plays feed the next."""

import os
import random
from collections.abc import Sequence

from sparring.play.checks.bench import Bench
from sparring.play.checks.blind import check_blind
from sparring.play.checks.determinism import check_determinism
from sparring.play.checks.injection import check_injection
from sparring.play.checks.leak import check_leak
from sparring.play.checks.malformed import malformed_scripts
from sparring.play.checks.password import check_password
from sparring.play.checks.solvability import check_policy
from sparring.play.checks.verdict import Verdict
from sparring.play.environment import Environment
from sparring.play.instance import Script
from sparring.sandbox import Sandbox
from sparring.text import derive_seed

FRESH_SEEDS = 40
AT_ONCE = min(8, os.cpu_count() or 1)  # a check keeps about one core busy
_BLIND_SCREEN, _BLIND_CONFIRM = 30, 300
_REPLAYED_MISTAKES = 150


async def check_environment(
    box: Sandbox, environment: Environment, played: Sequence[int] = (), salt: int = 0
) -> Verdict:
    """Check an environment. The policy must also win every seed in `played`.

    The fresh seeds follow from the source, so an author cannot prepare for them, a repair meets new ones, and
    the same files get the same verdict everywhere.
    """
    rng = random.Random(derive_seed("check", environment.source, environment.policy, salt))
    seeds = rng.sample(range(2**31), FRESH_SEEDS + _BLIND_SCREEN + _BLIND_CONFIRM)
    fresh, unseen = seeds[:FRESH_SEEDS], seeds[FRESH_SEEDS:]
    bench, verdict = Bench(box, environment), Verdict()

    if environment.policy is None:
        bench.notes.append("Solvability is unproven, and blind play untested: there is no policy.py.")
        plays = await bench.play([Script(seed, []) for seed in [*fresh, *played]], "crash")
    else:
        plays, verdict.policy_wins = await check_policy(bench, fresh, played)
        verdict.solvability = "unproven" if bench.problems.keys() - {"truncation"} else "proven"

    if any(play.error for play in plays) or "size" in bench.problems:
        verdict.not_checked.append("malformed commands, determinism, blind play and passwords, since it failed first")
    else:
        mistakes = await bench.play(malformed_scripts(environment, plays, rng), "malformed")
        sound = [trace for trace in mistakes if not trace.error]
        await check_determinism(bench, [*plays, *rng.sample(sound, min(len(sound), _REPLAYED_MISTAKES))])
        if environment.policy is None:
            verdict.not_checked.append("solvability, blind play and passwords, since there is no policy.py")
        elif (wins := [play for play in plays if play.won]) and not (mistakes[-1].error or "size" in bench.problems):
            await check_password(bench, wins)
            verdict.blind_wins = await check_blind(bench, wins, unseen[:_BLIND_SCREEN], unseen[_BLIND_SCREEN:])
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
