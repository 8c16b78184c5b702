"""Checking claims, and accounting for what was amended."""

from sparring.protocols.history.simulator.question import Parts, Question, operator
from sparring.protocols.history.simulator.view import View


@operator(
    "higher or lower, difference",
    "A summary puts the {measure} of {a} at {figure} at the end of {time}. Is the true figure higher or lower than "
    "that, and by how much?",
    "Someone remembers the closing {measure} of {a} for {time} as {figure}. Does the log make it higher or lower, and "
    "by how much?",
)
def claimed_figure(view: View, q: Question) -> Parts:
    error = view.closing(q.measure, q.a, q.time) - q.figure
    return "higher" if error > 0 else "lower", abs(error)


@operator(
    "yes or no, highest closing figure",
    "From {since} to {until}, is the closing {measure} of {a} ever above {figure}? What is its highest closing figure "
    "in that span?",
    "Does the {measure} of {a} end any {period} from {since} to {until} above {figure}? Give its highest closing "
    "figure in that span too.",
)
def ceiling(view: View, q: Question) -> Parts:
    _, peak = view.extreme(q.measure, q.a, q.since, q.until)
    view.worth_asking_if(peak != q.figure)
    return "yes" if peak > q.figure else "no", peak


@operator(
    "count, total {field}",
    "How many {events} were posted as entries but stand withdrawn in the end, and what is their total {field}?",
    "Count the {event} entries that end up withdrawn, and add up the {field} that they gave.",
    records="withdrawn",
)
def withdrawn_total(view: View, q: Question) -> Parts:
    entries = [entry for entry in view.books.withdrawn if entry.type is q.event]
    return len(entries), view.total(q, entries, "that stand withdrawn")


@operator(
    "count, net change",
    "How many of the {events} that count end up with a different {field} from the one first posted? By how much do "
    "those corrections change the total {field}, net? Give a fall as a negative number.",
    "Among the {events} that count, compare each final {field} with the one first posted. How many differ, and what "
    "do the differences (final minus first posted) add up to?",
    records="corrected",
)
def correction_effect(view: View, q: Question) -> Parts:
    shifts = []
    for entry in view.entries(q.event):
        first, final = view.books.posted.get(entry.number, entry).get(q.field.name), entry.get(q.field.name)
        if first != final:
            shifts.append(final - first)
            view.note(f"corrections change the {q.field.noun} of #{entry.number} by {final - first:+}")
    return len(shifts), sum(shifts)


@operator(
    "yes or no, total {field}",
    "Does record {record} count in the end? And what is the total {field} of all the {events} that count?",
    "Once every amendment is in, does record {record} count? Also give the total {field} of the {events} that count.",
    records="doubtful",
)
def record_counts(view: View, q: Question) -> Parts:
    return "yes" if q.record in view.by_number else "no", view.total(q, view.entries(q.event), "that count")


@operator(
    "count, total {field}",
    "Take the records that describe {events}, real or not, but do not count: withdrawn entries, plans, practice or "
    "test messages, and repeats. How many are there, and what total {field} do they give?",
    "Some records give the details of {events} and yet add nothing, being withdrawn entries, plans, practice or test "
    "messages, or repeats. Count those records, and add up the {field} in them.",
    records="invalid",
)
def discounted_total(view: View, q: Question) -> Parts:
    entries = [entry for entry in (*view.books.withdrawn, *view.books.asides) if entry.type is q.event]
    return len(entries), view.total(q, entries, "that are described but do not count")
