"""Writes one small file of each kind into a folder, for the fuzzer to start from."""

import io
import sys
from pathlib import Path

import numpy as np
import scipy.io
import scipy.sparse

MEMBERS = "format shape data indices indptr row col offsets".split()


def npy(array):
    stream = io.BytesIO()
    np.save(stream, array)
    return stream.getvalue()


folder = Path(sys.argv[1])
dense = np.array([[2.5, 0, -1, 0], [0, 0, 0, 3], [-1, 0, 4, 0], [0, 3, 0, 1]])
a = scipy.sparse.csr_matrix(dense)
for matrix in a, a.tocsc(), a.tocoo(), a.todia(), a.tobsr((2, 2)):
    path = folder / f"{matrix.format}.npz"
    scipy.sparse.save_npz(path, matrix)
    members = np.load(path)
    (folder / matrix.format).write_bytes(b"".join(npy(members.get(name, 0)) for name in MEMBERS))
for dtype in "?", ">i2", "f2", "c16":
    (folder / np.dtype(dtype).name).write_bytes(npy(dense.T.astype(dtype)))
for number, matrix in enumerate(
    [dense, a, a * 1j, a.astype(int), a[1:], np.tril(dense) - np.triu(dense)]
):
    scipy.io.mmwrite(folder / f"{number}.mtx", matrix)
np.savetxt(folder / "table.txt.gz", dense, "%g")
np.savetxt(folder / "table.txt.bz2", dense, "%g")
(folder / "table.csv").write_text('"",x,y\r\n0,1.5,+2D1\r\n1,nan,-inf')
(folder / "titled.csv").write_text("sep=;\nRun 7;;\nid;x;y\n;[m];[s]\na;1,5;1+2i\nb;2;(3,4)\n")
(folder / "labels.txt").write_text("x\ty\n1\t(1+2j)\t1.5-120\n2\t0\t1\n")
(folder / "octave.txt").write_text(
    "# name: A\n# type: sparse matrix\n# nnz: 2\n# rows: 2\n# columns: 3\n1 1 4\n2 3 5\n"
)
