"""What a column's name suggests that it is. `roles` and `evidence` test it against the values."""

import re
from functools import lru_cache

from msgspec.structs import replace

from framecost.readers.columns.glossary import translate
from framecost.readers.table import Role, Use, ignored


def _any(words: str) -> re.Pattern[str]:
    """Matches one of these whole words in a name; `_` stands for a space."""
    return re.compile(rf"\b(?:{'|'.join(words.split()).replace('_', ' ')})\b")


_UNITS = {
    "fps": _any("fps hz frame_?rate (frames_(per_)?|frame_per_)s(ec|econd)?"),
    "ms": _any("ms mspt msecs? milli_?sec(ond)?s? millis"),
    "us": _any("[uµμ]s [uµμ]secs? micro_?sec(ond)?s? micros"),
    "ns": _any("ns nsecs? nano_?sec(ond)?s? nanos"),
    "s": _any("s secs? seconds?"),
}
_TIME = _any(
    "\\w*time times timings? dt delta duration msp[ft] (?<=frame_)(length|period) (?<=tick_)length"
)
MEAN = _any("avg average mean median med")
_FILLER = _any(
    "avg average mean median med in per the of de do du last smooth(ed)? unscaled uncapped raw "
    "real wall total rolling moving ema"
)
FRAME = _any(
    "frame_(length|period) frames? frame_?times? delta_?(time)? dt ft msp[ft] between_presents"
)
DELTA = _any("dt delta(_?time)?")
TIME_SCALE = _any("time_?scale")
STEP = _any("tick step update iteration")
_TICK_RATE = re.compile(
    r"(server |game |effective )?(tps|ups|(tick|update|step|op|iter|iteration)s +s(ec|econd)?)"
)
_TICKS_A_SECOND = re.compile(r"(?i)[(\[](tick|step|update|iteration)s ?/ ?s(ec|econd)?[)\]]")
RUN_LENGTH = re.compile(
    r"((n|num|(number|count)( of| de)?|total) )?(frames|ticks|steps|iter(ation)?s)( total)?"
    r"|frame count"
)
REPEATS = _any("rounds repeats repetitions reps trials loops")
IN_TICKS = re.compile(r"\b(time|duration|elapsed)( in)? (cpu |clock )?(ticks|cycles|clocks)$")
_RESULT = _any("values? results? score ci lower upper iqr q_?\\d")
_THREAD = _any("cpu gpu app game main render(ing)? rhi draw thread busy (cpu|gpu)time")
SURE_THREAD = _any("thread")
FIXED = _any("fixed")
_SPREADS = "std stddev stdev sd dev(iation)? var(iance)? err(or)? sem ci jitter"
SPREAD = _any(_SPREADS)
STATISTIC = _any(
    "min(imum)? max(imum)? p_?\\d+ percentile \\d+_th low(est)? high(est)? worst best peak "
    + _SPREADS
)
_NO_MEASURE = _any("target budget limit cap refresh fixed latency ping rtt lag scale time_?step")
_COMPARISON = _any("increase decrease gain improvement reduction savings? saved loss difference")
_CHANGE = _any("fps_(diff|delta|change|drop) (diff|delta|change|drop)_(in_)?fps")
COMPARISON = "a difference between two results"
_CLOCK = _any(
    "time_?stamp stamp ts date(_?time)? clock(?!_(mhz|speed)) epoch unix utc uptime since now "
    "time_from start(ed)? end cumulative qpc ticks_[mu]sec"
)
_BARE_CLOCK = _any("t time elapsed game sim world session play run")
_FRAME_NUMBER = re.compile(
    r"(frame|tick|step)( ?(no|nr|num|number|id|idx|index|counter|count))?|(total|engine) frames?"
)
_ABOUT_MEMORY = _any(
    "mem(ory)? v?ram rss heap alloc(s|ated|ations)? gc garbage swap collections pages"
)
_NOT_IN_USE_REASON = "about memory, but not named as memory in use with a unit, as heap_mb is"
_LATE_FRAMES = "a count of late frames"
_THRESHOLD = _any("(over|above|under|below|gt|lt)_\\d+(_\\d+)?_(ms|fps)")
_OTHER_UNITS = {
    _NOT_IN_USE_REASON: _any("[kmg]_?i?b bytes? bits"),
    "a percentage or a rate": _any(
        "percent(age)? pct util(ization|isation)? usage ratio rate speed_?up [^\\Waeiouf]{1,3}ps "
        "per_(s|sec|second) [kmgt]?_?flops throughput efficiency bandwidth"
    ),
    "says what held the frame up": _any("(cpu|gpu|thread)_(bound|limited|bottleneck(ed)?)"),
    "a sensor": _any("celsius watts? volts? [kmg]_?hz m_?ah amperage"),
    _LATE_FRAMES: _any(
        "(dropped|missed|stale|late|slow|long|skipped|janky|frozen|reprojected|repeated)_frames? "
        "frames?_(drops|dropped|missed|skipped) reprojected mis_?presented overruns"
    ),
}
"""Words that state what a column measures, so that it is no count whatever its values."""
_HARDWARE_COUNTER = _any(
    "([id]?cache|l_\\d_?[id]?|llc|[id]?_?tlb|branch)_(loads?|stores?|miss(es)?|refs|references) "
    "(cpu|clock|stalled)_cycles instructions_retired page_faults context_switches"
)
"""What the processor did is an effect of the entities, and would take their cost from them."""
PLAY = "a state of play"
_DOUBTS = {
    "an index or id": _any(
        "id idx index pid tid uid guid uuid hash seed run visit trial rep repeat repetition "
        "iter(ation)?s? attempt take sample (row|line)(?!_count) unnamed version revision "
        "commit changelist cl offset minute hour day year tick (sub)?steps? counter"
    ),
    "a number of repeats": REPEATS,
    "a statistic of the process": _any("goroutines fds descriptors handles"),
    "a sensor": _any("temp(erature)? power voltage freq(uency)? battery fan load thermal"),
    "a position": _any(
        "pos(ition)? (cam(era)?|player|mouse|cursor|p)_?[xyz] yaw pitch roll rotation heading "
        "(?<!game_)(?<!sim_)(?<!simulation_)speed velocity altitude"
    ),
    PLAY: _any(
        "score health hp ammo lives gold xp hits kills killed deaths shots damage errors "
        "cum(ulative)? total_(spawned|created|spawns) combo money lap gear rpm"
    ),
    "a measure of the network": _any(
        "rtt ping latency jitter packet_?loss (packets|pkts)_(in|out|sent|received)"
    ),
    "a count of frames": _any(
        "hitch(es)? stutters? dropped stale pauses janks? early tears? spikes? samples time_?steps "
        "window"
    ),
}
"""Words that make a count doubtful where they end its name. The values then decide."""
_QUALIFIER = _any("\\w \\d+ used value level speed draw size current player limit status kmh")
_MEMORY_UNITS = {
    "KB": _any("k_?i?_?b kbytes? kilo_?bytes?"),
    "MB": _any("m_?i?_?b mbytes? mega_?bytes? megs"),
    "GB": _any("g_?i?_?b gbytes? giga_?bytes?"),
    "B": _any("bytes?"),
}
_MEMORY = _any(
    "\\w*mem(ory)? v?ram [rpu]ss \\w*heap used usage resident working_set private commit(ted)? "
    "allocated reserved footprint managed native mono lua textures? mesh(es)? pool"
)
_NOT_IN_USE = _any(
    "free avail(able)? unused remaining left budget limit capacity installed max(imum)? min peak "
    "per s sec rate delta diff change frame freed collected disk net(work)? bandwidth upload(ed)? "
    "cumulative lifetime"
)
_WEIGHT = re.compile(
    r"weights?|w|(n |num |number of |total )?(samples|frames|observations|obs|runs)"
    r"|(sample|frame) (count|size)|frames (measured|sampled|counted)|n(samples|frames)"
    r"|frames total"
)
_LOADS = (
    _any("draw_?calls? draws dcs?"),
    _any("batches set_?pass"),
    _any("primitives prims triangles tris polygons polys vertices verts"),
)
_SCALER = _any(
    "dyn(amic)?_?res(olution)? (res(olution)?|render)_?scale screen_?percentage drs upscale"
)
RENDER_SIZE = _any("(render|internal|res(olution)?|(back|frame)_?buffer)_?(width|height|[whxy])")
_COUNT = _any(
    "count cnt n num nb number amount qty quantity population "
    "(pop|flock|swarm|crowd|herd|horde|army)_?size"
)
_PLURAL = re.compile(r"\w[^su\W]s$(?<!physics)(?<!graphics)")
ENTITY = _any(
    "entit(y|ies) objects? objs? actors? agents? npcs? enem(y|ies) units boids? particles? "
    "bodies models meshes instances sprites lights emitters mobs bots players characters "
    "projectiles bullets cubes zombies vehicles nodes balls spheres bunnies asteroids ants birds"
)
VARIANT = _any(
    "method algo(rithm)? approach technique impl(ementation)? variant strategy solver api "
    "backend renderer pipeline platform device machine gpu cpu os process app(lication)? "
    "config(uration)? build branch engine quality preset resolution benchmark browser "
    "library framework compiler hardware version (game|sim|simulation)_speed"
)
METHOD = _any(
    "cuda open_?cl open_?mp omp mpi simd avx sse metal vulkan naive brute serial sequential seq "
    "parallel baseline optimi[sz]ed ours before after old new numpy numba python burst"
)
"""Words that name one way of doing the work, and so no part of a frame."""
SETTING = _any(
    "threads workers cores size width height scale radius distance mode level lod(?!_\\d) msaa "
    "vsync fov res setting type wave phase stage state"
)
_PARALLEL = re.compile(
    r"((n|num|number|no|nr|nb|of|omp|mpi|open ?mp|cpu|worker|max) )*"
    r"((n|num)?(threads?|procs?)|workers|cores?|processes|processors|ranks|[cg]pus|np)"
    r"( (count|num|number|used|per block))?"
)
_GRAIN = _any("(block|cell|tile|chunk|(work)?group|bucket|leaf|window|screen|step|buffer)(size)?")
TALLY = _any(
    "total collisions? contacts? hits? bounces? events? calls checks spawned created destroyed"
)
"""Words for what happens, which a game may add up from its start."""
SWITCH = re.compile(r"^(use|using|enabled?|with) | (on|enabled)$")
STATE = _any("map level scene phase state stage zone area wave round room section segment")
PAUSE = _any("paused? loading (in_)?menu hidden minimi[sz]ed (un)?focus(ed)? playing warm_?up")
"""Words for a flag that says whether the game is being played."""
IN_PLAY = _any("focus(ed)? playing")
SMOOTHED = _any("avg average mean median smooth(ed)? rolling moving ema")
UNSCALED = _any("unscaled uncapped raw real")
HITCH = _any("hitch(es)? stutters? janks?")
SUM = _any("sum")
VERDICT = _any("pass(ed|es)? meets met within playable verdict result")
CAPACITY = _any("capacity limit")
INTENDED = _any("target requested desired wanted")
EVENT = _any("events? notes? markers? comments? annotations? bookmarks? remarks? messages?")


@lru_cache(maxsize=4096)
def words(name: str) -> str:
    """A name as lower-case English words: `GPUTime_ms` is `gpu time ms`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", name[:200])
    said = " ".join(translate(re.findall(r"\w+", name[:200].lower()))) if "(s)" in name else ""
    if not re.search(r"time|frame|duration|elapsed|delta|dt|[cg]pu|^t\b", said):
        spaced = re.sub(r"(?<=[a-z])\(s\)", "s", spaced)  # "Actor(s)" are no seconds.
    if not spaced.isascii():  # Chinese, Japanese and Korean set no space beside a Latin word.
        spaced = re.sub("[\u3040-\ud7af]+", r" \g<0> ", spaced)
    spaced = re.sub(r"(?<![^\W_])[pP]50(?!\d)", " median ", spaced)
    spaced = spaced.replace("%", " percent ").replace("°", " celsius ").replace("#", " number ")
    spaced = re.sub(r"'s\b", "", re.sub("(?i)№|\\bnº", " number ", spaced)).lower()
    return " ".join(translate(re.findall(r"[^\W\d_]+|\d+", spaced)))


def has(name: str, *vocabularies: re.Pattern[str]) -> bool:
    """Whether a name holds a word from any of these lists, such as `ENTITY`."""
    return any(vocabulary.search(words(name)) for vocabulary in vocabularies)


def unit_in(name: str) -> str | None:
    """The unit of time that a name or a cell's suffix states. `Frame rate (ms)` is in ms."""
    if re.search(r"(?i)[a-z] ?[(\[]ms[)\]]$", name):
        return "ms"
    return next((unit for unit, found in _UNITS.items() if has(name, found)), None)


def unit_of_suffix(suffix: str) -> str | None:
    """The unit of time that stands after a number, as `ms/frame` does. `ops/s` is a rate."""
    if re.fullmatch(r"(?i)(f|frames?|ops?|it|iters?|ticks?|steps?|updates?)/s(ec)?", suffix):
        return "fps"
    return unit_in(suffix.partition("/")[0])


def memory_unit(name: str) -> str | None:
    """The unit of a column that is named as memory in use: not free memory, a limit or a flow."""
    if not has(name, _MEMORY) or has(name, _NOT_IN_USE):
        return None
    return next((unit for unit, found in _MEMORY_UNITS.items() if has(name, found)), None)


def is_countable(name: str) -> bool:
    """Whether a name is plainly that of a number of things."""
    return has(name, _COUNT, ENTITY, _PLURAL)


def is_counted(name: str) -> bool:
    """Whether a name says that it counts things. A mere plural, such as `cycles`, does not."""
    return has(name, _COUNT, ENTITY)


def is_parallelism(name: str) -> bool:
    """Whether a name is that of a number of threads or processes, which is a setting."""
    return bool(_PARALLEL.fullmatch(words(name)))


def is_problem_size(name: str) -> bool:
    """Whether a name gives the size of the work, as `flock size` does and `block size` not."""
    return words(name).endswith("size") and not has(name, _GRAIN)


def is_tuning(name: str) -> bool:
    """Whether a name is that of a block size or the like, which changes no number of entities."""
    return words(name).endswith("size") and has(name, _GRAIN)


def is_bare_time(name: str) -> bool:
    """Whether a name says that it is a time, but not of a frame or of a part of one."""
    return (has(name, _TIME) or "elapsed" in words(name)) and not has(name, FRAME, STEP, _THREAD)


def is_per_frame(name: str) -> bool:
    """Whether a time's name says that it is that of one frame."""
    return has(name, FRAME) or unit_in(name) == "fps"


def says_time(name: str) -> bool:
    """Whether a name says that it is a time. `CPU` could as well head a column of frame rates."""
    return has(name, _TIME, FRAME)


def is_rate(name: str) -> bool:
    """Whether a name is that of so many things a second, as `boids/s` is."""
    return bool(re.search(r"(/ ?|per.?)s(ec(ond)?s?)?(?![a-z])", name.lower()))


def is_unit_column(name: str) -> bool:
    """Whether a column of text would, by its name, give the unit of each row's results."""
    return bool(re.fullmatch("(time )?units?|metric|measure(ment)?", words(name)))


def is_result(name: str) -> bool:
    """Whether a name leaves open what was measured, or in which unit: `median`, `value`, `time`."""
    open_ended = not _without(words(name), _RESULT, STATISTIC, _FILLER)
    return (open_ended and bool(words(name))) or (says_time(name) and not has(name, _CLOCK))


def states_other_unit(name: str) -> bool:
    """Whether a name states a unit that is neither a time's nor a count's, such as % or MHz."""
    return has(name, *_OTHER_UNITS.values())


def is_no_thing(name: str) -> bool:
    """Whether a name holds a word for something other than entities, such as an id or a sensor."""
    return has(name, _ABOUT_MEMORY, *_OTHER_UNITS.values(), *_DOUBTS.values())


def ends_in(name: str, *vocabularies: re.Pattern[str]) -> bool:
    """Whether a name's last noun is in one of these lists: `player_health`, not `health_pack`.

    A numbered name of several words, such as `trees_LOD0`, is an asset's.
    """
    text = words(name)
    for found in (found for each in vocabularies for found in each.finditer(text)):
        before, after = text[: found.start()], text[found.end() :].strip()
        numbered = after.isdigit() and _without(before, _THREAD)
        if not (numbered or _without(after, _COUNT, _FILLER, _THREAD, STATISTIC, _QUALIFIER)):
            return True
    return False


def may_be_clock(name: str) -> bool:
    """Whether a time's name would suit a running clock as well as a duration."""
    return not _without(words(name), *_UNITS.values(), _FILLER, _BARE_CLOCK)


def subject(name: str) -> str:
    """A name without its numbers, and its words for a statistic: `t` for `T(2)` and `T min`."""
    return _without(words(name), STATISTIC, MEAN, re.compile(r"\d+"))


def bare(name: str) -> str:
    """A time's name without its unit, and the words that say how it was averaged or scaled."""
    return " ".join(_without(words(name), _FILLER, *_UNITS.values()).split())


def without_clock(name: str) -> str:
    """A name without the words that suggest a running clock."""
    return _without(words(name), _CLOCK)


def may_be_weight(name: str) -> bool:
    """Whether a name would suit the number of samples behind each row."""
    return bool(_WEIGHT.fullmatch(words(name)))


def _without(text: str, *patterns: re.Pattern[str]) -> str:
    for pattern in patterns:
        text = pattern.sub("", text)
    return text.strip()


@lru_cache(maxsize=4096)
def role_by_name(name: str, unit: str | None = None) -> Role:
    """The role of a column of numbers; `unit` is one that stood in its cells."""
    text = words(name)
    unit = unit or unit_in(name)
    if _TICK_RATE.fullmatch(_without(text, _FILLER)) or _TICKS_A_SECOND.search(name):
        return Role(Use.PART, "fps", rank=1)  # Mostly capped, so any timer is preferred.
    if unit == "s" and is_rate(name):
        return ignored("a rate")
    if not unit and (size := memory_unit(name)):
        return Role(Use.MEMORY, size)
    if _SCALER.search(text):
        return Role(Use.SCALER)
    if _FRAME_NUMBER.fullmatch(text) and not unit:
        return Role(Use.FRAME_NUMBER)
    if may_be_weight(name):
        return Role(Use.WEIGHT)
    if IN_TICKS.search(text) and not unit:
        return Role(Use.PART)
    if _HARDWARE_COUNTER.search(text) and not unit:
        return ignored("a hardware counter")
    load = next((rank for rank, found in enumerate(_LOADS) if found.search(text)), None)
    if not unit and load is None and _names_things(text.removesuffix(" counter")):
        return Role(Use.COUNT)
    if _CLOCK.search(text) or text == "second":
        return Role(Use.CLOCK, unit, tentative=not unit)
    reason = next((why for why, found in _OTHER_UNITS.items() if found.search(text)), None)
    if not reason and _ABOUT_MEMORY.search(text) and not (unit or _TIME.search(text)):
        return ignored(_NOT_IN_USE_REASON, tentative=not ends_in(name, _ABOUT_MEMORY))
    doubt = next((why for why, found in _DOUBTS.items() if ends_in(name, found)), None)
    if _THRESHOLD.search(text):
        return ignored(_LATE_FRAMES)
    timed = _TIME.search(text) or not _without(text, _THREAD)
    timed = timed or text in ("t", "elapsed") or _without(text, _FILLER, STATISTIC) == "ft"
    if (unit and not (unit == "fps" and reason == "a sensor")) or (text and timed and not reason):
        role = _time_role(text, unit)
        # "BP_TimeBomb" and "SM_Wall_S" only sound like timers.
        tentative = role.use is Use.PART and unit in (None, "s") and not ends_in(name, _TIME)
        if tentative and not unit and text.endswith(" count"):
            return Role(Use.COUNT)
        return replace(role, tentative=tentative)
    if reason:
        return ignored(reason)
    if load is not None:
        return Role(Use.LOAD, rank=load)
    if doubt or text in ("", "i", "no", "nr") or name == "#":
        return ignored(doubt or "an index or id", tentative=True)
    if " per " in text:
        return Role(Use.LABEL, tentative=True)
    if not _without(text, STATISTIC, _FILLER) and text != "total":
        return ignored("a statistic")
    return Role(Use.COUNT)


def _names_things(text: str) -> bool:
    """Whether the last noun is a plural of things: `time bombs` are, `bomb times` are not."""
    noun = _without(text, _COUNT).rpartition(" ")[2]
    other = is_no_thing(noun) or has(noun, _TIME, FRAME, STATISTIC)
    return is_countable(noun) and " per " not in text and not other


def _time_role(text: str, unit: str | None) -> Role:
    """The role of a column that is named as a time.

    Frame times are ranked `frame_ms`, `ms`, `fps`, `time`, `render_fps`, a mean before a median.
    """
    if _NO_MEASURE.search(text):
        return ignored("a target or a latency, not a measured time")
    if STATISTIC.search(text) or "percent" in text:
        return ignored("a statistic of the time")
    rest = _without(text, *_UNITS.values(), _FILLER, FRAME, _TIME)
    if _COMPARISON.fullmatch(rest) or (unit == "fps" and _CHANGE.search(text)):
        return ignored(COMPARISON)
    if re.search(r"\bper (?!frame|sec|tick|step|update|iteration)", text):
        return ignored("a time per item")
    median = bool(re.search(r"\bmed(ian)?\b", text))
    if rest in ("", "t", "elapsed"):
        rank = 4 if unit == "fps" else 0 if FRAME.search(text) else 2 if unit else 6
        return Role(Use.FRAME_TIME, unit, rank=rank + median)
    if unit == "fps":
        return Role(Use.FRAME_TIME, unit, rank=8)
    if not _without(rest, STEP):
        return Role(Use.PART, unit, rank=-1)  # With no frame time, a step of the simulation is it.
    return Role(Use.PART if _without(rest, _THREAD) else Use.THREAD, unit)
