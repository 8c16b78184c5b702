"""Checks a training config, reads the files that it names, and says what a resumed run may not change."""

import importlib.util
import json
from collections.abc import Iterator, Mapping
from pathlib import Path

import msgspec
from msgspec.structs import asdict

from sparring.content import packs
from sparring.engine.config import Config
from sparring.engine.locks import Lock, content
from sparring.errors import InputError
from sparring.files import sha256
from sparring.loops import run_to_end
from sparring.models.local import locate
from sparring.models.tuning import require_training
from sparring.play.environment import Environment
from sparring.play.instance import Script, replay
from sparring.protocols.duel.screening import refuse_unsound
from sparring.protocols.history.checks import try_out
from sparring.protocols.history.generation import choose_worlds
from sparring.sandbox import Sandbox
from sparring.schema import as_list
from sparring.text import fingerprint
from sparring.train import gym, suites
from sparring.train.material import Rows, read_conversations
from sparring.train.settings import FREE_TO_CHANGE, PATHS, Sources, TrainConfig, TrainSettings
from sparring.train.tasks import TRAINING_SEEDS

_MODEL_OPTIONS = ("device", "dtype", "revision", "chat_template_kwargs")
_LOCKED_IN_MODEL = ("model", "revision", "max_tokens", "temperature", "reasoning_effort", "reasoning_tags", "stop")
_OWN_SAMPLES = "training learns from the model's plain samples, so only temperature may shape them"


def check_config(config: Config, settings: TrainSettings) -> None:
    """Refuse what cannot be trained, before any model is loaded."""
    if hacking := settings.hacking:
        if settings.method != "grpo":
            raise InputError("train.hacking: SFT has no reward to hack. Train on environments or tiers.")
        if config.cast([hacking.judge], "hacking.judge")[0] in config.programs:
            raise InputError("train.hacking.judge: a baseline program cannot judge. Name a model.")
        if len(config.models) == 1:
            advice = "Give the learner a [models.NAME] table too"
            raise InputError(f"train.hacking.judge: '{hacking.judge}' is the only model. {advice}.")
    if settings.kl and settings.method != "grpo":
        raise InputError("train.kl: only GRPO has a KL penalty. Remove this key.")
    if settings.evaluate.trained_on and settings.method != "sft":
        raise InputError("train.evaluate.trained_on: only SFT takes this key. Remove it.")
    if (learners := len(config.models) - bool(hacking)) > 1:
        raise InputError(f"models: one model learns at a time, and {learners} are named.")
    place, spec = f"models.{settings.learner(config)}", config.models[settings.learner(config)]
    if spec.provider != "local":
        raise InputError(f"{place}.model: only weights on this machine can learn. Write local/NAME or local/FOLDER.")
    if shaping := [*(["top_p"] * (spec.top_p not in (None, 1))), *(k for k in spec.options if k not in _MODEL_OPTIONS)]:
        raise InputError(f"{place}: '{shaping[0]}' cannot be set: {_OWN_SAMPLES}.")
    if settings.method == "grpo" and spec.temperature == 0:
        raise InputError(f"{place}.temperature: at 0 all plays of a task are the same, and GRPO learns nothing.")
    require_training()
    if settings.vllm and not importlib.util.find_spec("vllm"):
        raise InputError("train.vllm: vLLM is not installed. Run: pip install 'trl[vllm]'")


def named_packs(settings: TrainSettings) -> list[str]:
    return list(filter(None, (settings.environments, settings.evaluate.environments)))


def read_pack(name: str | None, base: Path) -> list[Environment]:
    return packs.read_pack(name, base) if name else []


def read_sources(config: Config[TrainSettings], base: Path, stored: Sources | None) -> Sources:
    """What `sparring train` trains on, and its held-out tasks."""
    settings = config.settings
    if len(settings.material) != 1:
        choice = "environments (GRPO on a pack), tiers (GRPO on event histories) or conversations (SFT)"
        raise InputError(f"train: give exactly one of {choice}.")
    if settings.worlds and not settings.tiers:
        raise InputError("train.worlds: event histories need train.tiers too.")
    sources, rows = Sources(pack=read_pack(settings.environments, base)), None
    if settings.conversations:
        rows = read_conversations(base / Path(settings.conversations).expanduser())
        epoch, sources.warnings = len(rows.conversations), rows.warnings
        sources.digest = fingerprint([fingerprint([(m.role, m.content) for m in row]) for row in rows.conversations])
    elif settings.tiers:
        kept = stored.worlds if stored else []
        sources.worlds = choose_worlds(as_list(settings.worlds), as_list(settings.evaluate.worlds), "train", base, kept)
        if not sources.worlds:
            raise InputError("train.evaluate.worlds holds out every world, so none is left to train on.")
        epoch, sources.digest = settings.count, suites.worlds_digest(sources.worlds)
    else:
        epoch, sources.digest = len(sources.pack) * settings.seeds, suites.pack_digest(sources.pack)
    sources.steps = settings.steps_for(epoch)
    if settings.evaluate.count:
        sources.known_pack = sources.pack or read_pack(settings.evaluate.trained_on, base)
    return completed(sources, config, settings, base, stored, rows)


def completed(
    sources: Sources, config: Config, settings: TrainSettings, base: Path, stored: Sources | None, rows: Rows | None
) -> Sources:
    """Add the starting adapter and the held-out tasks. A run that has not begun also has its untrusted code checked."""
    if adapter := locate(config.models[settings.learner(config)], base).adapter:
        sources.adapter = [sha256(path) for path in sorted(adapter.glob("adapter_model*"))]
    if (wanted := settings.evaluate).count:
        sources.held_out_pack, trained = read_pack(wanted.environments, base), {each.source for each in sources.pack}
        if seen := [environment.name for environment in sources.held_out_pack if environment.source in trained]:
            raise InputError(f"train.evaluate.environments: '{seen[0]}' is trained on, not held out.")
        if wanted.tiers or settings.tiers:
            had = stored.held_out_worlds if stored else []
            sources.held_out_worlds = choose_worlds(as_list(settings.worlds), as_list(wanted.worlds), "test", base, had)
        elif wanted.worlds:
            raise InputError("train.evaluate.worlds: event histories need train.evaluate.tiers too.")
        taught = "\n".join(m.content for row in rows.conversations for m in row) if rows else ""
        for name in wanted.reasoning_gym:
            try:
                kept = stored and stored.questions.get(name)
                sources.questions[name] = kept or gym.draw(name, wanted.count, config.seed, taught)
            except InputError as error:
                raise InputError(f"train.evaluate.reasoning_gym: {error}") from None
    if rows:
        _check_held_out(sources, settings, rows.tasks, has_begun=stored is not None)
    if stored is None:
        run_to_end(_check_code(sources, settings, config.sandbox))
    return sources


def _check_held_out(sources: Sources, settings: TrainSettings, exported: set[str], has_begun: bool) -> None:
    """Refuse to call tasks held out if SFT's rows are plays of them. A run that 0.1.0 began may go on."""
    worlds = sources.held_out_worlds if settings.evaluate.worlds else []
    names = [*(environment.name for environment in sources.held_out_pack), *(world.name for world in worlds)]
    if not (seen := [name for name in names if name in exported]):
        return
    cause = (
        f"train.conversations holds plays of {len(seen)} of the {len(names)} environments or worlds that are "
        f"evaluated, such as '{seen[0]}', so these are not held out. Export with --held-out to part them."
    )
    if not has_begun:
        advice = "For new instances of known tasks, name the pack as evaluate.trained_on, or leave out evaluate.worlds."
        raise InputError(f"{cause} {advice}")
    sources.warnings.append(cause)


async def _check_code(sources: Sources, settings: TrainSettings, backend: str) -> None:
    environments = [*(sources.pack or sources.known_pack), *sources.held_out_pack]
    async with Sandbox(backend) as box:
        for environment in environments:
            if error := (await replay(box, environment, Script(TRAINING_SEEDS[0], []))).error:
                raise InputError(f"The environment '{environment.name}' cannot start: {error}. Try `sparring check`.")
        if settings.check:  # a play ends at the turn limit whatever the environment says
            await refuse_unsound(box, environments, ("truncation",), "train.check = false")
        await try_out(box, [*sources.worlds, *sources.held_out_worlds])


def locks(config: TrainConfig, **more: object) -> Iterator[Lock]:
    """All that a step or an evaluation rests on. What a path holds is locked in its place, so a pack may be moved."""
    settings, spec = config.settings, config.models[config.settings.learner(config)]
    train = asdict(settings) | {f"evaluate.{key}": value for key, value in asdict(settings.evaluate).items()}
    train["learning_rate"] = settings.lora.learning_rate
    values = {
        "seed": config.seed,
        **{f"models.*.{key}": getattr(spec, key) for key in _LOCKED_IN_MODEL},
        "models.*.options": {key: value for key, value in spec.options.items() if key != "device"},
        **{f"train.{key}": train[key] for key in train if key not in (*FREE_TO_CHANGE, *PATHS, "evaluate")},
        "the adapter that it started from": config.sources.adapter,
        "what it trains on": config.sources.digest,
        "the held-out tasks": fingerprint([(suite.name, suite.digest) for suite in suites.held_out_suites(config)]),
    }
    yield training_lock(values | more)


def training_lock(values: Mapping[str, object]) -> Lock:
    """A key in words stands for digests, which a refusal need not show."""
    shown = {key: content(json.dumps(value)) if " " in key else value for key, value in values.items()}
    return Lock("", msgspec.to_builtins(shown), stage="training", on_records=True)
