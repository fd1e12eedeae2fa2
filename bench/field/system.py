"""A linear system, and what its generators share."""

from dataclasses import dataclass, field

from backend import Array, Matrix, sp, xp


@dataclass
class System:
    """A has sorted 32-bit indices. Hints are what a simulation has at hand, by cusk's names."""

    a: Matrix
    b: Array
    rtol: float = 1e-8
    hints: dict[str, Array | Matrix] = field(default_factory=dict)


def unit_hash(i: Array) -> Array:
    """SplitMix64 of i + 1, as a double in [0, 1)."""
    u = xp.uint64
    z = (i.astype(u) + u(1)) * u(0x9E3779B97F4A7C15)
    z = (z ^ (z >> u(30))) * u(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> u(27))) * u(0x94D049BB133111EB)
    return ((z ^ (z >> u(31))) >> u(11)).astype(xp.float64) / 2.0**53


def csr(values: Array, rows: Array, cols: Array, shape: tuple[int, int]) -> Matrix:
    a = sp.coo_matrix(
        (values.ravel(), (rows.ravel().astype(xp.int32), cols.ravel().astype(xp.int32))),
        shape=shape,
    ).tocsr()
    a.sum_duplicates()
    return a


def assemble(size: int, triplets: list[tuple[Array, Array, Array]]) -> Matrix:
    """Sums (values, rows, columns) into a square matrix."""
    values, rows, cols = (xp.concatenate([t[k].ravel() for t in triplets]) for k in range(3))
    return csr(values, rows, cols, (size, size))
