"""Saves a system as A.npz, b.npy and a file for each hint, and prints how to solve it."""

import argparse
import shlex
from pathlib import Path

import numpy as np
import scipy.sparse

from backend import Array, Matrix, sp, to_host
from catalogue import generate, select


def save(folder: Path, name: str, value: Array | Matrix) -> str:
    if sp.issparse(value):
        path = folder / f"{name}.npz"
        scipy.sparse.save_npz(path, to_host(value), compressed=False)
    else:
        path = folder / f"{name}.npy"
        np.save(path, to_host(value))
    return str(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("system", metavar="system[:level]", help="level 0 suits a CPU")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--meshes", type=Path, metavar="DIR", help="as make_meshes.py writes it")
    arguments = parser.parse_args()
    try:
        case, *others = select(arguments.system, arguments.meshes)
    except ValueError as error:
        parser.error(str(error))
    if others:
        parser.error("name one system, not a group")

    system, folder = generate(case, arguments.meshes), arguments.folder
    folder.mkdir(parents=True, exist_ok=True)
    command = ["cusk", "solve", save(folder, "A", system.a), "--rhs", save(folder, "b", system.b)]
    command += ["--rtol", str(system.rtol)]
    for name, hint in system.hints.items():
        command += ["--hint", f"{name}={save(folder, name, hint)}"]
    print(shlex.join(command))


if __name__ == "__main__":
    main()
