"""The users of a root. None of this machine's people, hashes or sudo rules carry over."""

import os
import pwd
from pathlib import Path

from .paths import PATH

FIRST_PERSON = 1000
NOBODY = 65534

PASSWORDS = {"root": "root-password", "alice": "alice-password", "bob": "bob-password"}
# yescrypt, as Debian makes them; ready-made because each costs more than building a root.
_HASHES = {
    "root": "$y$j9T$FaceInTestBench.$S3YYnJoDyoX3sUSTEodWtStYT9YIvSjhk4b4P860J/.",
    "alice": "$y$j9T$FaceInTestBench.$48MnifZVCusdLIvDYZHg0LGoX0zjpMqwLFsx1Xs4VJ6",
    "bob": "$y$j9T$FaceInTestBench.$G4uvE.VJdaZMyhV4GGdMNS7YcycXFzpkvclAoP7zHvA",
}


def _append(path, line):
    with open(path, "a") as file:
        print(line, file=file)


def _system_entries(path):
    entries = [line.split(":") for line in Path(path).read_text().splitlines()]
    return [
        entry
        for entry in entries
        if len(entry) > 2 and entry[2].isdigit() and not FIRST_PERSON <= int(entry[2]) < NOBODY
    ]


def _shadow_line(name):
    return f"{name}:{_HASHES.get(name, '*')}:19000:0:99999:7:::"


def add_user(name, system=False):
    """Adds a user and their group, with no password or sudo rights, unless the name exists."""
    if any(user.pw_name == name for user in pwd.getpwall()):
        return
    taken = {
        int(line.split(":")[2])
        for path in ("/etc/passwd", "/etc/group")
        for line in Path(path).read_text().splitlines()
    }
    uid = next(n for n in range(200 if system else FIRST_PERSON, NOBODY) if n not in taken)
    home = "/nonexistent" if system else f"/home/{name}"
    shell = "/usr/sbin/nologin" if system else "/bin/bash"
    _append("/etc/passwd", f"{name}:x:{uid}:{uid}::{home}:{shell}")
    _append("/etc/group", f"{name}:x:{uid}:")
    _append("/etc/shadow", _shadow_line(name))
    if not system:
        os.makedirs(home, exist_ok=True)
        os.chown(home, uid, uid)


def reset():
    """Keeps the system accounts, and adds alice and bob as members of the group sudo."""
    users, groups = _system_entries("/etc/passwd"), _system_entries("/etc/group")
    Path("/etc/passwd").write_text("".join(":".join(user) + "\n" for user in users))
    Path("/etc/shadow").write_text("".join(_shadow_line(user[0]) + "\n" for user in users))
    Path("/etc/group").write_text(
        "".join(f"{g[0]}:x:{g[2]}:{'alice,bob' if g[0] == 'sudo' else ''}\n" for g in groups)
    )
    for leftover in ("passwd-", "shadow-", "group-", "gshadow", "gshadow-"):
        Path("/etc", leftover).unlink(missing_ok=True)
    add_user("alice")
    add_user("bob")


def environment(name):
    user = pwd.getpwnam(name)
    return {
        "HOME": user.pw_dir,
        "LANG": "C.UTF-8",
        "LOGNAME": name,
        "PATH": PATH,
        "SHELL": user.pw_shell,
        "USER": name,
    }


def become(name):
    user = pwd.getpwnam(name)
    os.initgroups(name, user.pw_gid)
    os.setgid(user.pw_gid)
    os.setuid(user.pw_uid)
