"""Sparring's tasks for TRL's GRPOTrainer. TRL samples and learns, and Sparring plays each turn and marks the play."""

import asyncio
import itertools
import logging
import os
from collections.abc import Callable, Coroutine, Iterable, Sequence
from pathlib import Path
from typing import Any, TypeVar

from sparring.adapters.extras import require
from sparring.adapters.playing import check_pack
from sparring.adapters.trl_domains import domain_tasks
from sparring.engine.prompts import Prompts
from sparring.errors import InputError
from sparring.loops import run_to_end
from sparring.models.local_template import ChatTemplate
from sparring.models.spec import ModelSpec
from sparring.models.tuning import Passage
from sparring.protocols import tools
from sparring.protocols.tools.settings import ToolsSettings
from sparring.sandbox import Sandbox
from sparring.train import PROTOCOL
from sparring.train.inputs import read_pack
from sparring.train.material import from_pack
from sparring.train.rollouts import Arena, Rollout
from sparring.train.tasks import Task

with require("train"):
    import datasets
    from accelerate.utils import gather_object

__all__ = ["Tasks", "domain", "pack"]

T = TypeVar("T")
_log = logging.getLogger(__name__)


def pack(path: str | os.PathLike[str], *, seeds: int = 8, seed: int = 0, check: bool = True) -> "Tasks":
    """Environments, played without hints under a duel's prompts and rules, on seeds that no duel uses.

    Args:
        path: A pack, one environment's folder, or `bundled`.
        seeds: Instances of each environment.
        seed: Decides which instances those are.
        check: Refuse a pack that fails the checks of `sparring check`.
    """
    environments = read_pack(os.fspath(path) or ".", Path())
    count = len(environments) * _positive("seeds", seeds)
    if check:
        check_pack(*environments)
    return Tasks(itertools.islice(from_pack(environments, seed), count))


def domain(path: str | os.PathLike[str], *, user: Callable[..., object], max_steps: int = 30) -> "Tasks":
    """The sound tasks of a `tools` domain. The learner is the agent, and the state that it leaves decides its reward.

    Args:
        path: A domain's folder, or the name of a bundled one.
        user: Plays the simulated user: a function, plain or async, from OpenAI-style messages to the user's reply.
        max_steps: The most tool calls and messages of the agent in a play.
    """
    settings = ToolsSettings(domain=os.fspath(path), max_steps=_positive("max_steps", max_steps))
    return Tasks(run_to_end(domain_tasks(settings, user)))


class Tasks:
    """Tasks to train on, as in `GRPOTrainer(model, args=config, **tasks.arguments)`.

    Attributes:
        dataset: A row for each task. Its `prompt` only names the task, and the model never sees it.
        max_length: The most tokens in a whole play, if that is less than the model's context. A longer play loses.
    """

    def __init__(self, tasks: Iterable[Task]) -> None:
        self._tasks = {task.name: task for task in tasks}
        self._prompts = Prompts(tools.PROTOCOL.templates() | PROTOCOL.templates())
        self.dataset = datasets.Dataset.from_list([{"prompt": [{"role": "user", "content": n}]} for n in self._tasks])
        self.max_length: int | None = None

    @property
    def arguments(self) -> dict[str, Any]:
        """The three keywords of GRPOTrainer that Sparring supplies."""
        return {"train_dataset": self.dataset, "rollout_func": self.rollout, "reward_funcs": self.passed}

    def rollout(self, prompts: Sequence[Any], trainer: Any) -> dict[str, Any]:
        """TRL's `rollout_func`. Each play is one sequence, in which only the model's own tokens carry loss."""
        if trainer.args.use_vllm and trainer.args.vllm_importance_sampling_correction:
            raise InputError("Sparring keeps no log probabilities. Set vllm_importance_sampling_correction=False.")
        template = self._template(trainer)
        plays = _run(self._play(list(map(self._task, prompts)), template, trainer))
        # While another process still plays, it may need this one to generate: under FSDP, or with a vLLM server.
        while any(gather_object([False])):
            _generate(trainer, [[min(template.stops)]])
        for error in dict.fromkeys(f"{play.task.name}: {play.error}" for play in plays if play.passed is None):
            _log.warning("A play got no reward. %s", error)
        rows = [_row(play, min(template.stops)) for play in plays]
        return {key: [row[key] for row in rows] for key in rows[0]} | {"logprobs": None}

    @staticmethod
    def passed(*, ending: Sequence[str], log_metric: Callable[[str, float], None], **_: object) -> list[float | None]:
        """TRL's reward function: 1 or 0, or None for a play that says nothing about the model."""
        for kind in ("crashed", "too_long"):
            log_metric(f"sparring/{kind}", ending.count(kind) / len(ending))
        return [None if each == "crashed" else float(each == "won") for each in ending]

    def _task(self, prompt: Any) -> Task:
        try:
            return self._tasks[prompt[-1]["content"]]
        except (LookupError, TypeError):
            raise InputError(f"{prompt!r:.80} is not among these tasks. Give TRL rows of their `dataset`.") from None

    def _template(self, trainer: Any) -> ChatTemplate:
        """Its window leaves room for a whole reply."""
        tokenizer = getattr(trainer.processing_class, "tokenizer", trainer.processing_class)
        context = getattr(trainer.model.config.get_text_config(), "max_position_embeddings", None)
        limits = [self.max_length, trainer.args.vllm_max_model_length, context or tokenizer.model_max_length]
        window = min(filter(None, limits)) - (trainer.args.max_completion_length or 0)
        return ChatTemplate(tokenizer, trainer.chat_template_kwargs, trainer.eos_token_ids, window)

    async def _play(self, tasks: Sequence[Task], template: ChatTemplate, trainer: Any) -> list[Rollout]:
        def sample(prompts: list[list[int]], _seed: int) -> list[list[int]]:
            gather_object([True])
            return _generate(trainer, prompts)

        async with Sandbox() as box:
            arena = Arena(ModelSpec("local/learner"), template, sample, box, self._prompts, one_sequence=True)
            return await arena.play(tasks, 0)


def _generate(trainer: Any, prompts: list[list[int]]) -> list[list[int]]:
    """One reply to each prompt. TRL has no public method that samples with all of a trainer's settings."""
    return list(trainer._generate_single_turn(prompts, None, 1)[0])


def _row(play: Rollout, filler: int) -> dict[str, Any]:
    """TRL needs tokens even of a play that ended before the model wrote any. None of a crashed play's carry loss."""
    passage = play.passages[0] if play.passages else Passage([filler, filler], [False, True])
    start, counts = passage.own.index(True), bool(play.passages) and play.passed is not None
    return {
        "prompt_ids": passage.tokens[:start],
        "completion_ids": passage.tokens[start:],
        "env_mask": [int(own and counts) for own in passage.own[start:]],
        "ending": play.ending,
    }


def _run(work: Coroutine[Any, Any, T]) -> T:
    """In this thread if it can be, since torch keeps the choice of a GPU by thread. A notebook's has a loop already."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        run: Callable[[Coroutine[Any, Any, T]], T] = asyncio.run
    else:
        run = run_to_end
    return run(work)


def _positive(name: str, value: int) -> int:
    if not isinstance(value, int) or value < 1:
        raise InputError(f"{name} must be a positive whole number, not {value!r}.")
    return value
