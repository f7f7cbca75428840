"""The captures of framecost's own recorders, in which a column's place gives its role.

The game's counts stand between `frame` and `ms`, whatever they are called: a scene or a prefab may
well be named `main`, `clock` or `fps_player`. Its timers follow `ms`.
"""

from contextlib import suppress

import numpy as np
from msgspec.structs import replace

from framecost.errors import listed
from framecost.readers.capture import CountFacts, Floats
from framecost.readers.columns import hints
from framecost.readers.columns.misnamed import is_asset_name, is_misnamed_count
from framecost.readers.columns.shapes import is_whole
from framecost.readers.formats import delimited
from framecost.readers.formats.base import CaptureFile, Format, Tables
from framecost.readers.scene_maps import set_maps_apart
from framecost.readers.table import Role, Table, Use, ignored
from framecost.readers.text.dialect import Dialect, split
from framecost.readers.text.encoding import to_utf8

_MARK = b"# framecost:"
_SCENE_FILES = (".tscn", ".scn", ".escn", ".glb", ".gltf", ".fbx", ".dae", ".blend", ".prefab")
_CPU_TIME = "thread_cpu_ms"
_OWN_ROLES = {
    "ms": Role(Use.FRAME_TIME, "ms", rank=-1),
    # As a thread it would mislead: it holds a limiter's spinning, and lacks the wait for workers.
    _CPU_TIME: ignored(f"the frame on another clock; see --time {_CPU_TIME}"),
    "visit": ignored("the schedule's row"),
    "event": Role(Use.EVENT),
}
_CPU_REMEDY = f"If the limiter sleeps, --time {_CPU_TIME} fits the thread's own work."


def _read_bytes(file: CaptureFile) -> Tables:
    """The file is UTF-8 whatever an event holds, unless its names show that it was saved anew."""
    if not file.data.startswith(_MARK) or file.reading.encoding or file.data.isascii():
        return None
    start = file.data.find(b"\nframe") + 1
    with suppress(UnicodeError):
        file.data[start : file.data.find(b"\n", start)].decode()
        data, _ = to_utf8(file.name, file.data.decode(errors="replace").encode())
        return replace(file, data=data).read_text()
    return None


def _read(file: CaptureFile) -> Tables:
    if not file.data.startswith(_MARK) or not file.dialect:
        return None
    table = delimited.read_table(file, _fix_header(file.dialect, file.lines))
    header = list(table.columns)
    if header[:1] == ["frame"] and "ms" in table.numeric():
        counted, own = header[1 : header.index("ms")], header[header.index("ms") :]
        _assign_counts(table, list(table.numeric(counted)))
        timers = [name for name in own if name.endswith("_ms")]
        parts = [name for name in timers if hints.role_by_name(name).use is not Use.THREAD]
        table.assign(parts, Role(Use.PART, "ms"))
        table.roles |= {name: _OWN_ROLES[name] for name in own if name in _OWN_ROLES}
        if _CPU_TIME in own:
            table.tool = replace(table.tool, remedies={"capped": _CPU_REMEDY})
        if scenes := [name for name in counted if name.lower().endswith(_SCENE_FILES)]:
            set_maps_apart(table, scenes)
            _describe_scenes(table, scenes)
        _note_physics_ticks(table)
    return [table]


def _fix_header(dialect: Dialect, lines: list[str]) -> Dialect:
    """The header is the first line that is no comment, even if kinds are named as numbers."""
    place = next((at for at, line in enumerate(lines) if not line.startswith("#")), 0)
    header = split(lines[place], dialect.separator)
    if header[:1] != ["frame"] or "ms" not in header:
        return dialect
    return replace(dialect, header=header, start=place + 1, preamble=lines[:place])


def _assign_counts(table: Table, counted: list[str]) -> None:
    """A game may also log memory, a time, a render scale or draw calls among its counts."""
    # Unreal's recorder takes no column from the game.
    all_classes = table.metadata.get("engine", "").startswith("Unreal ")
    plain = {name for name in counted if all_classes or not _may_be_measured(table, name)}
    table.assign((name for name in counted if name in plain), Role(Use.COUNT))
    ms = table.numeric()["ms"]
    misnamed = [
        name for name in counted if name not in plain and is_misnamed_count(table, name, ms)
    ]
    table.assign(misnamed, Role(Use.COUNT))
    # The kinds keep the order of their columns.
    table.roles = {name: table.roles[name] for name in counted if name in table.roles} | table.roles
    if doubtful := [name for name in misnamed if not is_asset_name(name)]:
        cause = f"These sound like measurements, but behave as counts: {listed(doubtful, 5)}."
        table.note("guessed-count", f"{cause} If one is none, choose with --count.", *doubtful)


def _may_be_measured(table: Table, name: str) -> bool:
    use = hints.role_by_name(name).use
    has_unit = hints.unit_in(hints.words(name).rpartition(" ")[2]) not in (None, "s")
    if has_unit or use in (Use.MEMORY, Use.SCALER, Use.LOAD):
        return True
    return use is not Use.COUNT and not is_whole(np.asarray(table.columns[name]))


def _note_physics_ticks(table: Table) -> None:
    """Godot's recorder logs an event if physics does not tick about once a frame."""
    if "event" not in table.columns or not table.is_text("event"):
        return
    for ticks in table.text("event").str.extract(r"\bphysics_ticks=([\d.]+)").drop_nulls().head(1):
        table.note(
            "physics-ticks",
            f"Physics ticked {ticks} times a frame, so each cost holds that many ticks. If the "
            "game ticks once a frame at 60 fps, record with Godot's --fixed-fps 60.",
        )


def _describe_scenes(table: Table, scenes: list[str]) -> None:
    """Scenes hold other scenes, so some of their counts are aliases or sums of others."""
    parts = _find_parts(table.numeric(scenes))
    table.engine_counts = True
    table.tool = replace(
        table.tool,
        count_facts=lambda kinds: {k: CountFacts(helper=k in parts) for k in kinds},
        counts_at_start=True,
    )


def _find_parts(counts: dict[str, Floats]) -> set[str]:
    """The counts that are a multiple of an earlier one. A scene is listed before its parts."""
    first_with_shape: dict[int, str] = {}
    for name, values in counts.items():
        first_with_shape.setdefault(hash((values / np.max(values, initial=1)).tobytes()), name)
    return counts.keys() - first_with_shape.values()


FORMAT = Format(_read, _read_bytes)
