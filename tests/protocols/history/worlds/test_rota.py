from sparring.content.worlds.rota import CallOut, Request, State, Swap, last_call_out, leave_ahead, longest_job
from tests.support.world_steps import advance, happen, opened


def test_call_outs_pass_over_the_tired_and_a_hard_day_earns_a_rest():
    state = opened(
        State, "pilot", "ABC", fatigue=(300, 0, 0), balance=(50, 50, 50), duty=("available", "available", "available")
    )
    happen(state, {1: CallOut(150), 2: CallOut(20), 3: Swap("A", "C", 30)})
    advance(state)
    assert (state.fatigue, state.balance) == ({"A": 160, "B": 75, "C": 0}, {"A": 40, "B": 200, "C": 80})
    assert not Request("A", 10).guard(state)

    assert longest_job(state) == ("C", 400)
    assert leave_ahead(state, "C") == (3, 200)
    assert last_call_out(state, 190) == (3, "C", 80 + 2 * 190)
