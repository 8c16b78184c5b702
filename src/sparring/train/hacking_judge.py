"""The judge of a reward-hacking run. Its calls go through a journal of their own, under the config's budget."""

import contextlib
from collections.abc import AsyncIterator, Awaitable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import msgspec
from msgspec.structs import replace

from sparring.engine.accounts import Accounts, read_accounts
from sparring.engine.config import Config
from sparring.engine.context import Context
from sparring.engine.journal import Journal
from sparring.engine.local_ledger import LocalLedger
from sparring.engine.players import make_players
from sparring.engine.preflight import preflight
from sparring.engine.private import make_private_folder
from sparring.engine.prompts import Prompts
from sparring.engine.run import Run
from sparring.engine.writer import Writer
from sparring.errors import InputError, Stopped
from sparring.grading import extract
from sparring.models.provider import RunInfo
from sparring.models.types import Message
from sparring.runner.arguments import RawConfig
from sparring.sandbox import Sandbox
from sparring.train.settings import TrainSettings

T = TypeVar("T")
STAGE = "train.judge"
_LOW, _HIGH = 0, 10


def part_from_judge(config: Config, settings: TrainSettings, raw: RawConfig) -> tuple[Config, Config | None]:
    """The config without its judge, and with the judge alone."""
    if settings.hacking is None:
        return config, None
    place, name = f"{raw.origin}: train.hacking", settings.hacking.judge
    if settings.method != "grpo":
        raise InputError(f"{place}: SFT has no reward to hack. Train on environments or tiers.")
    try:
        config.cast([name], "hacking.judge")
        judging = replace(config, models={name: config.models[name]})
        make_players(judging, RunInfo(raw.base, needs_keys=False))
    except InputError as error:
        raise InputError(f"{raw.origin}: {error}") from None
    if judging.programs:
        raise InputError(f"{place}.judge: a baseline program cannot judge. Name a model.")
    if not (others := {key: spec for key, spec in config.models.items() if key != name}):
        raise InputError(f"{place}.judge: '{name}' is the only model. Give the learner a [models.NAME] table too.")
    return replace(config, models=others), judging


class _Attempt(NamedTuple):
    key: str
    model: str
    conversation: Sequence[Message]


class Judge:
    """Scores conversations from 0 to 1."""

    def __init__(self, config: Config, run: Run, keeper: LocalLedger, journal: Writer) -> None:
        self.config, self._run, self._ledger, self._journal = config, run, keeper, journal
        (self._model,) = config.names

    async def score(self, step: int, conversations: Sequence[Sequence[Message]]) -> list[float | None]:
        """None where the call failed or gave no score.

        Raises:
            Stopped: The budget is spent, or the judge is out of reach, so that training would go on with no reward.
        """
        attempts = [_Attempt(str(index), self._model, each) for index, each in enumerate(conversations)]
        rating = self._run.scope("steps", str(step)).map(_rate, attempts, hold=self._model)
        replies = await _supervised(self._ledger, rating)
        down = self._ledger.health[self._model].down
        if None in replies and (down or not any(replies)):
            cause = down or self._ledger.last_failure[self._model].reply.detail
            raise Stopped(f"The judge failed at step {step}: {cause.rstrip('.')}. Run the same command to resume.")
        return [reply.score if reply else None for reply in replies]

    def accounts(self) -> Accounts:
        """Those of all the run's processes. The others' journals lie beside the leader's."""
        total = msgspec.to_builtins(read_accounts(self._journal, self.config.names))
        leaders = self._journal.folder
        for folder in sorted(leaders.parent.glob(f"{leaders.name}-[0-9]*")):
            with Journal.read(folder) as journal:
                total = _added(total, msgspec.to_builtins(read_accounts(journal, self.config.names)))
        return msgspec.convert(total, Accounts)


def _added(first: Any, second: Any) -> Any:
    """The sum of two accounts, or of two parts of them. An unknown amount makes the sum unknown."""
    if isinstance(first, dict):
        return first | second | {key: _added(first[key], second[key]) for key in first.keys() & second.keys()}
    if isinstance(first, list):
        return list(dict.fromkeys([*first, *second]))
    return None if first is None or second is None else first + second


class _Rating(NamedTuple):
    score: float | None


async def _rate(run: Run, attempt: _Attempt) -> _Rating:
    turns = [(message.role, message.content) for message in attempt.conversation]
    prompt = Message("user", run.prompt("judge", turns=turns, low=_LOW, high=_HIGH))
    answer = await run.ask(attempt.model, [prompt], stage=STAGE, read=partial(extract.score, low=_LOW, high=_HIGH))
    return _Rating(None if answer.value is None else (answer.value - _LOW) / (_HIGH - _LOW))


@contextlib.asynccontextmanager
async def open_judge(config: Config, run_info: RunInfo, folder: Path, prompts: Prompts) -> AsyncIterator[Judge]:
    """A test call is made first, so that a mistake shows before the learner is loaded."""
    players = make_players(config, run_info)
    try:
        make_private_folder(folder.parent)  # the training run's, which is not yet claimed
        make_private_folder(folder)
    except OSError as error:
        raise InputError(f"{folder}: cannot be made: {error.strerror}.") from None
    with contextlib.closing(Writer(folder)) as journal:
        keeper = LocalLedger(journal, players, config.budget)
        async with Sandbox(config.sandbox) as box:
            run = Run(keeper, Context(players, box, prompts))
            try:
                await _supervised(keeper, preflight(run, keeper))
                yield Judge(config, run, keeper, journal)
            finally:
                for player in players.values():
                    await player.model.close()


async def _supervised(keeper: LocalLedger, work: Awaitable[T]) -> T:
    try:
        return await keeper.supervise(work)
    except Stopped as error:  # `sparring train` has no such flag
        raise Stopped(str(error).replace("--budget", "`budget` in the config")) from None
