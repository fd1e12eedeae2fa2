"""Finite-element systems as engineers' codes assemble them. The wall x = 0 is the fixed one."""

import numpy as np

from backend import Array, sp, xp
from elements import (
    convection,
    fix,
    gather,
    gradient_products,
    load,
    mass,
    nodal_hints,
    reference_element,
    stiffness,
)
from mesh import FIRST, SECOND, Mesh
from system import System, assemble, csr


def swirl(points: Array) -> Array:
    """A flow along x that also turns about that axis."""
    y, z = ((points[:, k] - points[:, k].min()) / xp.ptp(points[:, k]) * np.pi for k in (1, 2))
    return xp.stack(
        [xp.sin(y) * xp.sin(z), 0.3 * xp.sin(y) * xp.cos(z), -0.3 * xp.cos(y) * xp.sin(z)], 1
    )


def conduction(mesh: Mesh, degree: int) -> System:
    """Two materials, 100 to 1, in slabs along x."""
    (points, nodes), centres = mesh.nodes(degree), mesh.geometry[2]
    k = xp.where(xp.sin(15 * centres[:, 0]) > 0, 1.0, 100.0)
    a = gather(stiffness(mesh, degree) * k[:, None, None], nodes)
    return System(
        *fix(a, load(mesh, degree), points[:, 0] < 1e-9), 1e-6, nodal_hints(mesh, degree, 1)
    )


def solid(mesh: Mesh, degree: int, poisson_ratio: float = 0.3) -> System:
    """Steel in SI units, under its own weight; a node's three unknowns are neighbours."""
    mu = 2.1e11 / (2 + 2 * poisson_ratio)
    lam = 2 * mu * poisson_ratio / (1 - 2 * poisson_ratio)
    (points, nodes), p = mesh.nodes(degree), gradient_products(mesh, degree)
    k = (
        lam * p
        + mu * p.swapaxes(3, 4)
        + mu * xp.trace(p, axis1=3, axis2=4)[..., None, None] * xp.eye(3)
    )
    a = gather(k.swapaxes(2, 3), (3 * nodes[:, :, None] + xp.arange(3)).reshape(len(nodes), -1))
    b = xp.outer(load(mesh, degree), xp.asarray([0, 0, -7.7e4])).ravel()
    return System(*fix(a, b, xp.repeat(points[:, 0] < 1e-9, 3)), 1e-6, nodal_hints(mesh, degree, 3))


def flow(mesh: Mesh, viscosity: float, wind: float) -> System:
    """Taylor-Hood elements: all of u, then v, w and p. Inflow at x = 0, and a free outflow."""
    (points, nodes), (g, volume, centres) = mesh.nodes(2), mesh.geometry
    f = viscosity * stiffness(mesh, 2)
    f = gather(f + convection(mesh, 2, wind * swirl(centres)) if wind else f, nodes).tocoo()
    (w, lam, _, slope), n = reference_element(2), len(points)
    weights, parts = xp.einsum("q,qp,qak->kpa", w, lam, slope).reshape(4, -1), []
    for i in range(3):
        d = gather(-(g[:, :, i] * volume[:, None]) @ weights, mesh.tets, nodes).tocoo()
        parts += [
            (f.data, f.row + i * n, f.col + i * n),
            (d.data, d.row + 3 * n, d.col + i * n),
            (d.data, d.col + i * n, d.row + 3 * n),
        ]
    size, (corners, edges) = 3 * n + len(mesh.points), mesh.surface
    parts.append((xp.zeros(size - 3 * n), xp.arange(3 * n, size), xp.arange(3 * n, size)))
    wall = points[corners, 0].min(1) < points[:, 0].max() - 1e-9
    held = xp.zeros(n, bool)
    held[corners[wall]] = held[edges[wall] + len(mesh.points)] = True
    fixed, inflow = (
        xp.concatenate([held, held, held, xp.zeros(len(mesh.points), bool)]),
        xp.zeros(size),
    )
    inflow[:n] = swirl(points)[:, 0] * (points[:, 0] < 1e-9)
    a = assemble(size, parts)
    fixed |= abs(a) @ (1.0 - fixed) == 0  # a pressure in a corner may meet no free velocity
    hints = {
        "fields": xp.minimum(xp.arange(size) // n, 3),
        "pressure_mass": gather(mass(mesh, 1) / viscosity, mesh.tets),
    }
    return System(*fix(a, xp.zeros(size), fixed, inflow), 1e-8, hints)


def eddy_currents(mesh: Mesh) -> System:
    """Edge elements for curl(curl A / mu) + sigma A: iron and a conductor in barely lossy air."""
    (g, volume, centres), edges = mesh.geometry, mesh.edges
    curls, dots = 2 * xp.cross(g[:, FIRST], g[:, SECOND]), g @ g.swapaxes(1, 2)
    m = xp.asarray((1 + np.eye(4)) / 20)

    def term(i: list[int], j: list[int], p: list[int], q: list[int]) -> Array:
        return m[i][:, p] * dots[:, j][:, :, q]

    masses = term(FIRST, SECOND, FIRST, SECOND) - term(FIRST, SECOND, SECOND, FIRST)
    masses += term(SECOND, FIRST, SECOND, FIRST) - term(SECOND, FIRST, FIRST, SECOND)
    core = (abs(centres[:, 1:] - 0.2) < 0.1).all(1)
    iron, conductor = (
        core & (abs(centres[:, 0] - 0.9) < 0.2),
        core & (abs(centres[:, 0] - 1.7) < 0.25),
    )
    reluctance, sigma = xp.where(iron, 1e-3, 1.0), xp.where(conductor, 1e4, 1e-2)
    k = reluctance[:, None, None] * (curls @ curls.swapaxes(1, 2)) + sigma[:, None, None] * masses
    current = xp.cross(centres - 0.2, xp.asarray([1.0, 0, 0])) * (conductor * volume)[:, None]
    b = xp.bincount(
        mesh.tet_edges.ravel(), ((g[:, SECOND] - g[:, FIRST]) * current[:, None]).sum(2).ravel() / 4
    )
    fixed = xp.zeros(len(edges), bool)
    fixed[mesh.surface[1]] = True
    gradient = csr(
        xp.tile(xp.asarray([-1.0, 1]), len(edges)),
        xp.arange(edges.size) // 2,
        edges,
        (len(edges), len(mesh.points)),
    )
    hints = {"gradient": gradient, "coordinates": mesh.points}
    return System(*fix(gather(k * volume[:, None, None], mesh.tet_edges), b, fixed), 1e-8, hints)


def acoustics(mesh: Mesh, wavenumber: float) -> System:
    """Helmholtz's equation with absorbing walls, driven at x = 0: complex and indefinite."""
    corners = mesh.surface[0]
    p = mesh.points[corners]
    area = xp.linalg.norm(xp.cross(p[:, 1] - p[:, 0], p[:, 2] - p[:, 0]), axis=1) / 2
    walls = xp.bincount(corners.ravel(), xp.repeat(area / 3, 3), len(mesh.points))
    a = gather(stiffness(mesh, 1) - wavenumber**2 * mass(mesh, 1) + 0j, mesh.tets) - sp.diags(
        1j * wavenumber * walls
    )
    return System(
        a.tocsr(),
        walls * (mesh.points[:, 0] < 1e-9) + 0j,
        1e-8,
        {"mass": gather(wavenumber**2 * mass(mesh, 1), mesh.tets)},
    )


def advection(mesh: Mesh, diffusivity: float) -> System:
    """Streamline-upwind elements."""
    g, volume, centres = mesh.geometry
    wind = swirl(centres)
    along = (g * wind[:, None, :]).sum(2)
    tau = 1 / xp.hypot(abs(along).sum(1), 12 * diffusivity * (g * g).sum((1, 2)) / 2)
    upwind = (tau * volume)[:, None, None] * along[:, :, None] * along[:, None, :]
    a = gather(diffusivity * stiffness(mesh, 1) + convection(mesh, 1, wind) + upwind, mesh.tets)
    return System(*fix(a, load(mesh, 1), mesh.points[:, 0] < 1e-9))
