"""Storage rights on a shared cluster, which are inherited from groups, granted for a term and delegated down chains.

Entities: users, and the groups that they belong to.
Time unit: the day.
Event types: grants, delegations, revocations, group moves, policy changes and uploads.
State variables: each user's effective quota, disk usage and group; each group's base quota.
Transition constraints: nobody delegates more than they hold or uploads past their quota; ending a right ends its chain.
Validity rules: entries are withdrawn, corrected and posted late; requests, staging tests and repeats do not count.
Noise: passwords, pagers and printers.
Difficulty knobs: 3 to 7 users and 3 to 4 groups; the weights in EVENTS.
Question operators: all, over quotas, usage and the sizes in the entries.
Answer program: each event's guard and apply, then State.close every night.
"""

from dataclasses import dataclass
from random import Random
from typing import Any, Self

THEME = "access rights"
SETTING = (
    "This is the administrators' channel of a shared computing cluster, where they track who may store how much. "
    "All sizes are in GB."
)
TIME_UNIT = "day"
SPEAKERS = ["Nadia", "Theo", "Wen", "Kofi", "Ingrid", "Mateo", "Suri", "Declan", "Olga"]
ENTITIES = {
    "user": {
        "plural": "users",
        "names": ["Abara", "Bergstrom", "Castillo", "Dhillon", "Eriksen", "Fontaine", "Haddad", "Ivanova", "Jarvis"],
        "cast": (3, 7),
    },
    "group": {
        "plural": "groups",
        "names": ["Analytics", "Genomics", "Imaging", "Robotics", "Climate", "Platform", "Speech"],
        "cast": (3, 4),
    },
}
VARIABLES = {
    "quota": {"of": "user", "noun": "effective quota", "start": 0},
    "usage": {"of": "user", "noun": "disk usage", "start": (5, 60)},
    "group": {"of": "user", "noun": "group", "start": "Analytics"},
    "base": {"of": "group", "noun": "base quota", "start": (80, 290)},
}
FIELDS = {
    "user": ("user", "user"),
    "delegate": ("user", "delegate"),
    "group": ("group", "group"),
    "destination": ("group", "new group"),
    "gb": ("number", "size"),
    "base": ("number", "new base"),
    "allocation": ("record", "allocation"),
}
RULES = [
    "An allocation is a grant or a delegation, and is known by the number of the record that reported it. It is live "
    "until it ends. Its remainder is its size less the sizes of the live delegations made directly from it.",
    "At every moment, a user's effective quota is the base quota of their group plus the remainders of the live "
    "allocations that they hold. There are no allocations when the log opens.",
    "When an allocation ends, so does every delegation made from it, and every one made from those, all the way down. "
    "An allocation that has ended, in whatever way, still counts as a grant or a delegation that happened.",
    "At the very end of every day, two things happen in this order. First, each live grant that took effect three days "
    "earlier ends: one from day 2 ends at the end of day 5. Second, any user whose disk usage is above their effective "
    "quota has that usage cut to half of the quota, rounded down. Until then, usage may stay above quota.",
]
PHRASES = {
    "report": ["For the audit trail: {event}.", "{event}, ticket closed.", "Confirmed in production: {event}."],
    "late": [
        "The audit feed dropped this {on} {when}, when it happened: {event}.",
        "Backfilling from the server logs for {when}: {event}.",
        "I was on call {on} {when} and never noted here that {event}. It dates from then.",
    ],
    "draft": [
        "There's a ticket asking us to {plan}. Not approved, so nothing has changed.",
        "Security turned down a request to {plan}.",
        "For discussion at the next review: should we {plan}?",
        "I started on a change to {plan}, then discarded it without applying it.",
    ],
    "drill": [
        "On the staging copy only, with production untouched, {event}.",
        'Firing a fake audit line to check the alerting: "{event}".',
        "For the tabletop security exercise, pretend that {event}.",
        "Invented example for the runbook: {event}.",
    ],
    "duplicate": [
        "Pasting {ref} again for whoever is on call: {event}.",
        "Compliance asked what {who} reported in {ref}, which was that {event}.",
        "{event}. That's the same event as {ref}, the bot echoed it.",
        "To recap {ref}, nothing new: {event}.",
    ],
    "retract": [
        "The {noun} in {ref} errored out and never took effect. Strike the entry.",
        "The server logs show that {who}'s {ref} never happened, so I'm striking it.",
        "{ref} was about a different cluster. Treat it as never having happened here.",
        "I posted {ref} from a stale ticket. There was no such {noun}.",
    ],
    "undo": [
        "Ignore my message {ref}, I was grepping the wrong log.",
        "{who} was mistaken in {ref}. Read on as if that message had never been posted.",
        "I shouldn't have sent {ref}, so consider it unsent.",
    ],
    "correct": [
        "The server log for {ref} shows that the {field} was {new} all along.",
        "Typo in {ref}: the {field} should read {new}, not {old}.",
        "{who} copied the wrong {field} into {ref}. It was really {new}.",
        "I misreported the {noun} in {ref}. For the {field}, read {new} in place of {old}.",
    ],
    "redate": [
        "Going by the timestamp, the {noun} in {ref} happened {on} {when}.",
        "{who}'s {ref} is under the wrong date. It took effect {on} {when}.",
    ],
    "chatter": [
        "{user} has forgotten the wiki password again.",
        "The ticket queue is down to {number}.",
        "{group} is giving a lunchtime talk, with sandwiches.",
        "Who has the pager this weekend?",
        "Is there a ticket number for {ref}?",
        "{user} says the office printer is jammed. Not our department.",
        "The VPN certificate has {number} days to run.",
        "It's {number} degrees in the corridor outside the server room.",
        "{group} wants a nicer logo on its wiki page.",
        "Lock your screens, people.",
        "{user} sent a thank-you note, which is a first.",
        "Stand-up is running {number} minutes late.",
    ],
}
TERM = 3


def prepare(cast: dict[str, list[str]], opening: dict[str, dict[str, Any]], rng: Random) -> None:
    """Put each user in a group, whose base quota they inherit."""
    for user in cast["user"]:
        opening["group"][user] = group = rng.choice(cast["group"])
        opening["quota"][user] = opening["base"][group]


@dataclass
class Allocation:
    """A live grant, which has a last day, or a live delegation, which has a parent."""

    holder: str
    size: int
    remainder: int
    parent: int | None = None
    last_day: int | None = None


class State:
    now: int
    record: int

    def __init__(self, cast: dict[str, list[str]], opening: dict[str, dict[str, Any]]) -> None:
        self.users, self.groups = cast["user"], cast["group"]
        self.quota, self.usage = opening["quota"], opening["usage"]
        self.group, self.base = opening["group"], opening["base"]
        self.live: dict[int, Allocation] = {}

    def adjust(self, allocation: Allocation, gb: int) -> None:
        allocation.remainder += gb
        self.quota[allocation.holder] += gb

    def begin(self, allocation: Allocation) -> None:
        self.live[self.record] = allocation
        self.quota[allocation.holder] += allocation.size

    def end(self, number: int) -> None:
        ended = self.live.pop(number)
        self.quota[ended.holder] -= ended.remainder
        if ended.remainder < ended.size:
            for child in [key for key, allocation in self.live.items() if allocation.parent == number]:
                self.end(child)

    def close(self) -> None:
        for number in [key for key, allocation in self.live.items() if allocation.last_day == self.now]:
            self.end(number)
        for user, quota in self.quota.items():
            if self.usage[user] > quota:
                self.usage[user] = quota // 2

    def invariant(self) -> bool:
        owed = {user: self.base[group] for user, group in self.group.items()}
        for allocation in self.live.values():
            if allocation.remainder < 0 or not (allocation.parent is None or allocation.parent in self.live):
                return False
            owed[allocation.holder] += allocation.remainder
        return owed == self.quota


@dataclass
class Grant:
    """The user gets a new allocation of that size, on top of any others. It takes nothing from anyone."""

    user: str
    gb: int

    NOUN = "grant", "grants"
    SAY = (
        "we granted {user} an extra {gb} GB",
        "{user} received a temporary grant of {gb} GB",
        "a grant of {gb} GB went live for {user}",
        "I issued {user} with a grant of {gb} GB",
        "{user} was granted {gb} GB more for a deadline",
    )
    PLAN = "grant {user} an extra {gb} GB", "issue a temporary grant of {gb} GB to {user}"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        return cls(rng.choice(state.users), rng.randint(40, 260))

    def guard(self, state: State) -> bool:
        return True

    def apply(self, state: State) -> None:
        state.begin(Allocation(self.user, self.gb, self.gb, last_day=state.now + TERM))


@dataclass
class Delegation:
    """The holder of an allocation passes part or all of it on: the delegate gets a new allocation of that size, made
    from the cited one. The cited allocation must be live, its remainder must be at least the size, and the delegate
    must not be its holder."""

    allocation: int
    delegate: str
    gb: int

    NOUN = "delegation", "delegations"
    SAY = (
        "the holder of allocation {allocation} delegated {gb} GB of it to {delegate}",
        "{gb} GB of allocation {allocation} was delegated to {delegate}",
        "{delegate} received a delegation of {gb} GB out of allocation {allocation}",
        "I set up a delegation of {gb} GB from allocation {allocation} to {delegate}",
    )
    PLAN = (
        "delegate {gb} GB of allocation {allocation} to {delegate}",
        "set up a delegation of {gb} GB to {delegate} out of allocation {allocation}",
    )

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        if not state.live:
            return None
        number = rng.choice(list(state.live))
        left = state.live[number].remainder
        return cls(number, rng.choice(state.users), rng.randint(left // 4, left * 4 // 5)) if left >= 24 else None

    def guard(self, state: State) -> bool:
        parent = state.live.get(self.allocation)
        return parent is not None and self.gb <= parent.remainder and self.delegate != parent.holder

    def apply(self, state: State) -> None:
        state.adjust(state.live[self.allocation], -self.gb)
        state.begin(Allocation(self.delegate, self.gb, self.gb, parent=self.allocation))


@dataclass
class Revocation:
    """The allocation, which must be live, ends there and then. If it is a delegation, its whole size goes back to the
    remainder of the allocation that it was made from. A revocation is an event of its own, and does not withdraw the
    earlier entry."""

    allocation: int

    NOUN = "revocation", "revocations"
    SAY = (
        "security revoked allocation {allocation}",
        "allocation {allocation} was revoked after an access review",
        "I revoked allocation {allocation} at a manager's request",
        "we revoked allocation {allocation} as no longer needed",
    )
    PLAN = "revoke allocation {allocation}", "have security revoke allocation {allocation}"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        return cls(rng.choice(list(state.live))) if state.live else None

    def guard(self, state: State) -> bool:
        return self.allocation in state.live

    def apply(self, state: State) -> None:
        revoked = state.live[self.allocation]
        state.end(self.allocation)
        if revoked.parent is not None:
            state.adjust(state.live[revoked.parent], revoked.size)


@dataclass
class GroupMove:
    """The user leaves their group for the new group, which must be a different one, and keeps their allocations."""

    user: str
    destination: str

    NOUN = "group move", "group moves"
    SAY = (
        "{user} moved to the {destination} group",
        "I switched {user} over to the {destination} group",
        "{user} changed groups and joined {destination}",
        "the directory sync moved {user} into the {destination} group",
    )
    PLAN = "move {user} to the {destination} group", "switch {user} over to the {destination} group"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        return cls(rng.choice(state.users), rng.choice(state.groups))

    def guard(self, state: State) -> bool:
        return bool(state.group[self.user] != self.destination)

    def apply(self, state: State) -> None:
        state.quota[self.user] += state.base[self.destination] - state.base[state.group[self.user]]
        state.group[self.user] = self.destination


@dataclass
class PolicyChange:
    """The group's base quota is set to the new base, whatever it was before. Each member inherits it in full."""

    group: str
    base: int

    NOUN = "policy change", "policy changes"
    SAY = (
        "we set the base quota of {group} to {base} GB",
        "a policy change put the base quota of {group} at {base} GB",
        "the base quota for {group} was changed to {base} GB",
        "I rolled out a policy that makes the base quota of {group} {base} GB",
    )
    PLAN = "set the base quota of {group} to {base} GB", "change the policy for {group} to a base quota of {base} GB"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        return cls(rng.choice(state.groups), rng.randint(60, 320))

    def guard(self, state: State) -> bool:
        return True

    def apply(self, state: State) -> None:
        for user, group in state.group.items():
            if group == self.group:
                state.quota[user] += self.base - state.base[group]
        state.base[self.group] = self.base


@dataclass
class Upload:
    """The size is added to the user's disk usage, which must not end up above their effective quota."""

    user: str
    gb: int

    NOUN = "upload", "uploads"
    SAY = (
        "{user} uploaded {gb} GB",
        "an upload of {gb} GB from {user} completed",
        "{user} copied a dataset of {gb} GB up to the cluster",
        "{user} finished uploading {gb} GB of results",
        "the cluster accepted an upload of {gb} GB from {user}",
    )
    PLAN = "have {user} upload {gb} GB", "run an upload of {gb} GB for {user}"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        user = rng.choice(state.users)
        room = state.quota[user] - state.usage[user]
        return cls(user, rng.randint(6, min(room, 170))) if room >= 20 else None

    def guard(self, state: State) -> bool:
        return bool(state.usage[self.user] + self.gb <= state.quota[self.user])

    def apply(self, state: State) -> None:
        state.usage[self.user] += self.gb


EVENTS = {Grant: 4, Delegation: 8, Revocation: 2, GroupMove: 2, PolicyChange: 2, Upload: 5}
