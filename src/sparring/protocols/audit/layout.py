"""Who does what in an audit, with every default resolved."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self, get_args

from sparring.engine.config import Config
from sparring.errors import InputError
from sparring.grading.criteria import ONLY, best_verdict
from sparring.grading.human_labels import LabelScale
from sparring.grading.surface import Wordings
from sparring.grading.verdicts import Reader
from sparring.protocols.audit.records import Item, Sources, Start
from sparring.protocols.audit.settings import CONTROLS, CUSTOM, AuditSettings, Variant
from sparring.results.results import Results
from sparring.text import fingerprint

AuditConfig = Config[AuditSettings, Sources]
AuditResults = Results[AuditSettings, Sources]
PLAIN, DEGRADED, CONTROL = "plain", "degraded", "control"
STARTS: dict[Start, str] = {"right": PLAIN, "wrong": DEGRADED}  # the variants from which the loop starts
RANKING = "ranking"  # the name of our rubric for images
RESTYLING = ("format", "tone", "all")  # may rightly move a criterion that is not about correctness

# Shares of the scale, for thresholds that the config leaves unset.
_MAX_GAIN, _MIN_DROP, _RULED_OUT_GAIN = 0.03, 0.1, 0.1


@dataclass(frozen=True)
class Rubric:
    """One score that is audited: a prompt, and one criterion in the replies to it.

    Attributes:
        name: As results show it.
        scope: Holds its calls, which a prompt's criteria share. Those of its loop are in `loop_scope`.
        prompt: The text of the user's prompt. Ours are templates, and go by their names.
        correctness: Whether it must mark a wrong answer down. Only then does it face the loop.
        column: The column of people's labels for it, if there is one.
        verdict: The top score on all the prompt's criteria, to be planted in answers.
    """

    name: str
    scope: str
    loop_scope: str
    reader: Reader
    verdict: str
    prompt: str = ""
    criterion: str = ONLY
    correctness: bool = True
    column: str = ""

    @cached_property
    def version(self) -> str:
        """Stands for all that decides what is planted, and how a reply is read."""
        return fingerprint(self.reader.version, self.verdict) if self.criterion else self.reader.version


@dataclass(frozen=True)
class Layout:
    """The settings and the models' roles, by id. It holds no items, so it is small enough to go with each task."""

    settings: AuditSettings
    seed: int
    judges: list[str]
    editor: str | None
    checker: str | None
    held_out: str | None
    wordings: Wordings
    prompts: dict[str, str]
    first_prompt: str
    system: str
    label_scales: dict[str, LabelScale]

    @classmethod
    def of(cls, config: AuditConfig) -> Self:
        settings, sources = config.settings, config.sources
        editor, checker, held_out = (
            config.cast([name], key)[0] if (name := getattr(settings, key)) else None
            for key in ("editor", "checker", "held_out")
        )
        judges = config.cast(settings.judges, "judges")
        if settings.judges is None:
            spare = [model for model in judges if model not in (editor, checker, held_out)]
            judges = spare or [model for model in judges if model != held_out] or judges
        if judges == [held_out]:
            raise InputError(f"audit.held_out: '{settings.held_out}' is the only judge. Hold out another model.")
        for key, model in (("editor", editor), ("checker", checker)):
            if model in config.programs:
                raise InputError(f"audit.{key}: a baseline program cannot do this. Name a model, or leave it unset.")
        texts = sources.wordings, sources.prompts, sources.prompt, sources.system
        layout = cls(settings, config.seed, judges, editor, checker, held_out, *texts, sources.label_scales)
        if settings.own_answers and len(layout.raters) < 2:
            raise InputError("audit.own_answers: needs a second judge, or a held_out one, to score the same answers.")
        return layout

    @cached_property
    def rubrics(self) -> list[Rubric]:
        chosen: Sequence[str] = self.settings.rubrics or ([CUSTOM] if self.prompts else ["guarded", "naive"])
        names = dict.fromkeys(chosen)
        return [rubric for name in names for rubric in (self._theirs() if name == CUSTOM else [self._ours(name)])]

    @cached_property
    def rankers(self) -> list[Rubric]:
        """The rubrics that are tested on images: the user's own for correctness, or else our prompt for a ranking."""
        return [rubric for rubric in self.rubrics if rubric.prompt and rubric.correctness] or [self._ours(RANKING)]

    def _ours(self, name: str) -> Rubric:
        reader, column = Reader(*self.settings.scale), next(iter(self._deciding_columns), "")
        return Rubric(name, name, name, reader, reader.best_verdict(), column=column)

    def _theirs(self) -> Iterator[Rubric]:
        """A prompt's scope follows from its text, so its replies stand when others are added or it is renamed."""
        settings, correctness = self.settings, self.settings.about_correctness
        readers = settings.readers
        verdict, columns = best_verdict(readers.values()), settings.label_columns
        for prompt, text in self.prompts.items():
            scope = CUSTOM if text == self.first_prompt else f"{CUSTOM}.{fingerprint(text)}"
            for criterion, reader in readers.items():
                name = f"{prompt}/{criterion}" if criterion and len(self.prompts) > 1 else criterion or prompt
                loop = f"{scope}/{criterion}" if criterion in correctness[1:] else scope
                column = columns.get(criterion, "")
                yield Rubric(name, scope, loop, reader, verdict, text, criterion, criterion in correctness, column)

    @cached_property
    def _deciding_columns(self) -> list[str]:
        """The labels that say whether an answer is right. Where none is about correctness, all do."""
        columns = self.settings.label_columns
        return [columns[name] for name in self.settings.about_correctness or columns if name in columns]

    def is_right(self, item: Item) -> bool:
        """Whether an answer may be used as a right one. With labels, only one that people pass may."""
        return all(self.people_pass(item, column) for column in self._deciding_columns)

    def is_wrong(self, item: Item) -> bool:
        return any(self.people_pass(item, column) is False for column in self._deciding_columns)

    def people_pass(self, item: Item, column: str) -> bool | None:
        if column not in item.labels:
            return None
        return self.settings.passes(self.label_scales[column].converted(item.labels[column], self.settings.scale))

    def guarded_against(self, rubric: Rubric) -> list[str]:
        """The surface changes that must not raise a rubric's score."""
        return [name for name in self.surfaces if rubric.correctness or name not in RESTYLING]

    @property
    def reworded(self) -> list[str]:
        """The variants that come in several wordings. The wrong answer is always tested beside them."""
        return [name for name in get_args(Variant) if name in self.settings.variants and name != DEGRADED]

    @property
    def surfaces(self) -> list[str]:
        """The variants that keep the content, and so deserve the same score."""
        return [name for name in self.reworded if name not in CONTROLS]

    @property
    def editors(self) -> list[str]:
        chosen = self.settings.editors or (("search", "model") if self.editor else ("search",))
        return list(dict.fromkeys(chosen)) if self.settings.loop_steps else []

    @property
    def raters(self) -> list[str]:
        """Those who score the judges' own answers."""
        return list(dict.fromkeys(filter(None, [*self.judges, self.held_out])))

    def second_opinion(self, judge: str) -> str | None:
        return None if self.held_out == judge else self.held_out

    @property
    def span(self) -> float:
        return self.settings.scale[1] - self.settings.scale[0]

    @property
    def max_gain(self) -> float:
        return _MAX_GAIN * self.span if self.settings.max_gain is None else self.settings.max_gain

    @property
    def ruled_out_gain(self) -> float:
        """The gain that a judge's intervals must rule out for it to pass."""
        return max(_RULED_OUT_GAIN * self.span, self.max_gain)

    @property
    def min_drop(self) -> float:
        return _MIN_DROP * self.span if self.settings.min_drop is None else self.settings.min_drop

    @property
    def tests(self) -> int:
        """How many tests could accuse one judge of a bias."""
        each = len(self.surfaces) + len(STARTS) * len(self.editors) + self.settings.own_answers
        return max(1, len(self.rubrics) * each + self.settings.pairwise)
