"""Block preconditioners on hypre's cycle, for the flows and the waterflood, as an expert would
compose them. Making hypre's own form of a block is not timed."""

import time
from collections.abc import Callable
from contextlib import ExitStack

import numpy as np

from backend import Array, Matrix, sp, to_host, xp
from hypre_settings import Configuration
from hypre_solver import TOLERANCE_MARGIN, Hypre
from system import System, csr
from timing import Run, median_run, milliseconds, residual_over_tolerance

Operator = Callable[[Array], Array]
MakeCycle = Callable[[Matrix], Operator]
RESTART = 80


def fgmres(system: System, m: Operator, x: Array, seconds: float) -> int:
    """From x = 0, with two passes of classical Gram-Schmidt. Returns the iterations."""
    a, b, deadline = system.a, system.b, time.perf_counter() + seconds
    goal = TOLERANCE_MARGIN * system.rtol * float(xp.linalg.norm(b))
    basis, images = xp.empty((RESTART + 1, len(b))), xp.empty((RESTART, len(b)))
    iterations, r = 0, b
    while (norm := float(xp.linalg.norm(r))) > goal and time.perf_counter() < deadline:
        basis[0] = r / norm
        triangle, rotations = np.zeros((RESTART + 1, RESTART)), np.eye(RESTART + 1)
        for j in range(RESTART):
            images[j] = m(basis[j])
            w, known = a @ images[j], basis[: j + 1]
            w -= (first := known @ w) @ known
            w -= (second := known @ w) @ known
            length = xp.sqrt(w @ w)
            basis[j + 1] = w / length
            column = to_host(xp.concatenate([first + second, length[None]]))
            triangle[: j + 2, j] = rotations[: j + 2, : j + 2] @ column
            cosine, sine = triangle[j : j + 2, j] / np.hypot(*triangle[j : j + 2, j])
            givens = np.array([[cosine, sine], [-sine, cosine]])
            triangle[j : j + 2, j] = givens @ triangle[j : j + 2, j]
            rotations[j : j + 2] = givens @ rotations[j : j + 2]
            iterations += 1
            if abs(rotations[j + 1, 0]) * norm <= goal:
                break
        weights = np.linalg.solve(triangle[: j + 1, : j + 1], norm * rotations[: j + 1, 0])
        x += xp.asarray(weights) @ images[: j + 1]
        r = b - a @ x
    return iterations


def block_triangular(a: Matrix, system: System, cycle: MakeCycle, has_mass: bool) -> Operator:
    is_pressure = system.hints["fields"] == system.hints["fields"].max()
    u, p = xp.flatnonzero(~is_pressure), xp.flatnonzero(is_pressure)
    top = a[u]
    f, gradient = top[:, u].tocsr(), top[:, p].tocsr()
    velocity, pinned = cycle(f), a.diagonal()[p]
    if has_mass:
        schur = system.hints["pressure_mass"].diagonal()
    else:
        divergence = a[p][:, u].tocsr()
        schur = divergence.multiply(divergence) @ (1 / f.diagonal())
    weights = 1 / xp.where(pinned != 0, pinned, -schur)

    def apply(r: Array) -> Array:
        z = xp.empty_like(r)
        z[p] = pressure = weights * r[p]
        z[u] = velocity(r[u] - gradient @ pressure)
        return z

    return apply


def cpr(a: Matrix, cycle: MakeCycle, sweeps: int = 4) -> Operator:
    """For cells of a pressure and a saturation, with quasi-IMPES weights and block Jacobi."""
    pp, ss = a.diagonal()[::2], a.diagonal()[1::2]
    ps, sw = a.diagonal(1)[::2], a.diagonal(-1)[::2]
    unknowns = xp.arange(a.shape[0], dtype=xp.int32)

    def pairs_in_rows(values: Array, columns: Array) -> Matrix:
        starts = xp.arange(0, values.size + 1, 2, dtype=xp.int32)
        return sp.csr_matrix((values.ravel(), columns.ravel(), starts))

    adjugates = xp.stack([ss, -ps, -sw, pp], 1)
    inverse = pairs_in_rows(
        adjugates / (pp * ss - ps * sw)[:, None], xp.repeat(unknowns.reshape(-1, 2), 2, 0)
    )
    weights = pairs_in_rows(adjugates[:, :2] / (abs(ss) + abs(ps))[:, None], unknowns)
    pressure = cycle((weights @ a)[:, unknowns[::2]].tocsr())

    def apply(r: Array) -> Array:
        z = xp.zeros_like(r)
        z[::2] = pressure(weights @ r)
        for _ in range(sweeps):
            z += inverse @ (r - a @ z)
        return z

    return apply


def measure_blocks(
    hypre: Hypre, system: System, configuration: Configuration, seconds: float
) -> Run:
    hypre.call("SetSpGemmUseVendor", 0)
    entries = system.a.tocoo()
    kept = entries.data != 0
    a = csr(entries.data[kept], entries.row[kept], entries.col[kept], entries.shape)

    def run() -> Run:
        x, made, iterations, untimed = xp.zeros_like(system.b), [], [], []
        with ExitStack() as handles:

            def cycle(block: Matrix) -> Operator:
                r, z, operands = xp.zeros(block.shape[0]), xp.zeros(block.shape[0]), []

                def convert() -> None:
                    block.sum_duplicates()
                    operands.append(hypre.matrix(block, handles))
                    operands.extend(hypre.vector(v, handles) for v in (r, z))

                untimed.append(milliseconds(convert))
                amg = hypre.boomer_amg(configuration, handles)
                hypre.call("BoomerAMGSetup", amg, *operands)

                def apply(v: Array) -> Array:
                    r[:] = v
                    hypre.call("ParVectorSetConstantValues", operands[2], 0.0)
                    hypre.call("BoomerAMGSolve", amg, *operands)
                    return z

                return apply

            def set_up() -> None:
                if "CPR" in configuration.choices:
                    made.append(cpr(a, cycle))
                else:
                    has_mass = "pressure mass" in configuration.choices
                    made.append(block_triangular(a, system, cycle, has_mass))

            setup_ms = milliseconds(set_up) - sum(untimed)
            solve_ms = milliseconds(lambda: iterations.append(fgmres(system, made[0], x, seconds)))
        residual = residual_over_tolerance(system, x)
        return Run(setup_ms, solve_ms, iterations[0], str(configuration), residual)

    return median_run(run)
