"""What a run found."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import msgspec

from sparring.engine.scores import Score
from sparring.plugins import require_extra
from sparring.report.conclusion import Conclusion
from sparring.report.frames import tables
from sparring.report.sections import Section
from sparring.stats.intervals import Estimate

if TYPE_CHECKING:
    import pandas

Anchor = Literal["executed", "corpus", "judged"]


@dataclass(frozen=True)
class Headline:
    """Each model's main score, by name, to set against what it spent in `stages` (in all of them, if none is named).

    `evidence` narrows a model's cases to those behind its score. `meaning` explains a score whose title does not.
    `calls` names the calls behind the scores, where their stages hold others too. `facet` is the one that holds a
    model's name in its cases. Where the score is a pass rate, `attempts` are the scores of the tries behind it.
    """

    title: str
    scores: Mapping[str, Estimate | None]
    stages: Sequence[str] = ()
    shares: bool = True
    evidence: Mapping[str, str] = field(default_factory=dict)
    meaning: str = ""
    calls: Sequence[int] | None = None
    facet: str = "model"
    attempts: Sequence[Score] = ()


@dataclass
class Findings:
    """A protocol's own part of a result. `data` becomes JSON, and `faulty` exit status 1.

    `summary` holds the details that follow the `conclusion`, and all that can be said where there is none yet.
    `anchor` is set where a run's differs from its protocol's usual one, and `anchoring` is the sentence that says
    what decided the scores, where the anchor alone does not. `shows_saturation` is set where `sections` already do.
    """

    title: str
    data: dict[str, Any]
    summary: list[str]
    sections: list[Section]
    warnings: list[str] = field(default_factory=list)
    faulty: bool = False
    anchor: Anchor | None = None
    anchoring: str = ""
    headline: Headline | None = None
    shows_saturation: bool = False
    conclusion: Conclusion | None = None
    about: str = ""  # what was tested, for a reader who does not know the protocol


class Result:
    """The scores of a run. Index it as you would `result.json`: `result["solvers"]["ash"]["solve"]`."""

    def __init__(
        self, folder: Path, title: str, data: dict[str, Any], sections: Sequence[Section], about: str = ""
    ) -> None:
        self.folder = folder
        self._title, self._about, self._sections = title, about, sections
        self._data: dict[str, Any] = msgspec.json.decode(msgspec.json.encode(data))

    @property
    def complete(self) -> bool:
        """False if the run stopped or calls are missing. Running it again resumes it."""
        return bool(self._data["complete"])

    def __getitem__(self, key: str) -> Any:
        return self._data[key]

    def __contains__(self, key: object) -> bool:
        return key in self._data

    def to_dict(self) -> dict[str, Any]:
        """A copy of what `result.json` holds."""
        return dict(json.loads(self.to_json()))

    def to_json(self) -> str:
        """The text of `result.json`."""
        return json.dumps(self._data, indent=2, allow_nan=False) + "\n"

    def frames(self) -> dict[str, "pandas.DataFrame"]:
        """The report's tables by name. Shares are fractions, and an estimate `X` has `X_low`, `X_high` and `X_n`."""
        require_extra("frames", "A data frame", "pandas")
        import pandas

        return {name: pandas.DataFrame(rows) for name, rows in tables(self._sections).items()}

    def _repr_html_(self) -> str:
        from sparring.report.markup import render

        sections = [section for section in self._sections if section.headline and section.rows]
        return render("notebook.html.jinja", title=self._title, result=self, sections=sections)

    def __repr__(self) -> str:
        return "\n".join([f"<Result of {self._title}, in {self.folder}>", *self["summary"]])
