"""FaceIn's earlier releases, built from tests/releases and run beside the build under test."""

import contextlib
import fcntl
import os
import shutil
import subprocess
from pathlib import Path

import bench
from bench.local import PROVER
from root.image import DEFAULT_BUILD

ARCHIVES = bench.CHECKOUT / "tests/releases"
BUILDS = DEFAULT_BUILD.resolve() / "releases"


def _replace(target, source):
    """By renaming, as a package manager does, so that a running program keeps its copy."""
    shutil.copy(source, f"{target}.new")
    os.rename(f"{target}.new", target)


class Release:
    """Its command and prover live under /opt, so that both releases can run in one root."""

    def __init__(self, name):
        self.name = name
        self.prefix = Path("/opt", name)
        self.facein = self.prefix / "bin/facein"
        self.prover = self.prefix / PROVER.relative_to("/usr")
        self._staged = BUILDS / name / "staged"

    def build(self):
        """Runs outside any root, and only once for a build directory."""
        BUILDS.mkdir(exist_ok=True)
        with open(BUILDS / f"{self.name}.lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not self._staged.exists():
                self._compile(self._staged.parent)

    def _compile(self, top):
        shutil.rmtree(top, ignore_errors=True)
        top.mkdir()
        environment = {**os.environ, "PKG_CONFIG_PATH": str(ARCHIVES), "DESTDIR": f"{top}/partial"}
        for command in (
            ["tar", "-xf", ARCHIVES / f"{self.name}.tar.xz"],
            # Unoptimised, which compiles sooner.
            ["cmake", "-B", "build", "-DCMAKE_BUILD_TYPE=None",
             f"-DCMAKE_INSTALL_PREFIX={self.prefix}"],
            ["cmake", "--build", "build", "--parallel", "2"],
            ["cmake", "--install", "build"],
        ):
            subprocess.run(command, cwd=top, env=environment, stdout=subprocess.DEVNULL, check=True)
        (top / "partial").rename(self._staged)

    def install(self):
        shutil.copytree(self._staged / "opt", "/opt", symlinks=True, dirs_exist_ok=True)

    @contextlib.contextmanager
    def as_the_module(self):
        """Until the block ends, which is the upgrade, libpam loads this release's module."""
        ours = next(Path("/usr/lib").glob("*/security/pam_facein.so"))
        kept = shutil.copy(ours, "/tmp/current-module")
        _replace(ours, next(self._staged.rglob("pam_facein.so")))
        yield
        _replace(ours, kept)

    def take_the_current_prover(self):
        _replace(self.prover, PROVER)

    def run(self, *arguments, **options):
        return bench.run([self.facein, *arguments], **{"env": bench.askpass(), **options})


ALL = [Release(path.name.split(".")[0]) for path in sorted(ARCHIVES.glob("*.tar.xz"))]


def each(**variants):
    """As bench.each, once more for every release, which the test gets as `old`."""
    return bench.each(**{
        f"{release.name} {name}".strip(): {"old": release, **arguments}
        for release in ALL for name, arguments in (variants or {"": {}}).items()
    })


def main(**options):
    for release in ALL:
        release.build()
    bench.main(**options)
