"""Collects sanitizer reports from every process of a root, through sanitizer_hooks.c."""

from pathlib import Path

from .paths import BENCH, TOOLS

_REPORTS = BENCH / "sanitizer-reports"
_REPORTS_SIZE = 16384


def watch():
    _REPORTS.write_bytes(bytes(_REPORTS_SIZE))
    _REPORTS.chmod(0o666)
    Path("/etc/ld.so.preload").write_text(f"{TOOLS}/libsanitizer_hooks.so\n")


def reports():
    """The text of all reports so far; empty if there were none."""
    return _REPORTS.read_text(errors="replace").rstrip("\0")
