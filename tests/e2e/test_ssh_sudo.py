# labels: sanitize
"""Route agent: sudo and su on a server ask the key in the laptop."""

from pathlib import Path

import bench
import remote
from remote import HOME, results

ADMITTED = ("success", "verified", "agent")


class Sudo(remote.SudoTest):
    @bench.each(es256={"suite": "es256"}, eddsa={"suite": "eddsa"})
    def test_sudo_asks_the_laptop(self, suite):
        self.connect(suite=suite)
        done = self.ssh("one", "sudo sh -c 'id -u; echo ${SSH_AUTH_SOCK:-none}'")
        self.assertEqual((done.stdout, results("sudo")), ("0\nnone\n", [ADMITTED]))
        prompt, = self.askpass.prompts
        self.assertRegex(prompt, r"^FaceIn: request from one \(SHA256:\S+\)\nPIN of key \"laptop\" "
                         r"to approve sudo \"sh -c 'id -u; echo .*'\" for alice")
        self.assertNotIn(bench.HOSTNAME, prompt)

    def test_su_and_facein_test(self):
        self.connect()
        bench.run("facein add root /etc/facein/users/alice")
        self.assertEqual(self.ssh("one", "su -c 'id -u'").stdout, "0\n")
        bench.write("/etc/security/facein.conf", self.server.own_keys)
        self.assertIn("on route agent", self.ssh("one", "sudo facein test").stdout)

    def test_facein_test_keeps_to_the_configured_routes(self):
        self.connect()
        bench.write("/etc/security/facein.conf", f"{self.server.own_keys}\n[sudo]\nroutes=local\n"
                    "[su]\nroutes=local,agent\n")
        self.assertIn("routes= leaves none", self.ssh("one", "facein test", check=False).stderr)
        self.assertIn("on route agent", self.ssh("one", "facein test --service su").stdout)
        bench.write("/etc/security/facein.conf", "routes=agent\n")
        at_console = bench.run("facein test alice", env=bench.askpass(), check=False)
        self.assertIn("no forwarded agent", at_console.stderr)
        bench.write("/etc/security/facein.conf", "routes=agent,local\n")
        self.assertIn("on route local", bench.run("facein test alice", env={
            **bench.askpass(), "SSH_AUTH_SOCK": HOME / "agent"}).stdout)

    def test_command_is_escaped_and_marked_when_shortened(self):
        self.connect()
        self.ssh("one", "sudo true \"$(printf 'a\\033[2J\\nb')\" " + "x" * 600)
        prompt, = self.askpass.prompts
        self.assertRegex(prompt, r"""sudo "true 'a\\x1b\[2J\\x0ab' x+\[\.\.\.\]" for alice""")

    def test_pin_on_the_terminal_sends_no_keystroke_to_the_server(self):
        self.connect()
        ssh = self.shell()
        ssh.send_line("(sudo id -u &) ; stty raw -echo; timeout --foreground 60 head -c 3 > /tmp/typed;"
                      " stty sane")
        ssh.answer('PIN of .* to approve sudo "id -u" .*: ', bench.PIN).expect("0\r?\n")
        ssh.send("end").expect("server> ")
        self.assertEqual(Path("/tmp/typed").read_text(), "end")
        self.assertNotIn(bench.PIN, ssh.terminal)

    @bench.each(touch={"arguments": "verify=touch"},
                fingerprint={"arguments": "", "fingerprint": "good"})
    def test_key_does_not_blink_before_the_user_agrees(self, arguments, **switches):
        self.connect(arguments, **switches)
        ssh = self.shell().send_line("sudo id -u")
        ssh.expect(r'request from one .*\nApprove sudo "id -u" for alice.*\[y/N\] ')
        self.assertEqual(self.key.events("blink"), [])
        ssh.send_line("y").expect("\n0\n")

    @bench.each(enter={"keys": "\r"}, ctrl_c={"keys": "12\x03"})
    def test_user_can_refuse_and_is_then_left_in_peace(self, keys):
        self.connect()
        ssh = self.shell().send_line("for i in 1 2 3; do sudo id -u; done; echo finished$?")
        ssh.expect("PIN of .*: ")
        ssh.send(keys).expect("finished1")
        self.assertEqual(ssh.terminal.count("PIN of"), 1)
        self.assertEqual({reason for _, reason, _ in results("sudo")}, {"refused"})
        self.assertEqual(self.key.events("blink") + self.key.events("pin"), [])

    def test_one_request_at_a_time(self):
        self.connect(touch="manual")
        ssh = self.shell(env=self.askpass.env).send_line("sudo -b touch /tmp/first </dev/null &")
        self.key.wait_until_blinking()
        ssh.send_line("sudo touch /tmp/second; echo second=$?").expect("second=1")
        self.key.touch()
        bench.wait_until(Path("/tmp/first").exists)
        self.assertEqual(len(self.askpass.prompts), 1)
        self.assertIn(("failure", "key-busy", "agent"), results("sudo"))

    @bench.each(dropped={"drop": True}, timed_out={"drop": False})
    def test_blinking_stops_when_the_server_stops_waiting(self, drop):
        self.connect("" if drop else "timeout=3", touch="never")
        ssh = self.start_ssh("one", "sudo true", env=self.askpass.env)
        self.key.wait_until_blinking()
        if drop:
            self.server.drop_connections()
        self.key.wait_for("blink", state="cancelled")
        self.assertEqual(ssh.wait().status, 255 if drop else 1)

    def test_failure_at_the_laptop_is_explained_by_sudo(self):
        self.connect()
        self.key.unplug()
        self.assertIn("no security key found", self.ssh("one", "sudo true", check=False).stderr)


class UsersOwnAgent(remote.SudoTest):
    def setUp(self):
        super().setUp()
        self.connect()
        self.env = {"SSH_AUTH_SOCK": "/home/carol/agent"}
        bench.spawn("ssh-agent -D -a /home/carol/agent", user="carol", tty=False)
        bench.wait_until((HOME / "agent").exists)
        remote.keygen(HOME / "secret", "ed25519", "-C", "carols-own", user="carol")
        bench.run("ssh-add secret", user="carol", env=self.env)

    def listing(self, *options):
        return self.ssh(*options, "one", "ssh-add -l; sudo id -u", env=self.env, check=False).stdout

    def test_is_not_forwarded_unasked(self):
        self.assertEqual(self.listing(), "The agent has no identities.\n0\n")

    @bench.each(flag={"option": "-A"}, setting={"option": "-oForwardAgent=yes"},
                path={"option": "-oForwardAgent=/home/carol/agent"})
    def test_is_passed_through_when_asked(self, option):
        self.assertRegex(self.listing(option), r"carols-own \(ED25519\)\n0\n")

    def test_flag_outranks_option_as_in_ssh(self):
        self.assertRegex(self.listing("-A", "-oForwardAgent=no"), r"carols-own \(ED25519\)\n0\n")

    def test_stays_forwarded_in_the_background(self):
        self.ssh("-fA", "one", "ssh-add -l > /tmp/part; mv /tmp/part /tmp/listed", env=self.env)
        bench.wait_until(Path("/tmp/listed").exists)
        self.assertIn("carols-own", Path("/tmp/listed").read_text())

    def test_dash_a_forwards_nothing(self):
        self.assertEqual(self.listing("-a"), "")

    @bench.each(dead={"option": "-oIdentityAgent=/nowhere"}, none={"option": "-oIdentityAgent=none"})
    def test_is_not_needed(self, option):
        self.assertTrue(self.listing(option).endswith("\n0\n"))


bench.main(packages=["remote"], plain_module=True)
