"""Debian packages under test, unpacked into a cache and never installed.

A set NAME is the file packages/NAME.list, one package a line. The cache holds those packages
and whichever of their dependencies this machine lacks; maintainer scripts are not run.
A line PACKAGE/RELEASE takes that package alone from that release, on this machine's Debian mirror.
A line FIRST|SECOND takes the first of them that this release has.
The cache is in $FACEIN_TEST_CACHE or ~/.cache/facein-tests, and can be deleted between runs.
"""

import fcntl
import hashlib
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

LISTS = Path(__file__).resolve().parent / "packages"
MERGED_INTO_USR = ("bin", "sbin", "lib", "lib64")


def make_layer(directory):
    """Prepares an empty tree in which whatever is put in /lib or /bin lands in /usr."""
    for name in MERGED_INTO_USR:
        (directory / "usr" / name).mkdir(parents=True)
        (directory / name).symlink_to(f"usr/{name}")


def _cache():
    cache = Path(os.environ.get("FACEIN_TEST_CACHE", Path.home() / ".cache/facein-tests"))
    if cache.resolve().parts[1] in ("etc", "usr", "var"):
        sys.exit(f"An overlay cannot use {cache}: set FACEIN_TEST_CACHE outside /etc, /usr, /var.")
    # Private, because it holds setuid programs that get no security updates.
    cache.mkdir(mode=0o700, parents=True, exist_ok=True)
    return cache


def _apt(*arguments, cwd=None):
    command = ["apt-get", "-q", "-o", "APT::Sandbox::User=root", *arguments]
    environment = {**os.environ, "LC_ALL": "C"}
    return subprocess.check_output(command, cwd=cwd, env=environment, text=True)


def _download_from(release, name, directory):
    """Uses an index of its own, so that this machine's apt learns nothing of the release."""
    mirrors = _apt("indextargets", "--format", "$(REPO_URI)", "Origin: Debian", "Label: Debian")
    if not mirrors:
        sys.exit(f"{name} comes from Debian {release}, but apt knows no Debian mirror here.")
    with tempfile.TemporaryDirectory() as state:
        Path(state, "lists/partial").mkdir(parents=True)
        Path(state, "sources.list").write_text(f"deb {mirrors.split()[0]} {release} main\n")
        options = ["-oDir::Etc::SourceList=/dev/null", f"-oDir::Etc::SourceParts={state}",
                   f"-oDir::State::Lists={state}/lists", f"-oDir::Cache={state}",
                   "-oAcquire::Languages=none"]
        _apt(*options, "update")
        _apt(*options, "download", f"{name}/{release}", cwd=directory)


def _choose(line):
    *preferred, last = line.split("|")
    return next((name for name in preferred
                 if subprocess.check_output(["apt-cache", "madison", name])), last)


def _download(lines, directory):
    names = [_choose(line) for line in lines if "/" not in line]
    plan = _apt("install", "--simulate", "--no-install-recommends", *names)
    missing = re.findall(r"^Inst (\S+)", plan, re.MULTILINE)
    _apt("download", *{*names, *missing}, cwd=directory)
    for name, release in (line.split("/") for line in lines if "/" in line):
        _download_from(release, name, directory)


def _unpack(names, target):
    with tempfile.TemporaryDirectory() as downloads:
        try:
            _download(names, downloads)
        except subprocess.CalledProcessError:
            # The package index may be missing or stale.
            _apt("update")
            _download(names, downloads)
        make_layer(target)
        for package in Path(downloads).glob("*.deb"):
            archive = subprocess.check_output(["dpkg-deb", "--fsys-tarfile", package])
            extract = ["tar", "-xp", "--keep-directory-symlink", "-C", target]
            subprocess.run(extract, input=archive, check=True)


def _names(name):
    return re.sub("#.*", "", (LISTS / f"{name}.list").read_text()).split()


def location(name):
    identity = " ".join(sorted(_names(name))) + Path("/etc/os-release").read_text()
    return _cache() / f"{name}-{hashlib.sha256(identity.encode()).hexdigest()[:12]}"


def layer(name):
    """Returns the unpacked tree of a set, fetching it on first use."""
    names, tree = _names(name), location(name)
    with open(f"{tree}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not tree.exists():
            print(f"Fetching {' '.join(names)} into {tree}", file=sys.stderr)
            partial = Path(f"{tree}.partial")
            shutil.rmtree(partial, ignore_errors=True)
            _unpack(names, partial)
            partial.rename(tree)
    return tree
