"""Who comes first, last or in between."""

from sparring.protocols.history.simulator.question import Parts, Question, operator
from sparring.protocols.history.simulator.view import View


@operator(
    "{kind}, {measure}",
    "Which {kind} has the highest {measure} at the end of {time}, and what is that figure?",
    "Rank the {kinds} by {measure} at the end of {time}, highest first. Which is on top, and with what figure?",
)
def highest(view: View, q: Question) -> Parts:
    values = view.standings(q.measure, q.time)
    name = view.ranked(values)[0]
    return name, values[name]


@operator(
    "{kind}, {measure}",
    "Which {kind} has the lowest {measure} at the end of {time}, and what is that figure?",
    "Rank the {kinds} by {measure} at the end of {time}, lowest first. Which comes first, and with what figure?",
)
def lowest(view: View, q: Question) -> Parts:
    values = view.standings(q.measure, q.time)
    name = view.ranked(values, lowest=True)[0]
    return name, values[name]


@operator(
    "{kind}, gap",
    "Rank the {kinds} by {measure} at the end of {time}, highest first. Which is second, and how far behind the first?",
    "At the end of {time}, which {kind} ranks second from the top by {measure}, and how far does it trail the leader?",
)
def runner_up(view: View, q: Question) -> Parts:
    values = view.standings(q.measure, q.time)
    first, second, *_ = view.ranked(values)
    return second, abs(values[first] - values[second])


@operator(
    "first {kind}, second {kind}, third {kind}, gap",
    "Name the top three {kinds} by {measure} at the end of {time}, highest first. How far is the first above the "
    "third?",
    "At the end of {time}, which three {kinds} have the highest {measure}? Give them from the top down, and then the "
    "gap between the first and the third.",
)
def top_three(view: View, q: Question) -> Parts:
    values = view.standings(q.measure, q.time)
    first, second, third, *_ = view.ranked(values)
    return first, second, third, abs(values[first] - values[third])


@operator(
    "{kind}, net rise",
    "From the start of {since} to the end of {until}, which {kind} has the largest net rise in {measure}, and how "
    "large is it?",
    "Which {kind} gains the most in {measure}, net, between the start of {since} and the end of {until}? By how much?",
)
def biggest_gain(view: View, q: Question) -> Parts:
    gains = {name: view.net_change(q.measure, name, q.since, q.until) for name in view.books.cast[q.measure.of]}
    name = view.ranked(gains)[0]
    view.worth_asking_if(gains[name] > 0)
    return name, gains[name]


@operator(
    "{role}, total {field}",
    "Take the total {field} of the {events} that count, for each {role}. Which {role} has the largest total, and what "
    "is it?",
    "Over all the {events} that count, which {role} accounts for the greatest total {field}, and what is that total?",
)
def largest_total(view: View, q: Question) -> Parts:
    groups = {name: view.entries_of(q, name) for name in view.books.cast[q.role.holds]}
    totals = {name: view.total(q, group, f"with {q.role.noun} {name}") for name, group in groups.items() if group}
    view.worth_asking_if(len(totals) > 1)
    name = view.ranked(totals)[0]
    return name, totals[name]
