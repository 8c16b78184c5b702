"""From a config to all that a training run needs, with every mistake found before the model is loaded."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec

from sparring import schema
from sparring.engine.config import Config
from sparring.engine.prompts import Prompts, read_templates
from sparring.errors import InputError
from sparring.files import sha256
from sparring.models.local import locate
from sparring.models.provider import RunInfo, connect
from sparring.models.spec import ModelSpec
from sparring.models.tuning import require_training
from sparring.play.environment import Environment
from sparring.protocols import duel
from sparring.protocols.history.generation import choose_worlds
from sparring.protocols.history.sources import WorldSource
from sparring.runner.arguments import Arguments, RawConfig
from sparring.text import fingerprint
from sparring.train import gym, material, suites
from sparring.train.folder import Manifest, check_unchanged, stored_manifest
from sparring.train.hacking_judge import part_from_judge
from sparring.train.material import Conversation, Material
from sparring.train.sampling import check_vllm, temperature_of
from sparring.train.settings import FREE_TO_CHANGE, PUBLISHED, TrainSettings, listed
from sparring.train.suites import Suite

_PATHS = (
    "train.environments",
    "train.conversations",
    "train.evaluate.environments",
    "train.evaluate.trained_on",
    "teach.environments",
)
_MODEL_OPTIONS = ("device", "dtype", "revision", "chat_template_kwargs")
_OWN_SAMPLES = "training learns from the model's plain samples, so only temperature may shape them"


@dataclass
class Setup:
    """A valid config, whose paths start from `base`. `environments` and `worlds` are the untrusted code it names."""

    folder: Path
    base: Path
    origin: str
    config: Config
    settings: TrainSettings
    manifest: Manifest
    stored: Manifest | None
    environments: list[Environment] = field(default_factory=list)
    worlds: list[WorldSource] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    judging: Config | None = None  # with the judge of [train.hacking] as its only model

    @property
    def name(self) -> str:
        return next(iter(self.config.models))

    @property
    def spec(self) -> ModelSpec:
        return self.config.models[self.name]

    def pin(self, more: dict[str, Any]) -> None:
        """Settle what the run's work rests on, and refuse a folder whose work rests on anything else."""
        model = msgspec.structs.asdict(self.spec)
        named = ("model", "revision", "max_tokens", "temperature", "reasoning_effort", "options", "reasoning_tags")
        train = msgspec.structs.asdict(self.settings) | {"learning_rate": self.settings.lora.learning_rate}
        evaluate = msgspec.structs.asdict(self.settings.evaluate)
        model["options"] = {key: value for key, value in self.spec.without_secrets().options.items() if key != "device"}
        pins = {
            "seed": self.config.seed,
            **{f"models.*.{key}": model[key] for key in (*named, "stop")},
            "the adapter that it started from": _adapter_digest(locate(self.spec, self.base).adapter),
            **{f"train.{key}": value for key, value in train.items() if key not in (*FREE_TO_CHANGE, "evaluate")},
            **{f"train.evaluate.{key}": value for key, value in evaluate.items()},
            "the judge": self.judging and [spec.without_secrets().locked() for spec in self.judging.models.values()],
            **more,
        }
        # What a path holds is pinned in its place, so a pack may be moved.
        self.manifest.pins = msgspec.json.decode(msgspec.json.encode({k: pins[k] for k in pins if k not in _PATHS}))
        if self.stored:
            check_unchanged(self.folder, self.stored.pins, self.manifest.pins)


@dataclass(frozen=True)
class Plan:
    """One adapter to train. `seed` decides its tasks and its samples."""

    setup: Setup
    folder: Path
    seed: int
    material: Material[Any]
    steps: int
    suites: Sequence[Suite]

    @property
    def work(self) -> dict[str, int]:
        """What the whole run takes."""
        settings = self.setup.settings
        items = self.steps * settings.batch
        trained = {"conversations": items} if settings.method == "sft" else {"training_plays": items * settings.group}
        trained |= {"judge_calls": items * settings.group} if settings.hacking else {}
        return {"steps": self.steps, **trained, "evaluation_plays": 2 * sum(len(suite.tasks) for suite in self.suites)}


def read_order(order: Arguments) -> tuple[Setup, dict[str, Any]]:
    """What `train` and `teach` share, and the table of the command itself."""
    raw = RawConfig() if order.config is None else RawConfig.read(order.config)
    raw.add_models(order.models, None)
    for assignment in order.overrides:
        raw.override(assignment, _PATHS)
    origin = raw.origin
    if not raw.table.get("models"):
        example = 'a [models.NAME] table with model = "local/Qwen/Qwen3-4B"'
        raise InputError(f"{origin}: no model is named. Give {example}. `sparring init {order.protocol}` writes one.")
    config = raw.validated("train")
    preset = PUBLISHED if config.settings.get("preset") == "published" else {}
    settings = schema.convert(preset | config.settings, TrainSettings, origin, "train")
    if settings.hacking and order.protocol != "train":
        raise InputError(f"{origin}: train.hacking: only `sparring train` takes this table. Remove it.")
    config, judging = part_from_judge(config, settings, raw)
    if settings.evaluate.trained_on and settings.method != "sft":
        raise InputError(f"{origin}: train.evaluate.trained_on: only SFT takes this key. Remove it.")
    _check_model(config, settings, raw)
    check_vllm(settings, origin)
    stored = stored_manifest(order.folder, order.protocol)
    manifest = Manifest(order.protocol, prompts=stored.prompts if stored else read_prompts())
    setup = Setup(order.folder, raw.base, origin, config, settings, manifest, stored, judging=judging)
    return setup, raw.table.get(order.protocol, {})


def plan_training(order: Arguments) -> Plan:
    setup, _ = read_order(order)
    settings, seed = setup.settings, setup.config.seed
    if len(settings.sources) != 1:
        choice = "environments (GRPO on a pack), tiers (GRPO on event histories) or conversations (SFT)"
        raise InputError(f"{setup.origin}: train: give exactly one of {choice}.")
    if settings.worlds and not settings.tiers:
        raise InputError(f"{setup.origin}: train.worlds: event histories need train.tiers too.")
    pack: list[Environment] = []
    rows = material.Rows([], set(), [])
    taught: Material[Any]
    if settings.environments:
        setup.environments += (pack := material.read_pack(settings.environments, setup.base))
        taught = material.from_pack(pack, settings.seeds, seed)
    elif settings.tiers:
        worlds = material.training_worlds(listed(settings.worlds), listed(settings.evaluate.worlds), setup.base)
        setup.worlds += worlds
        taught = material.from_histories(worlds, settings.tiers, settings.count, seed)
    else:
        path = setup.base / Path(settings.conversations or "").expanduser()
        rows = material.read_conversations(path)
        setup.warnings += rows.warnings
        taught = material.from_conversations(rows.conversations, seed)
    held_out = list(held_out_suites(setup, pack, rows.conversations))
    _check_held_out(setup, rows.tasks)
    if settings.evaluate.trained_on:
        setup.environments += (pack := material.read_pack(settings.evaluate.trained_on, setup.base))
    if pack and settings.evaluate.count:
        held_out.insert(0, suites.new_seeds(pack, settings.evaluate.count, seed))
    setup.pin({"what it trains on": taught.digest, **suite_pins(held_out)})
    return Plan(setup, setup.folder, seed, taught, steps_for(settings, taught.size), held_out)


def _check_held_out(setup: Setup, exported: set[str]) -> None:
    """Refuse to call tasks held out if SFT's rows are plays of them. A run that 0.1.0 began may go on."""
    worlds = setup.worlds if setup.settings.evaluate.worlds else []
    names = [*(environment.name for environment in setup.environments), *(world.name for world in worlds)]
    if not (seen := [name for name in names if name in exported]):
        return
    cause = (
        f"train.conversations holds plays of {len(seen)} of the {len(names)} environments or worlds that are "
        f"evaluated, such as '{seen[0]}', so these are not held out. Export with --held-out to part them."
    )
    if not setup.stored:
        advice = "For new instances of known tasks, name the pack as evaluate.trained_on, or leave out evaluate.worlds."
        raise InputError(f"{setup.origin}: {cause} {advice}")
    setup.warnings.append(cause)


def steps_for(settings: TrainSettings, epoch: int) -> int:
    return settings.steps or math.ceil(settings.epochs * epoch / settings.batch)


def suite_pins(held_out: Sequence[Suite]) -> dict[str, str]:
    return {"the held-out tasks": fingerprint([(suite.name, suite.digest) for suite in held_out])}


def held_out_suites(
    setup: Setup, trained: Sequence[Environment], conversations: Sequence[Conversation] = ()
) -> Iterator[Suite]:
    """Those that [train.evaluate] names, and the test split of any histories that are trained on."""
    settings, wanted, seed = setup.settings, setup.settings.evaluate, setup.config.seed
    if not wanted.count:
        return
    if wanted.environments:
        setup.environments += (pack := material.read_pack(wanted.environments, setup.base))
        sources = {environment.source for environment in trained}
        if seen := [environment.name for environment in pack if environment.source in sources]:
            raise InputError(f"{setup.origin}: train.evaluate.environments: '{seen[0]}' is trained on, not held out.")
        yield suites.of_environments("environments", pack, math.ceil(wanted.count / len(pack)), seed)
    if tiers := wanted.tiers or settings.tiers:
        setup.worlds += (worlds := choose_worlds(listed(settings.worlds), listed(wanted.worlds), "test", setup.base))
        for tier in sorted(set(tiers)):
            samples = material.histories(worlds, [tier], wanted.count, "test", seed)
            yield Suite(f"history/{tier}", samples, material.worlds_digest(worlds))
    elif wanted.worlds:
        raise InputError(f"{setup.origin}: train.evaluate.worlds: event histories need train.evaluate.tiers too.")
    taught = "\n".join(message.content for row in conversations for message in row) if wanted.reasoning_gym else ""
    for name in dict.fromkeys(wanted.reasoning_gym):
        try:
            pairs = (setup.stored and setup.stored.questions.get(name)) or gym.draw(name, wanted.count, seed, taught)
        except InputError as error:
            raise InputError(f"{setup.origin}: train.evaluate.reasoning_gym: {error}") from None
        setup.manifest.questions[name] = pairs
        tasks = gym.questions(name, pairs, Prompts(setup.manifest.prompts))
        yield Suite(f"reasoning_gym/{name}", tasks, fingerprint(pairs))


def _check_model(config: Config, settings: TrainSettings, raw: RawConfig) -> None:
    if len(config.models) > 1:
        raise InputError(f"{raw.origin}: models: one model learns at a time, and {len(config.models)} are named.")
    ((name, spec),) = config.models.items()
    place = f"{raw.origin}: models.{name}"
    if spec.provider != "local":
        raise InputError(f"{place}.model: only weights on this machine can learn. Write local/NAME or local/FOLDER.")
    if shaping := [*(["top_p"] * (spec.top_p not in (None, 1))), *(k for k in spec.options if k not in _MODEL_OPTIONS)]:
        raise InputError(f"{place}: '{shaping[0]}' cannot be set: {_OWN_SAMPLES}.")
    if settings.method == "grpo" and not temperature_of(spec):
        raise InputError(f"{place}.temperature: at 0 all plays of a task are the same, and GRPO learns nothing.")
    require_training()
    connect(name, spec, RunInfo(raw.base))


def read_prompts() -> dict[str, str]:
    """Those of a duel's play, and our own."""
    played = read_templates(Path(duel.__file__).parent / "prompts")
    return {name: played[name] for name in ("play", "unusable")} | read_templates(Path(__file__).parent / "prompts")


def _adapter_digest(folder: Path | None) -> list[str]:
    return [sha256(path) for path in sorted(folder.glob("adapter_model*"))] if folder else []
