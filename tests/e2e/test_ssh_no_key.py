# labels: sanitize
"""facein ssh without the key, against an sshd that penalises failures as it does by default."""

import bench
import remote
from bench.services import PASSWORD, enable
from remote import CONFIG, HOME, Server

SERVER = "alice@127.0.0.1"
ONLY = ("--only", "--force")


class NoKey(remote.StockServerTest):
    def serve(self, *options, setting=""):
        remote.append(CONFIG, f"LogLevel VERBOSE\n{setting}\n")
        self.key = self.enrol()
        enable("sshd", *options)
        self.start()

    def assert_nothing_was_spent(self, connections):
        bench.wait_until(lambda: len(bench.syslog("Connection closed by") +
                                     bench.syslog("Connection reset by")) >= connections)
        for sign in ("Failed ", "error: PAM", "failed authentication"):
            self.assertEqual(bench.syslog(sign), [])
        self.assertEqual(self.ssh(SERVER, "id -un").stdout, "alice\n")

    @bench.each(only={"options": ONLY},
                only_on_a_terminal={"options": ONLY, "tty": True},
                passwords_off={"setting": "PasswordAuthentication no"},
                nobody_to_type_a_password={})
    def test_four_tries_spend_no_attempt(self, options=(), setting="", tty=False):
        self.serve(*options, setting=setting)
        self.key.unplug()
        for _ in range(4):
            failed = self.ssh(SERVER, "true", check=False, tty=tty)
            self.assertEqual(failed.status, 255)
            self.assertRegex(failed.output, r"(?s)no security key found.*gave up the login")
        self.key.plug("carol")
        self.assert_nothing_was_spent(4)

    def test_cancelled_pin_prompts_spend_no_attempt(self):
        self.serve(*ONLY)
        for _ in range(4):
            failed = self.ssh(SERVER, "true", check=False, env=remote.Askpass(agree=False).env)
            self.assertEqual(failed.status, 255)
        self.assert_nothing_was_spent(4)

    def test_the_password_still_follows(self):
        self.serve()
        self.key.unplug()
        ssh = self.start_ssh(SERVER, "id -un").answer("Password: ", PASSWORD)
        self.assertIn("\nalice\n", ssh.wait().terminal)

    @bench.each(first={"order": "publickey,keyboard-interactive"},
                last={"order": "keyboard-interactive,publickey"})
    def test_a_key_file_still_admits(self, order):
        self.serve(setting="PasswordAuthentication no")
        self.key.unplug()
        done = self.ssh("-i", self.key_file, f"-oPreferredAuthentications={order}", SERVER, "id -un")
        self.assertEqual(done.stdout, "alice\n")
        self.assertEqual(bool(bench.syslog("error: PAM")), order.endswith("publickey"))


class StacksByHand(remote.Test):
    @bench.each(
        sufficient={"stack": ["sufficient pam_facein.so", "required pam_permit.so"]},
        ignored={"stack": ["[success=ok ignore=ignore user_unknown=ignore default=die] pam_facein.so",
                           "required pam_permit.so"]},
        unenrolled={"stack": ["required pam_facein.so unenrolled=ignore", "required pam_permit.so"]},
    )
    def test_skipping_still_admits_where_it_did(self, stack):
        server = Server("one").start()
        bench.pam_stack("sshd", f"auth {stack[0]} {server.own_keys}", f"auth {stack[1]}")
        self.assertEqual(self.ssh("one", "id -un").stdout, "alice\n")

    def test_a_jump_host_that_needs_the_key_is_left_too(self):
        self.enrol().unplug()
        Server("jump", service="sshd-jump").start()
        Server("far").start()
        failed = self.ssh("-J", "jump", "far", check=False)
        self.assertEqual((failed.status, failed.stderr.count("gave up the login")), (255, 1))
        self.assertEqual(bench.syslog("error: PAM"), [])

    def test_a_server_without_facein_needs_no_credential(self):
        Server("one").start()
        bench.pam_stack("sshd", "auth required pam_unix.so")
        self.assertFalse((HOME / ".config/facein").exists())
        ssh = self.start_ssh("one", "true").answer("Password: ", PASSWORD)
        self.assertEqual(ssh.wait().status, 0)


bench.main(packages=["remote"], plain_module=True)
