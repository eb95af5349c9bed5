#!/usr/bin/env python3
"""Draws the chart of docs/performance.md from what `tilerast bench --json` prints.

pip install matplotlib
tilerast bench soup-64 soup-10k soup-1m sheets-100k sheets-2m sheets-16m sheets-128m --json > times.json
python benches/chart.py times.json docs/images/triangles.svg
"""

from __future__ import annotations

import argparse
import json
import statistics
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

# nvdiffrast's CudaRaster on an H100 80GB.
CUDARASTER_MS = {
    "soup-64": 0.166,
    "soup-10k": 0.374,
    "soup-1m": 1.328,
    "sheets-100k": 0.274,
    "sheets-2m": 1.854,
    "sheets-16m": 10.533,
    "sheets-128m": 61.2,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("times", type=Path)
    parser.add_argument("chart", type=Path)
    arguments = parser.parse_args()

    measured = [row for row in json.loads(arguments.times.read_text()) if row["workload"] in CUDARASTER_MS]
    ours = [row["median_ms"] for row in measured]
    theirs = [CUDARASTER_MS[row["workload"]] for row in measured]
    ratios = [their / our for their, our in zip(theirs, ours, strict=True)]

    matplotlib.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "tilerast"})
    figure = Figure(figsize=(8, 3.8), layout="constrained")
    axes = figure.subplots()
    rows = range(len(measured))
    axes.hlines(rows, ours, theirs, color="#c8c8c8", zorder=1)
    axes.scatter(ours, rows, color="#0072b2", label="tilerast")
    axes.scatter(theirs, rows, color="#d55e00", marker="s", label="CudaRaster")
    for row, their, ratio in zip(rows, theirs, ratios, strict=True):
        axes.text(1.15 * their, row, f"{ratio:.1f}\N{MULTIPLICATION SIGN}", va="center")
    axes.set_yticks(rows, [row["workload"] for row in measured])
    axes.invert_yaxis()
    axes.set(xscale="log", xlim=(0.06, 150), xlabel="median time of a 1080p frame (ms)", title=measured[0]["device"])
    axes.xaxis.set_major_formatter("{x:g}")
    axes.legend(loc="upper right")
    figure.savefig(arguments.chart, metadata={"Date": None})
    print(f"geometric mean: {statistics.geometric_mean(ratios):.2f}")


if __name__ == "__main__":
    main()
