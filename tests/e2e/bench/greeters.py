"""Real login screens on a display that nobody sees. A session only leaves a file behind."""

import contextlib
import hashlib
import shutil
import time
from pathlib import Path

from . import add_user, edit, wait_until, write
from .process import run, spawn

DISPLAY = ":7"
STARTED = Path("/home/alice/started")
SESSION = "/usr/local/bin/session"
XVFB = f"Xvfb {DISPLAY} -ac -noreset -screen 0 800x600x24"


def wait_until_idle(user):
    """A screen loses what is typed while it is still being drawn, and none says when it is done."""
    def activity():
        found = {}
        for task in Path("/proc").glob("[0-9]*/task/*"):
            with contextlib.suppress(OSError, KeyError):
                if task.owner() == user:
                    found[task] = (task / "stat").read_text().rpartition(") ")[2].split()[:13]
        return found

    def is_idle():
        before = activity()
        time.sleep(0.25)
        return before == activity() and {stat[0] for stat in before.values()} - {"Z"} == {"S"}

    wait_until(is_idle, f"the programs of {user} to come to rest", timeout=60)


def prepare(user):
    add_user(user, system=True)
    add_user("messagebus", system=True)
    for directory in (f"/var/lib/{user}", f"/var/lib/{user}/data"):
        Path(directory).mkdir(exist_ok=True)
        shutil.chown(directory, user, user)
    edit("/etc/passwd", f"{user}:x:200:200::/nonexistent", f"{user}:x:200:200::/var/lib/{user}")
    write("/etc/machine-id", "0123456789abcdef0123456789abcdef\n")
    write("/etc/default/locale", "")
    write(SESSION, f"#!/bin/sh\nid -un >{STARTED}\nexec sleep 600\n", mode=0o755)
    write("/usr/share/xsessions/test.desktop",
          f"[Desktop Entry]\nName=Test\nType=Application\nExec={SESSION}\n")
    # There is no logind for it to talk to.
    for module in Path("/usr/lib").glob("*/security/pam_systemd.so"):
        module.unlink()
    Path("/run/dbus").mkdir()
    spawn("dbus-daemon --system --nofork --nopidfile --print-address", tty=False).expect("unix:")


def stand_in_for_wallet():
    """Has SDDM's pam_kwallet5 start a script as the wallet. Returns the file for what it is sent."""
    given = Path("/home/alice/wallet-key")
    wallet = f'#!/bin/bash\nhead -c56 <&"$2" >{given}.new; mv {given}.new {given}\n'
    for name in ("kwalletd5", "kwalletd6", "ksecretd"):
        write(f"/usr/bin/{name}", wallet, 0o755)
    # Newer packages leave the wallet to pam-auth-update, which no root has run.
    if "pam_kwallet5.so auto_start" not in Path("/etc/pam.d/sddm").read_text():
        run("pam-auth-update --force --enable kde-kwallet",
            env={"DEBIAN_FRONTEND": "noninteractive"})
    return given


def wallet_key(password):
    salt = Path("/home/alice/.local/share/kwalletd/kdewallet.salt").read_bytes()
    return hashlib.pbkdf2_hmac("sha512", password.encode(), salt, 50000, 56)


class Greeter:
    user = None

    def enter(self, text):
        wait_until_idle(self.user)
        run(["xdotool", "type", f"{text}\r"], env={"DISPLAY": DISPLAY})

    def wait_for_session(self):
        wait_until(STARTED.exists, "the session to start")


class LightDM(Greeter):
    user = "lightdm"

    def __init__(self, greeter):
        prepare(self.user)
        run("glib-compile-schemas /usr/share/glib-2.0/schemas")
        run("update-mime-database -n /usr/share/mime")
        write("/usr/local/bin/X", f"#!/bin/sh\nexec {XVFB}\n", mode=0o755)
        write("/etc/lightdm/users.conf", "[UserList]\nhidden-users=bob nobody\n")
        write("/etc/lightdm/lightdm.conf",
              "[LightDM]\nlogind-load-seats=false\nlogind-check-graphical=false\n"
              f"minimum-display-number={DISPLAY[1:]}\n"
              f"[Seat:*]\nxserver-command=/usr/local/bin/X\ngreeter-session={greeter}\n"
              "greeter-hide-users=false\nuser-session=test\nsession-wrapper=/usr/bin/env\n")
        self.daemon = spawn("lightdm --debug", tty=False)
        self.daemon.expect("Prompt greeter with")


class Sddm(Greeter):
    user = "sddm"

    def __init__(self):
        prepare(self.user)
        write("/usr/local/bin/X",
              '#!/bin/sh\nwhile [ "$1" != -displayfd ]; do shift; done\n'
              f'exec {XVFB} -displayfd "$2"\n', mode=0o755)
        write("/var/lib/sddm/state.conf",
              "[Last]\nUser=alice\nSession=/usr/share/xsessions/test.desktop\n", owner="sddm")
        write("/etc/sddm.conf",
              "[General]\nGreeterEnvironment=QT_QUICK_BACKEND=software\nInputMethod=\n"
              "[Theme]\nCurrent=maldives\n"
              "[X11]\nServerPath=/usr/local/bin/X\nSessionCommand=/usr/bin/env\n")
        log = write("/var/log/sddm.log", "")
        # On a terminal, 0.19 still logs to the file, and 0.21 to the terminal.
        spawn(["script", "-qfac", "sddm", log], tty=False)
        wait_until(lambda: "from greeter: Connect" in log.read_text(), "SDDM's greeter")
