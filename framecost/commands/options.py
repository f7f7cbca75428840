"""The command-line options in groups, each declared once, and the arguments that commands share."""

from collections.abc import Iterable
from os.path import exists
from typing import Any

from framecost.commands.parameters import Argument, Option
from framecost.config import Settings, settings_from
from framecost.config.pricing import SCENE_SUFFIXES
from framecost.errors import FramecostError, listed, valid_text

_SHORT = {"output": ["-o"], "config": ["-c"], "jobs": ["-j"]}


def group(section: str = "Options", /, **options: tuple[Any, str | None, str]) -> dict[str, Option]:
    """Each option by its config key, from its type, metavar and help."""
    return {
        key: Option([f"--{key.replace('_', '-')}", *_SHORT.get(key, [])], *declared, section)
        for key, declared in options.items()
    }


COMMON = group(
    json=(bool, None, "Print one JSON document and nothing else."),
    config=(str, "YAML", "A file of options."),
)
OUTPUT = group(output=(str, "DIR", "Write the files here."))
SKIP_BAD = group(skip_bad=(bool, None, "Go on without the files that cannot be read."))
RUNNING = SKIP_BAD | group(
    label=(list[str], "KEY=VALUE", "Say what this run is, as in build=1042."),
    jobs=(int, "N", "Captures to read at once."),
    scheduler=(str, "ADDRESS", "Read the captures on this Dask cluster."),
)
_COLUMNS = "Choosing columns and rows"
READING = group(
    _COLUMNS,
    time=(list[str], "COL", "A time column; the frame time first."),
    count=(list[str], "COL", "A count column, or a glob of them."),
    unit=(str, "UNIT", "ms, us, ns, s or fps."),
    decimal=(str, "point|comma", "Where 1,234 could be read two ways."),
    encoding=(str, "NAME", "Of the text, as cp932, if names come out garbled."),
    weight=(str, "COL", "A column of weights or sample counts."),
    from_path=(str, "PATTERN", "Counts in the path: '{boids}_boids'."),
    counts_from=(str, "FILE", "A table of counts per file, frame or time."),
    absent=(str, "unchanged|zero", "The count of an asset that a long table's frame omits."),
    where=(list[str], "COL=VALUE", "Keep only these rows or captures."),
    between=(tuple[str, str], "START END", "Keep the frames between two events or numbers."),
)
BY = group(
    _COLUMNS,
    by=(str, "COL,...", "A result for each value; 'column': for each time column."),
)
FITTING = group(
    "Steering the fit of captures",
    method=(str, "auto|ols", "ols is the textbook fit of every row."),
    assets=(str, "FILE|none", "A catalogue of the assets' traits, to pool their costs."),
    shape=(
        list[str],
        "NAME=LAW",
        "linear, quadratic, polyN, nlogn, knee, power, saturating, step, blowup or exp.",
    ),
    pin=(list[str], "NAME=MS", "A known cost, or overhead=0."),
    equal=(list[str], "A,B", "Kinds that cost the same."),
    part_of=(list[str], "PART=TOTAL", "A count that is part of another, or PART=none."),
    interaction=(list[str], "A,B", "Kinds that cost time for each pair of them."),
    no_interaction=(list[str], "A,B", "Kinds that do not; '*,*' is any two."),
    non_negative=(bool, None, "No cost below zero."),
    min_norm=(bool, None, "Split inseparable costs by least norm."),
)
_BUDGET = "The budget"
TARGET = group(
    _BUDGET,
    fps=(float, "N", "The target frame rate."),
    ms=(float, "N", "The target frame time."),
    memory=(list[str], "[COL=]SIZE", "The most memory, as in 512MB or heap_mb=2GB."),
    reserve=(str, "MS|N%", "Keep this much of it back."),
    percentile=(str, "P", "The share of frames that must fit (95), or mean."),
)
SCENE = group(
    scene=(str, "NAME|FILE", "One of the config's scenes, or a table of kinds and counts."),
    assets=(str, "FILE", "A catalogue with assets that are newer than the model."),
) | {"decimal": READING["decimal"]}
LIMIT = group(
    limit=(list[str], "[NAME=]TIME", "The most for each asset, or those of a group: Rock=20us."),
)
EARLIER = group(_BUDGET, earlier=(list[str], "MODEL", "Show the change since this model."))
MIN_PERCENT = group(
    "The gate", min_percent=(float, "N", "The least rise that counts, in % of the frame (2).")
)
STORE = SKIP_BAD | group(where=(list[str], "LABEL=VALUE", "Only the runs with this label."))

CAPTURES = Argument("captures", "CAPTURE...", "Files, folders or globs; - is stdin.")
MODELS_AND_COUNTS = Argument(
    "arguments",
    "MODEL... [SCENE.csv] [NAME=COUNT...]",
    "A model for each platform, then the scene. Kinds left out follow the given ones.",
)


def parse_option(key: str, value: Any) -> Any:
    """An option's value in the form that a config gives it; None if it was not given."""
    if value in (None, (), []):
        return None
    if key in ("equal", "interaction", "no_interaction"):
        return [kinds.split(",") for kinds in value]
    if key == "memory" and len(value) == 1 and "=" not in value[0]:
        return value[0]
    if key == "limit":
        return parse_pairs(each if "=" in each else f"*={each}" for each in value)
    paired = ("where", "shape", "pin", "label", "part_of", "memory")
    return parse_pairs(value) if key in paired else value


def parse_pairs(arguments: Iterable[str]) -> dict[str, str]:
    """`name=value` arguments by name."""
    found: dict[str, str] = {}
    for argument in arguments:
        name, equals, value = (part.strip() for part in valid_text(argument).partition("="))
        if not (name and equals):
            raise FramecostError(f"'{argument}' should be written NAME=VALUE, as in actors=200.")
        if name in found:
            raise FramecostError(f"'{name}' is given twice. Give it once.")
        found[name] = value
    return found


def take_scene_file(arguments: list[str], settings: Settings) -> tuple[list[str], Settings]:
    """The arguments without a table of kinds and counts, and the settings with it as the scene."""
    files = [each for each in arguments if each.casefold().endswith(SCENE_SUFFIXES)]
    if len(files) > 1:
        raise FramecostError(f"{listed(files)} are each a scene. Give one at a time.")
    rest = [each for each in arguments if each not in files]
    return rest, settings_from(settings, scene=files[0] if files else None)


def split_models_and_counts(arguments: list[str]) -> tuple[list[str], dict[str, str]]:
    """The arguments that are paths, and those that are counts. A path may hold `=` too."""
    counts = [each for each in arguments[1:] if "=" in each and not exists(each)]  # noqa: PTH110
    paths = [each for each in arguments if each not in counts]
    for word in paths[1:]:
        if word.replace(" ", "").isalnum() and not exists(word):  # noqa: PTH110
            raise FramecostError(
                f"'{word}' is not a model file. A count is written NAME=COUNT, as in actors=200, "
                "and a config's scene as --scene NAME."
            )
    return paths, parse_pairs(counts)
