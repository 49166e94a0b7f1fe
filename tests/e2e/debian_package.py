"""The Debian package of the build under test, for tests that run with install=False."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import bench
from root.image import DEFAULT_BUILD

NAME = "libpam-facein"
WEB = "libpam-facein-web"
_CONFIGURATIONS = {NAME: "CPackConfig.cmake", WEB: "CPackWebConfig.cmake"}

_contents = {}


def main(packages=(), names=(NAME,)):
    """Makes the packages once, outside the roots, and runs the calling file's tests."""
    for name in names:
        with tempfile.TemporaryDirectory() as directory:
            command = ["cpack", "--config", DEFAULT_BUILD / _CONFIGURATIONS[name], "-B", directory]
            subprocess.run(command, check=True, stdout=subprocess.DEVNULL,
                           preexec_fn=lambda: os.umask(0o077))
            _contents[name] = next(Path(directory).glob("*.deb")).read_bytes()
    bench.main(packages=packages, install=False)


def file(name=NAME):
    """Puts a package in this root, away from the checkout, and returns its path."""
    return bench.write(f"/srv/{name}.deb", _contents[name])


def dpkg(*arguments, check=True):
    # No triggers: they would only rebuild this machine's index of manual pages.
    return bench.run(["dpkg", "--no-triggers", *arguments], check=check, timeout=120,
                     env={"DEBIAN_FRONTEND": "noninteractive"})


def install():
    return dpkg("--install", file())


def remove_node_and_libcurl():
    """Takes from this root what only route web's own package may need to be built."""
    dpkg("--remove", "--force-depends", "libcurl4-openssl-dev", "libqrcodegen-dev")
    for program in ("node", "npm"):
        while found := shutil.which(program):
            os.unlink(found)
