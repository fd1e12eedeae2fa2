"""The systems by name, with the sizes at which they are timed."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import models
from backend import Matrix, sp, xp
from mesh import Mesh
from physics import acoustics, advection, conduction, eddy_currents, flow, solid
from reservoirs import grid, pressure, two_phases
from system import System, unit_hash

# The usual level, the coarse mesh, and the system on that mesh at a level.
ON_MESHES: dict[str, tuple[int, str, Callable[[Mesh, int], System]]] = {
    "heat": (3, "bracket", lambda mesh, _: conduction(mesh, 1)),
    "heat_p2": (2, "bracket", lambda mesh, _: conduction(mesh, 2)),
    "transport": (3, "channel", lambda mesh, _: advection(mesh, 1e-4)),
    "bracket": (2, "bracket", lambda mesh, _: solid(mesh, 1)),
    "bracket_p2": (1, "bracket", lambda mesh, _: solid(mesh, 2)),
    "girder_p2": (1, "girder", lambda mesh, _: solid(mesh, 2)),
    "stokes": (1, "channel", lambda mesh, _: flow(mesh, 1.0, 0)),
    "oseen": (1, "channel", lambda mesh, _: flow(mesh, 5e-3, 1.0)),
    "eddy": (2, "channel", lambda mesh, _: eddy_currents(mesh)),
    "duct": (2, "channel", lambda mesh, level: acoustics(mesh, 10.0 * 2**level)),
}
ON_GRIDS = {"reservoir": (2, pressure), "waterflood": (2, two_phases)}
# A model's level is the number of points along its grid's edge.
MODELS: dict[str, tuple[int, Callable[[int], Matrix]]] = {
    "poisson7": (256, models.poisson7),
    "poisson27": (160, models.poisson27),
    "poisson5": (4096, models.poisson5),
    "aniso5": (2048, models.aniso5),
    "jumps7": (200, models.jumps7),
    "fem15": (160, models.fem15),
    "elasticity": (72, models.elasticity),
    "convdiff7": (200, models.convdiff7),
}
TABLES: list[Mapping[str, tuple[Any, ...]]] = [ON_MESHES, ON_GRIDS, MODELS]
LEVELS = {name: row[0] for table in TABLES for name, row in table.items()}
GROUPS = {
    "field": "heat heat_p2 reservoir transport bracket bracket_p2 girder_p2 duct".split(),
    "coupled": "stokes oseen waterflood eddy".split(),
    "models": list(MODELS),
}


class Case(NamedTuple):
    name: str
    level: int

    def __str__(self) -> str:
        return f"{self.name}:{self.level}"


def select(text: str, meshes: Path | None) -> list[Case]:
    """Reads "name" or "name:level", where the name is a system's or a group's."""
    word, colon, level = text.partition(":")
    if word not in GROUPS and word not in LEVELS:
        raise ValueError(f"{word} is none of {', '.join([*GROUPS, *LEVELS])}")
    if colon and not level.isdecimal():
        raise ValueError(f"the level in {text} must be a whole number")
    names = GROUPS.get(word, [word])
    for name in names:
        if name in ON_MESHES:
            mesh_file(name, meshes)
    return [Case(name, int(level or LEVELS[name])) for name in names]


def mesh_file(name: str, meshes: Path | None) -> Path:
    file = f"{ON_MESHES[name][1]}.npz"
    if meshes is None or not (meshes / file).is_file():
        raise ValueError(f"{name} needs --meshes, a folder with {file} from make_meshes.py")
    return meshes / file


def generate(case: Case, meshes: Path | None) -> System:
    name, level = case
    if name in ON_MESHES:
        system = ON_MESHES[name][2](Mesh.load(mesh_file(name, meshes), level), level)
    elif name in ON_GRIDS:
        system = ON_GRIDS[name][1](grid(level))
    else:
        a = MODELS[name][1](level)
        hints = {"coordinates": models.grid_points(level)} if name == "elasticity" else {}
        system = System(a, unit_hash(xp.arange(a.shape[0])), hints=hints)
    for matrix in filter(sp.issparse, [system.a, *system.hints.values()]):
        matrix.sum_duplicates()
        matrix.indptr = matrix.indptr.astype(xp.int32, copy=False)
        matrix.indices = matrix.indices.astype(xp.int32, copy=False)
    return system
