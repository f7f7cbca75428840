"""Draws the GPU benchmark's scene, in software where there is no GPU. No test is of its speed."""

from ctypes.util import find_library
from itertools import islice

import numpy as np
import pandas as pd
import pytest

pytest.importorskip("moderngl")
pytestmark = pytest.mark.skipif(not (find_library("EGL") and find_library("GL")), reason="no EGL")


def test_a_walk_logs_its_counts_and_passes_and_draws_the_meshes():
    from benchmarks.gpu.world import World

    world = World(seed=1, meshes=6, size=(96, 54))
    play = pd.DataFrame(world.run_frame() for _ in islice(world.walk(), 5))
    assert play[list(world.meshes)].iloc[-1].to_dict() == {
        name: len(places) for name, places in world.places.items()
    }
    passes = play[["shadows_ms", "opaque_ms", "translucent_ms", "post_ms"]]
    assert passes.sum(axis=1).tolist() == pytest.approx(play["gpu_ms"].tolist())

    def brightness():
        return np.frombuffer(world.renderer.screen.read(), np.uint8).mean()

    assert brightness() > 1
    world.set_counts(dict.fromkeys(world.meshes, 0))
    world.run_frame()
    assert brightness() == 0
