"""The engine, the operators and the reader, on one log whose answers were worked out apart from the code.

Free stock, from the opening to the end of day 4:   honey 100 90 110 110 98
                                                    penne  50 80  55  55 55
                                                    lentils 80 80 80  97 97
"""

import pytest

from sparring.protocols.history.simulator.contract import load
from sparring.protocols.history.simulator.mistakes import CLASSES, MISTAKES
from sparring.protocols.history.simulator.operators import FAMILIES, OPERATORS
from sparring.protocols.history.simulator.parsing import Unreadable
from sparring.protocols.history.simulator.reader import Reader
from sparring.protocols.history.sources import installed

WAREHOUSE = load(installed()["warehouse"].text)
OPENING = """Rules.

Opening position (the log runs from day 1 to day 4)
Products:
- honey: free stock = 100; reserved stock = 0; yard stock = 0; rack space = 150
- penne: free stock = 50; reserved stock = 0; yard stock = 0; rack space = 200
- lentils: free stock = 80; reserved stock = 0; yard stock = 0; rack space = 150
Customers:
- Luigi's: backlog = 0
- Corner Pantry: backlog = 0
- Café Juno: backlog = 0"""
LOG = """Day 1
#1 Owen: 70 cases of honey came in from the supplier.
#2 Ilse: Luigi's ordered 40 cases of honey.
#3 Owen: We unloaded 30 cases of penne at goods-in.

Day 2
#4 Ilse: We shipped 25 cases against order #2.
#5 Ilse: The quantity in #2 should be 45, not 40.
#6 Owen: Corner Pantry ordered 70 cases of penne.
#7 Owen: 33 cases of lentils came in from the supplier.
#8 Ilse: Would it make sense to take a delivery of 11 cases of penne? Only asking.

Day 3
#9 Owen: We binned 15 crushed cases of lentils.
#10 Owen: Scratch #7, it never happened.
#11 Ilse: Catching up on day 2: we unloaded 45 cases of penne at goods-in.
#12 Ilse: I had the quantity wrong on #2. It's 60.
#13 Owen: Scratch #9, it never happened.
#14 Owen: In case anyone missed #3: 30 cases of penne came in from the supplier.
#15 Ilse: Luigi's ordered 20 cases of lentils.

Day 4
#16 Owen: I take back #13. I was looking at the wrong line.
#17 Ilse: For the forklift trainees' worksheet, pretend that 9 cases of honey came in from the supplier.
#18 Owen: 52 cases of lentils came in from the supplier.
#19 Ilse: We dispatched 70 cases on order #6.
#20 Owen: I should have said that #18 happened on day 3.
#21 Owen: The quantity in #3 should be 99, not 30.
#22 Owen: Forget my #21, I had two dockets stuck together.
#23 Ilse: We binned 12 crushed cases of honey.
#24 Owen: Who has the paperwork for #7?"""

USUAL = {
    **{"period": "day", "on": "on", "measure": "free stock", "kind": "product", "kinds": "products", "a": "honey"},
    **{"event": "delivery", "events": "deliveries", "field": "quantity", "role": "product"},
    **{"since": 1, "until": 4, "time": 4},
}
ORDERS = {"event": "order", "events": "orders", "role": "customer", "who": "Luigi's"}
WRITE_OFFS = {"event": "write-off", "events": "write-offs"}
CASES = {
    "highest": ({}, "honey, 98"),
    "lowest": ({"time": 2}, "penne, 55"),
    "runner_up": ({}, "lentils, 1"),
    "top_three": ({"time": 1}, "honey, penne, lentils, 10"),
    "biggest_gain": ({"since": 2, "until": 3}, "honey, 20"),
    "largest_total": ({}, "penne, 75"),
    "lead": ({"time": 3, "a": "penne", "b": "lentils"}, "lentils, 42"),
    "faster_growth": ({"since": 2, "a": "penne", "b": "honey"}, "honey, 33"),
    "then_and_now": ({"a": "penne", "until": 3}, "lower, 25"),
    "higher_peak": ({"b": "lentils"}, "honey, 13"),
    "larger_total": ({**ORDERS, "other": "Corner Pantry"}, "Luigi's, 10"),
    "busier_part": ({"time": 1}, "earlier, 3"),
    "span_total": ({"since": 2, "until": 3}, "2, 97"),
    "entity_total": ({"who": "penne"}, "2, 75"),
    "combined": ({}, "250"),
    "net_change": ({"a": "penne", "since": 2}, "-25"),
    "rises_and_falls": ({}, "20, 22"),
    "sum_of_closings": ({"since": 2}, "318"),
    "snapshot": ({"time": 1, "profile": "yard stock, reserved stock, free stock"}, "20, 60, 90"),
    "closing_range": ({}, "90, 110"),
    "two_moments": ({"a": "lentils", "since": 2}, "80, 97"),
    "place": ({"a": "lentils", "time": 1}, "3, 80"),
    "activity": (ORDERS, "2, 60, 20"),
    "around_entry": ({"a": "penne", "record": "#11"}, "10, 55"),
    "claimed_figure": ({"time": 2, "figure": 120}, "lower, 10"),
    "ceiling": ({"a": "lentils", "until": 2, "figure": 90}, "no, 80"),
    "withdrawn_total": ({}, "1, 33"),
    "correction_effect": (ORDERS, "1, 20"),
    "record_counts": ({**WRITE_OFFS, "record": "#9"}, "yes, 27"),
    "discounted_total": ({}, "4, 83"),
    "without_entry": ({"a": "penne", "record": "#3"}, "95"),
    "knock_on": ({"a": "penne", "record": "#3"}, "2, 95"),
    "other_leader": ({**WRITE_OFFS, "record": "#23"}, "honey, 13"),
    "other_figure": ({**ORDERS, "record": "#2", "figure": 10}, "140"),
    "had_it_stood": ({"a": "lentils", "record": "#7"}, "130"),
    "without_period": ({"time": 2}, "40"),
    "peak_time": ({}, "2, 110"),
    "trough_time": ({"a": "penne"}, "2, 55"),
    "first_crossing": ({"a": "lentils", "figure": 60}, "#18, 97"),
    "largest_entry": ({"since": 2}, "#18, 52"),
    "nth_entry": ({"nth": "third"}, "#11, 45"),
    "last_change": ({"time": 3}, "#2, 90"),
}


def reader(operator, wording=0, log=LOG, **details):
    words = {**USUAL, **CASES[operator][0], **details}
    words |= {key: f"day {words[key]}" for key in ("since", "until", "time")}
    question = OPERATORS[operator].templates()[wording].format_map(words)
    asked = f"{log}\n\nThat is the whole log. {question}"
    return Reader(WAREHOUSE, [{"role": "system", "content": OPENING}, {"role": "user", "content": asked}])


def test_there_are_seven_families_of_six():
    assert [len(names) for names in FAMILIES.values()] == [6] * 7


@pytest.mark.parametrize("operator", OPERATORS)
def test_each_wording_of_each_operator(operator):
    assert {reader(operator, wording).answer() for wording in (0, 1)} == {CASES[operator][1]}


@pytest.mark.parametrize(
    ("mistake", "operator", "details", "answer"),
    [
        ("retractions_ignored", "combined", {}, "283"),
        ("corrections_ignored", "combined", {}, "270"),
        ("amendments_ignored", "combined", {}, "303"),
        ("reversals_ignored", "combined", {}, "334"),
        ("drafts_counted", "combined", {}, "261"),
        ("drills_counted", "combined", {}, "259"),
        ("duplicates_counted", "combined", {}, "280"),
        ("log_order", "combined", {"time": 2}, "200"),
        ("change_negated", "net_change", {}, "25"),
        ("verdict_inverted", "lead", {}, "penne, 42"),
        ("verdict_inverted", "ceiling", {}, "yes, 80"),
        ("ties_reversed", "peak_time", {}, "3, 110"),
        ("ranking_reversed", "highest", {}, "penne, 55"),
    ],
)
def test_a_mistake_gives_its_own_answer_and_is_found_from_it(mistake, operator, details, answer):
    assert reader(operator, **details).answer(mistake) == answer
    assert (answer, mistake, 0) in reader(operator, **details).slips()


@pytest.mark.parametrize(
    ("answer", "found"),
    [
        ("265", ("correction_missed", 12)),
        ("205", ("record_dropped", 11)),
        ("274", ("sign_flipped", 23)),
        ("238", ("record_doubled", 23)),
        ("9999", None),
    ],
)
def test_a_mistake_in_one_record_is_traced_to_it(answer, found):
    assert {slip[0]: slip[1:] for slip in reader("combined").slips()}.get(answer) == found


def test_the_seed_picks_which_retraction_is_missed():
    assert {reader("combined").answer("retraction_missed", seed) for seed in range(12)} == {"250", "283"}


def test_every_class_of_failure_has_a_mistake():
    assert set(MISTAKES.values()) == set(CLASSES)


def test_taking_back_a_taking_back_withdraws_the_entry_again():
    log = f"{LOG}\n#25 Owen: Forget my #16, I had two dockets stuck together."
    assert reader("record_counts", log=log).answer() == "no, 12"


def test_the_checklist_goes_from_records_to_figures_to_the_answer():
    assert reader("two_moments").solution()[1] == [
        "Record #7 is withdrawn.",
        "Record #18 takes effect on day 3, as corrected.",
        "The free stock of lentils at the end of day 2 is 80.",
        "The free stock of lentils at the end of day 4 is 97.",
        "The answer's 'earlier figure' is 80.",
        "The answer's 'later figure' is 97.",
    ]


def test_a_line_that_cannot_be_read_is_never_skipped():
    with pytest.raises(Unreadable, match="fits no phrasing"):
        reader("combined", log=f"{LOG}\n#25 Owen: Lost some honey.")
