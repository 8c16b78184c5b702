"""Derives a draft's tests by running it, and refuses tests that are too weak to fail."""

import ast
import itertools
from collections import Counter
from collections.abc import Iterator, Sequence

from sparring.grading.programs import Outcome, Program
from sparring.protocols.evolve.marking import agrees, call_text, run_on
from sparring.protocols.evolve.records import EXAMPLE, Blame, Case, Fault, Problem, Suite
from sparring.protocols.evolve.replies import Draft
from sparring.protocols.evolve.syntax import functions, spelled
from sparring.sandbox import Sandbox
from sparring.text import derive_seed, shorten

TIERS = {"small": 22, "medium": 6, "large": 2}
LONGEST = 200_000  # characters in one input or output
REFERENCE_SHARE = 0.5  # of the time limit, so that no verdict on a like solution is a close call
_EXAMPLES, _FEWEST_SMALL, _DRAWS_EACH = 2, 12, 3
_COMMONEST_SHARE = 0.8
_MOST_FITTINGS = 24
_DRAW = """

def _draw(tier, seed):
    import random
    random.seed(seed)
    return generate(random.Random(seed), tier)
"""


class _Unfit(Exception):
    def __init__(self, blame: Blame, detail: str) -> None:
        self.fault = Fault(blame, detail)


async def derive_suite(box: Sandbox, parent: Problem, draft: Draft, seed: int, cpu: float) -> Suite:
    entry = parent.entry_point
    try:
        inputs = await _inputs(box, entry, draft.generator, seed, cpu)
        tests = _with_examples(await _answered(box, entry, draft.solution, inputs, cpu * REFERENCE_SHARE))
        hidden = [case for case in tests if case.tier != EXAMPLE]
        _refuse_a_constant(hidden)
        await _refuse_the_parent(box, parent, draft, hidden, cpu)
    except _Unfit as unfit:
        return Suite(fault=unfit.fault)
    return Suite(tuple(tests))


def about(entry: str | None, tier: str, given: str) -> str:
    return f"On this {tier} input:\n{shorten(call_text(entry, given), 1200)}\n"


async def _inputs(box: Sandbox, entry: str | None, generator: str, seed: int, cpu: float) -> dict[str, str]:
    """Each distinct input, with its tier."""
    inputs: dict[str, str] = {}
    with Program(box, generator + _DRAW, "_draw", cpu=cpu) as program:
        for tier, count in TIERS.items():
            before = len(inputs)
            for draw in range(count * _DRAWS_EACH):
                outcome = await program.call([tier, derive_seed(seed, tier, draw)])
                inputs.setdefault(_input_text(entry, outcome, tier), tier)
                if len(inputs) - before == count:
                    break
            fewest = _FEWEST_SMALL if tier == "small" else 1
            if (new := len(inputs) - before) < fewest:
                raise _Unfit("weak tests", f"The generator gave {new} new {tier} inputs, and {fewest} are needed.")
    return inputs


def _input_text(entry: str | None, outcome: Outcome, tier: str) -> str:
    called = f"generate(rng, {tier!r})"
    if outcome.failure:
        raise _Unfit("generator", f"{called} failed: {outcome.detail}")
    if not isinstance(outcome.value, tuple if entry else str):
        wanted = f"a tuple of the arguments of {entry}, such as (values,)" if entry else "the standard input as a str"
        raise _Unfit("generator", f"{called} returned a {type(outcome.value).__name__}. It must return {wanted}.")
    return _text(outcome.value, "generator", f"What {called} returned", literally=bool(entry))


def _text(value: object, blame: Blame, what: str, literally: bool) -> str:
    try:
        text = spelled(value, 2 * LONGEST) if literally else str(value).encode(errors="replace").decode()
    except ValueError:
        raise _Unfit(blame, f"{what} is no Python literal. Avoid inf, nan, frozensets and huge integers.") from None
    if len(text) > 2 * LONGEST:  # a mutator can only estimate the length
        raise _Unfit(blame, f"{what} has {len(text):,} characters. Keep it under {LONGEST:,}.")
    return text


async def _answered(box: Sandbox, entry: str | None, solution: str, inputs: dict[str, str], cpu: float) -> list[Case]:
    cases = []
    with Program(box, solution, entry, cpu=cpu) as program:
        for given, tier in inputs.items():
            outcome = await run_on(program, entry, given)
            if outcome.failure:
                raise _Unfit("reference", f"{about(entry, tier, given)}your solution failed: {outcome.detail}")
            answer = _text(outcome.value, "reference", f"Your solution's answer to a {tier} input", bool(entry))
            cases.append(Case(given, answer, tier))
    return cases


def _with_examples(cases: Sequence[Case]) -> list[Case]:
    """The examples are small tests with different answers, taken from the middle of the range of lengths."""
    small = sorted((case for case in cases if case.tier == "small"), key=lambda case: len(case.input))
    by_answer: dict[str, Case] = {}
    for case in small[len(small) // 2 :] + small:
        by_answer.setdefault(case.output, case)
    examples = list(by_answer.values())[:_EXAMPLES]
    return [Case(case.input, case.output, EXAMPLE) for case in examples] + [c for c in cases if c not in examples]


def _refuse_a_constant(hidden: Sequence[Case]) -> None:
    """The small tier is tried alone too, since the brute force vouches for no other."""
    for name, cases in (("tests", hidden), ("small tests", [case for case in hidden if case.tier == "small"])):
        answer, count = Counter(" ".join(case.output.split()) for case in cases).most_common(1)[0]
        if count > _COMMONEST_SHARE * len(cases):
            found = f"The constant answer {shorten(answer, 200)!r} passes {count} of the {len(cases)} {name}."
            raise _Unfit("weak tests", f"{found} Make the generator reach different answers.")


async def _refuse_the_parent(box: Sandbox, parent: Problem, draft: Draft, hidden: Sequence[Case], cpu: float) -> None:
    """Crashing on a changed signature or format shows nothing, so some fitting of the parent must run, and be wrong."""
    shown_wrong = False
    for source in filter(None, [parent.solution, draft.adapter, *_fittings(parent, draft)]):
        with Program(box, source, parent.entry_point, cpu=cpu) as program:
            ran = False
            for case in hidden:
                outcome = await run_on(program, parent.entry_point, case.input)
                ran = ran or not outcome.failure
                if not agrees(parent.entry_point, outcome, case.output):
                    break
            else:
                raise _Unfit("weak tests", "The old problem's solution passes every test, so none needs the change.")
        shown_wrong = shown_wrong or ran
    if not shown_wrong:
        cause = "The old problem's solution cannot run on the new inputs, so the tests were not tried against it."
        raise _Unfit("weak tests", f"{cause} Send an <adapter> that runs on every valid input.")


def _fittings(parent: Problem, draft: Draft) -> Iterator[str]:
    """The parent's function on each choice of the new arguments, which takes no mutator's word."""
    entry = parent.entry_point or ""
    old, new = (functions(source).get(entry) for source in (parent.solution, draft.solution))
    if old and new:
        choices = itertools.permutations(range(_arity(new)), _arity(old))
        for chosen in itertools.islice(choices, _MOST_FITTINGS):
            if chosen != tuple(range(_arity(new))):
                yield (
                    f"_old = {{'__name__': __name__}}\nexec({parent.solution!r}, _old)\n"
                    f"def {entry}(*given):\n    return _old[{entry!r}](*(given[at] for at in {chosen}))\n"
                )


def _arity(function: ast.FunctionDef) -> int:
    return len(function.args.posonlyargs) + len(function.args.args)
