"""The ways in which games log their frames, applied to captures that logged every one as it was."""

from functools import partial

import numpy as np

from benchmarks.accuracy import PLAYS, RECORDINGS, recorded_cases, score, simulated_case


def decaying(capture, frames):
    """The time is an exponential moving average."""
    return capture.assign(ms=capture["ms"].ewm(alpha=1 / frames, adjust=False).mean().round(3))


def decaying_rate(capture, frames):
    """The frame rate is an exponential moving average, and the time its inverse."""
    rate = (1000 / capture["ms"]).ewm(alpha=1 / frames, adjust=False).mean()
    return capture.assign(ms=1000 / rate.round(2))


def moving_mean(capture, frames):
    """The time is the mean of the last so many frames."""
    return capture.assign(ms=capture["ms"].rolling(frames, min_periods=1).mean().round(3))


def refreshed(capture, seconds=None, frames=None, statistic="mean"):
    """The time is that of the interval before, as an FPS counter shows it."""
    interval = capture["ms"].cumsum() // (1000 * seconds) if seconds else capture["frame"] // frames
    shown = capture["ms"].groupby(interval).agg(statistic).shift().bfill()
    return capture.assign(ms=interval.map(shown).round(3))


def late(capture, frames):
    """The time is that of an earlier frame."""
    return capture.assign(ms=capture["ms"].shift(frames).bfill())


def stale(capture, frames):
    """The counts are sampled now and then."""
    rows = np.arange(len(capture)) // frames * frames
    counts = capture.columns.difference(["frame", "ms"])
    return capture.assign(**{name: capture[name].to_numpy()[rows] for name in counts})


def whole_ms(capture, clock):
    """The time is rounded, or is the difference of two readings of a clock in whole ms."""
    ms = np.diff(capture["ms"].cumsum().round(), prepend=0) if clock else capture["ms"].round()
    return capture.assign(ms=ms)


WAYS = {
    "each frame": lambda capture: capture,
    **{f"decaying average of {n} frames": partial(decaying, frames=n) for n in (5, 20, 50)},
    "decaying average of the rate, 10 frames": partial(decaying_rate, frames=10),
    **{f"mean of {n} frames": partial(moving_mean, frames=n) for n in (10, 60, 120)},
    **{f"{n} frames late": partial(late, frames=n) for n in (3, 8, 25)},
    "refreshed every 30 frames": partial(refreshed, frames=30),
    **{f"refreshed every {s} s": partial(refreshed, seconds=s) for s in (0.1, 0.25, 0.5)},
    "last frame, every 0.25 s": partial(refreshed, seconds=0.25, statistic="last"),
    **{f"counts every {n} frames": partial(stale, frames=n) for n in (10, 30, 60)},
    "rounded to whole ms": partial(whole_ms, clock=False),
    "clock in whole ms": partial(whole_ms, clock=True),
}


def score_recorded(way, folder, number, peers):
    """One recorded play, as it would have been logged."""
    capture, *truth = recorded_cases(RECORDINGS / folder, PLAYS)[number]
    return score(WAYS[way](capture), *truth, peers=peers)


def score_simulated(way, seed, peers):
    """A simulated play with drift and hitches, whose counts step or ramp."""
    capture, truth = simulated_case("ramps" if seed % 2 else "drift and hitches", seed)
    return score(WAYS[way](capture), truth, peers=peers)
