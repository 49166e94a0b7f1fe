"""Shorthand for tests of facein keyring."""

from pathlib import Path

import bench
from bench.local import PIN_PROMPT, STATE
from bench.services import PASSWORD

SEAL = STATE / "keyring" / "alice"
NEW_LOGIN_PASSWORD = "set-by-root"


def change_login_password(text=NEW_LOGIN_PASSWORD):
    """As root, so that the keyring's stays what it was."""
    bench.run(["sh", "-c", f"echo 'alice:{text}' | chpasswd"])


def type_keyring_password(process, password=PASSWORD):
    return process.answer("Password of the keyring of alice: ", password).answer("again: ", password)


def start_sealing(*options, password=PASSWORD):
    return type_keyring_password(bench.spawn(["facein", "keyring", "alice", *options]), password)


def seal(*options, password=PASSWORD):
    done = start_sealing(*options, password=password).answer(PIN_PROMPT, bench.PIN).wait()
    if done.status != 0:
        raise AssertionError(f"cannot seal:\n{done}")
    return done


def touches(key):
    return len(key.events("blink", state="touched"))


def has_argument(service):
    lines = Path("/etc/pam.d", service).read_text().splitlines()
    return any("pam_facein.so" in line and "keyring" in line.split() for line in lines)
