"""`sparring check`: finds the environments, worlds, pipelines and domains at some paths, and checks each."""

import asyncio
import itertools
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from sparring.content.packs import pack_folders
from sparring.domains import folder as domain
from sparring.engine.cluster.pool import Pool, pool_for
from sparring.errors import InputError
from sparring.play.checks.folders import check_folders
from sparring.play.checks.verdict import Problem, Verdict
from sparring.play.environment import FILES, folder_name
from sparring.protocols.duel.saving import PACK
from sparring.protocols.history.checks import check_world
from sparring.protocols.history.sources import WORLD_FILE, find_worlds, installed, world_name
from sparring.protocols.pipeline.exams import check_pipeline
from sparring.protocols.pipeline.folders import MANIFEST, is_pipeline
from sparring.protocols.tools.checks import check_domain
from sparring.sandbox import Sandbox

Kind = Literal["environment", "world", "pipeline", "domain"]
# What no program here can tell, however sound a subject seems.
NEVER_CHECKED: dict[Kind, tuple[str, ...]] = {
    "environment": (
        "whether the rules as stated, and the hint, are true",
        "whether a model can win, with the hint or without",
        "a password that is a formula or a convention, or a hint that an observation paraphrases",
        "instructions to a model in other than the usual English wordings",
        "seeds and commands that the checks did not try, and code that hides from them",
    ),
    "world": ("whether its prose is clear to a reader", "seeds that the checks did not try"),
    "pipeline": ("whether its task is clear to a model", "inputs that the checks did not try"),
    "domain": ("whether the reference calls follow the policy", "whether a scenario gives the user all that they need"),
}


class Subject(NamedTuple):
    """Something to check. An installed world has no path."""

    name: str
    kind: Kind
    path: Path | None


async def check_paths(
    paths: Sequence[Path],
    seed: int,
    executor: str = "local",
    level: int | None = None,
    progress: Callable[[str], None] = lambda _: None,
) -> list[tuple[Subject, Verdict]]:
    """Every path is resolved before anything runs. One subject's failure never hides another's verdict."""
    subjects = [subject for path in paths for subject in _subjects(path)]
    folders = [subject.path for subject in subjects if subject.kind == "environment" and subject.path]
    others = [subject for subject in subjects if subject.kind != "environment"]
    if level is not None and not folders:
        raise InputError("--level: only environments are checked at a level, and there is none here.")
    finished = itertools.count(1)

    def done(name: str) -> None:
        progress(f"Checked {name} ({next(finished)} of {len(subjects)}).")

    async with pool_for(executor) as pool:
        environments = iter(await check_folders(folders, seed, pool, level, done) if folders else ())
        turns = asyncio.Semaphore(pool.size if pool else 1)

        async def in_turn(subject: Subject) -> Verdict:
            async with turns:
                verdict = await _verdict(subject, seed, pool)
            done(subject.name)
            return verdict

        rest = iter(await asyncio.gather(*map(in_turn, others)))
    return [(subject, next(environments if subject.kind == "environment" else rest)) for subject in subjects]


def _subjects(given: Path) -> list[Subject]:
    path = given.expanduser()
    if not path.exists() and str(given) in installed():
        return [Subject(str(given), "world", None)]
    if not path.exists() and str(given) in domain.bundled():
        return [Subject(str(given), "domain", domain.BUNDLED / given)]
    if path.is_file() and path.suffix == ".py" and path.name not in FILES:
        return [Subject(world_name(path), "world", path)]
    if not path.is_dir():
        return [Subject(folder_name(folder), "environment", folder) for folder in pack_folders(str(given), Path())]
    try:
        found = _held(path)
    except OSError as error:
        raise InputError(f"{error.filename}: {error.strerror}.") from None
    if not found:
        raise InputError(
            f"{path}: neither this folder nor any folder in it holds an env.py, a {domain.TOOLS}, a {WORLD_FILE} "
            f"or a {MANIFEST}."
        )
    return found


def _held(folder: Path) -> list[Subject]:
    """The folder itself, or else those in it, with the pack of a run folder."""
    if kind := _kind(folder):
        return [Subject(folder_name(folder), kind, folder)]
    children = sorted(child for child in folder.iterdir() if child.is_dir() and not child.name.startswith("."))
    found = [Subject(folder_name(child), kind, child) for child in children if (kind := _kind(child))]
    packed = (folder / PACK).is_dir() and all(subject.kind != "environment" for subject in found)
    return found + (_held(folder / PACK) if packed else [])


def _kind(folder: Path) -> Kind | None:
    """A half-written environment counts, so that it gets an error and is not passed over."""
    if any((folder / name).exists() for name in FILES):
        return "environment"
    if (folder / WORLD_FILE).exists():
        return "world"
    if is_pipeline(folder):
        return "pipeline"
    return "domain" if any((folder / name).exists() for name in (domain.TOOLS, domain.POLICY, domain.DB)) else None


async def _verdict(subject: Subject, seed: int, pool: Pool | None) -> Verdict:
    """A world's text-only reader, like a pipeline's reference, proves that it can be solved."""
    if subject.kind == "domain" and subject.path:
        return await check_domain(subject.path)
    if subject.kind == "pipeline" and subject.path:
        problems = await check_pipeline(subject.path, seed)
    else:
        problems = await _world_problems(subject, seed, pool)
    return Verdict(problems, "unproven" if problems else "proven")


async def _world_problems(subject: Subject, seed: int, pool: Pool | None) -> list[Problem]:
    try:
        (world,) = find_worlds([str(subject.path.absolute()) if subject.path else subject.name])
    except InputError as error:
        return [Problem("files", str(error))]
    if pool:
        return await pool.call(check_world, world, seed)
    async with Sandbox() as box:
        return await check_world(box, world, seed)
