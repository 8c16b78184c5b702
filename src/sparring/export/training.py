"""Rows for supervised, preference and reinforcement learning, in TRL's conversational shapes."""

from collections.abc import Iterable, Iterator, Mapping
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from sparring.engine.journal import Turn
from sparring.engine.lookups import all_calls
from sparring.errors import InputError
from sparring.export.conversations import Conversation, columns, had_help, unaided
from sparring.export.lines import write_lines
from sparring.export.request import Export
from sparring.models.types import Message, Outcome
from sparring.outputs import one_file
from sparring.results.rollouts import Group, Rollout
from sparring.text import count_of

Row = dict[str, Any]
_LACKING = {
    "sft": "no won play",
    "preference": "no instance that was both won and lost",
    "rl": "no call that attempted a task",
}
_MARKS = {
    "by_program": "from built-in programs, not language models (by_program)",
    "edited": "with a reply that was cut or dropped (edited)",
    "unscored": "with a null reward, to be left out of training",
}


class _Play(NamedTuple):
    player: str
    rollout: Rollout
    hinted: bool
    conversation: Conversation  # what a learner may see of it
    moves: Conversation  # the same with every reply cut down to its move, in a protocol that has moves


def export_rows(export: Export) -> int:
    if export.protocol.rollouts is None:
        cause = f"this '{export.protocol.name}' run holds no attempts at a task, so no '{export.format}' rows"
        raise InputError(f"{export.journal.folder}: {cause}.")
    groups = (each for each in export.protocol.rollouts(export.results) if not export.options.holds_out(each.task))
    rows = {"sft": _sft, "preference": _preference, "rl": _rl}[export.format](export, groups)
    counts = export.details["counts"] = dict.fromkeys(_MARKS, 0)
    learners = _learners(export)
    endpoints = ", ".join(name for player, name in export.players.items() if player not in learners)
    left_out = f"The plays of {endpoints} cannot be exported: an endpoint's own prompts and reasoning are not known."
    with one_file(export.out, "export") as path:
        if not (count := write_lines(path, _counted(rows, counts))):
            lacking = _LACKING[export.format] + " among those chosen" * bool(export.options.given)
            if endpoints:
                raise InputError(f"{export.journal.folder}: nothing was written. {left_out} The rest has {lacking}.")
            raise export.nothing(lacking)
    if endpoints:
        export.warnings.append(left_out)
    export.warnings += [f"{count_of(counts[mark], 'row')} {text}." for mark, text in _MARKS.items() if counts[mark]]
    return count


def _learners(export: Export) -> dict[str, str]:
    """An endpoint's conversation lacks its tool calls, so it would teach a model to claim work that it has not done."""
    models = export.config.models
    return {player: name for player, name in export.players.items() if models[name].provider != "endpoint"}


def _counted(rows: Iterable[Row], counts: dict[str, int]) -> Iterator[Row]:
    for row in rows:
        counts["by_program"] += row["by_program"]
        counts["edited"] += row.get("edited", False)
        counts["unscored"] += row.get("reward", 0) is None
        yield row


def _plays(export: Export, rollouts: Iterable[Rollout]) -> Iterator[_Play]:
    players, reasoning = _learners(export), bool(export.options.reasoning)
    for rollout in rollouts:
        turns = export.journal.turns(rollout.call)
        if (player := turns[-1].player) in players:
            spec, hinted = export.config.models[players[player]], had_help(rollout, turns)
            conversation, moves = (
                unaided(rollout, turns, spec, reasoning=reasoning, bare=bare) for bare in (hinted, bool(rollout.moves))
            )
            yield _Play(player, rollout, hinted, conversation, moves)


def _sft(export: Export, groups: Iterable[Group]) -> Iterator[Row]:
    config = export.config
    for group in groups:
        for play in _plays(export, (rollout for rollout in group.rollouts if rollout.won)):
            yield {
                **columns(play.conversation.tools, messages=play.conversation.messages),
                "task": group.task,
                "instance": group.instance,
                "model": config.names[play.player],
                "by_program": play.player in config.programs,
                "hinted": play.hinted,
                "edited": play.conversation.edited,
                "reward": play.rollout.reward,
            }


def _preference(export: Export, groups: Iterable[Group]) -> Iterator[Row]:
    """Each loss meets one win: its own model's if there is one, and else a model's before a program's."""
    names, programs = export.config.names, export.config.programs
    for group in groups:
        if len({rollout.won for rollout in group.rollouts}) < 2:
            continue
        plays = list(_plays(export, (rollout for rollout in group.rollouts if rollout.reward is not None)))
        for number, lost in enumerate(play for play in plays if not play.rollout.won):
            forks = [(won, at) for won in plays if won.rollout.won and (at := _fork(*_alike(won, lost)))]
            forks = (
                [fork for fork in forks if fork[0].player == lost.player]
                or [fork for fork in forks if fork[0].player not in programs]
                or forks
            )
            if forks:
                won, at = forks[number % len(forks)]
                chosen, rejected = _alike(won, lost)
                yield {
                    **columns(
                        chosen.tools,
                        prompt=chosen.messages[:at],
                        chosen=chosen.messages[at:],
                        rejected=rejected.messages[at:],
                    ),
                    "task": group.task,
                    "instance": group.instance,
                    "chosen_model": names[won.player],
                    "rejected_model": names[lost.player],
                    "by_program": won.player in programs or lost.player in programs,
                    "hinted": won.hinted or lost.hinted,
                    "edited": chosen.edited or rejected.edited,
                }


def _alike(won: _Play, lost: _Play) -> tuple[Conversation, Conversation]:
    """If either play gives only its moves, both do. Otherwise the pair would teach brevity, or wordiness."""
    return (won.moves, lost.moves) if won.hinted or lost.hinted else (won.conversation, lost.conversation)


def _fork(won: Conversation, lost: Conversation) -> int | None:
    """Where two plays part. None unless they part at a reply, for only then did the player make the difference.

    It is also None where an image comes later, since trainers take images only in a prompt.
    """
    pairs = enumerate(zip(won.messages, lost.messages, strict=False))
    at = next((number for number, (one, other) in pairs if _substance(one) != _substance(other)), None)
    if at is None or at < won.opening or won.messages[at].role != "assistant" or won.tools != lost.tools:
        return None
    return None if any(message.images for message in [*won.messages[at:], *lost.messages[at:]]) else at


def _substance(message: Message) -> object:
    """A message without its calls' ids, which servers draw at random."""
    return message.role, message.content, message.images, [(call.name, call.arguments) for call in message.tool_calls]


def _rl(export: Export, groups: Iterable[Group]) -> Iterator[Row]:
    """Rows with a reward come first, since `datasets` takes a column's type from the start of the file."""
    players = _learners(export)
    done: set[int] = set()
    unscored = []
    for group in groups:
        for rollout in group.rollouts:
            if rollout.reward is None:
                unscored.append((group, rollout))
            else:
                yield from _call_rows(export, group, rollout, done)
    for group, rollout in unscored:
        yield from _call_rows(export, group, rollout, done)
    if export.options.held_out:
        return  # what is left belongs to no known task, so it may be a held-out one's
    replies, failures = dict[object, int](), dict[object, int]()  # each call's reply, and its last failed try
    for row in all_calls(export.journal):
        if row.model in players and any(fnmatchcase(row.stage, each) for each in export.protocol.attempt_stages):
            (failures if row.outcome == Outcome.ERROR else replies)[row.scope, row.position, row.digest] = row.call
    for call in sorted((failures | replies).values(), reverse=True):
        if call not in done:
            yield from _call_rows(export, None, Rollout(call, None, False), done)


def _call_rows(export: Export, group: Group | None, rollout: Rollout, done: set[int]) -> Iterator[Row]:
    """Each call as it was sent and answered, hint and all. One that two plays share goes with the first."""
    turns = export.journal.turns(rollout.call)
    if turns[-1].player not in _learners(export):
        return
    sent: list[Message] = []
    for number, turn in enumerate(turns, 1):
        sent += turn.shown
        if turn.call not in done:
            done.add(turn.call)
            yield {
                **columns(turn.tools, prompt=sent, completion=[turn.reply]),
                "reward": rollout.reward,
                "label": None if rollout.reward is None else rollout.won,
                "task": group and group.task,
                "instance": group and group.instance,
                "hinted": group and had_help(rollout, turns),
                "episode": rollout.call,
                "turn": number,
                **_account(export, turn),
            }
        sent.append(turn.reply)


def _account(export: Export, turn: Turn) -> Mapping[str, object]:
    config = export.config
    return {
        "call": turn.call,
        "stage": turn.stage,
        "model": config.names[turn.player],
        "by_program": turn.player in config.programs,
        "outcome": turn.outcome.value,
        "reasoning": turn.reply.reasoning,
        "text_only": True,  # the journal holds no token ids or log-probabilities
    }
