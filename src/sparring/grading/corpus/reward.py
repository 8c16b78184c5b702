"""The whole reward of a completion, as a function for trainers."""

import logging
import os
import re
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sparring.errors import InputError
from sparring.grading import extract, values
from sparring.grading.corpus.claims import claims
from sparring.grading.corpus.grades import PRESETS, grade_pair, pair_key
from sparring.grading.corpus.index import WINDOW, Index, Preset, checked_window, open_index
from sparring.grading.corpus.pairs import Extractor, extracted, sentence_pair
from sparring.models.reading import outside_reasoning

ANSWER_WEIGHT, RIGHT, WRONG = 0.3, 2.0, -1.0
FORMATTED, UNFORMATTED = 1.0, -1.0
NO_ANSWER = "is empty, or is neither a value nor a list of aliases"

Completion = str | Sequence[Mapping[str, Any]]

_REASONING = ("<think>", "</think>")
_TAG = re.compile(r"</?(?:think|answer)>")
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Terms:
    """`reward` is `corpus` + 0.3 * `answer` + `format`. `pairs` counts the different pairs behind `corpus`."""

    reward: float
    corpus: float
    answer: float
    format: float
    pairs: int


def completion_terms(
    index: Index,
    text: str,
    golds: Sequence[str],
    window: int = WINDOW,
    extractor: Extractor = sentence_pair,
    preset: Preset = "default",
) -> Terms:
    """Sentences count wherever they stand. The answer counts only outside the reasoning."""
    found = (extracted(extractor, sentence) for sentence in claims(_TAG.sub("\n\n", text)))
    # A mean over different pairs: a sum would pay for length, and counting repeats would drown out a bad sentence.
    pairs = {key: pair for pair in found if (key := pair_key(pair))}
    earned = [grade_pair(index, pair, window, preset).reward for pair in pairs.values()]
    # A pair that earns nothing stays out of the mean, or a rare fact would cost what a well-known one had earned.
    corpus = statistics.fmean([each for each in earned if each or preset == "published"] or [0.0])
    reply = outside_reasoning(text, _REASONING)
    final = extract.boxed(reply) or extract.element(reply, "answer")
    answer = RIGHT if final and any(values.same(final, gold) for gold in golds) else WRONG
    form = FORMATTED if final else UNFORMATTED
    return Terms(round(corpus + ANSWER_WEIGHT * answer + form, 12), round(corpus, 12), answer, form, len(pairs))


def accepted_answers(answer: object) -> list[str]:
    """One answer, or a list of its aliases. None, NaN and blanks are no answer, and nor is a record that holds one."""
    answer = answer.tolist() if hasattr(answer, "tolist") else answer  # Parquet's lists come as arrays
    aliases = answer if isinstance(answer, list | tuple | set) else [answer]
    given = (alias for alias in aliases if alias is not None and alias == alias and not isinstance(alias, Mapping))
    return [alias for alias in map(values.spelled, given) if alias.strip()]


def completion_text(completion: Completion) -> str:
    """What the assistant wrote, with any reasoning field back between its tags."""
    if isinstance(completion, str):
        return completion
    parts = []
    for message in (message for message in completion if message.get("role", "assistant") == "assistant"):
        if reasoning := message.get("reasoning_content") or message.get("reasoning"):
            parts.append(reasoning.join(_REASONING))
        content = message.get("content") or ""
        parts.append(content if isinstance(content, str) else "".join(part.get("text", "") for part in content))
    return "\n\n".join(parts)


class CorpusReward:
    """CorVer's reward, for TRL's `reward_funcs`. Its anchor is `corpus`: co-occurrence is not truth.

    A sentence whose pair is in the collection never lowers it. Under `preset="published"`, a rare one does.

    It can be pickled, and called from threads and forked workers. A completion that cannot be scored, because the
    index or the extractor failed or its row has no answer, gets None and a logged warning.
    """

    __name__ = "corpus_reward"  # trainers log a reward under its function's name

    def __init__(
        self,
        index: str | os.PathLike[str],
        *,
        window: int = WINDOW,
        extractor: Extractor = sentence_pair,
        tokenizer: str | None = None,
        preset: Preset = "default",
    ) -> None:
        if preset not in PRESETS:
            raise InputError(f"CorpusReward has no preset {preset!r}. It has {' and '.join(map(repr, PRESETS))}.")
        self._preset = preset
        self._path, self._tokenizer = Path(index).resolve(), tokenizer
        self._window, self._extractor = checked_window(window), extractor
        self._index: Index | None = open_index(self._path, tokenizer)
        self._fingerprint = self._index.fingerprint

    def __call__(
        self, prompts: object = None, completions: Sequence[Completion] = (), *, answer: Sequence[object], **_: object
    ) -> list[float | None]:
        if isinstance(completions, str) or isinstance(answer, str) or len(answer) != len(completions):
            raise InputError("`completions` and `answer` must be lists of one length, with an answer a completion.")
        return [self._reward(*row) for row in zip(completions, answer, strict=True)]

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"_index": None}

    def _reward(self, completion: Completion, answer: object) -> float | None:
        try:
            if not (golds := accepted_answers(answer)):
                raise InputError(f"its row's answer {NO_ANSWER}.")
            text = completion_text(completion)
            return completion_terms(self._opened(), text, golds, self._window, self._extractor, self._preset).reward
        except Exception as error:  # a user's extractor can raise anything, and none of it is the model's fault
            _log.warning("A completion got no corpus reward: %s: %s", type(error).__name__, error)
            return None

    def _opened(self) -> Index:
        if self._index is None:
            index = open_index(self._path, self._tokenizer)
            if index.fingerprint != self._fingerprint:
                index.close()
                raise InputError(f"{self._path}: the index was replaced after this reward was made.")
            self._index = index
        return self._index
