"""Which of two is greater, and by how much."""

from sparring.protocols.history.simulator.question import Parts, Question, operator
from sparring.protocols.history.simulator.view import View


@operator(
    "{kind}, margin",
    "At the end of {time}, which has the higher {measure}, {a} or {b}, and by how much?",
    "Compare the {measure} of {a} with that of {b} at the end of {time}. Which is higher, and by what margin?",
)
def lead(view: View, q: Question) -> Parts:
    return view.winner({name: view.closing(q.measure, name, q.time) for name in (q.a, q.b)})


@operator(
    "{kind}, margin",
    "From the start of {since} to the end of {until}, which has the higher net change in {measure}, {a} or {b}, and "
    "by how much? A fall is a negative change.",
    "Take the net change in {measure} between the start of {since} and the end of {until}, with a fall as negative. "
    "Is it higher for {a} or for {b}, and by what margin?",
)
def faster_growth(view: View, q: Question) -> Parts:
    return view.winner({name: view.net_change(q.measure, name, q.since, q.until) for name in (q.a, q.b)})


@operator(
    "higher or lower, difference",
    "Is the {measure} of {a} higher or lower at the end of {until} than at the end of {since}, and by how much?",
    "Compared with the end of {since}, does the {measure} of {a} end {until} higher or lower? By how much?",
)
def then_and_now(view: View, q: Question) -> Parts:
    change = view.net_change(q.measure, q.a, q.since + 1, q.until)
    return "higher" if change > 0 else "lower", abs(change)


@operator(
    "{kind}, margin",
    "From {since} to {until}, which reaches the higher closing {measure}, {a} or {b}? How far apart are their peaks?",
    "Find the highest closing {measure} of {a}, and that of {b}, from {since} to {until}. Which has the higher peak, "
    "and by how much?",
)
def higher_peak(view: View, q: Question) -> Parts:
    return view.winner({name: view.extreme(q.measure, name, q.since, q.until)[1] for name in (q.a, q.b)})


@operator(
    "{role}, margin",
    "Among the {events} that count, is the total {field} greater with {who} or with {other} as the {role}, and by how "
    "much?",
    "Take the total {field} of the {events} that count whose {role} is {who}, and do the same for {other}. Which has "
    "the larger total, and by what margin?",
)
def larger_total(view: View, q: Question) -> Parts:
    groups = {name: view.entries_of(q, name) for name in (q.who, q.other)}
    view.worth_asking_if(all(groups.values()))
    return view.winner({name: view.total(q, group, f"with {q.role.noun} {name}") for name, group in groups.items()})


@operator(
    "earlier or later, margin",
    "Split the {events} that count into the earlier ones, which take effect up to the end of {time}, and the later "
    "ones. Which group has the greater total {field}, and by how much?",
    "Is the total {field} of the {events} that count greater in the earlier part of the history, up to the end of "
    "{time}, or in the later part? By what margin?",
)
def busier_part(view: View, q: Question) -> Parts:
    earlier, later = view.entries(q.event, until=q.time), view.entries(q.event, since=q.time + 1)
    view.worth_asking_if(earlier and later)
    when = view.world.when(q.time)
    return view.winner(
        {"earlier": view.total(q, earlier, f"up to {when}"), "later": view.total(q, later, f"after {when}")}
    )
