"""Runs cusk-mpi as a user would: program.py BIN MPIEXEC FLAG."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

try:
    import h5py
    import numpy as np
    import scipy.io
    import scipy.sparse
except ImportError as missing:
    print(f"SKIPPED: {missing}")
    sys.exit(77)

BIN = Path(sys.argv[1]).resolve()
MATRICES = Path(os.environ.get("CUSK_TEST_DATA", "")).resolve() / "matrices"


def solve(ranks, *arguments, status=0, messages=1):
    command = [*sys.argv[2:], str(ranks), BIN / "cusk-mpi", "solve", "--json", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, timeout=200, check=False)
    assert done.returncode == status, done
    assert done.stderr.count("cusk: ") == (messages if status else 0), done.stderr
    return json.loads(done.stdout)


def convert(source, target):
    subprocess.run([BIN / "cusk", "convert", source, target], check=True)


def check_files_and_options():
    convert("gallery:elasticity:6", "A.h5")
    convert("A.h5", "A.npz")
    a = scipy.sparse.load_npz("A.npz")
    b = np.random.default_rng(1).random((a.shape[0], 2))
    np.save("b.npy", b)
    np.save("row.npy", b[:, :1].T)
    np.save("nodes.npy", np.indices((6, 6, 6)).reshape(3, -1).T.astype(float))

    amg = ("--precond", "amg", "--coordinates", "nodes.npy")
    report = solve(3, "A.h5", "--rhs", "b.npy", "--out", "x.h5", "--plot", "r.svg", *amg)
    assert (report["ranks"], report["nnz"], report["levels"][0]["ranks"]) == (3, a.nnz, 3)
    with h5py.File("x.h5") as file:
        assert np.linalg.norm(a @ file["x"][...] - b) <= 1e-8 * np.linalg.norm(b)
    assert Path("r.svg").stat().st_size > 0
    again = solve(2, "A.h5", "--rhs", "b.npy", "--guess", "x.h5", "--method", "cg")
    assert again["iterations"] == 0

    solve(4, "A.h5", "--rhs", "row.npy", "--single", "--rtol", "1e-3", "--out", "x.mtx")
    assert np.linalg.norm(a @ scipy.io.mmread("x.mtx") - b[:, :1]) <= 2e-3 * np.linalg.norm(b[:, 0])


def check_hints():
    np.save("fields.npy", np.arange(648) % 3)
    amg = ("A.h5", "--precond", "amg")
    hinted = solve(3, *amg, "--hint", "coordinates=nodes.npy", "--hint", "mass=A.h5")
    assert hinted["unused_options"] == ["mass"]
    assert hinted["iterations"] == solve(3, *amg, "--coordinates", "nodes.npy")["iterations"]
    split = solve(3, "A.h5", "--precond", "field-split", "--hint", "fields=fields.npy")
    assert (split["status"], len(split["nested"])) == ("converged", 3)
    assert "the hint nodes" in solve(2, "A.h5", "--hint", "nodes=nodes.npy", status=2)["reason"]


def check_that_the_output_keeps_the_rest():
    with h5py.File("run.h5", "w") as file:
        file["other"], file["x"] = [1, 2], [3]
    solve(3, "gallery:poisson5:4", "--out", "run.h5")
    np.save("nan.npy", np.full(16, np.nan))
    solve(2, "gallery:poisson5:4", "--rhs", "nan.npy", "--out", "run.h5", status=1, messages=2)
    with h5py.File("run.h5") as file:
        assert list(file["other"]) == [1, 2]
        np.testing.assert_allclose(file["x"][[0, 5, 15]], [5 / 6, 5 / 3, 5 / 6])


def check_failures():
    assert solve(2, "gallery:poisson5:40", "--maxiter", "2", status=1)["iterations"] == 2
    assert "cusk convert" in solve(2, "A.npz", status=2)["reason"]
    assert "replace an input" in solve(3, "A.h5", "--out", "A.h5:data", status=2)["reason"]
    assert "cusk-mpi --help" in solve(2, "A.h5", "--nonsense", status=2)["reason"]


def check_real_matrices():
    if not MATRICES.is_dir():
        print("SKIPPED: the real matrices, since CUSK_TEST_DATA has none")
        return
    for name in ("1138_bus", "bcsstk16", "lap2D_5pt_n100"):
        convert(next(MATRICES.glob(f"{name}.mtx*")), f"{name}.h5")
        amg = (f"{name}.h5", "--precond", "amg", "--set", "gather_rows=4999")
        assert solve(4, *amg)["iterations"] <= 1.25 * solve(1, *amg)["iterations"], name


with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    check_files_and_options()
    check_hints()
    check_that_the_output_keeps_the_rest()
    check_failures()
    check_real_matrices()
print("PASSED")
