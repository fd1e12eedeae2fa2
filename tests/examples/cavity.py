"""Checks the cavity's answer, its restart and its files: cavity.py PROGRAM [unittest's flags]."""

import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from xml.etree import ElementTree

try:
    import h5py
except ImportError as missing:
    print("SKIPPED:", missing)
    sys.exit(77)

PROGRAM = Path(sys.argv.pop(1)).resolve()
SCRATCH = tempfile.TemporaryDirectory()
WHOLE = Path(SCRATCH.name) / "whole"
LAST_STEP = 1000


def run(folder, steps, cells=32):
    command = [PROGRAM, folder, str(cells), str(steps)]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def contents(path):
    found = {}

    def keep(name, item):
        if isinstance(item, h5py.Dataset):
            found[name] = item[()].tobytes()

    with h5py.File(path) as file:
        file.visititems(keep)
    return found


class Cavity(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.addClassCleanup(SCRATCH.cleanup)
        cls.whole = run(WHOLE, LAST_STEP)

    def test_matches_the_published_flow(self):
        self.assertEqual(self.whole.returncode, 0, self.whole)
        self.assertIn("of the published one", self.whole.stdout)

    def test_a_restart_continues_bit_for_bit(self):
        folder = WHOLE.with_name("in parts")
        checkpoint = folder / "checkpoint.h5"
        run(folder, 333)
        early = shutil.copy(checkpoint, folder / "early.h5")
        run(folder, 650)
        # As after a kill, the frames are now ahead of the checkpoint.
        shutil.move(early, checkpoint)
        self.assertIn("steps 334 to 1000", run(folder, LAST_STEP).stdout)
        for name in ["checkpoint.h5", "frames.h5"]:
            self.assertEqual(contents(folder / name), contents(WHOLE / name))
        self.assertEqual((folder / "frames.xmf").read_text(), (WHOLE / "frames.xmf").read_text())

    def test_another_grid_leaves_the_run_alone(self):
        before = contents(WHOLE / "frames.h5")
        refused = run(WHOLE, 2 * LAST_STEP, cells=40)
        self.assertEqual(refused.returncode, 2)
        self.assertIn("(32, 32)", refused.stderr)
        self.assertEqual(contents(WHOLE / "frames.h5"), before)

    def test_the_index_describes_the_frames(self):
        items = ElementTree.parse(WHOLE / "frames.xmf").findall(".//DataItem[@Format='HDF']")
        self.assertEqual(len(items), 10)
        for item in items:
            name, dataset = item.text.split(":")
            with h5py.File(WHOLE / name) as file:
                self.assertEqual(" ".join(map(str, file[dataset].shape)), item.get("Dimensions"))

    def test_the_picture_has_the_vortex_and_the_eddies(self):
        lines = ElementTree.parse(WHOLE / "streamlines.svg").findall("{*}path")
        drawn = {line.get("stroke") for line in lines if line.get("d")}
        self.assertEqual(drawn, {"steelblue", "firebrick"})


unittest.main()
