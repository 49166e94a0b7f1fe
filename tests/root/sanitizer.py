"""Collects sanitizer reports from every process of a root, through sanitizer_hooks.c."""

from pathlib import Path

from .paths import SANITIZER_REPORTS, TOOLS

_SUMMARY = SANITIZER_REPORTS / "summary"
_SUMMARY_SIZE = 4096


def watch():
    _SUMMARY.write_bytes(bytes(_SUMMARY_SIZE))
    _SUMMARY.chmod(0o666)
    Path("/etc/ld.so.preload").write_text(f"{TOOLS}/libsanitizer_hooks.so\n")


def reports():
    """The text of all reports so far; empty if there were none."""
    texts = (path.read_text(errors="replace") for path in sorted(SANITIZER_REPORTS.iterdir()))
    return "\n".join(filter(None, (text.split("\0")[0] for text in texts)))
