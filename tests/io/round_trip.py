"""Trades files with h5py, NumPy and SciPy: round_trip.py FOLDER_OF_PROGRAMS [unittest's flags]."""

import bz2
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

    def test_files_outside_the_folder_are_read_only_when_allowed(self):
        values = sample("f8", (4,))
        inbox = self.folder / "inbox"
        (inbox / "parts").mkdir(parents=True)
        values.tofile(self.folder / "raw")
        for name in "own0.h5", "inbox/parts/near.h5", "inbox/.hidden.h5":
            with h5py.File(self.folder / name, "w") as file:
                file["g/u"] = values
        with h5py.File(inbox / "relay0.h5", "w") as file:
            file.create_dataset("u", (4,), "f8", external=[(str(self.folder / "raw"), 0, 32)])
        (inbox / "alias.h5").symlink_to("../own0.h5")
        links = {
            "near": "parts/near.h5",
            "absolute": str(self.folder / "own0.h5"),
            "above": "../own0.h5",
            "current": "own0.h5",
            "hidden": ".hidden.h5",
            "alias": "alias.h5",
        }
        with h5py.File(inbox / "in.h5", "w", libver=("v110", "v110")) as file:
            for name, target in links.items():
                file[name] = h5py.ExternalLink(target, "/g")
                layout = h5py.VirtualLayout((4,), "f8")
                layout[:] = h5py.VirtualSource(target, "g/u", (4,))
                file.create_virtual_dataset(f"virtual_{name}", layout)
            file["soft"] = h5py.SoftLink("/above/u")
            file["relayed"] = h5py.ExternalLink("relay0.h5", "/u")
            file.create_dataset("raw", (4,), "f8", external=[("raw", 0, 32)])
            for name, target, path in (
                (b"series", b"../own%b.h5", b"g/u"),
                (b"relays", b"relay%b.h5", b"u"),
            ):
                space = h5py.h5s.create_simple((4,), (h5py.h5s.UNLIMITED,))
                space.select_hyperslab((0,), (h5py.h5s.UNLIMITED,), (4,), (4,))
                properties = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
                properties.set_virtual(space, target, path, h5py.h5s.create_simple((4,)))
                h5py.h5d.create(file.id, name, h5py.h5t.NATIVE_DOUBLE, space, properties)
        names = [form.format(name) for name in links for form in ("{}/u", "virtual_{}")]
        for name in *names, "soft", "relayed", "raw", "series", "relays":
            with self.subTest(name):
                source = f"inbox/in.h5:{name}"
                options = [] if "near" in name else ["--allow-outside"]
                if options:
                    self.assert_refused(source, "outside the input's folder")
                found = np.load(self.convert(source, "out.npy", *options))
                np.testing.assert_array_equal(found, values)

    def test_a_name_cannot_lead_out_of_an_npz(self):
        with h5py.File(self.folder / "in.h5", "w") as file:
            file["../../up"] = [1.0]
        error = self.run_program("cusk", "convert", "in.h5", "out.npz", status=2)
        self.assertIn("'../../up' could write outside", error)
        self.convert("in.h5", "out.npz:up")
        with np.load(self.folder / "out.npz") as loaded:
            self.assertEqual(list(loaded), ["up"])

    def test_hdf5_keeps_stored_values_and_attributes_and_others_are_unpacked(self):
        stored = np.array([100, -32767], "i2")
        packing = {"scale_factor": 0.01, "add_offset": 273.15, "_FillValue": np.int16(-32767)}
        others = {"units": "K", "box": np.eye(2, dtype="f4")}
        with h5py.File(self.folder / "in.nc", "w") as file:
            file.attrs["title"] = "Wärme"
            file["g/T"] = stored
            file["g"].attrs["step"] = 7
            file["g/T"].attrs.update(packing | others | {"link": file["g"].ref})
            file["half"] = [3.0]
            file["half"].attrs["scale_factor"] = 0.5
        for source, target, name in (
            ("in.nc:g/T", "out.h5", "T"),
            ("in.nc:g", "out.h5:h", "h"),
            ("in.nc", "out.h5", "g/T"),
        ):
            self.convert(source, target)
            with h5py.File(self.folder / "out.h5") as file:
                self.assert_same({"": file[name]}, {"": stored})
                np.testing.assert_equal(dict(file[name].attrs), packing | others)
                self.assertEqual(file[name].attrs["_FillValue"].dtype, stored.dtype)
        with h5py.File(self.folder / "out.h5") as file:
            self.assertEqual((file.attrs["title"], file["g"].attrs["step"]), ("Wärme", 7))
        unpacked = {"g/T": np.array([100 * 0.01 + 273.15, np.nan]), "half": np.array([1.5])}
        for source in "in.nc", "out.h5":
            with np.load(self.convert(source, "out.npz")) as loaded:
                self.assert_same(loaded, unpacked)

    def test_a_damaged_heap_of_virtual_sources_is_refused(self):
        with h5py.File(self.folder / "in.h5", "w") as file:
            file["u"] = [1.0]
            layout = h5py.VirtualLayout((1,), "f8")
            layout[:] = h5py.VirtualSource(".", "u", (1,))
            file.create_virtual_dataset("virtual", layout)
        contents = bytearray((self.folder / "in.h5").read_bytes())
        contents[contents.index(b"GCOL") + 25] ^= 1
        (self.folder / "in.h5").write_bytes(contents)
        self.assert_refused("in.h5:virtual", "do not add up")

    def test_damaged_headers_without_a_checksum_are_refused(self):
        with h5py.File(self.folder / "whole.h5", "w") as file:
            file["complex"] = [1j]
            file["real"] = [1.0]
            file["g/linked"] = h5py.ExternalLink("other.h5", "/u")
            place = file["real"].id.get_offset().to_bytes(8, "little")
        whole = (self.folder / "whole.h5").read_bytes()
        link = whole.index(b"\x06linked")
        for name, at, value, cause in (
            (":complex", whole.index(b"i" + bytes(7) + b"\x08") + 10, 64, "damaged type"),
            (":real", whole.index(b"\x03\x01" + place) + 1, 0, "damaged"),
            ("", link - 3, 9, "damaged"),
        ):
            with self.subTest(name):
                (self.folder / "in.h5").write_bytes(whole[:at] + bytes([value]) + whole[at + 1 :])
                self.assert_refused("in.h5" + name, cause)

    def test_compressed_text_cannot_be_mostly_nothing(self):
        blanks = bz2.compress(b"\n" * (1 << 20)) * 300
        banner = b"%%MatrixMarket matrix coordinate real general\n9 9 100000000\n1 1 1\n"
        (self.folder / "in.mtx.bz2").write_bytes(bz2.compress(banner) + blanks)
        self.assert_refused("in.mtx.bz2", "256 bytes for each entry; it has had 1 of")
        (self.folder / "in.txt.bz2").write_bytes(bz2.compress(b"1 " * (1 << 17)) * 128)
        self.assert_refused("in.txt.bz2", "line 1, counts as 512 MiB")
        comments = bz2.compress(b"%" * (1 << 20) + b"\n") * 80
        (self.folder / "in.txt.bz2").write_bytes(bz2.compress(b"1\n") + comments)
        self.assert_refused("in.txt.bz2", "limit of 64 MiB plus 1032 times")
        self.assertEqual(np.load(self.convert("in.txt.bz2", "out.npy", "--allow-huge")), [1])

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
