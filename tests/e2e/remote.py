"""A laptop and its servers, all on loopback in one root.

carol sits at the laptop and alone sees the key. She logs in to each server as alice, whose
registry holds carol's keygen line.
"""

import functools
import itertools
import os
import re
import shutil
import socket
import struct
from pathlib import Path

import bench
from bench.services import ServicesTest, without_delays

HOME = Path("/home/carol")
CONFIG = Path("/etc/ssh/sshd_config")
_ports = itertools.count(2201)


def keygen(path, kind="ed25519", *options, passphrase="", **process):
    bench.run(["ssh-keygen", "-q", "-t", kind, "-N", passphrase, "-f", path, *options], **process)
    return Path(f"{path}.pub").read_text().strip()


def append(path, text, owner=None):
    old = Path(path).read_text() if Path(path).exists() else ""
    bench.write(path, old + text, owner=owner)


@functools.cache
def sshd_version():
    return tuple(map(int, re.search(r"OpenSSH_(\d+)\.(\d+)", bench.run("ssh -V").stderr).groups()))


def without_penalties():
    """Settings for a test that fails on purpose, over and over, from the one address."""
    return ["PerSourcePenalties no"] if sshd_version() >= (9, 8) else []


class Server:
    """A real sshd with a host key of its own. Its PAM service is `service`."""

    def __init__(self, name, *settings, service="sshd", arguments="", kind="ed25519", known=True):
        self.name, self.port = name, next(_ports)
        self.directory = Path("/etc/ssh", name)
        self.directory.mkdir(parents=True)
        self.host_key = self.directory / "host_key"
        self.public_key = keygen(self.host_key, kind)
        self.own_keys = f"host_keys={self.host_key}.pub"
        bench.pam_stack(service, f"auth required pam_facein.so {self.own_keys} {arguments}")
        self.settings = [*settings, f"Port {self.port}", "ListenAddress 127.0.0.1",
                         f"HostKey {self.host_key}", "UsePAM yes", "PidFile none",
                         "KbdInteractiveAuthentication yes", "PasswordAuthentication no",
                         "Subsystem sftp internal-sftp", "PrintMotd no", "PrintLastLog no"]
        self.settings += without_penalties()
        # An older sshd takes its PAM service's name from its own.
        if sshd_version() >= (9, 8):
            self.settings.append(f"PAMServiceName {service}")
        self.program = self.directory / service
        self.program.symlink_to("/usr/sbin/sshd")
        append(HOME / ".ssh/config", f"Host {name}\n HostName 127.0.0.1\n Port {self.port}\n"
               f" User alice\n HostKeyAlias {name}\n", "carol")
        if known:
            append(HOME / ".ssh/known_hosts", f"{name} {self.public_key}\n", "carol")

    def start(self):
        config = bench.write(self.directory / "config", "\n".join(self.settings) + "\n")
        self.process = bench.spawn([self.program, "-D", "-f", config], tty=False, hide_keys=True)
        bench.wait_until(lambda: bench.syslog(f"port {self.port}."), "sshd to listen")
        return self

    def guard_sudo(self, arguments=""):
        for service in ("sudo", "su"):
            bench.pam_stack(service, f"auth required pam_facein.so {self.own_keys} {arguments}")
        return self

    def drop_connections(self):
        def descendants(pid):
            for entry in Path("/proc").glob("[0-9]*/stat"):
                try:
                    if int(entry.read_text().rpartition(")")[2].split()[1]) == pid:
                        child = int(entry.parent.name)
                        yield from descendants(child)
                        yield child
                except OSError:
                    pass

        for pid in list(descendants(self.process.pid)):
            try:
                if Path(f"/proc/{pid}/comm").read_text().startswith("sshd"):
                    os.kill(pid, 9)
            except OSError:
                pass


class Askpass:
    """carol's SSH_ASKPASS program: it gives `pin` to PIN prompts, and keeps what it was shown."""

    def __init__(self, pin=bench.PIN, agree=True, other=""):
        self.log = bench.write(f"/tmp/asked-{next(_ports)}", "", owner="carol")
        program = bench.write(f"{self.log}.sh", f"""#!/bin/sh
printf '%s\\0' "$1" >> {self.log}
{"" if agree else "exit 1"}
[ "$SSH_ASKPASS_PROMPT" = confirm ] && exit 0
case "$1" in FaceIn:*) echo '{pin}' ;; *) echo '{other}' ;; esac
""", mode=0o755)
        self.env = {"SSH_ASKPASS": str(program)}

    @property
    def prompts(self):
        return self.log.read_text().split("\0")[:-1]


class Test(bench.Test):
    def setUp(self):
        bench.add_user("carol")
        try:
            bench.run("id sshd")
        except AssertionError:
            bench.add_user("sshd")
        Path("/run/sshd").mkdir(exist_ok=True)
        bench.run("mkdir -m 700 .ssh", user="carol")
        bench.write("/etc/sudoers.d/no-ticket", "Defaults timestamp_timeout=0\n", mode=0o440)
        self.askpass = Askpass()

    def enrol(self, suite="es256", label="laptop", **switches):
        key = bench.plug(owner="carol", **switches)
        made = bench.run(["facein", "keygen", "--type", suite, "--label", label], user="carol",
                         env=bench.askpass())
        bench.run("facein add alice", input=made.stdout)
        key.clear_events()
        return key

    def ssh(self, *arguments, env=None, **options):
        return bench.run(["facein", "ssh", *arguments], user="carol",
                         env={**self.askpass.env, **(env or {})}, **options)

    def start_ssh(self, *arguments, **options):
        return bench.spawn(["facein", "ssh", *arguments], user="carol", **options)


class StockServerTest(Test, ServicesTest):
    """The distribution's own sshd configuration, which is what facein enable works on."""

    def setUp(self):
        super().setUp()
        without_delays()
        shutil.copy("/usr/share/openssh/sshd_config", CONFIG)
        append(CONFIG, "ListenAddress 127.0.0.1\n")
        host_key = keygen("/etc/ssh/ssh_host_ed25519_key")
        append(HOME / ".ssh/known_hosts", f"127.0.0.1 {host_key}\n", "carol")
        self.key_file = HOME / "key-file"
        self.authorize("alice", keygen(self.key_file, user="carol"))

    def authorize(self, user, line):
        home = Path("/root" if user == "root" else f"/home/{user}")
        bench.write(home / ".ssh/authorized_keys", f"{line}\n")

    def start(self, *settings):
        bench.spawn(["/usr/sbin/sshd", "-D", *(f"-o{each}" for each in settings)], tty=False,
                    hide_keys=True)
        self.starts = 0
        self.wait_for_start()

    def wait_for_start(self):
        self.starts += 1
        bench.wait_until(lambda: len(bench.syslog("Server listening")) == self.starts, "sshd")
        pid_file = Path("/run/sshd.pid")
        bench.wait_until(lambda: pid_file.exists() and pid_file.read_text(), "its pid")


class SudoTest(Test):
    def connect(self, arguments="", suite="es256", **switches):
        """A server whose login asks nothing, so that every prompt is sudo's."""
        self.key = self.enrol(suite).set(**switches) if switches else self.enrol(suite)
        self.server = Server("one").start().guard_sudo(arguments)
        bench.pam_stack("sshd", "auth required pam_permit.so")

    def shell(self, **options):
        ssh = self.start_ssh("-t", "one", "PS1='server> ' exec sh", **options)
        ssh.expect("server> ")
        return ssh


def processes():
    """The (name, state, pid) of every process."""
    found = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        try:
            name, _, rest = stat.read_text().partition("(")[2].rpartition(") ")
        except OSError:
            continue
        found.append((name, rest[:1], int(stat.parent.name)))
    return found


def results(service):
    """The (result, reason, route) of each of a service's audit lines."""
    lines = bench.syslog(f"pam_facein({service}:auth): result=")
    fields = [dict(word.split("=", 1) for word in line.split() if "=" in word) for line in lines]
    return [(each["result"], each["reason"], each["route"]) for each in fields]


def string(data):
    data = data.encode() if isinstance(data, str) else data
    return struct.pack(">I", len(data)) + data


def agent_call(connection, message):
    connection.sendall(string(message))
    length, = struct.unpack(">I", connection.recv(4, socket.MSG_WAITALL))
    return connection.recv(length, socket.MSG_WAITALL)


def prove_message(challenge):
    return b"\x1b" + string("prove@facein") + string(challenge)
