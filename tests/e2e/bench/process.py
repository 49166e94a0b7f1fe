"""Running programs as any user, with or without a terminal."""

import fcntl
import os
import pwd
import re
import select
import shlex
import struct
import subprocess
import termios
import time

from root import accounts, filesystem

TIMEOUT = 30

started = []


class Process:
    """A running or finished program. A command is a list, or a string split as a shell would.

    user       who runs it, in their home directory and with a minimal environment plus `env`
    tty        give it a controlling terminal, which is also its stdin, stdout and stderr
    split      with tty, keep stdout and stderr apart from the terminal, on pipes
    input      all of its stdin; without this or a terminal, send() feeds a pipe
    hide_keys  it and its children can see no key
    timeout    seconds that each expect() or wait() may take

    Its text so far is in .terminal, .stdout and .stderr, and all together in .output, with
    CR LF read as LF. After wait(), .status is the exit status, or minus the signal.
    """

    def __init__(self, command, *, user="root", tty=False, split=False, input=None, env=None,
                 cwd=None, hide_keys=False, timeout=TIMEOUT):
        self.command = shlex.split(command) if isinstance(command, str) else list(map(str, command))
        self.user, self.timeout, self.status = user, timeout, None
        self._received = {name: b"" for name in ("terminal", "stdout", "stderr", "output")}
        self._matched_up_to = 0
        self._master, self._slave = _open_terminal(user) if tty else (None, None)

        def prepare():
            if tty:
                fcntl.ioctl(self._slave, termios.TIOCSCTTY, 0)
            if hide_keys:
                filesystem.hide_keys()
            accounts.become(user)

        environment = {**accounts.environment(user), "TERM": "dumb", **(env or {})}
        home = pwd.getpwnam(user).pw_dir
        stdin = self._slave if tty else subprocess.PIPE
        if input is not None:
            stdin = _memory_file(input)
        output = self._slave if tty and not split else subprocess.PIPE
        self._child = subprocess.Popen(
            self.command, stdin=stdin, stdout=output, stderr=output, bufsize=0,
            env={name: str(value) for name, value in environment.items() if value is not None},
            cwd=cwd or (home if os.path.isdir(home) else "/"),
            start_new_session=True, preexec_fn=prepare,
        )
        if input is not None:
            os.close(stdin)
        self.pid = self._child.pid
        self._exit = os.pidfd_open(self.pid)
        self._sources = {self._master: "terminal"} if tty else {}
        for name in ("stdout", "stderr"):
            if pipe := getattr(self._child, name):
                self._sources[pipe.fileno()] = name
        started.append(self)

    def _text(self, name):
        return self._received[name].decode(errors="backslashreplace").replace("\r\n", "\n")

    terminal = property(lambda self: self._text("terminal"))
    stdout = property(lambda self: self._text("stdout"))
    stderr = property(lambda self: self._text("stderr"))
    output = property(lambda self: self._text("output"))

    def __str__(self):
        state = "running" if self.running else f"status {self._child.returncode}"
        return f"{self.user}$ {shlex.join(self.command)}  [{state}]\n{self.output}"

    @property
    def running(self):
        return self._child.poll() is None

    @property
    def mode(self):
        """All the terminal's settings."""
        return termios.tcgetattr(self._master)

    @property
    def echoes(self):
        """Whether the terminal shows what is typed."""
        return bool(self.mode[3] & termios.ECHO)

    def read(self, timeout=0):
        """Takes in waiting output, and returns whether there was any."""
        if self.status is not None:
            return False
        poller = select.poll()
        for fd in (*self._sources, self._exit):
            poller.register(fd, select.POLLIN)
        progressed = False
        for fd, _ in poller.poll(timeout * 1000):
            if fd == self._exit:
                continue
            try:
                data = os.read(fd, 65536)
            except OSError:
                # login hangs up its terminal for a moment.
                time.sleep(0.005)
                continue
            self._received[self._sources[fd]] += data
            self._received["output"] += data
            if not data:
                del self._sources[fd]
            progressed = True
        return progressed

    def _read_more(self, deadline, awaited):
        """Waits for output or the end, and returns False once no more can come."""
        if time.monotonic() > deadline:
            raise AssertionError(f"timed out waiting for {awaited}:\n{self}")
        was_running = self.running
        return self.read(max(0, deadline - time.monotonic())) or was_running

    def expect(self, pattern, timeout=None):
        """Waits for a regular expression in the output after the last match, and returns it."""
        deadline = time.monotonic() + (timeout or self.timeout)
        while not (match := re.compile(pattern).search(self.output, self._matched_up_to)):
            if not self._read_more(deadline, repr(pattern)):
                raise AssertionError(f"ended before {pattern!r}:\n{self}")
        self._matched_up_to = match.end()
        return match

    def send(self, text):
        os.write(self._child.stdin.fileno() if self._child.stdin else self._master, text.encode())
        return self

    def send_line(self, text=""):
        return self.send(f"{text}\n")

    def answer(self, pattern, text):
        self.expect(pattern)
        return self.send_line(text)

    def ctrl_c(self):
        """As no person could, a test may strike between sudo's prompt and its read, and be missed."""
        deadline = time.monotonic() + 1
        while self.running and _is_runnable(self.pid) and time.monotonic() < deadline:
            time.sleep(0.005)
        return self.send("\x03")

    def close_terminal(self):
        """As when its window is closed."""
        del self._sources[self._master]
        os.close(self._master)
        return self

    def kill(self, signal=9):
        self._child.send_signal(signal)
        return self

    def wait(self, timeout=None):
        """Closes a piped stdin, waits for the program to end, and returns this object."""
        if self.status is not None:
            return self
        if self._child.stdin:
            self._child.stdin.close()
        deadline = time.monotonic() + (timeout or self.timeout)
        while self._read_more(deadline, "its end"):
            pass
        self.status = self._child.returncode
        os.close(self._exit)
        for pipe in filter(None, (self._child.stdout, self._child.stderr)):
            pipe.close()
        return self


def _is_runnable(pid):
    with open(f"/proc/{pid}/stat", "rb") as stat:
        return stat.read().rpartition(b")")[2].split()[0] in (b"R", b"D")


def _open_terminal(user):
    master, slave = os.openpty()
    os.fchown(slave, pwd.getpwnam(user).pw_uid, -1)
    fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 0, 0))
    return master, slave


def _memory_file(content):
    fd = os.memfd_create("stdin")
    os.pwrite(fd, content.encode() if isinstance(content, str) else content, 0)
    return fd


def spawn(command, *, tty=True, **options):
    """Starts a Process, on a terminal unless tty=False."""
    return Process(command, tty=tty, **options)


def run(command, *, answers=(), check=True, **options):
    """Runs a Process to its end, which must be status 0 unless check=False.

    `answers` is a list of (prompt pattern, line to type), and implies a terminal.
    """
    process = Process(command, **{"tty": bool(answers), **options})
    for pattern, text in answers:
        process.answer(pattern, text)
    if process.wait().status != 0 and check:
        raise AssertionError(f"failed:\n{process}")
    return process
