"""Software keys in a root. Running `softkey` with no arguments lists the switches."""

import contextlib
import itertools
import os
import select
import shutil
import signal
import subprocess
import termios
import time
from pathlib import Path
from types import SimpleNamespace

from . import hidraw
from .paths import KEYS, TOOLS

PIN = "123456"

# The switches that make a key behave as a maker's firmware does, or is reported to.
MODELS = {
    "pico": {"sealed_until_pin": True, "create_needs_pin": True, "one_channel": True,
             "message_limit": 1024, "list_limit": 16, "id_limit": 1024, "timeout_status": 0x27,
             "secret_untouched": "left_out"},
    "trezor": {"ctap": "2.0", "pin": None, "no_client_pin": True, "pin_protocol": 1, "screen": True,
               "fake_probe": True, "list_limit": 10, "id_limit": 1024, "timeout_status": 0x27,
               "no_management": True},
    "ledger": {"ctap": "2.0", "pin": None, "pin_protocol": 1, "screen": True, "list_limit": 0,
               "message_limit": 1024, "no_management": True},
    "solo": {"ctap": "2.0", "pin_protocol": 1, "names_first": True, "lockout_refuses_all": True,
             "loses_channel": True, "foreign_handle": "at_once", "message_limit": 1200,
             "list_limit": 20, "id_limit": 128, "timeout_status": 0x3A, "secret_untouched": "given"},
    "canokey_1": {"ctap": "2.0", "pin_protocol": 1, "foreign_handle": "blinks", "no_management": True,
                  "message_limit": 1280, "list_limit": 0, "secret_untouched": "given",
                  "secret_ignores_pin": True},
    "canokey_3": {"message_limit": 1300, "list_limit": 8, "id_limit": 70, "handle_length": 70},
    "yubikey_always_uv": {"always_uv": True, "probe_status": 0x36},
    "yubikey_fips": {"always_uv": True, "probe_status": 0x14, "unverified_status": 0x14,
                     "min_pin_length": 6},
    "token2_pin_plus": {"min_pin_length": 6, "pin_complexity": True},
}


def wait_until(condition, what="the condition", timeout=20):
    """Returns the first true result of `condition()`, or raises TimeoutError."""
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {timeout} s for {what}")
        time.sleep(0.005)
    return result


def _switch_text(value):
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "" if value is None else str(value)


class Key:
    """A key, plugged in or not. All its state is in files, so a name always means one key."""

    def __init__(self, name=None, **switches):
        unused = (f"key{n}" for n in itertools.count(1) if not (KEYS / f"key{n}").exists())
        self.name = name or next(unused)
        self.directory = KEYS / self.name
        self._plugged = self.directory / "plugged"
        self._log = self.directory / "events"
        self.set(**switches)
        self._log.touch()

    def _softkey(self, *arguments):
        return subprocess.check_output([TOOLS / "softkey", self.directory, *arguments], text=True)

    def set(self, **switches):
        """Changes switches at once. True and False mean yes and no; pin=None removes the PIN."""
        self._softkey("set", *(f"{name}={_switch_text(v)}" for name, v in switches.items()))
        return self

    def get(self, switch):
        """The present value of a switch, such as counter, or of has_pin or stored."""
        value = dict(line.split("=") for line in self._softkey("show").split())[switch]
        return int(value) if value.isdigit() else {"yes": True, "no": False}.get(value, value)

    def clone(self, name=None):
        """An unplugged key with the same secret, PIN, counter and switches."""
        twin = Key(name)
        shutil.copy(self.directory / "state", twin.directory / "state")
        return twin

    @property
    def node(self):
        """The /dev/hidrawN path, or None while unplugged."""
        return Path(self._plugged.read_text().split()[0]) if self._plugged.exists() else None

    def plug(self, owner=None, product="FaceIn software key"):
        """Attaches the key. Only root can open it, unless `owner` names a user."""
        if self.node:
            raise RuntimeError(f"{self.name} is already plugged in")
        # A shell starts it, so that it is nobody's child here and process 1 reaps it.
        start = ['"$0" "$1" pty 2>>"$1/stderr" & echo $! >&2', TOOLS / "softkey", self.directory]
        with subprocess.Popen(
            ["sh", "-c", *start], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
        ) as shell:
            pid, terminal = int(shell.stderr.readline()), shell.stdout.readline().strip()
        if not terminal:
            raise RuntimeError((self.directory / "stderr").read_text())
        self._plugged.write_text(f"{hidraw.attach(terminal, product)} {pid}")
        return self.grant(owner) if owner else self

    def unplug(self):
        node, pid = self._plugged.read_text().split()
        self._plugged.unlink()
        hidraw.detach(Path(node))
        process = os.pidfd_open(int(pid))
        signal.pidfd_send_signal(process, signal.SIGKILL)
        select.select([process], [], [])
        os.close(process)
        with open(self._log, "a") as log:
            print(int(time.monotonic() * 1000), "unplugged", file=log)
        return self

    @contextlib.contextmanager
    def paused(self):
        """The key is silent until the block ends, and then answers what it was asked."""
        pid = int(self._plugged.read_text().split()[1])
        os.kill(pid, signal.SIGSTOP)
        try:
            wait_until(lambda: ") T " in Path(f"/proc/{pid}/stat").read_text(), "the key to stop")
            # Unlike hidraw, the terminal would hand earlier reports to the next to open it.
            terminal = os.open(self.node, os.O_RDWR | os.O_NOCTTY)
            termios.tcflush(terminal, termios.TCIFLUSH)
            os.close(terminal)
            yield
        finally:
            os.kill(pid, signal.SIGCONT)

    def grant(self, user):
        """Lets `user` open the node until it is unplugged, as logind does for the seat's user."""
        shutil.chown(self.node, user)
        return self

    def apply_rules(self):
        """Sets the node's mode as udev does a moment after plug-in, which changes its ctime."""
        before = self.node.stat().st_ctime_ns
        wait_until(lambda: self.node.chmod(0o660) or self.node.stat().st_ctime_ns != before)
        return self

    def events(self, kind=None, **fields):
        """The log, oldest first. Each event has .time (as time.monotonic), .kind, and:

        command      name: getInfo, getAssertion, makeCredential, clientPIN, u2fCheck...
        request      up (yes, no), listed: the details of a getAssertion
        error        name, status: a CTAP2 command failed
        pin          result (right, wrong, blocked), retries; fingerprint has the same
        blink        state: started, then touched, rejected, cancelled or timeout
        unlock       state: as for blink, with done for touched
        signature    purpose (assertion, probe, attestation), suite, and r, s, message in hex
        secret       salts, up, uv, and its start in hex: an hmac-secret was given
        fault        mode: hang or garbage
        plugged, unplugged, init, busy, new_pin, fake_signature
        """
        found = []
        for line in self._log.read_text().split("\n")[:-1]:
            milliseconds, event_kind, *words = line.split()
            details = dict(word.split("=") for word in words)
            if kind in (None, event_kind) and all(
                details.get(name) == _switch_text(value) for name, value in fields.items()
            ):
                found.append(
                    SimpleNamespace(time=int(milliseconds) / 1000, kind=event_kind, **details)
                )
        return found

    def clear_events(self):
        os.truncate(self._log, 0)

    def wait_for(self, kind, **fields):
        """Waits until the log has such an event, and returns the last one."""
        return wait_until(lambda: self.events(kind, **fields), f"{self.name}: {kind} {fields}")[-1]

    @property
    def commands(self):
        return [event.name for event in self.events("command")]

    @property
    def blinking(self):
        changes = [event for event in self.events() if event.kind in ("blink", "unplugged")]
        return bool(changes) and getattr(changes[-1], "state", None) == "started"

    def wait_until_blinking(self):
        wait_until(lambda: self.blinking, f"{self.name} to blink")

    def touch(self):
        """Waits for the key to blink, touches it, and waits for it to notice."""
        self._press("touch")

    def reject(self):
        """As touch(), with the Reject button."""
        self._press("reject")

    def _press(self, button):
        self.wait_until_blinking()
        before = len(self.events("blink"))
        self._softkey(button)
        wait_until(lambda: len(self.events("blink")) > before, f"{self.name} to feel the touch")
