"""Flips bits that would crash the HDF5 library, in files of h5py's, and reads their whole twins."""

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
VALUES = np.arange(4.0)

# How the parts of a header start.
CHUNKED = b"\3\2\2"
CONTIGUOUS = b"\x08\0\x18\0\0\0\0\0\3\1"
VIRTUAL = b"\4\3"
BOOL = b"\x18\2\0\0\1\0\0\0"


def chunks(file):
    file.create_dataset("a", data=VALUES, chunks=(4,), compression="gzip")


def scaled(file):
    file.create_dataset("a", data=np.arange(9, dtype=">i4"), chunks=(4,), scaleoffset=0)


def bools(file):
    file["a"] = VALUES > 1


def named(file):
    file["type"] = np.dtype(bool)
    file.create_dataset("a", data=VALUES > 1, dtype=file["type"])


def named_in_attribute(file):
    file["type"] = np.dtype(bool)
    file["a"] = VALUES
    file["a"].attrs.create("flag", True, dtype=file["type"])


def attributes(file):
    file["a"] = VALUES
    file["a"].attrs.update(x=1.5, text="abc", flag=True, last=[1, 2])


def virtual(file, source="u"):
    file[source] = VALUES
    layout = h5py.VirtualLayout((4,), "f8")
    layout[:2] = h5py.VirtualSource(".", source, (4,))[2:]
    layout[2:] = h5py.VirtualSource(".", source, (4,))[:2]
    file.create_virtual_dataset("a", layout)


def convert(source, target):
    command = [CUSK, "--device", "cpu", "convert", source, target]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def write_and_read(fill, *arguments, **options):
    with h5py.File("a.h5", "w", **options) as file:
        fill(file, *arguments)
        file["soft"] = h5py.SoftLink("/a")
    result = convert("a.h5:a", "out.npy")
    assert result.returncode == 0, result
    with h5py.File("a.h5") as file:
        np.testing.assert_array_equal(np.load("out.npy"), file["a"])
    return bytearray(Path("a.h5").read_bytes())


def require_refusal(fill, mark, offset, bit, cause, source="a.h5:a", **options):
    data = write_and_read(fill, **options)
    data[data.index(mark) + offset] ^= 1 << bit
    Path("a.h5").write_bytes(data)
    result = convert(source, "out.h5")
    assert result.returncode == 2 and cause in result.stderr, result


with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    with h5py.File("link.h5", "w") as linking:
        linking["far"] = h5py.ExternalLink("a.h5", "/")

    for path in "a.h5:a", "a.h5:soft", "link.h5:far/a":
        require_refusal(chunks, CHUNKED, 0, 0, "its chunks are empty", path)
    require_refusal(chunks, CHUNKED, 2, 1, "number of axes")
    require_refusal(bools, BOOL, 7, 4, "sizes in an enum")
    require_refusal(bools, BOOL, 15, 4, "sizes in an enum", userblock_size=512)
    for holder in named, named_in_attribute, attributes:
        require_refusal(holder, BOOL, 15, 4, "sizes in an enum")
    require_refusal(attributes, b"last\0", -3, 7, "sizes in an attribute")
    for parameter in 2, 4:
        require_refusal(scaled, b"scaleoffset", 19 + 4 * parameter, 4, "is for other chunks")
    # The source becomes compact, with no elements.
    require_refusal(virtual, CONTIGUOUS, 8, 0, "its header holds 0")

    for format_options in {}, {"libver": ("v110", "v110"), "track_order": True}:
        # The rank of the first selection.
        require_refusal(virtual, b".\0u\0", 21, 0, "wrong checksum", **format_options)
    require_refusal(virtual, VIRTUAL, 11, 5, "list of sources is missing")
    # The checksum takes 12 bytes at a time, so these lists end in rests of different lengths.
    for length in range(1, 7):
        write_and_read(virtual, "u" * length, userblock_size=512)
print("PASSED")
