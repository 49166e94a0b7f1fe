"""Shorthand for tests of facein enable and disable."""

from contextlib import contextmanager
from pathlib import Path

from root.accounts import PASSWORDS

from . import PIN, edit, wait_until, write
from .local import enroll, facein
from .pam import start_authentication
from .process import run
from .runner import Test

PAM_D = Path("/etc/pam.d")
COMMON_AUTH = PAM_D / "common-auth"
SUDOERS_DROP_IN = Path("/etc/sudoers.d/zz-facein")
SSHD_DROP_IN = Path("/etc/ssh/sshd_config.d/00-facein.conf")
PASSWORD = PASSWORDS["alice"]


def snapshot():
    """The content and mode of every file that enable may touch."""
    found = {}
    for directory in (PAM_D, SUDOERS_DROP_IN.parent, SSHD_DROP_IN.parent):
        for path in directory.glob("[!.]*"):
            found[str(path)] = (path.read_bytes(), path.lstat().st_mode)
    return found


def write_stack(name, *lines):
    write(PAM_D / name, "".join(f"{line}\n" for line in lines))


@contextmanager
def common_auth_requiring(module):
    """A block that is written meanwhile is left with a rule that common-auth has dropped."""
    stock = COMMON_AUTH.read_text()
    COMMON_AUTH.write_text(f"{stock}auth required {module}\n")
    yield
    COMMON_AUTH.write_text(stock)


def succeed(*arguments, **options):
    done = facein(*arguments, **options)
    if done.status != 0:
        raise AssertionError(f"failed:\n{done}")
    return done


def enable(*arguments):
    return succeed("enable", *arguments, "--yes")


def enroll_with_backup(user="alice"):
    """Enrols two keys, and returns the one that is left plugged in."""
    enroll("spare", user).unplug()
    return enroll("blue", user)


def admits(service, user="alice", *, pin="", password="", **options):
    """Runs the service's stack as it is, answering each prompt by what it asks for."""
    attempt = start_authentication(service, user, **options)
    while not (match := attempt.expect(r"(?m)^(echo_off|result): (.*)\n"))[1] == "result":
        attempt.send_line(pin if "PIN" in match[2] else password)
    return attempt.wait().code == "PAM_SUCCESS"


def type_secret(process, prompt, text):
    """Some programs flush their input just after the prompt, so this waits for them to sleep."""
    process.expect(prompt)
    stat = Path(f"/proc/{process.pid}/stat")
    wait_until(lambda: not process.echoes and ") S " in stat.read_text(), "it to listen")
    return process.send_line(text)


def without_delays():
    """Takes out the seconds that a wrong password costs."""
    for name, old, new in (
        ("common-auth", "nullok", "nullok nodelay"),
        ("login", "delay=3000000", "delay=0"),
    ):
        (PAM_D / name).write_text((PAM_D / name).read_text().replace(old, new))


def set_wait(service, seconds):
    """Replaces the wait that enable gives a locker, so that no test depends on the clock."""
    edit(PAM_D / service, " wait=3 ", f" wait={seconds} ")


def killed_at(command, call, number):
    """Whether the command got as far as that system call, on entering which it is killed."""
    injection = f"--inject={call}:signal=KILL:when={number}"
    tracer = ["strace", "-o/dev/null", f"--trace={call}", injection]
    status = run(tracer + command, check=False).status
    if status not in (0, -9, 137):
        raise AssertionError(f"{command} ended with {status}")
    return status != 0


class ServicesTest(Test):
    def setUp(self):
        without_delays()

    def assert_refused(self, arguments, *sayings, **options):
        """The command fails, says each thing, and changes no file."""
        before = snapshot()
        done = facein(*arguments.split(), **options)
        self.assertNotEqual(done.status, 0, done)
        for saying in sayings:
            self.assertIn(saying, done.stderr)
        self.assertEqual(snapshot(), before)
        return done

    def assert_ways_in(self, service, *, key, password, **options):
        """Which of alice's right answers admit; wrong ones never may."""
        found = {
            "key": admits(service, pin=PIN, **options),
            "password": admits(service, password=PASSWORD, **options),
            "nothing": admits(service, password="wrong", **options),
        }
        self.assertEqual(found, {"key": key, "password": password, "nothing": False}, service)
