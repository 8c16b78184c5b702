"""What the viewer can say about a run, as JSON."""

import functools
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from sparring.engine.accounts import read_accounts
from sparring.engine.config import Config
from sparring.engine.journal import Journal
from sparring.engine.lookups import CallRow, all_calls, calls_that_hold, last_call_time
from sparring.report.accounts import dollars, price_tag
from sparring.report.bundle import Bundle, embeddable, heading
from sparring.report.evidence import Case, Pane, unscored_key
from sparring.report.viewer.following import Followed, read_whole
from sparring.text import count_of, printable

_PATIENCE = 10.0  # seconds for which the address waits for the cases, so that it works as soon as it is shown


class Standing(NamedTuple):
    """A run's config, and a sentence on how far it is. One that has not `ended` is running, or was killed."""

    config: Config
    state: str
    ended: bool


class _Shelf:
    """One reading of a run's cases. `edition` differs between readings.

    `successors` holds the cases that have taken in a conversation, by the key that it had while it was under way.
    """

    def __init__(self, cases: Iterable[Case], successors: Mapping[str, Case]) -> None:
        self.cases, self.successors = {printable(case.key): case for case in cases}, successors
        self.edition = str(time.time_ns())

    @functools.cached_property
    def listing(self) -> bytes:
        return embeddable({"edition": self.edition, "cases": list(map(heading, self.cases.values()))})


class Library:
    """A run's cases and accounts, kept up to date. `cases` and `standing` read what only a protocol can."""

    def __init__(
        self, folder: Path, cases: Callable[[Journal], Iterable[Case]], standing: Callable[[Journal], Standing]
    ) -> None:
        self.folder, self._cases, self._standing = folder, cases, standing
        self._shelf, self._accounts = Followed(folder, self._read_shelf), Followed(folder, self._read_accounts)
        self._searched = functools.lru_cache(maxsize=4)(self._search)
        self._shelf.prepare(_PATIENCE)

    def listing(self) -> bytes:
        return self._shelf.latest().listing

    def status(self) -> bytes:
        news = {"edition": self._shelf.latest().edition, "report": self._report_path() is not None}
        return embeddable(news | self._accounts.latest())

    def case(self, key: str) -> bytes | None:
        """A case with its texts, uncut. The key of a conversation that has since been scored leads to its score's."""
        shelf = self._shelf.latest()
        if (case := shelf.cases.get(key) or shelf.successors.get(key)) is None:
            return None

        def read(journal: Journal) -> bytes:
            bundle = Bundle(journal, private=True)
            bundle.add(case)
            return embeddable({"found": bundle.cases[case.key], "texts": bundle.texts})

        return read_whole(self.folder, read)

    def search(self, text: str) -> bytes:
        """The keys of the cases that show a text, in upper or lower case."""
        return self._searched(self._shelf.latest(), text.lower())

    def report(self) -> bytes | None:
        path = self._report_path()
        return path.read_bytes() if path else None

    def _report_path(self) -> Path | None:
        path = self.folder / "report.html"
        return path if path.is_file() and not path.is_symlink() else None

    def _search(self, shelf: _Shelf, wanted: str) -> bytes:
        calls = read_whole(self.folder, lambda journal: calls_that_hold(journal, wanted))

        def holds(case: Case) -> bool:
            texts = [case.title, case.facets["outcome"]]
            texts += [text for pane in case.panes for text in (pane.title, pane.verdict, pane.text, pane.private)]
            return any(pane.call in calls for pane in case.panes) or any(wanted in text.lower() for text in texts)

        return embeddable([key for key, case in shelf.cases.items() if holds(case)])

    def _read_shelf(self, journal: Journal) -> _Shelf:
        cases, rows = list(self._cases(journal)), list(all_calls(journal))
        holders = {pane.call: case for case in reversed(cases) for pane in case.panes}
        successors = {printable(unscored_key(row.scope)): holders[row.call] for row in rows if row.call in holders}
        others = _other_calls(journal, rows, self._standing(journal).config.names, set(holders))
        return _Shelf([*cases, *others], successors)

    def _read_accounts(self, journal: Journal) -> dict[str, object]:
        config, state, ended = self._standing(journal)
        accounts = read_accounts(journal, config.names)
        budget = "" if config.budget is None else f" (budget {dollars(config.budget)})"
        return {
            "state": printable(state),
            "ended": ended,
            "last_call": last_call_time(journal),
            "cost": f"{count_of(accounts.cost.calls, 'call')}, cost {price_tag(accounts.cost)}{budget}",
            "models": [
                [
                    printable(config.labels.get(name, name)),
                    *(f"{count:,}" for count in (spend.calls, spend.input_tokens, spend.output_tokens)),
                    price_tag(spend),
                ]
                for name, spend in accounts.cost.by_model.items()
            ],
            "warnings": list(map(printable, accounts.warnings)),
        }


def _other_calls(
    journal: Journal, rows: list[CallRow], names: Mapping[str, str], held: set[int | None]
) -> Iterator[Case]:
    """The conversations that end with none of the `held` calls, such as preflights and failed tries."""
    covered = held | {row.parent for row in rows}
    for row in (row for row in rows if row.call not in covered):
        name, outcome = names.get(row.model, f"{row.model} (earlier)"), row.outcome.replace("_", " ")
        why = [Pane("What went wrong", text=journal.text(row.detail))] if row.detail else []
        yield Case(
            f"call/{row.call}",
            f"{name} at {row.stage}: {' / '.join(row.scope)}".removesuffix(": "),
            {"kind": "other call", "model": name, "outcome": outcome, "call stage": row.stage},
            [*why, Pane("The conversation", row.call, verdict=outcome)],
        )
