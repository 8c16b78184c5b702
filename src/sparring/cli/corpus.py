"""`sparring corpus`."""

import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import App, Parameter

from sparring.cli.output import JsonFlag, first_few, say, show, show_findings, show_json, warn
from sparring.errors import InputError
from sparring.grading.corpus.index import WINDOW, Index, Preset, checked_window, open_index
from sparring.text import count_of, shorten

if TYPE_CHECKING:
    from sparring.grading.corpus.scoring import Calibration, Rewards, Scores
    from sparring.report.sections import Section

_SHOWN, _PROGRESS_SECONDS = 10, 10
_EXTRACTOR_HELP = "MODULE:FUNCTION, from a sentence to (subject, object) or None."
SentenceColumn = Annotated[str | None, Parameter(help="The column of sentences, if it is not `sentence`.")]

corpus = App(name="corpus", help="Index a text collection, and score sentences against it.")


@Parameter(name="*")
@dataclass(frozen=True)
class Counting:
    """The flags of every command that counts in an index."""

    window: Annotated[int, Parameter(help="How many tokens apart two names may be.")] = WINDOW
    extractor: Annotated[str | None, Parameter(help=_EXTRACTOR_HELP)] = None
    tokenizer: Annotated[str | None, Parameter(help="For an Infini-gram index, the tokenizer that built it.")] = None
    preset: Annotated[Preset, Parameter(help="`published` charges 0.1 for a rare pair, as the paper does.")] = "default"
    json: JsonFlag = False

    def __post_init__(self) -> None:
        checked_window(self.window)


@corpus.command(name="index")
def build(
    *paths: Path,
    out: Path,
    text_column: str | None = None,
    lines: bool = False,
    encoding: str | None = None,
    skip_unreadable: bool = False,
    json: JsonFlag = False,
) -> int:
    """Index text files, JSON Lines and tables, or folders of them.

    Parameters
    ----------
    paths
        Files or folders. Files may be compressed (.gz, .bz2, .xz).
    out
        The index file to write. An old index is replaced once the new one is whole.
    text_column
        The column or key that holds the text, if it is not `text`.
    lines
        Each line of a text file is a document. Otherwise the whole file is one.
    encoding
        The files' encoding, if it is not UTF-8, UTF-16 or Windows-1252.
    skip_unreadable
        List the files and rows that cannot be read, and go on without them.
    """
    from sparring.grading.corpus.building import build_index
    from sparring.grading.corpus.collection import Collection

    if not paths:
        raise InputError("Name the text to index: sparring corpus index PATH... --out INDEX")
    collection = Collection(paths, text_column, encoding, lines, skip_unreadable)
    try:
        built = build_index(_announced(iter(collection)), out)
    finally:
        _warn(collection.warnings)
        _warn([f"left out {skipped}" for skipped in collection.skipped])
    if json:
        read = {"files": collection.files, "skipped": collection.skipped, "warnings": collection.warnings}
        show_json({"index": str(out), **vars(built), **read})
    else:
        empty = f" Left out {count_of(built.empty, 'empty document')}." * bool(built.empty)
        sizes = f"{count_of(built.documents, 'document')} and {count_of(built.tokens, 'token')}"
        show(f"Indexed {sizes} from {count_of(collection.files, 'file')} into {out}.{empty}")
    return 0


@corpus.command
def score(
    *inputs: Annotated[str, Parameter(allow_leading_hyphen=True)],
    index: Path | None = None,
    sentence_column: SentenceColumn = None,
    flags: Counting = Counting(),
) -> int:
    """Count how often each sentence's subject and object occur together. Co-occurrence is not truth.

    Parameters
    ----------
    inputs
        The index, then sentences, text files, tables with a `sentence` column, or `-` for standard input.
    index
        The index, if it does not come first.
    """
    from sparring.grading.corpus.scoring import score_statements
    from sparring.grading.corpus.statements import StatementReader, load_extractor

    if index is None:
        if not inputs:
            raise InputError("Name an index, then sentences or files of them: sparring corpus score INDEX INPUT...")
        index, inputs = Path(inputs[0]), inputs[1:]
    reader = StatementReader(load_extractor(flags.extractor), sentence_column)
    with open_index(index, flags.tokenizer) as opened:
        scores = score_statements(opened, reader.read(inputs), flags.window, flags.preset)
    return _print(scores, _score_sections(scores), opened, reader.warnings, flags)


@corpus.command
def calibrate(
    index: Path,
    table: Path,
    *,
    sentence_column: SentenceColumn = None,
    label_column: str | None = None,
    flags: Counting = Counting(),
) -> int:
    """Show how often labelled sentences are true in each bucket of counts.

    Parameters
    ----------
    index
        The index.
    table
        A table with `sentence` and `label`, and optionally `subject` and `object`.
    label_column
        The column of true and false, if it is not `label`.
    """
    from sparring.grading.corpus import scoring
    from sparring.grading.corpus.statements import StatementReader, load_extractor

    reader = StatementReader(load_extractor(flags.extractor), sentence_column)
    with open_index(index, flags.tokenizer) as opened:
        found = scoring.calibrate(opened, reader.labelled(table, label_column), flags.window, flags.preset)
    return _print(found, _calibration_sections(found), opened, reader.warnings, flags)


@corpus.command
def reward(index: Path, table: Path, *, flags: Counting = Counting()) -> int:
    """Give whole completions the training reward, with its corpus, answer and format terms.

    Parameters
    ----------
    index
        The index.
    table
        A table with `completion` and `answer`.
    """
    from sparring.grading.corpus.scoring import read_completions, reward_completions
    from sparring.grading.corpus.statements import load_extractor

    completions = read_completions(table)
    with open_index(index, flags.tokenizer) as opened:
        found = reward_completions(opened, completions, flags.window, load_extractor(flags.extractor), flags.preset)
    return _print(found, _reward_sections(found), opened, completions.warnings, flags)


def _announced(documents: Iterable[Iterable[str]]) -> Iterator[Iterable[str]]:
    told = time.monotonic()
    for number, document in enumerate(documents):
        if time.monotonic() - told >= _PROGRESS_SECONDS:
            say(f"{count_of(number, 'document')} read")
            told = time.monotonic()
        yield document


def _score_sections(scores: "Scores") -> "list[Section]":
    from sparring.report.sections import Amount, Cell, Section

    rows: list[list[Cell]] = [
        [shorten(row.sentence, 200), row.subject, row.object, row.count, Amount(row.reward)] for row in scores.sentences
    ]
    return [
        Section("Sentences", "", ["Sentence", "Subject", "Object", "Count", "Reward"], rows),
        Section(
            "All sentences",
            "The control gives each subject another sentence's object. Brackets hold 95% intervals.",
            ["Mean reward", "Control", "With a pair %"],
            [[Amount(scores.reward, 2), Amount(scores.control, 2), scores.coverage]],
        ),
    ]


def _calibration_sections(found: "Calibration") -> "list[Section]":
    from sparring.report.sections import Amount, Cell, Section

    rows: list[list[Cell]] = [[row.bucket, Amount(row.reward), row.sentences, row.accuracy] for row in found.buckets]
    return [
        Section("Labels by count", "", ["Count", "Reward", "Sentences", "True %"], rows),
        Section(
            "All sentences",
            "Separation is the share true from 20 less the share true at 0. Brackets hold 95% intervals.",
            ["True %", "Separation", "With a pair %"],
            [[found.accuracy, found.separation, found.coverage]],
        ),
    ]


def _reward_sections(found: "Rewards") -> "list[Section]":
    from sparring.report.sections import Amount, Cell, Section

    rows: list[list[Cell]] = [
        [number, row.pairs, *(Amount(term, 2) for term in (row.corpus, row.answer, row.format, row.reward))]
        for number, row in enumerate(found.completions, start=1)
    ]
    columns = ["Completion", "Pairs", "Corpus", "Answer", "Format", "Reward"]
    return [
        Section("Completions", "Reward = corpus + 0.3 x answer + format.", columns, rows),
        Section("All completions", "Brackets hold a 95% interval.", ["Mean reward"], [[Amount(found.reward, 2)]]),
    ]


def _print(found: object, sections: "list[Section]", index: Index, warnings: list[str], flags: Counting) -> int:
    from sparring.grading.corpus.grades import ANCHOR, CAVEAT

    _warn(warnings)
    about = {"anchor": ANCHOR, "caveat": CAVEAT, "engine": index.engine, "fingerprint": index.fingerprint}
    show_findings({**about, "window": flags.window, **vars(found), "warnings": warnings}, sections, (), flags.json)
    if not flags.json:
        show(f"Anchor: {ANCHOR}, within {count_of(flags.window, 'token')}. {CAVEAT}")
    return 0


def _warn(warnings: list[str]) -> None:
    warn(shorten(warning, 500) for warning in first_few(warnings, _SHOWN))
