"""One slot's authoring: plan, implement, check, review; repair, restart, or drop."""

from collections.abc import Iterable, Sequence

from sparring.engine.run import Run
from sparring.grading import extract
from sparring.models.types import Message
from sparring.play.checks import Problem
from sparring.play.environment import Environment
from sparring.protocols.duel.duplicates import same_code, same_design, same_plan
from sparring.protocols.duel.gate import Gate, check_draft
from sparring.protocols.duel.layout import AUTHORING, home
from sparring.protocols.duel.records import Design, Draft, Entry, Slot
from sparring.protocols.duel.reviews import review
from sparring.text import derive_seed

# Slots that are planned side by side get the same prompt but for this, and would get the same idea.
_SETTINGS = """a harbour, a greenhouse, a railway, an archive, a kitchen, an observatory, a market, a mine, a theatre,
a hospital, a post office, a glacier, a print shop, an orchard, a power grid, a beehive, a courtroom, a radio station,
a canal, a foundry, a desert caravan, a museum, a coral reef, a bell tower, an airport, a brewery, a space station"""


async def author_slot(run: Run, gate: Gate, slot: Slot, own_slots: Sequence[Slot] = ()) -> Entry:
    """The frozen story of a slot. `own_slots` are all of its author's in a duel, in order, and it repeats none of them.

    Those in `slot.after` must be finished, or be among `own_slots`.
    """
    run = run.root().scope(*home(slot.name), AUTHORING)

    async def wait_for(others: Iterable[Slot]) -> None:
        """Their own items are writing them, so this only waits, unless one of those was lost."""
        for other in others:
            await author_slot(run, gate, other, own_slots)

    async def is_repeat(design: Design) -> bool:
        """Slots are written side by side but admitted in order, so the same one of two twins is always kept."""
        await wait_for(own_slots[: own_slots.index(slot)])
        return any(same_design(design, other) for other in await _admitted(run, (each.name for each in own_slots)))

    async def author() -> Entry:
        await wait_for(each for each in own_slots if each.name in slot.after)
        earlier = await _admitted(run, slot.after)
        designs: list[Design] = []
        while len(designs) <= gate.settings.restarts and not (designs and designs[-1].fate == "admitted"):
            design = await _design(run.scope(f"design-{len(designs) + 1}"), gate, slot, earlier, designs)
            if design.fate == "admitted" and gate.settings.distinct and own_slots and await is_repeat(design):
                design.fate, design.reason = "duplicate", "It is nearly the same as another of your environments."
            designs.append(design)
        return Entry(slot, gate.settings.max_turns, designs)

    return await run.once(Entry, author)


async def _admitted(run: Run, names: Iterable[str]) -> list[Design]:
    """The designs that these slots have had admitted so far."""
    entries = [await run.root().scope(*home(name), AUTHORING).peek(Entry) for name in names]
    return [entry.designs[-1] for entry in entries if entry and entry.environment]


async def _design(run: Run, gate: Gate, slot: Slot, earlier: Sequence[Design], failed: Sequence[Design]) -> Design:
    rivals = earlier if gate.settings.distinct else ()
    async with run.hold(slot.author, calls=4):
        design = await _plan(run.scope("plan"), gate, slot, earlier, failed)
        if design.fate == "no_plan":
            return design
        if any(same_plan(design, other) for other in rivals):
            design.fate, design.reason = "duplicate", "The plan is nearly the same as an earlier one."
            return design
        built = await _implement(run.scope("implement"), gate, slot, design)
    if built is None:
        design.reason = "\n".join(problem.detail for problem in design.drafts[-1].problems)
    elif any(same_code(built[0].source, other.drafts[-1].source) for other in rivals):
        design.fate, design.reason = "duplicate", "The code is nearly the same as an earlier environment's."
    else:
        design.reviews, objection, design.reason = await review(run.scope("review"), gate, slot.author, *built)
        design.fate = objection or "admitted"
    return design


def _read_plan(reply: str) -> Design | None:
    plan, hint = extract.element(reply, "plan"), extract.element(reply, "hint")
    feasibility = extract.element(reply, "feasibility") or ""
    return Design("failed_checks", plan, hint, feasibility) if plan and hint else None


async def _plan(run: Run, gate: Gate, slot: Slot, earlier: Sequence[Design], failed: Sequence[Design]) -> Design:
    settings = [" ".join(setting.split()) for setting in _SETTINGS.split(",")]
    prompt = run.prompt(
        "plan",
        domain=slot.domain,
        brief=gate.brief,
        setting=settings[derive_seed(slot.name, len(failed)) % len(settings)],
        max_turns=gate.settings.max_turns,
        wants_policy=gate.wants_policy,
        earlier=earlier,
        failed=failed,
    )
    answer = await run.ask(slot.author, [Message("user", prompt)], stage="duel.plan", read=_read_plan)
    return answer.value or Design(
        "no_plan", reason=f"The reply was {answer.outcome.value}: no <plan> and <hint> in it."
    )


def _read_code(reply: str) -> tuple[str | None, str | None] | None:
    found = extract.code(reply, "env"), extract.code(reply, "policy")
    return found if any(found) else None


async def _implement(run: Run, gate: Gate, slot: Slot, design: Design) -> tuple[Environment, str] | None:
    """Add drafts to the design until one passes the checks, and return it with an example of play."""
    max_turns = gate.settings.max_turns
    prompt = run.prompt("implement", design=design, max_turns=max_turns, wants_policy=gate.wants_policy)
    messages = [Message("user", prompt)]
    source = policy = None
    for repairs_left in range(gate.settings.repairs, -1, -1):
        answer = await run.ask(
            slot.author, messages, stage="duel.implement", read=_read_code, continues=len(messages) > 1
        )
        new_source, new_policy = answer.value or (None, None)
        # A repair may send only the file that it changes.
        source, policy = new_source or source, (new_policy or policy) if gate.wants_policy else None
        if answer.value is None:
            problems = [Problem("reply", f"The reply was {answer.outcome.value}, with no complete element of code.")]
        elif source is None or (policy is None and gate.wants_policy):
            problems = [Problem("reply", f"The reply has no <{'env' if source is None else 'policy'}> element.")]
        else:
            environment = Environment(slot.name, slot.author, slot.domain, source, design.hint, policy, max_turns)
            checked = await check_draft(run.scope(f"check-{len(design.drafts) + 1}"), gate, environment)
            if not (problems := checked.verdict.problems):
                design.drafts.append(Draft(source, policy, []))
                return environment, checked.example
        design.drafts.append(Draft(source or "", policy, problems))
        repair = run.prompt("repair", problems=problems, left=repairs_left, wants_policy=gate.wants_policy)
        messages += [answer.message, Message("user", repair)]
    return None
