#!/usr/bin/env python3
"""Times datashader's `max` beside our CPU back end on `points-20m`, on the same cores.

    pip install datashader
    cargo build --release
    python benches/datashader_max.py

Both start from points in ordinary memory with nothing prepared. Datashader is given the ranges, which spares it a pass,
and is timed on pandas and, where dask is installed, on all cores. We also keep each winner's id.
"""

from __future__ import annotations

import argparse
import importlib.util
import os
from functools import partial
from pathlib import Path

import datashader
import numpy as np
import pandas as pd
from workloads import BINARY, HEIGHT, WIDTH, hashed, median_ms, ours, unit

POINTS = 20_000_000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--binary", type=Path, default=BINARY)
    parser.add_argument("--runs", type=int, default=11)
    arguments = parser.parse_args()

    first = 4 * np.arange(POINTS)
    x, y = (unit(first + axis).astype(np.float32) for axis in range(2))
    tables = {"pandas": pd.DataFrame({"x": x, "y": y, "value": hashed((first + 3).astype(np.uint32))})}
    if importlib.util.find_spec("dask"):
        import dask.dataframe

        tables["dask"] = dask.dataframe.from_pandas(tables["pandas"], npartitions=os.cpu_count()).persist()

    canvas = datashader.Canvas(WIDTH, HEIGHT, x_range=(0, 1), y_range=(0, 1))
    measured = ours(arguments.binary, "points-20m", arguments.runs)
    print(f"tilerast, {measured['device']}: {measured['median_ms']:.1f} ms, {measured['covered']} pixels covered")
    for name, table in tables.items():
        highest = partial(canvas.points, table, "x", "y", datashader.max("value"))
        theirs, covered = median_ms(highest, arguments.runs), int(highest().notnull().sum())
        ratio = theirs / measured["median_ms"]
        print(f"datashader {datashader.__version__} on {name}: {theirs:.1f} ms ({ratio:.1f}x), {covered} covered")


if __name__ == "__main__":
    main()
