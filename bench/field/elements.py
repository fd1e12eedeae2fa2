"""Linear and quadratic Lagrange elements: their matrices, assembly and boundary conditions."""

import numpy as np

from backend import Array, Matrix, xp
from mesh import FIRST, SECOND, Mesh
from system import csr


def reference_element(degree: int) -> list[Array]:
    """Quadrature weights; at their points, barycentric coordinates, shape functions and slopes."""
    x, w = np.polynomial.legendre.leggauss(5)
    u, v, t = (g.ravel() for g in np.meshgrid(*[(x + 1) / 2] * 3, indexing="ij"))
    weight = np.einsum("i,j,k->ijk", w, w, w).ravel() * (1 - u) ** 2 * (1 - v)
    lam, eye = (
        np.stack([u, v * (1 - u), t * (1 - u) * (1 - v), (1 - t) * (1 - u) * (1 - v)], 1),
        np.eye(4),
    )
    value, slope = lam, np.tile(eye, (len(u), 1, 1))
    if degree == 2:
        value = np.concatenate([lam * (2 * lam - 1), 4 * lam[:, FIRST] * lam[:, SECOND]], 1)
        on_edges = 4 * (lam[:, FIRST, None] * eye[SECOND] + lam[:, SECOND, None] * eye[FIRST])
        slope = np.concatenate([(4 * lam - 1)[:, :, None] * eye, on_edges], 1)
    return [xp.asarray(a) for a in (weight / weight.sum(), lam, value, slope)]


def gather(blocks: Array, rows: Array, cols: Array | None = None) -> Matrix:
    """Sums the elements' matrices."""
    cols = rows if cols is None else cols
    rows, cols = xp.broadcast_arrays(rows[:, :, None], cols[:, None, :])
    return csr(blocks, rows, cols, (int(rows.max()) + 1, int(cols.max()) + 1))


def fix(a: Matrix, b: Array, fixed: Array, values: Array | float = 0.0) -> tuple[Matrix, Array]:
    """Dirichlet conditions as identity rows. Cleared entries stay stored, as in most codes."""
    c, given = a.tocoo(), xp.where(fixed, values, 0.0)
    data = xp.where(fixed[c.row] | fixed[c.col], c.row == c.col, c.data)
    return csr(data, c.row, c.col, a.shape), xp.where(fixed, given, b - a @ given)


def gradient_products(mesh: Mesh, degree: int) -> Array:
    """[element, a, b, i, j]: the integral of a's derivative along i times b's along j."""
    (w, _, _, slope), (g, volume, _) = reference_element(degree), mesh.geometry
    pairs = xp.einsum("q,qak,qbl->abkl", w, slope, slope).reshape(-1, 16)
    outer = (g[:, :, None, :, None] * g[:, None, :, None, :]).reshape(-1, 16, 9) * volume[
        :, None, None
    ]
    return xp.matmul(pairs, outer).reshape(-1, slope.shape[1], slope.shape[1], 3, 3)


def stiffness(mesh: Mesh, degree: int) -> Array:
    return xp.trace(gradient_products(mesh, degree), axis1=3, axis2=4)


def mass(mesh: Mesh, degree: int) -> Array:
    w, _, value, _ = reference_element(degree)
    return mesh.geometry[1][:, None, None] * xp.einsum("q,qa,qb->ab", w, value, value)


def convection(mesh: Mesh, degree: int, wind: Array) -> Array:
    (w, _, value, slope), (g, volume, _) = reference_element(degree), mesh.geometry
    along = (g * wind[:, None, :]).sum(2) * volume[:, None]
    return (along @ xp.einsum("q,qa,qbk->kab", w, value, slope).reshape(4, -1)).reshape(
        -1, value.shape[1], value.shape[1]
    )


def load(mesh: Mesh, degree: int) -> Array:
    return xp.bincount(mesh.nodes(degree)[1].ravel(), mass(mesh, degree).sum(2).ravel())


def nodal_hints(mesh: Mesh, degree: int, unknowns: int) -> dict[str, Array | Matrix]:
    """The nodes' coordinates and, for quadratic elements, the interpolation from linear ones."""
    points, corners, k = mesh.nodes(degree)[0], xp.arange(len(mesh.points)), xp.arange(unknowns)
    if degree == 1:
        return {"coordinates": points}
    ends = xp.concatenate([xp.stack([corners, corners], 1), mesh.edges])[:, :, None] * unknowns + k
    rows = xp.broadcast_to(xp.arange(len(points))[:, None, None] * unknowns + k, ends.shape)
    shape = len(points) * unknowns, len(corners) * unknowns
    return {"coordinates": points, "prolongator": csr(xp.full(ends.shape, 0.5), rows, ends, shape)}
