"""`sparring verify` for a duel: every recorded play goes through its stored environment again."""

from collections.abc import Sequence

from sparring.engine.journal import Journal
from sparring.grading import extract
from sparring.models.reading import answer_text
from sparring.models.spec import ModelSpec
from sparring.play.environment import Environment
from sparring.play.episode import commands
from sparring.play.instance import Script, replay
from sparring.protocols.duel.history import CONDITIONS, histories
from sparring.protocols.duel.layout import DuelJob, Layout, home
from sparring.protocols.duel.records import Play
from sparring.sandbox import Sandbox


async def replay_plays(journal: Journal, job: DuelJob, box: Sandbox) -> tuple[int, list[str]]:
    layout, count, faults = Layout.of(job), 0, []
    specs = {player: job.config.models[name] for player, name in job.config.names.items()}
    for history in histories(journal, job):
        if history.status != "admitted":
            continue
        versions = {
            (condition, layout.version(round_.environment, condition, number)): round_.environment
            for number, round_ in enumerate(history.rounds)
            for condition in CONDITIONS
        }
        for play in journal.records(Play, home(history.name)):
            environment = versions.get((play.condition, play.version))
            if environment and play.solver in specs:
                count += 1
                if fault := await _fault(journal, box, environment, play, specs[play.solver]):
                    faults.append(f"{history.name}, {play.solver}, seed {play.seed}, {play.condition}: {fault}.")
    return count, faults


async def _fault(journal: Journal, box: Sandbox, environment: Environment, play: Play, spec: ModelSpec) -> str | None:
    trace = await replay(box, environment, Script(play.seed, commands(play.actions)))
    if trace.error:
        return f"the environment failed in the replay: {trace.error}"
    if trace.won != play.passed:
        return f"recorded as {play.ending}, but the replay {'wins' if trace.won else 'does not win'}"
    messages = journal.transcript(play.call)
    replies = [answer_text(message, spec) for message in messages if message.role == "assistant"]
    if len(replies) != len(play.actions) or not _said(replies, play.actions):
        return "the recorded actions are not those of the stored replies"
    shown = [message.content for message in messages if message.role == "user"]
    # After an unusable reply, the model was shown our notice and no observation.
    observed = [text for text, last in zip(shown, ["", *play.actions], strict=False) if last is not None]
    if observed != trace.observations[: len(observed)]:
        return "the replay gives other observations than the model was shown"
    return None


def _said(replies: Sequence[str], actions: Sequence[str | None]) -> bool:
    return all(action is None or action == extract.boxed(reply) for reply, action in zip(replies, actions, strict=True))
