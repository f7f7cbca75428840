"""Stress tests that got slower only at one end or count, and logs with a menu. All simulated."""

import numpy as np
import pandas as pd
import pytest

import framecost

EVEN, DOUBLING = 200 * np.arange(1, 11), 16 * 2 ** np.arange(8)


def line(n):
    return 2 + 0.007 * n


def fit(counts, ms, seed):
    noise = np.random.default_rng(seed).normal(1, 0.02, len(counts))
    return framecost.fit(pd.DataFrame({"enemies": counts, "ms": ms * noise}))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("counts", "curve"),
    [
        (EVEN, lambda n: line(n) + 0.02 * (n - 1300).clip(0)),
        (DOUBLING, lambda n: 2 + 0.007 * n**2 / 1024),
    ],
    ids=["knee", "square"],
)
def test_a_new_bend_fails_though_the_typical_load_is_no_slower(counts, curve, seed):
    result = framecost.compare(
        fit(counts, line(counts), seed), fit(counts, curve(counts), seed + 9)
    )
    assert result.verdict == "regressed"
    assert any(name.startswith("frame with") for name in result.worsened)


@pytest.mark.parametrize("seed", range(3))
def test_one_slow_test_at_the_top_is_unsure(seed):
    new = fit(EVEN, line(EVEN) * np.append(np.ones(9), 2), seed + 9)
    assert framecost.compare(fit(EVEN, line(EVEN), seed), new).verdict == "unsure"


@pytest.mark.parametrize("seed", range(3))
def test_a_curve_that_stayed_passes(seed):
    base, new = (fit(EVEN, 2 + 7e-6 * EVEN**2, own) for own in (seed, seed + 9))
    assert framecost.compare(base, new).verdict == "pass"


def test_three_counts_with_repeats_show_a_dearer_kind():
    counts = np.repeat([600, 1300, 2000], 5)
    result = framecost.compare(fit(counts, line(counts), 0), fit(counts, 2 + 0.01 * counts, 1))
    assert result.verdict == "regressed"


def test_costs_are_not_compared_in_a_menu_that_runs_no_entities():
    def play(cost_ms, seed):
        menu = np.arange(4800) % 1200 >= 1080
        enemies = (1000 + 900 * np.sin(np.cumsum(~menu) / 130)).round()
        ms = np.where(menu, 4, 2 + cost_ms * enemies)
        ms *= np.random.default_rng(seed).normal(1, 0.04, len(ms))
        columns = {"frame": range(4800), "ms": ms, "enemies": enemies, "menu": menu * 1}
        return framecost.fit(pd.DataFrame(columns))

    assert framecost.compare(play(0.007, 0), play(0.01, 1)).regressed == ["enemies"]


@pytest.mark.parametrize("row", [0, 4])
def test_a_slow_test_that_is_left_out_does_not_pass_unless_the_base_had_it(row):
    slow = line(EVEN) * np.where(np.arange(10) == row, 2, 1)
    calm, new = fit(EVEN, line(EVEN), 0), fit(EVEN, slow, 1)
    result = framecost.compare(calm, new)
    assert result.verdict == "unsure"
    assert result.reasons[0].startswith(f"The test of {EVEN[row]:,} enemies took")
    assert framecost.compare(fit(EVEN, slow, 2), new).verdict == "pass"
    assert framecost.compare(new, calm).verdict == "pass"


def test_a_stall_passes_where_a_repeat_of_its_test_was_not_slow():
    counts = np.tile(EVEN, 2)
    new = fit(counts, line(counts) * np.where(np.arange(20) == 4, 2, 1), 1)
    assert new.frames.left_out == {"outlier": 1}
    assert framecost.compare(fit(counts, line(counts), 0), new).verdict == "pass"


def test_a_sweep_over_decades_fails_on_a_doubled_overhead():
    counts = 100 * 2 ** np.arange(9)
    base, new = (fit(counts, ms + 0.003 * counts, ms) for ms in (1, 2))
    assert framecost.compare(base, new).worsened == ["frame with 100 enemies"]


def test_a_sweep_that_ends_sooner_than_the_base_does_not_pass():
    whole, cut = fit(EVEN, line(EVEN), 0), fit(EVEN[:-2], line(EVEN[:-2]), 1)
    result = framecost.compare(whole, cut)
    assert (result.verdict, result.findings[0].code) == ("unsure", "short")
    assert framecost.compare(cut, whole).verdict == "pass"
