"""A coach-tour office, where parties queue for seats in strict order and pay to cancel at short notice.

Entities: tours, and the agencies that book them.
Time unit: the day.
Event types: bookings, cancellations, seat releases, transfers, minibus hires and remittances.
State variables: each tour's free and waiting seat counts, capacity, fare and interval; each agency's bill.
Transition constraints: nobody overtakes the head of a waiting list; a booking cannot change once it has travelled.
Validity rules: entries are withdrawn, corrected and posted late; ideas, training bookings and repeats do not count.
Noise: talk of drivers, brochures and the weather.
Difficulty knobs: 3 to 6 tours and 3 to 5 agencies; the capacities, the intervals and the weights in EVENTS.
Question operators: all, over seats, bills and the sizes of parties.
Answer program: each event's guard and apply, then State.close every evening.
"""

from dataclasses import dataclass
from random import Random
from typing import Any, Self

FEE_PERCENT = {0: 50, 1: 20}  # by days of notice

THEME = "tour bookings"
SETTING = "This is the reservations channel of a firm that sells evening coach tours to agencies. Money is in pounds."
TIME_UNIT = "day"
SPEAKERS = ["Fiona", "Callum", "Asha", "Dougal", "Marisol", "Ewan", "Thandi", "Niall", "Petra"]
ENTITIES = {
    "tour": {
        "plural": "tours",
        "names": [
            *("Castle Trail", "Lakes Loop", "Ghost Run", "Coast Explorer", "Whisky Circuit"),
            *("City Lights", "Abbey Ramble", "Sunset Ridge", "Valley Rover"),
        ],
        "cast": (3, 6),
    },
    "agency": {
        "plural": "agencies",
        "names": ["Bluebird Travel", "Compass Holidays", "Meridian Trips", "Oakleaf Breaks", "Puffin Getaways"],
        "cast": (3, 5),
    },
}
VARIABLES = {
    "free": {"of": "tour", "noun": "free seat count", "start": 0},
    "waiting": {"of": "tour", "noun": "waiting seat count", "start": 0},
    "capacity": {"of": "tour", "noun": "capacity", "start": (34, 57), "ask": False},
    "fare": {"of": "tour", "noun": "fare", "start": (7, 19), "ask": False},
    "interval": {"of": "tour", "noun": "interval", "start": (3, 5), "ask": False},
    "bill": {"of": "agency", "noun": "bill", "start": (60, 520)},
}
FIELDS = {
    "agency": ("agency", "agency"),
    "tour": ("tour", "tour"),
    "booking": ("record", "booking"),
    "party": ("number", "party size"),
    "seats": ("number", "number of seats"),
    "pounds": ("number", "amount"),
}
RULES = [
    "A booking is known by the number of the record that reported it. It is live, either waiting or confirmed, until "
    "it is cancelled or travels. A tour's waiting seat count is the sum of the seats of the bookings on its waiting "
    "list.",
    "After every entry and every departure, each waiting list is promoted. While the booking at its head fits whole "
    "into the tour's free seats, that booking is confirmed: it leaves the list, its seats come off the free seat "
    "count, and its seats times the tour's fare are added to its agency's bill. A booking that does not fit holds up "
    "all behind it. Promotions are part of the entry that sets them off, so an entry changes a figure only if the "
    "figure is different once they are done.",
    "A tour departs at the very end of every day whose number is a multiple of its interval. Its confirmed bookings "
    "travel, its free seat count goes back to its capacity, and its waiting list is kept and promoted.",
    "When seats are given up from a waiting booking, no money moves. From a confirmed one, they become free, and their "
    "price (seats times fare) comes off the agency's bill, less any cancellation fee. The fee is 50% of that price if "
    "the tour next departs at the end of the same day, 20% if at the end of the next day, and otherwise nothing. The "
    "fee is rounded down to a whole pound. A bill can go below 0.",
    "Questions that count or add up bookings use each entry's own tour and party size, even if the booking only "
    "waited, or was later cancelled, cut down or transferred.",
]
PHRASES = {
    "report": ["From the front desk: {event}.", "It's on the system that {event}.", "Just so you know, {event}."],
    "late": [
        "I found a slip from {when} behind the till, so this belongs to that day: {event}.",
        "The system was down {on} {when}, and we never logged that {event}.",
        "The desk diary shows that {on} {when} {event}. Nobody had posted it.",
    ],
    "draft": [
        "We might {plan}, but nothing is firm and I've entered nothing.",
        "There was talk on the phone of whether to {plan}. It came to nothing.",
        "Just an idea for the manager to think over: {plan}.",
        "I was about to {plan}, but was told not to.",
    ],
    "drill": [
        "For the summer staff's training, pretend that {event}.",
        'Trying the new reservations screen with a dummy line: "{event}".',
        "On the practice system, which has nothing to do with real tours, {event}.",
        "The staff handbook has an invented example in which {event}.",
    ],
    "duplicate": [
        "Repeating {ref} for the drivers: {event}.",
        "The manager asked about {who}'s {ref}, which says that {event}.",
        "{event}. It's the same one as {ref}, the email came through twice.",
        "Here is {ref} again for the afternoon desk: {event}.",
    ],
    "retract": [
        "Strike my message {ref}. It was meant for another coach firm, and never happened here.",
        "Nobody has any record of what {who} reported in {ref}, so I'm striking it as never having happened.",
        "The {noun} in {ref} never took place, I got my wires crossed.",
        "I copied {ref} from last season's diary by mistake. Treat it as never having happened.",
    ],
    "undo": [
        "Ignore my message {ref}, I had the diary open at the wrong page.",
        "The manager has overruled {who}'s message {ref}, so act as if it was never sent.",
        "I take back what I wrote in {ref}, it was a bad phone line.",
    ],
    "correct": [
        "The original email shows that the {field} in {ref} was {new}.",
        "I misheard on {ref}: the {field} was {new} all along, not {old}.",
        "{who}'s handwriting strikes again. The {field} in {ref} should read {new}.",
        "I wrote up the {noun} in {ref} wrongly. The {field} should have been {new}.",
    ],
    "redate": [
        "The desk diary has the {noun} in {ref} under {when}, and the diary is right.",
        "What {who} posted in {ref} actually happened {on} {when}.",
    ],
    "chatter": [
        "The guide on the {tour} has lost her voice.",
        "{agency} would like {number} more brochures.",
        "Who took the call about {ref}?",
        "Someone left an umbrella on the {tour} coach.",
        "The forecast is for rain, as usual.",
        "{agency} has moved to a new office.",
        "The {tour} has {number} five-star reviews now.",
        "The card machine needs charging.",
        "A visitor asked me whether the {tour} is suitable for dogs.",
        "{agency} kept me on hold for {number} minutes.",
        "The new posters have arrived, and the castle is upside down.",
        "Can whoever has the depot key bring it back?",
    ],
}


def prepare(cast: dict[str, list[str]], opening: dict[str, dict[str, Any]], rng: Random) -> None:
    """Every coach starts empty."""
    opening["free"].update(opening["capacity"])


@dataclass
class Party:
    """A live booking."""

    agency: str
    tour: str
    seats: int
    confirmed: bool = False


class State:
    now: int
    record: int

    def __init__(self, cast: dict[str, list[str]], opening: dict[str, dict[str, Any]]) -> None:
        self.tours, self.agencies = cast["tour"], cast["agency"]
        self.free, self.waiting, self.bill = opening["free"], opening["waiting"], opening["bill"]
        self.capacity, self.fare, self.interval = opening["capacity"], opening["fare"], opening["interval"]
        self.live: dict[int, Party] = {}
        self.queues: dict[str, list[int]] = {tour: [] for tour in self.tours}

    def enqueue(self, booking: int, party: Party) -> None:
        self.live[booking] = party
        self.queues[party.tour].append(booking)
        self.waiting[party.tour] += party.seats
        self.promote(party.tour)

    def promote(self, tour: str) -> None:
        queue = self.queues[tour]
        while queue and self.live[queue[0]].seats <= self.free[tour]:
            party = self.live[queue.pop(0)]
            party.confirmed = True
            self.waiting[tour] -= party.seats
            self.free[tour] -= party.seats
            self.bill[party.agency] += party.seats * self.fare[tour]

    def give_up(self, booking: int, seats: int) -> None:
        party = self.live[booking]
        party.seats -= seats
        if party.confirmed:
            price, notice = seats * self.fare[party.tour], -self.now % self.interval[party.tour]
            self.free[party.tour] += seats
            self.bill[party.agency] -= price - price * FEE_PERCENT.get(notice, 0) // 100
        else:
            self.waiting[party.tour] -= seats
        if not party.seats:
            del self.live[booking]
            if not party.confirmed:
                self.queues[party.tour].remove(booking)
        self.promote(party.tour)

    def close(self) -> None:
        for tour in self.tours:
            if self.now % self.interval[tour] == 0:
                self.live = {
                    key: party for key, party in self.live.items() if party.tour != tour or not party.confirmed
                }
                self.free[tour] = self.capacity[tour]
                self.promote(tour)

    def invariant(self) -> bool:
        queued = sum(party.seats for party in self.live.values() if not party.confirmed)
        blocked = all(self.live[queue[0]].seats > self.free[tour] for tour, queue in self.queues.items() if queue)
        return blocked and queued == sum(self.waiting.values()) and min(self.free.values()) >= 0


@dataclass
class Booking:
    """The agency books one seat for each person in the party. The booking joins the back of the tour's waiting list,
    so it is confirmed at once if nobody is ahead of it and it fits."""

    agency: str
    tour: str
    party: int

    NOUN = "booking", "bookings"
    SAY = (
        "{agency} made a booking for a party of {party} on the {tour}",
        "we took a booking from {agency} for {party} people on the {tour}",
        "a new booking came in from {agency} for the {tour}, for a party of {party}",
        "{agency} phoned through a new {tour} booking for {party} passengers",
        "the {tour} got a new booking for {party} people from {agency}",
        "{agency} put in a booking for a group of {party} on the {tour}",
    )
    PLAN = (
        "book a party of {party} on the {tour} for {agency}",
        "take a booking from {agency} for {party} people on the {tour}",
    )

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        tour = rng.choice(state.tours)
        return cls(rng.choice(state.agencies), tour, rng.randint(6, 34)) if len(state.queues[tour]) < 4 else None

    def guard(self, state: State) -> bool:
        return True

    def apply(self, state: State) -> None:
        state.enqueue(state.record, Party(self.agency, self.tour, self.party))


@dataclass
class Cancellation:
    """All of the booking's remaining seats are given up, and it is no longer live. The booking must be live."""

    booking: int

    NOUN = "cancellation", "cancellations"
    SAY = (
        "the agency cancelled booking {booking}",
        "booking {booking} was cancelled by the agency",
        "we processed the cancellation of booking {booking}",
        "the group on booking {booking} had a change of heart and cancelled",
        "a cancellation came in for booking {booking}",
    )
    PLAN = "cancel booking {booking}", "put through a cancellation of booking {booking}"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        return cls(rng.choice(list(state.live))) if state.live else None

    def guard(self, state: State) -> bool:
        return self.booking in state.live

    def apply(self, state: State) -> None:
        state.give_up(self.booking, state.live[self.booking].seats)


@dataclass
class SeatRelease:
    """That many of the booking's seats are given up. It keeps the rest, and its place if it is waiting. The booking
    must be live, with more seats than are released."""

    booking: int
    seats: int

    NOUN = "seat release", "seat releases"
    SAY = (
        "the agency released {seats} seats from booking {booking}",
        "some of the party dropped out, so booking {booking} released {seats} seats",
        "we released {seats} of the seats on booking {booking}",
        "{seats} seats on booking {booking} were released as no longer needed",
    )
    PLAN = (
        "release {seats} seats from booking {booking}",
        "ask the agency to release {seats} seats of booking {booking}",
    )

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        if not state.live:
            return None
        booking = rng.choice(list(state.live))
        held = state.live[booking].seats
        return cls(booking, rng.randint(2, held - 2)) if held > 4 else None

    def guard(self, state: State) -> bool:
        return self.booking in state.live and self.seats < state.live[self.booking].seats

    def apply(self, state: State) -> None:
        state.give_up(self.booking, self.seats)


@dataclass
class Transfer:
    """The booking leaves its waiting list and joins the back of the named tour's, with the same number and seats.
    There is no fee. It must be waiting, and on a different tour from the one named."""

    booking: int
    tour: str

    NOUN = "transfer", "transfers"
    SAY = (
        "we transferred booking {booking} to the {tour}",
        "booking {booking} was transferred to the {tour}",
        "the agency had booking {booking} transferred to the {tour}",
        "the party on booking {booking} took a transfer to the {tour}",
    )
    PLAN = "transfer booking {booking} to the {tour}", "offer booking {booking} a transfer to the {tour}"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        waiting = [booking for queue in state.queues.values() for booking in queue]
        return cls(rng.choice(waiting), rng.choice(state.tours)) if waiting else None

    def guard(self, state: State) -> bool:
        party = state.live.get(self.booking)
        return party is not None and not party.confirmed and party.tour != self.tour

    def apply(self, state: State) -> None:
        party = state.live[self.booking]
        moved = Party(party.agency, self.tour, party.seats)
        state.give_up(self.booking, party.seats)
        state.enqueue(self.booking, moved)


@dataclass
class MinibusHire:
    """The seats are added to the tour's free seat count. Its capacity is unchanged, so they last only until it next
    departs."""

    tour: str
    seats: int

    NOUN = "minibus hire", "minibus hires"
    SAY = (
        "we hired a minibus with {seats} seats for the {tour}",
        "the {tour} gained {seats} seats from a hired minibus",
        "the depot laid on a hired minibus for the {tour}, adding {seats} seats",
        "a minibus with {seats} seats was hired to follow the {tour} coach",
    )
    PLAN = "hire a minibus with {seats} seats for the {tour}", "add {seats} seats to the {tour} by hiring a minibus"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        tour = rng.choice(state.tours)
        return cls(tour, rng.randint(7, 24)) if state.free[tour] < 30 else None

    def guard(self, state: State) -> bool:
        return True

    def apply(self, state: State) -> None:
        state.free[self.tour] += self.seats
        state.promote(self.tour)


@dataclass
class Remittance:
    """The agency pays us, and the amount comes off its bill. The bill must be at least that much."""

    agency: str
    pounds: int

    NOUN = "remittance", "remittances"
    SAY = (
        "{agency} paid {pounds} pounds off its bill",
        "a remittance of {pounds} pounds arrived from {agency}",
        "we banked a remittance from {agency} for {pounds} pounds",
        "{agency} sent us {pounds} pounds towards its bill",
    )
    PLAN = "ask {agency} to pay {pounds} pounds off its bill", "collect a remittance of {pounds} pounds from {agency}"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        agency = rng.choice(state.agencies)
        bill = state.bill[agency]
        return cls(agency, rng.randint(bill // 4, bill)) if bill >= 60 else None

    def guard(self, state: State) -> bool:
        return bool(self.pounds <= state.bill[self.agency])

    def apply(self, state: State) -> None:
        state.bill[self.agency] -= self.pounds


EVENTS = {Booking: 11, Cancellation: 2.5, SeatRelease: 3, Transfer: 2, MinibusHire: 1.5, Remittance: 2.5}
