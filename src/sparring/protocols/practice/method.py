"""The method: explore a game, remember each episode or train on it, and play held-out seeds at each checkpoint."""

import asyncio
import contextlib
import math
from statistics import fmean

from sparring.engine.context import run_here
from sparring.engine.journal import Scope
from sparring.engine.run import Place, Run
from sparring.errors import InputError, Missing
from sparring.protocols.practice import adapters
from sparring.protocols.practice.layout import (
    AFTER_PRACTICE,
    EVALUATE,
    EXPLORE,
    FINAL,
    UNPRACTISED,
    Course,
    PracticeConfig,
    courses,
    setups,
)
from sparring.protocols.practice.lessons import Learner
from sparring.protocols.practice.playing import EPISODES, Trial, play_and_score, play_references
from sparring.protocols.practice.plugins import printing_aside
from sparring.protocols.practice.progress import Passes, Progress
from sparring.protocols.practice.records import Adapter, Play
from sparring.protocols.practice.settings import TRAINING


async def practice(run: Run, config: PracticeConfig) -> None:
    """A model's pathways on one game share their first checkpoint, which comes before any practice."""
    settings, games, everyone = config.settings, setups(config), courses(config)
    starts = [Course(setup, model, "start") for setup in games for model in config.names]
    training = [course for course in everyone if course.pathway == TRAINING]
    if training and run.context.executor is not run_here:
        raise InputError("practice.pathways: 'training' keeps its adapters on this machine. Leave out --executor.")
    references = await run.map(play_references, games)
    passes = len(starts) * settings.start_plays + len(everyone) * (len(settings.checkpoints) - 1)
    await run.advance(EPISODES, total=passes * settings.seeds + sum(len(each.explorations) for each in everyone))

    with printing_aside() if run.live and config.sources.plugins else contextlib.nullcontext():
        started, remembered, trained = await run.gather(
            run.map(play_start, starts, width=len(starts)),
            # All are open at once, so that a run which stops early has taken every course about as far.
            run.map(practise, [course for course in everyone if course.pathway != TRAINING], width=len(everyone)),
            run.map(practise_by_training, training, width=1),  # each of these holds a copy of the model
        )

    reached = {each.course.scope: each for each in (*started, *remembered, *trained) if each}
    by_game = {setup.key: scores or {} for setup, scores in zip(games, references, strict=True)}
    for start in starts:
        pathways = [reached[course.scope] for course in everyone if course.scope[:-1] == start.scope[:-1]]
        for progress in pathways:
            progress.evaluated[0] = reached[start.scope].evaluated[0]
            progress.references = by_game[start.setup.key]
            run.note(progress)
        await score_last_checkpoints(run.scope(*start.scope[:-1]), start.model, pathways)


async def play_start(run: Run, course: Course) -> Progress:
    return Progress(course, evaluated={0: await evaluate(run, course, 0)})


async def practise(run: Run, course: Course) -> Progress:
    """A checkpoint is played while exploration goes on. Nothing that happens in it leads back to the memory."""
    progress, learner, exploring = Progress(course), Learner(course), asyncio.Lock()

    async def block(after: int, numbers: range) -> None:
        async with exploring:  # the blocks get it in their order
            for number in numbers:
                if len(learner.lessons) < number - 1:
                    raise Missing(f"exploration of {course.setup.key}")
                progress.explored.append(play := await explore(run, course, number, learner.memory))
                await learner.learn(_at(run, course, course.lesson(number), number), number, play)
            memory = learner.memory
        progress.evaluated[after] = await evaluate(run, course, after, memory)

    await run.unless_missing(run.gather(*(block(after, numbers) for after, numbers in course.blocks.items())))
    progress.lessons = learner.lessons
    return progress


async def practise_by_training(run: Run, course: Course) -> Progress:
    """Each adapter plays its checkpoint, and explores the next block. Only exploration reaches the next adapter."""
    progress = Progress(course)

    async def blocks() -> None:
        adapter = Adapter()
        for after, numbers in course.blocks.items():
            async with adapters.applied(run, course.model, adapter) as tuned:
                for number in numbers:
                    progress.explored.append(await explore(tuned, course, number))
            place, block = run.root().scope(*course.scope, "train", after), progress.explored[-len(numbers) :]
            adapter = progress.adapters[after] = await adapters.trained_once(place, course, after, block, adapter)
            async with adapters.applied(run, course.model, adapter) as tuned:
                progress.evaluated[after] = await evaluate(tuned, course, after)

    await run.unless_missing(blocks())
    return progress


async def explore(run: Run, course: Course, number: int, memory: str = "") -> Play:
    """One episode under the lenient rules, on a seed of its own."""
    setup, run = course.setup, _at(run, course, course.exploration(number), number)
    trial = Trial(str(number), setup, course.model, course.pathway, memory, setup.exploration_seed(number))
    async with run.hold(course.model, setup.environment(EXPLORE).max_turns):
        return await play_and_score(run, trial)


async def evaluate(run: Run, course: Course, after: int, memory: str = "") -> Passes:
    """Play every held-out seed under the strict rules, after so many episodes. The start is played repeatedly."""
    setup, pathway = course.setup, course.pathway if after else UNPRACTISED
    trials = [
        Trial(str(index), setup, course.model, pathway, memory, seed, after)
        for index, seed in enumerate(setup.held_out_seeds)
    ]
    names = [("evaluate", str(after))] if after else [(str(play),) for play in range(setup.settings.start_plays)]
    places = (_at(run, course, (*course.scope, *name), after, evaluating=True) for name in names)
    calls = setup.environment(EVALUATE).max_turns
    return await run.gather(*(place.map(play_and_score, trials, hold=course.model, calls=calls) for place in places))


async def score_last_checkpoints(run: Run, model: str, pathways: list[Progress]) -> None:
    """Score each seed on each pathway, and then over the pathways that practise, if all have ended on that seed."""
    setup = pathways[0].course.setup
    for progress in pathways:
        for unit, value in progress.final_shares.items():
            item = f"{progress.course.pathway} after {progress.places[-1]}"
            await run.score(FINAL, value, model=model, unit=unit, item=item, game=setup.key)
    practised = [progress for progress in pathways if progress.course.pathway != "none"] or pathways
    ended = [each.final_shares if each.places == setup.settings.checkpoints else {} for each in practised]
    for unit in ended[0]:
        if all(unit in shares for shares in ended):
            await run.score(AFTER_PRACTICE, fmean(shares[unit] for shares in ended), model=model, item=unit)


def _at(run: Run, course: Course, scope: Scope, episode: int, evaluating: bool = False) -> Run:
    """Slots go to earlier blocks first. Exploration is serial, so it goes ahead of the checkpoint before its block."""
    block = math.ceil(episode / course.setup.settings.checkpoint_every)
    rank = (block, 1) if evaluating else (block - 1, 0)
    return Run(run.ledger, run.context, Place(scope, (*rank, *run.place.rank[-1:])))
