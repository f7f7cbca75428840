"""Tells which of a capture's scenes are its maps. A map has an overhead, and is no kind."""

import numpy as np
import polars as pl

from framecost.readers.events import find_events
from framecost.readers.table import Mask, Role, Table, Use, ignored

_MAP_EVENT = "map="
_SWAP_ROWS = 5
"""While one map replaces another, there may be none or both for this many rows."""
_MOST_LOADS = 50
_LEAST_MAP_ROWS = 60
"""A scene that loads more often, or stays for less long, is part of the play."""


def set_maps_apart(table: Table, scenes: list[str]) -> None:
    """Ignore the counts of the scenes that an event calls a map, and of those that take turns.

    A game may swap its levels below one main scene. Each such swap becomes an event.
    """
    columns = table.numeric(scenes)
    present = {name: n == 1 for name, n in columns.items() if n.max(initial=0) == 1}
    events = find_events(table, hide_private=False) if "event" in table.columns else []
    named = {e.text.removeprefix(_MAP_EVENT) for e in events if e.text.startswith(_MAP_EVENT)}
    maps = list(dict.fromkeys([*filter(named.__contains__, present), *_find_turn_takers(present)]))
    table.assign(maps, ignored("comes and goes with the map"))
    if set(maps) - named and "map" not in table.columns:
        # The briefest scene names a place: a player or a HUD lasts through several.
        maps.sort(key=lambda name: present[name].sum())
        place = np.select([present[name] for name in maps], range(len(maps)), len(maps))
        unnamed = [None if name in named else name for name in maps]
        table.columns["map"] = pl.Series([*unnamed, None], dtype=pl.String).gather(place)
        table.assign(["map"], Role(Use.STATE))


def _find_turn_takers(present: dict[str, Mask]) -> list[str]:
    """Lasting scenes of which there is always exactly one, so that none has a cost of its own."""
    loads = {
        name: rows[0] + np.count_nonzero(rows[1:] > rows[:-1]) for name, rows in present.items()
    }
    lasting = [
        name
        for name, rows in present.items()
        if loads[name] <= min(_MOST_LOADS, rows.sum() / _LEAST_MAP_ROWS) and not rows.all()
    ]
    found: dict[str, None] = {}
    # A scene that several maps share, such as a HUD, can hide them: so each scene is tried first.
    for first in (name for name in lasting if name not in found):
        chosen, covered = [first], present[first].copy()
        for name in lasting:
            if np.count_nonzero(covered & present[name]) <= 2 * _SWAP_ROWS * loads[name]:
                chosen.append(name)
                covered |= present[name]
        if len(chosen) > 1 and (~covered).sum() <= _SWAP_ROWS * sum(map(loads.__getitem__, chosen)):
            found |= dict.fromkeys(chosen)
    return list(found)
