"""The rows of a CSV or TSV file, as spreadsheets save them."""

import csv
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice, zip_longest

from imgsum.sources.feeds.cells import MAX_ROW_CHARS, BadRow, Row
from imgsum.sources.feeds.columns import Columns

_SEPARATORS = ",;\t|"
_HEADER_WITHIN = 30


def spreadsheet_rows(lines: Iterator[str], columns: Columns) -> Iterator[Row | BadRow]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_CHARS))
    top = list(islice(lines, _HEADER_WITHIN))
    above, separator, header = _header(top, columns)
    source = _Lines(chain(top[above + 1 :], lines), above + 1)
    reader = csv.reader(source, delimiter=separator, skipinitialspace=True)
    while True:
        source.begin_row()
        place = f"line {source.number + 1}"
        try:
            values = next(reader)
        except StopIteration:
            return
        except csv.Error:
            values = None
        is_misquoted = len(source.row) > 1 and (
            source.has_ended
            or len(values or ()) != len(header)
            # Many TSV files quote nothing, so two stray quotes can enclose whole rows.
            or all(line.count("\t") == len(header) - 1 for line in source.row)
        )
        if values is None or is_misquoted:
            source.keep_first_line()
            yield BadRow(f"{place} has a quote that is not closed, or a cell that is too long")
        elif any(map(str.strip, values[len(header) :])):
            yield BadRow(f"{place} has {len(values)} cells, and the header {len(header)}")
        elif any(map(str.strip, values)) and values != header:  # Joined files repeat the header.
            cells: dict[str, list[str]] = {}
            for column, value in zip_longest(header, values, fillvalue=""):
                cells.setdefault(column, []).append(value)
            yield Row(place, cells)


def _header(top: list[str], columns: Columns) -> tuple[int, str, list[str]]:
    """The number of lines above the header, the separator, and the header's cells. It is the line
    that names the most fields, or else the first that has the most cells."""
    readings = [(0, ",", list[str]())]
    for number, line in enumerate(top):
        for separator in _SEPARATORS:
            with suppress(csv.Error):
                cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
                readings.append((number, separator, cells))

    def rank(reading: tuple[int, str, list[str]]) -> tuple[int, int]:
        named = [cell for cell in reading[2] if cell.strip()]
        if len(named) < 2:
            return 0, len(named)
        # Empty cells count except at the end, since a data frame's index column has no name.
        width = max(number for number, cell in enumerate(reading[2], 1) if cell.strip())
        return len(columns.of(tuple(named))), width

    return max(readings, key=rank)


class _Lines(Iterator[str]):
    """Feeds the CSV reader, and can take back the lines that an unclosed quote has swallowed."""

    def __init__(self, lines: Iterator[str], number: int) -> None:
        self._lines, self._again, self.row = lines, deque[str](), list[str]()
        self.number, self.has_ended = number, False

    def __next__(self) -> str:
        if (line := self._again.popleft() if self._again else next(self._lines, None)) is None:
            self.has_ended = True
            raise StopIteration
        self.row.append(line)
        self.number += 1
        return line

    def begin_row(self) -> None:
        self.row, self.has_ended = [], False

    def keep_first_line(self) -> None:
        self._again.extendleft(reversed(self.row[1:]))
        self.number -= len(self.row) - 1
