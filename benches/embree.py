#!/usr/bin/env python3
"""Times Embree, as Open3D's RaycastingScene, beside our CPU back end on the same cores.

    apt-get install libegl1 libgl1 libusb-1.0-0 && pip install open3d numpy
    cargo build --release
    python benches/embree.py stanford-bunny.obj

Both give ids, depth and barycentrics in arrays. `frame` sees a finished scene through a new camera. `deform` starts
from new vertices, for which Embree builds its scene anew. Embree's rays are made before the clock starts.
"""

from __future__ import annotations

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np
import open3d
from workloads import BINARY, HEIGHT, WIDTH, Mesh, median_ms

FOCAL = 1.4 * HEIGHT
DISTANCE = 3.2
# We snap vertices to a grid and Embree does not, so a few pixels on the outline may differ.
COVERAGE_TOLERANCE = 0.001


def read_mesh(path: Path) -> Mesh:
    """The mesh, centred on its box, scaled to reach 1, turned upright and placed in front of the camera."""
    mesh = open3d.io.read_triangle_mesh(str(path))
    positions, faces = np.asarray(mesh.vertices), np.asarray(mesh.triangles)
    if len(faces) == 0:
        sys.exit(f"{path} holds no triangles that Open3D can read")
    centred = positions - (positions.min(axis=0) + positions.max(axis=0)) / 2
    placed = centred / np.abs(centred).max() * [1, -1, -1] + [0, 0, DISTANCE]
    return placed.astype(np.float32), faces.astype(np.uint32)


def subdivided(mesh: Mesh) -> Mesh:
    """Each triangle split into four at the middles of its edges, which neighbours share."""
    positions, faces = mesh
    ends = np.sort(np.stack([faces, np.roll(faces, -1, axis=1)], axis=-1).reshape(-1, 2), axis=1)
    edges, edge_numbers = np.unique(ends, axis=0, return_inverse=True)
    (a, b, c), (ab, bc, ca) = faces.T, len(positions) + edge_numbers.reshape(-1, 3).T
    quarters = np.stack([a, ab, ca, ab, b, bc, ca, bc, c, ab, bc, ca], axis=-1).reshape(-1, 3)
    return np.concatenate([positions, positions[edges].mean(axis=1)]), quarters.astype(np.uint32)


def pixel_rays() -> Any:
    """A ray from the origin through the centre of each pixel. Its z is 1, so the distance to a hit is the depth."""
    rows, columns = np.indices((HEIGHT, WIDTH)) + 0.5
    rays = np.zeros((HEIGHT, WIDTH, 6), np.float32)
    rays[..., 3], rays[..., 4], rays[..., 5] = (columns - WIDTH / 2) / FOCAL, (rows - HEIGHT / 2) / FOCAL, 1
    return open3d.core.Tensor(rays)


def time_embree(mesh: Mesh, runs: int) -> tuple[dict[str, float], int]:
    """The median time of each workload, and the number of pixels that the mesh covers."""
    rays = pixel_rays()
    positions, faces = (open3d.core.Tensor(array) for array in mesh)

    def new_scene() -> Any:
        scene = open3d.t.geometry.RaycastingScene()
        scene.add_triangles(positions, faces)
        return scene

    # The first cast builds the hierarchy.
    finished = new_scene()
    covered = int(np.isfinite(finished.cast_rays(rays)["t_hit"].numpy()).sum())
    frame = median_ms(lambda: finished.cast_rays(rays), runs)
    deform = median_ms(lambda: new_scene().cast_rays(rays), runs)
    return {"frame": frame, "deform": deform}, covered


def time_ours(binary: Path, path: Path, subdivisions: int, runs: int) -> list[dict[str, Any]]:
    """What `tilerast bench` measures for `frame` and `deform`, in that order."""
    command = [str(binary), "bench", "frame", "deform", "--mesh", str(path), "--subdivide", str(subdivisions)]
    command += ["--barycentrics", "--backend", "cpu", "--runs", str(runs), "--json"]
    measured: list[dict[str, Any]] = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    return measured


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("mesh", type=Path)
    parser.add_argument("--subdivide", type=int, nargs="+", default=[0, 2], metavar="TIMES")
    parser.add_argument("--binary", type=Path, default=BINARY)
    parser.add_argument("--runs", type=int, default=11)
    arguments = parser.parse_args()

    print(f"Open3D {open3d.__version__}, {os.cpu_count()} cores")
    titles = f"{'Embree ms':>10} {'tilerast ms':>12} {'ratio':>7} {'covered: theirs':>16} {'ours':>8}"
    print(f"{'workload':<8} {'triangles':>10} {titles}")
    agree = True
    for subdivisions in arguments.subdivide:
        mesh = read_mesh(arguments.mesh)
        for _ in range(subdivisions):
            mesh = subdivided(mesh)
        theirs, covered = time_embree(mesh, arguments.runs)
        ours = time_ours(arguments.binary, arguments.mesh, subdivisions, arguments.runs)
        for (name, their_ms), measured in zip(theirs.items(), ours, strict=True):
            times = f"{their_ms:>10.2f} {measured['median_ms']:>12.2f} {their_ms / measured['median_ms']:>7.1f}"
            print(f"{name:<8} {len(mesh[1]):>10} {times} {covered:>16} {measured['covered']:>8}")
            agree &= abs(measured["covered"] - covered) <= COVERAGE_TOLERANCE * covered
    if not agree:
        sys.exit("the two do not cover the same pixels, so their times cannot be compared")


if __name__ == "__main__":
    main()
