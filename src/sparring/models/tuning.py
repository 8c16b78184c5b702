"""Fits LoRA adapters that the `local` provider can play. Importing this file does not import torch."""

import contextlib
import os
import random
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from sparring.errors import InputError
from sparring.models.local import ONE_LOAD_AT_A_TIME, locate
from sparring.models.spec import ModelSpec
from sparring.models.types import Message
from sparring.plugins import require_extra
from sparring.text import derive_seed

if TYPE_CHECKING:
    from sparring.models.learner import Learner

OPTIMIZER_FILE = "optimizer.pt"


class Lora(NamedTuple):
    """An adapter's shape, and how fast it learns. A model that already has an adapter keeps that one's shape."""

    rank: int = 16
    alpha: float = 32
    learning_rate: float = 1e-4


@dataclass
class Passage:
    """Token ids that are read in one pass. `own` marks those that the model wrote, and only they carry loss."""

    tokens: list[int] = field(default_factory=list)
    own: list[bool] = field(default_factory=list)


def add_turn(passages: list[Passage], prompt: Sequence[int], reply: Sequence[int]) -> None:
    """Add a reply, after exactly the ids that it followed.

    It joins the last passage only if that is a true prefix of the prompt. A template may drop earlier
    reasoning, and a text may have been sampled as other tokens than it encodes to.
    """
    if not passages or list(prompt[: len(passages[-1].tokens)]) != passages[-1].tokens:
        passages.append(Passage())
    last = passages[-1]
    last.own += [False] * (len(prompt) - len(last.tokens)) + [True] * len(reply)
    last.tokens = [*prompt, *reply]


def require_training() -> None:
    """Refuse to go on without the packages that all training needs."""
    require_extra("train", "Training", "torch", "transformers", "peft")


def load_learner(spec: ModelSpec, base: Path, lora: Lora, seed: int) -> "Learner":
    """A `local/` model, ready to learn. It goes on from the spec's adapter if it has one."""
    require_training()
    source, adapter = locate(spec, base)
    with ONE_LOAD_AT_A_TIME:
        from sparring.models.learner import Learner  # takes seconds to import

        try:
            return Learner(source, adapter, spec, lora, seed)
        except Exception as error:  # transformers raises errors of many kinds for a wrong name or a damaged file
            raise InputError(f"{spec.model} cannot be loaded: {' '.join(str(error).split())}") from None


@contextlib.contextmanager
def whole_folder(folder: Path) -> Iterator[Path]:
    """Yields a folder to fill, which takes the place of `folder` only once all of it is on the disk."""
    partial, old = (folder.with_name(f".{folder.name}.{state}") for state in ("partial", "old"))
    for leftover in (partial, old):
        shutil.rmtree(leftover, ignore_errors=True)
    partial.mkdir(parents=True)
    try:
        yield partial
        for path in filter(Path.is_file, partial.rglob("*")):
            with path.open("rb+") as file:
                os.fsync(file.fileno())
        if folder.exists():
            folder.rename(old)
        partial.rename(folder)
    finally:
        for leftover in (partial, old):
            shutil.rmtree(leftover, ignore_errors=True)


def fit_adapter(
    spec: ModelSpec,
    conversations: Sequence[Sequence[Message]],
    folder: Path,
    *,
    base: Path = Path(),
    lora: Lora = Lora(),  # noqa: B008
    epochs: int = 1,
    batch: int = 8,
    seed: int = 0,
    last_turn_only: bool = False,
) -> list[float]:
    """Fit an adapter to the assistant's turns, write it whole to `folder`, and return each step's loss a token.

    It blocks, so async code calls it in a thread. Turns that end beyond the model's context are left out.

    Raises:
        InputError: The model cannot be loaded, or no turn is left to learn from.
    """
    learner = load_learner(spec, base, lora, seed)
    encoded = (learner.passages(conversation, last_turn_only) for conversation in conversations)
    examples = [passages for passages, _ in encoded if passages]
    if not examples:
        raise InputError(f"There is no assistant's turn to learn from that fits the context of {spec.model}.")
    losses = []
    for epoch in range(epochs):
        shuffled = random.Random(derive_seed("tuning", seed, epoch)).sample(examples, len(examples))
        for start in range(0, len(shuffled), batch):
            passages = [passage for example in shuffled[start : start + batch] for passage in example]
            tokens = sum(sum(passage.own) for passage in passages)
            losses.append(learner.accumulate([(passage, 1 / tokens) for passage in passages]).value)
            learner.update()
    with whole_folder(folder) as partial:
        learner.save_adapter(partial)
    return losses
