"""A login on each route, ready to be repeated: with a valid key, or one that must not count."""

import os
import pwd
import re
import socket
import struct
import subprocess
import threading
from pathlib import Path

from campaign import Peer, bench
import by_phone
import remote
import sealed_keyring
from bench import desktop, local, web
from bench.phone import LINK, Link, Phone
from bench.services import PASSWORD

HOST_KEY = "/etc/ssh/ssh_host_ed25519_key"
AGENT = "/home/alice/agent"


class Local:
    """`flaw` says why the key is not valid, and is the name of one of the methods below."""

    route, service, tty = "local", "login", "tty1"
    later_rules, hands_on = (), []

    def __init__(self, flaw=None, suite="es256", verify="touch", command=False, cold=False):
        self.valid, self.reason, self.cold, self.env = flaw is None, "verified", cold, {}
        self.arguments = f"routes={self.route} verify={verify} unenrolled=ignore timeout=10"
        self.enrol(suite)
        bench.write("/etc/security/facein.conf", f"[{self.service}]\npin=ask\n")
        if flaw:
            getattr(self, flaw)()
        if command:
            self.move_to_command()
        # If the module returned PAM_IGNORE, pam_permit would decide alone.
        bench.pam_stack(self.service, f"auth required pam_facein.so {self.arguments}",
                        *self.later_rules, "auth required pam_permit.so")
        caller = pwd.getpwnam("alice").pw_uid if self.service == "sudo" else 0
        self.driver = ["fault_driver", self.service, self.tty, str(caller)]

    def enrol(self, suite):
        self.key = local.enroll(suite=suite)

    def move_to_command(self):
        bench.add_user("facein-registry", system=True)
        bench.write("/srv/lines", local.REGISTRY.read_text())
        local.REGISTRY.unlink()
        bench.write("/usr/libexec/list-keys", "#!/bin/sh\nexec cat /srv/lines\n", mode=0o755)
        self.arguments += " registry_command=/usr/libexec/list-keys"

    def absent(self):
        self.key.unplug()
        self.reason = "no-key"

    def forged(self):
        self.key.set(wrong_key=True)
        self.reason = "bad-signature"

    def unverified(self):
        self.key.set(omit_uv=True)
        self.reason = "no-verification"

    def revoked(self):
        """Its line is back, as from a backup, so the revoked list alone keeps it out."""
        line = local.REGISTRY.read_text()
        bench.run("facein revoke alice blue")
        bench.write(local.REGISTRY, line)
        self.reason = "revoked"

    def expired(self):
        text = local.REGISTRY.read_text()
        local.REGISTRY.write_text(text.replace(" rp=", " expires=2020-01-01 rp="))
        self.reason = "expired"

    def always_tries(self, fault):
        """Whether a fault is part of every run, and not only of the sample."""
        return fault.kind == "own calls" and not self.cold

    def prepare(self):
        """Comes before each login."""

    def notice(self, _line):
        """Gets each line of the module's messages."""

    def answer(self, _heard):
        return bench.PIN

    def connect(self, _tracer):
        pass

    def disconnect(self):
        pass

    def idle(self):
        return True


class Keyring(Local):
    """`bar` says why a valid key must not open the keyring, and is the name of a method below."""

    WITNESS = f"{bench.TOOLS}/libfault_witness.so"
    later_rules = (f"auth optional {WITNESS}",)

    def __init__(self, flaw=None, bar=None, suite="es256"):
        self.bar, self.hands_on = bar, [] if flaw or bar else [PASSWORD]
        super().__init__(flaw, suite, verify="required")

    def enrol(self, suite):
        super().enrol(suite)
        self.arguments += " keyring"
        # With no hash to compute, a login is several times as quick.
        bench.run("usermod -p * root".split())
        bench.run("usermod -p * alice".split())
        sealed_keyring.seal()
        if self.bar:
            getattr(self, self.bar)()

    def live_password(self):
        sealed_keyring.change_login_password(PASSWORD)

    def second_factor(self):
        self.later_rules = (f"auth required {self.WITNESS}",)

    def always_tries(self, fault):
        """The module alone decides to withhold."""
        return super().always_tries(fault) and (fault.role == 0 or bool(self.hands_on))


class Paste(Local):
    route = "paste"
    old_proof = None
    client = None

    def enrol(self, suite):
        super().enrol(suite)
        bench.write("/srv/client/alice", local.REGISTRY.read_text())
        Path(HOST_KEY).parent.mkdir(exist_ok=True)
        Path(HOST_KEY).unlink(missing_ok=True)
        remote.keygen(HOST_KEY)

    def replayed(self):
        """Every challenge gets a sound proof, of an earlier one, which reaches all the algebra."""
        self.old_proof = ""
        self.reason = "bad-proof"

    def connect(self, tracer):
        self.client = Peer([*tracer, "fault_client", f"{HOST_KEY}.pub"])
        # Once it has answered a line, all its processes are there.
        self.client.tell("")
        self.client.hear()

    def disconnect(self):
        self.client.end()
        self.client = None

    def always_tries(self, fault):
        """The client's prover makes the same calls as on route local, where all are tried."""
        return super().always_tries(fault) and fault.role < 3

    def answer(self, heard):
        challenge = re.search(r"FACEIN-C:[\w-]+", heard)
        if self.old_proof or not challenge:
            return self.old_proof or ""
        self.client.tell(challenge[0])
        proof = self.client.hear()
        if self.old_proof is None:
            return proof
        self.old_proof = proof
        return ""


class Ssh(Paste):
    route, service, tty = "ssh", "sshd", "ssh"


class Agent(Paste):
    route, service = "agent", "sudo"

    def enrol(self, suite):
        super().enrol(suite)
        self.env = {"SSH_AUTH_SOCK": AGENT}
        self.listener, self.busy = socket.socket(socket.AF_UNIX), False
        self.listener.bind(AGENT)
        os.chmod(AGENT, 0o666)
        self.listener.listen()
        threading.Thread(target=self.serve, daemon=True).start()

    def serve(self):
        while True:
            with self.listener.accept()[0] as connection:
                self.busy = True
                try:
                    self.converse(connection)
                except (OSError, struct.error):
                    pass  # the prover has gone, as after many a fault
                self.busy = False

    def converse(self, connection):
        while True:
            length, = struct.unpack(">I", connection.recv(4, socket.MSG_WAITALL))
            message = connection.recv(length, socket.MSG_WAITALL).decode(errors="replace")
            connection.sendall(remote.string(b"\x06" + remote.string(self.answer(message))))

    def idle(self):
        return not self.busy


class Window(Local):
    """The real window would pause after each failure, so a thread runs the prover in its place."""

    route, service, tty = "window", "sudo", "pts/0"
    GO, ASK, FINAL = b"\1\1", b"\x11\0\xff\xff\0\0\0", (1, 2)
    replays, old_proof, busy = False, None, False

    def enrol(self, suite):
        super().enrol(suite)
        path = desktop.runtime_directory("alice") / "facein/window"
        self.listener = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        os.seteuid(pwd.getpwnam("alice").pw_uid)
        path.parent.mkdir()
        self.listener.bind(str(path))
        self.listener.listen()
        os.seteuid(0)
        threading.Thread(target=self.serve, daemon=True).start()

    def replayed(self):
        self.replays, self.reason = True, "bad-proof"

    def serve(self):
        while True:
            with self.listener.accept()[0] as caller:
                self.busy = True
                try:
                    caller.send(self.GO)
                    _note, *request = (caller.recv(8192) for _ in range(3))
                    caller.send(self.ASK)
                    caller.send(self.old_proof or self.prove(request))
                except OSError:
                    pass  # the module has gone, as after many a fault
                self.busy = False

    def prove(self, request):
        ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with subprocess.Popen(["sh", "-c", f"exec {local.PROVER} 3<&0"], stdin=theirs), ours:
            theirs.close()
            for packet in request:
                ours.send(packet)
            while (event := ours.recv(8192)) and event[0] not in self.FINAL:
                pass
        if self.replays:
            self.old_proof = event
            return b""
        return event

    def always_tries(self, fault):
        return super().always_tries(fault) and fault.role < 3

    def idle(self):
        return not self.busy


class StockAgent(Local):
    route, service = "ssh-agent", "sudo"

    def enrol(self, suite):
        self.key = bench.plug(owner="alice")
        self.env = {"SSH_AUTH_SOCK": AGENT}
        env = {**bench.askpass(), **self.env}
        kind = {"es256": "ecdsa-sk", "eddsa": "ed25519-sk"}[suite]
        bench.run("facein add alice",
                  input=remote.keygen("/home/alice/sk", kind, user="alice", env=env))
        bench.spawn(["ssh-agent", "-D", "-a", AGENT], user="alice", tty=False, env=env)
        bench.wait_until(Path(AGENT).exists)
        bench.run("ssh-add sk", user="alice", env=env)


class Web(Local):
    """The request is shown as a QR code and sent as a notification."""

    route, service = "web", "sudo"
    key = None
    old_reply = None

    def enrol(self, _suite):
        self.relay, self.phone = web.Relay(), Phone()
        by_phone.prepare_host(self.relay.plain_url)
        self.arguments += f" page={web.PAGE} relay={self.relay.plain_url} qr=always web_timeout=3"
        bench.write(local.REGISTRY, self.phone.line)
        bench.run("facein enroll alice --notify")

    def replayed(self):
        """A sound proof of an earlier challenge, sealed afresh, reaches all the algebra."""
        self.old_reply = b"\0" + self.phone.prove(b"an earlier challenge")
        self.reason = "bad-proof"

    def always_tries(self, fault):
        """Both scenes make the same calls, but for the few that follow a success."""
        return super().always_tries(fault) and not self.valid

    def prepare(self):
        Path("/run/facein-web/user-alice").unlink(missing_ok=True)

    def notice(self, line):
        if re.search(LINK, line):
            link = Link(line, self.relay)
            link.send(self.old_reply or self.phone.reply(link.request))
