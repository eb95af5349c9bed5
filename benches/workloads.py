"""What the scripts that time peers share: the workloads in NumPy, a stopwatch, and our own figures."""

from __future__ import annotations

import json
import statistics
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

WIDTH, HEIGHT = 1920, 1080
BINARY = Path(__file__).resolve().parent.parent / "target" / "release" / "tilerast"

Mesh = tuple[NDArray[np.float32], NDArray[np.uint32]]


def hashed(index: NDArray[np.uint32]) -> NDArray[np.uint32]:
    state = index * np.uint32(747796405) + np.uint32(2891336453)
    word = ((state >> ((state >> 28) + 4)) ^ state) * np.uint32(277803737)
    return np.asarray((word >> 22) ^ word, dtype=np.uint32)


def unit(index: NDArray[Any]) -> NDArray[np.float64]:
    return (hashed(index.astype(np.uint32)) >> 8).astype(np.float64) / (1 << 24)


def soup(count: int, size: float) -> Mesh:
    base = 16 * np.arange(count)[:, None]
    own = base + 3 + 3 * np.arange(3)
    x = unit(base) + size * (unit(own) - 0.5) / WIDTH
    y = unit(base + 1) + size * (unit(own + 1) - 0.5) / HEIGHT
    z = 0.1 + 0.8 * unit(base + 2) + 0.05 * (unit(own + 2) - 0.5)
    return np.stack([x, y, z], axis=-1).astype(np.float32), np.arange(3 * count, dtype=np.uint32)


def sheets(layers: int, nx: int, ny: int) -> Mesh:
    layer, j, i = np.indices((layers, ny + 1, nx + 1))
    vertex = (layer * (ny + 1) + j) * (nx + 1) + i
    x = (i + 0.4 * (unit(2 * vertex) - 0.5)) / nx
    y = (j + 0.4 * (unit(2 * vertex + 1) - 0.5)) / ny
    z = 0.5 + 0.4 * np.sin(9 * x + 2.4 * layer) * np.cos(7 * y + 1.7 * layer)
    corners = vertex[:, :-1, :-1, None] + np.array([0, 1, nx + 1, 1, nx + 2, nx + 1])
    return np.stack([x, y, z], axis=-1).astype(np.float32), corners.astype(np.uint32)


def median_ms(work: Callable[[], object], runs: int) -> float:
    """The median time of `work`, after two runs that are not timed."""
    times = []
    for _ in range(runs + 2):
        started = time.perf_counter()
        work()
        times.append(1e3 * (time.perf_counter() - started))
    return statistics.median(times[2:])


def ours(binary: Path, workload: str, runs: int) -> dict[str, Any]:
    """What `tilerast bench` measures for a workload on the CPU."""
    command = [str(binary), "bench", workload, "--backend", "cpu", "--runs", str(runs), "--json"]
    measured: dict[str, Any] = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)[0]
    return measured
