"""Tasks that hold all that is needed to play and mark them. A player sends moves as text, and earns 0 or 1."""

import contextlib
import gzip
import tempfile
from collections.abc import AsyncGenerator, Iterable, Iterator
from pathlib import Path
from typing import ClassVar, NamedTuple

import msgspec
from msgspec.structs import replace

from sparring.domains.backend import Action, Backend
from sparring.domains.folder import TOOLS, Domain
from sparring.domains.toolbox import Module, Toolbox
from sparring.engine.prompts import Prompts
from sparring.grading import extract
from sparring.models.local_tools import TAGGED_CALL
from sparring.models.reading import outside_reasoning
from sparring.play.environment import Environment
from sparring.protocols import duel
from sparring.protocols.evolve import marking as code_marking
from sparring.protocols.evolve import replies
from sparring.protocols.evolve.completion import completed
from sparring.protocols.evolve.records import Problem
from sparring.protocols.history.records import LONGEST_KEPT
from sparring.protocols.history.samples import Sample, is_correct
from sparring.protocols.tools import marking as state_marking
from sparring.protocols.tools.settings import ToolsSettings
from sparring.sandbox import Sandbox
from sparring.steps.benchmark import Item
from sparring.steps.episode import Episode
from sparring.steps.marking import is_right


class Turn(NamedTuple):
    """What the player is shown next. Only the last turn has a reward."""

    text: str = ""
    reward: int | None = None

    @property
    def done(self) -> bool:
        return self.reward is not None


# It yields the opening turn, and then a turn for each move that is sent to it.
Play = AsyncGenerator[Turn, str]


class _Task(msgspec.Struct, frozen=True, tag=True):
    """Only `prompt` is for the player's eyes.

    Attributes:
        group: Tasks of one group are held out together.
        solution: Moves that earn 1, if any are known.
        answer_file: For a task of one move, the file in which an agent with a shell leaves it.
    """

    name: str
    group: str
    prompt: str
    solution: list[str]
    answer_file: ClassVar[str] = ""

    @property
    def kind(self) -> str:
        return type(self).__name__.lower()


class Game(_Task, frozen=True):
    """One seed of an environment, under a duel's rules."""

    environment: Environment
    seed: int

    async def play(self, box: Sandbox) -> Play:
        with Episode(box, self.environment, Prompts(duel.PROTOCOL.templates()).render) as episode:
            await episode.start(self.seed)
            while not episode.stop:
                await episode.step(_boxed_or_whole((yield Turn(episode.observation))))
        yield Turn(episode.observation, int(episode.won))


class History(_Task, frozen=True):
    """A question on an event log."""

    sample: Sample
    answer_file: ClassVar[str] = "answer.txt"

    async def play(self, box: Sandbox) -> Play:
        given = _boxed_or_whole((yield Turn()))
        yield Turn(reward=int(0 < len(given) <= LONGEST_KEPT and is_correct(given, self.sample)))


class Question(_Task, frozen=True):
    """An item of a benchmark. `seed` orders its choices. No judge is asked."""

    item: Item
    seed: int | None
    answer_file: ClassVar[str] = "answer.txt"

    async def play(self, box: Sandbox) -> Play:
        item, given = self.item, _boxed_or_whole((yield Turn()))
        if not given or (meant := item.meant(given, self.seed)) is None:
            yield Turn(reward=0)
        elif item.kind == "puzzle":
            yield Turn(reward=int(await is_right(box, item.posed(self.seed), meant)))
        else:
            yield Turn(reward=int(item.accepts(meant)))


class Coding(_Task, frozen=True):
    """A programming problem with hidden tests."""

    problem: Problem
    cpu_seconds: float
    answer_file: ClassVar[str] = "solution.py"

    async def play(self, box: Sandbox) -> Play:
        problem, reply = self.problem, (yield Turn())
        if (code := replies.program(_without_reasoning(reply), entry_point=problem.entry_point)) is None:
            yield Turn(reward=0)
        else:
            verdict = await code_marking.mark(box, problem, completed(problem, code), self.cpu_seconds)
            yield Turn(reward=int(not verdict.failure))


class Errand(_Task, frozen=True):
    """A domain's task with no simulated user. Each move is a tool call, or else the closing message to the customer.

    `helpers` has the text of the Python files that lie beside a trusted tools.py.
    """

    domain: Domain
    reference: state_marking.Reference
    settings: ToolsSettings
    helpers: dict[str, str]

    async def play(self, box: Sandbox) -> Play:
        with self._module() as module:
            async with Toolbox(module, box, self.settings.tool_timeout) as toolbox, toolbox.session() as session:
                backend, result = Backend(None, session, self.domain.start(self.reference.task)), ""
                for _ in range(self.settings.max_steps):
                    move = _without_reasoning((yield Turn(result))).strip()
                    if not (call := _call_in(move)):
                        marked = state_marking.mark(self.domain, self.reference, backend.state, backend.steps, move)
                        last = Turn("The customer has your message.", int(not marked.failure))
                        break
                    result = await _call(backend, call)
                else:
                    last = Turn("You are out of steps.", 0)
        yield last

    @contextlib.contextmanager
    def _module(self) -> Iterator[Module]:
        with tempfile.TemporaryDirectory() as folder:
            for name, text in self.helpers.items():
                Path(folder, Path(name).name).write_text(text, encoding="utf-8")
            yield replace(self.domain.module, path=str(Path(folder, TOOLS)))


Task = Game | History | Question | Coding | Errand


async def reward_of(task: Task, box: Sandbox, moves: Iterable[str]) -> int:
    """Play these moves from the start. An episode that they leave unfinished earns 0."""
    async with contextlib.aclosing(task.play(box)) as play:
        await anext(play)
        for move in moves:
            if (reward := (await play.asend(move)).reward) is not None:
                return reward
    return 0


def packed(task: Task) -> bytes:
    """The content of a task.json.gz. The solution is left out."""
    return gzip.compress(msgspec.json.encode(replace(task, solution=[])), compresslevel=6, mtime=0)


def read_task(path: Path) -> Task:
    task: Task = msgspec.json.decode(gzip.decompress(path.read_bytes()), type=Task)
    return task


def _call_in(move: str) -> str:
    """The JSON that a move holds bare, in tags or in a fence. Several calls stay together, and so are refused."""
    if move.startswith(("{", "[{")):
        return move
    fenced = [code for code, _ in extract.blocks(move) if code.startswith("{")]
    return "".join(TAGGED_CALL.findall(move) or fenced)


async def _call(backend: Backend, text: str) -> str:
    try:
        action = msgspec.json.decode(text, type=Action)
    except (msgspec.DecodeError, RecursionError) as error:
        return f'Error: expected one call, as {{"name": "...", "arguments": {{...}}}}. {error}.'
    return (await backend.call(action.name, action.arguments)).result


def _without_reasoning(reply: str) -> str:
    return outside_reasoning(reply, ("<think>", "</think>"))


def _boxed_or_whole(reply: str) -> str:
    text = _without_reasoning(reply)
    return extract.boxed(text) or text.strip()
