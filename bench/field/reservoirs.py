"""Finite-volume systems of a reservoir in the manner of SPE 10."""

import numpy as np

from backend import Array, xp
from system import System, assemble, unit_hash

Shape = tuple[int, ...]


def porous_medium(shape: Shape, seed: int) -> tuple[Array, ...]:
    """Flat cells, permeability over eight decades, channels in the lower layers.

    Returns each cell's distance from the injector, each face's two cells and transmissibility,
    and each cell's well index.
    """
    ids = xp.arange(np.prod(shape)).reshape(shape)

    def smooth_noise(offset: int, lengths: tuple[float, ...]) -> Array:
        k = xp.meshgrid(
            *[xp.fft.fftfreq(n) * length for n, length in zip(shape, lengths, strict=True)],
            indexing="ij",
        )
        noise = xp.fft.ifftn(
            xp.fft.fftn(unit_hash(ids + offset * 10**8) - 0.5) / (1 + 40 * sum(c * c for c in k))
        ).real
        return noise / noise.std()

    z, y, x = xp.meshgrid(*map(xp.arange, shape), indexing="ij")
    sand = (z < 0.4 * shape[0]) | (abs(smooth_noise(seed, (0.5, 30, 6))) < 0.45)
    k = 10 ** (xp.where(sand, 1.8, -1.0) + 0.8 * smooth_noise(seed + 1, (0.3, 8, 4)))
    faces = []
    for axis, conductance in enumerate((k * xp.where(sand, 0.3, 1e-3) * 100, k * 4, k)):
        here, there = (
            tuple(s if a == axis else slice(None) for a in range(3))
            for s in (slice(-1), slice(1, None))
        )
        faces.append(
            (
                ids[here].ravel(),
                ids[there].ravel(),
                (2 / (1 / conductance[here] + 1 / conductance[there])).ravel(),
            )
        )
    producers = ((x == 0) | (x == shape[2] - 1)) & ((y == 0) | (y == shape[1] - 1))
    injector = (x == shape[2] // 2) & (y == shape[1] // 2)
    distance = xp.hypot(x / shape[2] - 0.5, y / shape[1] - 0.5)
    return (
        distance.ravel(),
        *map(xp.concatenate, zip(*faces, strict=True)),
        (k * (injector * 1.0 - producers)).ravel(),
    )


def grid(level: int) -> Shape:
    return tuple(n * 2**level // 4 for n in (85, 220, 60))


def pressure(shape: Shape, seed: int = 1) -> System:
    """Incompressible flow, held only by five wells."""
    _, i, j, t, wells = porous_medium(shape, seed)
    cells = xp.arange(len(wells))
    triplets = [(t, i, i), (t, j, j), (-t, i, j), (-t, j, i), (abs(wells), cells, cells)]
    return System(assemble(len(wells), triplets), wells)


def two_phases(shape: Shape, seed: int = 1) -> System:
    """A Newton step of fully implicit water flooding.

    A cell's rows are water and oil, and its columns the pressure in Pa and the saturation.
    """
    distance, i, j, t, wells = porous_medium(shape, seed)
    cells, p = xp.arange(len(wells)), 3e7 - 1e7 * distance
    s = 0.05 + 0.9 / (1 + xp.exp(30 * (distance - 0.25)))
    t, drop, storage, triplets = t * 1e-7, p[i] - p[j], 3.0, []
    up = xp.where(drop >= 0, i, j)
    for row, (share, sign, viscosity) in enumerate(((s, 1, 0.3), (1 - s, -1, 3.0))):
        mobility, slope = share**2 / viscosity, 2 * sign * share / viscosity
        flux, carried = t * mobility[up], t * slope[up] * drop
        a, b, c = 2 * i + row, 2 * j + row, 2 * cells + row
        triplets += [(flux, a, 2 * i), (-flux, a, 2 * j), (flux, b, 2 * j), (-flux, b, 2 * i)]
        triplets += [
            (side * carried * (up == k), r, 2 * k + 1)
            for k in (i, j)
            for side, r in ((1, a), (-1, b))
        ]
        triplets += [(storage * 1e-9 * share + 1e-7 * abs(wells) * mobility, c, 2 * cells)]
        triplets += [(storage * sign + 0.1 * (wells < 0) * abs(wells) * slope, c, 2 * cells + 1)]
    a = assemble(2 * len(wells), triplets)
    b = xp.stack([xp.where(wells > 0, wells, wells * s), xp.minimum(wells, 0) * (1 - s)], 1).ravel()
    return System(a, b, 1e-6, {"fields": xp.arange(len(b)) % 2})
