"""Tetrahedral meshes, and their uniform refinement."""

import itertools
from functools import cached_property
from pathlib import Path

import numpy as np

from backend import Array, xp

# The corners at the ends of a tetrahedron's six edges.
PAIRS = list(itertools.combinations(range(4), 2))
FIRST, SECOND = [i for i, _ in PAIRS], [j for _, j in PAIRS]


def z_order(points: Array) -> Array:
    """The order along a space-filling curve, as codes that care for locality number nodes."""
    cell = ((points - points.min(0)) / xp.ptp(points, 0).max() * (2**20 - 1)).astype(xp.int64)
    return xp.argsort(
        sum(
            (cell[:, axis] >> bit & 1) << (3 * bit + axis) for bit in range(20) for axis in range(3)
        )
    )


class Mesh:
    """Tetrahedra whose corners ascend, so that each edge has one direction."""

    def __init__(self, points: Array, tets: Array) -> None:
        order = z_order(points)
        tets = xp.sort(xp.argsort(order)[tets], 1)
        self.points, self.tets = points[order], tets[xp.argsort(tets[:, 0])]
        keys, number = xp.unique(
            self.tets[:, FIRST] * len(points) + self.tets[:, SECOND], return_inverse=True
        )
        self.edges, self.tet_edges = (
            xp.stack([keys // len(points), keys % len(points)], 1),
            number.reshape(-1, 6),
        )

    @staticmethod
    def load(path: Path, level: int) -> "Mesh":
        """Each level has eight times the elements of the one before."""
        stored = np.load(path)
        mesh = Mesh(xp.asarray(stored["points"]), xp.asarray(stored["tets"]).astype(xp.int64))
        for _ in range(level):
            mesh = mesh.refined()
        return mesh

    def nodes(self, degree: int) -> tuple[Array, Array]:
        """The nodes' coordinates and each element's nodes: corners, then the middles of edges."""
        if degree == 1:
            return self.points, self.tets
        middles = self.points[self.edges].mean(1)
        return xp.concatenate([self.points, middles]), xp.concatenate(
            [self.tets, self.tet_edges + len(self.points)], 1
        )

    def refined(self) -> "Mesh":
        """Four corners are cut off, and what is left is split along its shortest diagonal."""
        points, n = self.nodes(2)
        tets = [n[:, corner] for corner in ([0, 4, 5, 6], [1, 4, 7, 8], [2, 5, 7, 9], [3, 6, 8, 9])]
        rings = {(4, 9): [5, 6, 8, 7], (5, 8): [4, 6, 9, 7], (6, 7): [4, 5, 9, 8]}
        shortest = xp.stack(
            [((points[n[:, i]] - points[n[:, j]]) ** 2).sum(1) for i, j in rings]
        ).argmin(0)
        for k, (diagonal, ring) in enumerate(rings.items()):
            tets += [n[shortest == k][:, [*diagonal, ring[i], ring[i - 1]]] for i in range(4)]
        return Mesh(points, xp.concatenate(tets))

    @cached_property
    def geometry(self) -> tuple[Array, Array, Array]:
        """The gradients of the four barycentric coordinates, the volumes and the centres."""
        corners = self.points[self.tets]
        e = [corners[:, k] - corners[:, 0] for k in (1, 2, 3)]
        normals = [xp.cross(e[1], e[2]), xp.cross(e[2], e[0]), xp.cross(e[0], e[1])]
        det = (e[0] * normals[0]).sum(1)
        return (
            xp.stack([-sum(normals), *normals], 1) / det[:, None, None],
            abs(det) / 6,
            corners.mean(1),
        )

    @cached_property
    def surface(self) -> tuple[Array, Array]:
        """The corners and the edges of each outer triangle."""
        sides = list(itertools.combinations(range(4), 3))
        corners = xp.concatenate([self.tets[:, list(s)] for s in sides])
        edges = xp.concatenate(
            [
                self.tet_edges[:, [PAIRS.index(p) for p in itertools.combinations(s, 2)]]
                for s in sides
            ]
        )
        _, at, count = xp.unique(
            edges[:, 0] * len(self.points) + corners[:, 2], return_index=True, return_counts=True
        )
        return corners[at[count == 1]], edges[at[count == 1]]
