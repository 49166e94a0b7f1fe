"""The system calls that Python 3.11 does not wrap."""

import ctypes
import os
import signal
from collections import namedtuple

CLONE_NEWNS = 0x00020000
CLONE_NEWUTS = 0x04000000
CLONE_NEWIPC = 0x08000000
CLONE_NEWPID = 0x20000000
CLONE_NEWNET = 0x40000000

MS_RDONLY = 0x1
MS_REMOUNT = 0x20
MS_BIND = 0x1000
MS_REC = 0x4000
MS_PRIVATE = 0x40000
MNT_DETACH = 2
PR_SET_PDEATHSIG = 1

Abi = namedtuple("Abi", "audit_arch ioctl fstatfs pivot_root seccomp")
ABI = {
    "x86_64": Abi(0xC000003E, 16, 138, 155, 317),
    "aarch64": Abi(0xC00000B7, 29, 44, 41, 277),
}[os.uname().machine]

_libc = ctypes.CDLL(None, use_errno=True)


def call(function, *arguments):
    """Calls libc with integers, paths or ctypes objects, and raises OSError on failure."""

    def convert(value):
        if isinstance(value, (str, os.PathLike)):
            return os.fsencode(value)
        return ctypes.c_long(value) if isinstance(value, int) else value

    result = getattr(_libc, function)(*map(convert, arguments))
    if result < 0:
        code = ctypes.get_errno()
        raise OSError(code, f"{function}{arguments}: {os.strerror(code)}")
    return result


def unshare(flags):
    call("unshare", flags)


def mount(kind, target, options=None):
    os.makedirs(target, exist_ok=True)
    call("mount", kind, target, kind, 0, options)


def bind(source, target, read_only=False):
    if os.path.isdir(source):
        os.makedirs(target, exist_ok=True)
    elif not os.path.exists(target):
        os.close(os.open(target, os.O_CREAT, 0))
    call("mount", source, target, None, MS_BIND | MS_REC, None)
    if read_only:
        call("mount", None, target, None, MS_REMOUNT | MS_BIND | MS_RDONLY, None)


def unmount(target):
    call("umount2", target, MNT_DETACH)


def keep_mounts_private():
    call("mount", None, "/", None, MS_REC | MS_PRIVATE, None)


def pivot_root(directory):
    os.chdir(directory)
    call("syscall", ABI.pivot_root, ".", ".")
    unmount(".")
    os.chdir("/")


def die_with_parent():
    call("prctl", PR_SET_PDEATHSIG, int(signal.SIGKILL))
