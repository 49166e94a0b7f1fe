"""Shorthand for tests of a key that is plugged into the machine itself."""

import errno
import fcntl
import mmap
import os
import re
from pathlib import Path

from . import PIN, askpass, plug, syslog, wait_until
from .pam import authenticate, pam_stack
from .process import run, spawn
from .runner import Test

PROVER = Path("/usr/libexec/facein/facein-prover")
USERS = Path("/etc/facein/users")
REGISTRY = USERS / "alice"
STATE = Path("/var/lib/facein")
CONF = Path("/etc/security/facein.conf")
PIN_PROMPT = r"PIN of [^\n]*: "
WARNING = "Do not touch your security key"
WRONG_PIN = "654321"


def facein(*arguments, pin=PIN, **options):
    """Runs the command to its end with no terminal, whatever its status."""
    return spawn(["facein", *arguments], tty=False, env=askpass(pin), **options).wait()


def commands(program="facein"):
    """Every command that --help lists, and then those that one has of its own, as "secret set"."""
    def listed(*words):
        text = run([program, *words, "--help"]).stdout
        return re.findall(r"(?m)^  ([a-z][a-z-]+) ", text)

    outer = listed()
    assert "revoke" in outer, outer
    return outer + [f"{command} {inner}" for command in outer for inner in listed(command)]


def enroll(label="blue", user="alice", suite="es256", pin=PIN, **switches):
    """Plugs in and enrols a key; all other keys must be enrolled or unplugged. Clears its log."""
    key = plug(pin=pin, **switches)
    done = facein("enroll", user, "--label", label, "--type", suite, pin=pin or "")
    if done.status != 0:
        raise AssertionError(f"cannot enrol:\n{done}")
    key.clear_events()
    return key


def use(settings="", service="sudo"):
    """Makes FaceIn the service's only way in."""
    pam_stack(service, f"auth required pam_facein.so {settings}")


def login(settings="", user="alice", answers=(PIN,), service="login", **options):
    """One call of the module through pamdrive."""
    use(settings, service)
    return authenticate(service, user, answers=answers, **options)


def sudo(*arguments, user="alice", **options):
    """Starts real sudo, by default for `id -un` on a terminal, with stdout kept apart."""
    return spawn(["sudo", "-k", *(arguments or ("id", "-un"))], user=user, split=True, **options)


def audits():
    """The module's audit lines, each as a dict of its fields and "level"."""
    found = []
    for line in syslog("): result="):
        fields = re.findall(r'(\w+)=(?:"((?:\\.|[^"\\])*)"|(\S+))', line)
        found.append({"level": line.split()[0], **{name: a or b for name, a, b in fields}})
    return found


def provers():
    """The pids of living brokers and workers, oldest first."""
    found = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        try:
            if re.search(r"\(facein-prover\) [^Z]", stat.read_text()):
                found.append(int(stat.parent.name))
        except OSError:
            pass
    return sorted(found)


def waiters():
    """How many are connected to a job's turn."""
    return len(re.findall(r" 0[23] +\d+ @facein/turn/", Path("/proc/net/unix").read_text()))


def _read_span(memory, start, end):
    """Passes over pages that cannot be read, but a span with no others is an error."""
    pieces = []
    while start < end:
        try:
            pieces.append(os.pread(memory.fileno(), end - start, start))
            start += len(pieces[-1]) or mmap.PAGESIZE
        except OSError as error:
            start += mmap.PAGESIZE
            if error.errno != errno.EIO or (start >= end and not pieces):
                raise
    return b"".join(pieces)


def memory_of(pid):
    """All the writable memory of a process."""
    pieces = []
    with open(f"/proc/{pid}/mem", "rb", buffering=0) as memory:
        for line in Path(f"/proc/{pid}/maps").read_text().splitlines():
            span, rights = line.split()[:2]
            start, end = (int(address, 16) for address in span.split("-"))
            if rights.startswith("rw"):
                pieces.append(_read_span(memory, start, end))
    return b"".join(pieces)


def is_locked(key):
    fd = os.open(key.node, os.O_RDWR | os.O_NOCTTY)
    try:
        fcntl.flock(fd, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    finally:
        os.close(fd)
    return False


class LocalTest(Test):
    def assert_admitted(self, process, label=None):
        """For sudo() with its default command."""
        self.assertEqual((process.wait().status, process.stdout), (0, "root\n"), process)
        last = [audit for audit in audits() if audit["result"] == "success"][-1]
        self.assertEqual(last["reason"], "verified")
        if label:
            self.assertEqual(last["key"], label)

    def assert_denied(self, process, reason, saying=""):
        self.assertNotEqual(process.wait().status, 0, process)
        self.assertEqual(process.stdout, "")
        self.assertEqual((audits()[-1]["result"], audits()[-1]["reason"]), ("failure", reason))
        self.assertIn(saying, process.output)

    def assert_outcome(self, attempt, code, reason):
        """For login()."""
        self.assertEqual((attempt.code, audits()[-1]["reason"]), (code, reason), attempt)

    def assert_at_rest(self, *keys):
        wait_until(lambda: not provers(), "the prover to exit")
        for key in keys:
            wait_until(lambda: not key.blinking, f"{key.name} to stop blinking")
            self.assertFalse(is_locked(key))
