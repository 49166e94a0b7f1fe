"""What the tests of this directory share. Importing it puts the benches on the path."""

import sys
from pathlib import Path

sys.dont_write_bytecode = True
sys.path += [str(Path(__file__).resolve().parents[1] / name) for name in ("e2e", "faults")]

import bench


def lines(*names):
    """A credential line for each name, which is also its label."""
    return bench.run(["login_load", "lines", *names]).stdout.splitlines(keepends=True)
