# labels: sudo-rs
"""facein copy-id, and facein ssh with nothing but the key, against a real sshd."""

import shutil
from pathlib import Path

import bench
import remote
from bench.local import PIN_PROMPT, REGISTRY, WRONG_PIN
from remote import HOME, Server
from root.keys import MODELS
from shipping import each_kind, replug, touches, with_public_key_of

KEYS = HOME / ".config/facein/keys"
PASSWORD = bench.PASSWORDS["alice"]


class NewLaptop(remote.Test):
    def move(self, suite="es256", **switches):
        """The server takes nothing but the key, and carol has lost everything else."""
        key = self.enrol(suite, **switches)
        Server("one").start().guard_sudo()
        shutil.rmtree(KEYS.parent)
        return replug(key).grant("carol")

    def test_the_key_is_enough_and_costs_no_more_than_a_login(self):
        key = self.move()
        done = self.ssh("one", "id -un")
        self.assertEqual((done.stdout, len(self.askpass.prompts), touches(key)), ("alice\n", 1, 1))
        self.assertIn("back from the key", done.stderr)
        self.assertEqual(KEYS.read_text().split()[-1], REGISTRY.read_text().split()[-1])
        self.assertEqual(self.ssh("one", "sudo -S id -un").stdout, "root\n")

    @each_kind(MODELS, but=["pico"])
    def test_each_makers_key(self, kind):
        key = self.move(**MODELS[kind])
        self.assertEqual(self.ssh("one", "id -un").stdout, "alice\n")
        self.assertNotIn("makeCredential", key.commands)

    @bench.each(pico=MODELS["pico"], hidden={"cred_protect": 2})
    def test_a_key_that_denies_storing_any_needs_keygen_first(self, **switches):
        self.move(**switches)
        self.assertIn("run 'facein keygen'", self.ssh("one", "true", check=False).stderr)
        bench.run("facein keygen", user="carol", env=bench.askpass())
        self.assertEqual(self.ssh("one", "id -un").stdout, "alice\n")

    def test_eddsa_takes_the_pin_once_more(self):
        self.move("eddsa")
        self.assertEqual((self.ssh("one", "id -un").stdout, len(self.askpass.prompts)),
                         ("alice\n", 2))

    def test_five_at_once_keep_one_line(self):
        self.move()
        logins = [self.start_ssh("one", "true", tty=False, env=self.askpass.env) for _ in range(5)]
        self.assertEqual([login.wait(90).status for login in logins], [0] * 5)
        self.assertEqual(len(KEYS.read_text().splitlines()), 1)

    def test_a_script_that_names_its_key_goes_on_working(self):
        self.move()
        self.assertEqual(self.ssh("--key", "laptop", "one", "id -un").stdout, "alice\n")

    def test_beside_a_line_of_ones_own_a_strangers_key_is_left_alone(self):
        self.enrol().unplug()
        stranger = bench.plug(owner="carol", pin=WRONG_PIN)
        bench.run("facein enroll bob", env=bench.askpass(WRONG_PIN))
        Server("one").start()
        before = KEYS.read_text()
        refused = self.ssh("one", "true", check=False)
        self.assertIn("if it is yours, 'facein keygen'", refused.stderr)
        self.assertEqual((KEYS.read_text(), stranger.get("pin_retries")), (before, 8))


class CopyId(remote.Test):
    def serve_by_password(self):
        Server("one").start()
        stack = Path("/etc/pam.d/sshd").read_text()
        bench.pam_stack("sshd", "auth required pam_unix.so")
        return lambda: bench.write("/etc/pam.d/sshd", stack)

    def copy(self, *arguments, **options):
        return bench.run(["facein", "copy-id", *arguments], user="carol", env=bench.askpass(),
                         **options)

    @bench.each(bash={"shell": "/bin/bash"}, dash={"shell": "/bin/dash"})
    def test_from_a_new_key_to_a_login_in_one_step(self, shell):
        label = "it's \"$(a)\" `b`; é"
        bench.run(["usermod", "-s", shell, "alice"])
        bench.plug(owner="carol")
        take_only_the_key = self.serve_by_password()
        copy = bench.spawn(["facein", "copy-id", "--label", label, "-o", "LogLevel=ERROR", "one"],
                           user="carol")
        copy.answer(PIN_PROMPT, bench.PIN).answer("Password: ", PASSWORD)
        copy.answer(bench.PASSWORD_PROMPT, PASSWORD).expect("The server now knows")
        self.assertEqual((copy.wait().status, REGISTRY.read_text()), (0, KEYS.read_text()))
        self.assertNotIn(PASSWORD, copy.output)
        take_only_the_key()
        self.assertEqual(self.ssh("one", "id -un").stdout, "alice\n")

    def copy_with_pins(self, *arguments, unchecked=False):
        copy = bench.spawn(["facein", "copy-id", *arguments], user="carol")
        if unchecked:
            copy.answer("Copy it unchecked", "y")
        while not copy.expect(f"{PIN_PROMPT}|(The server now knows|facein: )")[1]:
            copy.send_line(bench.PIN)
        self.assertEqual(copy.wait().status, 0, copy)
        self.assertNotIn("Pseudo-terminal", copy.output)
        return copy

    @bench.each(both_attached={"attached": True}, from_the_drawer={"attached": False})
    def test_a_backup_goes_to_a_server_that_takes_only_the_first_key(self, attached):
        backup = bench.plug(owner="carol")
        bench.run("facein keygen --label backup", user="carol", env=bench.askpass())
        main = self.enrol(label="main")
        Server("one").start().guard_sudo()
        if not attached:
            backup.unplug()
        self.copy_with_pins("--key", "backup", "one", unchecked=not attached)
        self.assertEqual(remote.results("sshd"), [("success", "verified", "ssh")])
        main.unplug()
        if not attached:
            backup.plug("carol")
        self.assertEqual(self.ssh("one", "id -un").stdout, "alice\n")

    def test_a_line_that_no_key_has_proved_is_not_sent(self):
        other = bench.plug(owner="carol")
        foreign = bench.run("facein keygen --label backup", user="carol", env=bench.askpass())
        other.unplug()
        bench.plug(owner="carol")
        own = bench.run("facein keygen --label main", user="carol", env=bench.askpass())
        KEYS.write_text(with_public_key_of(foreign.stdout, own.stdout))
        Server("one", "PermitRootLogin yes").start()
        bench.pam_stack("sshd", "auth required pam_permit.so")
        for arguments in ([], ["--key", "main"]):
            refused = self.copy(*arguments, "root@one", check=False)
            self.assertIn(f"delete its line from {KEYS}", refused.stderr)
        KEYS.write_text(foreign.stdout)
        refused = self.copy("--key", "backup", "root@one", check=False)
        self.assertIn("plug that key in", refused.stderr)
        self.assertFalse(Path("/etc/facein/users/root").exists())

    def test_a_second_copy_changes_nothing(self):
        key = self.enrol()
        Server("one").start().guard_sudo()
        before = REGISTRY.read_text()
        self.assertIn("1 already registered", self.copy_with_pins("one").output)
        self.assertEqual((REGISTRY.read_text(), key.get("stored")), (before, 1))

    def test_root_needs_no_sudo_and_no_terminal(self):
        bench.plug(owner="carol")
        Server("one", "PermitRootLogin yes").start()
        bench.pam_stack("sshd", "auth required pam_permit.so")
        self.copy("root@one")
        self.assertEqual(Path("/etc/facein/users/root").read_text(), KEYS.read_text())

    def test_a_failure_prints_the_line_for_an_administrator(self):
        bench.plug(owner="carol")
        server = Server("one")
        down = self.copy("one", check=False)
        server.start()
        bench.pam_stack("sshd", "auth required pam_permit.so")
        bench.pam_stack("sudo", "auth required pam_deny.so")
        refused = self.copy("one", check=False)
        for failed, cause in ((down, "could not log in"), (refused, "was not registered")):
            self.assertEqual(failed.status, 1)
            self.assertIn(cause, failed.stderr)
            self.assertIn(KEYS.read_text(), failed.stderr)
        self.assertFalse(REGISTRY.exists())

    def test_a_server_without_facein_is_named(self):
        bench.plug(owner="carol")
        Server("one", "SetEnv PATH=/opt/bare").start()
        bench.pam_stack("sshd", "auth required pam_permit.so")
        Path("/opt/bare").mkdir()
        Path("/opt/bare/sh").symlink_to("/bin/sh")
        self.assertIn("the server lacks FaceIn", self.copy("one", check=False).stderr)

    def test_mistakes_are_refused_before_the_key_is_used(self):
        key = bench.plug(owner="carol")
        for arguments in ([], ["one", "ls"], ["--", "one", "ls"], ["-V"], ["-p", "22"],
                          ["-f", "one"], ["-vN", "one"], ["one", "-W", "one:22"],
                          ["--key", "a", "--label", "b", "one"]):
            self.assertEqual(self.copy(*arguments, check=False).status, 2, arguments)
        self.assertEqual(key.commands, [])


bench.main(packages=["remote"])
