"""Version control, where a merge copies only the commits that a branch lacks, and diverged branches need a fix-up.

Entities: branches.
Time unit: the day.
Event types: additions, deletions, merges and cherry-picks.
State variables: each branch's line count and lag; which branches hold each commit.
Transition constraints: a merge or a cherry-pick must bring something new, and a deletion stays within the branch.
Validity rules: entries are withdrawn, corrected and posted late; proposals, tutorials and repeats do not count.
Noise: talk of editors, hooks and naming.
Difficulty knobs: 3 to 5 branches; the weights in EVENTS.
Question operators: all, and three on how branches differ.
Answer program: each event's guard and apply.
"""

from dataclasses import dataclass
from random import Random
from typing import NamedTuple, Self

THEME = "version control"
SETTING = "This is the channel of a team that keeps one code base on several branches. Code is counted in lines."
TIME_UNIT = "day"
SPEAKERS = ["Linnea", "Kwame", "Oskar", "Divya", "Marcel", "Tess", "Hiro"]
ENTITIES = {
    "branch": {
        "plural": "branches",
        "names": ["Trunk", "Staging", "Mobile", "Redesign", "Hotfix", "Nightly", "Legacy"],
        "cast": (3, 5),
    },
}
VARIABLES = {
    "lines": {"of": "branch", "noun": "line count", "start": (300, 900)},
    "lag": {"of": "branch", "noun": "lag", "start": 0},
}
FIELDS = {
    "branch": ("branch", "branch"),
    "source": ("branch", "source"),
    "target": ("branch", "target"),
    "lines": ("number", "size"),
    "commit": ("record", "commit"),
}
RULES = [
    "Each addition, deletion and fix-up is a commit, which at first only its own branch holds. It is known by the "
    "number of the record that made it. There are no commits when the log starts.",
    "A branch holds a commit at most once, and never loses it. Its line count is its opening one, plus the sizes of "
    "the additions and fix-ups that it holds, less the sizes of the deletions that it holds.",
    "A branch's lag is the sum of the sizes of all the commits that it does not hold. A size is never negative, so "
    "deletions add to it too.",
]
PHRASES = {
    "report": ["From the repository: {event}.", "{event}, and it's pushed."],
    "late": [
        "I was offline {on} {when}, which is when {event}.",
        "The hook failed to announce this {on} {when}: {event}.",
    ],
    "draft": [
        "After the freeze we might {plan}. Not before.",
        "Floating an idea, which is to {plan}.",
        "I started to {plan}, but abandoned it.",
    ],
    "drill": [
        'Made-up line for the tutorial: "{event}".',
        "As an interview puzzle, suppose that {event}.",
        "Sending a fake notice to test the hook: {event}.",
    ],
    "duplicate": [
        "The mirror announced {ref} a second time: {event}.",
        "{event}. I'm only quoting {ref} for the release notes.",
        "To repeat what {who} said in {ref}: {event}.",
    ],
    "retract": [
        "Strike {ref}, that was a different repository.",
        "The {noun} in {ref} never reached the server, so it didn't happen.",
        "The history shows nothing like {who}'s {ref}. That entry is out.",
    ],
    "undo": ["Disregard my {ref}, my clone was out of date.", "{who} has taken back message {ref}, so ignore it."],
    "correct": [
        "The server says that the {field} in {ref} is {new}.",
        "Typo in {ref}: the {field} is {new}, not {old}.",
        "{who} reported the wrong {field} in {ref}. It was {new}.",
    ],
    "redate": ["The server dates {ref} to {when}, so count it then."],
    "chatter": [
        "Who named {branch}, anyway?",
        "My editor has {number} tabs open.",
        "Tabs or spaces? Don't answer that.",
        "The badge for {branch} is the wrong colour.",
        "Is there a ticket for {ref}?",
        "The retrospective starts in {number} minutes.",
        "A customer asked what {branch} is for.",
        "Please sign the contributor agreement.",
        "The wiki is slow again.",
        "I have a new keyboard, sorry about the noise.",
    ],
}


def prepare(cast: dict[str, list[str]], opening: dict[str, dict[str, int]], rng: Random) -> None:
    opening["lines"].update(dict.fromkeys(cast["branch"], opening["lines"][cast["branch"][0]]))


class Difference(NamedTuple):
    """Commits that one branch holds and another lacks, with the lines that each adds. A deletion's are negative."""

    commits: dict[int, int]
    size: int


class State:
    record: int

    def __init__(self, cast: dict[str, list[str]], opening: dict[str, dict[str, int]]) -> None:
        self.branches, self.lines, self.lag = cast["branch"], opening["lines"], opening["lag"]
        self.lacks: dict[str, dict[int, int]] = {branch: {} for branch in self.branches}

    def commit(self, branch: str, change: int) -> None:
        self.lines[branch] += change
        for other in self.branches:
            if other != branch:
                self.lacks[other][self.record] = change
                self.lag[other] += abs(change)

    def ahead(self, branch: str, other: str) -> Difference:
        missing = self.lacks[branch]
        commits = {commit: change for commit, change in self.lacks[other].items() if commit not in missing}
        return Difference(commits, sum(map(abs, commits.values())))

    def take(self, branch: str, new: Difference) -> None:
        self.lines[branch] += sum(map(self.lacks[branch].pop, new.commits))
        self.lag[branch] -= new.size

    def invariant(self) -> bool:
        complete = {self.lines[branch] + sum(lacked.values()) for branch, lacked in self.lacks.items()}
        return len(complete) == 1 and all(self.lag[b] == sum(map(abs, self.lacks[b].values())) for b in self.branches)


@dataclass
class Addition:
    """The branch gets a new commit, which adds that many lines."""

    branch: str
    lines: int

    NOUN = "addition", "additions"
    SAY = (
        "we committed an addition of {lines} lines on {branch}",
        "a commit on {branch} added {lines} lines",
        "{branch} got a commit that adds {lines} lines",
        "an addition of {lines} lines was committed to {branch}",
    )
    PLAN = "add {lines} lines on {branch}", "commit {lines} new lines to {branch}"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        return cls(rng.choice(state.branches), rng.randint(10, 120))

    def guard(self, state: State) -> bool:
        return True

    def apply(self, state: State) -> None:
        state.commit(self.branch, self.lines)


@dataclass
class Deletion:
    """The branch gets a new commit, which deletes that many lines. Its line count must be at least that many."""

    branch: str
    lines: int

    NOUN = "deletion", "deletions"
    SAY = (
        "we committed a deletion of {lines} lines on {branch}",
        "a commit on {branch} deleted {lines} lines",
        "{branch} got a commit that deletes {lines} lines",
        "a deletion of {lines} lines was committed to {branch}",
    )
    PLAN = "delete {lines} lines on {branch}", "commit the removal of {lines} lines from {branch}"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        branch = rng.choice(state.branches)
        return cls(branch, rng.randint(10, 110)) if state.lines[branch] > 350 else None

    def guard(self, state: State) -> bool:
        return self.lines <= state.lines[self.branch]

    def apply(self, state: State) -> None:
        state.commit(self.branch, -self.lines)


@dataclass
class Merge:
    """The target takes every commit that the source holds and it lacks; there must be at least one. The source takes
    nothing. If the target also held any commit that the source lacks, the target then gets a new commit, a fix-up,
    which adds lines. Its size is 5 plus a tenth, rounded down, of the sum of the sizes of the commits just taken."""

    source: str
    target: str

    NOUN = "merge", "merges"
    SAY = (
        "we merged {source} into {target}",
        "{source} was merged into {target}",
        "{target} took a merge from {source}",
        "a merge brought the work on {source} into {target}",
    )
    PLAN = "merge {source} into {target}", "update {target} with a merge from {source}"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        return cls(rng.choice(state.branches), rng.choice(state.branches))

    def guard(self, state: State) -> bool:
        return not state.lacks[self.target].keys() <= state.lacks[self.source].keys()

    def apply(self, state: State) -> None:
        new = state.ahead(self.source, self.target)
        state.take(self.target, new)
        if len(state.lacks[self.source]) > len(state.lacks[self.target]):
            state.commit(self.target, 5 + new.size // 10)


@dataclass
class CherryPick:
    """The branch takes that one commit, which must exist and which it must lack. It is the same commit, not a new one,
    and there is no fix-up."""

    commit: int
    branch: str

    NOUN = "cherry-pick", "cherry-picks"
    SAY = (
        "we cherry-picked commit {commit} on to {branch}",
        "{branch} took commit {commit} as a cherry-pick",
        "the commit made in {commit} was cherry-picked to {branch}",
        "a cherry-pick put commit {commit} on {branch}",
    )
    PLAN = "cherry-pick commit {commit} on to {branch}", "give {branch} just commit {commit}"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        branch = rng.choice(state.branches)
        return cls(rng.choice(list(state.lacks[branch])), branch) if state.lacks[branch] else None

    def guard(self, state: State) -> bool:
        return self.commit in state.lacks[self.branch]

    def apply(self, state: State) -> None:
        change = state.lacks[self.branch][self.commit]
        state.take(self.branch, Difference({self.commit: change}, abs(change)))


EVENTS = {Addition: 7, Deletion: 5, Merge: 9, CherryPick: 2}


def merge_base(state: State, one: str, other: str) -> tuple[int, int, int]:
    """At the end of {time}, compare {one} with {other}. How many commits does only the first of these two hold, and how
    many only the second? What would the line count be of a branch that held just the commits that both hold?"""
    own = state.ahead(one, other).commits
    return len(own), len(state.ahead(other, one).commits), state.lines[one] - sum(own.values())


def merge_all(state: State, target: str) -> tuple[int]:
    """Once {time} has ended, each other branch is merged into {target}, in the order of the opening position. A merge
    that would bring nothing is skipped. What is the line count of the target afterwards?"""
    for index, source in enumerate(state.branches):
        state.record = -index  # each fix-up needs a number of its own
        if (merge := Merge(source, target)).guard(state):
            merge.apply(state)
    return (state.lines[target],)


def unshared_work(state: State, branch: str) -> tuple[int, int] | None:
    """At the end of {time}, how many commits does {branch} hold that no other branch holds? What would its line count
    be without them?"""
    others = [lacked for other, lacked in state.lacks.items() if other != branch]
    own = [change for commit, change in others[0].items() if all(commit in lacked for lacked in others)]
    return (len(own), state.lines[branch] - sum(own)) if own else None


QUESTIONS = {
    merge_base: {
        "family": "comparison",
        "form": "only in first, only in second, line count",
        "one": "branch",
        "other": "branch",
    },
    merge_all: {"family": "counterfactual", "form": "line count", "target": "branch"},
    unshared_work: {"family": "audit", "form": "commits, line count", "branch": "branch"},
}
