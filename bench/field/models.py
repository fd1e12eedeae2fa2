"""The model matrices of cusk's gallery. Grids have Dirichlet walls, and the last axis fastest."""

import itertools

import numpy as np

from backend import Array, Matrix, xp
from system import assemble, unit_hash

Offset = tuple[int, ...]
FACES: list[Offset] = [(-1, 0, 0), (1, 0, 0), (0, -1, 0), (0, 1, 0), (0, 0, -1), (0, 0, 1)]


def grid_points(n: int) -> Array:
    axes = xp.meshgrid(*[xp.arange(float(n))] * 3, indexing="ij")
    return xp.stack([axis.ravel() for axis in axes], 1)


def shifted(n: int, offset: Offset) -> tuple[tuple[slice, ...], tuple[slice, ...]]:
    """The grid points that have a neighbour at `offset`, and those neighbours."""
    here = tuple(slice(max(0, -o), n - max(0, o)) for o in offset)
    there = tuple(slice(max(0, o), n - max(0, -o)) for o in offset)
    return here, there


def stencil(n: int, weights: dict[Offset, float]) -> Matrix:
    dim = len(next(iter(weights)))
    ids = xp.arange(n**dim, dtype=xp.int32).reshape((n,) * dim)
    triplets = []
    for offset, w in weights.items():
        here, there = shifted(n, offset)
        triplets.append((xp.full(ids[here].shape, float(w)), ids[here], ids[there]))
    return assemble(n**dim, triplets)


def aniso5(n: int, eps: float = 1e-3) -> Matrix:
    return stencil(n, {(0, 0): 2 + 2 * eps, (-1, 0): -1, (1, 0): -1, (0, -1): -eps, (0, 1): -eps})


def poisson5(n: int) -> Matrix:
    return aniso5(n, 1.0)


def poisson7(n: int) -> Matrix:
    return stencil(n, {(0, 0, 0): 6, **dict.fromkeys(FACES, -1)})


def poisson27(n: int) -> Matrix:
    return stencil(n, {o: -1 if any(o) else 26 for o in itertools.product((-1, 0, 1), repeat=3)})


def convdiff7(n: int) -> Matrix:
    """Upwind convection-diffusion, cell Peclet numbers (1, 0.5, 0.25): not symmetric."""
    upwind: dict[Offset, float] = {(-1, 0, 0): -2, (0, -1, 0): -1.5, (0, 0, -1): -1.25}
    return stencil(n, {(0, 0, 0): 7.75, **dict.fromkeys(FACES, -1), **upwind})


def jumps7(n: int) -> Matrix:
    """Finite volumes; the conductivity jumps from 1e-2 to 1e2 between blocks of 10^3 cells."""
    ids = xp.arange(n**3, dtype=xp.int32).reshape(n, n, n)
    c = xp.arange(n) // 10
    block = (c[:, None, None] * 1000 + c[None, :, None]) * 1000 + c[None, None, :]
    k = 10.0 ** (4 * unit_hash(block) - 2) * (1 + 0.5 * unit_hash(ids))
    diagonal, triplets = xp.zeros_like(k), []
    for face in FACES:
        here, there = shifted(n, face)
        flux = 2 * k
        flux[here] = 2 * k[here] * k[there] / (k[here] + k[there])
        diagonal += flux
        triplets.append((-flux[here], ids[here], ids[there]))
    return assemble(n**3, [*triplets, (diagonal, ids, ids)])


def fem15(n: int) -> Matrix:
    """P1 Laplacian on jittered tetrahedra, with n^3 unknowns shuffled within runs of 4096."""
    m = n + 2
    nodes = xp.arange(m**3).reshape(m, m, m)
    points = grid_points(m) + 0.3 * (unit_hash(xp.arange(3 * m**3)).reshape(-1, 3) - 0.5)
    rows = xp.arange(n**3)
    number = xp.full((m, m, m), -1)
    number[1:-1, 1:-1, 1:-1] = xp.argsort(rows // 4096 + unit_hash(rows)).reshape(n, n, n)
    total = None
    for path in itertools.permutations((m * m, m, 1)):
        tets = nodes[:-1, :-1, :-1].reshape(-1, 1) + xp.asarray(np.cumsum((0, *path)))
        e = [points[tets[:, k]] - points[tets[:, 0]] for k in (1, 2, 3)]
        normals = [xp.cross(e[1], e[2]), xp.cross(e[2], e[0]), xp.cross(e[0], e[1])]
        scale = 6 * abs((e[0] * normals[0]).sum(1))
        normals.insert(0, -sum(normals))
        dof, triplets = number.ravel()[tets], []
        for a, b in itertools.product(range(4), repeat=2):
            free = (dof[:, a] >= 0) & (dof[:, b] >= 0)
            value = (normals[a] * normals[b]).sum(1) / scale
            triplets.append((value[free], dof[free, a], dof[free, b]))
        part = assemble(n**3, triplets)
        total = part if total is None else total + part
    return total


def elasticity(n: int, poisson_ratio: float = 0.3) -> Matrix:
    """Trilinear unit cubes with E = 1: n^3 free nodes, clamped before the first layer."""
    lam = poisson_ratio / ((1 + poisson_ratio) * (1 - 2 * poisson_ratio))
    mu = 0.5 / (1 + poisson_ratio)
    corners = np.array(list(itertools.product((0, 1), repeat=3)))
    ke = np.zeros((8, 3, 8, 3))
    for q in itertools.product((0.5 - 12**-0.5, 0.5 + 12**-0.5), repeat=3):
        shape = np.where(corners, q, 1 - np.array(q))
        g = (2 * corners - 1) * shape.prod(1, keepdims=True) / shape
        outer = np.einsum("ai,bj->aibj", g, g)
        ke += (lam * outer + mu * outer.transpose(0, 3, 2, 1)) / 8
        ke += mu * np.einsum("ab,ij->aibj", g @ g.T, np.eye(3)) / 8
    node = xp.arange(-n * n, n**3, dtype=xp.int32).reshape(n + 1, n, n)
    at = [node[i : n + i, j : n - 1 + j, k : n - 1 + k].ravel() for i, j, k in corners]
    triplets = []
    for a, b in itertools.product(range(8), repeat=2):
        free = (at[a] >= 0) & (at[b] >= 0)
        row, col = 3 * at[a][free], 3 * at[b][free]
        for i, j in itertools.product(range(3), repeat=2):
            triplets.append((xp.full(row.shape, ke[a, i, b, j]), row + i, col + j))
    return assemble(3 * n**3, triplets)
