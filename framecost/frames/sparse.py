"""Holds very many counts in little memory, since most of them seldom change."""

from collections.abc import Iterable, Iterator, Mapping

import numpy as np

from framecost.regression import Floats, Indices

_FEWEST_COLUMNS = 100
"""Fewer are quicker as they are, and take little room."""


class RunLengths(Mapping[str, Floats]):
    """Columns by name, each stored as its runs of equal values and expanded when it is read."""

    def __init__(self, columns: Iterable[tuple[str, Floats]]) -> None:
        self._runs: dict[str, tuple[Floats, Indices | None]] = {}
        for name, values in columns:
            changed = values[1:] != values[:-1]
            self._runs[name] = values, None
            if 4 * (1 + np.count_nonzero(changed)) < len(values):
                starts = np.flatnonzero(np.append(True, changed))
                self._runs[name] = values[starts], np.diff(starts, append=len(values))

    def __getitem__(self, name: str) -> Floats:
        values, lengths = self._runs[name]
        values = np.asarray(values, float)  # A wide capture's counts are small integers.
        return values if lengths is None else values.repeat(lengths)

    def __contains__(self, name: object) -> bool:
        return name in self._runs

    def __iter__(self) -> Iterator[str]:
        return iter(self._runs)

    def __len__(self) -> int:
        return len(self._runs)


def hold_columns(columns: Iterable[tuple[str, Floats]], number: int) -> Mapping[str, Floats]:
    """About `number` columns, which are made one at a time, in the form that suits so many."""
    return dict(columns) if number < _FEWEST_COLUMNS else RunLengths(columns)
