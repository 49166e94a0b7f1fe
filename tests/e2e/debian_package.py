"""The Debian package of the build under test, for tests that run with install=False."""

import os
import subprocess
import tempfile
from pathlib import Path

import bench
from root.image import DEFAULT_BUILD

NAME = "libpam-facein"

_content = None


def main(packages=()):
    """Makes the package once, outside the roots, and runs the calling file's tests."""
    global _content
    with tempfile.TemporaryDirectory() as directory:
        command = ["cpack", "--config", DEFAULT_BUILD / "CPackConfig.cmake", "-B", directory]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL,
                       preexec_fn=lambda: os.umask(0o077))
        _content = next(Path(directory).glob("*.deb")).read_bytes()
    bench.main(packages=packages, install=False)


def file():
    """Puts the package in this root, away from the checkout, and returns its path."""
    return bench.write(f"/srv/{NAME}.deb", _content)


def dpkg(*arguments, check=True):
    # No triggers: they would only rebuild this machine's index of manual pages.
    return bench.run(["dpkg", "--no-triggers", *arguments], check=check, timeout=120,
                     env={"DEBIAN_FRONTEND": "noninteractive"})


def install():
    return dpkg("--install", file())
