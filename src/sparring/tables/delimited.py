"""CSV and TSV. The header is the first line that has the wanted columns, and that settles the delimiter."""

import csv
import io
import itertools
import re
from collections.abc import Iterator, Sequence
from typing import Any

from sparring.errors import InputError
from sparring.tables.columns import TITLE_ROWS, Column, header_fit
from sparring.tables.grid import MAX_BYTES, Grid
from sparring.tables.rows import Row, grid_of_rows, row_place

_DECLARED = re.compile(r'"?sep=([^\r\n"])"?[,;\t]*[\r\n]', re.IGNORECASE)


def find_header(text: str, wanted: Sequence[Column]) -> tuple[int, list[str], dict[str, Any]]:
    """How many lines come before the header, its cells, and the options for `csv.reader`."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_BYTES))
    lines = io.StringIO(text[: 2**18], newline="").readlines()[:TITLE_ROWS]
    declared = _DECLARED.match(text)
    starts = itertools.product(range(bool(declared), len(lines)), declared[1] if declared else ",\t;|")
    headers = {(at, mark): next(csv.reader(lines[at : at + 10], delimiter=mark)) for at, mark in starts}
    titles, delimiter = max(headers, key=lambda start: header_fit(start[0], headers[start], wanted), default=(0, ","))
    header = headers.get((titles, delimiter), [])
    spaced = len(header) > 1 and all(cell.startswith(" ") for cell in header[1:] if cell)
    options: dict[str, Any] = {"delimiter": delimiter, "skipinitialspace": spaced}
    return titles, next(csv.reader(lines[titles:], **options), []), options


def parse_delimited(source: str, blocks: Sequence[str], wanted: Sequence[Column]) -> Grid:
    """The cells of a text that comes in several blocks are kept on disk."""
    titles, header, options = find_header(blocks[0], wanted)
    delimiter, unfinished = options["delimiter"], not blocks[-1].endswith(("\n", "\r"))

    def lines() -> Iterator[str]:
        each = (io.TextIOWrapper(io.BytesIO(block.encode()), "utf-8", newline="") for block in blocks)
        return itertools.islice(itertools.chain.from_iterable(each), titles, None)

    def rows(**quoting: Any) -> Iterator[Row]:
        reader = csv.reader(lines(), strict=True, **options, **quoting)
        number = line = titles + 1
        try:
            for row in reader:
                if number > titles + 1:
                    yield number, line, row
                number, line = number + 1, titles + reader.line_num + 1
        except csv.Error as error:
            cause = "a quote is never closed" if "end of data" in str(error) else "text follows a closing quote"
            fix = 'Put the whole cell in quotes, and double each quote inside it ("").'
            raise InputError(f"{source}, {row_place(number, line)}: {cause}. {fix}") from None

    try:
        return grid_of_rows(source, header, rows(), wanted, delimiter, unfinished, len(blocks) > 1)
    except InputError:
        # Programs often write TSV with no quoting at all. Then every line has the same number of tabs.
        if delimiter != "\t" or len({line.count("\t") for line in lines() if line.strip()}) > 1:
            raise
        return grid_of_rows(
            source, header, rows(quoting=csv.QUOTE_NONE), wanted, delimiter, unfinished, len(blocks) > 1
        )
