# labels: sanitize
"""Routes paste and ssh-agent, which must be named, and agents that misbehave."""

import os
import socket
import threading
import time
from pathlib import Path

import bench
import remote
from remote import HOME, Server, results, string

CHALLENGE = r"FACEIN-C:[\w-]+"


class Paste(remote.Test):
    def prove(self, text):
        return bench.run("facein prove", user="carol", input=text, env=bench.askpass(), check=False)

    @bench.release_only
    @bench.each(es256={"suite": "es256"}, eddsa={"suite": "eddsa"})
    def test_under_sudo(self, suite):
        self.enrol(suite)
        bench.pam_stack("sudo", "auth required pam_facein.so routes=paste")
        sudo = bench.spawn("sudo id -u", user="alice", hide_keys=True)
        made = self.prove(f"\r\n  {sudo.expect(f'({CHALLENGE})' + chr(10))[1]} \r\n")
        self.assertIn("Nothing shows which machine", made.stderr)
        self.assertLess(len(made.stdout), 511)
        sudo.answer("Enter to skip: ", f" {made.stdout.strip()} ").expect("\n0\n")
        self.assertEqual(results("sudo"), [("success", "verified", "paste")])

    def test_a_bad_paste_is_named_and_the_rest_is_not(self):
        self.enrol()
        bench.pam_stack("demo", "auth required pam_facein.so routes=paste")
        old = bench.start_authentication("demo")
        proof = self.prove(old.expect(f"({CHALLENGE})\n")[1]).stdout.strip()
        for user, code in (("alice", "PAM_AUTH_ERR"), ("bob", "PAM_USER_UNKNOWN"),
                           ("nobody-here", "PAM_USER_UNKNOWN")):
            for answer, said in ((proof[:-8], "copy the whole line"), (proof, "was not accepted"),
                                 ("FACEIN-P:AgAA", "upgrade FaceIn on the server")):
                attempt = bench.authenticate("demo", user, answers=[answer])
                self.assertIn(said, attempt.text)
                self.assertNotEqual(attempt.code, "PAM_SUCCESS")
            self.assertEqual(bench.authenticate("demo", user, answers=[proof]).code, code)

    def test_is_off_unless_named(self):
        self.enrol()
        for service in ("sudo", "login", "demo"):
            bench.pam_stack(service, "auth required pam_facein.so")
            attempt = bench.authenticate(service, hide_keys=True)
            self.assertEqual(attempt.code, "PAM_AUTHINFO_UNAVAIL")
            self.assertEqual([each for each in attempt.messages
                              if "no security key found" not in each.text], [])

    def test_skipping_it_does_not_silence_the_next_route(self):
        self.enrol()
        bench.pam_stack("demo", "auth required pam_facein.so routes=paste,local pin=ask")
        self.assertIn("wrong PIN", bench.authenticate("demo", answers=["", "999999"]).text)

    def test_prove_refuses_what_is_no_challenge(self):
        self.enrol()
        for text in ("", "hello\n", "FACEIN-C:AQ\n"):
            self.assertIn("copy the whole line", self.prove(text).stderr)


@bench.release_only
class StockAgent(remote.Test):
    def connect(self, arguments, kind="ecdsa-sk", *options):
        self.key = bench.plug(owner="carol")
        self.env = {**bench.askpass(), "SSH_AUTH_SOCK": "/home/carol/agent"}
        public = remote.keygen(HOME / "sk", kind, *options, user="carol", env=self.env)
        bench.run("facein add alice", input=public)
        bench.spawn("ssh-agent -D -a /home/carol/agent", user="carol", tty=False, env=self.env)
        bench.wait_until((HOME / "agent").exists)
        bench.run("ssh-add sk", user="carol", env=self.env)
        self.server = Server("one").start().guard_sudo(arguments)
        bench.pam_stack("sshd", "auth required pam_permit.so")
        self.key.clear_events()

    def sudo(self):
        return bench.run("ssh -A one sudo id -u", user="carol", env=self.env, check=False)

    @bench.each(es256={"kind": "ecdsa-sk"}, eddsa={"kind": "ed25519-sk"})
    def test_admits_when_named(self, kind):
        self.connect("routes=agent,ssh-agent verify=touch", kind)
        done = self.sudo()
        self.assertEqual(done.stdout, "0\n")
        self.assertRegex(done.stderr, 'Touch key .* to approve sudo "id -u"')
        self.assertEqual(results("sudo"), [("success", "verified", "ssh-agent")])

    def test_an_empty_agent_gets_a_stock_clients_remedy(self):
        self.connect("routes=agent,ssh-agent verify=touch")
        bench.run("ssh-add -D", user="carol", env=self.env)
        self.assertIn("'ssh -A' and an enrolled key", self.sudo().stderr)

    def test_verification_is_still_required(self):
        self.connect("routes=ssh-agent")
        self.assertEqual(self.sudo().status, 1)
        self.assertEqual(results("sudo")[0], ("failure", "no-verification", "ssh-agent"))

    def test_verify_required_key_passes(self):
        self.connect("routes=ssh-agent", "ecdsa-sk", "-O", "verify-required")
        self.assertEqual(self.sudo().stdout, "0\n")

    def test_is_off_unless_named(self):
        self.connect("verify=touch")
        self.assertEqual((self.sudo().status, self.key.commands), (1, []))

    def test_an_sk_key_cannot_answer_the_bound_routes(self):
        self.connect("verify=touch")
        bench.run("cp /home/carol/sk /root/sk")
        bench.run("rm /etc/facein/users/alice")
        bench.run("facein import /root/sk --user alice --yes")
        line = Path("/etc/facein/users/alice").read_text()
        self.assertIn(" handle=", line)
        bench.pam_stack("sshd", f"auth required pam_facein.so verify=touch {self.server.own_keys}")
        bench.write(HOME / ".config/facein/keys", line, owner="carol")
        self.assertEqual(self.ssh("-A", "one", "true", env=self.env, check=False).status, 255)
        bench.pam_stack("sshd", "auth required pam_permit.so")
        self.assertEqual(self.ssh("-A", "one", "sudo true", env=self.env, check=False).status, 1)
        self.assertEqual(self.key.events("blink"), [])


def serve(path, behave):
    listener = socket.socket(socket.AF_UNIX)
    listener.bind(path)
    os.chmod(path, 0o666)
    listener.listen()

    def accept():
        while True:
            try:
                with listener.accept()[0] as connection:
                    behave(connection)
            except OSError:
                pass

    threading.Thread(target=accept, daemon=True).start()


def greet_then(*replies, forever=False):
    def behave(connection):
        connection.recv(4096)
        connection.sendall(string(b"\x06"))
        for reply in replies:
            connection.sendall(reply)
        while forever:
            connection.sendall(b"\0")
            time.sleep(0.2)
        while connection.recv(4096):
            pass

    return behave


class BadAgents(remote.Test):
    def setUp(self):
        super().setUp()
        self.key = self.enrol()
        remote.keygen("/etc/ssh/ssh_host_ed25519_key")

    def authenticate(self, arguments, **options):
        bench.pam_stack("sudo", f"auth required pam_facein.so {arguments}")
        return bench.authenticate("sudo", caller="alice", setuid=True,
                                  env={"SSH_AUTH_SOCK": "/tmp/agent"}, **options)

    @bench.each(
        silent={"behave": lambda connection: time.sleep(100), "reason": "no-agent"},
        stalled={"behave": greet_then(), "reason": "no-touch"},
        dripping={"behave": greet_then(b"\0\0\1\0", forever=True), "reason": "no-touch"},
        oversized={"behave": greet_then(b"\xff" * 64), "reason": "agent-fault"},
        empty={"behave": greet_then(bytes(4)), "reason": "agent-fault"},
        junk={"behave": greet_then(string(b"\x06" + string("junk"))), "reason": "malformed"},
        claims_success={"behave": greet_then(string(b"\x1c\x40")), "reason": "agent-fault"},
        claims_unenrolled={"behave": greet_then(string(b"\x1c\x45")), "reason": "agent-fault"},
    )
    def test_denies_within_the_timeout(self, behave, reason):
        """A wait that outlived timeout= would end as "late", by the module's own backstop."""
        serve("/tmp/agent", behave)
        attempt = self.authenticate("routes=agent timeout=1 unenrolled=ignore")
        self.assertIn(attempt.code, ("PAM_AUTHINFO_UNAVAIL", "PAM_AUTH_ERR"))
        self.assertEqual(results("sudo"), [("failure", reason, "agent")])

    def test_connects_with_the_callers_rights(self):
        peers = []
        serve("/tmp/agent", lambda connection: peers.append(connection.getsockopt(
            socket.SOL_SOCKET, socket.SO_PEERCRED, 12)))
        self.authenticate("routes=agent")
        self.assertEqual(int.from_bytes(peers[0][4:8], "little"), os.stat("/home/alice").st_uid)
        os.chmod("/tmp/agent", 0o600)
        self.authenticate("routes=agent")
        self.assertEqual(len(peers), 1)

    def test_a_desktops_own_agent_does_not_hide_the_local_key(self):
        serve("/tmp/agent", lambda connection: None)
        self.assertEqual(self.authenticate("", answers=[bench.PIN]).code, "PAM_SUCCESS")
        self.assertEqual(results("sudo"), [("success", "verified", "local")])


bench.main(packages=["remote"])
