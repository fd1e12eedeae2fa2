"""Writes small HDF5 files into a folder, for the fuzzer to start from: one for each convention."""

import sys
from pathlib import Path

import h5py
import numpy as np
import scipy.sparse

DENSE = np.array([[2.5, 0, -1, 0], [0, 0, 0, 3], [-1, 0, 4, 0], [0, 3, 0, 1]])


def chunks(file):
    file.create_dataset("gzip", data=DENSE, chunks=(3, 2), compression="gzip", shuffle=True)
    file.create_dataset("lzf", data=np.ones(40, ">i2"), compression="lzf")


def types(file):
    file["complex"] = DENSE * 1j
    file["bool"] = DENSE > 0
    file["half"] = DENSE.astype("f2")


def text(file):
    file["words"] = ["one", "", "three"]
    file["fixed"] = np.array([b"ab", b"c"])
    file.attrs["title"] = "Wärme"


def anndata(file):
    a = scipy.sparse.csr_matrix(DENSE)
    group = file.create_group("A")
    group.attrs.update({"encoding-type": "csr_matrix", "shape": a.shape})
    group.update({"data": a.data, "indices": a.indices, "indptr": a.indptr})


def matlab(file):
    file["a"] = DENSE
    file["a"].attrs["MATLAB_class"] = np.bytes_("double")
    file["none"] = np.array([0, 3], "u8")
    file["none"].attrs.update({"MATLAB_class": np.bytes_("double"), "MATLAB_empty": 1})


def netcdf(file):
    file["T"] = np.array([100, -1], "i2")
    file["T"].attrs.update({"scale_factor": 0.5, "_FillValue": np.int16(-1), "_Unsigned": "true"})


def links(file):
    file["u"] = DENSE[0]
    file["soft"] = h5py.SoftLink("/u")
    file["external"] = h5py.ExternalLink("input.h5", "/u")
    file.create_dataset("raw", (4,), "f8", external=[("input.h5", 0, 32)])
    layout = h5py.VirtualLayout((4,), "f8")
    layout[:] = h5py.VirtualSource(".", "u", (4,))
    file.create_virtual_dataset("virtual", layout)


# Headers have no checksums in the earliest format, so its mutations get furthest.
for fill in chunks, types, text, anndata, matlab, netcdf, links:
    for version in "earliest", "v108":
        path = Path(sys.argv[1]) / f"{fill.__name__}-{version}.h5"
        with h5py.File(path, "w", libver=(version, "v110")) as seed:
            fill(seed)
