"""Seeded meshes of six categories, which load different parts of a GPU."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Category:
    """What a category's assets are typically like. Each one departs from it at random."""

    triangles: int
    metres: float
    layers: int
    bones: int = 0
    translucent: bool = False


CATEGORIES = {
    "Rock": Category(triangles=2500, metres=2.5, layers=3),
    "Building": Category(triangles=1200, metres=5.0, layers=6),
    "Statue": Category(triangles=16_000, metres=1.8, layers=2),
    "Prop": Category(triangles=1500, metres=1.2, layers=2),
    "Character": Category(triangles=7000, metres=1.5, layers=4, bones=4),
    "Smoke": Category(triangles=100, metres=5.0, layers=3, translucent=True),
}


@dataclass(frozen=True)
class Mesh:
    """`layers` is how many textures each pixel reads, and `bones` how many move each vertex."""

    category: str
    positions: np.ndarray
    triangles: np.ndarray
    metres: float
    layers: int
    bones: int
    translucent: bool
    casts_shadow: bool

    @property
    def traits(self):
        """Its row in the catalogue, with what an asset pipeline would know."""
        return {
            "category": self.category,
            "triangles": len(self.triangles),
            "surface_m2": round(np.pi * self.metres**2, 2),
            "layers": self.layers,
            "casts_shadow": int(self.casts_shadow),
        }


def make_meshes(count, rng):
    """So many meshes by name, the categories in turn."""
    categories = [list(CATEGORIES)[at % len(CATEGORIES)] for at in range(count)]
    return {
        f"{category}_{at // len(CATEGORIES) + 1:02}": _make_mesh(category, rng)
        for at, category in enumerate(categories)
    }


def _make_mesh(category, rng):
    """A lumpy ball."""
    typical = CATEGORIES[category]
    side = max(4, round(np.sqrt(typical.triangles * rng.lognormal(0, 0.6) / 2)))
    around, down = np.meshgrid(np.linspace(0, 2 * np.pi, side + 1), np.linspace(0, np.pi, side + 1))
    metres = typical.metres * rng.lognormal(0, 0.25)
    lumps = np.sin(around * rng.integers(2, 7)) * np.sin(down * rng.integers(2, 7))
    radius = metres / 2 * (1 + rng.uniform(0.05, 0.3) * lumps)
    ball = [np.sin(down) * np.cos(around), np.cos(down), np.sin(down) * np.sin(around)]
    corners = np.arange(around.size).reshape(around.shape)[:-1, :-1].reshape(-1, 1)
    quad = np.array([0, 1, side + 2, 0, side + 2, side + 1])
    return Mesh(
        category,
        positions=np.dstack([radius * axis for axis in ball]).reshape(-1, 3).astype("f4"),
        triangles=(corners + quad).reshape(-1, 3).astype("u4"),
        metres=metres,
        layers=int(typical.layers + rng.integers(-1, 3)),
        bones=typical.bones,
        translucent=typical.translucent,
        casts_shadow=not typical.translucent and rng.random() < 0.7,
    )
