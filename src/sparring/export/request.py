"""What the user asked an export for, and what it gave."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sparring.errors import InputError
from sparring.results.results import Results
from sparring.runner.stored import StoredRun
from sparring.text import derive_seed

_STEPS = 10**6


@dataclass(frozen=True)
class Options:
    """Each is the flag of that name. Those that are left out choose everything."""

    model: tuple[str, ...] = ()
    held_out: float | None = None
    reasoning: bool | None = None
    min_pass: float | None = None
    max_pass: float | None = None
    min_lift: float | None = None
    seeds: int | None = None

    def __post_init__(self) -> None:
        for name, least in (("held_out", 0), ("min_pass", 0), ("max_pass", 0), ("min_lift", -1)):
            if (value := getattr(self, name)) is not None and not least <= value <= 1:
                raise InputError(f"{flag(name)} {value:g}: expected a share from {least} to 1, such as 0.2.")
        if self.seeds is not None and self.seeds < 1:
            raise InputError(f"--seeds {self.seeds}: expected a positive whole number.")
        if self.min_pass is not None and self.max_pass is not None and self.min_pass > self.max_pass:
            raise InputError(f"--min-pass {self.min_pass:g} is above --max-pass {self.max_pass:g}.")

    @property
    def given(self) -> list[str]:
        return [name for name, value in vars(self).items() if value not in (None, ())]

    def holds_out(self, task: str) -> bool:
        """By its name alone, so that no task changes sides as a run grows, is revised or is filtered."""
        return derive_seed("held out", task) % _STEPS < (self.held_out or 0) * _STEPS


def flag(option: str) -> str:
    return f"--{option.replace('_', '-')}"


@dataclass
class Export:
    """One export under way. Writers add to `warnings`, and to `details`, which the JSON shows."""

    run: StoredRun
    results: Results[Any, Any]
    format: str
    out: Path
    options: Options
    details: dict[str, Any] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.journal, self.protocol, self.config, _ = self.run

    @property
    def players(self) -> dict[str, str]:
        """The name of each chosen model, by its id."""
        chosen = self.options.model
        return {player: name for player, name in self.config.names.items() if name in chosen or not chosen}

    def nothing(self, why: str) -> InputError:
        return InputError(f"{self.journal.folder}: holds {why}, so nothing was written.")
