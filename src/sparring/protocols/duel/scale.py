"""What can be sized in a duel."""

import itertools
import math
from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import Any, ClassVar

import numpy as np

from sparring.protocols.duel import precision
from sparring.protocols.duel.findings import read_board
from sparring.protocols.duel.history import written_by_each
from sparring.protocols.duel.layout import ENVIRONMENTS, DuelJob, Layout, is_single_turn, open_at_once
from sparring.protocols.duel.loads import typical_turns
from sparring.protocols.duel.records import Play
from sparring.protocols.duel.reviews import AGREEING
from sparring.protocols.duel.settings import STOCK_DOMAINS
from sparring.protocols.scale import GAP, AnyResults, Scale, Sizes
from sparring.stats.intervals import Floats
from sparring.stats.power import Sampling


class DuelScale(Scale):
    keys = ("per_author", "per_domain", "seeds", "precision")
    meanings: ClassVar = {
        "per_author": "environments that each model writes",
        "seeds": "instances of each environment that every solver plays",
        "scouts": "pairs of plays of each environment in the feedback round, over all solvers",
    }
    units = "environments"
    labels: ClassVar = {
        "solve": "a solver's pass rate",
        GAP: "the gap between two solvers",
        "difficulty": "an author's difficulty",
        "lift": "an author's lift",
    }
    rank_only: ClassVar = {"hinted": False, "countermoves": 0, "placebo": False, "audit": False}
    assumption = (
        "Scores are assumed to vary as in a simulation matched to the published duel, where solvers pass about "
        "four plays in five. Nearer to one in two, intervals are wider."
    )

    def ranges(self, job: DuelJob) -> dict[str, range]:
        return {"seeds": range(1, 201)} if job.sources.pack else {"per_author": range(2, 2001), "seeds": range(1, 5)}

    def sizes(self, job: DuelJob) -> Sizes:
        written = {} if job.sources.pack else {"per_author": job.settings.written}
        return written | {"seeds": job.settings.seeds}

    def stated(self, job: DuelJob) -> dict[str, Any]:
        scouts = {"scouts": Layout.of(job).scouts or "all"} if job.settings.rounds else {}
        return {**self.sizes(job), **scouts}

    def fixed_by(self, named: Collection[str]) -> set[str]:
        return {"per_author" if key in ("per_domain", "precision") else key for key in super().fixed_by(named)}

    def changed(self, job: DuelJob, changes: Mapping[str, Any]) -> DuelJob:
        return super().changed(job, {**changes, "per_domain": None} if "per_author" in changes else changes)

    def sampling(self, job: DuelJob) -> dict[str, Sampling]:
        layout, settings = Layout.of(job), job.settings
        if job.sources.pack:
            return precision.expected(settings, len(layout.solvers), len(job.sources.pack), None)
        each = precision.ASSUMED_YIELD * precision.expected_end(settings, len(layout.solvers), len(layout.models))
        return precision.expected(settings, len(layout.solvers), each * len(layout.models), each)

    def assumed(self, job: DuelJob) -> dict[str, Sampling]:
        """A pack, or a run without hints, also shows how much an author's environments differ."""
        return precision.expected(self.changed(job, {"hinted": True}).settings, len(job.config.models), 1, 1)

    def chain(self, job: DuelJob, seats: int) -> Mapping[str, float]:
        """An author's designs in one domain wait for each other, and only so many environments are open at once."""
        layout, settings, pack = Layout.of(job), job.settings, job.sources.pack
        waves = max(1, (len(pack) or settings.written * len(layout.models)) / open_at_once(job, seats))
        laps = 0 if pack else max(waves, math.ceil(settings.written / len(settings.domains or STOCK_DOMAINS)))
        revisions, reviewers = waves * settings.rounds, min(AGREEING, max(1, len(layout.models) - 1))
        return {
            "duel.plan": laps,
            "duel.implement": laps,
            "duel.review": (laps + revisions) * (1 + settings.password_review * reviewers),
            "duel.analyse": revisions,
            "duel.revise": revisions,
            "duel.play": (waves + revisions) * _turns(job),
        }

    def live_stages(self, job: DuelJob) -> Collection[str]:
        writing = ("duel.plan", "duel.implement", "duel.analyse", "duel.revise")
        return writing if is_single_turn(job) else (*writing, "duel.play")

    def as_run(self, results: AnyResults) -> DuelJob:
        journal, job = results.journal, results.job
        return self.changed(job, {"per_author": written_by_each(journal, Layout.of(job)), "precision": None})

    def lengths(self, results: AnyResults) -> dict[tuple[str, str], float]:
        journal, job = results.journal, results.job
        turns = defaultdict(list)
        for play in journal.records(Play, (ENVIRONMENTS,)):
            turns[play.solver].append(len(play.actions))
        return {(solver, "duel.play"): float(np.mean(each)) / _turns(job) for solver, each in turns.items()}

    def observed(self, results: AnyResults, items: Any) -> dict[str, list[Floats]]:
        journal, job = results.journal, results.job
        board = read_board(journal, job)[0]
        solvers = [board.grid.plain[:, column] for column in board.models]
        authors = [board.author(author) for author in board.authors]
        return {
            "solve": solvers,
            GAP: [first - second for first, second in itertools.combinations(solvers, 2)],
            "difficulty": [_over_solvers(grid.plain) for grid in authors],
            "lift": [_over_solvers(grid.second - grid.plain) for grid in authors],
        }


def _over_solvers(plays: Floats) -> Floats:
    """The mean by environment and seed, over the solvers whose plays count."""
    count = (~np.isnan(plays)).sum(axis=1)
    means: Floats = np.nansum(plays, axis=1) / np.where(count, count, np.nan)
    return means


def _turns(job: DuelJob) -> float:
    budgets = [environment.max_turns for environment in job.sources.pack] or [job.settings.max_turns]
    return float(np.mean([typical_turns(budget) for budget in budgets]))


SCALE = DuelScale()
