"""alice types the recipes of facein-guide(7), read from the page, through real sudo."""

import re
import shlex
import shutil
from pathlib import Path

import bench
import remote
from bench import local, services
from guide import recipe

SSHD_PID = Path("/run/sshd.pid")
ANSWERS = {r"password for alice: ": services.PASSWORD, r"PIN[^\n]*: ": bench.PIN,
           r"\[[Yy]/[Nn]\] ": "y"}


def transcript(line, user):
    shell = bench.spawn(["sh", "-c", f"cd; {line}; echo status=$?"], user=user)
    while not (seen := shell.expect("|".join([r"status=\d+", *ANSWERS]))[0]).startswith("status"):
        shell.send_line(next(ANSWERS[prompt] for prompt in ANSWERS if re.match(prompt, seen)))
    return shell.wait().output


class Guide(bench.Test):
    time_limit = 300

    def follow(self, *lines, user="alice"):
        for line in lines:
            self.assertIn("status=0", transcript(line, user), line)

    def assert_sudo_takes(self, label):
        self.follow("sudo true")
        self.assertEqual([local.audits()[-1][field] for field in ("result", "key")],
                         ["success", label])

    def test_from_the_first_key_to_recovery(self):
        services.without_delays()
        bench.run("usermod -p * root")
        stock = services.snapshot()
        enroll_main, enroll_backup, *rest = recipe("FIRST SET-UP", 1)
        main = bench.plug(owner="alice")
        self.follow(enroll_main)
        main.unplug()
        backup = bench.plug(owner="alice")
        self.follow(enroll_backup, *rest)
        self.assert_sudo_takes("backup")

        backup.unplug()
        bobs = local.enroll(user="bob")
        bobs.unplug()
        backup.plug("alice")
        self.follow(*recipe("GOING PASSWORDLESS"))
        self.assertIn("\nalice:*:", Path("/etc/shadow").read_text())

        self.follow(*recipe("A COLLEAGUE LEAVES"))
        self.assertFalse((local.USERS / "bob").exists())

        bench.plug(owner="alice")
        self.follow(*recipe("A LOST KEY"))
        backup.unplug()
        self.assert_sudo_takes("new")

        self.follow(*(line for number in range(3) for line in recipe("A NEW LAPTOP", number)))
        self.assertIn("label=new", bench.run("facein keygen", user="alice",
                                             env=bench.askpass()).stdout)

        self.follow(*(line for line in recipe("RECOVERY") if line.startswith("facein")), user="root")
        self.assertEqual(services.snapshot(), stock)

    def start_server(self):
        """Stock sshd, which carol reaches as "server" and enters as alice with a key file."""
        bench.add_user("sshd", system=True)
        Path("/run/sshd").mkdir(exist_ok=True)
        shutil.copy("/usr/share/openssh/sshd_config", remote.CONFIG)
        remote.append(remote.CONFIG, "ListenAddress 127.0.0.1\n")
        host_key = remote.keygen("/etc/ssh/ssh_host_ed25519_key")
        for user in ("alice", "carol"):
            bench.run("mkdir -m 700 .ssh", user=user)
        ssh = remote.HOME / ".ssh"
        bench.write(ssh / "known_hosts", f"127.0.0.1 {host_key}\n", owner="carol")
        bench.write(ssh / "config", "Host server\n HostName 127.0.0.1\n User alice\n", owner="carol")
        bench.write("/home/alice/.ssh/authorized_keys",
                    remote.keygen(ssh / "id_ed25519", user="carol"), owner="alice")
        bench.spawn("/usr/sbin/sshd -D", tty=False, hide_keys=True)
        bench.wait_until(lambda: bench.syslog("Server listening") and SSHD_PID.exists()
                         and SSHD_PID.read_text(), "sshd")

    def test_a_server(self):
        def on_server(login, line):
            self.follow(f"{login.replace(' server', ' -t server')} {shlex.quote(line)}", user="carol")

        def routes_of(login, line):
            before = len(local.audits())
            on_server(login, line)
            return [each["route"] for each in local.audits()[before:]]

        for command in ("gpasswd -d bob sudo", "usermod -p * bob", "usermod -p * root"):
            bench.run(command)
        bench.add_user("carol")
        bench.run("usermod -p * carol")
        self.start_server()
        *copies, login = recipe("A SERVER")
        for copy in copies:
            key = bench.plug(owner="carol")
            self.follow(copy, user="carol")
            key.unplug()
        key.plug("carol")
        on_server(login, *recipe("A SERVER", 1))
        bench.wait_until(lambda: len(bench.syslog("Server listening")) == 2, "sshd to reload")
        self.assertEqual(routes_of(login, "sudo true"), ["agent"])

        on_server(*recipe("A SERVER", 2))
        bench.wait_until(lambda: len(bench.syslog("Server listening")) == 3, "sshd to reload")
        self.assertEqual(routes_of(login, "sudo true"), ["ssh", "agent"])


bench.main(packages=["remote"])
