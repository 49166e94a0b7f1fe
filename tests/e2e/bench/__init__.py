"""End-to-end tests of the installed programs. Every test runs as root in a new throw-away root.

    # labels: sanitize
    import bench

    class Login(bench.Test):
        @bench.each(es256={"suite": "es256"}, eddsa={"suite": "eddsa"})
        def test_right_pin_admits(self, suite):
            key = bench.plug()
            bench.run(["facein", "enroll", "alice", "--type", suite], env=bench.askpass())
            bench.pam_stack("demo", "auth required pam_facein.so")
            self.assertEqual(bench.authenticate("demo", answers=[bench.PIN]).code, "PAM_SUCCESS")
            self.assertEqual(key.get("pin_retries"), 8)

    bench.main()

Each test_*.py here is one CTest test. The first line above adds it to the sanitizer pass, where
programs built without ASan (sudo, sshd) cannot load the module: mark tests that use them
@bench.release_only, or end the file with bench.main(plain_module=True). To run some tests, name
them, or parts of their names:

    FACEIN_BUILD=build /usr/bin/python3 tests/e2e/test_softkey.py pamu2fcfg

With the label sudo-rs, a file runs a second time with sudo-rs as its sudo, on releases that have
it; by hand, set FACEIN_SUDO=sudo-rs. bench.SUDO_RS tells which it is, and @bench.only_under keeps
a test to one of them.

See process.py for running programs, pam.py for libpam, and ../../root/keys.py for keys.
"""

import shlex
import shutil
import sys
import tempfile
from pathlib import Path

sys.dont_write_bytecode = True
sys.path.append(str(Path(__file__).resolve().parents[2]))

from root import syslog as _syslog
from root.accounts import PASSWORDS, add_user
from root.filesystem import HOSTNAME
from root.keys import PIN, Key, wait_until
from root.paths import CHECKOUT, SYSLOG, TOOLS

from .pam import FAIL, NO_MEMORY, NO_REPLIES, NULL, authenticate, pam_stack, start_authentication
from .process import Process, run, spawn
from .runner import Test, each, main, only_under, release_only
from .sudo_rs import PASSWORD_PROMPT, SUDO_RS

__all__ = [
    "CHECKOUT", "FAIL", "HOSTNAME", "NO_MEMORY", "NO_REPLIES", "NULL", "PASSWORDS", "PIN", "TOOLS",
    "PASSWORD_PROMPT", "SUDO_RS", "only_under", "Key", "Process", "Test",
    "add_user", "askpass", "authenticate", "clear_syslog", "each", "edit", "main", "pam_stack",
    "plug", "release_only", "run", "spawn", "start_authentication", "syslog", "wait_until", "write",
]


def plug(name=None, owner=None, **switches):
    """Plugs in a new key: by default CTAP 2.1, with the PIN bench.PIN, touched at once."""
    return Key(name, **switches).plug(owner)


def write(path, content, mode=0o644, owner=None):
    """Writes text or bytes, making parent directories, and returns the Path."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    if owner:
        shutil.chown(path, owner, owner)
    path.chmod(mode)
    return path


def edit(path, old, new):
    """Replaces text that the file must hold."""
    text = Path(path).read_text()
    if old not in text:
        raise AssertionError(f"{path} lacks {old!r}:\n{text}")
    Path(path).write_text(text.replace(old, new))


def askpass(answer=PIN):
    """An environment in which SSH_ASKPASS gives `answer` to every question."""
    directory = Path(tempfile.mkdtemp(prefix="askpass-"))
    directory.chmod(0o755)
    script = f"#!/bin/sh\nprintf '%s\\n' {shlex.quote(answer)}\n"
    program = write(directory / "askpass", script, mode=0o755)
    return {"SSH_ASKPASS": str(program), "SSH_ASKPASS_REQUIRE": "force"}


def syslog(containing=""):
    """The lines logged so far, as "LEVEL PROGRAM: TEXT"."""
    return [line for line in _syslog.lines() if containing in line]


def clear_syslog():
    _syslog.lines()
    SYSLOG.write_text("")
