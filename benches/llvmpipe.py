#!/usr/bin/env python3
"""Times Mesa's llvmpipe, through OpenGL, beside our CPU back end on the same cores.

    apt-get install libegl1 libgl1 libgl1-mesa-dri && pip install moderngl numpy
    cargo build --release
    python benches/llvmpipe.py

Both clear and fill an id buffer and a depth buffer from geometry that is already in place, and read nothing back.
"""

from __future__ import annotations

import argparse
import os
import statistics
import sys
from collections.abc import Callable
from pathlib import Path

import moderngl
import numpy as np
from workloads import BINARY, HEIGHT, WIDTH, Mesh, median_ms, ours, sheets, soup

WORKLOADS: dict[str, Callable[[], Mesh]] = {
    "soup-64": lambda: soup(64, 1000),
    "soup-10k": lambda: soup(10_000, 200),
    "soup-1m": lambda: soup(1_000_000, 16),
    "sheets-100k": lambda: sheets(4, 150, 84),
    "sheets-2m": lambda: sheets(4, 672, 378),
}
VERTEX_SHADER = """#version 330
in vec3 position;
void main() { gl_Position = vec4(2.0 * position - 1.0, 1.0); }
"""
FRAGMENT_SHADER = """#version 330
out uint id;
void main() { id = uint(gl_PrimitiveID) + 1u; }
"""


def time_llvmpipe(context: moderngl.Context, mesh: Mesh, runs: int) -> tuple[float, int]:
    """The median time of a frame, and the number of pixels that it covers."""
    positions, indices = (context.buffer(array.tobytes()) for array in mesh)
    program = context.program(vertex_shader=VERTEX_SHADER, fragment_shader=FRAGMENT_SHADER)
    triangles = context.vertex_array(program, [(positions, "3f", "position")], indices)
    ids = context.texture((WIDTH, HEIGHT), 1, dtype="u4")
    target = context.framebuffer(ids, context.depth_texture((WIDTH, HEIGHT)))
    target.use()
    context.enable(moderngl.DEPTH_TEST)

    def frame() -> None:
        target.clear()
        triangles.render()
        context.finish()

    return median_ms(frame, runs), int(np.count_nonzero(np.frombuffer(ids.read(), np.uint32)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--binary", type=Path, default=BINARY)
    parser.add_argument("--runs", type=int, default=11)
    arguments = parser.parse_args()

    os.environ.update(LIBGL_ALWAYS_SOFTWARE="1", GALLIUM_DRIVER="llvmpipe")
    settings: dict[str, object] = {"backend": "egl"}
    context = moderngl.create_context(standalone=True, require=330, **settings)  # type: ignore[arg-type]
    if "llvmpipe" not in context.info["GL_RENDERER"]:
        sys.exit(f"OpenGL is {context.info['GL_RENDERER']}, and not llvmpipe")
    print(f"{context.info['GL_RENDERER']}, {context.info['GL_VERSION']}, {os.cpu_count()} cores")
    print(f"{'workload':<12} {'llvmpipe ms':>12} {'tilerast ms':>12} {'ratio':>7} {'covered: theirs':>16} {'ours':>8}")
    ratios = []
    for name, generate in WORKLOADS.items():
        theirs, covered = time_llvmpipe(context, generate(), arguments.runs)
        measured = ours(arguments.binary, name, arguments.runs)
        ratios.append(theirs / measured["median_ms"])
        times = f"{theirs:>12.2f} {measured['median_ms']:>12.2f} {ratios[-1]:>7.1f}"
        print(f"{name:<12} {times} {covered:>16} {measured['covered']:>8}")
    print(f"geometric mean: {statistics.geometric_mean(ratios):.1f}")


if __name__ == "__main__":
    main()
