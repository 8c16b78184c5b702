"""A build's dependency graph, where an edit makes all that is downstream stale, and only stale modules are compiled.

Entities: modules.
Time unit: the day.
Event types: additions, trims, links, unlinks and builds.
State variables: each module's source size, binary size, compile total and status; who imports whom.
Transition constraints: imports form no cycle, and only a stale module can be built.
Validity rules: entries are withdrawn, corrected and posted late; proposals, test hooks and repeats do not count.
Noise: talk of runners, linters and dashboards.
Difficulty knobs: 4 to 7 modules; the weights in EVENTS.
Question operators: all, and three on the graph.
Answer program: each event's guard and apply.
"""

from dataclasses import dataclass
from random import Random
from typing import Any, Self

THEME = "build graph"
SETTING = "This is the channel of a team that looks after a software build. All sizes are in KB."
TIME_UNIT = "day"
SPEAKERS = ["Anouk", "Ravi", "Jonas", "Mei", "Tariq", "Greta", "Caleb"]
ENTITIES = {
    "module": {
        "plural": "modules",
        "names": ["Parser", "Renderer", "Storage", "Billing", "Gateway", "Search", "Mailer", "Scheduler"],
        "cast": (4, 7),
    },
}
VARIABLES = {
    "source": {"of": "module", "noun": "source size", "start": (60, 240)},
    "binary": {"of": "module", "noun": "binary size", "start": 0},
    "compiled": {"of": "module", "noun": "compile total", "start": 0},
    "status": {"of": "module", "noun": "status", "start": "fresh", "ask": False},
}
FIELDS = {"module": ("module", "module"), "library": ("module", "imported module"), "size": ("number", "size")}
RULES = [
    "No module imports another when the log starts. A module depends on those that it imports, and on all that they "
    "depend on.",
    "When a module is invalidated, it becomes stale, and so does every module that depends on it. No binary size "
    "changes until the module is compiled.",
    "When a module is compiled, its binary size becomes its source size plus half of the sum of the binary sizes of "
    "the modules that it imports directly, rounded down. That new binary size is added to its compile total, and it "
    "becomes fresh.",
]
PHRASES = {
    "report": ["From the build server: {event}.", "{event}, details in the job log."],
    "late": ["The bot was down {on} {when} and missed this: {event}.", "Found in the job log for {when}: {event}."],
    "draft": [
        "The design note proposes that we {plan}. It isn't approved.",
        "Thinking aloud, we could {plan}.",
        "I had meant to {plan}, but never pushed it.",
    ],
    "drill": [
        'Firing a fake event at the webhook: "{event}".',
        "For the onboarding quiz, suppose that {event}.",
        "Invented line for the dashboard demo: {event}.",
    ],
    "duplicate": [
        "The bot sent {ref} twice. Second copy: {event}.",
        "Quoting {who} in {ref} for the stand-up: {event}.",
        "{event}. Same thing as {ref}, for those who muted the thread.",
    ],
    "retract": [
        "Drop {ref}, that was in my own fork.",
        "The server has no record of {who}'s {noun} in {ref}. It never happened.",
        "Strike {ref}, I pasted it from another project.",
    ],
    "undo": ["Disregard my {ref}, I had the wrong tab open.", "{who} has taken back message {ref}, so ignore it."],
    "correct": [
        "The job log shows that the {field} in {ref} is {new}.",
        "Typo in {ref}: the {field} is {new}, not {old}.",
        "{who} gave the wrong {field} in {ref}. It was {new}.",
    ],
    "redate": ["By its timestamp, {ref} happened {on} {when}."],
    "chatter": [
        "Runner {number} needs a new disk.",
        "Who owns the docs for {module} these days?",
        "The linter has opinions again.",
        "{module} could do with a better name.",
        "Stand-up is in {number} minutes.",
        "The dashboard has a dark theme now.",
        "Is there a ticket for {ref}?",
        "I'm giving a talk about {module} at lunch.",
        "The licence for the profiler was renewed.",
        "Please stop replying to all on the alerts list.",
    ],
}


def prepare(cast: dict[str, list[str]], opening: dict[str, dict[str, Any]], rng: Random) -> None:
    opening["binary"].update(opening["source"])


class State:
    def __init__(self, cast: dict[str, list[str]], opening: dict[str, dict[str, Any]]) -> None:
        self.modules, self.status = cast["module"], opening["status"]
        self.source, self.binary, self.compiled = opening["source"], opening["binary"], opening["compiled"]
        self.imports: dict[str, list[str]] = {module: [] for module in self.modules}

    def depends(self, module: str, library: str) -> bool:
        """Whether the module is the library, or depends on it."""
        return module == library or any(self.depends(each, library) for each in self.imports[module])

    def invalidate(self, module: str) -> None:
        if self.status[module] == "fresh":  # all that depends on a stale module is stale already
            self.status[module] = "stale"
            for other, imported in self.imports.items():
                if module in imported:
                    self.invalidate(other)

    def build(self, module: str) -> int:
        if self.status[module] == "stale":
            self.binary[module] = self.source[module] + sum(map(self.build, self.imports[module])) // 2
            self.compiled[module] += self.binary[module]
            self.status[module] = "fresh"
        return int(self.binary[module])

    def invariant(self) -> bool:
        fresh = [module for module in self.modules if self.status[module] == "fresh"]
        return min(self.source.values()) > 0 and all(each in fresh for m in fresh for each in self.imports[m])


@dataclass
class Addition:
    """The module's source size rises by the size, and the module is invalidated."""

    module: str
    size: int

    NOUN = "addition", "additions"
    SAY = (
        "we added {size} KB of source to {module}",
        "{module} got an addition of {size} KB",
        "a new feature added {size} KB to {module}",
        "an addition of {size} KB landed in {module}",
    )
    PLAN = "add {size} KB of source to {module}", "grow {module} by {size} KB"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        return cls(rng.choice(state.modules), rng.randint(5, 90))

    def guard(self, state: State) -> bool:
        return True

    def apply(self, state: State) -> None:
        state.source[self.module] += self.size
        state.invalidate(self.module)


@dataclass
class Trim:
    """The module's source size, which must be more than the size, falls by it. The module is invalidated."""

    module: str
    size: int

    NOUN = "trim", "trims"
    SAY = (
        "we trimmed {size} KB of dead code from {module}",
        "{module} was trimmed by {size} KB",
        "a trim took {size} KB of source out of {module}",
        "a clean-up trimmed {size} KB off {module}",
    )
    PLAN = "trim {size} KB from {module}", "cut {size} KB of dead code out of {module}"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        return cls(rng.choice(state.modules), rng.randint(5, 110))

    def guard(self, state: State) -> bool:
        return bool(self.size < state.source[self.module])

    def apply(self, state: State) -> None:
        state.source[self.module] -= self.size
        state.invalidate(self.module)


@dataclass
class Link:
    """The module starts to import the imported module directly, and is itself invalidated. It must not import it
    directly already. The two must differ, and the imported module must not depend on the module."""

    module: str
    library: str

    NOUN = "link", "links"
    SAY = (
        "{module} started to import {library}",
        "we linked {module} so that it imports {library}",
        "a new link made {module} import {library}",
        "{module} gained an import of {library}",
    )
    PLAN = "make {module} import {library}", "give {module} an import of {library}"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        return cls(rng.choice(state.modules), rng.choice(state.modules))

    def guard(self, state: State) -> bool:
        return self.library not in state.imports[self.module] and not state.depends(self.library, self.module)

    def apply(self, state: State) -> None:
        state.imports[self.module].append(self.library)
        state.invalidate(self.module)


@dataclass
class Unlink:
    """The module stops importing the imported module, which it must import directly, and is itself invalidated."""

    module: str
    library: str

    NOUN = "unlink", "unlinks"
    SAY = (
        "{module} stopped importing {library}",
        "we unlinked {module} so that it no longer imports {library}",
        "an unlink ended the import of {library} by {module}",
        "{module} lost its import of {library}",
    )
    PLAN = "stop {module} importing {library}", "remove the import of {library} from {module}"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        return cls(rng.choice(state.modules), rng.choice(state.modules))

    def guard(self, state: State) -> bool:
        return self.library in state.imports[self.module]

    def apply(self, state: State) -> None:
        state.imports[self.module].remove(self.library)
        state.invalidate(self.module)


@dataclass
class Build:
    """The module, which must be stale, is compiled. Before that, every stale module that it depends on is compiled
    once, each after those that it imports. No other module is compiled."""

    module: str

    NOUN = "build", "builds"
    SAY = (
        "we built {module}",
        "a build of {module} went through",
        "the server ran a build of {module}",
        "{module} was built without errors",
    )
    PLAN = "build {module}", "start a build of {module}"

    @classmethod
    def draw(cls, state: State, rng: Random) -> Self | None:
        return cls(rng.choice(state.modules))

    def guard(self, state: State) -> bool:
        return bool(state.status[self.module] == "stale")

    def apply(self, state: State) -> None:
        state.build(self.module)


EVENTS = {Addition: 6, Trim: 5, Link: 5, Unlink: 2, Build: 7}


def critical_path(state: State) -> tuple[str, int]:
    """Once {time} has ended, take every chain of one or more modules in which each directly imports the next, and add
    up its source sizes. Which module starts the chain with the largest sum, and what is that sum? Of starting modules
    that tie, take the one listed first."""

    def longest(module: str) -> int:
        return int(state.source[module]) + max(map(longest, state.imports[module]), default=0)

    start = max(state.modules, key=longest)
    return start, longest(start)


def blast_radius(state: State, module: str) -> tuple[int, int]:
    """Once {time} has ended, {module} is invalidated. How many modules are then stale, counting any that were already,
    and what do their source sizes add up to?"""
    state.invalidate(module)
    stale = [state.source[each] for each in state.modules if state.status[each] == "stale"]
    return len(stale), sum(stale)


def clean_build(state: State, module: str) -> tuple[int, int]:
    """Once {time} has ended, every module is marked stale, and then there is a build of {module}. How many modules does
    it compile, and what is the binary size of {module} afterwards?"""
    for each in state.modules:
        state.invalidate(each)
    return sum(state.depends(module, each) for each in state.modules), state.build(module)


QUESTIONS = {
    critical_path: {"family": "ranking", "form": "module, sum"},
    blast_radius: {"family": "aggregation", "form": "modules, sum", "module": "module"},
    clean_build: {"family": "counterfactual", "form": "modules, binary size", "module": "module"},
}
