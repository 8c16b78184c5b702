"""When something happened, or which entry did it."""

from sparring.protocols.history.simulator.question import NoAnswer, Parts, Question, operator
from sparring.protocols.history.simulator.view import View


@operator(
    "{period} number, {measure}",
    "From {since} to {until}, which {period} ends with the highest {measure} for {a}, and what is that figure?",
    "When, from {since} to {until}, does the closing {measure} of {a} peak, and at what figure?",
)
def peak_time(view: View, q: Question) -> Parts:
    return view.extreme(q.measure, q.a, q.since, q.until)


@operator(
    "{period} number, {measure}",
    "From {since} to {until}, which {period} ends with the lowest {measure} for {a}, and what is that figure?",
    "When, from {since} to {until}, does the closing {measure} of {a} hit its low, and at what figure?",
)
def trough_time(view: View, q: Question) -> Parts:
    return view.extreme(q.measure, q.a, q.since, q.until, lowest=True)


@operator(
    "#record, {measure}",
    "From the start of {since}, which entry is the first to take the {measure} of {a} from {figure} or less to above "
    "{figure}? What is the figure just after it?",
    "Going in order of effect from the start of {since}, find the first entry that lifts the {measure} of {a} from at "
    "most {figure} to more than that. Which is it, and what figure does it leave?",
)
def first_crossing(view: View, q: Question) -> Parts:
    for step in view.steps(q.measure, q.a):
        if step.time >= q.since and step.before <= q.figure < step.after:
            view.note(f"the {q.measure.noun} of {q.a} just before #{step.number} is {step.before}")
            return f"#{step.number}", step.after
    raise NoAnswer


@operator(
    "#record, {field}",
    "Of the {events} that take effect from {since} to {until}, which entry has the largest {field}, and what is it?",
    "Among the {events} that count and fall from {since} to {until}, which entry has the greatest {field}? "
    "Give that figure too.",
)
def largest_entry(view: View, q: Question) -> Parts:
    figures = {entry.number: entry.get(q.field.name) for entry in view.entries(q.event, q.since, q.until)}
    view.worth_asking_if(len(figures) > 1)
    view.note(f"the number of {q.event.plural} in the span is {len(figures)}")
    number = view.ranked(figures)[0]
    return f"#{number}", figures[number]


@operator(
    "#record, {field}",
    "Counting in order of effect from the start of {since}, which entry is the {nth} {event}, and what is its {field}?",
    "From the start of {since} on, take the {events} that count, in order of effect. Which entry is the {nth}, and "
    "what is its {field}?",
)
def nth_entry(view: View, q: Question) -> Parts:
    entries = view.entries(q.event, q.since)[: q.nth]
    if len(entries) < q.nth:
        raise NoAnswer
    for position, entry in enumerate(entries, 1):
        view.note(f"{q.event.noun} number {position} in that order is #{entry.number}")
    return f"#{entries[-1].number}", entries[-1].get(q.field.name)


@operator(
    "#record, {measure}",
    "Up to the end of {time}, which entry is the last in effect to change the {measure} of {a}, and what is the figure "
    "just after it?",
    "Going back from the end of {time} in order of effect, which entry most recently changed the {measure} of {a}, and "
    "to what?",
)
def last_change(view: View, q: Question) -> Parts:
    steps = [step for step in view.steps(q.measure, q.a) if step.time <= q.time]
    if not steps:
        raise NoAnswer
    view.note(f"the {q.measure.noun} of {q.a} just before #{steps[-1].number} is {steps[-1].before}")
    return f"#{steps[-1].number}", steps[-1].after
