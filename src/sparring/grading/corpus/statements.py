"""Reads the sentences to score from arguments, text files and tables."""

import os
import pkgutil
import re
import sys
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from sparring.errors import InputError
from sparring.files import WINDOWS, decode, kind_of
from sparring.grading.corpus.collection import JSON_LINES, TABLES, TEXTS
from sparring.grading.corpus.pairs import Extractor, Pair, extracted, sentence_pair
from sparring.grading.corpus.sentences import sentences
from sparring.grading.corpus.textfiles import TextFile
from sparring.tables import Column, Table, is_missing, read_table
from sparring.text import shorten, well_formed

_TRUTHS = {
    **dict.fromkeys(("1", "true", "t", "yes", "y", "correct", "right", "supported", "supports"), True),
    **dict.fromkeys(("0", "false", "f", "no", "n", "incorrect", "wrong", "unsupported", "refuted", "refutes"), False),
}


@dataclass(frozen=True)
class Statement:
    sentence: str
    pair: Pair | None


@dataclass
class StatementReader:
    """`warnings` gathers what was assumed or left out."""

    extractor: Extractor = sentence_pair
    sentence_column: str | None = None
    warnings: list[str] = field(default_factory=list)

    def read(self, inputs: Iterable[str]) -> list[Statement]:
        """Each input is a file, `-` for standard input, or else the text itself."""
        statements = [statement for given in inputs for statement in self._read(given)]
        if not statements:
            raise InputError('No sentence to score. Try: sparring corpus score INDEX "A sentence." or INDEX FILE.')
        return statements

    def labelled(self, path: Path, label_column: str | None) -> list[tuple[Statement, bool]]:
        """The rows of a table that have a label, each with whether it is true."""
        label = Column("label", ("correct", "truth", "gold"), chosen=label_column, flag="--label-column")
        table = self._table(path, label)
        labelled = []
        for row, (statement, cell) in enumerate(zip(self._rows(table), table.text("label"), strict=True)):
            if is_missing(cell):
                continue
            truth = _TRUTHS.get(re.sub(r"[.,]0*$", "", cell.strip().casefold()))
            if truth is None:
                raise table.error(row, "label", "is neither true nor false. Use true and false, or 1 and 0")
            labelled.append((statement, truth))
        if not labelled:
            raise InputError(f"{path}: no row has a label.")
        if len(labelled) < len(table):
            self.warnings.append(f"{path}: left out {len(table) - len(labelled):,} of its rows, which have no label.")
        return labelled

    def _read(self, given: str) -> list[Statement]:
        path = Path(given)
        like_a_path = len(given.split()) == 1 and (os.sep in given or kind_of(path) in TEXTS + JSON_LINES + TABLES)
        if given.startswith("--"):
            raise InputError(f"Unknown option: {shorten(given, 60)}. See `sparring corpus score --help`.")
        if given == "-":
            text = decode(sys.stdin.buffer.read(), Path("standard input"))[0]
        elif not (like_a_path or os.path.exists(given)):  # noqa: PTH110, since Path.exists raises on a long sentence
            text = given
        elif kind_of(path) in JSON_LINES + TABLES:
            return self._rows(self._table(path))
        else:
            file = TextFile.checked(path)
            self.warnings += [f"{path}: not UTF-8, so it was read as Windows-1252."] * (file.encoding == WINDOWS)
            text = "".join(file.pieces())
        return [Statement(sentence, self.extractor(sentence)) for sentence in sentences(well_formed(text))]

    def _table(self, path: Path, *more: Column) -> Table:
        aliases = ("text", "claim", "statement")
        sentence = Column("sentence", aliases, optional=True, chosen=self.sentence_column, flag="--sentence-column")
        table = read_table(path, [sentence, Column("subject", optional=True), Column("object", optional=True), *more])
        if "sentence" not in table and not ("subject" in table and "object" in table):
            raise InputError(
                f"{path}: no column 'sentence', nor 'subject' and 'object'. Its columns: "
                f"{shorten(', '.join(table.header), 200)}. Name the right one with --sentence-column."
            )
        self.warnings += table.warnings
        return table

    def _rows(self, table: Table) -> list[Statement]:
        """A row is one sentence. `subject` without an `object` column is a topic, as in many data sets."""
        paired = "subject" in table and "object" in table
        columns = [map(str.strip, table.text(name)) for name in ("sentence", "subject", "object")]
        statements = []
        for row, (sentence, subject, object_) in enumerate(zip(*columns, strict=True)):
            if paired and bool(subject) != bool(object_):
                raise table.error(row, "object" if subject else "subject", "is empty. Give both names, or neither")
            statements.append(
                Statement(sentence, (subject, object_) if paired and subject else self.extractor(sentence))
            )
        return statements


def load_extractor(name: str | None) -> Extractor:
    """The user's `module:function`, from the current folder or an installed package, with its results checked."""
    if name is None:
        return sentence_pair
    sys.path.append(str(Path.cwd()))
    try:
        function = pkgutil.resolve_name(name)
    except Exception as error:  # importing runs the user's code
        raise InputError(f"--extractor {name}: cannot be loaded as module:function ({error}).") from None

    def extractor(sentence: str) -> Pair | None:
        try:
            return extracted(function, sentence)
        except Exception as error:
            raise InputError(f"--extractor {name} failed on '{shorten(sentence, 60)}': {error!r}.") from None

    return extractor
