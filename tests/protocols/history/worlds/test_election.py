from sparring.content.worlds.election import (
    RankedBatch,
    Rejection,
    Reversal,
    State,
    exhausted_ballots,
    head_to_head,
    without_candidate,
)
from tests.support.world_steps import advance, happen, opened


def test_second_choices_overturn_the_leader():
    state = opened(State, "candidate", "ABCD", firsts=(50, 40, 10, 5), tally=(0, 0, 0, 0))
    happen(state, {1: RankedBatch("C", "B", 20), 2: RankedBatch("D", "C", 30), 3: Reversal("D", "C", 10)})
    advance(state)
    assert state.firsts == {"A": 50, "B": 40, "C": 40, "D": 25}
    assert state.tally == {"A": 50, "B": 40, "C": 40 + 20, "D": 25}
    assert not Rejection("D", "C", 21).guard(state)

    assert exhausted_ballots(state) == ("D", 40 + 5)
    assert head_to_head(state, "A", "B") == ("B", 10)
    assert without_candidate(state, "A") == ("C", 20)
