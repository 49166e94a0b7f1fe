"""Builds a root's mounts and moves into them. Runs in fresh namespaces only."""

import os
import stat
from pathlib import Path

from . import accounts, linux
from .paths import BENCH, CHECKOUT, KEYLESS_DEV, KEYS, TOOLS

HOSTNAME = "testhost"

# What this machine may have that would change a test's outcome, or that a test should not see.
_HIDDEN = (
    "etc/facein",
    "etc/security/facein.conf",
    "etc/sudoers.d",
    "etc/ld.so.preload",
    "var/lib/facein",
    "var/lib/sudo",
)

_DENY_UNLESS_UNIX = """\
{0}\t[success=1 {1}default=ignore]\tpam_unix.so{2}
{0}\trequisite\tpam_deny.so
{0}\trequired\tpam_permit.so
"""
_SESSION = "session\trequired\tpam_permit.so\nsession\trequired\tpam_unix.so\n"
_FILES = {
    "etc/hostname": f"{HOSTNAME}\n",
    "etc/hosts": f"127.0.0.1 localhost {HOSTNAME}\n::1 localhost\n",
    "etc/resolv.conf": "",
    "etc/nsswitch.conf": "".join(f"{db}: files\n" for db in ("passwd", "group", "shadow", "hosts")),
    "etc/pam.d/common-auth": _DENY_UNLESS_UNIX.format("auth", "", " nullok"),
    "etc/pam.d/common-account": _DENY_UNLESS_UNIX.format("account", "new_authtok_reqd=done ", ""),
    "etc/pam.d/common-password": _DENY_UNLESS_UNIX.format("password", "", " obscure yescrypt"),
    "etc/pam.d/common-session": _SESSION,
    "etc/pam.d/common-session-noninteractive": _SESSION,
    "etc/sudoers.d/00-bench": "Defaults !lecture\n",
}


def _inside(top, path):
    return top / Path(path).relative_to("/")


def _make_mask(directory):
    """Returns a layer of overlay whiteouts, which hides _HIDDEN in the layers below it."""
    for name in _HIDDEN:
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        os.mknod(directory / name, stat.S_IFCHR, 0)
    return directory


def _mount_overlays(top, scratch, layers):
    for name in ("usr", "etc", "var"):
        lower = [layer / name for layer in (*layers, Path("/")) if (layer / name).is_dir()]
        upper, work = scratch / f"{name}-upper", scratch / f"{name}-work"
        upper.mkdir()
        work.mkdir()
        options = f"lowerdir={':'.join(map(str, lower))},upperdir={upper},workdir={work}"
        linux.mount("overlay", top / name, options)
    for entry in Path("/").iterdir():
        if entry.is_symlink() and os.readlink(entry).startswith("usr/"):
            (top / entry.name).symlink_to(os.readlink(entry))


def _mount_dev(dev, shared_with=None):
    linux.mount("tmpfs", dev, "mode=755")
    for name in ("null", "zero", "full", "random", "urandom"):
        linux.bind(f"/dev/{name}", dev / name)
    # Its own node: sudo-rs locks this file while it prompts, which would stall every other root.
    os.mknod(dev / "tty", stat.S_IFCHR, os.stat("/dev/tty").st_rdev)
    (dev / "tty").chmod(0o666)
    if shared_with:
        linux.bind(shared_with / "pts", dev / "pts")
        linux.bind(shared_with / "shm", dev / "shm")
    else:
        linux.mount("devpts", dev / "pts", "newinstance,ptmxmode=666,mode=600")
        linux.mount("tmpfs", dev / "shm")
    if os.isatty(0):
        # ttyname() must find the caller's terminal, which is in another devpts.
        linux.bind(os.ttyname(0), dev / "console")
    links = {"ptmx": "pts/ptmx", "fd": "/proc/self/fd", "log": BENCH / "log"}
    links.update(stdin="fd/0", stdout="fd/1", stderr="fd/2")
    for name, target in links.items():
        (dev / name).symlink_to(target)


def _mount_sys(directory):
    linux.mount("tmpfs", directory, "mode=755")
    for name in ("class/hidraw", "bus/hid", "devices/virtual/test"):
        Path(directory, name).mkdir(parents=True)


def _make_directories(top):
    for name in ("home", "mnt", "opt", "srv", "run", "tmp", "run/lock", KEYS):
        _inside(top, Path("/", name)).mkdir(parents=True, exist_ok=True)
    for name in ("/tmp", "/run/lock"):
        _inside(top, name).chmod(0o1777)
    # Others may pass through, since the checkout can be in there.
    (top / "root").mkdir(mode=0o711)


def _configure():
    os.makedirs("/etc/sudoers.d", exist_ok=True)
    for name, text in _FILES.items():
        Path("/", name).unlink(missing_ok=True)
        Path("/", name).write_text(text)
    for name in ("/etc/sudoers", "/etc/sudoers.d/00-bench"):
        os.chmod(name, 0o440)
    accounts.reset()


def enter(scratch, layers, build, real_keys):
    """Makes the new root the process's own. Earlier `layers` cover later ones."""
    linux.keep_mounts_private()
    linux.mount("tmpfs", scratch, "mode=755")
    top = scratch / "top"
    linux.mount("tmpfs", top, "mode=755")
    _mount_overlays(top, scratch, [*layers, _make_mask(scratch / "mask")])
    _make_directories(top)
    linux.mount("proc", top / "proc")
    _mount_dev(top / "dev")
    _mount_dev(_inside(top, KEYLESS_DEV), shared_with=top / "dev")
    if real_keys:
        linux.bind("/sys", top / "sys", read_only=True)
        for node in real_keys:
            linux.bind(node, _inside(top, node))
    else:
        _mount_sys(top / "sys")
    linux.bind(CHECKOUT, _inside(top, CHECKOUT), read_only=True)
    linux.bind(build, _inside(top, build))
    linux.bind(build / "tests/tools", _inside(top, TOOLS), read_only=True)
    _inside(top, BENCH / "bin").symlink_to(CHECKOUT / "tests/root/bin")
    linux.pivot_root(top)
    _configure()


def hide_keys():
    """Moves the calling process to mounts in which no key is or will be attached."""
    linux.unshare(linux.CLONE_NEWNS)
    linux.unmount("/dev")
    linux.bind(KEYLESS_DEV, "/dev")
    linux.unmount("/sys")
    _mount_sys("/sys")
