"""A run's admitted environments as a pack, chosen by how a learner did on them."""

from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import NamedTuple

import msgspec

from sparring.errors import InputError
from sparring.export.lines import write_lines
from sparring.export.request import Export, Options
from sparring.outputs import many_files
from sparring.play.environment import Environment, environment_folders, read_environment, write_environment
from sparring.protocols.duel.layout import Layout
from sparring.protocols.duel.measures import CHANGES
from sparring.protocols.duel.saving import PACK
from sparring.protocols.duel.scores import Plays
from sparring.text import slug

INDEX = "environments.jsonl"
_ROUNDING = 9  # so that 3 of 10 less 1 of 10 is not under a lift of 0.2


class Measured(NamedTuple):
    """The learner's unhinted pass rate over so many `plays`, and its lift over complete pairs."""

    environment: Environment
    pass_rate: float | None = None
    lift: float | None = None
    plays: int = 0


def export_environments(export: Export) -> int:
    """A pack, or with a held-out share the packs train/ and test/. Returns the number of environments."""
    options, protocol = export.options, export.config.protocol
    if protocol not in ("duel", "author"):
        raise InputError(
            f"{export.journal.folder}: this '{protocol}' run holds no environments. Those of duel and author do."
        )
    if export.out.suffix.lower() in (".jsonl", ".json", ".csv") and not export.out.is_dir():
        raise InputError(f"{export.out}: a pack is a folder. Name one with --out.")
    filtered = {"min_pass", "max_pass", "min_lift"} & set(options.given)
    if protocol == "author" and (filtered or options.model):
        raise InputError(f"{export.journal.folder}: nobody has played this pack. Run a duel on it, and export that.")
    if options.min_lift is not None and not export.config.settings.hinted:
        raise InputError(f"--min-lift: {export.journal.folder} has no hinted plays, since duel.hinted is false.")
    if filtered and export.config.settings.adaptive:
        raise InputError(f"{export.journal.folder}: adaptive play evens out pass rates. Filter a duel at one level.")
    found = _admitted(export)
    kept = [each for each in found if _is_wanted(each, options)]
    if not kept:
        raise export.nothing(f"no admitted environment{f' that passes the filters, of {len(found)}' * bool(found)}")
    by_program = protocol == "duel" and any(player in export.config.programs for player in _learners(export))
    splits = ["test" if options.holds_out(each.environment.name) else "train" for each in kept]
    with many_files(export.out, "environments") as folder:
        rows = []
        for (environment, *measures), split in zip(kept, splits, strict=True):
            path = f"{split}/" * (options.held_out is not None) + _folder_name(environment.name)
            write_environment(folder / path, environment)
            row = {"path": path, "split": split, **dict(zip(Measured._fields[1:], measures, strict=True))}
            rows.append(row | {"by_program": by_program} | msgspec.structs.asdict(environment))
        write_lines(folder / INDEX, rows)
    counts = {"train": splits.count("train"), "test": splits.count("test")}
    export.details["counts"] = counts | {"filtered_out": len(found) - len(kept)}
    if options.held_out is not None:
        export.warnings += [f"No environment fell to {split}/." for split, count in counts.items() if not count]
    if filtered and by_program:
        export.warnings.append("The filters rest on plays of built-in programs, which say nothing about any model.")
    return len(kept)


def admitted_environments(export: Export) -> list[Environment]:
    return [each.environment for each in _admitted(export)]


def _admitted(export: Export) -> list[Measured]:
    return list(_played(export) if export.config.protocol == "duel" else _written(export))


def _learners(export: Export) -> list[str]:
    """The models that were named, or else all language models, or else all programs."""
    return list(export.players if export.options.model else Layout.of(export.config).players or export.players)


def _played(export: Export) -> Iterator[Measured]:
    """The versions that the run's scores rest on, and the plays that count in them."""
    plays, learners = Plays(export.results), {export.config.names[player] for player in _learners(export)}
    played = plays.played.by("environment")
    for story in plays.admitted:
        scores = [score for score in played.get(story.name, ()) if score.model in learners and score.value is not None]
        passes = [score.value or 0 for score in scores]
        changes = [CHANGES[score.tags["hint"]] for score in scores if "hint" in score.tags]
        environment = msgspec.structs.replace(story.rounds[story.standing].environment, author=story.author)
        yield Measured(environment, _mean(passes), _mean(changes), len(scores))


def _written(export: Export) -> Iterator[Measured]:
    pack = export.journal.folder / PACK
    if pack.is_dir() and any(pack.iterdir()):
        yield from (Measured(read_environment(folder)) for folder in environment_folders(pack))


def _mean(values: Sequence[float]) -> float | None:
    return round(fmean(values), _ROUNDING) if values else None


def _is_wanted(measured: Measured, options: Options) -> bool:
    """One that the learner has not played passes no filter."""
    rate, lift = measured.pass_rate, measured.lift
    return (
        (options.min_pass is None or (rate is not None and rate >= options.min_pass))
        and (options.max_pass is None or (rate is not None and rate <= options.max_pass))
        and (options.min_lift is None or (lift is not None and lift >= options.min_lift))
    )


def _folder_name(name: str) -> str:
    """A journal may be someone else's, so a name in it is not trusted as a path."""
    return slug(name) if "/" in name or name.startswith(".") else name
