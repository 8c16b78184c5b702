from sparring.content.worlds.bookings import Booking, Cancellation, MinibusHire, SeatRelease, State
from tests.support.world_steps import advance, happen


def test_the_waiting_list_keeps_its_order_and_fees_rise_near_departure():
    tour = {"free": 30, "waiting": 0, "capacity": 30, "fare": 7, "interval": 3}
    opening = {name: {"T": value} for name, value in tour.items()}
    state = State({"tour": ["T"], "agency": ["A", "B"]}, {**opening, "bill": {"A": 0, "B": 0}})
    state.now = 1

    def figures():
        return state.free["T"], state.waiting["T"], state.bill["A"], state.bill["B"]

    happen(state, {1: Booking("A", "T", 25), 2: Booking("B", "T", 10), 3: Booking("B", "T", 4), 4: SeatRelease(1, 2)})
    assert figures() == (7, 14, 161, 0)  # the party of 4 would fit, but may not overtake

    advance(state)
    happen(state, {5: SeatRelease(1, 4)})
    assert figures() == (1, 4, 161 - 28 + 5, 70)

    advance(state)
    happen(state, {6: MinibusHire("T", 8), 7: Cancellation(1), 8: Booking("A", "T", 26)})
    assert figures() == (24, 26, 138 - 133 + 66, 98)

    advance(state)
    assert figures() == (4, 0, 71 + 182, 98)
    assert not Cancellation(2).guard(state)
