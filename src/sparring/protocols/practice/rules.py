"""Practice, in the order of the method: explore, remember, and evaluate on held-out seeds."""

import asyncio
import math
from functools import partial
from typing import NamedTuple

from sparring.engine.journal import Scope
from sparring.engine.ledger import Rank
from sparring.engine.run import Place, Run
from sparring.errors import Missing
from sparring.protocols.practice import adapters
from sparring.protocols.practice.layout import EVALUATE, EXPLORE, Arena, Course, PracticeJob, arenas, courses
from sparring.protocols.practice.lessons import Tutor, as_remembered
from sparring.protocols.practice.playing import Agent, play_episode
from sparring.protocols.practice.records import Adapter, Play
from sparring.protocols.practice.references import prepare
from sparring.protocols.practice.settings import TRAINING

_EPISODES = "episodes"


class Start(NamedTuple):
    """The checkpoint before any practice, which a model's courses on one game share."""

    course: Course

    @property
    def key(self) -> str:
        return self.course.key


class Trial(NamedTuple):
    """One evaluation episode."""

    key: str
    agent: Agent
    arena: Arena
    seed: int


async def practice(run: Run, job: PracticeJob) -> bool:
    await run.map(prepare, arenas(job))
    everyone, settings = list(courses(job)), job.settings
    starts = {course.checkpoint(0)[0]: Start(course) for course in everyone}.values()
    passes = len(starts) * settings.start_plays + len(everyone) * (len(settings.checkpoints) - 1)
    await run.ledger.advance(_EPISODES, 0, passes * settings.seeds + sum(len(each.explorations) for each in everyone))
    remembering = [course for course in everyone if course.pathway != TRAINING]
    done = await run.gather(
        run.map(start, starts, width=len(starts)),
        # All are open at once, so that a run which stops early has taken every course about as far.
        run.map(practise, remembering, width=len(everyone)),
        # Each of these holds a copy of the model.
        run.map(practise_by_training, [course for course in everyone if course.pathway == TRAINING], width=1),
    )
    return all(map(all, done))


async def start(run: Run, item: Start) -> bool:
    return await _evaluate(run, item.course, Agent(item.course.model), 0)


async def practise(run: Run, course: Course) -> bool:
    """Each checkpoint is played while exploration goes on."""
    learner = _Learner(run, course)

    async def checkpoint(after: int) -> bool:
        return await _evaluate(run, course, await learner.after(after), after)

    return all(await run.gather(*map(checkpoint, course.arena.settings.checkpoints[1:])))


async def practise_by_training(run: Run, course: Course) -> bool:
    """Each adapter plays its checkpoint, and explores the next block. Only exploration reaches the next adapter."""
    agent, adapter, evaluated = Agent(course.model), Adapter(), []
    for after, numbers in course.blocks.items():
        async with adapters.wearing(run, course.model, adapter) as worn:
            block = [await _explore(worn, course, agent, number) for number in numbers]
        place = _at(run, course.training(after), ())
        adapter = await place.once(Adapter, partial(adapters.train, place, course, after, block, adapter))
        async with adapters.wearing(run, course.model, adapter) as worn:
            evaluated.append(await _evaluate(worn, course, agent, after))
    return all(evaluated)


class _Learner:
    """Explores one episode at a time. Nothing that evaluation does leads back here."""

    def __init__(self, run: Run, course: Course) -> None:
        self._run, self._course, self._tutor = run, course, Tutor(course)
        self._agent, self._explored = Agent(course.model), 0
        self._turn = asyncio.Lock()
        self._lost = False

    async def after(self, episodes: int) -> Agent:
        """The agent after so many episodes. Callers come in rising order, and are served in it."""
        async with self._turn:
            if self._lost:
                raise Missing(f"exploration of {self._course.arena.game.name}")
            self._lost = True
            for number in self._course.explorations[self._explored : episodes]:
                self._agent = await self._explore(number)
            self._lost, self._explored = False, episodes
            return self._agent

    async def _explore(self, number: int) -> Agent:
        course = self._course
        play = await _explore(self._run, course, self._agent, number)
        run = _at(self._run, course.lesson(number), _exploration_rank(course, number))
        return self._agent._replace(memory=await self._tutor.teach(run, as_remembered(course, number, play)))


async def _explore(run: Run, course: Course, agent: Agent, number: int) -> Play:
    arena, run = course.arena, _at(run, course.exploration(number), _exploration_rank(course, number))
    async with run.hold(agent.model, arena.lenient.max_turns):
        play = await run.once(Play, partial(play_episode, run, agent, arena, arena.exploration_seed(number), EXPLORE))
    await run.ledger.advance(_EPISODES, 1, 0)
    return play


def _exploration_rank(course: Course, number: int) -> Rank:
    return (number - 1) // course.arena.settings.checkpoint_every, 0


async def _evaluate(run: Run, course: Course, agent: Agent, after: int) -> bool:
    arena = course.arena
    trials = [Trial(str(index), agent, arena, seed) for index, seed in enumerate(arena.held_out)]
    rank = (math.ceil(after / arena.settings.checkpoint_every), 1)
    passes = (
        _at(run, scope, rank).map(play_trial, trials, hold=agent.model, calls=arena.strict.max_turns)
        for scope in course.checkpoint(after)
    )
    return all(all(done) for done in await run.gather(*passes))


async def play_trial(run: Run, trial: Trial) -> bool:
    await run.once(Play, partial(play_episode, run, trial.agent, trial.arena, trial.seed, EVALUATE))
    await run.ledger.advance(_EPISODES, 1, 0)
    return True


def _at(run: Run, scope: Scope, rank: Rank) -> Run:
    """Seats go by block. Exploration is serial, so a block of it goes ahead of the checkpoint that opens it."""
    return Run(run.ledger, run.context, Place(scope, (*rank, *run.place.rank[-1:])))
