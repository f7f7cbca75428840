"""Finds the counts whose names sound like measurements, as `BP_Soldier_US` sounds like a timer."""

import re

import numpy as np

from framecost.readers.capture import Floats
from framecost.readers.columns import hints
from framecost.readers.columns.shapes import SAMPLE_ROWS, is_rising, is_whole, thin, typical
from framecost.readers.table import SUMMARY_ROWS, Table, Use

_ASSET_NAME = re.compile(
    r"(BP|B|SM|SK|SKM|NS|FX|VFX)_.*|.*(?i:\.(e?scn|tscn|glb|gltf|fbx|dae|blend|prefab))"
)
_JITTER = 0.58
"""Of two changes in a row, the second turns back in 2/3 of cases for noise, and 1/2 for a walk."""
_RATE_ERROR = 0.3
"""A frame rate is usually within this share of what its row's frame time implies."""
_FOLLOWS = 0.5
"""The least correlation of a load with some count, and the least slope of a frame on its timer."""


def is_asset_name(name: str) -> bool:
    """Whether a name has one of Unreal's usual prefixes, or is that of a scene's file."""
    return bool(_ASSET_NAME.fullmatch(name))


def is_misnamed_count(table: Table, name: str, ms: Floats) -> bool:
    """Whether a column that is named as a time, a load or the like behaves as a count instead.

    `ms` is the frame time. Memory steps with the counts too, so its name stands.
    """
    values, role = np.asarray(table.columns[name]), hints.role_by_name(name)
    if not is_whole(values) or np.fmin.reduce(values, initial=0) < 0:
        return False
    if is_asset_name(name):
        return True
    if len(values) <= SUMMARY_ROWS or table.is_constant(name) or role.use is Use.MEMORY:
        return False
    if is_rising(values) or _jitters(values):
        return False
    if role.use is Use.LOAD:
        counts = table.numeric(other for other in table.used_as(Use.COUNT) if other != name)
        follows = (_slope(n, values) * _slope(values, n) > _FOLLOWS**2 for n in counts.values())
        return bool(counts) and not any(follows)
    if role.unit == "fps":
        ratio = thin(values) * thin(ms) / 1000
        return bool(np.nanmedian(np.abs(ratio - 1)) > _RATE_ERROR)
    if role.unit == "ms":
        # Whole milliseconds can hide a timer's jitter.
        return _slope(ms, values) < _FOLLOWS or typical(values) > 2 * typical(ms)
    return role.use is not Use.SCALER


def _jitters(values: Floats) -> bool:
    """Whether most changes are taken back on the next row, as a measurement's are."""
    signs = np.sign(np.diff(np.nan_to_num(values[:SAMPLE_ROWS]).astype(float)))
    pairs = signs[1:] * signs[:-1]
    turns = np.count_nonzero(pairs < 0)
    return bool(4 * turns > np.count_nonzero(signs) and turns > _JITTER * np.count_nonzero(pairs))


def _slope(y: Floats, x: Floats) -> float:
    y, x = (np.nan_to_num(each - np.nanmean(each)) for each in (thin(y), thin(x)))
    return float(x @ y / (x @ x)) if x.any() else 0.0
