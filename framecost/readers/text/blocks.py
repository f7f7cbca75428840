"""Finds the tables on a sheet that holds several, and turns those that are laid out in rows."""

from collections.abc import Iterator
from itertools import pairwise, zip_longest

import numpy as np

from framecost.readers.columns.hints import unit_in
from framecost.readers.columns.shapes import is_round
from framecost.readers.paths import parse_number
from framecost.readers.text.cells import NUMBER, is_missing, write_plainly

Grid = list[list[str]]
"""The cells of each line, all lines equally long."""

_FEWEST_LEVELS = 3
"""The rising numbers that it takes to recognise the counts of an experiment."""
_MOST_COLUMNS = 500
"""A wider file was written by a program, and holds one table."""


def find_blocks(lines: list[list[str]]) -> list[Grid]:
    """Each table, below as many empty lines as keep its rows on their own line numbers.

    Returns nothing for a single upright table, or stacked ones that share their header.
    """
    if (width := max(map(len, lines))) > _MOST_COLUMNS:
        return []
    grid = [cells + [""] * (width - len(cells)) for cells in lines]
    found = [
        (top, _drop_gaps(part))
        for side in _split_sideways(grid)
        for top, part in _split_downwards(side)
    ]
    blocks = [(top, _turn_upright(part) or part) for top, part in found]
    usual = int(np.median([len(cells) for cells in lines if cells]))
    gapless = all(any(row[place] for row in grid) for place in range(usual))
    if len(blocks) == 1 and blocks == found and gapless:
        return []
    return [[[""]] * top + block for top, block in blocks]


def _count_numbers(cells: list[str]) -> int:
    return sum(len(cell) < 60 and bool(NUMBER.fullmatch(cell)) for cell in cells)


def _levels(cells: list[str]) -> list[float]:
    """The numbers among these cells, which may be written as `1,000`, `1k` or `2^10`."""
    return [level for cell in cells if (level := parse_number(write_plainly(cell))) is not None]


def _is_sweep(cells: list[str]) -> bool:
    """Whether the first numbers among these cells are whole, and rise."""
    levels = _levels(cells)[: 2 * _FEWEST_LEVELS]
    rising = all(low < high and low % 1 == high % 1 == 0 for low, high in pairwise(levels))
    return len(levels) >= _FEWEST_LEVELS and rising


def _is_round(cells: list[str]) -> bool:
    return is_round(np.array(_levels(cells)))


def _split_sideways(grid: Grid) -> list[Grid]:
    """Tables side by side: each starts with its counts, after a gap or with the same names."""
    columns = [list(column) for column in zip(*grid, strict=True)]
    numbered = np.array([[_count_numbers([cell]) for cell in row] for row in grid], bool)
    numbers, so_far = numbered.sum(axis=0), np.logical_or.accumulate(numbered, axis=1)
    headers = [row for row, own in zip(grid, numbered, strict=True) if not own.any()]

    def starts_table(place: int) -> bool:
        column = columns[place]
        names = [row for row in headers if row[place + 1]]
        again = any(
            row[place + 1] in row[:place] and (row.count(row[place]) == 1 or row[place] == row[0])
            for row in names
        )
        if any(columns[place - 1]):
            return again and _is_sweep(column) and _is_round(column)
        rising = _levels(column) == sorted(set(_levels(column)))
        own = again or (so_far[:, place - 1] != numbered[:, place]).any()
        return _is_sweep(column) or (rising and own and any(row[place] for row in names))

    paired = (at for at in range(2, len(columns) - 1) if numbers[at] > 1 and numbers[at + 1])
    starts = [at for at in paired if np.count_nonzero(numbers[:at]) > 1 and starts_table(at)]
    return [[row[a:b] for row in grid] for a, b in pairwise([0, *starts, len(columns)])]


def _split_downwards(grid: Grid) -> Iterator[tuple[int, Grid]]:
    """Tables one below another, each with its first line. A new one starts at another header."""
    filled = [place for place, row in enumerate(grid) if any(row)]
    start, end, rows, header = 0, 0, 0, None
    units: set[str | None] = set()  # Those that stand alone above the header.
    for place, below in pairwise([*filled, filled[-1]] if filled else []):
        row, apart = grid[place], place == 0 or sum(map(bool, grid[place - 1])) < 2
        named = not _count_numbers(row) and sum(map(bool, row)) >= max(
            2, _count_numbers(grid[below])
        )
        # A run that failed has words for its times, but the labels of the rows beside it.
        named = named and not (rows and _is_failed_run(row, grid[end - 1], header or []))
        heads = named and _count_numbers(grid[below]) > 1
        if named and _fills(grid[below], row):  # Labels beside one column of numbers.
            heads = heads or apart or _count_numbers(grid[place - 1]) > 1
        if heads or (apart and _heads_rows(grid, place)):
            above = {unit_in(cell) for cell in grid[place - 1] if place and cell.isalpha()} - {None}
            if rows > 1 and header and (row != header or not named or above != units):
                yield start, grid[start:end]
                start, rows = end, 0
            header, units = row, above
        elif _count_numbers(row) > 1 or (header and not apart and _fills(row, header)):
            end, rows = place + 1, rows + 1
    yield start, grid[start:]


def _fills(row: list[str], header: list[str]) -> bool:
    """Whether a line has a number, and a cell under each name of a header and under no other."""
    return bool(_count_numbers(row)) and list(map(bool, row)) == list(map(bool, header))


def _is_failed_run(row: list[str], above: list[str], header: list[str]) -> bool:
    labelled = any(a and a == b and a not in header for a, b in zip(row, above, strict=True))
    return labelled or any(cell and is_missing(cell) for cell in row[1:])


def _drop_gaps(grid: Grid) -> Grid:
    filled = [place for place, column in enumerate(zip(*grid, strict=True)) if any(column)]
    return [[row[place] for place in filled] for row in grid]


def _heads_rows(grid: Grid, place: int) -> bool:
    """Whether a line holds round counts from left to right, above a line that names its times."""
    row, below = grid[place], next(filter(any, grid[place + 1 : place + 3]), [""])
    first = next((at for at, cell in enumerate(row) if _levels([cell])), 0)
    counts = [cell for cell in row[first:] if cell]
    if not (first and _is_sweep(counts) and len(_levels(counts)) == len(counts)):
        return False
    label = below[first - 1] if first < len(below) else ""
    named = bool(label) and not _count_numbers([label])
    return named and _is_round(counts) and _count_numbers(below) > 2


def _turn_upright(grid: Grid) -> Grid | None:
    """A table that has a column for each count, with a row for each instead. Else None."""
    first = next((place for place, row in enumerate(grid) if _count_numbers(row)), 0)
    headed = first and sum(map(bool, grid[first - 1])) >= _count_numbers(grid[first])
    if headed or not grid or not _heads_rows(grid, first):
        return None
    rows = [row for row in grid[first:] if _count_numbers(row)]
    turned = [list(column) for column in zip_longest(*rows, fillvalue="")]
    turned[0][0] = turned[0][0] or "count" * any(turned[0])
    return turned
