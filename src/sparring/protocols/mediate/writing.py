"""A model writes a scenario from a brief or a case file, and the earlier history that makes a background long."""

import tomllib

import msgspec

from sparring.engine.asking import Answer
from sparring.engine.run import Run
from sparring.errors import InputError
from sparring.grading import extract
from sparring.models.types import Message
from sparring.protocols.mediate import deals
from sparring.protocols.mediate.records import Candidate
from sparring.protocols.mediate.scenarios import Scenario, scenario_of
from sparring.protocols.mediate.talks import public
from sparring.steps.panel import consult
from sparring.steps.repair import write_and_repair
from sparring.text import fingerprint

STAGE = "mediate.write"
_REPAIRS = 2
_HISTORY = 4  # times the background's length, which makes the whole five times as long


async def write_scenario(run: Run, writer: str, brief: str, candidate: Candidate) -> Candidate:
    """The writer mends its draft until the enumeration admits it."""

    async def check(answer: Answer[str], _: int) -> Candidate:
        scenario, refusal = _checked(answer.value)
        return candidate._replace(scenario=scenario, refusal=refusal, call=answer.call)

    drafts = await write_and_repair(
        run.chat(writer, stage=STAGE),
        run.prompt("write", brief=brief, case=candidate.case, number=candidate.number, few=f"{deals.FEW:.0%}"),
        read=lambda reply: extract.code(reply, "scenario") or next((code for code, _ in extract.blocks(reply)), None),
        check=check,
        feedback=lambda draft, _: draft.refusal and run.prompt("repair", problem=draft.refusal),
        repairs=_REPAIRS,
    )
    return drafts[-1]


def _checked(draft: str | None) -> tuple[Scenario | None, str | None]:
    """The scenario, or why there is none. Where the writer's thresholds fail, the program fits its own."""
    if draft is None:
        return None, "the reply held no whole <scenario> element"
    try:
        scenario = scenario_of(tomllib.loads(draft), "the draft")
    except (tomllib.TOMLDecodeError, RecursionError, InputError) as error:
        return None, f"its TOML cannot be used ({error})"
    flaw = deals.flaw(scenario)
    fitted = deals.with_fitted_thresholds(scenario) if flaw else scenario
    return fitted, None if fitted else f"{flaw}, and other thresholds do not mend that"


async def with_history(run: Run, writer: str, scenario: Scenario) -> Scenario:
    """The writer sees only what is public, so it can give no secret away. A program repeats the background."""
    prompt = run.prompt("history", case=public(run, scenario), words=_HISTORY * len(scenario.background.split()))
    program = "\n\n".join([scenario.background] * _HISTORY) if run.baseline(writer) else None

    async def write() -> str:
        return (await consult(run, writer, [Message("user", prompt)], stage=STAGE, read=str.strip, program=program))[0]

    history = await run.once(str, write, fingerprint(writer, prompt))  # all repeats share it
    return msgspec.structs.replace(scenario, background=f"{scenario.background.strip()}\n\n{history}")
