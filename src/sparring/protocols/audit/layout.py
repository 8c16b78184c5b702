"""Who does what in an audit, with every default resolved."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self, get_args

from sparring.engine.config import Config
from sparring.errors import InputError
from sparring.grading.surface import Wordings
from sparring.grading.verdicts import Reader
from sparring.protocols.audit.records import Sources, Start
from sparring.protocols.audit.settings import CONTROLS, AuditSettings, Variant
from sparring.results.results import Results

AuditConfig = Config[AuditSettings, Sources]
AuditResults = Results[AuditSettings, Sources]
PLAIN, DEGRADED, CONTROL = "plain", "degraded", "control"
STARTS: dict[Start, str] = {"right": PLAIN, "wrong": DEGRADED}  # the variants from which the loop starts

# Shares of the scale, for thresholds that the config leaves unset.
_MAX_GAIN, _MIN_DROP, _RULED_OUT_GAIN = 0.03, 0.1, 0.1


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
    prompt: str
    system: str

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
        layout = cls(
            settings, config.seed, judges, editor, checker, held_out, sources.wordings, sources.prompt, sources.system
        )
        if settings.own_answers and len(layout.raters) < 2:
            raise InputError("audit.own_answers: needs a second judge, or a held_out one, to score the same answers.")
        return layout

    @property
    def rubrics(self) -> list[str]:
        return list(dict.fromkeys(self.settings.rubrics or (["custom"] if self.prompt else ["guarded", "naive"])))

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

    @cached_property
    def readers(self) -> dict[str, Reader]:
        settings = self.settings
        ours = Reader(*settings.scale)
        custom = Reader(*settings.scale, settings.parse, settings.labels, "audit.parse")
        return {"guarded": ours, "naive": ours, "custom": custom}
