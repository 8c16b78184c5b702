"""Reads the user's benchmark, and refuses judges that are not impartial."""

import itertools
from pathlib import Path

from sparring import content
from sparring.engine.config import Config
from sparring.engine.served import identity
from sparring.errors import InputError
from sparring.protocols.eval.settings import EvalSettings, Sources, roles
from sparring.steps.benchmark import read_benchmark

_BUNDLED = Path(content.__file__).with_name("benchmarks") / "arithmetic.csv"


def read_sources(config: Config[EvalSettings], base: Path, stored: Sources | None) -> Sources:
    settings = config.settings
    origin = settings.data, settings.subset, settings.split
    kept = stored.benchmark if stored and stored.origin == origin else None
    judges = sorted({*settings.judges, *(stored.judges if stored and settings.judges else ())})
    if config.models.keys() <= set(judges):
        raise InputError("eval.judges: a judge does not compete, so no model is left to score. Name another model.")
    return Sources(origin, read_benchmark(settings.data, base, settings, kept, _BUNDLED), judges)


def check_roles(config: Config, settings: EvalSettings) -> None:
    contestants, judges = ([config.names[model] for model in models] for models in roles(config))
    for judge, contestant in itertools.product(judges, contestants):
        if config.models[judge].provider == "baseline":
            raise InputError(f"eval.judges: '{judge}' is a baseline program, which cannot judge. Name a model.")
        if identity(config.models[judge]) == identity(config.models[contestant]):
            raise InputError(
                f"eval.judges: '{judge}' is the same model as the contestant '{contestant}'. Name another."
            )
