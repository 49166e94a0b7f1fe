"""After `facein enable sudo sshd login --only`, nothing that can be stolen replaces a touch.

alice logs in on each default route while a tap in the prover's place records every exchange. Then
a process of hers gets her whole home, a copy of every file that FaceIn wrote, the system log, the
key's own log with its signatures, the recording, and her password and PIN too. Her key stays
plugged in and open to it, and it has a key of its own. Only her finger is missing.

She has also imported and used the tokens of four kinds of file. The process finds none of them, nor
a secret of the key's, and opens no entry. The tap is not in place for that: the prover's private
socket then carries the key's secret, and only root could listen there.
"""

import base64
import json
import re
import shutil
from pathlib import Path

import bench
import remote
import sealing
from bench import local, services
from token_files import SPELLINGS, TOKEN, imported, put

HOME = Path("/home/alice")
LOOT = HOME / "loot"
RECORDING = Path("/tmp/recording")
REAL_PROVER = Path("/usr/libexec/real") / local.PROVER.name
PIN_PROMPT = "PIN[^\n]*: "
OPERATION_DENIED = 0x27
PASSWORD = bench.PASSWORDS["alice"]
TOKEN_FILES = {
    "shop/.env": f"API_KEY={TOKEN}\n",
    ".aws/credentials": f"[default]\naws_access_key_id = ID\naws_secret_access_key = {TOKEN}\n",
    ".git-credentials": f"https://alice:{TOKEN}@git.example.com\n",
    ".docker/config.json": json.dumps({"auths": {"registry.example.com": {
        "auth": base64.b64encode(f"alice:{TOKEN}".encode()).decode()}}}),
}
# Each entry, with the command and the input by which its program asks for it.
ENTRIES = {
    "aws/default": ("aws-credential-facein aws/default", ""),
    "docker/registry.example.com": ("docker-credential-facein get", "registry.example.com"),
    "env/shop": ("env -C shop facein run printenv API_KEY", ""),
    "git/git.example.com": ("git-credential-facein get", "protocol=https\nhost=git.example.com\n\n"),
}

TAP = f"""#!/usr/bin/python3 -BIS
import os, select, socket
caller = socket.socket(fileno=3)
prover, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
os.posix_spawn("{REAL_PROVER}", ["{REAL_PROVER}"], {{}},
               file_actions=[(os.POSIX_SPAWN_DUP2, theirs.fileno(), 3)])
theirs.close()
with open(os.open("{RECORDING}", os.O_WRONLY | os.O_APPEND), "ab", buffering=0) as recording:
    while packet := (source := select.select([caller, prover], [], [])[0][0]).recv(8192):
        recording.write(packet + b"\\n")
        (prover if source is caller else caller).send(packet)
"""

# Serves one sudo: greets as FaceIn's agent does, then gives the proof in its argument.
REPLAYING_AGENT = """
import os, socket, struct, subprocess, sys
def string(data):
    return struct.pack(">I", len(data)) + data
listener, path = socket.socket(socket.AF_UNIX), f"/tmp/agent-{os.getpid()}"
listener.bind(path)
listener.listen()
sudo = subprocess.Popen(["sudo", "id", "-un"], env={**os.environ, "SSH_AUTH_SOCK": path})
connection = listener.accept()[0]
for answer in ("", sys.argv[1]):
    connection.recv(struct.unpack(">I", connection.recv(4))[0], socket.MSG_WAITALL)
    connection.sendall(string(b"\\6" + string(answer.encode())))
sys.exit(sudo.wait())
"""


def alice(command, secret=bench.PIN, **options):
    """Runs a command as her, with an askpass program that answers everything with `secret`."""
    env = bench.askpass(secret)
    return bench.run(command, user="alice", env={**env, "SUDO_ASKPASS": env["SSH_ASKPASS"]},
                     check=False, **options)


def ssh(method, secret=""):
    return alice(["ssh", f"-oPreferredAuthentications={method}", "-oNumberOfPasswordPrompts=1",
                  "127.0.0.1", "id -un"], secret)


def console(secret):
    """Whether typing `secret` at whatever login asks leads to a shell."""
    login = bench.spawn("login alice")
    while (seen := login.expect(rf"{PIN_PROMPT}|assword: |Login incorrect|\$ ")[0]).endswith(": "):
        login.send_line(secret)
    login.kill().wait()
    return seen != "Login incorrect"


def successes():
    return [(each["service"], each["route"]) for each in local.audits()
            if each["result"] == "success"]


def files_with(needles):
    """The system log counts as one. The checkout, which may lie in /tmp, has the token's source."""
    places = [HOME, "/etc/facein", local.STATE, "/tmp", "/var/tmp", "/var/log", "/dev/shm", "/run"]
    contents = {str(path): path.read_bytes() for place in places for path in Path(place).rglob("*")
                if path.is_file() and not path.is_symlink() and bench.CHECKOUT not in path.parents}
    contents["syslog"] = "\n".join(bench.syslog()).encode()
    return sorted(name for name, content in contents.items()
                  if any(needle in content for needle in needles))


def files_with_a_token():
    return files_with(SPELLINGS)


def entries_that_open():
    return [name for name, (command, asking) in ENTRIES.items()
            for way in (command, f"facein secret get {name}")
            if TOKEN in alice(way, input=asking).output]


def guarded_files():
    trees = ("/etc/facein", "/etc/pam.d", "/etc/security", "/etc/ssh", "/etc/sudoers.d")
    return {path: path.read_bytes() for tree in trees for path in Path(tree).rglob("*")
            if path.is_file()}


class Headline(bench.Test):
    time_limit = 600

    def start_server(self):
        bench.add_user("sshd", system=True)
        Path("/run/sshd").mkdir(exist_ok=True)
        shutil.copy("/usr/share/openssh/sshd_config", "/etc/ssh/sshd_config")
        remote.append("/etc/ssh/sshd_config", "\n".join(
            ["ListenAddress 127.0.0.1", *remote.without_penalties(), ""]))
        host_key = remote.keygen("/etc/ssh/ssh_host_ed25519_key")
        bench.run("mkdir -m 700 .ssh", user="alice")
        bench.write(HOME / ".ssh/known_hosts", f"127.0.0.1 {host_key}\n", owner="alice")
        bench.write(HOME / ".ssh/authorized_keys",
                    remote.keygen(HOME / ".ssh/id_ed25519", user="alice"), owner="alice")
        bench.spawn("/usr/sbin/sshd -D", tty=False, hide_keys=True)
        bench.wait_until(lambda: bench.syslog("Server listening") and Path("/run/sshd.pid").exists()
                         and Path("/run/sshd.pid").read_text(), "sshd")

    def old_secrets_open(self):
        return [alice("sudo -kA id -un", PASSWORD).stdout == "root\n",
                ssh("publickey").stdout == "alice\n", ssh("password", PASSWORD).stdout == "alice\n",
                console(PASSWORD)]

    def enable(self):
        for command in ("gpasswd -d bob sudo", "usermod -p * bob", "usermod -p * root"):
            bench.run(command)
        self.key = services.enroll_with_backup().grant("alice")
        bench.write(HOME / ".config/facein/keys", local.REGISTRY.read_text(), owner="alice")
        bench.run("chown -R alice: /home/alice")
        services.enable("sudo", "sshd", "login", "--only")
        bench.wait_until(lambda: len(bench.syslog("Server listening")) == 2, "sshd to reload")

    def import_tokens(self):
        for name, text in TOKEN_FILES.items():
            put(name, text)
        self.assertEqual(len(files_with_a_token()), len(TOKEN_FILES))
        bench.run(["facein", "secret", "backup", "--record-only", "--user=alice", sealing.RECIPIENT])
        sealing.facein("secret", "init")
        for name in TOKEN_FILES:
            imported(name)
        self.assertEqual(sealing.facein("secret", "list").stdout.split(), list(ENTRIES))
        self.assertEqual(len(entries_that_open()), 2 * len(ENTRIES))

    def assert_no_token_is_had(self):
        own = bench.write(HOME / "own.age", alice("age-keygen").stdout, owner="alice")
        recipient = alice(["age-keygen", "-y", own]).stdout.strip()
        for way in ("", "sudo -A "):
            for command in (f"backup {recipient}", f"backup --record-only {recipient}",
                            f"restore --yes --identity {own}"):
                self.assertEqual(alice(f"{way}facein secret {command}").status, 1, way + command)
        own.unlink()
        self.assertEqual(alice(["grep", "-rli", "AGE-SECRET-KEY", HOME]).stdout, "")
        self.assertEqual((entries_that_open(), files_with_a_token()), ([], []))

    def assert_no_secret_of_the_key_is_kept(self):
        """One would open its entry with no key. The key's own log has the first bytes of each."""
        starts = [each.start for each in self.key.events("secret")]
        self.assertGreaterEqual(len(set(starts)), len(ENTRIES))
        needles = [spelling for start in starts for spelling in (
            start.encode(), bytes.fromhex(start), base64.b64encode(bytes.fromhex(start)[:6]))]
        self.assertEqual(files_with(needles),
                         [str(LOOT / "events"), str(self.key.directory / "events")])

    def log_in_everywhere(self):
        # A ticket from the first sudo must not serve a second on the same terminal.
        shell = bench.spawn(["sh", "-c", "sudo id -un; sudo -n id -un; echo then $?"], user="alice")
        shell.answer(PIN_PROMPT, bench.PIN).expect("root\n(?s:.*)then 1")
        self.assertTrue(console(bench.PIN))
        self.assertEqual(alice("facein ssh 127.0.0.1 sudo id -un").stdout, "root\n")
        self.assertEqual(successes()[-4:], [("sudo", "local"), ("login", "local"),
                                            ("sshd", "ssh"), ("sudo", "agent")])

    def record_logins(self):
        bench.write(RECORDING, "", mode=0o666)
        REAL_PROVER.parent.mkdir()
        shutil.move(local.PROVER, REAL_PROVER)
        bench.write(local.PROVER, TAP, mode=0o755)
        self.log_in_everywhere()
        shutil.move(REAL_PROVER, local.PROVER)

    def hand_over_everything(self):
        """Returns every proof that is to be found in the loot."""
        for number, tree in enumerate(("/etc/facein", local.STATE, "/etc/pam.d", "/etc/sudoers.d",
                                       services.SSHD_DROP_IN.parent)):
            shutil.copytree(tree, LOOT / str(number))
        bench.write(LOOT / "syslog", "\n".join(bench.syslog()))
        shutil.copy(self.key.directory / "events", LOOT)
        shutil.copy(RECORDING, LOOT)
        bench.run(["chown", "-R", "alice:", LOOT])
        found = alice(["grep", "-rahoE", "FACEIN-P:[A-Za-z0-9_-]+", HOME])
        return sorted(set(found.stdout.split()))

    def assert_refused(self, attempt, service, reason):
        """`attempt` fails, and for that reason: so it did reach the check that it was aimed at."""
        before = len(local.audits())
        self.assertFalse(attempt())
        seen = [(each["service"], each["reason"]) for each in local.audits()[before:]]
        self.assertTrue(any(name == service and re.fullmatch(reason, why) for name, why in seen),
                        seen)

    def assert_keys_open_nothing(self, reason, ssh_reason):
        self.assert_refused(lambda: alice("sudo -A id -un").stdout, "sudo", reason)
        self.assert_refused(lambda: console(bench.PIN), "login", reason)
        # With a method still to come, the client lets the server refuse it, and does not leave.
        command = ["facein", "ssh", "-oPreferredAuthentications=keyboard-interactive,publickey",
                   "-oNumberOfPasswordPrompts=1", "127.0.0.1", "id"]
        self.assert_refused(lambda: alice(command).stdout, "sshd", ssh_reason)

    def assert_replays_open_nothing(self, proof):
        wrong = "bad-proof|wrong-host"
        self.assert_refused(lambda: alice(["python3", "-c", REPLAYING_AGENT, proof]).stdout,
                            "sudo", wrong)
        self.assert_refused(lambda: ssh("keyboard-interactive", proof).stdout, "sshd", wrong)
        self.assertFalse(console(proof))

    def try_to_add_a_key(self):
        """Leaves its own key plugged in, and planted wherever alice can write."""
        self.key.unplug()
        own = bench.plug(owner="alice")
        line = bench.write(HOME / "own/alice", alice("facein keygen --label own").stdout,
                           owner="alice")
        self.assertIn("label=own", line.read_text())
        for command in ("facein enroll alice", f"facein add alice {line}",
                        f"facein import {line} --user alice --yes --trust-file",
                        f"facein sync {line.parent} --trust-file --force", "facein disable --all",
                        f"cp {line} {local.REGISTRY}", f"cp {line} {local.CONF}"):
            for way in ("", "sudo -A "):
                self.assertNotEqual(alice(way + command).status, 0, way + command)
        writable = alice(["find", "/etc", "/usr/libexec/facein", local.STATE, "-writable",
                          "!", "-type", "l"])
        self.assertEqual(writable.stdout, "")
        return own

    def test_nothing_but_a_touch_admits(self):
        services.without_delays()
        # sudo pauses after each try.
        bench.write("/etc/sudoers.d/one-try", "Defaults passwd_tries=1\n", mode=0o440)
        self.start_server()
        self.assertEqual(self.old_secrets_open(), [True] * 4)
        self.enable()
        self.import_tokens()
        self.record_logins()
        proofs = self.hand_over_everything()
        self.assertEqual(len(proofs), 4)
        self.assert_no_secret_of_the_key_is_kept()
        admitted, files = successes(), guarded_files()

        # A key that merely tired of waiting would be asked again, until the service's timeout.
        self.key.set(touch="never", touch_timeout=50, timeout_status=OPERATION_DENIED)
        self.key.clear_events()
        self.assertEqual(self.old_secrets_open(), [False] * 4)
        self.assert_keys_open_nothing("key-refused", "skipped")
        self.assertEqual(len(self.key.events("blink", state="timeout")), 3)
        self.assert_no_token_is_had()
        self.assertEqual(self.key.events("secret"), [])
        for proof in proofs:
            self.assert_replays_open_nothing(proof)
        own = self.try_to_add_a_key()
        self.assert_keys_open_nothing("foreign-key", "unknown-key")
        self.assert_no_token_is_had()
        self.assertEqual((successes(), guarded_files()), (admitted, files))

        own.unplug()
        self.key.set(touch="auto", touch_timeout=30000).plug("alice")
        self.log_in_everywhere()
        self.assertEqual(len(entries_that_open()), 2 * len(ENTRIES))


bench.main(packages=["remote", "age", "tokens"])
