"""Trains LoRA adapters on what Sparring generates, and measures what they gain on held-out tasks."""

from pathlib import Path

from sparring.engine.config import Settings
from sparring.engine.prompts import read_templates
from sparring.protocols import duel
from sparring.protocols.base import Protocol
from sparring.train import inputs, journal, method, report, suites
from sparring.train.settings import PATHS, PUBLISHED, Sources, TrainSettings


class TrainingProtocol(Protocol[Settings, Sources]):
    """A protocol whose learner plays under a duel's prompts."""

    def templates(self) -> dict[str, str]:
        played, own = (read_templates(Path(file).parent / "prompts") for file in (duel.__file__, __file__))
        return {name: played[name] for name in ("play", "unusable")} | own


PROTOCOL = TrainingProtocol(
    name="train",
    settings=TrainSettings,
    run=method.train,
    metrics=[suites.AFTER, suites.BEFORE],
    trains=True,
    presets={"published": PUBLISHED},
    check_config=inputs.check_config,
    paths=PATHS,
    private_files=inputs.named_packs,
    sources=Sources,
    read_sources=inputs.read_sources,
    prepare_folder=journal.prepare,
    locks=inputs.locks,
    report=report.findings,
    rollouts=None,
    writes=("adapter", "checkpoints", "steps.jsonl"),
)
