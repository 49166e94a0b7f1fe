# labels: sanitize
"""A second test server that passes on the first one's challenge gets nothing that it accepts."""

import base64
import re
import socket
import threading
from pathlib import Path

import bench
import remote
from remote import Server, agent_call, prove_message, results, string

MARKED = r"FACEIN-C:[\w-]+"


def altered(challenge, offset, value):
    text = challenge.split(":")[1]
    raw = bytearray(base64.urlsafe_b64decode(text + "=" * (-len(text) % 4)))
    raw[offset] = value
    return "FACEIN-C:" + base64.urlsafe_b64encode(raw).decode().rstrip("=")


class Case(remote.Test):
    def setUp(self):
        super().setUp()
        self.key = self.enrol()
        self.first = Server("first").start().guard_sudo()
        self.second = Server("second", service="sshd-second").start()
        bench.pam_stack("sshd-second", "auth required pam_permit.so")

    def login_challenge(self):
        """A plain ssh waiting at the first server's prompt, and the challenge in it."""
        ssh = bench.spawn("ssh -oNumberOfPasswordPrompts=1 first true", user="carol")
        return ssh, ssh.expect(rf"({MARKED})\]: ")[1]

    def ask_at_login(self, challenge):
        """What carol's client answers when the second server shows `challenge` at login."""
        bench.run(["cc", "-shared", "-fPIC", "-o", "/usr/lib/pam_ask.so",
                   bench.CHECKOUT / "tests/e2e/pam_ask.c", "-lpam"])
        bench.pam_stack("sshd-second", f"auth required /usr/lib/pam_ask.so {challenge} /tmp/answer")
        self.last = self.ssh("second", "true")
        return Path("/tmp/answer").read_text()

    def forwarded_agent(self, server):
        if server is self.first:
            bench.pam_stack("sshd", "auth sufficient pam_succeed_if.so user = bob",
                            f"auth required pam_facein.so {self.first.own_keys}")
        ssh = self.start_ssh("-l", "bob", server.name, "echo $SSH_AUTH_SOCK; exec sleep 100",
                             env=self.askpass.env)
        connection = socket.socket(socket.AF_UNIX)
        connection.connect(ssh.expect(r"(/\S+)\n")[1])
        self.addCleanup(connection.close)
        return connection

    def sudo_through(self, agent, change=bytes):
        """sudo on the first server, with each request of its passed on to `agent`."""
        listener = socket.socket(socket.AF_UNIX)
        listener.bind("/tmp/passed-on")
        Path("/tmp/passed-on").chmod(0o666)
        listener.listen()

        def pass_on():
            with listener, listener.accept()[0] as caller:
                while header := caller.recv(4, socket.MSG_WAITALL):
                    message = caller.recv(int.from_bytes(header, "big"), socket.MSG_WAITALL)
                    caller.sendall(string(agent_call(agent, change(message))))

        threading.Thread(target=pass_on, daemon=True).start()
        return bench.run("sudo true", user="alice", check=False, hide_keys=True,
                         env={"SSH_AUTH_SOCK": "/tmp/passed-on"})


class Relay(Case):
    def test_at_login(self):
        waiting, challenge = self.login_challenge()
        proof = self.ask_at_login(challenge)
        self.assertRegex(proof, "^FACEIN-P:")
        self.assertIn("request from second ", self.askpass.prompts[0])
        self.assertEqual(waiting.send_line(proof).wait().status, 255)
        self.assertEqual(results("sshd"), [("failure", "wrong-host", "ssh")])

    def test_through_the_agent(self):
        self.assertEqual(self.sudo_through(self.forwarded_agent(self.second)).status, 1)
        self.assertEqual(results("sudo")[0], ("failure", "wrong-host", "agent"))

    def test_the_same_path_admits_when_the_agent_is_the_first_servers(self):
        self.assertEqual(self.sudo_through(self.forwarded_agent(self.first)).status, 0)

    @bench.each(other_host={"whose": "first"}, own_host={"whose": "second"})
    def test_appended_bind_is_refused(self, whose):
        agent = self.forwarded_agent(self.second)
        self.assertEqual(agent_call(agent, prove_message(""))[0], 6)
        blob = base64.b64decode(getattr(self, whose).public_key.split()[1])
        agent_call(agent, b"\x1b" + string("session-bind@openssh.com") + string(blob)
                   + string(bytes(32)) + string(bytes(83)) + b"\x01")
        challenge = altered(self.login_challenge()[1], 2, 2)
        self.assertEqual(agent_call(agent, prove_message(challenge))[0], 28)
        self.assertEqual((self.askpass.prompts, self.key.commands), ([], []))

    def test_socket_forwarded_with_no_bind_gets_nothing(self):
        ssh = self.start_ssh("-R/tmp/raw:${FACEIN_SSH_SESSION}/agent", "second",
                             "echo up; exec sleep 100", env=self.askpass.env)
        ssh.expect("up")
        blob = base64.b64decode(self.first.public_key.split()[1])
        bind = (b"\x1b" + string("session-bind@openssh.com") + string(blob) + string(bytes(32))
                + string(bytes(83)) + b"\x01")
        for opening in (b"\x0b", bind):
            with socket.socket(socket.AF_UNIX) as agent:
                agent.connect("/tmp/raw")
                agent_call(agent, opening)
                self.assertEqual(agent_call(agent, prove_message(""))[0], 28)

    def test_a_proof_for_sudo_is_useless_for_login(self):
        agent = self.forwarded_agent(self.first)
        waiting, challenge = self.login_challenge()
        self.assertEqual(agent_call(agent, prove_message(challenge))[0], 28)
        self.assertEqual(self.askpass.prompts, [])
        reply = agent_call(agent, prove_message(altered(challenge, 2, 2)))
        self.assertRegex(reply[5:].decode(), "^FACEIN-P:")
        self.assertEqual(waiting.send_line(reply[5:].decode()).wait().status, 255)
        self.assertEqual(results("sshd"), [("failure", "bad-proof", "ssh")])

    def test_the_agent_signs_nothing(self):
        agent = self.forwarded_agent(self.second)
        self.assertEqual(agent_call(agent, b"\x0b"), b"\x0c\0\0\0\0")
        self.assertEqual(agent_call(agent, b"\x0d" + string("k") + string("m") + bytes(4)), b"\x05")

    @bench.each(local={"route": 1}, agent={"route": 2}, paste={"route": 4}, ssh_agent={"route": 5})
    def test_login_cannot_be_talked_into_another_route(self, route):
        self.assertEqual(self.ask_at_login(altered(self.login_challenge()[1], 2, route)), "")
        self.assertIn("made for another route", self.last.stderr)
        self.assertEqual(self.key.commands, [])

    def test_prove_refuses_a_login_challenge(self):
        refused = bench.run(["facein", "prove", self.login_challenge()[1]], user="carol", check=False)
        self.assertRegex(refused.stderr, "for route ssh and cannot be answered by pasting")
        self.assertEqual((refused.status, self.key.commands), (1, []))


class Versions(Case):
    @bench.each(newer={"version": 2, "side": "client"}, older={"version": 0, "side": "server"})
    def test_client_names_the_side_to_upgrade(self, version, side):
        self.ask_at_login(altered(self.login_challenge()[1], 0, version))
        self.assertIn(f"upgrade FaceIn on the {side}", self.last.stderr)

    @bench.each(newer={"version": 2, "side": "client"}, older={"version": 0, "side": "server"})
    def test_sudo_names_the_side_to_upgrade(self, version, side):
        def change(message):
            found = re.search(MARKED.encode(), message)
            return prove_message(altered(found[0].decode(), 0, version)) if found else message

        self.assertIn(f"upgrade FaceIn on the {side}",
                      self.sudo_through(self.forwarded_agent(self.second), change).stderr)

    def test_server_logs_the_side_to_upgrade(self):
        self.login_challenge()[0].send_line("FACEIN-P:AgAA").wait()
        self.assertTrue(re.search("upgrade FaceIn on the server", bench.syslog("result=")[0]))


bench.main(packages=["remote"], plain_module=True)
