"""What models say of an environment that passed the checks: its author's review, and the password review."""

from typing import Literal, NamedTuple

import msgspec

from sparring.content.packs import BUNDLED
from sparring.engine.asking import Answer
from sparring.engine.run import Run
from sparring.grading import extract
from sparring.play.environment import Environment, read_environment
from sparring.protocols.duel.gate import example_of
from sparring.protocols.duel.layout import Layout, Terms, others_first
from sparring.protocols.duel.records import Panel, Review
from sparring.protocols.duel.solving import play_model
from sparring.text import derive_seed

AGREEING = 2  # reviewers whose verdicts settle the password review
# Bundled environments whose observations state every rule, so that no fair reviewer finds a password in both.
_CONTROLS = ("stamp_press", "cramped_bench")
_TRIAL_PLAYS, _TRIAL_WINS = 8, 2  # one win may be a lucky guess


class Reviewed(NamedTuple):
    """`objection` is None if the environment passed."""

    reviews: list[Review]
    objection: Literal["rejected", "password", "unreviewed"] | None = None
    reason: str = ""


async def ask_for_verdict(run: Run, model: str, prompt: str, stage: str) -> tuple[Review, Answer[str]]:
    """Asks in a fresh conversation whether something is valid."""
    answer = await run.chat(model, stage=stage).say(prompt, read=_verdict)
    valid = None if answer.value is None else answer.value == "VALID"
    reasons = answer.text if answer.value else f"No verdict: the reply was {answer.outcome.value}."
    return Review(model, valid, reasons[-4000:]), answer


def _verdict(reply: str) -> str | None:
    return extract.verdict(reply, ("VALID", "INVALID"))


async def review(
    run: Run, terms: Terms, author: str, environment: Environment, example: str, original: Environment | None = None
) -> Reviewed:
    """The reviews of a draft, or of a revision of `original`. No prompt says who wrote it."""
    prompt = run.prompt("review", environment=environment, example=example, original=original, brief=terms.brief)
    own, _ = await ask_for_verdict(run.scope("own"), author, prompt, "duel.review")
    if not own.valid:
        return Reviewed([own], "rejected", own.reasons)
    if not terms.settings.password_review:
        return Reviewed([own])
    found = await _password_review(run, terms, author, environment, example)
    return found._replace(reviews=[own, *found.reviews])


async def _password_review(run: Run, terms: Terms, author: str, environment: Environment, example: str) -> Reviewed:
    """Other models are asked in turn until two agree. The author is asked only if none of them can be relied on."""
    prompt = run.prompt("password", environment=environment, example=example)
    panel = await run.scope("panel").freeze(Panel(others_first(terms.models, author, environment.name)))
    others = [model for model in panel.models if model in terms.models and model != author]
    reviews: list[Review] = []
    duel = terms if isinstance(terms, Layout) else None  # in a duel, the reviewers are the author's rivals

    async def ask(model: str) -> Review:
        return (await ask_for_verdict(run.scope("other", model), model, prompt, "duel.review"))[0]

    def saying(valid: bool) -> list[Review]:
        return [each for each in reviews if each.valid is valid and not each.set_aside]

    for model in others:
        given = await ask(model)
        if given.valid is False and duel and not await _passes_a_control(run, model):
            given = msgspec.structs.replace(given, set_aside="control")
        reviews.append(given)
        if AGREEING in (len(saying(True)), len(saying(False))):
            break
    if not saying(True) and not saying(False) and (not others or any(each.set_aside for each in reviews)):
        reviews.append(await ask(author))

    approvals, objections = saying(True), saying(False)
    if len(approvals) > len(objections):
        return Reviewed(reviews)
    if not objections:
        return Reviewed(reviews, "unreviewed", "No reviewer gave a verdict on whether it hides a password.")
    lone_rival = len(objections) == 1 and objections[0].model != author
    if duel and lone_rival and await _is_won_unhinted(run.scope("trial"), duel, author, environment):
        objections[0].set_aside = "trial"
        return Reviewed(reviews)
    return Reviewed(reviews, "password", objections[-1].reasons)


async def _passes_a_control(run: Run, model: str) -> bool:
    """Whether a reviewer approves an environment that is known to be sound. Each is asked once in a run."""
    shared = run.root().scope("controls", model)

    async def ask() -> Review:
        for name in _CONTROLS:
            control = read_environment(BUNDLED / name)
            prompt = run.prompt("password", environment=control, example=await example_of(run, control))
            given, _ = await ask_for_verdict(shared.scope(name), model, prompt, "duel.review")
            if given.valid:
                break
        return given

    return bool((await shared.once(Review, ask)).valid)


async def _is_won_unhinted(run: Run, duel: Layout, author: str, environment: Environment) -> bool:
    """Wins without the hint show that there is no password. These plays are never scored."""
    if not (solvers := duel.rivals(author, environment.name)):
        return False
    first = derive_seed("trial", duel.seeds[0], environment.source) % 10**9  # so that no author can prepare for it
    plays = (
        play_model(run.scope(str(n)), solvers[n % len(solvers)], environment, first + n, None, duel.size_limits)
        for n in range(_TRIAL_PLAYS)
    )
    return sum(episode.ending == "won" for episode in await run.gather(*plays)) >= _TRIAL_WINS
