"""A person's desktop, with `facein window` on it and a real pinentry on a display of its own."""

import pwd
import re
import shutil
from pathlib import Path

from . import PIN, add_user, wait_until, write
from .local import LocalTest, enroll, use
from .process import run, spawn

PINENTRIES = (Path("/usr/bin/pinentry-gtk-2"), Path("/usr/bin/pinentry-qt"))
LOGIND = "org.freedesktop.login1"
SESSION = "/org/freedesktop/login1/session/auto"


def runtime_directory(user):
    """Makes it, as logind would."""
    directory = Path(f"/run/user/{pwd.getpwnam(user).pw_uid}")
    directory.mkdir(parents=True, exist_ok=True)
    shutil.chown(directory, user, user)
    directory.chmod(0o700)
    return directory


def processes_named(name):
    found = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        try:
            if re.search(rf"\({name}\) [^Z]", stat.read_text()):
                found.append(int(stat.parent.name))
        except OSError:
            pass
    return sorted(found)


def set_session_property(name, value, method="Properties.Set"):
    return run(["dbus-send", "--system", "--print-reply", f"--dest={LOGIND}", SESSION,
                f"org.freedesktop.DBus.{method}", f"string:{LOGIND}.Session", f"string:{name}",
                f"variant:boolean:{value}"], check=False).status == 0


def start_logind():
    """The bus is real, and logind is python-dbusmock. It needs the package set logind."""
    add_user("messagebus", system=True)
    write("/etc/machine-id", "0123456789abcdef0123456789abcdef\n")
    write("/etc/dbus-1/system.d/logind.conf", f"""<busconfig><policy context="mandatory">
        <allow own="{LOGIND}"/><allow send_destination="{LOGIND}"/></policy></busconfig>""")
    for service in Path("/usr/share/dbus-1/system-services").glob(f"{LOGIND}*"):
        service.unlink()
    Path("/run/dbus").mkdir()
    spawn("dbus-daemon --system --nofork --nopidfile --print-address", tty=False).expect("unix:")
    spawn(["/usr/bin/python3", "-m", "dbusmock", "--system", "--logfile", "/dev/null",
           LOGIND, SESSION, f"{LOGIND}.Session"], tty=False)
    wait_until(lambda: set_session_property("Active", "true", "Mock.AddProperty"), timeout=60)
    assert set_session_property("LockedHint", "false", "Mock.AddProperty")


class Window:
    """A running `facein window`."""

    def __init__(self, *arguments, env, user="alice"):
        self.user, self.env = user, env
        self.socket = runtime_directory(user) / "facein/window"
        self.process = spawn(["facein", "window", *arguments], user=user, env=env, tty=False)
        self.process.expect("The window is ready")
        self.pid = self.process.pid

    @property
    def processes(self):
        """Its own pid and those of all its descendants, parents first."""
        found = [self.pid]
        for pid in found:
            found += [int(child) for child in
                      run(["ps", "-o", "pid=", "--ppid", str(pid)], check=False).stdout.split()]
        return found

    def _callers(self):
        """How many connections the window and its attendant hold."""
        return Path("/proc/net/unix").read_text().count(f" {self.socket}\n") - 1

    def wait_for_waiting(self, count):
        wait_until(lambda: self._callers() == count + 1, f"{count} to wait", timeout=90)

    def wait_until_idle(self):
        wait_until(lambda: self._callers() == 0, "the window to finish with its requests")


class Person:
    """An SSH_ASKPASS program that keeps what it is shown, and answers when and as a test says.

    With `always`, it approves by itself and gives that PIN.
    """

    def __init__(self, user="alice", always=None):
        self.directory = Path(f"/tmp/person-{user}")
        self.log = write(self.directory / "log", "", owner=user)
        self.answered = 0
        shutil.chown(self.directory, user)
        program = write(self.directory / "askpass", f"""#!/bin/sh
cd {self.directory}
printf '%s %s %s\\0' $$ "${{SSH_ASKPASS_PROMPT:-pin}}" "$1" >> log
[ "$SSH_ASKPASS_PROMPT" = none ] && exec sleep 600
answer=always
[ -e always ] || answer=$$
while [ ! -e $answer ]; do sleep 0.02; done
read -r reply < $answer
[ "$reply" = refuse ] && exit 1
[ "$SSH_ASKPASS_PROMPT" = confirm ] || echo "$reply"
""", mode=0o755)
        self.env = {"SSH_ASKPASS": str(program)}
        if always:
            self.always(always)

    def always(self, reply):
        self._put("always", reply)

    def _put(self, name, reply):
        write(self.directory / "draft", f"{reply}\n").rename(self.directory / name)

    def _entries(self):
        return [entry.split(" ", 2) for entry in self.log.read_text().split("\0")[:-1]]

    @property
    def questions(self):
        """(pid, "pin" or "confirm", text) of each so far."""
        return [entry for entry in self._entries() if entry[1] != "none"]

    @property
    def kinds(self):
        return [kind for _, kind, _ in self.questions]

    @property
    def notices(self):
        return [text for _, kind, text in self._entries() if kind == "none"]

    def read(self):
        """Waits for a question that has no answer yet, and returns its text."""
        return wait_until(lambda: self.questions[self.answered:], "a question")[0][2]

    def approve(self, pin=PIN):
        text = self.read()
        self._put(self.questions[self.answered][0], pin)
        self.answered += 1
        return text

    def refuse(self):
        return self.approve("refuse")

    def wait_until_closed(self):
        wait_until(lambda: not any(Path("/proc", pid).exists() for pid, _, _ in self._entries()),
                   "the dialogs to close")
        self.answered = len(self.questions)


class Screen:
    """Xvfb with GnuPG's GTK or Qt pinentry. It needs the package sets x11 and dialogs."""

    def __init__(self, user="alice", size="1024x768"):
        self.user = user
        Path("/usr/bin/pinentry").unlink(missing_ok=True)
        Path("/usr/bin/pinentry").symlink_to(next(filter(Path.exists, PINENTRIES)))
        server = spawn(f"Xvfb -displayfd 1 -ac -noreset -fbdir /tmp -screen 0 {size}x24", tty=False)
        number = server.expect(r"(?m)^(\d+)\n")[1]
        self.env = {"DISPLAY": f":{number}", "LANG": "C.UTF-8"}
        self._seen = set()

    def xdotool(self, *arguments):
        return run(["xdotool", *arguments], env=self.env, check=False).stdout

    @property
    def dialogs(self):
        return self.xdotool("search", "--onlyvisible", "--name", "^FaceIn$").split()

    def next_dialog(self):
        """Waits until a new pinentry is drawn and at rest, and returns its (x, y, width, height)."""
        def shown():
            pids = set(processes_named("pinentry")) - self._seen
            for dialog in self.dialogs:
                owner = self.xdotool("getwindowpid", dialog).strip()
                if owner and int(owner) in pids:
                    return int(owner), dialog
            return None

        self.pid, self.dialog = wait_until(shown, "a dialog", timeout=60)
        self._seen.add(self.pid)
        self.xdotool("windowfocus", "--sync", self.dialog)
        wait_until(lambda: ") S " in Path(f"/proc/{self.pid}/stat").read_text(), "it to be drawn")
        geometry = dict(line.split("=") for line in
                        self.xdotool("getwindowgeometry", "--shell", self.dialog).split())
        return tuple(int(geometry[name]) for name in ("X", "Y", "WIDTH", "HEIGHT"))

    def type(self, text):
        self.xdotool("type", text)

    def press(self, *keys):
        self.xdotool("key", *keys)

    def wait_until_clear(self):
        wait_until(lambda: not processes_named("pinentry"), "the dialog to close")


def agent_sudo(*arguments, **options):
    """Starts sudo as a coding agent does, with no terminal and no input."""
    return spawn(["sh", "-c", 'exec sudo "$@" </dev/null', "sh", *(arguments or ("id", "-un"))],
                 user="alice", tty=False, **options)


class WindowTest(LocalTest):
    """alice has a key, a window that asks a Person, and a sudo that takes nothing but the key."""

    arguments = ()

    def setUp(self):
        self.key = enroll().grant("alice")
        use()
        write("/etc/sudoers.d/no-ticket", "Defaults timestamp_timeout=0\n", mode=0o440)
        self.person = Person()
        self.window = Window(*self.arguments, env=self.person.env)
