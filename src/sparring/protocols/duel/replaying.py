"""`sparring verify` for a duel: every recorded play goes through its stored environment again."""

from sparring.engine.journal import Journal
from sparring.engine.offline import Misreading
from sparring.grading import extract
from sparring.models.reading import answer_text
from sparring.models.spec import ModelSpec
from sparring.models.types import Message
from sparring.play.environment import Environment
from sparring.play.instance import Script, replay
from sparring.protocols.duel.history import CONDITIONS, histories
from sparring.protocols.duel.layout import DuelJob, Layout, home
from sparring.protocols.duel.records import Play
from sparring.sandbox import Sandbox
from sparring.steps.episode import commands

_OTHER_ACTIONS = "the recorded actions are not those of the stored replies"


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
                    text = f"{history.name}, {play.solver}, seed {play.seed}, {play.condition}: {fault}."
                    faults.append(Misreading(text) if isinstance(fault, Misreading) else text)
    return count, faults


async def _fault(journal: Journal, box: Sandbox, environment: Environment, play: Play, spec: ModelSpec) -> str | None:
    trace = await replay(box, environment, Script(play.seed, commands(play.actions)))
    if trace.error:
        return f"the environment failed in the replay: {trace.error}"
    if trace.won != play.passed:
        return f"recorded as {play.ending}, but the replay {'wins' if trace.won else 'does not win'}"
    messages = journal.transcript(play.call)
    replies = [message for message in messages if message.role == "assistant"]
    if len(replies) != len(play.actions) or not all(map(_holds, replies, play.actions)):
        return _OTHER_ACTIONS
    shown = [message.content for message in messages if message.role == "user"]
    # After an unusable reply, the model was shown our notice and no observation.
    observed = [text for text, last in zip(shown, ["", *play.actions], strict=False) if last is not None]
    if observed != trace.observations[: len(observed)]:
        return "the replay gives other observations than the model was shown"
    read = [extract.boxed(answer_text(reply, spec)) for reply in replies]
    same = all(action in (None, found) for action, found in zip(play.actions, read, strict=True))
    return None if same else Misreading(_OTHER_ACTIONS)


def _holds(reply: Message, action: str | None) -> bool:
    """Whether any reader could have taken the action from the reply: it has the action's letters, in order."""
    rest = iter(reply.content)
    return all(letter in rest for letter in action or "" if letter.isalnum())
