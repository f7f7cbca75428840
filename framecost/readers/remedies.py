"""A refusal that options settle. It holds them as data, so that they can be tried and completed."""

from collections.abc import Mapping
from enum import Enum

from msgspec.structs import replace

from framecost.config.reading import Reading
from framecost.errors import FramecostError, as_argument

Options = tuple[tuple[str, str], ...]
"""Each option's name and value, as `("where", "api=gl")`. A later `by` replaces an earlier one."""


class Way(Enum):
    """A way to go on with a file that holds several things, and the words that offer it."""

    EACH = "fit each with"
    ONE = "keep one with"


class GuessedUnit(str):
    """A unit that is good enough to try, but not to advise. `choices` words the plausible ones."""

    choices = ""


class MissingOptionsError(FramecostError):
    """A source that can be read with more options. `ways` gives them, the likeliest first."""

    def __init__(self, file: str, cause: str, ways: Mapping[Way, Options]) -> None:
        self.file, self.cause, self.ways = file, cause, ways
        typed = {way: _as_arguments(options) for way, options in ways.items()}
        advice = ", or ".join(f"{way.value} {text}" for way, text in typed.items())
        if len(set(typed.values())) == 1:
            text = next(iter(typed.values()))
            advice = advice.partition(", or ")[0] if "--where" in text else f"add {text}"
        values = (value for options in ways.values() for _, value in options)
        guess = next((f" {v.choices}" for v in values if isinstance(v, GuessedUnit)), "")
        super().__init__(f"{file}: {cause} {advice[0].upper()}{advice[1:]}.{guess}")


def _as_arguments(options: Options) -> str:
    last = {(name, value if name == "where" else ""): value for name, value in options}
    last |= {key: "UNIT" for key, value in last.items() if isinstance(value, GuessedUnit)}
    return " ".join(
        f"--{name} {value and as_argument(value)}".strip() for (name, _), value in last.items()
    )


def with_options(reading: Reading, options: Options) -> Reading:
    """The reading as it would be with these options typed too."""
    changes: dict[str, object] = {n: (v,) if n in ("time", "count") else str(v) for n, v in options}
    pairs = (value.partition("=") for name, value in options if name == "where")
    changes["where"] = reading.where | {key: value for key, _, value in pairs}
    return replace(reading, **changes)
