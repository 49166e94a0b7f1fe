"""What the tests of add, import, export and sync share. Real programs make all their input."""

import base64
import json
import os
from pathlib import Path

import bench

REGISTRY = Path("/etc/facein/users")
ORIGIN = "pam://old-host"

# The ways in which people's editors save a file.
SAVED = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "bom": lambda text: "\ufeff" + text,
    "blank_lines": lambda text: "\n" + text.replace("\n", "\n\n"),
    "stray_spaces": lambda text: "".join(f" {line}\t \n" for line in text.splitlines()),
    "no_final_newline": lambda text: text.rstrip("\n"),
}


def facein_line(label="laptop", *options):
    """A FaceIn line for the attached key that no user has."""
    bench.run(["facein", "enroll", "daemon", "--no-store", "--label", label, *options],
              env=bench.askpass())
    line = (REGISTRY / "daemon").read_text()
    (REGISTRY / "daemon").unlink()
    return line


def u2f_entry(*options, origin=ORIGIN):
    """One credential from pamu2fcfg, with no user name before it."""
    where = ["-o", origin, "-i", origin] if origin else []
    made = bench.spawn(["pamu2fcfg", "-u", "alice", *where, *options], split=True)
    # Which options make it ask for the PIN depends on its release.
    if made.expect("PIN|alice:")[0] == "PIN":
        made.send_line(bench.PIN)
    if made.wait().status != 0:
        raise AssertionError(f"failed:\n{made}")
    return made.stdout.strip().split(":")[1]


def fido2_credential(kind, rp_id):
    """The id and the DER public key, both in base64, of a credential from fido2-cred."""
    node = bench.run("fido2-token -L").stdout.split(":")[0]
    blob = base64.b64encode(bytes(32)).decode()
    made = bench.run(f"fido2-cred -M {node} {kind}", input=f"{blob}\n{rp_id}\nalice\n{blob}\n")
    handle, _, *key, _ = bench.run(f"fido2-cred -V {kind}", input=made.stdout).stdout.splitlines()
    return handle, "".join(key)


def ssh_key(name, kind="ecdsa-sk", *options, passphrase=""):
    """Has ssh-keygen make /root/NAME, and returns its public line."""
    command = ["ssh-keygen", "-t", kind, "-N", passphrase, "-C", name, "-f", f"/root/{name}"]
    bench.run([*command, *options], env=bench.askpass())
    return Path(f"/root/{name}.pub").read_text()


def listed(*user):
    return json.loads(bench.run(["facein", "list", *user, "--json"]).stdout)


def snapshot():
    """Each user's file, with its inode, which any rewrite changes."""
    users = (path for path in REGISTRY.iterdir() if not path.name.startswith("."))
    return {path.name: (path.read_text(), path.stat().st_ino) for path in users}


def empty_registry():
    for user in snapshot():
        os.unlink(REGISTRY / user)


def sudo(pin, user="alice"):
    """Whether real sudo admits by FaceIn alone. It must ask for the PIN if and only if `pin`."""
    bench.pam_stack("sudo", "auth required pam_facein.so verify=touch")
    answers = [("PIN", bench.PIN)] if pin else []
    attempt = bench.run("sudo -k id -un", user=user, tty=True, answers=answers, check=False)
    return attempt.status == 0 and attempt.output.split()[-1] == "root"
