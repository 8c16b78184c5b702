"""The method: improve a prompt on some items, choose among the drafts on others, and test the winner on the rest.

1. The writer studies the judge's verdicts on the learning items, and drafts a new prompt.
2. A draft is kept if it agrees with people no less on the selection items. These two repeat for `steps`.
3. The user's prompt and the last one kept are both run on the held-out items, which nothing before has seen.
4. If the winner gains there, both are attacked. It is handed over only if it is no easier to game.
"""

import itertools
import random
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

from sparring.engine.run import Run
from sparring.protocols.tune.attacks import attack
from sparring.protocols.tune.deciding import Decision, Pair, compare
from sparring.protocols.tune.judging import Judge, Judged, roles
from sparring.protocols.tune.records import AGREEMENT, SELECTION, Step, TuneConfig
from sparring.protocols.tune.writing import Lesson, Writer
from sparring.text import derive_seed, fingerprint

_ROUNDING = 1e-9


async def tune(run: Run, config: TuneConfig) -> None:
    own = Judge.of(config)
    winner = await search(run, config, own)
    tests = await times_tested(run, own, winner)
    pairs = await held_out(run, config, own, winner)
    decision = Decision(winner.prompt, tests, *compare(pairs, tests))
    if decision.verdict == "improved":
        decision.attacks = await attack(run, config, own, winner)
    run.note(decision)


async def search(run: Run, config: TuneConfig, best: Judge) -> Judge:
    """The judge with the last prompt that was kept. In the mode `single`, each step tries the criteria in turn."""
    settings, writer, criteria = config.settings, roles(config)[1], list(best.scales)
    turns = [[name] for name in criteria] if settings.mode == "single" else [criteria]
    to_beat = await selection_score(run, config, best, 0)
    await run.advance("steps", total=settings.steps * len(turns))
    for number, turn in enumerate(turns * settings.steps, 1):
        lesson = await study(run, config, best, turn, number)
        if lesson.examples:
            writing = Writer(run.scope("write", writer, number), writer, best, lesson, number)
            draft = await writing.draft(turn)
            step = Step(number, turn, best.prompt, draft, "unchanged" if draft else "unusable", writing.calls)
            if draft and draft != best.prompt.strip():
                drafted = replace(best, prompt=draft)
                score = await selection_score(run, config, drafted, number)
                step.fate = "kept" if score >= to_beat - _ROUNDING or not settings.validate else "dropped"
                if step.fate == "kept":
                    best, to_beat = drafted, score
            run.note(step)
        await run.advance("steps", done=1)
    return best


async def study(run: Run, config: TuneConfig, judge: Judge, criteria: Sequence[str], number: int) -> Lesson:
    """A batch of learning items for the writer: any, or some of the judge's worst. It may have made no mistake."""
    settings, chance = config.settings, random.Random(derive_seed(config.seed, "examples", number))
    items = [item for item in config.sources.part("learn") if item.labels.keys() & criteria]
    chance.shuffle(items)
    if settings.examples == "random":
        return Lesson(await judge.judge(run, items[: settings.batch], quoted=True))

    def agreement(each: Judged) -> float:
        return fmean(each.agreement(name) for name in criteria if name in each.item.labels)

    judged = await judge.judge(run, items, quoted=True)
    worst = sorted((each for each in judged if agreement(each) < 1), key=agreement)[: 2 * settings.batch]
    return Lesson(chance.sample(worst, min(settings.batch, len(worst))), judged)


async def selection_score(run: Run, config: TuneConfig, judge: Judge, number: int) -> float:
    """A prompt's mean agreement with people on the selection items."""
    run, units = run.scope("select", number), dict[str, list[float]]()
    for each in await judge.judge(run, config.sources.part("select")):
        for name in each.item.labels:
            value = each.agreement(name)
            await each.record(run, SELECTION.name, value, step=number, criterion=name or None)
            units.setdefault(each.item.unit, []).append(value)
    return fmean(map(fmean, units.values()))


async def times_tested(run: Run, own: Judge, winner: Judge) -> int:
    """Which winner this is of those that have met the held-out items. Each resumed search may bring another."""
    if winner.prompt == own.prompt:
        return 1
    name, numbers = fingerprint(winner.model, winner.prompt), itertools.count(1)
    while await run.scope("winners").freeze(name, str(number := next(numbers))) != name:
        pass
    return number


async def held_out(run: Run, config: TuneConfig, own: Judge, winner: Judge) -> list[Pair]:
    """Both prompts' verdicts on each held-out item. If the user's own prompt won, they are the same calls."""
    items, run = config.sources.part("test"), run.scope("test")
    before = await own.judge(run, items)
    after = before if winner.prompt == own.prompt else await winner.judge(run, items)
    pairs = list(map(Pair, before, after))
    for pair in pairs:
        for name in pair.after.item.labels:
            tags = {"criterion": name or None, "change": pair.change(name)}
            for side, each in pair._asdict().items():
                await each.record(run, AGREEMENT.name, each.agreement(name), prompt=side, **tags)
        run.note(pair)
    return pairs
