"""Turns a history into the messages that a model sees."""

from collections import Counter
from collections.abc import Sequence
from random import Random
from typing import Any

from sparring.protocols.history.simulator.levels import Dials
from sparring.protocols.history.simulator.phrases import ACKNOWLEDGEMENTS, DESCRIBING
from sparring.protocols.history.simulator.question import ORDINALS
from sparring.protocols.history.simulator.replay import Books
from sparring.protocols.history.simulator.world import World
from sparring.protocols.history.simulator.writer import Record

POSITION = "Opening position"
QUESTION = "That is the whole log. "

_READING = """\
- Records are numbered in the order in which they were posted, under a heading for each {period}. A record that \
reports one of the events above as having happened is an entry.
- An entry takes effect {on} the {period} of its heading, unless it or a correction says that it happened {on} \
another. Entries take effect {period} by {period}, and within one {period} in order of their own record numbers, \
even if they were posted late, corrected or reinstated.
- A correction changes one detail of an entry, as if it had been written that way from the start. Of several \
corrections to one detail, the latest that stands holds.
- An entry that is withdrawn never happened. A correction or a withdrawal can itself be taken back, and is then \
treated as never posted. So can a record that takes something back.
- Plans and proposals, practice and test messages, repeats of an earlier entry, and small talk are not entries, and \
change nothing. A repeat always cites the record that it repeats; entries that merely look alike are separate events.
- A record counts if it is an entry and does not end up withdrawn. So a repeat never counts, even where the \
entry that it repeats does.
- If an entry's conditions are not met when its turn comes, it is skipped: no part of it happens, then or later. {skips}
- Questions are about the log as finally amended, even when they ask about an earlier {period}. A closing figure is \
the one at the very end of a {period}, after everything that happens {on} it. A span includes both of its ends.
- Whether a question ranks from the highest or from the lowest, of two that tie the one listed first in the opening \
position comes first. Between {period}s or entries that tie, take the earlier in effect."""
_NO_SKIPS = "That never befalls the entries that count in the log as finally amended, but it can in a what-if question."
_SKIPS = (
    "That can befall any entry, even in the log as finally amended, since it may rely on one that is withdrawn. "
    "Nobody points it out, so check each entry's conditions."
)
_DESCRIPTIONS = """
- A record may name an entry by its place, as the second entry of some kind posted under {period} 3. Count the entries \
of that kind that stand under any heading for that {period}, by record number. Include those that are withdrawn, are \
skipped or take effect {on} another {period}. Leave out records that are not entries."""


def capital(text: str) -> str:
    """The text with its first letter in upper case."""
    return text[:1].upper() + text[1:]


def opening_text(world: World, books: Books, dials: Dials) -> str:
    """The setting, every rule that an answer can depend on, and the state before the first record."""
    rules = [*(f"{capital(event.noun)}: {event.rule}" for event in world.events), *world.rules]
    reading = _READING + (_DESCRIPTIONS if dials.described else "")
    skips = _SKIPS if dials.relied_on else _NO_SKIPS
    position = []
    for noun, names in books.cast.items():
        variables = [variable for variable in world.variables.values() if variable.of == noun]
        position.append(f"{capital(world.kinds[noun].plural)}:")
        for name in names:
            values = "; ".join(f"{variable.noun} = {books.opening[variable.name][name]}" for variable in variables)
            position.append(f"- {name}: {values}" if values else f"- {name}")
    return "\n\n".join(
        [
            f"{world.setting} You will get the log in parts, and then one question about it.",
            "How things work\n" + "\n".join(f"- {rule}" for rule in rules),
            "How to read the log\n" + reading.format(period=world.period, on=world.on, skips=skips),
            f"{POSITION} (the log runs from {world.when(1)} to {world.when(books.horizon)})\n" + "\n".join(position),
        ]
    )


def conversation(
    world: World, records: list[Record], books: Books, question: str, rng: Random, dials: Dials
) -> list[dict[str, str]]:
    """The opening, the log in several turns, and the question at the end of the last."""
    voices = _Voices(world, books, rng, dials.described)
    turns = max(2, round(len(records) ** 0.5 / 2))
    messages = [{"role": "system", "content": opening_text(world, books, dials)}]
    for turn in range(turns):
        if turn:
            messages.append({"role": "assistant", "content": rng.choice(ACKNOWLEDGEMENTS)})
        lines, time = list[str](), 0
        for record in records[turn * len(records) // turns : (turn + 1) * len(records) // turns]:
            if record.time != time:
                time = record.time
                lines.append(("\n" if lines else "") + capital(world.when(time)))
            lines.append(voices.line(record))
        messages.append({"role": "user", "content": "\n".join(lines)})
    messages[-1]["content"] += f"\n\n{QUESTION}{question}"
    return messages


class _Voices:
    """Chooses who posts each record, and in what words."""

    def __init__(self, world: World, books: Books, rng: Random, described: float) -> None:
        self.world, self.cast, self.random = world, books.cast, rng.random
        self.speakers = rng.sample(world.speakers, 3 if books.horizon < 6 else 5)
        self.last = dict.fromkeys(world.phrases, "")
        self.described = described
        self.posted: Counter[tuple[int, str]] = Counter()  # entries so far, by heading and kind
        self.places: dict[int, int] = {}  # by record number, each entry's place among those

    def line(self, record: Record) -> str:
        record.speaker = self.pick(self.speakers)
        template = self.pick(self.world.phrases[record.role])
        if self.described and (text := self.describing(record)):
            return f"#{record.number} {record.speaker}: {text}"
        if record.role == "report" and record.entry:  # most records, so it takes the short way
            text = template.format(event=self.pick(record.entry.type.say).format_map(vars(record.entry.event)))
        else:
            while template == self.last[record.role]:
                template = self.pick(self.world.phrases[record.role])
            self.last[record.role] = template
            text = template.format_map(self.words(record, template))
        return f"#{record.number} {record.speaker}: {capital(text)}"

    def describing(self, record: Record) -> str | None:
        """For some retractions and corrections, a wording without the entry's number. It must see every record."""
        if record.role in ("report", "late") and record.entry:
            kind = record.time, record.entry.type.noun
            self.places[record.number] = self.posted[kind]
            self.posted[kind] += 1
        if record.role not in DESCRIBING or not record.target or self.random() >= self.described:
            return None
        if (place := self.places[record.target.number]) >= len(ORDINALS):
            return None
        template = self.pick(DESCRIBING[record.role])
        heading = self.world.when(record.target.time)
        return template.format(nth=ORDINALS[place], heading=heading, **self.words(record, template))

    def pick(self, choices: Sequence[str]) -> str:
        return choices[int(self.random() * len(choices))]  # a third of the cost of Random.choice

    def words(self, record: Record, template: str) -> dict[str, Any]:
        if record.role == "chatter":
            ref = f"#{max(1, record.number - 1 - int(self.random() * 6))}"
            names = {kind: self.pick(names) for kind, names in self.cast.items()}
            return {"number": 5 + int(self.random() * 40), "ref": ref, **names}
        words: dict[str, Any] = {"on": self.world.on}
        if entry := record.entry:
            key, wording = ("plan", entry.type.plan) if record.role == "draft" else ("event", entry.type.say)
            words |= {key: self.pick(wording).format_map(vars(entry.event)), "when": self.world.when(entry.time)}
        if target := record.target:
            words |= {"ref": f"#{target.number}", "who": target.speaker}
            if target.entry:
                words["noun"] = target.entry.type.noun
            # People amend their own records, unless the wording names the author as someone else.
            if "{who}" in template:
                record.speaker = self.pick([name for name in self.speakers if name != target.speaker])
            else:
                record.speaker = target.speaker
        if record.fix:
            words |= {"field": record.fix[0].noun, "old": record.fix[1], "new": record.fix[2]}
        return words
