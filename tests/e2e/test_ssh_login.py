# labels: sanitize
"""Route ssh: logging in through real sshd, with the key visible to the client only."""

import re
from pathlib import Path

import bench
import remote
from remote import HOME, Server, results

ADMITTED = ("success", "verified", "ssh")


class Login(remote.Test):
    @bench.each(es256={"suite": "es256"}, eddsa={"suite": "eddsa"})
    def test_pin_and_touch_log_in(self, suite):
        key = self.enrol(suite)
        server = Server("one").start()
        self.assertEqual(self.ssh("one", "id -un; ls /dev | grep -c hidraw; true").stdout,
                         "alice\n0\n")
        self.assertEqual(results("sshd"), [ADMITTED])
        self.assertEqual(len(key.events("pin")), 1)
        fingerprint = bench.run(f"ssh-keygen -lf {server.host_key}.pub").stdout.split()[1]
        self.assertEqual(self.askpass.prompts, [
            f"FaceIn: request from one ({fingerprint})\n"
            'PIN of key "laptop" to approve sshd for alice (then touch the key): '])

    def test_pin_is_typed_on_the_terminal_unseen(self):
        self.enrol()
        Server("one").start()
        ssh = self.start_ssh("one", "echo in")
        ssh.expect("request from one ")
        ssh.answer("PIN of .*: ", bench.PIN).expect("in\n")
        self.assertEqual(ssh.wait().status, 0)
        self.assertNotIn(bench.PIN, ssh.terminal)
        self.assertTrue(ssh.echoes)

    def test_touch_only_names_the_server_before_the_touch(self):
        key = self.enrol().set(touch="manual")
        Server("one", arguments="verify=touch").start()
        ssh = self.start_ssh("one", "true")
        ssh.expect(r'request from one .*\n+Touch key "laptop" to approve sshd for alice')
        key.touch()
        self.assertEqual(ssh.wait().status, 0)
        self.assertEqual(key.events("pin"), [])

    def test_exit_status_is_sshs(self):
        self.enrol()
        Server("one").start()
        self.assertEqual(self.ssh("one", "exit 42", check=False).status, 42)
        self.assertEqual(self.ssh("-p", "9", "one", check=False).status, 255)
        self.assertIn("OpenSSH", self.ssh("-V").stderr)

    def test_credential_enrolled_on_the_laptop_serves(self):
        bench.plug(owner="carol")
        bench.run("facein enroll carol", env=bench.askpass())
        bench.run("facein add alice /etc/facein/users/carol")
        Server("one").start()
        self.ssh("one", "true")
        again = bench.run("facein keygen", user="carol", env=bench.askpass())
        self.assertEqual(again.stdout, Path("/etc/facein/users/carol").read_text())

    def test_keygen_reuses_and_the_servers_copy_restores(self):
        self.enrol(no_store=True)
        keys = HOME / ".config/facein/keys"
        line = keys.read_text()
        again = bench.run("facein keygen", user="carol", env=bench.askpass())
        self.assertEqual((again.stdout, keys.read_text()), (line, line))
        self.assertRegex(again.stderr, f"back up {keys}, which is public")
        Server("one").start()
        keys.unlink()
        self.assertIn("run 'facein keygen'", self.ssh("one", "true", check=False).stderr)
        saved = "\ufeff\r\n " + Path("/etc/facein/users/alice").read_text().strip() + " \r\n"
        bench.write(keys, saved, owner="carol")
        self.ssh("one", "true")

    def test_key_option_chooses_among_keys(self):
        first, second = self.enrol(label="first"), self.enrol(label="second")
        Server("one").start()
        first.clear_events()
        self.ssh("--key", "second", "one", "true")
        self.assertEqual((len(first.events("pin")), len(second.events("pin"))), (0, 1))
        self.assertIn('labelled "third"', self.ssh("--key=third", "one", check=False).stderr)

    @bench.each(ed25519={"kind": "ed25519"}, rsa={"kind": "rsa"}, ecdsa={"kind": "ecdsa"})
    def test_host_certificate(self, kind):
        self.enrol()
        authority = remote.keygen("/root/ca")
        server = Server("one", kind=kind, known=False).guard_sudo()
        bench.run(f"ssh-keygen -q -s /root/ca -h -I one -n one {server.host_key}.pub")
        server.settings.append(f"HostCertificate {server.host_key}-cert.pub")
        bench.write(HOME / ".ssh/known_hosts", f"@cert-authority * {authority}\n", owner="carol")
        server.start()
        self.assertEqual(self.ssh("-oFingerprintHash=md5", "one", "sudo id -u").stdout, "0\n")

    def test_proxy_jump_binds_each_hop(self):
        self.enrol()
        Server("jump", service="sshd-jump").start()
        Server("far").start().guard_sudo()
        self.assertEqual(self.ssh("-J", "jump", "far", "sudo id -u").stdout, "0\n")
        self.assertEqual((results("sshd-jump"), results("sshd")), ([ADMITTED], [ADMITTED]))
        self.assertEqual([re.search(r"from (\w+)", text)[1] for text in self.askpass.prompts],
                         ["jump", "far", "far"])

    def test_no_record_of_the_host_key_no_proof(self):
        key = self.enrol()
        server = Server("one").start()
        refused = self.ssh("-F", "none", "-oNoHostAuthenticationForLocalhost=yes", "-p",
                           str(server.port), "alice@127.0.0.1", check=False)
        self.assertEqual(refused.status, 255)
        self.assertEqual(refused.stderr.count("did not report one host key"), 1)
        self.assertEqual(key.commands, [])

    def test_second_factor_after_publickey(self):
        self.enrol()
        Server("one", "AuthenticationMethods publickey,keyboard-interactive:pam").start()
        self.assertEqual(self.ssh("one", "true", check=False).status, 255)
        public = remote.keygen(HOME / ".ssh/id_ed25519", passphrase="open sesame", user="carol")
        bench.write("/home/alice/.ssh/authorized_keys", public, owner="alice")
        ssh = self.start_ssh("one", "true")
        ssh.answer("passphrase for key", "open sesame").answer("PIN of .*: ", bench.PIN)
        self.assertEqual(ssh.wait().status, 0)

    def test_wrong_pin_from_an_askpass_is_sent_once(self):
        key = self.enrol()
        Server("one").start()
        self.askpass = remote.Askpass(pin="999999")
        failed = self.ssh("-oNumberOfPasswordPrompts=2", "one", "true", check=False)
        self.assertIn("wrong PIN; 7 tries left", failed.stderr)
        self.assertEqual((failed.status, key.get("pin_retries")), (255, 7))

    def test_one_typed_slip_is_forgiven(self):
        self.enrol()
        Server("one").start()
        ssh = self.start_ssh("one", "true").answer("PIN of .*: ", "999999")
        self.assertEqual(ssh.answer("PIN of .*7 tries left.*: ", bench.PIN).wait().status, 0)

    @bench.each(direct={"path": ["far"]}, jump={"path": ["-J", "jump", "far"]})
    def test_dropped_connection_stops_the_blinking(self, path):
        key = self.enrol().set(touch="never")
        Server("jump", service="sshd-jump").start()
        bench.pam_stack("sshd-jump", "auth required pam_permit.so")
        far = Server("far").start()
        ssh = self.start_ssh(*path, "true", env=self.askpass.env)
        key.wait_until_blinking()
        far.drop_connections()
        key.wait_for("blink", state="cancelled")
        self.assertEqual(ssh.wait().status, 255)


class Strangers(remote.Test):
    def test_plain_ssh_sees_one_line_and_can_skip(self):
        key = self.enrol()
        server = Server("one").start()
        bench.pam_stack("sshd", f"auth sufficient pam_facein.so {server.own_keys}",
                        "auth required pam_unix.so")
        ssh = bench.spawn("ssh one echo in", user="carol")
        ssh.answer(r"^\r?\(alice@one\) [^\n]* run 'facein ssh'; Enter skips \[FACEIN-C:\S+\]: ", "")
        ssh.answer("Password: ", bench.PASSWORDS["alice"])
        self.assertEqual(ssh.wait().status, 0)
        self.assertEqual(key.commands, [])

    @bench.each(ssh={"route": "ssh"}, paste={"route": "paste"})
    def test_every_user_gets_one_form_of_challenge_and_refusal(self, route):
        self.enrol()
        bench.add_user("blice")
        Server("one", arguments=f"routes={route}").start()
        seen = set()
        for user in ("alice", "blice", "zlice"):
            ssh = bench.spawn(f"ssh -l {user} one", user="carol")
            for answer in ("FACEIN-P:AAAA", " ", ""):
                ssh.answer(r"FACEIN-C:\S+(\]|\n.*skip): ", answer)
            text = ssh.wait().terminal.replace(user, "USER")
            seen.add(re.sub(r"(?<=FACEIN-C:.{5})[\w-]+", lambda found: str(len(found[0])), text))
        self.assertEqual(len(seen), 1, seen)
        self.assertIn("the proof was not accepted", seen.pop())

    @bench.each(sshd={"service": "sshd"}, renamed={"service": "login"})
    def test_no_pin_prompt_and_no_blinking_on_the_server(self, service):
        key = bench.plug()
        bench.run("facein enroll alice", env=bench.askpass())
        key.clear_events()
        server = Server("one", "PasswordAuthentication yes", service=service,
                        arguments="routes=local,ssh pin=ask")
        config = bench.write("/etc/ssh/visible", "\n".join(server.settings) + "\n")
        bench.spawn([server.program, "-D", "-f", config], tty=False)
        bench.wait_until(lambda: bench.syslog("listening"))
        askpass = remote.Askpass(other=bench.PIN)
        ssh = bench.run("ssh -oNumberOfPasswordPrompts=1 one", user="carol", check=False,
                        env={**askpass.env, "SSH_ASKPASS_REQUIRE": "force"})
        self.assertEqual((ssh.status, key.commands), (255, []))
        self.assertEqual(len(askpass.prompts), 2)
        self.assertNotIn("PIN", re.sub(r"FACEIN-C:\S+", "", "".join(askpass.prompts)))
        self.assertEqual([reason for _, reason, _ in results(service)],
                         ["malformed", "conversation-failed"])


bench.main(packages=["remote"], plain_module=True)
