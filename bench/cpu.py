"""Times the default solve on the CPU beside PyAMG and SciPy, and at ten times the size."""

import argparse
import json
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyamg
import scipy.sparse
import scipy.sparse.linalg

RTOL = 1e-8
RUNS = 9
# Each system, at its usual size and with ten times the rows.
SYSTEMS = {"poisson7": (64, 138), "fem15": (48, 104)}


class Run(NamedTuple):
    x: Any
    ms: float
    iterations: int
    peak_mib: float = 0


class System:
    """A gallery system and a random b, in memory and in files."""

    def __init__(self, cusk: Path, name: str, n: int, folder: Path) -> None:
        self.name = f"{name}({n})"
        self.cusk, self.folder = cusk.resolve(), folder
        folder.mkdir()
        self.call("convert", f"gallery:{name}:{n}", "A.h5")
        self.call("convert", "A.h5", "A.npz")
        self.a = scipy.sparse.load_npz(folder / "A.npz")
        self.b = np.random.default_rng(0).random(self.a.shape[0])
        np.save(folder / "b.npy", self.b)

    def call(self, *arguments: str) -> dict[str, Any]:
        command = ["time", "-f", "%M", "-o", "peak", str(self.cusk), *arguments]
        output = subprocess.check_output([*command, "--json", "--device", "cpu"], cwd=self.folder)
        return dict(json.loads(output), peak_mib=int((self.folder / "peak").read_text()) / 1024)

    def by_cusk(self) -> Run:
        report = self.call("solve", "A.h5", "--rhs", "b.npy", "--out", "x.npy")
        ms = report["setup_ms"] + report["solve_ms"]
        return Run(np.load(self.folder / "x.npy"), ms, report["iterations"], report["peak_mib"])

    def by_pyamg(self) -> Run:
        steps: list[Any] = []
        start = time.perf_counter()
        levels = pyamg.smoothed_aggregation_solver(self.a)
        x = levels.solve(self.b, tol=RTOL, accel="cg", callback=steps.append)
        return Run(x, 1e3 * (time.perf_counter() - start), len(steps))

    def by_scipy(self) -> Run:
        steps: list[Any] = []
        start = time.perf_counter()
        x, _ = scipy.sparse.linalg.cg(self.a, self.b, rtol=RTOL, callback=steps.append)
        return Run(x, 1e3 * (time.perf_counter() - start), len(steps))

    def checked(self, solve: Callable[["System"], Run]) -> Run:
        run = solve(self)
        residual = np.linalg.norm(self.b - self.a @ run.x) / np.linalg.norm(self.b)
        if not residual <= RTOL:
            raise SystemExit(f"{solve.__name__} left a residual of {residual} on {self.name}")
        return run._replace(x=None)


def medians(*work: tuple[System, Callable[[System], Run]]) -> list[Run]:
    """They take turns, so that a slow spell of the machine meets them all."""
    rounds = [[system.checked(solve) for system, solve in work] for _ in range(1 + RUNS)][1:]
    return [sorted(runs, key=lambda run: run.ms)[RUNS // 2] for runs in zip(*rounds, strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cusk", type=Path, help="the program, such as build/release/bin/cusk")
    cusk = parser.parse_args().cusk

    print(f"PyAMG {pyamg.__version__}, SciPy {scipy.__version__}. In brackets, the iterations.\n")
    print("| system | cusk | PyAMG | ratio | SciPy's CG | ratio |\n" + "|---" * 6 + "|")
    growth = ["| system | rows | iterations | time | peak memory |", "|---" * 5 + "|"]
    for name, sizes in SYSTEMS.items():
        with tempfile.TemporaryDirectory() as folder:
            usual, large = (System(cusk, name, n, Path(folder) / str(n)) for n in sizes)
            own, *peers, grown = medians(
                (usual, System.by_cusk),
                (usual, System.by_pyamg),
                (usual, System.by_scipy),
                (large, System.by_cusk),
            )
        cells = [f"{peer.ms:.0f} ({peer.iterations}) | {peer.ms / own.ms:.2f}x" for peer in peers]
        print(f"| {usual.name} | {own.ms:.0f} ({own.iterations}) | {' | '.join(cells)} |")
        growth.append(
            f"| {large.name} | {large.b.size / usual.b.size:.1f}x | {grown.iterations} | "
            f"{grown.ms / own.ms:.1f}x | {grown.peak_mib / own.peak_mib:.1f}x |"
        )
    print("", *growth, sep="\n")


if __name__ == "__main__":
    main()
