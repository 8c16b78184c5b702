"""Counts and sums."""

from itertools import pairwise

from sparring.protocols.history.simulator.question import Parts, Question, operator
from sparring.protocols.history.simulator.view import View


@operator(
    "count, total {field}",
    "How many {events} take effect from {since} to {until}, and what is their total {field}?",
    "Count the {events} that really happen from {since} to {until}, and give their total {field}.",
)
def span_total(view: View, q: Question) -> Parts:
    entries = view.entries(q.event, q.since, q.until)
    view.worth_asking_if(len(entries) > 1)
    return len(entries), view.total(q, entries, f"from {view.world.when(q.since)} to {view.world.when(q.until)}")


@operator(
    "count, total {field}",
    "How many of the {events} that count have {who} as the {role}, and what is their total {field}?",
    "Over the whole log, count the {events} that really happen with {who} as the {role}, and give their total {field}.",
)
def entity_total(view: View, q: Question) -> Parts:
    entries = view.entries_of(q, q.who)
    view.worth_asking_if(len(entries) > 1)
    return len(entries), view.total(q, entries, f"with {q.role.noun} {q.who}")


@operator(
    "sum",
    "What is the combined {measure} of all the {kinds} at the end of {time}?",
    "Add up the {measure} of every {kind} at the end of {time}. What does it come to?",
)
def combined(view: View, q: Question) -> Parts:
    return (sum(view.standings(q.measure, q.time).values()),)


@operator(
    "net change",
    "What is the net change in the {measure} of {a} from the start of {since} to the end of {until}? Give a fall as a "
    "negative number.",
    "By how much does the {measure} of {a} move, net, between the start of {since} and the end of {until}? Use a minus "
    "sign for a fall.",
)
def net_change(view: View, q: Question) -> Parts:
    view.worth_asking_if(sum(q.since <= step.time <= q.until for step in view.steps(q.measure, q.a)) > 1)
    return (view.net_change(q.measure, q.a, q.since, q.until),)


@operator(
    "sum of rises, sum of falls",
    "For each {period} from {since} to {until}, take the net change in the {measure} of {a} over that {period}. What "
    "do the rises add up to, and what do the falls add up to? Give both without a sign.",
    "From {since} to {until}, compare the {measure} of {a} at the end of each {period} with that at its start. Add up "
    "each {period}'s net rise, and separately each {period}'s net fall, both without a sign.",
)
def rises_and_falls(view: View, q: Question) -> Parts:
    view.net_change(q.measure, q.a, q.since, q.until)
    moves = [new - old for old, new in pairwise(view.closings(q.measure, q.a, q.since - 1, q.until).values())]
    rises, falls = sum(move for move in moves if move > 0), -sum(move for move in moves if move < 0)
    view.worth_asking_if(rises)
    return rises, falls


@operator(
    "sum",
    "Take the closing {measure} of {a} for each {period} from {since} to {until}. What do these figures add up to?",
    "What is the sum of the closing {measure} of {a} over every {period} from {since} to {until}?",
)
def sum_of_closings(view: View, q: Question) -> Parts:
    view.extreme(q.measure, q.a, q.since, q.until)
    view.closing(q.measure, q.a, q.until)
    return (sum(view.closings(q.measure, q.a, q.since, q.until).values()),)
