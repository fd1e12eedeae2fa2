"""How a solve is timed and checked, whichever library does it."""

import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass, replace

from backend import Array, synchronize, xp
from system import System

RUNS = 3
# A residual near the tolerance depends on the order in which the product is summed.
RESIDUAL_SLACK = 1.1


class NoAnswer(Exception):
    """A solve failed, ran out of time, or left too large a residual."""


@dataclass(frozen=True)
class Run:
    setup_ms: float
    solve_ms: float
    iterations: int
    method: str
    residual: float  # Recomputed, as a multiple of the tolerance.
    peak_memory: float | None = None  # Beyond A, b and x, as a multiple of A's bytes.
    update_ms: float | None = None  # To new values in the same pattern.

    @property
    def total_ms(self) -> float:
        return self.setup_ms + self.solve_ms

    def __str__(self) -> str:
        return f"{self.setup_ms:,.1f} + {self.solve_ms:,.1f} ({self.iterations:,})"


def milliseconds(work: Callable[[], object]) -> float:
    synchronize()
    start = time.perf_counter()
    work()
    synchronize()
    return 1e3 * (time.perf_counter() - start)


def residual_over_tolerance(system: System, x: Array) -> float:
    return float(xp.linalg.norm(system.b - system.a @ x) / xp.linalg.norm(system.b)) / system.rtol


def checked(run: Run) -> Run:
    if not run.residual <= RESIDUAL_SLACK:
        raise NoAnswer(f"{run} by {run.method} left {run.residual:.3g} times the tolerance")
    return run


def median_run(solve: Callable[[], Run]) -> Run:
    """The median set-up and the median solve, after a warm-up. Every run is checked."""
    runs = [checked(solve()) for _ in range(1 + RUNS)][1:]
    return replace(
        sorted(runs, key=lambda run: run.solve_ms)[RUNS // 2],
        setup_ms=statistics.median(run.setup_ms for run in runs),
        update_ms=runs[0].update_ms and statistics.median(run.update_ms or 0 for run in runs),
    )
