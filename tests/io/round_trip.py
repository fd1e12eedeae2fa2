"""Trades files with h5py, NumPy and SciPy: round_trip.py FOLDER_OF_PROGRAMS [unittest's flags]."""

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

try:
    import h5py
    import numpy as np
    import scipy.io
    import scipy.sparse
except ImportError as missing:
    print("SKIPPED:", missing)
    sys.exit(77)

PROGRAMS = Path(sys.argv.pop(1)).resolve()
TYPES = "? i1 u1 i2 u2 i4 u4 i8 u8 f2 f4 f8 c8 c16".split()


def sample(dtype, shape=(5, 7)):
    values = np.random.default_rng(1).uniform(0, 100, shape)
    kind = np.dtype(dtype).kind
    return {"b": values > 50, "c": values * (1 - 2j)}.get(kind, values).astype(dtype)


class RoundTrip(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)
        self.matrix = scipy.sparse.random(12, 18, 0.2, "csr", random_state=1)

    def run_program(self, program, *arguments, status=0):
        done = subprocess.run(
            [PROGRAMS / program, *arguments], cwd=self.folder, capture_output=True, text=True
        )
        self.assertEqual(done.returncode, status, done.stderr)
        self.assertEqual(done.stderr.count("\n"), 1 if status else 0, done.stderr)
        return done.stderr

    def convert(self, source, target, *options):
        self.run_program("cusk", "convert", source, target, *options)
        return self.folder / target

    def assert_refused(self, source, cause):
        self.assertIn(cause, self.run_program("cusk", "convert", source, "no.npy", status=2))
        self.assertEqual(list(self.folder.glob("no.npy*")), [])

    def assert_same(self, actual, expected):
        self.assertEqual(sorted(actual), sorted(expected))
        for name, values in expected.items():
            with self.subTest(name):
                self.assertEqual(actual[name].dtype, values.dtype.newbyteorder("="))
                self.assertEqual(actual[name].shape, values.shape)
                np.testing.assert_array_equal(actual[name][()], values)

    def test_h5py_reads_every_type(self):
        arrays = {f"{code}{order}": sample(order + code) for code in TYPES for order in "<>"}
        arrays |= {"number": np.float32(2), "empty": np.empty((4, 0))}
        arrays["fortran"] = np.asfortranarray(sample("f8", (3, 400, 500)))
        np.savez_compressed(self.folder / "in.npz", **arrays)
        for options in [], ["--compress"]:
            with h5py.File(self.convert("in.npz", "out.h5", *options)) as file:
                self.assert_same(file, arrays)
                self.assertEqual(file["fortran"].compression, "gzip" if options else None)

    def test_numpy_reads_every_type_and_layout_of_h5py(self):
        layouts = {
            "plain": {},
            "chunks": {"chunks": (2, 3)},
            "gzip": {"chunks": (2, 3), "compression": "gzip", "shuffle": True},
            "lzf": {"compression": "lzf", "shuffle": True},
            "checked": {"compression": "lzf", "fletcher32": True},
        }
        for version in "earliest", ("v110", "v110"):
            arrays = {}
            with h5py.File(self.folder / "in.h5", "w", libver=version, userblock_size=512) as file:
                for name, layout in layouts.items():
                    for dtype in [order + code for code in TYPES for order in "<>"]:
                        values = arrays[name + dtype] = sample(dtype).repeat(9, axis=1)
                        file.create_dataset(name + dtype, data=values, **layout)
                    holes = file.create_dataset(name, (5, 7), ">i4", fillvalue=7, **layout)
                    holes[0, 0] = 1
                    arrays[name] = holes[()]
                arrays["scaled"] = sample("i4")
                file.create_dataset("scaled", data=arrays["scaled"], scaleoffset=0)
                file["words"] = ["skipped"]
            with np.load(self.convert("in.h5", "out.npz")) as loaded:
                self.assert_same(loaded, arrays)
        self.assert_same(
            {"": np.load(self.convert("in.h5:gzip>c8", "out.npy"))}, {"": arrays["gzip>c8"]}
        )

    def test_h5py_reads_a_checkpoint(self):
        self.run_program("checkpoint_writer", "out.h5", "append", "1")
        with h5py.File(self.folder / "out.h5") as file:
            self.assertEqual(dict(file.attrs), {"title": "Wärme", "step": 0})
            self.assertEqual(file["packed"].maxshape, (None, 40, 1000))
            np.testing.assert_array_equal(file["packed"], np.zeros((1, 40, 1000)))

    def test_sparse_matrices_have_the_layout_of_anndata(self):
        scipy.sparse.save_npz(self.folder / "in.npz", self.matrix)
        with h5py.File(self.convert("in.npz", "out.h5")) as file:
            group = file["data"]
            self.assertEqual(group.attrs["encoding-type"], "csr_matrix")
            self.assertEqual(group.attrs["encoding-version"], "0.1.0")
            parts = tuple(group[name][()] for name in ("data", "indices", "indptr"))
            found = scipy.sparse.csr_matrix(parts, shape=group.attrs["shape"])
        np.testing.assert_array_equal(found.toarray(), self.matrix.toarray())

    def test_scipy_reads_back_each_of_its_sparse_formats(self):
        a = self.matrix * (1 + 1j)
        for given in a, a.tocsc(), a.tocoo(), a.todia(), a.tobsr((2, 3)):
            with self.subTest(given.format):
                scipy.sparse.save_npz(self.folder / "in.npz", given)
                found = scipy.sparse.load_npz(self.convert("in.npz", "out.npz"))
                np.testing.assert_array_equal(found.toarray(), a.toarray())

    def test_matrix_market_and_text(self):
        a = self.matrix @ self.matrix.T
        scipy.io.mmwrite(self.folder / "in.mtx", a, symmetry="symmetric", precision=17)
        for name in "out.mtx", "out.mtx.gz", "out.mtx.bz2":
            found = scipy.io.mmread(str(self.convert("in.mtx", name)))
            np.testing.assert_array_equal(found.toarray(), a.toarray())
        np.savetxt(self.folder / "in.txt", sample("f8"), header="a comment")
        found = np.loadtxt(self.convert("in.txt", "out.csv"), delimiter=",")
        np.testing.assert_array_equal(found, sample("f8"))

    def test_elements_in_other_files_are_read_or_missed_aloud(self):
        values = sample("f8", (4,))
        with h5py.File(self.folder / "source.h5", "w") as file:
            file["u"] = values
        values.tofile(self.folder / "raw")
        with h5py.File(self.folder / "in.h5", "w") as file:
            layout = h5py.VirtualLayout((4,), "f8")
            layout[:] = h5py.VirtualSource("source.h5", "u", (4,))
            file.create_virtual_dataset("virtual", layout)
            for name, source in ("nested", "virtual"), ("loop", "loop"):
                layout = h5py.VirtualLayout((4,), "f8")
                layout[:] = h5py.VirtualSource(".", source, (4,))
                file.create_virtual_dataset(name, layout)
            file.create_dataset("raw", (4,), "f8", external=[("raw", 0, 32)])
        for name in "virtual", "nested", "raw":
            np.testing.assert_array_equal(np.load(self.convert(f"in.h5:{name}", "out.npy")), values)
        self.assert_refused("in.h5:loop", "more than 8 levels")
        (self.folder / "source.h5").unlink()
        values[:3].tofile(self.folder / "raw")
        self.assert_refused("in.h5:nested", "lacks a source")
        self.assert_refused("in.h5:raw", "truncated")

    def test_appending_to_files_of_h5py(self):
        with h5py.File(self.folder / "ordered.h5", "w", track_order=True) as file:
            file.attrs.update({name: 0.5 for name in [*"abcdefghi", "step", "title"]})
        self.run_program("checkpoint_writer", "ordered.h5", "append", "3")
        with h5py.File(self.folder / "ordered.h5") as file:
            self.assertEqual((len(file.attrs), file.attrs["step"]), (11, 2))
        h5py.File(self.folder / "kept.h5", "w", fs_strategy="fsm", fs_persist=True).close()
        error = self.run_program("checkpoint_writer", "kept.h5", "append", "1", status=1)
        self.assertIn("fs_persist", error)

    def test_arrays_beside_a_matrix_of_scipy_are_kept(self):
        scipy.sparse.save_npz(self.folder / "in.npz", self.matrix)
        np.savez(self.folder / "more.npz", b=np.ones(12), **np.load(self.folder / "in.npz"))
        with h5py.File(self.convert("more.npz", "out.h5")) as file:
            self.assertEqual(list(file), ["b", "data"])

    def test_an_input_behind_a_link_is_not_replaced(self):
        with h5py.File(self.folder / "in.h5", "w") as file:
            file["g/a"] = np.eye(2)
            file["link"] = h5py.SoftLink("/g")
        error = self.run_program("cusk", "solve", "in.h5:link/a", "--out", "in.h5:g/a", status=2)
        self.assertIn("an input", error)

    def test_what_cannot_be_read_is_named(self):
        with h5py.File(self.folder / "in.h5", "w") as file:
            odd = file.create_dataset(
                "odd", (4,), "i1", compression=32999, allow_unknown_filter=True
            )
            odd.id.write_direct_chunk((0,), b"1234")
            file["records"] = np.zeros(2, [("a", "f8"), ("b", "i4")])
            file["nine"] = np.zeros((1,) * 9)
            file["dangling"] = h5py.SoftLink("/gone")
            file["deep/" * 70 + "u"] = 1
        self.assert_refused("in.h5:odd", "unknown filter 32999")
        self.assert_refused("in.h5:records", "cannot be read as an array")
        self.assert_refused("in.h5:nine", "limit is 8")
        self.assert_refused("in.h5:dangling", "is a link")
        self.assert_refused("in.h5", "limit of 64")
        scipy.io.savemat(self.folder / "old.mat", {"a": 1})
        self.assert_refused("old.mat", "-v7.3")


unittest.main()
