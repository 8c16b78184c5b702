"""The white-box audit: models read the source of an instance that everyone failed, and try to win it."""

from collections.abc import Sequence

from sparring.engine.run import Run
from sparring.grading import extract
from sparring.play.environment import Environment
from sparring.play.instance import Instance, Script, replay
from sparring.protocols.duel.layout import audit_scope, others_first
from sparring.protocols.duel.records import Audit, Feedback, Opinion, Panel
from sparring.protocols.duel.reviews import ask_for_verdict
from sparring.sandbox import SandboxError
from sparring.text import shorten

AUDITORS = 2


async def audit_instance(run: Run, models: Sequence[str], author: str, environment: Environment, seed: int) -> Audit:
    run = run.scope(*audit_scope(environment, seed))

    async def describe() -> Feedback:
        # A model with no shell cannot run the generator, so it is shown what the seed gave.
        with Instance(run.sandbox, environment) as instance:
            try:
                opening, state = await instance.reset(seed), shorten(await instance.hidden_state(), 12_000)
            except SandboxError as error:
                opening, state = "", f"(not available: {error})"
        return Feedback(run.prompt("audit", environment=environment, seed=seed, opening=opening, state=state))

    async def opinion(model: str, prompt: str) -> Opinion:
        review, answer = await ask_for_verdict(run.scope("auditor", model), model, prompt, "duel.audit")
        proposed = extract.element(answer.text, "commands") if answer.value else None
        lines = [line.strip() for line in (proposed or "").split("\n")]
        commands = [line for line in lines if line and not line.startswith("```")][: environment.max_turns]
        return Opinion(review, commands, (await replay(run.sandbox, environment, Script(seed, commands))).won)

    async def audit() -> Audit:
        panel = await run.scope("panel").freeze(Panel(others_first(models, author, f"{environment.name}/{seed}")))
        auditors = [model for model in panel.models if model in models][:AUDITORS]
        prompt = await run.scope("prompt").once(Feedback, describe)
        return Audit(await run.gather(*(opinion(model, prompt.text) for model in auditors)))

    return await run.once(Audit, audit, verify=False)
