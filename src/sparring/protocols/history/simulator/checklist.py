"""The atomic facts behind an answer: which records count, then the figures on the way, then each part of it."""

from sparring.protocols.history.simulator.question import Operator, Question
from sparring.protocols.history.simulator.replay import Entry
from sparring.protocols.history.simulator.view import View, Working
from sparring.protocols.history.simulator.world import EventType

_MOST_ON_RECORDS, _MOST_FIGURES = 4, 24


def checklist(view: View, operator: Operator, q: Question, working: Working) -> list[str]:
    """One fact an item. A long history has too many amendments to list, so the last few that bear on it stand in."""
    labels = operator.form.format_map(q.words(view.world)).split(", ")
    ending = [f"The answer's '{label}' is {part}." for label, part in zip(labels, working.parts, strict=True)]
    figures = list(dict.fromkeys(working.facts))[-_MOST_FIGURES:]
    return [*_on_records(view, operator, q)[-_MOST_ON_RECORDS:], *figures, *ending]


def bears_on(operator: Operator, q: Question, entry: Entry) -> bool:
    """Whether an entry is of the kind, about the entities and in the time that a question concerns."""
    asked = vars(q)
    if entry.time > asked.get("until", asked.get("time", entry.time)) and "field" not in asked:
        return False
    if "event" in asked and operator.family != "counterfactual":
        names = [asked[key] for key in ("who", "other") if key in asked]
        within = asked.get("since", 1) <= entry.time <= asked.get("until", entry.time)
        return entry.type is q.event and within and (not names or entry.get(q.role.name) in names)
    names = [asked[key] for key in ("a", "b") if key in asked]
    return not names or not entry.type.roles or any(entry.get(role.name) in names for role in entry.type.roles)


def _on_records(view: View, operator: Operator, q: Question) -> list[str]:
    world, books, idle = view.world, view.books, _idle_types(view, operator, q)
    audited = operator.records if operator.family == "audit" else None  # such questions are about one sort of record

    def matters(entry: Entry) -> bool:
        return entry.type not in idle and bears_on(operator, q, entry)

    facts = []
    if audited != "corrected":
        facts += [(entry.number, "is withdrawn") for entry in books.withdrawn if matters(entry)]
    if audited not in ("corrected", "withdrawn"):
        facts += [(entry.number, "is no entry, and changes nothing") for entry in books.asides if matters(entry)]
    for entry in books.counted if audited not in ("withdrawn", "invalid") else ():
        first = books.posted[entry.number]
        if first is not entry and (matters(entry) or matters(first)):
            if first.time != entry.time:
                facts.append((entry.number, f"takes effect {world.on} {world.when(entry.time)}, as corrected"))
            facts += [
                (entry.number, f"has {entry.get(field.name)} as its {field.noun}, as corrected")
                for field in entry.type.fields
                if entry.get(field.name) != first.get(field.name)
            ]
    return [f"Record #{number} {fact}." for number, fact in sorted(facts)]


def _idle_types(view: View, operator: Operator, q: Question) -> set[EventType]:
    """The kinds of event that happen in this history without ever moving the question's measure."""
    if "measure" not in operator.needs:
        return set()
    steps = (step for name in view.books.cast[q.measure.of] for step in view.steps(q.measure, name))
    return {entry.type for entry in view.books.counted} - {view.by_number[step.number].type for step in steps}
