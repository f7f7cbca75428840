"""Makes the level's assets: seeded meshes of eight categories, with their materials."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy import cos, pi, sin
from panda3d import core

# A surface maps grids u and v in [0, 1] to x, y and z, in a box about 1 m across.
Surface = Callable[[np.ndarray, np.ndarray, np.random.Generator], tuple[np.ndarray, ...]]
TEXTURE_SIZES = (16, 32, 64, 128, 256, 512)
TEXTURES_OF_EACH_SIZE = 12


def lathe(u, radius, height):
    return radius * cos(2 * pi * u), radius * sin(2 * pi * u), height


def blob(u, v, dice):
    lumps = 1 + 0.2 * sin(2 * pi * u * dice.integers(2, 6)) * sin(v * dice.uniform(4, 12))
    return lathe(u, 0.5 * sin(pi * v) * lumps, 0.5 - 0.5 * cos(pi * v))


def box(u, v, dice):
    x, y, z = blob(u, v, dice)
    reach = 2 * np.maximum.reduce([abs(x), abs(y), abs(z - 0.5)])
    return x / reach, y / reach, 0.5 + (z - 0.5) / reach


def conifer(u, v, dice):
    tiers = 1 - 0.6 * (v * dice.integers(3, 7) % 1)
    return lathe(u, np.where(v < 0.2, 0.06, 0.7 * (1 - v) * tiers), 2 * v)


def vase(u, v, dice):
    return lathe(u, 0.25 + 0.15 * sin(v * dice.uniform(5, 14) + dice.uniform(0, 6)), 1.5 * v)


def ring(u, v, dice):
    tube = dice.uniform(0.05, 0.2)
    return lathe(u, 0.4 + tube * cos(2 * pi * v), 1 + tube * sin(2 * pi * v))


def shell(u, v, dice):
    turn, tube = 2 * pi * dice.uniform(1.5, 3) * v, 0.2 * v
    radius = 0.3 * v + tube * cos(2 * pi * u)
    return radius * cos(turn), radius * sin(turn), 1 - 0.8 * v - tube * sin(2 * pi * u)


def panel(u, v, dice):
    relief = 0.04 * sin(u * dice.uniform(5, 30)) * sin(v * dice.uniform(5, 30))
    return u - 0.5, relief, v * dice.uniform(0.7, 2)


@dataclass(frozen=True)
class Category:
    """What a category's assets are typically like. Each one departs from it at random."""

    surface: Surface
    triangles: int
    metres: float
    faceted_share: float
    two_sided: bool = False


CATEGORIES = {
    "Rock": Category(blob, 120, 2.0, 0.6),
    "Crate": Category(box, 80, 1.2, 0.8),
    "Tree": Category(conifer, 600, 2.5, 0.2, two_sided=True),
    "Wall": Category(panel, 70, 3.0, 0.3, two_sided=True),
    "Statue": Category(vase, 1200, 2.0, 0.1),
    "Lamp": Category(ring, 220, 1.2, 0.1),
    "Critter": Category(shell, 500, 1.0, 0.1),
    "Door": Category(panel, 50, 1.8, 0.5, two_sided=True),
}


@dataclass(frozen=True)
class Asset:
    """A model and its row in the catalogue, which does not say how large it is on screen."""

    model: core.NodePath
    traits: dict[str, object]


def make_assets(count: int, dice: np.random.Generator) -> dict[str, Asset]:
    assets = {}
    for index in range(count):
        number, which = divmod(index, len(CATEGORIES))
        category = list(CATEGORIES)[which]
        name = f"SM_{category}_{number + 1:02}"
        assets[name] = make_asset(name, category, dice)
    return assets


def make_asset(name: str, category: str, dice: np.random.Generator) -> Asset:
    typical = CATEGORIES[category]
    quads = typical.triangles * dice.lognormal(0, 0.7) / 2
    around = max(4, round(np.sqrt(quads) * dice.uniform(0.8, 1.3)))
    along = max(4, round(quads / around))
    u, v = np.meshgrid(np.linspace(0, 1, around + 1), np.linspace(0, 1, along + 1))
    points = np.stack(typical.surface(u, v, dice), axis=-1)
    points *= typical.metres * dice.lognormal(0, 0.25) * dice.uniform(0.8, 1.25, 3)
    normals = np.cross(np.gradient(points, axis=1), np.gradient(points, axis=0))
    normals /= np.linalg.norm(normals, axis=-1, keepdims=True) + 1e-12
    vertices = np.dstack([points, normals, u, v]).reshape(-1, 8)
    corners = np.arange(len(vertices)).reshape(u.shape)[:-1, :-1].reshape(-1, 1)
    triangles = (corners + np.array([0, 1, around + 2, 0, around + 2, around + 1])).reshape(-1, 3)

    materials = int(dice.choice([1, 2, 3, 4], p=[0.4, 0.3, 0.2, 0.1]))
    faceted, lit = dice.random() < typical.faceted_share, dice.random() < 0.6
    texture_size = int(dice.choice(TEXTURE_SIZES))
    node = core.GeomNode(name)
    for part in np.array_split(triangles, materials):
        texture = make_texture(texture_size, int(dice.integers(TEXTURES_OF_EACH_SIZE)))
        state = core.RenderState.make(
            core.TextureAttrib.make(texture),
            core.ColorAttrib.make_flat((*dice.uniform(0.4, 1, 3), 1)),
        )
        node.add_geom(make_geom(vertices, part, faceted), state)
    model = core.NodePath(node)
    model.set_two_sided(typical.two_sided)
    if not lit:
        model.set_light_off()
    traits = {
        "category": category,
        "triangles": len(triangles),
        "vertices": sum(geom.get_vertex_data().get_num_rows() for geom in node.get_geoms()),
        "materials": materials,
        "lit": int(lit),
        "texture_size": texture_size,
    }
    return Asset(model, traits)


def make_geom(vertices: np.ndarray, triangles: np.ndarray, faceted: bool) -> core.Geom:
    """A faceted mesh has three vertices of its own for each triangle; a smooth one shares them."""
    if faceted:
        rows = vertices[triangles]
        rows[:, :, 3:6] = rows[:, :1, 3:6]
        indices = np.arange(triangles.size)
    else:
        used, indices = np.unique(triangles.ravel(), return_inverse=True)
        rows = vertices[used]
    data = core.GeomVertexData("mesh", core.GeomVertexFormat.get_v3n3t2(), core.Geom.UH_static)
    data.modify_array(0).modify_handle().set_data(rows.astype(np.float32).tobytes())
    primitive = core.GeomTriangles(core.Geom.UH_static)
    primitive.set_index_type(core.Geom.NT_uint32)
    primitive.modify_vertices().modify_handle().set_data(indices.astype(np.uint32).tobytes())
    geom = core.Geom(data)
    geom.add_primitive(primitive)
    return geom


@cache
def make_texture(size: int, variant: int) -> core.Texture:
    texture = core.Texture(f"noise_{size}_{variant}")
    texture.setup_2d_texture(size, size, core.Texture.T_unsigned_byte, core.Texture.F_rgb)
    texels = np.random.default_rng(variant).integers(140, 256, (size, size, 3), dtype=np.uint8)
    texture.set_ram_image(texels.tobytes())
    return texture
