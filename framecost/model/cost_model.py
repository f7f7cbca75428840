"""The fitted model: what every command reads, saved as versioned JSON."""

from collections.abc import Mapping
from json import detect_encoding
from os import PathLike, fspath
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
import numpy as np

from framecost.errors import FramecostError, at, nearest
from framecost.files import write_files
from framecost.model import migrations, prediction
from framecost.model.effects import Band
from framecost.model.mixes import correlation_matrix
from framecost.model.records import FORMAT, ModelRecord
from framecost.model.results import Counts
from framecost.model.run_statistics import PROFILE_PIECES
from framecost.model.shares import add_sums
from framecost.units import BYTES_IN

if TYPE_CHECKING:
    import pandas as pd

MAX_MODEL_BYTES = 200_000_000
_DAMAGE = (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RecursionError)


class CostModel(ModelRecord, frozen=True):
    """What each kind of entity costs on each channel, and the evidence for it."""

    def predict(
        self, counts: Mapping[str, float] | None = None, /, **named: float
    ) -> prediction.Prediction:
        """The mean steady frame of a scene. Counts that are left out follow the given ones."""
        return prediction.predict(self, {**(counts or {}), **named})

    def work(
        self, counts: Counts, percentile: float | None = None, channel: str | None = None
    ) -> Band:
        """The frame, or one channel, without any wait for a cap, for whole arrays of scenes.

        Every kind must have a count. Without a percentile this is the mean steady frame, and so
        it is for a summary table.
        """
        if channel is not None and channel not in self.channels:
            raise FramecostError(
                f"the model has no time '{channel}'. {nearest(channel, self.channels)}"
            )
        if percentile is not None and not 0 <= percentile <= 100:
            raise FramecostError(f"percentile={percentile} should be from 0 to 100.")
        return prediction.predict_work(
            self, prediction.parse_scenes(self, counts), percentile, channel
        )

    def to_frame(self) -> "pd.DataFrame":
        """The costs and overheads, indexed by channel and name."""
        import pandas as pd

        rows = [
            {"channel": name, "name": kind} | msgspec.structs.asdict(estimate)
            for name, channel in self.channels.items()
            for kind, estimate in [*channel.costs.items(), ("overhead", channel.overhead)]
        ]
        numbers = ["ms", "low", "high", "share"]
        table = pd.DataFrame(rows, columns=["channel", "name", *numbers, "law"])
        return table.astype(dict.fromkeys(numbers, float)).set_index(["channel", "name"])

    def correlations(self) -> "pd.DataFrame":
        """The correlations between the counts that varied."""
        import pandas as pd

        names, matrix = correlation_matrix(self.counts)
        return pd.DataFrame(matrix, names, names)

    def to_json(self) -> bytes:
        """The model file's content."""
        return msgspec.json.encode(self) + b"\n"

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model file, whole or not at all."""
        write_files(Path(path).parent, {Path(path).name: self.to_json()})

    def __repr__(self) -> str:
        costs = {name: cost.ms for name, cost in self.frame.costs.items()}
        return f"<CostModel of {self.frames.read} frames, {self.time} costs {costs}>"


class _Version(msgspec.Struct):
    format: int


def load(path: str | PathLike[str]) -> CostModel:
    """Open a model file, or the `model.json` in a folder."""
    file = Path(path, "model.json") if Path(path).is_dir() else Path(path)
    remedy = "Write one with: framecost fit CAPTURE -o DIR"
    if file.suffix.casefold() in (".csv", ".gz", ".log", ".xlsx", ".parquet") and file.exists():
        raise at(fspath(file), f"is a capture, not a model. {remedy}")
    try:
        if file.stat().st_size > MAX_MODEL_BYTES:
            raise at(fspath(file), f"is over 200 MB, too large for a model. {remedy}")
        # A shell's `>` may have saved it as UTF-16 or with a byte order mark.
        text = file.read_bytes()
        text = text.decode(detect_encoding(text)).encode()
        version = msgspec.json.decode(text, type=_Version).format
        if version > FORMAT:
            cause = f"has format {version}, and this framecost reads up to {FORMAT}. Upgrade it."
            raise at(fspath(file), cause)
        if version < FORMAT:
            model = msgspec.convert(migrations.migrate(msgspec.json.decode(text)), CostModel)
        else:
            model = msgspec.json.decode(text, type=CostModel)
        _validate(model)
    except OSError as error:
        raise at(fspath(file), f"cannot be read ({error.strerror}). {remedy}") from error
    except _DAMAGE as error:
        raise at(fspath(file), f"is not a model, or is damaged ({error}). {remedy}") from error
    return model


def _validate(model: CostModel) -> None:
    """Fail now, not in the middle of a report, if the parts of a file do not fit each other."""
    correlation_matrix(model.counts)
    if model.shares.keys() - add_sums(model.shares, model.typical).keys():
        raise ValueError("a part is none of the counts")
    if not all(cause.frames for cause in model.hitches or ()):
        raise ValueError("a cause of hitches has no frames")
    for name, memory in model.memory.items():
        if memory.costs.keys() != model.counts.keys() or memory.unit not in BYTES_IN:
            raise ValueError(f"the memory in {name} is not that of the counts")
        memory.predict_peak(model.typical)
    for name in {model.time, *model.threads, *model.channels}:
        if model.channels[name].costs.keys() != model.counts.keys():
            raise ValueError(f"the costs of {name} are not those of the counts")
        profiles = model.channels[name].results.runs.profiles
        if {len(profile) for profile in profiles} != {PROFILE_PIECES}:
            raise ValueError(f"the runs of {name} are not whole")
        with np.errstate(all="ignore"):
            prediction.predict_work(model, model.typical, 50, name)
