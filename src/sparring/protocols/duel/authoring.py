"""One slot's authoring: plan, implement, check, review, scout; repair, restart, or drop."""

from collections.abc import Callable, Iterable, Sequence

from sparring.engine.asking import Answer
from sparring.engine.run import Run
from sparring.grading import extract
from sparring.play.checks import Problem
from sparring.play.environment import TAKES_A_LEVEL
from sparring.protocols.duel.calibration import calibrate
from sparring.protocols.duel.duplicates import same_code, same_design, same_plan
from sparring.protocols.duel.gate import check_draft
from sparring.protocols.duel.layout import AUTHORING, Terms, home
from sparring.protocols.duel.records import Design, Draft, Entry, Slot
from sparring.protocols.duel.reviews import review
from sparring.steps.repair import write_and_repair
from sparring.text import derive_seed

# Slots that are planned side by side get the same prompt but for this, and would get the same idea.
_SETTINGS = """a harbour, a greenhouse, a railway, an archive, a kitchen, an observatory, a market, a mine, a theatre,
a hospital, a post office, a glacier, a print shop, an orchard, a power grid, a beehive, a courtroom, a radio station,
a canal, a foundry, a desert caravan, a museum, a coral reef, a bell tower, an airport, a brewery, a space station"""
_Code = dict[str, str]  # by element


async def author_slot(
    run: Run, terms: Terms, slot: Slot, own_slots: Sequence[Slot] = (), tell: Callable[[Design], None] | None = None
) -> Entry:
    """Tries designs until one is admitted. It repeats none of `own_slots`: its author's in a duel, in order.

    Those in `slot.after` must be finished, or be among `own_slots`. `tell` gets each new design that fails.
    """
    run = run.root().scope(*home(slot.name), AUTHORING)

    async def wait_for(others: Iterable[Slot]) -> None:
        """Their own items are writing them, so this only waits, unless one of those was lost."""
        for other in others:
            await author_slot(run, terms, other, own_slots)

    async def is_repeat(design: Design) -> bool:
        """Slots are written side by side but admitted in order, so the same one of two twins is always kept."""
        await wait_for(own_slots[: own_slots.index(slot)])
        return any(same_design(design, other) for other in await _admitted(run, (each.name for each in own_slots)))

    async def author() -> Entry:
        await wait_for(each for each in own_slots if each.name in slot.after)
        earlier = await _admitted(run, slot.after)
        designs: list[Design] = []
        while len(designs) <= terms.settings.restarts and not (designs and designs[-1].fate == "admitted"):
            design = await _design(run.scope(f"design-{len(designs) + 1}"), terms, slot, earlier, designs)
            if design.fate == "admitted" and terms.settings.distinct and own_slots and await is_repeat(design):
                design.fate, design.reason = "duplicate", "It is nearly the same as another of your environments."
            designs.append(design)
            if tell and design.fate != "admitted":
                tell(design)
        return Entry(slot, terms.settings.max_turns, designs)

    return await run.once(Entry, author, verify=False)


async def _admitted(run: Run, names: Iterable[str]) -> list[Design]:
    """The designs that these slots have had admitted so far."""
    entries = [await run.root().scope(*home(name), AUTHORING).peek(Entry) for name in names]
    return [entry.designs[-1] for entry in entries if entry and entry.environment]


async def _design(run: Run, terms: Terms, slot: Slot, earlier: Sequence[Design], failed: Sequence[Design]) -> Design:
    rivals = earlier if terms.settings.distinct else ()
    async with run.hold(slot.author, calls=4):
        design = await _plan(run.scope("plan"), terms, slot, earlier, failed)
        if design.fate == "no_plan":
            return design
        if any(same_plan(design, other) for other in rivals):
            design.fate, design.reason = "duplicate", "The plan is nearly the same as an earlier one."
            return design
        example = await _implement(run.scope("implement"), terms, slot, design)
    draft = design.drafts[-1]
    if draft.problems:
        design.reason = "\n".join(problem.detail for problem in draft.problems)
    elif any(same_code(draft.source, other.drafts[-1].source) for other in rivals):
        design.fate, design.reason = "duplicate", "The code is nearly the same as an earlier environment's."
    else:
        built = slot.environment(design, draft, terms.settings.max_turns)
        design.reviews, objection, design.reason = await review(run.scope("review"), terms, slot.author, built, example)
        design.fate = objection or "admitted"
        if not objection and draft.levels and terms.settings.scouting_plays and terms.players:
            await calibrate(run.scope("scouting"), terms, design, built)
    return design


def _read_plan(reply: str) -> Design | None:
    plan, hint = extract.element(reply, "plan"), extract.element(reply, "hint")
    feasibility = extract.element(reply, "feasibility") or ""
    return Design("failed_checks", plan, hint, feasibility) if plan and hint else None


async def _plan(run: Run, terms: Terms, slot: Slot, earlier: Sequence[Design], failed: Sequence[Design]) -> Design:
    settings = [" ".join(setting.split()) for setting in _SETTINGS.split(",")]
    prompt = run.prompt(
        "plan",
        domain=slot.domain,
        brief=terms.brief,
        setting=settings[derive_seed(slot.name, len(failed)) % len(settings)],
        max_turns=terms.settings.max_turns,
        wants_policy=terms.wants_policy,
        levels=terms.levels,
        level=terms.settings.fixed_level,
        earlier=earlier,
        failed=failed,
    )
    answer = await run.chat(slot.author, stage="duel.plan").say(prompt, read=_read_plan)
    return answer.value or Design("no_plan", reason=f"The reply was {answer.outcome}: no <plan> and <hint> in it.")


def _read_code(reply: str) -> _Code | None:
    return {tag: code for tag in ("env", "policy", "naive") if (code := extract.code(reply, tag))} or None


def _next_draft(terms: Terms, last: Draft, code: _Code) -> Draft:
    """A repair may send only what it changes."""
    source, policy = code.get("env", last.source), code.get("policy", last.policy) if terms.wants_policy else None
    naive = code.get("naive", last.naive) if terms.levels else None
    return Draft(source, policy, [], naive, terms.levels if TAKES_A_LEVEL.search(source) else 0)


def _lack(terms: Terms, draft: Draft) -> str | None:
    """An environment that takes no level is still of use, unless the run plays at one."""
    if not draft.source or (terms.wants_policy and not draft.policy):
        return f"The reply has no <{'policy' if draft.source else 'env'}> element."
    return "The constructor takes no `level`." if terms.settings.needs_levels and not draft.levels else None


async def _implement(run: Run, terms: Terms, slot: Slot, design: Design) -> str:
    """Adds drafts to the design until one passes the checks, and returns an example of its play."""
    max_turns, asked = terms.settings.max_turns, {"wants_policy": terms.wants_policy, "levels": terms.levels}
    design.level = terms.settings.fixed_level or 1

    async def check(answer: Answer[_Code], number: int) -> str:
        draft = _next_draft(terms, design.drafts[-1] if design.drafts else Draft("", None, []), answer.value or {})
        design.drafts.append(draft)
        fault = (
            _lack(terms, draft)
            if answer.value
            else f"The reply was {answer.outcome}, with no complete element of code."
        )
        if not fault:
            checked = await check_draft(run.scope(f"check-{number}"), terms, slot.environment(design, draft, max_turns))
            draft.problems = checked.verdict.problems
            return checked.example
        draft.problems = [Problem("reply", fault)]
        return ""

    def feedback(_: str, left: int) -> str | None:
        problems = design.drafts[-1].problems
        return run.prompt("repair", problems=problems, left=left, **asked) if problems else None

    chat = run.chat(slot.author, stage="duel.implement")
    prompt = run.prompt("implement", design=design, max_turns=max_turns, **asked)
    examples = await write_and_repair(
        chat, prompt, read=_read_code, check=check, feedback=feedback, repairs=terms.settings.repairs, batched=True
    )
    return examples[-1]
