"""Reads the brief, gives the models their parts, and estimates their calls."""

from collections.abc import Iterator
from pathlib import Path

from sparring import files
from sparring.engine.config import Config
from sparring.engine.locks import Lock, content
from sparring.errors import InputError
from sparring.protocols.base import Load, Scenario
from sparring.protocols.tools.authoring.design import DESIGN
from sparring.protocols.tools.authoring.settings import Brief, WorkflowConfig, WorkflowSettings
from sparring.protocols.tools.renewal.workshop import CHECK, VERIFY, VERIFY_USER, WRITE

# Assumed: the drafts of the domain and of each task, the turns of a verifying episode, and the tokens of a reply.
_HABITS: dict[Scenario, tuple[float, int, int]] = {"low": (1, 4, 100), "typical": (1.5, 8, 400), "high": (5, 20, 2000)}
_DOMAIN_TOKENS = 8000


def read_brief(config: Config[WorkflowSettings], base: Path, stored: Brief | None) -> Brief:
    """The first model writes. The second, if there is one, checks the tasks."""
    models, name = list(config.names), config.settings.brief
    if name is None:
        raise InputError("A workflow is written from a brief. Name a text file that describes the work, with --brief.")
    if len(models) > 2 or config.programs:
        raise InputError("A workflow takes a language model that writes it, and at most one more that checks it.")
    return Brief(files.read_brief(name, base, stored.text if stored else None), models[0], models[-1])


def locks(config: WorkflowConfig) -> Iterator[Lock]:
    brief = config.sources
    yield Lock("workflow.", {"brief": content(brief.text)}, stage=DESIGN)
    yield Lock("", {"the first model, which writes": brief.writer}, stage=WRITE)
    yield Lock("", {"the last model, which checks": brief.verifier}, stage=CHECK)


def expected_calls(config: WorkflowConfig, scenario: Scenario) -> Iterator[Load]:
    (drafts, turns, reply), brief = _HABITS[scenario], config.sources
    tasks = drafts * config.settings.count
    yield Load(brief.writer, DESIGN, drafts, 1000 + (drafts - 1) * _DOMAIN_TOKENS / 2, _DOMAIN_TOKENS + 4 * reply)
    yield Load(brief.writer, WRITE, tasks, _DOMAIN_TOKENS + 2000, 600 + 4 * reply)
    yield Load(brief.verifier, CHECK, tasks, _DOMAIN_TOKENS, reply)
    yield Load(brief.verifier, VERIFY, tasks * turns, _DOMAIN_TOKENS / 2, reply)
    yield Load(brief.writer, VERIFY_USER, tasks * turns / 2, 600, reply / 2)
