"""Makes the field suite's three coarse meshes with Netgen (pip install netgen-mesher)."""

import argparse
from pathlib import Path
from typing import Any

import numpy as np
from netgen.occ import Box, Cylinder, OCCGeometry, X, Y, Z


def bracket() -> tuple[Any, float]:
    """An angle bracket with a rib and four bolt holes, which grade the mesh."""
    body = (
        Box((0, 0, 0), (0.12, 0.6, 0.9))
        + Box((0, 0, 0), (1.2, 0.6, 0.1))
        + Box((0, 0.26, 0), (0.6, 0.34, 0.4))
    )
    for y in (0.13, 0.47):
        body -= Cylinder((-1, y, 0.7), X, r=0.05, h=2) + Cylinder((1, y, -1), Z, r=0.06, h=2)
    return body, 0.036


def girder() -> tuple[Any, float]:
    """A channel section with lightening holes, 100 times as long as its walls are thick."""
    body = Box((0, 0, 0), (2, 0.25, 0.4)) - Box((-1, 0.02, 0.02), (3, 1, 0.38))
    for x in (0.5, 1.0, 1.5):
        body -= Cylinder((x, -1, 0.2), Y, r=0.1, h=1.1)
    return body, 0.028


def channel() -> tuple[Any, float]:
    """A duct around a cylinder, with the proportions of Schaefer and Turek's 3-D benchmark."""
    cylinder = Cylinder((0.5, 0.2, -1), Z, r=0.05, h=2)
    cylinder.faces.maxh = 0.018
    return Box((0, 0, 0), (2.5, 0.41, 0.41)) - cylinder, 0.047


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    for shape in (bracket, girder, channel):
        body, element_size = shape()
        mesh = OCCGeometry(body).GenerateMesh(maxh=element_size)
        points, tets = mesh.Coordinates(), mesh.Elements3D().NumPy()["nodes"][:, :4] - 1
        np.savez_compressed(folder / shape.__name__, points=points, tets=tets.astype(np.int32))
        print(f"{shape.__name__}: {len(points)} points, {len(tets)} tetrahedra")


if __name__ == "__main__":
    main()
