"""Code review, where a push clears approvals and a merge leaves every rival pull request in conflict.

Entities: developers, and the modules that they change.
Time unit: the day.
Event types: pull requests, pushes, approvals, merges, reverts, abandonments and clean-ups.
State variables: each developer's unmerged and shipped line counts and review credit; each module's size and quorum.
Transition constraints: a merge needs a quorum and no conflict; only a module's latest merge can be reverted.
Validity rules: entries are withdrawn, corrected and posted late; suggestions, bot tests and repeats do not count.
Noise: talk of builds, editors and naming.
Difficulty knobs: 4 to 7 developers and 3 to 6 modules; the quorums and the weights in EVENTS.
Question operators: all, over line counts, review credit and module sizes.
Answer program: each event's guard and apply. Nothing happens overnight.
"""

from dataclasses import dataclass, field
from random import Random
from typing import Any, Self

THEME = "code review"
SETTING = "This is the channel in which a software team tracks its pull requests (PRs). All sizes are in lines of code."
TIME_UNIT = "day"
SPEAKERS = ["Nadia", "Elliot", "Sora", "Vikram", "Tamsin", "Oskar", "Ruth", "Mateo"]
ENTITIES = {
    "developer": {
        "plural": "developers",
        "names": ["Aiko", "Bastian", "Cleo", "Dario", "Efua", "Florin", "Greta", "Hamid", "Ines", "Jasper", "Kavya"],
        "cast": (4, 7),
    },
    "module": {
        "plural": "modules",
        "names": ["billing", "search", "auth", "scheduler", "gateway", "parser", "storage", "telemetry", "checkout"],
        "cast": (3, 6),
    },
}
VARIABLES = {
    "unmerged": {"of": "developer", "noun": "unmerged line count", "start": 0},
    "shipped": {"of": "developer", "noun": "shipped line count", "start": (100, 900)},
    "credit": {"of": "developer", "noun": "review credit", "start": (50, 600)},
    "size": {"of": "module", "noun": "code size", "start": (500, 1800)},
    "quorum": {"of": "module", "noun": "quorum", "start": [1, 1, 2], "ask": False},
}
FIELDS = {
    "author": ("developer", "author"),
    "reviewer": ("developer", "reviewer"),
    "module": ("module", "module"),
    "pr": ("record", "pull request"),
    "lines": ("number", "initial length"),
    "added": ("number", "number of added lines"),
    "deleted": ("number", "number of deleted lines"),
}
RULES = [
    "A PR is known by the number of the record that reported its opening. It is open until it is merged or abandoned, "
    "and never opens again. Its length is its initial length plus the lines of its pushes so far.",
    "A developer's unmerged line count is always the sum of the lengths of the open PRs of which they are the author.",
    "When an approval is cleared, it no longer stands, and its reviewer loses the review credit that it earned them. "
    "They may approve the same PR again.",
    "Clearing, reverting and abandoning withdraw no entry: the PRs, pushes, approvals and merges concerned still count "
    "as events that happened. Nothing happens by itself at the end of a day.",
]
PHRASES = {
    "report": ["The repo feed shows that {event}.", "Heads up, {event}.", "For the changelog: {event}."],
    "late": [
        "The bot was down {on} {when}, so we never logged that {event}.",
        "Digging through the repo history, I found that {on} {when} {event}.",
        "A notification from {when} was stuck in my spam folder, so this dates from then: {event}.",
    ],
    "draft": [
        "We could {plan}, but that's one for sprint planning.",
        "Straw-man proposal, not acted on: {plan}.",
        "We talked about whether to {plan}, and left it alone.",
        "Any objections if we were to {plan}? Nothing has been done.",
    ],
    "drill": [
        "In the throwaway fork that we use for onboarding, which doesn't count here, {event}.",
        'Testing the chat bot with a fake payload: "{event}".',
        "For the interview exercise, pretend that {event}.",
        "In a dry run of the release script, with nothing really changed, {event}.",
    ],
    "duplicate": [
        "Reposting {ref} for the other time zone: {event}.",
        "For the stand-up notes, {who}'s message {ref} said that {event}.",
        "{event}. The bot sent that twice, it's the same one as {ref}.",
        "Just restating my message {ref}: {event}.",
    ],
    "retract": [
        "My message {ref} was about a different repo. It never happened here, so strike it.",
        "The repo history has nothing to match {who}'s message {ref}, so I'm withdrawing that entry.",
        "The {noun} in {ref} never reached the server. Treat it as not having happened.",
        "Strike my message {ref}, it was a phantom notification.",
    ],
    "undo": [
        "Disregard my message {ref}, my clone was out of date.",
        "The tech lead checked, and {who}'s message {ref} is wrong. Act as if it was never posted.",
        "I was on the wrong branch when I wrote {ref}, so I take that message back.",
    ],
    "correct": [
        "Going by the repo, the {field} in {ref} should read {new}.",
        "Typo in my message {ref}: the {field} was {new}, not {old}.",
        "Nit: {who} got the {field} wrong in {ref}. It was {new}.",
        "I misreported the {noun} in {ref}. The {field} was {new} from the start.",
    ],
    "redate": [
        "The server's timestamp shows that the {noun} in {ref} happened {on} {when}.",
        "What {who} reported in {ref} dates from {when}, so file it there.",
    ],
    "chatter": [
        "The build is taking {number} minutes again.",
        "{developer} has strong views on tabs.",
        "Does anyone remember who named the {module} module?",
        "Have you got a link for {ref}?",
        "The docs for the {module} module are {number} months out of date.",
        "{developer} is working from home.",
        "That flaky test passed this time, for no reason that I can see.",
        "I have {number} browser tabs open and can't find the right one.",
        "{developer} is giving the lunchtime talk, on the {module} module.",
        "The retro has moved to the small room.",
        "My editor updated itself and lost all my shortcuts.",
        "{developer} has a new keyboard, and we can all hear it.",
    ],
}


@dataclass
class Branch:
    """The work in a pull request, with the reviewers whose approvals stand."""

    author: str
    module: str
    length: int
    approvers: list[str] = field(default_factory=list)
    conflicted: bool = False


class State:
    now: int
    record: int

    def __init__(self, cast: dict[str, list[str]], opening: dict[str, dict[str, Any]]) -> None:
        self.developers, self.modules = cast["developer"], cast["module"]
        self.unmerged, self.shipped, self.credit = opening["unmerged"], opening["shipped"], opening["credit"]
        self.size, self.quorum = opening["size"], opening["quorum"]
        self.open: dict[int, Branch] = {}
        self.revertible: dict[int, Branch] = {}  # at most one for each module

    def ready(self, branch: Branch) -> bool:
        return not branch.conflicted and len(branch.approvers) >= self.quorum[branch.module]

    def clear_approvals(self, branch: Branch) -> None:
        while branch.approvers:
            self.credit[branch.approvers.pop()] -= branch.length

    def take(self, pr: int) -> Branch:
        branch = self.open.pop(pr)
        self.unmerged[branch.author] -= branch.length
        return branch

    def invariant(self) -> bool:
        tallied = sum(branch.length for branch in self.open.values()) == sum(self.unmerged.values())
        return tallied and min(*self.size.values(), *self.shipped.values(), *self.credit.values()) >= 0


@dataclass
class PullRequest:
    """The author opens a PR on the module, with the initial length, no approvals and no conflict."""

    author: str
    module: str
    lines: int

    NOUN = "pull request", "pull requests"
    SAY = (
        "{author} opened a PR of {lines} lines on the {module} module",
        "{author} put up a new pull request for the {module} module, {lines} lines long",
        "a new PR from {author} arrived, with {lines} lines for the {module} module",
        "the {module} module got a new pull request of {lines} lines from {author}",
        "{author} sent {lines} lines for review in a new PR against the {module} module",
    )
    PLAN = (
        "have {author} open a PR of {lines} lines on the {module} module",
        "ask {author} for a new pull request of {lines} lines against the {module} module",
    )

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        if len(state.open) > len(state.modules):
            return None
        return cls(rng.choice(state.developers), rng.choice(state.modules), rng.randint(15, 320))

    def guard(self, state: State) -> bool:
        return True

    def apply(self, state: State) -> None:
        state.open[state.record] = Branch(self.author, self.module, self.lines)
        state.unmerged[self.author] += self.lines


@dataclass
class Push:
    """All of the PR's approvals are cleared, and it is no longer in conflict, if it was. Then its length grows by the
    added lines. The PR must be open."""

    pr: int
    added: int

    NOUN = "push", "pushes"
    SAY = (
        "the author pushed {added} more lines to PR {pr}",
        "a push added {added} lines to PR {pr}",
        "PR {pr} grew by {added} lines in a fresh push",
        "another {added} lines were pushed to PR {pr}",
        "the author of PR {pr} pushed a commit with {added} extra lines",
    )
    PLAN = "push {added} more lines to PR {pr}", "add {added} lines of tests to PR {pr} in another push"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        conflicted = [pr for pr, branch in state.open.items() if branch.conflicted]
        return cls(rng.choice(conflicted or list(state.open)), rng.randint(4, 90)) if state.open else None

    def guard(self, state: State) -> bool:
        return self.pr in state.open

    def apply(self, state: State) -> None:
        branch = state.open[self.pr]
        state.clear_approvals(branch)
        branch.conflicted = False
        branch.length += self.added
        state.unmerged[branch.author] += self.added


@dataclass
class Approval:
    """The reviewer's approval stands on the PR, and they gain review credit equal to its length. The PR must be open,
    and may be in conflict. The reviewer must not be its author, or have an approval standing on it already."""

    reviewer: str
    pr: int

    NOUN = "approval", "approvals"
    SAY = (
        "{reviewer} approved PR {pr}",
        "PR {pr} got an approval from {reviewer}",
        "{reviewer} read through PR {pr} and approved it",
        "{reviewer} left an approving review on PR {pr}",
        "an approval from {reviewer} came in on PR {pr}",
    )
    PLAN = "ask {reviewer} to approve PR {pr}", "get an approval from {reviewer} on PR {pr}"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        short = [pr for pr, branch in state.open.items() if len(branch.approvers) < state.quorum[branch.module]]
        return cls(rng.choice(state.developers), rng.choice(short)) if short else None

    def guard(self, state: State) -> bool:
        branch = state.open.get(self.pr)
        return branch is not None and self.reviewer != branch.author and self.reviewer not in branch.approvers

    def apply(self, state: State) -> None:
        branch = state.open[self.pr]
        branch.approvers.append(self.reviewer)
        state.credit[self.reviewer] += branch.length


@dataclass
class Merge:
    """The PR's length is added to its module's code size and to its author's shipped line count, and its approvals go
    on standing. Every other PR then open on that module goes into conflict. The PR must be open and not in conflict,
    with at least as many approvals standing as the module's quorum. Nothing but a merge causes a conflict."""

    pr: int

    NOUN = "merge", "merges"
    SAY = (
        "PR {pr} was merged",
        "we merged PR {pr} into main",
        "the merge queue landed PR {pr}",
        "a maintainer merged PR {pr}",
        "PR {pr} went into main as a squash merge",
    )
    PLAN = "merge PR {pr}", "merge PR {pr} ahead of the release"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        ready = [pr for pr, branch in state.open.items() if state.ready(branch)]
        return cls(rng.choice(ready)) if ready else None

    def guard(self, state: State) -> bool:
        return self.pr in state.open and state.ready(state.open[self.pr])

    def apply(self, state: State) -> None:
        branch = state.take(self.pr)
        state.size[branch.module] += branch.length
        state.shipped[branch.author] += branch.length
        for rival in state.open.values():
            rival.conflicted |= rival.module == branch.module
        state.revertible = {pr: other for pr, other in state.revertible.items() if other.module != branch.module}
        state.revertible[self.pr] = branch


@dataclass
class Revert:
    """The PR's length comes off its module's code size and off its author's shipped line count, and its approvals are
    cleared. The PR must have been merged and not yet reverted, and no other PR may have been merged into that module
    since, even one that was reverted. The module's code size must be at least the PR's length."""

    pr: int

    NOUN = "revert", "reverts"
    SAY = (
        "PR {pr} broke the build and was reverted",
        "the on-call engineer reverted PR {pr}",
        "we reverted PR {pr} after a regression in production",
        "a revert took the code from PR {pr} back out of main",
    )
    PLAN = "revert PR {pr}", "revert PR {pr} to see if the errors stop"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        return cls(rng.choice(list(state.revertible))) if state.revertible else None

    def guard(self, state: State) -> bool:
        branch = state.revertible.get(self.pr)
        return branch is not None and branch.length <= state.size[branch.module]

    def apply(self, state: State) -> None:
        branch = state.revertible.pop(self.pr)
        state.size[branch.module] -= branch.length
        state.shipped[branch.author] -= branch.length
        state.clear_approvals(branch)


@dataclass
class Abandonment:
    """The PR is closed without being merged, and its approvals are cleared. It must be open."""

    pr: int

    NOUN = "abandonment", "abandonments"
    SAY = (
        "the author abandoned PR {pr}",
        "PR {pr} was abandoned and closed unmerged",
        "we abandoned PR {pr} in favour of another design",
        "a maintainer closed PR {pr} as abandoned",
    )
    PLAN = "abandon PR {pr}", "close PR {pr} as abandoned"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        return cls(rng.choice(list(state.open))) if state.open else None

    def guard(self, state: State) -> bool:
        return self.pr in state.open

    def apply(self, state: State) -> None:
        state.clear_approvals(state.take(self.pr))


@dataclass
class CleanUp:
    """Dead code is deleted with no PR. The deleted lines come off the module's code size, which must be at least that
    much. Nothing else changes."""

    module: str
    deleted: int

    NOUN = "clean-up", "clean-ups"
    SAY = (
        "a clean-up deleted {deleted} lines from the {module} module",
        "we cleaned {deleted} lines of dead code out of the {module} module",
        "the {module} module lost {deleted} unused lines in a clean-up",
        "the clean-up script stripped {deleted} lines from the {module} module",
    )
    PLAN = (
        "clean {deleted} lines of dead code out of the {module} module",
        "delete {deleted} lines from the {module} module in a clean-up",
    )

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        module = rng.choice(state.modules)
        return cls(module, rng.randint(20, state.size[module] // 4)) if state.size[module] > 400 else None

    def guard(self, state: State) -> bool:
        return bool(self.deleted <= state.size[self.module])

    def apply(self, state: State) -> None:
        state.size[self.module] -= self.deleted


EVENTS = {PullRequest: 7, Push: 4, Approval: 10, Merge: 8, Revert: 1.5, Abandonment: 0.7, CleanUp: 2}
