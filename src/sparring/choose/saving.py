"""Reads a choice from its folder, to write its result and page, or to verify it."""

import contextlib
from collections.abc import Iterator, Sequence
from pathlib import Path

from sparring.choose.records import PARTS, Choice
from sparring.choose.report import PART, Opened, build_choice
from sparring.engine.accounts import Cost, read_accounts
from sparring.engine.journal import FILE_NAME, Journal, Turn
from sparring.report.evidence import Case
from sparring.report.result import Result
from sparring.run_files import RunFiles
from sparring.runner.result import build_result, save_page, save_result
from sparring.runner.stored import CHOICE, Origin, StoredRun
from sparring.runner.verification import Verification, check_result_file, verify_run


def part_folders(home: Path) -> list[Path]:
    """Also those of parts that have left the config."""
    return sorted(path.parent for path in (home / PARTS).glob(f"*/{FILE_NAME}"))


def holds_a_choice(folder: Path) -> bool:
    with Journal.read(folder) as journal:
        return journal.meta(CHOICE, object) is not None


@contextlib.contextmanager
def _read(journal: Journal) -> Iterator[tuple[Result, list[Opened]]]:
    """The choice's result, and the parts that have begun, with their journals open."""
    choice = journal.meta(CHOICE, Choice)
    assert choice, "the caller has seen that the journal holds one"
    parts, opened, costs = {part.name: part for part in choice.parts}, [], list[Cost]()
    with contextlib.ExitStack() as journals:
        for folder in part_folders(journal.folder):
            own = journals.enter_context(Journal.read(folder))
            if folder.name in parts and own.meta("origin", Origin) is not None:
                run = StoredRun.of(own)
                opened.append(Opened(parts[folder.name], run, results := run.results(), build_result(run, results)))
            names = opened[-1].run.config.names if opened else choice.contenders
            costs.append(read_accounts(own, names).cost)
        yield build_choice(journal.folder, choice, opened, costs), opened


def save_choice(journal: Journal, with_pdf: bool = False) -> Result:
    """Write the result and the page of the choice, and those of each of its parts."""
    with _read(journal) as (result, opened):
        (folder := RunFiles(journal.folder)).replace("result.json", result.to_json())
        for _, run, results, own in opened:
            save_result(run, results, own, with_pdf)
        evidence = _Evidence(journal, opened)
        save_page(folder, result, evidence, evidence.cases, with_pdf)
    return result


async def verify_choice(folder: Path) -> Verification:
    """Verify each part, and work the choice's result.json out again."""
    with Journal.read(folder) as journal, _read(journal) as (result, opened):
        found = Verification(ok=False, complete=result.complete, replayed=0, problems=[])
        for part, *_ in opened:
            own = await verify_run(part.folder(folder))
            found.replayed += own.replayed
            found.problems += [f"{part.name}: {problem}" for problem in own.problems]
            found.notes += [f"{part.name}: {note}" for note in own.notes]
        check_result_file(folder, result.to_dict(), found, result["models"])
    found.ok = not found.problems
    return found


class _Evidence(Journal):
    """The conversations of all parts, as one journal's. A call's number, divided by that of the parts, gives both."""

    def __init__(self, journal: Journal, opened: Sequence[Opened]) -> None:
        super().__init__(journal.folder, journal.db)
        self._opened = opened

    def turns(self, call: int) -> list[Turn]:
        own, place = divmod(call, len(self._opened))
        return self._opened[place].run.journal.turns(own)

    def cases(self) -> Iterator[Case]:
        count = len(self._opened)
        for place, (part, run, results, _) in enumerate(self._opened):
            for key, title, facets, panes, sides, related, *_ in run.cases(results):
                renumbered = [pane._replace(call=pane.call and pane.call * count + place) for pane in panes]
                links = [(label, f"{part.name}/{other}") for label, other in related]
                yield Case(f"{part.name}/{key}", title, {PART: part.name, **facets}, renumbered, sides, links)
