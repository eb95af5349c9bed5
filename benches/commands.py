"""The time and the peak memory of whole commands, on Linux or macOS."""

from __future__ import annotations

import multiprocessing
import os
import statistics
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass


@dataclass
class Timing:
    seconds: float
    megabytes: float


def run(command: list[str]) -> Timing:
    start = time.perf_counter()
    quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
    _, status, usage = os.wait4(os.posix_spawnp(command[0], command, os.environ, file_actions=quiet), 0)
    seconds = time.perf_counter() - start
    if status != 0:
        sys.exit(f"failed: {' '.join(command)}")
    return Timing(seconds, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024))


def summary(timings: list[Timing]) -> Timing:
    return Timing(statistics.median(t.seconds for t in timings), max(t.megabytes for t in timings))


def apart(work: Callable[..., None], *arguments: object) -> None:
    """Runs `work` in a process of its own. A child's peak memory starts from its parent's, which must stay small."""
    worker = multiprocessing.Process(target=work, args=arguments)
    worker.start()
    worker.join()
    if worker.exitcode != 0:
        sys.exit(f"failed: {work.__name__}")
