"""Write, check in the sandbox, repair."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from sparring import files
from sparring.engine.asking import Answer
from sparring.engine.config import Config
from sparring.engine.prompts import Prompts, read_templates
from sparring.engine.run import Run
from sparring.errors import InputError, Missing
from sparring.grading import extract
from sparring.play.checks.verdict import Problem
from sparring.protocols.base import Load, Scenario
from sparring.protocols.history.checks import check_world
from sparring.protocols.history.gallery import as_markdown, short_sample
from sparring.protocols.history.simulator.operators import FAMILIES
from sparring.protocols.history.simulator.phrases import ROLES
from sparring.protocols.history.sources import WorldError, WorldSource, installed
from sparring.protocols.history.synthesis.records import Brief, Draft, SynthesisSettings
from sparring.steps.repair import write_and_repair
from sparring.text import shorten, well_formed

SynthesisConfig = Config[SynthesisSettings, Brief]
STAGE, DRAFTS, ADMITTED = "synthesize.write", "drafts", "admitted"
_EXAMPLE = "warehouse"
_REPLY_TOKENS: dict[Scenario, int] = {"low": 3000, "typical": 9000, "high": 24000}
_CODE_TOKENS, _CHARACTERS_A_TOKEN = 5000, 3.6
_WORLD = re.compile(r"^class State\b", re.MULTILINE)
_LONGEST_PROBLEM = 2000


async def synthesize(run: Run, config: SynthesisConfig) -> None:
    """Models take turns until one succeeds. Once a world is admitted, nothing more is bought."""
    lost = None
    for model in config.names:
        if await run.peek(Draft, ADMITTED):
            break
        try:
            if (draft := await write_world(run.scope(DRAFTS, model), config, model)).admitted:
                await run.freeze(draft, ADMITTED)
        except Missing as missing:
            lost = missing
    if admitted := await run.peek(Draft, ADMITTED):
        await run.once(Draft, lambda: _check_again(run, admitted, config.seed), ADMITTED)
    elif lost:
        raise lost


async def write_world(run: Run, config: SynthesisConfig, model: str) -> Draft:
    """The first draft that passes, or else the last. No prompt counts the repairs, so more may be allowed later."""

    async def check(answer: Answer[str], number: int) -> Draft:
        return await run.once(Draft, lambda: _check(run, model, number, answer, config.seed), str(number), verify=False)

    drafts = await write_and_repair(
        run.chat(model, stage=STAGE),
        run.prompt("write", **prompt_values(config.sources)),
        read=read_world,
        check=check,
        feedback=lambda draft, _: None if draft.admitted else run.prompt("repair", problems=draft.problems),
        repairs=config.settings.repairs,
    )
    return drafts[-1]


async def _check_again(run: Run, draft: Draft, seed: int) -> Draft:
    problems = await check_world(run.sandbox, WorldSource("world", draft.source), seed)
    return Draft(draft.model, draft.number, draft.source, problems, draft.sample)


def prompt_values(brief: Brief) -> Mapping[str, object]:
    return {"spec": brief.spec, "example": brief.example, "roles": ROLES, "families": list(FAMILIES)}


def read_world(reply: str) -> str | None:
    """The <world> element. Failing that, the last fenced block that is a world, or a reply that is nothing else."""
    if "<world>" in reply:
        return extract.code(reply, "world")
    blocks = [code for code, _ in extract.blocks(reply)] or [reply.replace("\r\n", "\n")]
    return next((f"{block.strip()}\n" for block in reversed(blocks) if _WORLD.search(block)), None)


async def _check(run: Run, model: str, number: int, answer: Answer[str], seed: int) -> Draft:
    if answer.value is None:
        cause = f"The reply was {answer.outcome.value}, and holds no complete <world> element."
        return Draft(model, number, "", [Problem("reply", cause)])
    world, sample = WorldSource("world", answer.value), ""
    problems = await check_world(run.sandbox, world, seed)
    try:
        sample = "" if problems else as_markdown(await short_sample(run.sandbox, world))
    except WorldError as error:
        problems = [Problem("seeds", error.cause)]
    brief = [Problem(problem.check, shorten(well_formed(problem.detail), _LONGEST_PROBLEM)) for problem in problems]
    return Draft(model, number, world.text, brief, sample)


def read_brief(config: Config[SynthesisSettings], base: Path, stored: Brief | None) -> Brief:
    settings = config.settings
    if settings.spec is None:
        raise InputError("Name the text file that specifies the world: sparring synthesize SPEC -m MODEL.")

    def read(path: Path) -> Brief:
        if not (spec := files.read_text(path).strip()):
            raise InputError(f"{path}: the specification is empty.")
        return Brief(spec, stored.example if stored else installed()[_EXAMPLE].text)

    return files.read_source(settings.spec, base, read, stored)


def expected_calls(config: SynthesisConfig, scenario: Scenario) -> Iterator[Load]:
    prompt = Prompts(read_templates(Path(__file__).parent / "prompts")).render("write", **prompt_values(config.sources))
    calls = 1 + {"low": 0, "typical": min(1, config.settings.repairs), "high": config.settings.repairs}[scenario]
    tokens = len(prompt) / _CHARACTERS_A_TOKEN + (calls - 1) / 2 * _CODE_TOKENS
    for model in list(config.names)[: None if scenario == "high" else 1]:
        yield Load(model, STAGE, calls, tokens, _REPLY_TOKENS[scenario])
