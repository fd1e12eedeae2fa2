"""Saves into files that h5py has left with a large gap, and compares all else that they hold."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

try:
    import h5py
    import numpy as np
except ImportError as error:
    print(f"SKIPPED: {error}")
    sys.exit(77)

CUSK = Path(sys.argv[1]).resolve() / "cusk"


def fill(file):
    for holder in file, file.create_group("copy/Wärme"), file.create_dataset("one", data=1):
        for number in range(12):
            holder.attrs[f"text{number}"] = "ä" * number
        holder.attrs.update(words=["a", "bc"], fixed=np.bytes_("xy"), none=h5py.Empty("f"), z=1j)
    file.create_dataset("series", data=np.arange(999.0), maxshape=(None,), compression="lzf")
    file.create_dataset("unwritten", (9,), ">i2", fillvalue=7)
    file["records"] = np.array([(1, 2.5)], dtype="i4,f8")
    file["copy/again"] = file["series"]
    for number in range(40):
        file[f"many/{number}"] = number
    file["many"].attrs["large"] = np.arange(1000)
    file.create_dataset("grid", data=np.eye(9), chunks=(2, 2), compression="gzip", fletcher32=True)
    file.create_dataset("plane", data=np.eye(9), chunks=(2, 2), maxshape=(None, None))
    file.create_dataset("empty", (0, 3), "f4", maxshape=(None, 3))
    file["soft"] = h5py.SoftLink("/copy/Wärme")
    file["far"] = h5py.ExternalLink("missing.h5", "/u")


def show(value):
    with np.printoptions(threshold=sys.maxsize):
        return repr(value)


def describe(item):
    found = {"@" + name: show(value) for name, value in item.attrs.items()}
    if isinstance(item, h5py.Dataset):
        return found, show(item[()]), item.dtype, item.chunks, item.maxshape, item.compression
    for name in set(item) - {"x"}:
        link = item.get(name, getlink=True)
        is_below = isinstance(link, h5py.HardLink) and item[name] != item.file
        found[name] = describe(item[name]) if is_below else vars(link)
    return found


def save_shrinks(addition=lambda _file: None, **options):
    """Whether both a small save under a new name and a large one over an old name close the gap."""
    small = shrinks("small.npy", addition, options)
    Path("second-name.h5").unlink(missing_ok=True)
    assert shrinks("large.npy", addition, options) == small
    return small


def shrinks(source, addition, options):
    x = np.load(source)
    with h5py.File("a.h5", "w", **options) as file:
        file["gap"] = np.ones(450_000)
        fill(file)
        addition(file)
        if source == "large.npy":
            file["x"] = np.zeros(x.size)
        file["last"] = np.ones(5000)
        del file["gap"]
    with h5py.File("a.h5") as file:
        before = describe(file)
    subprocess.run([CUSK, "convert", source, "a.h5:x"], check=True, capture_output=True)
    with h5py.File("a.h5") as file:
        assert describe(file) == before
        assert file["copy/again"] == file["series"]
        np.testing.assert_array_equal(file["x"], x)
    assert not list(Path().glob("*.tmp"))
    return Path("a.h5").stat().st_size < x.nbytes + 200_000


with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    np.save("small.npy", np.arange(100_000.0))
    np.save("large.npy", np.arange(1_200_000.0))
    assert save_shrinks()
    assert save_shrinks(libver=("v108", "v108"))
    assert save_shrinks(libver=("v110", "v110"))
    # A copy might not keep these.
    assert not save_shrinks(lambda file: file.update(names=["first", "second"]))
    assert not save_shrinks(lambda file: file.attrs.create("to", file["one"].ref))
    assert not save_shrinks(lambda file: file["unwritten"].dims[0].attach_scale(file["series"]))
    assert not save_shrinks(lambda file: file.update({"copy/root": file["/"]}))
    assert not save_shrinks(track_order=True)
    assert not save_shrinks(userblock_size=512)
    assert not save_shrinks(lambda _file: os.link("a.h5", "second-name.h5"))
print("PASSED")
