"""Counts that are empty in most rows. All simulated."""

import numpy as np
import pandas as pd
import pytest

ROWS = 3000


def changing(rng, most):
    """A count that lasts for some 40 frames, and the same with only its changes written."""
    steps = np.cumsum(rng.random(ROWS) < 0.025)
    count = pd.Series(rng.permutation(most)[steps], dtype=float)
    return count, count.where(count.diff() != 0)


def log(rng, ms, **counts):
    columns = {"frame": range(ROWS), "frame_ms": ms * rng.normal(1, 0.03, ROWS), **counts}
    return pd.DataFrame(columns).to_csv(index=False)


@pytest.mark.parametrize("options", [{}, {"count": ["enemies", "lights"]}])
@pytest.mark.parametrize("seed", range(3))
def test_counts_that_are_written_when_they_change_are_carried_forward(read, seed, options):
    rng = np.random.default_rng(seed)
    (enemies, few), (lights, fewer) = changing(rng, 300), changing(rng, 200)
    ms = 2 + 0.02 * enemies + 0.01 * lights
    capture = read(log(rng, ms, enemies=few, lights=fewer), **options)
    assert {kind: n.tolist() for kind, n in capture.counts.items()} == {
        "enemies": enemies.tolist(),
        "lights": lights.tolist(),
    }
    assert [finding.code for finding in capture.findings] == ["guessed-count"]


@pytest.mark.parametrize("seed", range(5))
def test_a_count_whose_empty_cells_are_zeros_is_not_carried_forward(read, seed):
    rng = np.random.default_rng(seed)
    (enemies, _), (_, blasts) = changing(rng, 300), changing(rng, 200)
    ms = 2 + 0.02 * enemies + 0.01 * blasts.fillna(0)
    capture = read(log(rng, ms, enemies=enemies, blasts=blasts))
    assert (list(capture.counts), capture.ignored["blasts"]) == (["enemies"], "empty in most rows")


def test_a_count_that_is_sampled_at_even_steps_keeps_its_own_rows(read):
    rng = np.random.default_rng(0)
    enemies, _ = changing(rng, 300)
    capture = read(log(rng, 2 + 0.02 * enemies, enemies=enemies.where(enemies.index % 10 == 0)))
    assert capture.counts["enemies"].tolist() == enemies[::10].tolist()


@pytest.mark.parametrize("missed", [True, False])
def test_drops_to_zero_are_missed_readings_only_if_the_time_stays(read, missed):
    rng = np.random.default_rng(0)
    meshes = rng.integers(100, 400, 40).repeat(30)
    gone = (rng.random(1200) < 0.15) & (np.arange(1200) % 30 > 0)
    true = meshes if missed else meshes * ~gone
    ms = (4 + 0.03 * true) * rng.normal(1, 0.03, 1200)
    capture = read(pd.DataFrame({"ms": ms, "meshes": meshes * ~gone}).to_csv(index=False))
    assert capture.counts["meshes"].tolist() == true.tolist()
    assert any("missed readings" in finding.message for finding in capture.findings) == missed
