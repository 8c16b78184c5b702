import copy

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sparring.grading.states import Comparer
from sparring.sandbox.tool_module import changed, changes_between

DATA = st.recursive(
    st.none() | st.integers(2, 5) | st.sampled_from("ab"),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("xyz"), inner),
)


@given(DATA, DATA)
def test_the_changes_between_two_states_lead_from_one_to_the_other(before, after):
    kept = copy.deepcopy(before)
    assert changed(before, list(changes_between(before, after))) == after and before == kept


def rows(*pairs):
    return [{"id": key, "dish": dish} for key, dish in pairs]


@pytest.mark.parametrize(
    ("start", "expected", "actual", "found"),
    [
        ([], ["a", "b"], ["b", "a"], []),
        ([], ["a", "b"], ["a", "b", "b"], [("x", "wrong")]),
        (["a", "b"], ["b", "a"], ["a", "b"], [("x", "missing")]),  # reordering is the task
        (0, 0.1 + 0.2 + 0.3, 0.3 + 0.2 + 0.1, []),
        (0, 10, 10.01, [("x", "wrong")]),
        ({"a": 1}, {"a": 1}, {}, [("x.a", "extra")]),
        ([], rows((1, "soup"), (2, "pie")), rows((1, "pie"), (2, "soup")), []),
        ({}, {"R1": {"a": 1}, "R2": {"a": 2}}, {"R1": {"a": 2}, "R2": {"a": 1}}, []),
        (rows((1, "soup")), rows((1, "pie")), rows((1, "tea")), [("x.id=1.dish", "wrong")]),
    ],
)
def test_order_that_means_nothing_does_not_count(start, expected, actual, found):
    differences = Comparer().differences({"x": start}, {"x": expected}, {"x": actual})
    assert [(".".join(each.path), each.kind) for each in differences] == found


def test_ids_that_the_caller_chose_are_not_swapped():
    expected, actual = {"R1": {"a": 1}, "R2": {"a": 2}}, {"R1": {"a": 2}, "R2": {"a": 1}}
    assert Comparer().differences({}, expected, actual, given=[{"room": "R1"}, {"room": "R2"}])


def test_a_field_can_be_ordered():
    assert Comparer(ordered=["x"]).differences({"x": []}, {"x": [1, 2]}, {"x": [2, 1]})
