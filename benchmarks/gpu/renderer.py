"""Draws instances of meshes through EGL, in four passes that timer queries measure."""

from collections import deque
from functools import cache

import moderngl
import numpy as np

PASSES = ("shadows", "opaque", "translucent", "post")
# A game reads a frame's queries this many frames later, so that the GPU never runs dry.
FRAMES_IN_FLIGHT = 2
ROAD_METRES = 60
ROAD_HALF_WIDTH = 25

_VERTEX = """
in vec3 position;
in vec3 place;  // Across the road, along it, and a heading.
uniform float travelled;
out vec3 normal;
out vec3 world;
void main() {
    vec3 p = position;
    for (int bone = 0; bone < BONES; bone++)
        p += 0.02 * sin(p.yzx * float(bone + 2) + travelled + place.z);
    p.xz = mat2(cos(place.z), sin(place.z), -sin(place.z), cos(place.z)) * p.xz;
    normal = normalize(p);
    world = p + vec3(place.x, 1.0, place.y - travelled - 30.0);
#if SHADOW
    gl_Position = vec4(world.x / 40.0, world.z / 40.0, -world.y / 20.0, 1.0);
#else
    // The camera looks down the road from above, and sees near things twice as large as far ones.
    vec3 eye = vec3(world.x, 0.8 * world.y + 0.6 * world.z, 75.0 + 0.8 * world.z - 0.6 * world.y);
    gl_Position = vec4(1.6 * eye.x, 2.4 * eye.y + 0.2 * eye.z, 1.1 * eye.z - 22.0, eye.z);
#endif
}
"""
_FRAGMENT = """
in vec3 normal;
in vec3 world;
uniform sampler2D noise;
uniform sampler2D shadows;
out vec4 colour;
void main() {
#if !SHADOW
    vec3 albedo = vec3(0.5);
    for (int layer = 0; layer < LAYERS; layer++)
        albedo = mix(albedo, texture(noise, normal.xy * 0.2 + albedo.xy * 0.02).rgb, 0.5);
    float lit = step(0.49 - world.y / 40.0, texture(shadows, world.xz / 80.0 + 0.5).r);
    colour = vec4(albedo * (0.3 + lit * max(normal.y, 0.0)), 0.3);
#endif
}
"""
_WHOLE_SCREEN = """
out vec2 uv;
void main() {
    uv = vec2(gl_VertexID & 1, gl_VertexID >> 1) * 2.0;
    gl_Position = vec4(uv * 2.0 - 1.0, 0.0, 1.0);
}
"""
_TONE_MAP = """
in vec2 uv;
uniform sampler2D scene;
out vec4 colour;
void main() { colour = sqrt(texture(scene, uv)); }
"""


class Renderer:
    """The instances of each mesh are drawn in one call for each pass."""

    def __init__(self, meshes, size):
        gl = self._gl = moderngl.create_standalone_context(
            require=330, backend="egl", libgl="libGL.so.1", libegl="libEGL.so.1"
        )
        self.device = gl.info["GL_RENDERER"]
        self._meshes = meshes
        self._program = cache(self._compile)
        self._programs = []
        shadows, scene = gl.depth_texture((size[0], size[0])), gl.texture(size, 4, dtype="f2")
        shadows.compare_func = ""
        noise = gl.texture((512, 512), 4, np.random.default_rng(0).bytes(512 * 512 * 4))
        noise.build_mipmaps()
        for unit, texture in enumerate((noise, shadows, scene)):
            texture.use(unit)
        self._shadow_map = gl.framebuffer(depth_attachment=shadows)
        self._scene = gl.framebuffer(scene, gl.depth_renderbuffer(size))
        self.screen = gl.simple_framebuffer(size)
        tone_map = gl.program(*(f"#version 330\n{code}" for code in (_WHOLE_SCREEN, _TONE_MAP)))
        tone_map["scene"] = 2
        self._tone_map = gl.vertex_array(tone_map, [])
        self._places = {name: gl.buffer(reserve=12, dynamic=True) for name in meshes}
        self._counts = dict.fromkeys(meshes, 0)
        self._draws = {name: {} for name in PASSES[:3]}
        for name in meshes:
            self._upload(name)
        self._queries = deque(
            [gl.query(time=True) for _ in PASSES] for _ in range(FRAMES_IN_FLIGHT + 1)
        )
        for _ in self._queries.copy():
            self.draw(0)

    def place(self, name, places):
        """Set a mesh's instances: for each, metres across and along the road, and a heading."""
        self._counts[name] = len(places)
        if places:
            self._places[name].orphan(12 * len(places))
            self._places[name].write(np.array(places, "f4"))

    def draw(self, travelled):
        """Submit one frame, with the camera so many metres along the road."""
        gl = self._gl
        for program in self._programs:
            program["travelled"] = travelled
        shadows, opaque, translucent, post = self._queries[0]
        self._queries.rotate(-1)
        gl.enable_only(gl.DEPTH_TEST | gl.CULL_FACE)
        for query, target, name in (
            (shadows, self._shadow_map, "shadows"),
            (opaque, self._scene, "opaque"),
        ):
            with query:
                target.depth_mask = True
                target.use()
                target.clear()
                self._draw_pass(name)
        with translucent:
            gl.enable_only(gl.DEPTH_TEST | gl.BLEND)
            self._scene.depth_mask = False
            self._draw_pass("translucent")
        with post:
            gl.enable_only(gl.NOTHING)
            self.screen.use()
            self._tone_map.render(vertices=3)

    def wait(self):
        """The GPU's ms in each pass of the frame `FRAMES_IN_FLIGHT` before the last, once done."""
        return [query.elapsed / 1e6 for query in self._queries[0]]

    def _draw_pass(self, name):
        for mesh, draw in self._draws[name].items():
            if self._counts[mesh]:
                draw.render(instances=self._counts[mesh])

    def _upload(self, name):
        gl, mesh = self._gl, self._meshes[name]
        content = [(gl.buffer(mesh.positions), "3f", "position")]
        content.append((self._places[name], "3f/i", "place"))
        indices = gl.buffer(mesh.triangles)
        layers = {"translucent" if mesh.translucent else "opaque": mesh.layers}
        for drawn_in, count in (layers | ({"shadows": 0} if mesh.casts_shadow else {})).items():
            program = self._program(mesh.bones, count)
            self._draws[drawn_in][name] = gl.vertex_array(program, content, indices)

    def _compile(self, bones, layers):
        """The shaders for a mesh. With no layers, they draw only its shadow."""
        defined = {"BONES": bones, "LAYERS": layers, "SHADOW": int(not layers)}
        head = "#version 330\n" + "".join(f"#define {k} {v}\n" for k, v in defined.items())
        program = self._gl.program(head + _VERTEX, head + _FRAGMENT)
        if layers:
            program["shadows"] = 1
        self._programs.append(program)
        return program
