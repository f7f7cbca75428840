"""A distributed lag: how a logged time trails the work, and which such response the data shows.

The load that the counts imply, and its steps up and down, pass through candidate responses. The
one that best explains the time's differences over a few frames, by absolute error, is kept.
"""

from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from framecost.frames.sampling import is_raw
from framecost.frames.spans import span_lengths, sums
from framecost.regression import Floats, Indices
from framecost.regression.robust import quantile, thinning

_DIFFERENCE = 6
"""Frames. Over so few, drift hardly shows."""
_MOST_ROWS = 3000
_LONGEST_DELAY = 300
_SPANS = (4, 12, 36, 108)
_LEAST_SPAN = 2
_BATCHES = 32
_LEAST_Z = 3.3
"""By how many standard errors a response must beat the plain one."""


@dataclass(frozen=True, slots=True)
class Response:
    """What a log does to the work of each frame. The default is nothing."""

    average: Literal["decay", "mean", "interval"] | None = None
    """An exponential or a moving mean, or the mean from one refresh to the next."""
    span: float = 1.0
    """The frames of a moving mean; for a decay, 1 over the weight of the newest frame."""
    delay: int = 0
    """In frames; for the mean of an interval, in intervals."""
    refreshes: Indices | None = field(default=None, compare=False)
    """The rows that show a new value, where the others repeat it."""

    @property
    def averages(self) -> bool:
        """Whether single frames are hidden."""
        return self.average is not None or self.refreshes is not None

    @property
    def memory(self) -> int:
        """How many earlier frames a moving average still holds."""
        return round(self.span) if self.span > 1 else 0

    @property
    def start_up(self) -> int:
        """The first frames, whose values still rest on what came before the capture."""
        return self.memory + (0 if self.refreshes is None else int(self.refreshes[1]))

    def apply(self, values: Floats) -> Floats:
        """The values, along their last axis, as the log would show them."""
        length = values.shape[-1]
        rows = np.arange(length) if self.refreshes is None else self.refreshes
        if self.average == "interval":
            means = np.add.reduceat(values, rows, axis=-1, dtype=float) / span_lengths(rows, length)
            shown = means[..., np.maximum(np.arange(len(rows)) - self.delay, 0)]
        else:
            shown = self._smooth(values)[..., (rows - self.delay).clip(0, length - 1)]
        return shown if self.refreshes is None else shown.repeat(span_lengths(rows, length), -1)

    def undo(self, ms: Floats) -> Floats | None:
        """The single frames behind a decaying average, if they come out as possible times."""
        if self.average != "decay" or self.delay or self.refreshes is not None:
            return None
        frames = ms + (self.span - 1) * np.diff(ms, prepend=ms[0])
        return frames if (frames > 0.2 * ms).mean() > 0.999 else None

    def _smooth(self, values: Floats) -> Floats:
        if self.average is None:
            return values
        # Before the capture, everything is taken to have been as on its first frame.
        first = values[..., :1]
        smooth, reach = np.subtract(values, first, dtype=float), round(self.span)
        if self.average == "mean":
            smooth = smooth.cumsum(axis=-1)
            smooth[..., reach:] -= smooth[..., :-reach].copy()
            return first + smooth / reach
        # The recursion y = keep·y + x as a prefix scan, each pass of which doubles its reach.
        keep, reach = 1 - 1 / self.span, 1
        while reach < min(8 * self.span, values.shape[-1]):
            smooth[..., reach:] += keep**reach * smooth[..., :-reach]
            reach *= 2
        return first + smooth / (self.span * (1 - keep**reach))


def split_steps(values: Floats) -> Floats:
    """The rises, and the falls."""
    change = np.diff(values, prepend=values[0])
    return np.array([change, -change]).clip(min=0)


def find_response(ms: Floats, load: Floats, plain: Response) -> tuple[Response, bool]:
    """The response of a time, and whether that clearly follows its load without any average.

    `plain` knows only when the time is refreshed.
    """
    return _Search(ms, np.vstack([load, split_steps(load)]), plain).run()


class _Search:
    """The candidates for one time, with the errors of those that have been tried."""

    def __init__(self, ms: Floats, loads: Floats, plain: Response) -> None:
        self.ms, self.loads, self.plain, refreshes = ms, loads, plain, plain.refreshes
        rows, gap = (np.arange(len(ms)), _DIFFERENCE) if refreshes is None else (refreshes[1:], 1)
        pairs = thinning(len(rows) - gap, _MOST_ROWS)
        self.before, self.after = rows[:-gap][pairs], rows[gap:][pairs]
        self.level = ms[self.before] + ms[self.after]
        self.target = (ms[self.after] - ms[self.before]) / self.level
        self.errors: dict[Response, Floats] = {}

    def run(self) -> tuple[Response, bool]:
        plain = default = self.plain
        if plain.refreshes is None:
            starts = [replace(plain, delay=delay) for delay in self._likely_delays()]
        else:
            # An FPS counter shows the mean since its last refresh, or else a single frame. Few
            # refreshes can prove neither, so only a clear gain overrules the likelier of the two.
            default = replace(plain, average="interval", delay=1)
            starts = [plain, replace(default, delay=0)]
            single = min(plain, replace(plain, delay=1), key=self._loss)
            default = single if self._z(single, default) > 1 else default
        # A time that follows the load too sharply for the shortest average has no longer one.
        shortest = replace(plain, average="decay", span=_SPANS[0])
        # Nor has one that jitters, however long the hitches are that follow a rise of the load.
        if plain.refreshes is not None or (
            not is_raw(self.ms) and self._z(plain, shortest) <= _LEAST_Z
        ):
            for average in ("decay", "mean"):
                family = (replace(plain, average=average, span=span) for span in _SPANS)
                starts.append(min(family, key=self._loss))
        # The spans on the grid are rough, so a candidate that is nearly as good is refined too.
        hopeful = [each for each in starts if self._z(each, default) > 1.5] or [default]
        found = min(map(self._refine, hopeful), key=self._loss)
        if (
            found.average
            and found.delay
            and self._z(found, bare := self._refine(replace(found, delay=0), (0,))) < 2
        ):
            found = bare
        if self._z(found, default) < _LEAST_Z:
            found = default
        beaten = all(self._z(found, each) > 2 for each in starts if each.average)
        return found, beaten and not found.averages

    def _likely_delays(self) -> set[int]:
        """Where the time's steps correlate best with the load's, and with their sizes."""
        jumps = np.diff(np.log(self.ms), prepend=np.log(self.ms[0]))
        limit = quantile(np.abs(jumps), 0.99)
        _, up, down = self.loads
        most = min(_LONGEST_DELAY, len(jumps) // 8)
        size, delays = 1 << (len(jumps) + most).bit_length(), np.arange(-most, most + 1)
        own, *others = np.fft.rfft([jumps.clip(-limit, limit), up - down, up + down], size)
        return set(delays[np.fft.irfft(own * np.conj(others))[:, delays].argmax(1)].tolist())

    def _refine(self, response: Response, shifts: tuple[int, ...] = (-1, 1)) -> Response:
        """A pattern search on the span and the delay."""
        if response == self.plain or response.average == "interval":
            return response
        for factor in (1.7, 1.3, 1.12, 1.05, 1.02):
            for _ in range(4):
                near = [replace(response, delay=response.delay + by) for by in shifts]
                for span in (response.span * factor, response.span / factor):
                    if response.average and _LEAST_SPAN <= span < len(self.ms) / 8:
                        near.append(replace(response, span=span))
                response, before = min([response, *near], key=self._loss), response
                if response == before:
                    break
        return response

    def _loss(self, response: Response) -> float:
        return float(self._absolute_errors(response).sum())

    def _z(self, response: Response, other: Response) -> float:
        """How clearly one has less error than the other, by the scatter between batches."""
        gains = self._absolute_errors(other) - self._absolute_errors(response)
        batches = sums(gains, np.arange(0, len(gains), 1 + len(gains) // _BATCHES))
        return float(batches.sum() / (np.linalg.norm(batches) + 1e-9))

    def _absolute_errors(self, response: Response) -> Floats:
        """Of a least-absolute-deviations fit, by a few rounds of reweighting."""
        if response not in self.errors:
            shown = response.apply(self.loads)
            design = (shown[:, self.after] - shown[:, self.before]) / self.level
            errors = np.abs(self.target)
            floor = 0.2 * quantile(errors, 0.5) + 0.02 * errors.mean() + 1e-12
            errors = errors + 20 * floor
            for number in range(4):
                weighted = design / (errors + floor)
                coefs = np.linalg.lstsq(weighted @ design.T, weighted @ self.target, rcond=1e-10)[0]
                errors = np.abs(self.target - coefs @ design)
                # Creating and freeing save no time; if they could, they would mimic a delay.
                if number < 2:
                    design[1:][coefs[1:] < 0] = 0
            # Reweighting nears a cost of zero only slowly, and a coarse clock may have just that.
            self.errors[response] = min(errors, np.abs(self.target), key=np.sum)
        return self.errors[response]
