#!/usr/bin/env python3
"""Times `tilerast grid` and PDAL's `writers.gdal` from LAS and LAZ to GeoTIFF, and checks that their cells agree.

    micromamba create -n geo -c conda-forge pdal gdal numpy
    cargo build --release
    micromamba run -n geo python benches/pdal.py

Both get the same bounds, which spares PDAL a grid that grows, and both write tiled, deflated f64. Needs Linux or macOS.
"""

from __future__ import annotations

import argparse
import json
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from commands import apart, run, summary
from workloads import BINARY

WEST, SOUTH, SIDE = 500_000.0, 5_400_000.0, 1400
CELL = 1.0
SCALE = 0.01
POINTS_PER_LINE = 5000
# Point format number, LAS minor version, and the place of the GPS time, which ends a record.
FORMATS = [(1, 2, 20), (6, 4, 22)]


def las_header(count: int, number: int, minor: int, record_size: int) -> bytes:
    size = 375 if minor == 4 else 227
    header = bytearray(size)
    struct.pack_into("<4s2xH16xBB", header, 0, b"LASF", 16 if minor == 4 else 0, 1, minor)
    struct.pack_into("<HIIBHI", header, 94, size, size, 0, number, record_size, 0 if minor == 4 else count)
    box = (WEST + SIDE, WEST, SOUTH + SIDE, SOUTH, 400.0, 200.0)
    struct.pack_into("<12d", header, 131, SCALE, SCALE, SCALE, WEST, SOUTH, 0.0, *box)
    if minor == 4:
        struct.pack_into("<Q", header, 247, count)
    return bytes(header)


def write_survey(path: Path, count: int, number: int, minor: int, time_at: int) -> None:
    """Hills and woods, in the order of a scanner that sweeps back and forth."""
    names, types = ["x", "y", "z", "intensity", "returns", "class", "time"], ["<i4"] * 3 + ["<u2", "u1", "u1", "<f8"]
    offsets = [0, 4, 8, 12, 14, 16 if minor == 4 else 15, time_at]
    record = np.dtype({"names": names, "formats": types, "offsets": offsets})
    random = np.random.default_rng(1)
    with path.open("wb") as file:
        file.write(las_header(count, number, minor, record.itemsize))
        for first in range(0, count, 1_000_000):
            index = np.arange(first, min(first + 1_000_000, count))
            line, step = np.divmod(index, POINTS_PER_LINE)
            step = np.where(line % 2 == 0, step, POINTS_PER_LINE - 1 - step)
            x = (step + random.random(index.size)) * SIDE / POINTS_PER_LINE
            y = (line + random.random(index.size)) * SIDE / -(-count // POINTS_PER_LINE)
            is_tree = (np.sin(x / 37) * np.sin(y / 53) > 0.3) & (random.random(index.size) < 0.7)
            z = 300 + 40 * np.sin(x / 210) * np.cos(y / 170) + random.random(index.size) * np.where(is_tree, 25, 0.1)
            points = np.zeros(index.size, record)
            points["x"], points["y"], points["z"] = x / SCALE, y / SCALE, z / SCALE
            points["intensity"] = random.integers(80, 200, index.size)
            points["returns"] = 0x11 if minor == 4 else 0x09
            points["class"] = np.where(is_tree, 5, 2)
            points["time"] = 300_000 + index * 2e-6
            file.write(points.tobytes())


def cells(raster: Path) -> bytes:
    raw = raster.with_suffix(".raw")
    subprocess.run(["gdal_translate", "-q", "-of", "ENVI", "-ot", "Float64", raster, raw], check=True)
    return raw.read_bytes()


def compare(tilerast: str, survey: Path, label: str, runs: int) -> None:
    ours, theirs, pipeline = (survey.with_name(name) for name in ("tilerast.tif", "pdal.tif", "pipeline.json"))
    writer = {
        "type": "writers.gdal",
        "filename": str(theirs),
        "resolution": CELL,
        "binmode": True,
        "output_type": "max",
        "origin_x": WEST,
        "origin_y": SOUTH,
        "width": SIDE,
        "height": SIDE,
        "gdalopts": "TILED=YES,COMPRESS=DEFLATE,ZLEVEL=1",
    }
    pipeline.write_text(json.dumps([str(survey), writer]))
    bounds = f"{WEST},{SOUTH},{WEST + SIDE},{SOUTH + SIDE}"
    commands = [
        [tilerast, "grid", str(survey), "--cell", str(CELL), "--bounds", bounds, "-o", str(ours)],
        ["pdal", "pipeline", "--stream", str(pipeline)],
    ]
    # The two take turns, so that a change in the machine's load falls on both.
    rounds = [[run(command) for command in commands] for _ in range(runs)]
    us, them = (summary([timings[side] for timings in rounds]) for side in (0, 1))
    if cells(ours) != cells(theirs):
        sys.exit(f"{label}: the cells differ")
    print(
        f"| {label} | {us.seconds:.2f} s | {us.megabytes:.0f} MB | {them.seconds:.2f} s | {them.megabytes:.0f} MB "
        f"| {them.seconds / us.seconds:.1f}x |",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--binary", default=str(BINARY))
    parser.add_argument("--points", type=int, default=20_000_000)
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()
    print("| input | tilerast | peak memory | PDAL | peak memory | speed-up |\n|---|---|---|---|---|---|", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        las, laz = Path(folder, "survey.las"), Path(folder, "survey.laz")
        for number, minor, time_at in FORMATS:
            apart(write_survey, las, arguments.points, number, minor, time_at)
            subprocess.run(["pdal", "translate", las, laz, "--writers.las.forward=all"], check=True)
            compare(arguments.binary, las, f"LAS 1.{minor}, format {number}", arguments.runs)
            compare(arguments.binary, laz, f"LAZ 1.{minor}, format {number}", arguments.runs)


if __name__ == "__main__":
    main()
