#!/usr/bin/env python3
"""Times each command from file to file, at a usual size and at ten times that.

    pip install numpy
    cargo build --release
    python benches/files.py

The inputs are generated in a temporary folder, take up to 2 GB there, and are read from the page cache.
"""

from __future__ import annotations

import argparse
import tempfile
from pathlib import Path

import numpy as np
from commands import apart, run, summary
from workloads import BINARY, hashed, sheets, unit

PLY_HEADER = """ply
format binary_little_endian 1.0
element vertex {}
property float x
property float y
property float z
element face {}
property list uchar uint vertex_indices
end_header
"""
COMMANDS = {
    "render": ["-o", "{}/out.png"],
    "info": [],
    "grid": ["--cell", "0.001", "-o", "{}/out.tif"],
    "select": ["--rect", "0.25,0.25,0.75,0.75", "-o", "{}/out.npy"],
}


def write_mesh(path: Path, triangles: int) -> None:
    positions, indices = sheets(2, 500, triangles // 2000)
    vertices, faces = positions.reshape(-1, 3), indices.reshape(-1, 3)
    with path.open("wb") as file:
        if path.suffix == ".obj":
            np.savetxt(file, vertices, "v %.6f %.6f %.6f")
            np.savetxt(file, faces + 1, "f %d %d %d")
        else:
            records = np.empty(len(faces), [("count", "u1"), ("corners", "<u4", 3)])
            records["count"], records["corners"] = 3, faces
            file.write(PLY_HEADER.format(len(vertices), len(faces)).encode() + vertices.tobytes() + records.tobytes())


def write_cloud(path: Path, points: int) -> None:
    with path.open("wb") as file:
        for first in range(0, points, 1_000_000):
            index = np.arange(4 * first, 4 * (first + 1_000_000), dtype=np.uint32).reshape(-1, 4)
            words = unit(index).astype(np.float32).view(np.uint32)
            words[:, 3] = hashed(index[:, 3])
            file.write(words.tobytes())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--binary", default=str(BINARY))
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()

    inputs = [
        ("OBJ", "mesh.obj", write_mesh, 1_000_000, ["render", "info"]),
        ("binary PLY", "mesh.ply", write_mesh, 1_000_000, ["render", "info"]),
        ("raw points", "cloud.bin", write_cloud, 10_000_000, list(COMMANDS)),
    ]
    print(
        "| input | command | primitives | time | peak memory | ten times as many | peak memory |\n" + "|---" * 7 + "|"
    )
    for label, name, write, usual, commands in inputs:
        cells = dict.fromkeys(commands, "")
        for count in (usual, 10 * usual):
            with tempfile.TemporaryDirectory() as folder:
                apart(write, Path(folder, name), count)
                for command in commands:
                    options = [option.format(folder) for option in COMMANDS[command]]
                    line = [arguments.binary, command, str(Path(folder, name)), *options]
                    timing = summary([run(line) for _ in range(arguments.runs)])
                    cells[command] += f" {timing.seconds:.2f} s | {timing.megabytes:.0f} MB |"
        for command in commands:
            print(f"| {label} | `{command}` | {usual:,} |{cells[command]}", flush=True)


if __name__ == "__main__":
    main()
