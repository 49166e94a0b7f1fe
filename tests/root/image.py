"""Starts throw-away roots."""

import fcntl
import os
import re
import select
import shutil
import signal
import socket
import struct
import subprocess
import sys
import tempfile
import traceback
from pathlib import Path

from . import accounts, filesystem, hidraw, linux, packages, sanitizer, syslog
from .paths import CHECKOUT

DEFAULT_BUILD = Path(os.environ.get("FACEIN_BUILD", CHECKOUT / "build"))


def _fork(function):
    """Runs `function` in a child whose exit status is its result, and returns the pid."""
    sys.stdout.flush()
    sys.stderr.flush()
    pid = os.fork()
    if pid:
        return pid
    status = 1
    try:
        linux.die_with_parent()
        status = function()
    except KeyboardInterrupt:
        status = 128 + signal.SIGINT
    except BaseException:
        traceback.print_exc()
    finally:
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(status)


def _exit_status(wait_status):
    code = os.waitstatus_to_exitcode(wait_status)
    return code if code >= 0 else 128 - code


def _raise_loopback():
    set_flags, up = 0x8914, 1
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, set_flags, struct.pack("16sH22x", b"lo", up))


def _supervise(payload, listener, log):
    """As process 1: reaps, serves syslog and the hidraw calls, and ends when `payload` does."""
    wakeups, waker = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
    signal.set_wakeup_fd(waker, warn_on_full_buffer=False)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    poller = select.poll()
    for source in (wakeups, log, *listener):
        poller.register(source, select.POLLIN)
    while True:
        while (child := os.waitpid(-1, os.WNOHANG))[0]:
            if child[0] == payload:
                return _exit_status(child[1])
        for fd, events in poller.poll():
            if fd == wakeups:
                os.read(wakeups, 4096)
            elif fd == log.fileno():
                syslog.record(log)
            elif events & select.POLLIN:
                hidraw.answer(fd)


class Image:
    """A build, installed over some package sets, from which any number of roots can start."""

    def __init__(self, build=DEFAULT_BUILD, package_sets=(), install=True, plain_module=False):
        self.build = Path(build).resolve()
        if os.geteuid() != 0:
            sys.exit("A throw-away root needs root's powers: run this with sudo.")
        if not (self.build / "tests/tools/softkey").exists():
            sys.exit(f"{self.build} holds no build with -DFACEIN_TESTS=ON: run tests/run first.")
        settings = (self.build / "CMakeCache.txt").read_text()
        if not re.search(r"^CMAKE_INSTALL_PREFIX:\w+=/usr$", settings, re.MULTILINE):
            sys.exit(f"Configure {self.build} with -DCMAKE_INSTALL_PREFIX=/usr.")
        self.sanitized = "\nFACEIN_SANITIZE:BOOL=ON\n" in settings

        os.umask(0o022)
        self._layers = [packages.layer(name) for name in dict.fromkeys([*package_sets, "base"])]
        # Not in TMPDIR: no layer of an overlay may lie inside another, such as /var.
        self._directory = tempfile.TemporaryDirectory(prefix="facein-root-", dir="/tmp")
        if install:
            self._layers.insert(0, self._install(plain_module and self.sanitized))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._directory.cleanup()

    def _install(self, plain_module):
        tree = Path(self._directory.name, "installed")
        packages.make_layer(tree)
        subprocess.run(
            ["cmake", "--install", self.build],
            env={**os.environ, "DESTDIR": str(tree)},
            stdout=subprocess.DEVNULL,
            check=True,
        )
        if plain_module:
            (installed,) = tree.rglob("pam_facein.so")
            shutil.copyfile(self.build / "tests/plain/pam_facein/module/pam_facein.so", installed)
        return tree

    def run(self, function, real_keys=()):
        """Calls `function` as root in a new root, and returns its result as an exit status.

        Everything it started dies with it, and a sanitizer report makes the status 1.
        With `real_keys`, those device nodes and the real /sys replace the software keys.
        """

        def outside():
            signal.signal(signal.SIGINT, signal.SIG_IGN)
            linux.unshare(linux.CLONE_NEWPID)
            return _exit_status(os.waitpid(_fork(lambda: self._init(function, real_keys)), 0)[1])

        return _exit_status(os.waitpid(_fork(outside), 0)[1])

    def _init(self, function, real_keys):
        linux.unshare(
            linux.CLONE_NEWNS | linux.CLONE_NEWNET | linux.CLONE_NEWUTS | linux.CLONE_NEWIPC
        )
        scratch = Path(self._directory.name, "scratch")
        filesystem.enter(scratch, self._layers, self.build, real_keys)
        socket.sethostname(filesystem.HOSTNAME)
        _raise_loopback()
        if self.sanitized:
            sanitizer.watch()
        log = syslog.listen()
        ours, theirs = socket.socketpair()

        def payload():
            signal.signal(signal.SIGINT, signal.default_int_handler)
            listener = [] if real_keys else [hidraw.intercept()]
            socket.send_fds(theirs, [b"."], listener)
            for fd in (*listener, log.detach(), ours.detach(), theirs.detach()):
                os.close(fd)
            os.environ.clear()
            os.environ.update(accounts.environment("root"))
            return function()

        pid = _fork(payload)
        theirs.close()
        status = _supervise(pid, socket.recv_fds(ours, 1, 1)[1], log)
        if self.sanitized and (reports := sanitizer.reports()):
            print("A sanitizer reported:", reports, sep="\n", file=sys.stderr)
            return 1
        return status
