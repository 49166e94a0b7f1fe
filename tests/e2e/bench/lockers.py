"""Real screen lockers on displays that nobody sees. lock() returns once the screen is locked."""

import ctypes
import os
import re
import shutil
from pathlib import Path

from . import wait_until, write
from .process import run, spawn

SET_CHILD_SUBREAPER = 36


def _children(name):
    """The state of each child of ours with that name, by pid."""
    found = {}
    for stat in Path("/proc").glob("[0-9]*/stat"):
        try:
            fields = stat.read_text().partition(f"({name}) ")[2].split()
        except OSError:
            continue
        if fields and int(fields[1]) == os.getpid():
            found[int(stat.parent.name)] = fields[0]
    return found


class Locker:
    name = None
    env = None

    def __init__(self):
        # A locker that forks then stays our child, and its status tells an unlock from a crash.
        ctypes.CDLL(None).prctl(SET_CHILD_SUBREAPER, 1, 0, 0, 0)

    def as_alice(self, command):
        return run(command, user="alice", env=self.env)

    @property
    def locked(self):
        return any(state != "Z" for state in _children(self.name).values())

    def wait_until_unlocked(self):
        wait_until(lambda: not self.locked, f"{self.name} to unlock")
        statuses = {os.waitpid(pid, 0)[1] for pid in _children(self.name)}
        if statuses != {0}:
            raise AssertionError(f"{self.name} ended with {statuses}")


class OnX11(Locker):
    def __init__(self):
        super().__init__()
        server = spawn("Xvfb -displayfd 1 -ac -noreset -screen 0 320x240x24", tty=False)
        number = server.expect(r"(?m)^(\d+)\n")[1]
        self.env = {"DISPLAY": f":{number}"}

    def enter(self, text):
        self.as_alice(["xdotool", "type", f"{text}\r"])


class I3lock(OnX11):
    name = "i3lock"

    def lock(self):
        self.as_alice("i3lock")


class Xsecurelock(OnX11):
    name = "xsecurelock"

    def lock(self):
        env = {**self.env, "XSECURELOCK_PAM_SERVICE": "xsecurelock"}
        spawn("xsecurelock -- echo locked", user="alice", env=env, tty=False).expect("(?m)^locked")

    def wake(self):
        self.as_alice("xdotool key space")


class Xscreensaver(OnX11):
    name = "xscreensaver"

    def lock(self):
        write("/home/alice/.xscreensaver", "mode: blank\nfade: False\nunfade: False\n")
        self.daemon = spawn("xscreensaver -no-splash -verbose", user="alice", env=self.env)
        wait_until(lambda: run("xscreensaver-command -lock", user="alice", env=self.env,
                               check=False).status == 0, "xscreensaver to lock")

    def wake(self):
        def dialog_reads_keys():
            self.daemon.read()
            return re.search(r"xscreensaver-auth: .* RawKeyPress", self.daemon.output)

        # It ignores keys for a moment after locking, and its dialog drops those of its start.
        wait_until(lambda: dialog_reads_keys() or not self.as_alice("xdotool key shift"),
                   "its dialog")

    def wait_until_unlocked(self):
        self.daemon.expect("unblanking")


class Swaylock(Locker):
    name = "swaylock"

    def __init__(self):
        super().__init__()
        runtime = Path("/run/alice")
        runtime.mkdir(mode=0o700)
        shutil.chown(runtime, "alice")
        self.env = {"XDG_RUNTIME_DIR": runtime, "WLR_BACKENDS": "headless",
                    "WLR_RENDERER": "pixman", "WLR_LIBINPUT_NO_DEVICES": 1}
        settings = write("/tmp/sway", "xwayland disable\nswaybg_command -\nexec echo ready\n")
        spawn(["sway", "-c", settings], user="alice", env=self.env, tty=False).expect("ready\n")
        self.env["WAYLAND_DISPLAY"] = next(runtime.glob("wayland-?")).name
        self.env["SWAYSOCK"] = next(runtime.glob("sway-ipc*"))
        # A keyboard must be there before the locker starts, or it misses the first keys.
        spawn("wtype -s 600000", user="alice", env=self.env, tty=False)
        wait_until(lambda: "keyboard" in self.as_alice("swaymsg -t get_inputs").stdout)

    def lock(self):
        # It outlives our pipe, and would die of logging to it.
        trace = self.env["XDG_RUNTIME_DIR"] / "swaylock.log"
        self.as_alice(["sh", "-c", f"WAYLAND_DEBUG=client setsid -f swaylock >{trace} 2>&1"])
        # The screen is locked a moment before keys reach the locker.
        wait_until(lambda: re.search(r"wl_keyboard.\d+\.enter\(", trace.read_text()),
                   "swaylock to get the keyboard")

    def enter(self, text):
        # The keyboard stays. After one has gone, sway announces the next before it has a keymap,
        # and swaylock 1.8 exits.
        spawn(["wtype", f"{text}\n", "-s", "600000"], user="alice", env=self.env, tty=False)
