"""The captures of framecost's own recorders, in which a column's place gives its role.

The game's counts stand between `frame` and `ms`, whatever they are called: a scene or a prefab may
well be named `main`, `clock` or `fps_player`.
"""

from dataclasses import replace

import numpy as np

from framecost.readers.capture import CountFacts, Floats
from framecost.readers.columns import hints
from framecost.readers.formats import delimited
from framecost.readers.formats.base import CaptureFile, Format, Tables
from framecost.readers.table import Role, Table, Use, ignored

_SCENE_FILES = (".tscn", ".scn", ".escn", ".glb", ".gltf", ".fbx", ".dae", ".blend", ".prefab")
_CPU_TIME = "thread_cpu_ms"
_OWN_ROLES = {
    # As a thread it would mislead: it holds a limiter's spinning, and lacks the wait for workers.
    _CPU_TIME: ignored(f"the frame on another clock; see --time {_CPU_TIME}"),
    "visit": ignored("the schedule's row"),
    "event": Role(Use.EVENT),
}
_CPU_REMEDY = f"If the limiter sleeps, --time {_CPU_TIME} fits the thread's own work."


def _read(file: CaptureFile) -> Tables:
    if not file.data.startswith(b"# framecost:") or not file.dialect:
        return None
    table = delimited.read_table(file, file.dialect)
    header = list(table.columns)
    if header[:1] == ["frame"] and "ms" in header:
        counted, own = header[1 : header.index("ms")], header[header.index("ms") :]
        table.assign(filter(_is_count, table.numeric(counted)), Role(Use.COUNT))
        table.roles |= {name: _OWN_ROLES[name] for name in own if name in _OWN_ROLES}
        if _CPU_TIME in own:
            table.tool = replace(table.tool, remedies={"capped": _CPU_REMEDY})
        if scenes := [name for name in counted if name.lower().endswith(_SCENE_FILES)]:
            _describe_scenes(table, scenes)
    return [table]


def _is_count(name: str) -> bool:
    """A game may log memory, a time, a render scale or draw calls among its counts."""
    if name.lower().endswith(_SCENE_FILES):
        return True
    is_time = hints.unit_in(hints.words(name).rpartition(" ")[2]) not in (None, "s")
    return not is_time and hints.role_by_name(name).use not in (Use.MEMORY, Use.SCALER, Use.LOAD)


def _describe_scenes(table: Table, scenes: list[str]) -> None:
    """Scenes hold other scenes, so some of their counts are aliases or sums of others."""
    parts = _find_parts(table.numeric(scenes))
    table.engine_counts = True
    table.tool = replace(
        table.tool, count_facts=lambda kinds: {k: CountFacts(helper=k in parts) for k in kinds}
    )


def _find_parts(counts: dict[str, Floats]) -> set[str]:
    """The counts that are a multiple of an earlier one. A scene is listed before its parts."""
    first_with_shape: dict[int, str] = {}
    for name, values in counts.items():
        first_with_shape.setdefault(hash((values / np.max(values, initial=1)).tobytes()), name)
    return counts.keys() - first_with_shape.values()


FORMAT = Format(_read)
