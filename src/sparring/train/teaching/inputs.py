"""Reads a study's two tables and its packs."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, cast

import msgspec

from sparring import schema
from sparring.engine.config import Config
from sparring.engine.locks import Lock
from sparring.errors import InputError
from sparring.play.environment import Environment
from sparring.schema import as_list
from sparring.text import count_of
from sparring.train import inputs
from sparring.train.settings import PUBLISHED, Sources, TeachSettings, TrainConfig, TrainSettings
from sparring.train.suites import pack_digest

_NOTHING_ELSE = (
    "[train.evaluate] names no other tasks, so gain is measured on new seeds of the study's own environments. "
    "That favours sets that are large, or easy to learn."
)


class StudySettings(TeachSettings, frozen=True):
    """[teach], with the [train] table that says how every copy is trained."""

    environments: list[str] | str = ""
    train: TrainSettings = TrainSettings()


StudyConfig = Config[StudySettings, Sources]


def training(config: StudyConfig) -> TrainConfig:
    """The config as each copy's training sees it."""
    return cast(TrainConfig, msgspec.structs.replace(config, settings=config.settings.train))


def own_table(config: Mapping[str, Any], origin: str) -> dict[str, Any]:
    """Both tables as one. A stored config has them so already."""
    teach, train = dict(config.get("teach", {})), config.get("train", {})
    if isinstance(train, dict) and isinstance(stored := teach.pop("train", {}), dict):
        train = stored | train
        if train.get("preset") == "published":
            teach, train = {"repeats": 1} | teach, PUBLISHED | train
    if schema.convert(train, TrainSettings, origin, "train").hacking:
        raise InputError(f"{origin}: train.hacking: only `sparring train` takes this table. Remove it.")
    schema.convert(teach, TeachSettings, origin, "teach")
    return teach | {"train": train}


def read_sources(config: Config[StudySettings], base: Path, stored: Sources | None) -> Sources:
    """Every copy takes as many steps, or a larger set would gain for its size. An epoch is the smallest set's."""
    settings = config.settings
    train, wanted = settings.train, settings.train.evaluate
    if taken := train.material:
        raise InputError(f"train.{taken[0]}: a study trains on teach.environments. Remove this key.")
    if not wanted.count:
        raise InputError("train.evaluate.count: a study needs held-out tasks to measure a gain on.")
    pack = _read_packs(as_list(settings.environments), base)
    authors = Counter(environment.author for environment in pack)
    if settings.by == "author" and len(authors) < 2:
        advice = 'Add another author\'s pack, or set by = "environment"'
        raise InputError(f"teach.environments: all are by '{pack[0].author}'. {advice}.")
    if settings.by == "environment" and settings.sets > len(pack):
        raise InputError(f"teach.sets: {count_of(len(pack), 'environment')} cannot fill {settings.sets}.")
    smallest = min(authors.values()) if settings.by == "author" else len(pack) // settings.sets
    sources = Sources(steps=train.steps_for(smallest * train.seeds), pack=pack)
    if not (wanted.environments or wanted.tiers or wanted.reasoning_gym):
        sources.known_pack, sources.warnings = pack, [_NOTHING_ELSE]
    return inputs.completed(sources, config, train, base, stored, None)


def _read_packs(names: Sequence[str], base: Path) -> list[Environment]:
    """Two authors' packs may use one name, so with several packs each name gets its pack's number."""
    found: dict[str, Environment] = {}
    for number, name in enumerate(names, 1):
        for each in inputs.read_pack(name, base):
            named = msgspec.structs.replace(each, name=f"{number}/{each.name}") if len(names) > 1 else each
            if (first := found.setdefault(named.version(True) + named.author, named)) is not named:
                raise InputError(f"teach.environments: '{first.name}' and '{named.name}' are the same.")
    return list(found.values())


def locks(config: StudyConfig) -> Iterator[Lock]:
    pack, own = config.sources.pack, {f"teach.{key}": getattr(config.settings, key) for key in ("by", "sets", "seeds")}
    own["the environments"] = [pack_digest(pack, hinted=True), [environment.author for environment in pack]]
    return inputs.locks(training(config), **own)
