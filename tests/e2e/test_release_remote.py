"""An earlier release at one end of an SSH connection, and the build under test at the other."""

import contextlib
import shutil
from pathlib import Path

import bench
import releases
import remote
from bench.services import SSHD_DROP_IN, snapshot, succeed
from remote import Server, results

ENDS = {"old client": {"old_end": "client"}, "old server": {"old_end": "server"}}


class Pairs(remote.Test):
    @contextlib.contextmanager
    def pair(self, old, old_end):
        """Gives the client's command, with its line registered by the server's."""
        old.install()
        client, server = (old.facein, "facein") if old_end == "client" else ("facein", old.facein)
        bench.plug(owner="carol")
        line = bench.run([client, "keygen"], user="carol", env=bench.askpass()).stdout
        bench.run([server, "add", "alice"], input=line)
        with old.as_the_module() if old_end == "server" else contextlib.nullcontext():
            yield client

    @releases.each(**ENDS)
    def test_login_and_sudo(self, old, old_end):
        with self.pair(old, old_end) as client:
            Server("one").start().guard_sudo()
            done = bench.run([client, "ssh", "one", "sudo id -u"], user="carol",
                             env=self.askpass.env)
        self.assertEqual(done.stdout, "0\n")
        self.assertEqual(results("sshd") + results("sudo"),
                         [("success", "verified", "ssh"), ("success", "verified", "agent")])

    @releases.each(**ENDS)
    def test_paste(self, old, old_end):
        with self.pair(old, old_end) as client:
            bench.pam_stack("demo", "auth required pam_facein.so routes=paste")
            attempt = bench.start_authentication("demo", hide_keys=True)
            challenge = attempt.expect(r"(FACEIN-C:[\w-]+)\n")[1]
            proof = bench.run([client, "prove", challenge], user="carol", env=bench.askpass())
            self.assertEqual(attempt.send_line(proof.stdout.strip()).wait().code, "PAM_SUCCESS")

    @releases.each(fallback={"flags": []}, only={"flags": ["--only", "--force"]})
    def test_sshd_as_it_enabled_it(self, old, flags):
        shutil.copy("/usr/share/openssh/sshd_config", "/etc/ssh/sshd_config")
        remote.append("/etc/ssh/sshd_config", "ListenAddress 127.0.0.1\n")
        host_key = remote.keygen("/etc/ssh/ssh_host_ed25519_key")
        remote.append(remote.HOME / ".ssh/known_hosts", f"127.0.0.1 {host_key}\n", "carol")
        before = snapshot()
        old.install()
        with old.as_the_module():
            bench.plug(owner="carol")
            old.run("add", "alice", input=old.run("keygen", user="carol").stdout)
            old.run("enable", "sshd", "--yes", *flags)
        self.assertTrue(SSHD_DROP_IN.exists())

        for starts, upgrade_step in enumerate((["status"], ["enable", "--refresh"]), 1):
            succeed(*upgrade_step)
            sshd = bench.spawn("/usr/sbin/sshd -D", tty=False, hide_keys=True)
            bench.wait_until(lambda: len(bench.syslog("Server listening")) == starts, "sshd")
            self.assertEqual(self.ssh("alice@127.0.0.1", "id -un").stdout, "alice\n")
            self.assertEqual(results("sshd"), [("success", "verified", "ssh")] * starts)
            sshd.kill(15).wait()
            Path("/run/sshd.pid").unlink(missing_ok=True)
        succeed("disable", "--all", "--yes")
        self.assertEqual(snapshot(), before)


releases.main(packages=["remote"])
