"""Several facts about one entity."""

from sparring.protocols.history.simulator.question import NoAnswer, Parts, Question, operator
from sparring.protocols.history.simulator.view import View


@operator(
    "{profile}",
    "Give these for {a} at the end of {time}: {profile}.",
    "Where does {a} stand at the end of {time}? Give, in this order: {profile}.",
)
def snapshot(view: View, q: Question) -> Parts:
    return tuple(view.closing(variable, q.a, q.time) for variable in q.profile)


@operator(
    "lowest, highest",
    "What are the lowest and the highest closing {measure} of {a} from {since} to {until}?",
    "From {since} to {until}, between what low and what high does the closing {measure} of {a} range?",
)
def closing_range(view: View, q: Question) -> Parts:
    return tuple(view.extreme(q.measure, q.a, q.since, q.until, lowest)[1] for lowest in (True, False))


@operator(
    "earlier figure, later figure",
    "What is the {measure} of {a} at the end of {since}, and what is it at the end of {until}?",
    "Give the closing {measure} of {a} for {since}, and then for {until}.",
)
def two_moments(view: View, q: Question) -> Parts:
    earlier, later = (view.closing(q.measure, q.a, time) for time in (q.since, q.until))
    view.worth_asking_if(earlier != later)
    return earlier, later


@operator(
    "place, {measure}",
    "At the end of {time}, what place does {a} hold among the {kinds} by {measure} (1 is the highest), and with what "
    "figure?",
    "Rank the {kinds} by {measure} at the end of {time}, with the highest in place 1. Give the place and figure of "
    "{a}.",
)
def place(view: View, q: Question) -> Parts:
    values = view.standings(q.measure, q.time)
    return view.ranked(values).index(q.a) + 1, values[q.a]


@operator(
    "count, first {field}, last {field}",
    "How many of the {events} that count have {who} as the {role}? What is the {field} of the first of them to take "
    "effect, and of the last?",
    "List the {events} that really happen with {who} as the {role}, in order of effect. How many are there, and what "
    "is the {field} of the first and of the last?",
)
def activity(view: View, q: Question) -> Parts:
    entries = view.entries_of(q, q.who)
    if not entries:
        raise NoAnswer
    view.worth_asking_if(len(entries) > 1)
    for which, entry in (("first", entries[0]), ("last", entries[-1])):
        view.note(f"the {which} {q.event.noun} with {q.role.noun} {q.who} is #{entry.number}")
    return len(entries), entries[0].get(q.field.name), entries[-1].get(q.field.name)


@operator(
    "before, after",
    "What is the {measure} of {a} just before entry {record} takes effect, and just after?",
    "Give the {measure} of {a} right before entry {record} takes effect, and right after it.",
)
def around_entry(view: View, q: Question) -> Parts:
    entry = view.entry(q.record)
    view.note(f"#{q.record} takes effect {view.world.on} {view.world.when(entry.time)}")
    before = after = view.closing(q.measure, q.a, entry.time - 1)
    for step in view.steps(q.measure, q.a):
        if step.time == entry.time and step.number <= q.record:
            before, after = step.before if step.number == q.record else step.after, step.after
    return before, after
