"""A shaded table as a heat map, for print. In a page the table itself is coloured, so that its cells can be links."""

from sparring.report.figures.axes import legend, number_swatch
from sparring.report.figures.canvas import EDGE, SERIES, WIDTH, Box, Canvas, Text
from sparring.report.figures.lettering import LEADING, one_line, width_of, wrap
from sparring.report.sections import Section, parts, shades

_WIDEST_NAME, _WIDEST_HEAD, _SMALL = 240.0, 90.0, 9.0
_STRONGEST = 0.75


def matrix(section: Section) -> Canvas:
    """Each cell with its value and interval. Columns with long names get numbers, which a legend explains."""
    cells = [[(one_line(value), interval) for value, interval in map(parts, row[1:])] for row in section.rows]
    names = [wrap(parts(row[0])[0], _WIDEST_NAME) for row in section.rows]
    columns = [one_line(column) for column in section.columns[1:]]
    keyed = [(at, column) for at, column in enumerate(columns) if width_of(column) > _WIDEST_HEAD]
    numbers = {at: number for number, (at, _) in enumerate(keyed, 1)}
    heads = [str(numbers.get(at, column)) for at, column in enumerate(columns)]

    left = EDGE + 8 + max(width_of(line) for lines in names for line in lines)
    needed = [max(width_of(value), width_of(interval, _SMALL)) for row in cells for value, interval in row]
    width = 10 + max([*needed, *map(width_of, heads)], default=0)
    canvas = Canvas(section.title, max(WIDTH, left + width * len(heads) + EDGE))
    middles = [left + width * (at + 0.5) for at in range(len(heads))]
    canvas.add(*(Text(x, canvas.height + LEADING / 2, head, "middle") for x, head in zip(middles, heads, strict=True)))
    canvas.height += LEADING + 3

    for lines, row, strengths in zip(names, cells, shades(section), strict=True):
        height = LEADING * max(2, len(lines)) + 4
        y = canvas.height + height / 2
        canvas.add(*(Text(EDGE, y + LEADING * (at - (len(lines) - 1) / 2), line) for at, line in enumerate(lines)))
        for x, (value, interval), strength in zip(middles, row, strengths[1:], strict=True):
            if strength:
                box = Box(x - width / 2 + 1, y - height / 2 + 1, x + width / 2 - 1, y + height / 2 - 1)
                canvas.add(box.filled(SERIES[strength < 0], _STRONGEST * abs(strength)))
            canvas.add(Text(x, y - 6 * bool(interval), value, "middle"))
            if interval:
                canvas.add(Text(x, y + 7.5, interval, "middle", size=_SMALL))
        canvas.height += height
    canvas.height += 6
    legend(canvas, [(column, number_swatch(numbers[at])) for at, column in keyed])
    return canvas
