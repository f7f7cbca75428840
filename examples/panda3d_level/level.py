"""A level that streams in cells along a road, drawn by Panda3D's software renderer."""

import random
from collections import deque
from collections.abc import Iterable, Iterator

import numpy as np
from direct.showbase.ShowBase import ShowBase
from meshes import make_assets
from panda3d import core

OFFSCREEN = """
load-display p3tinydisplay
window-type offscreen
win-size 240 160
audio-library-name null
sync-video false
"""
CELL_METRES = 10
CELLS_LOADED = 6
ROAD_HALF_WIDTH = 25
# Streaming spreads its work: this many instances are added or removed in a frame.
STREAMED_EACH_FRAME = 4
NEVER_PLACED_SHARE = 1 / 8
SCRIPTED_SHARE = 1 / 32


class Level:
    """The assets of one seed, and those of their instances that are loaded.

    `scripted` gives the assets that run a script in each instance, and how many waypoints the
    script checks. `scripts` names more of them.
    """

    def __init__(self, seed: int, asset_count: int, scripts: Iterable[str] = ()) -> None:
        core.load_prc_file_data("", OFFSCREEN)
        self._app = ShowBase()
        self._seed = seed
        self._dice = random.Random(seed)
        self.assets = make_assets(asset_count, np.random.default_rng(seed))
        names = list(self.assets)
        self._placed = self._dice.sample(names, round(len(names) * (1 - NEVER_PLACED_SHARE)))
        self._popularity = [self._dice.lognormvariate(0, 0.9) for _ in self._placed]
        hidden = self._dice.sample(names, round(len(names) * SCRIPTED_SHARE))
        self.scripted = {name: self._dice.randint(50, 150) for name in hidden}
        for name in scripts:
            if name not in self.assets:
                raise SystemExit(f"There is no asset '{name}'. They are named like {names[0]}.")
            self.scripted[name] = self.scripted.get(name, 0) + 100
        self._waypoints = [
            core.Vec3(step, step % 7, 0) for step in range(max(self.scripted.values(), default=0))
        ]
        self.counts = dict.fromkeys(names, 0)
        self._instances: dict[str, list[core.NodePath]] = {name: [] for name in names}
        self._travelled = 0.0
        self._light_scene()
        self._warm_up()

    def add(self, name: str, ahead: float | None = None) -> core.NodePath:
        """Place an instance so many metres up the road, or anywhere in the loaded cells."""
        if ahead is None:
            ahead = self._dice.uniform(0, CELLS_LOADED * CELL_METRES)
        instance = self.assets[name].model.copy_to(self._app.render)
        across = self._dice.uniform(-ROAD_HALF_WIDTH, ROAD_HALF_WIDTH)
        instance.set_pos_hpr(across, self._travelled + ahead, 0, self._dice.uniform(0, 360), 0, 0)
        self._instances[name].append(instance)
        self.counts[name] += 1
        return instance

    def remove(self, name: str, instance: core.NodePath) -> None:
        self._instances[name].remove(instance)
        self.counts[name] -= 1
        instance.remove_node()

    def set_counts(self, wanted: dict[str, int]) -> None:
        for name, count in wanted.items():
            while self.counts[name] > count:
                self.remove(name, self._instances[name][-1])
            while self.counts[name] < count:
                self.add(name)

    def run_frame(self) -> None:
        for name, waypoints in self.scripted.items():
            for instance in self._instances[name]:
                here = instance.get_pos()
                nearest = min(self._waypoints[:waypoints], key=lambda at: (at - here).length())
                instance.set_python_tag("nearest", nearest)
        # From here the camera sees every loaded cell, the near ones larger than the far.
        self._app.cam.set_pos(0, self._travelled - 55, 45)
        self._app.cam.look_at(0, self._travelled + 20, 0)
        self._app.task_mgr.step()

    def walk(self, road: int) -> Iterator[None]:
        """Follow one of the level's endless roads, a frame's travel and streaming at each step."""
        dice = random.Random(f"{self._seed} {road}")
        cells = deque(
            [(name, self.add(name, (cell + dice.random()) * CELL_METRES)) for name in contents]
            for cell, contents in enumerate(self._fill_cell(dice) for _ in range(CELLS_LOADED))
        )
        while True:
            leaving, arriving = cells.popleft(), self._fill_cell(dice)
            cells.append([])
            frames = dice.randint(20, 45)
            for frame in range(frames):
                self._travelled += CELL_METRES / frames
                for _ in range(STREAMED_EACH_FRAME):
                    if leaving:
                        self.remove(*leaving.pop())
                    elif arriving:
                        name = arriving.pop()
                        ahead = (CELLS_LOADED + dice.random() - frame / frames) * CELL_METRES
                        cells[-1].append((name, self.add(name, ahead)))
                yield

    def _fill_cell(self, dice: random.Random) -> list[str]:
        """A cell holds a few assets, each in a cluster."""
        names = dice.choices(self._placed, self._popularity, k=dice.randint(2, 5))
        return [name for name in names for _ in range(dice.randint(1, 8))]

    def _light_scene(self) -> None:
        self._app.camLens.set_fov(48)
        ambient, sun = core.AmbientLight("sky"), core.DirectionalLight("sun")
        ambient.set_color((0.4, 0.4, 0.4, 1))
        sun.set_direction((1, 1, -1))
        for light in (ambient, sun):
            self._app.render.set_light(self._app.render.attach_new_node(light))

    def _warm_up(self) -> None:
        """Draw every asset once, as a loading screen would, so that play loads no textures."""
        for count in (1, 0):
            self.set_counts(dict.fromkeys(self.assets, count))
            self.run_frame()
