"""What would have happened. The world is replayed, so later entries may fail in turn."""

from sparring.protocols.history.simulator.question import NoAnswer, Parts, Question, operator
from sparring.protocols.history.simulator.view import View


def _without(view: View, q: Question) -> View:
    return view.what_if((entry for entry in view.books.counted if entry.number != q.record), q.time)


def _outcome(view: View, other: View, q: Question) -> Parts:
    imagined, real = other.closing(q.measure, q.a, q.time), view.closing(q.measure, q.a, q.time)
    view.worth_asking_if(imagined != real)
    for entry in other.replay.skipped[:3]:
        other.note(f"#{entry.number} is skipped, since its conditions are not met")
    return (imagined,)


@operator(
    "{measure}",
    "Suppose that the {event} in {record} had never happened. What would the {measure} of {a} be at the end of {time}?",
    "Replay the history without the {event} in {record}. What is the {measure} of {a} then, at the end of {time}?",
)
def without_entry(view: View, q: Question) -> Parts:
    return _outcome(view, _without(view, q), q)


@operator(
    "entries skipped, {measure}",
    "Suppose that the {event} in {record} had never happened. How many other entries would be skipped by the end of "
    "{time}, and what would the {measure} of {a} be then?",
    "Replay the history to the end of {time} without the {event} in {record}. How many of the remaining entries fail "
    "their conditions, and where does the {measure} of {a} end up?",
)
def knock_on(view: View, q: Question) -> Parts:
    other = _without(view, q)
    view.worth_asking_if(other.replay.skipped or len(view.books.counted) < 10)  # a few entries seldom depend on others
    return len(other.replay.skipped), *_outcome(view, other, q)


@operator(
    "{kind}, lead",
    "Had the {event} in {record} never happened, which {kind} would have the highest {measure} at the end of {time}, "
    "and by how much would it lead the next?",
    "Leave out the {event} in {record} and replay. Which {kind} then has the highest {measure} at the end of "
    "{time}, and how far ahead of the second is it?",
)
def other_leader(view: View, q: Question) -> Parts:
    imagined = view.winner(_without(view, q).standings(q.measure, q.time))
    real = {name: view.replay.closings(q.measure.name, name)[q.time] for name in view.books.cast[q.measure.of]}
    view.worth_asking_if(imagined != view.winner(real))
    return imagined


@operator(
    "{measure}",
    "Suppose that the {field} of the {event} in {record} had been {figure}, whatever the log says. What would the "
    "{measure} of {a} be at the end of {time}?",
    "Replay the history with the {field} of the {event} in {record} set to {figure}. What is the {measure} of {a} "
    "then, at the end of {time}?",
)
def other_figure(view: View, q: Question) -> Parts:
    altered = view.entry(q.record).changed(q.field.name, q.figure)
    entries = (altered if entry.number == q.record else entry for entry in view.books.counted)
    return _outcome(view, view.what_if(entries, q.time), q)


@operator(
    "{measure}",
    "Suppose that the {event} in {record} had stood as posted. What would the {measure} of {a} be at the end of "
    "{time}?",
    "Replay the history with the {event} in {record} counted as posted, whatever was said of it later. What is the "
    "{measure} of {a} then, at the end of {time}?",
    records="withdrawn",
)
def had_it_stood(view: View, q: Question) -> Parts:
    if q.record not in view.books.posted:
        raise NoAnswer
    entries = [*(entry for entry in view.books.counted if entry.number != q.record), view.books.posted[q.record]]
    return _outcome(view, view.what_if(entries, q.time), q)


@operator(
    "{measure}",
    "Suppose that the {events} that take effect {on} {since} had never happened. What would the {measure} of {a} be "
    "at the end of {time}?",
    "Replay the history without any of the {events} that take effect {on} {since}. What is the {measure} of {a} then, "
    "at the end of {time}?",
)
def without_period(view: View, q: Question) -> Parts:
    for entry in view.entries(q.event, q.since, q.since):
        view.note(f"the what-if leaves out #{entry.number}")
    entries = (entry for entry in view.books.counted if entry.type is not q.event or entry.time != q.since)
    return _outcome(view, view.what_if(entries, q.time), q)
