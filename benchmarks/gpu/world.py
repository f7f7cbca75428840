"""The instances on the road, the game's own work on them, and what a game would log of a frame."""

import math
import random
from collections import deque
from time import perf_counter

import numpy as np

from benchmarks.gpu.meshes import make_meshes
from benchmarks.gpu.renderer import PASSES, ROAD_HALF_WIDTH, ROAD_METRES, Renderer

CELL_METRES = 10
NEVER_PLACED_SHARE = 1 / 8
# Each character looks at this many waypoints in a frame, which loads the CPU alone.
WAYPOINTS = 400


class World:
    """`places` holds each mesh's instances. Change them through `add` and `remove`."""

    def __init__(self, seed, meshes, size):
        self.meshes = make_meshes(meshes, np.random.default_rng(seed))
        self.renderer = Renderer(self.meshes, size)
        self.places = {name: [] for name in self.meshes}
        self._dice = random.Random(seed)
        self._placed = self._dice.sample(
            list(self.meshes), round(meshes * (1 - NEVER_PLACED_SHARE))
        )
        self._popularity = [self._dice.lognormvariate(0, 0.9) for _ in self._placed]
        self._moved = set()
        self._travelled = 0.0
        self._frame_ended = perf_counter()

    def add(self, name, ahead=None):
        """Place an instance so many metres up the road, or anywhere on it."""
        uniform = self._dice.uniform
        along = self._travelled + (uniform(0, ROAD_METRES) if ahead is None else ahead)
        place = (uniform(-ROAD_HALF_WIDTH, ROAD_HALF_WIDTH), along, uniform(0, math.tau))
        self.places[name].append(place)
        self._moved.add(name)
        return name, place

    def remove(self, name, place):
        self.places[name].remove(place)
        self._moved.add(name)

    def set_counts(self, counts):
        for name, count in counts.items():
            while len(self.places[name]) > count:
                self.remove(name, self._dice.choice(self.places[name]))
            while len(self.places[name]) < count:
                self.add(name)

    def run_frame(self, *, scripts=False, least_ms=0):
        """One row of a capture. Its GPU times are those of an earlier frame, as in any game."""
        for name, places in self.places.items():
            if scripts and self.meshes[name].bones:
                for across, along, _ in places:
                    min(math.hypot(across - step, along) for step in range(WAYPOINTS))
        while self._moved:
            self.renderer.place(name := self._moved.pop(), self.places[name])
        self.renderer.draw(self._travelled)
        submitted = perf_counter()
        passes = self.renderer.wait()
        while (now := perf_counter()) < self._frame_ended + least_ms / 1000:
            pass
        began, self._frame_ended = self._frame_ended, now
        return {
            **{name: len(places) for name, places in self.places.items()},
            "frame_ms": 1000 * (now - began),
            "cpu_ms": 1000 * (submitted - began),
            "gpu_ms": sum(passes),
            **{f"{name}_ms": ms for name, ms in zip(PASSES, passes, strict=True)},
        }

    def walk(self):
        """Follow an endless road, with a frame's travel and streaming at each step."""
        cells = deque(
            [self.add(name, (cell + self._dice.random()) * CELL_METRES) for name in self._fill()]
            for cell in range(ROAD_METRES // CELL_METRES)
        )
        while True:
            leaving, arriving = cells.popleft(), self._fill()
            cells.append([])
            frames = self._dice.randint(20, 45)
            for frame in range(frames):
                self._travelled += CELL_METRES / frames
                for _ in range(min(4, len(leaving) + len(arriving))):
                    if leaving:
                        self.remove(*leaving.pop())
                    else:
                        ahead = ROAD_METRES + (self._dice.random() - frame / frames) * CELL_METRES
                        cells[-1].append(self.add(arriving.pop(), ahead))
                yield

    def _fill(self):
        """What a cell holds: a few meshes, each in a cluster."""
        names = self._dice.choices(self._placed, self._popularity, k=self._dice.randint(2, 5))
        return [name for name in names for _ in range(self._dice.randint(1, 8))]
