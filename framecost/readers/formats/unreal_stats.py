"""What each of Unreal's stats is, by its name."""

import re
from collections.abc import Collection

import numpy as np

from framecost.readers.capture import CountFacts, TimerFacts
from framecost.readers.columns.hints import is_countable, role_by_name
from framecost.readers.table import Role, Table, Tool, Use, ignored

_UNKNOWN = ignored("an engine statistic")
_RULES = {
    r"EVENTS": Role(Use.EVENT),
    r"FrameTime": Role(Use.FRAME_TIME, "ms"),
    r"(GameThread|RenderThread|RHIThread|GPU)Time": Role(Use.THREAD, "ms"),
    r"FrameCost/(?!GameThread/).+": Role(Use.COUNT),
    r"(ActorCount|Ticks)/.+|Replication/(Num)?Connections": Role(Use.COUNT),
    r".*(EventWait|Idle).*": ignored("idle time"),
    r"Exclusive/.+|GPU/.+": Role(Use.PART, "ms"),
    r"(.*/)?(\w+Thread|AllWorkers|[\w ]*Worker[\w #]*)/.+": ignored("a nested timer"),
    r"LightCount/All": Role(Use.COUNT),
    r"RHI/DrawCalls": Role(Use.LOAD),
    r"RHI/PrimitivesDrawn": Role(Use.LOAD, rank=1),
    r"DrawCall/.+|GPUSceneInstanceCount|LightCount/.+": ignored("an effect of what is drawn"),
    r".*(DynamicRes|DynRes|ScreenPercentage)(?!.*(Max|Min)).*": Role(Use.SCALER),
    r"MaxFrameTime": ignored("a target, not a measured time"),
    r".*Time(_CriticalPath)?": ignored("another timer"),
    r"PhysicalUsedMB|GPUMem/LocalUsedMB": Role(Use.MEMORY, "MB"),
    r"(?-i:.*[MK]B)|\w*(Profiler|Mem|Pool|Streaming)\w*(/.*)?": ignored("memory or profiling"),
}
_STOCK = re.compile(
    r"(Basic|ChaosPhysics\w*|Chaos\w*|FileIO|NavTasks\w*|Navigation\w*|Scheduler|PSO|RDG\w*|Shaders"
    r"|Lumen\w*|Nanite\w*|RayTracing\w*|DistanceField|HttpManager|IoDispatcher|FMsgLogf|GC|COUNTS"
    r"|SceneCulling|Slate|RHI|Audio|View|VSM|Replication\w*|Networking|LevelStreaming\w*|Animation"
    r"|UObject\w*|AsyncLoading|Transient\w*|CPUUsage\w*|RenderTarget\w*|GPU\w*|Light\w*)(/.*)?",
    re.IGNORECASE,
)

_CENSORED_BELOW = 6
"""By default, a class with five actors or fewer is logged as 0."""


def _count_facts(names: Collection[str]) -> dict[str, CountFacts]:
    """What each of these count columns counts."""
    parts = {name.split("/")[0] for name in names if "total" not in name.casefold()}
    return {
        name: CountFacts(
            entity=name.rpartition("/")[2],
            # A total also holds classes too rare to be listed, so it is not quite a sum.
            total="total" in name.casefold() and name.split("/")[0] in parts,
            primary=name.startswith("ActorCount/"),
            helper=name.endswith(("Component", "Controller", "Weapon", "State")),
            censored_below=_CENSORED_BELOW * name.startswith("ActorCount/"),
            until_collected=name.startswith("ActorCount/"),
        )
        for name in names
    }


def _timer_facts(names: Collection[str]) -> dict[str, TimerFacts]:
    """The thread in each name, as in `Exclusive/GameThread/UI` and `GPU/Basepass`."""
    found = {name: re.match(r"(Exclusive/)?([^/]+)/", name, re.IGNORECASE) for name in names}
    return {name: TimerFacts(f"{m[2]}Time", bool(m[1])) for name, m in found.items() if m}


UNREAL = Tool(
    "Unreal CSV Profiler",
    count_facts=_count_facts,
    timer_facts=_timer_facts,
    remedies={
        "dead-counted": "In Unreal, the Ticks/* stats and the plugin count only the living.",
        "capped": "In Unreal: r.VSync 0 and t.MaxFPS 0.",
        "scaling": "In Unreal: r.DynamicRes.OperationMode 0.",
        "threshold": "In Unreal: csv.RecordActorCountsThreshold 0.",
    },
    omitted_if_zero=("actorcount/", "ticks/", "framecost/"),
)


def is_unreal(header: list[str]) -> bool:
    """Whether these are Unreal's columns, also after a spreadsheet or a script has had them."""
    stock = ("Exclusive/", "ActorCount/", "Ticks/", "RHI/", "FrameCost/", "GameThreadTime")
    return any(name.startswith(stock) for name in header) or (
        "EVENTS" in (header[0], header[-1]) and "FrameTime" in header
    )


def roles_of(names: list[str]) -> tuple[dict[str, Role], bool]:
    """Each column's role, and whether the counts are the engine's own."""
    roles = {name: _role(name) for name in names}
    counts = [name for name in names if roles[name].use is Use.COUNT]
    own = {name for name in counts if name.casefold().startswith("framecost/")}
    if own:
        roles |= dict.fromkeys(set(counts) - own, ignored("the FrameCost counts are used instead"))
    return roles, not own


def _role(name: str) -> Role:
    for pattern, role in _RULES.items():
        if re.fullmatch(pattern, name[:300], re.IGNORECASE):
            return role
    # What is left is a game's own stat, or one of the engine's many.
    stat = name.rpartition("/")[2]
    if not _STOCK.fullmatch(name) and is_countable(stat) and role_by_name(stat).use is Use.COUNT:
        return Role(Use.COUNT)
    return _UNKNOWN


def finish(table: Table, *, late: bool = False) -> Table:
    """Give a resaved table of stats its roles, and sum its duplicate columns.

    Counts are 0 until they begin. With `late`, so is every stat.
    """
    spelling: dict[str, str] = {}
    for stat, column in table.numeric().items():
        if late or stat.startswith(("ActorCount/", "Ticks/")):
            column = np.where(np.maximum.accumulate(~np.isnan(column)), column, 0.0)
            table.columns[stat] = column
        first = spelling.setdefault(re.sub(r" \(\d+\)$", "", stat).casefold(), stat)
        if first != stat:
            table.columns[first] = table.numbers(first) + column
            del table.columns[stat]
    roles, table.engine_counts = roles_of(list(table.columns))
    # Columns that a user added keep the roles that their names and values give them.
    added = {n for n in roles if roles[n] is _UNKNOWN and "/" not in n and not _STOCK.fullmatch(n)}
    # With no category of stats, or none of its times, the table only borrows Unreal's names.
    timed = any(role.use in (Use.FRAME_TIME, Use.THREAD) for role in roles.values())
    if timed and any("/" in name or name == "EVENTS" for name in roles):
        added = {n for n in added if table.is_text(n) or n.lower() == "frame"}
    table.roles = {stat: role for stat, role in roles.items() if stat not in added} | table.roles
    return table
