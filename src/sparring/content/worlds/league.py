"""A handball league, where a run of wins earns a bonus and a committee can rewrite the table afterwards.

Entities: teams.
Time unit: the week.
Event types: matches, walkovers, appeals against a match, deductions, remissions of one, and misconduct rulings.
State variables: each team's points total, goal difference, demerit count and winning streak.
Transition constraints: only a recent match with a loser can be appealed, once; a remission stays within its deduction.
Validity rules: entries are withdrawn, corrected and posted late; proposals, mock results and repeats do not count.
Noise: talk of halls, kit and referees.
Difficulty knobs: 4 to 8 teams; the weights in EVENTS.
Question operators: all, over points, goal difference, demerits and scores.
Answer program: each event's guard and apply, then State.close after every week.
"""

from dataclasses import dataclass
from random import Random
from typing import Any, NamedTuple, Self

WIN, DRAW, BONUS, BONUS_STREAK, WALKOVER_GOALS = 3, 1, 2, 3, 10
DEMERIT_LIMIT, DEMERIT_PENALTY, WEEKS_TO_CHALLENGE = 100, 4, 3

THEME = "handball league"
SETTING = (
    "This is the results channel of a regional handball league, part-way through its season. A team may play several "
    "times in a week."
)
TIME_UNIT = "week"
SPEAKERS = ["Birgit", "Lasse", "Carmen", "Idris", "Joanna", "Marek", "Sunniva", "Theo", "Paloma"]
ENTITIES = {
    "team": {
        "plural": "teams",
        "names": [
            *("Ashford", "Brookvale", "Calder", "Dunmore", "Eastport", "Fernhill"),
            *("Glenrock", "Highbridge", "Ironside", "Kingsmere", "Larkfield", "Millbank"),
        ],
        "cast": (4, 8),
    },
}
VARIABLES = {
    "points": {"of": "team", "noun": "points total", "start": (12, 70)},
    "difference": {"of": "team", "noun": "goal difference", "start": (-35, 45)},
    "demerits": {"of": "team", "noun": "demerit count", "start": (5, 90)},
    "streak": {"of": "team", "noun": "winning streak", "start": (0, 2), "ask": False},
}
FIELDS = {
    "team": ("team", "team"),
    "home": ("team", "home team"),
    "away": ("team", "away team"),
    "absent": ("team", "absent team"),
    "opponent": ("team", "team awarded the win"),
    "home_goals": ("number", "home score"),
    "away_goals": ("number", "away score"),
    "points": ("number", "number of points"),
    "demerits": ("number", "number of demerits"),
    "match": ("record", "match"),
    "deduction": ("record", "deduction"),
}
RULES = [
    "A win adds 1 to a team's winning streak and earns 3 points, or 5 if its streak is then 3 or more. A loss earns "
    "nothing and a draw earns 1 point, and either puts the streak back to 0.",
    "At the very end of every week, each team with a demerit count of 100 or more loses 4 points and 100 demerits, "
    "once that week. This is not a deduction, and cannot be remitted.",
    "A match or a deduction is known by the number of the record that reported it. It can be challenged, by an appeal "
    "or a remission, in its own week and the 3 weeks that follow.",
    "Points totals and goal differences can go below 0. Goal difference never breaks a tie on points.",
    "Questions that count or add up matches or deductions use the figures in their entries, even after an appeal or a "
    "remission. A walkover is not a match.",
]
PHRASES = {
    "report": ["It's official: {event}.", "For the table, {event}.", "The league office confirms that {event}."],
    "late": [
        "The paperwork from {when} has finally arrived, and shows that back then {event}.",
        "We never logged that {on} {when} {event}.",
        "This was missing from the bulletin for {when}, which is when it happened: {event}.",
    ],
    "draft": [
        "There is a motion that we {plan}, but it hasn't been put to a vote.",
        "Purely as a thought, we could {plan}. Leave the table alone.",
        "We were urged to {plan}, and we declined.",
        "What would the table look like if we were to {plan}? Just curious.",
    ],
    "drill": [
        "For the table officials' course, pretend that {event}.",
        'Testing the results website with an invented line: "{event}".',
        "In the mock season that we use to check the spreadsheet, {event}. None of that is real.",
        "The referees' exam has a made-up case in which {event}.",
    ],
    "duplicate": [
        "Repeating {ref} for the newsletter: {event}.",
        "The local paper asked about {who}'s {ref}, so once more, {event}.",
        "{event}. That's the one already posted as {ref}, not a new one.",
        "A second copy of the form behind {ref} has come in, saying the same: {event}.",
    ],
    "retract": [
        "Strike {ref}. That was the youth league, and has nothing to do with our table.",
        "The league office has no record of {who}'s {ref}. It never happened, so I'm taking it out.",
        "The {noun} in {ref} never took place. I was going on a rumour.",
        "I'm withdrawing {ref}, which came from last season's file.",
    ],
    "undo": [
        "Disregard my message {ref}, I was reading the wrong sheet.",
        "The secretary says {who} was wrong to post {ref}, so treat that message as never sent.",
        "I was too hasty with {ref}, and I take that message back.",
    ],
    "correct": [
        "The signed form gives the {field} in {ref} as {new}, so use that.",
        "Slip of the pen in {ref}: the {field} was {new}, not {old}.",
        "{who} copied the wrong {field} into {ref}. It should read {new}.",
        "I misreported the {noun} in {ref}. The {field} was really {new}.",
    ],
    "redate": [
        "The form for the {noun} in {ref} is dated {when}, so it belongs there.",
        "What {who} posted in {ref} happened back {on} {when}.",
    ],
    "chatter": [
        "The roof of the hall at {team} is leaking again.",
        "{team} have a new kit, and it is very orange.",
        "Has anyone got the signed form for {ref}?",
        "We have {number} people signed up for the referees' course.",
        "The {team} goalkeeper is in the local paper.",
        "Please remind the clubs that resin is not allowed on school floors.",
        "{team} are celebrating {number} years as a club.",
        "The trophy is back from the engraver.",
        "Parking at {team} is as bad as ever.",
        "The league website had {number} visitors overnight.",
        "Who has the spare scoreboard cable?",
        "The {team} supporters have bought a drum.",
    ],
}


def prepare(cast: dict[str, list[str]], opening: dict[str, dict[str, Any]], rng: Random) -> None:
    """A league's goal differences add up to 0."""
    opening["difference"][rng.choice(cast["team"])] -= sum(opening["difference"].values())


class Result(NamedTuple):
    """A match that had a winner, and the points that it earned them."""

    week: int
    winner: str
    loser: str
    margin: int
    earned: int


class Sanction(NamedTuple):
    """A deduction, and the points of it that have not been remitted."""

    week: int
    team: str
    left: int


class State:
    now: int
    record: int

    def __init__(self, cast: dict[str, list[str]], opening: dict[str, dict[str, Any]]) -> None:
        self.teams = cast["team"]
        self.points, self.difference = opening["points"], opening["difference"]
        self.demerits, self.streak = opening["demerits"], opening["streak"]
        self.results: dict[int, Result] = {}  # these two hold only what can still be challenged
        self.sanctions: dict[int, Sanction] = {}

    def win(self, winner: str, loser: str, margin: int) -> Result:
        self.streak[winner] += 1
        self.streak[loser] = 0
        earned = WIN + BONUS * (self.streak[winner] >= BONUS_STREAK)
        self.points[winner] += earned
        self.difference[winner] += margin
        self.difference[loser] -= margin
        return Result(self.now, winner, loser, margin, earned)

    def close(self) -> None:
        for team in self.teams:
            if self.demerits[team] >= DEMERIT_LIMIT:
                self.demerits[team] -= DEMERIT_LIMIT
                self.points[team] -= DEMERIT_PENALTY
        lapsing = self.now - WEEKS_TO_CHALLENGE
        self.results = {key: result for key, result in self.results.items() if result.week > lapsing}
        self.sanctions = {key: sanction for key, sanction in self.sanctions.items() if sanction.week > lapsing}

    def invariant(self) -> bool:
        return sum(self.difference.values()) == 0 and min(self.demerits.values()) >= 0


@dataclass
class Match:
    """Two different teams play. The one with the higher score wins and the other loses; equal scores are a draw. Each
    team's goal difference changes by its own score less the other's."""

    home: str
    away: str
    home_goals: int
    away_goals: int

    NOUN = "match", "matches"
    SAY = (
        "{home} scored {home_goals} at home to {away}, who scored {away_goals}",
        "{home} hosted {away}, and it finished {home} {home_goals}, {away} {away_goals}",
        "{away} scored {away_goals} away to {home}, who got {home_goals}",
        "the match at {home} ended with {home_goals} goals for the hosts and {away_goals} for {away}",
        "{away} visited {home}, scoring {away_goals} and conceding {home_goals}",
        "{home} played {away} at home, scoring {home_goals} and letting in {away_goals}",
    )
    PLAN = (
        "put down an unplayed match as {home} {home_goals}, {away} {away_goals}, with {home} at home",
        "pencil in {home_goals} for {home} at home and {away_goals} for {away} as a forecast",
    )

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        return cls(rng.choice(state.teams), rng.choice(state.teams), rng.randint(16, 41), rng.randint(15, 39))

    def guard(self, state: State) -> bool:
        return self.home != self.away

    def apply(self, state: State) -> None:
        if margin := self.home_goals - self.away_goals:
            winner, loser = (self.home, self.away) if margin > 0 else (self.away, self.home)
            state.results[state.record] = state.win(winner, loser, abs(margin))
            return
        for team in (self.home, self.away):
            state.points[team] += DRAW
            state.streak[team] = 0


@dataclass
class Walkover:
    """The absent team takes a loss and a different team takes a win, with the usual effects on points and streaks. The
    winner's goal difference rises by 10, and the absent team's falls by 10. It cannot be appealed."""

    absent: str
    opponent: str

    NOUN = "walkover", "walkovers"
    SAY = (
        "{absent} failed to turn up, giving {opponent} a walkover",
        "{opponent} got a walkover because {absent} could not raise a side",
        "{absent} conceded a walkover to {opponent}",
        "the referee awarded {opponent} a walkover in the absence of {absent}",
    )
    PLAN = "award {opponent} a walkover against {absent}", "have {absent} concede a walkover to {opponent}"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        return cls(rng.choice(state.teams), rng.choice(state.teams))

    def guard(self, state: State) -> bool:
        return self.absent != self.opponent

    def apply(self, state: State) -> None:
        state.win(self.opponent, self.absent, WALKOVER_GOALS)


@dataclass
class Appeal:
    """The loser of the match appeals, and succeeds. The winner loses the 3 or 5 points that the match earned it, the
    loser gains 3, and the match's effect on both goal differences is undone. No streak changes, and nor do the points
    from any other match. The match must not have been a draw, must not have been appealed before, and must still be
    open to challenge."""

    match: int

    NOUN = "appeal", "appeals"
    SAY = (
        "the panel upheld the losing side's appeal over match {match}",
        "the losers of match {match} won their appeal",
        "an appeal against the result of match {match} succeeded",
        "match {match} went to the losing side on appeal",
        "we upheld an appeal over an ineligible player in match {match}",
    )
    PLAN = "uphold an appeal over match {match}", "give match {match} to the losing side on appeal"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        return cls(rng.choice(list(state.results))) if state.results else None

    def guard(self, state: State) -> bool:
        return self.match in state.results

    def apply(self, state: State) -> None:
        result = state.results.pop(self.match)
        state.points[result.winner] -= result.earned
        state.points[result.loser] += WIN
        state.difference[result.winner] -= result.margin
        state.difference[result.loser] += result.margin


@dataclass
class Deduction:
    """The points come off the team's points total, which must be at least that many."""

    team: str
    points: int

    NOUN = "deduction", "deductions"
    SAY = (
        "the committee deducted {points} points from {team}",
        "{team} were docked {points} points for unpaid fees",
        "{team} received a deduction of {points} points",
        "a registration breach cost {team} a deduction of {points} points",
    )
    PLAN = "deduct {points} points from {team}", "dock {team} {points} points"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        return cls(rng.choice(state.teams), rng.randint(2, 15))

    def guard(self, state: State) -> bool:
        return bool(self.points <= state.points[self.team])

    def apply(self, state: State) -> None:
        state.points[self.team] -= self.points
        state.sanctions[state.record] = Sanction(state.now, self.team, self.points)


@dataclass
class Remission:
    """The points go back to the team that suffered the deduction. The deduction must still be open to challenge, and
    its remissions, this one included, must not add up to more than it took."""

    deduction: int
    points: int

    NOUN = "remission", "remissions"
    SAY = (
        "the board remitted {points} points of deduction {deduction}",
        "the league gave back {points} points in a remission of deduction {deduction}",
        "a remission returned {points} of the points taken in deduction {deduction}",
        "we granted a remission of {points} points on deduction {deduction}",
    )
    PLAN = (
        "remit {points} points of deduction {deduction}",
        "grant a remission of {points} points on deduction {deduction}",
    )

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        deductions = [number for number, sanction in state.sanctions.items() if sanction.left > 1]
        if not deductions:
            return None
        deduction = rng.choice(deductions)
        return cls(deduction, rng.randint(2, state.sanctions[deduction].left))

    def guard(self, state: State) -> bool:
        return self.deduction in state.sanctions and self.points <= state.sanctions[self.deduction].left

    def apply(self, state: State) -> None:
        week, team, left = state.sanctions[self.deduction]
        state.points[team] += self.points
        state.sanctions[self.deduction] = Sanction(week, team, left - self.points)


@dataclass
class MisconductRuling:
    """The demerits are added to the team's demerit count. No points are lost before the end of the week."""

    team: str
    demerits: int

    NOUN = "misconduct ruling", "misconduct rulings"
    SAY = (
        "{team} were given {demerits} demerits for misconduct",
        "a misconduct ruling added {demerits} demerits to the record of {team}",
        "the disciplinary officer handed {team} {demerits} demerits for dissent",
        "crowd trouble earned {team} {demerits} demerits",
        "{team} picked up {demerits} demerits at a misconduct hearing",
    )
    PLAN = "give {team} {demerits} demerits for misconduct", "hand {team} {demerits} demerits over their fans"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        return cls(rng.choice(state.teams), rng.randint(8, 65))

    def guard(self, state: State) -> bool:
        return True

    def apply(self, state: State) -> None:
        state.demerits[self.team] += self.demerits


EVENTS = {Match: 11, Walkover: 1, Appeal: 2.5, Deduction: 2, Remission: 2, MisconductRuling: 4}
