# labels: sanitize sudo-rs
"""facein setup on a terminal, and what the machine admits afterwards."""

import re
import shlex
from functools import partial
from pathlib import Path

import bench
from bench.services import admits, without_delays
from root.keys import MODELS

PASSWORD = bench.PASSWORDS["alice"]
QUESTION = r"(?m)^.*(\[Y/n\]|\[y/N\]|Enter\.|PIN.*:) $"


def stacks():
    return {path: path.read_bytes() for path in Path("/etc/pam.d").iterdir()}


def setup(replies=(), env=None):
    """Runs it as sudo would for alice. Each (pattern, reply) serves once, a reply being text or
    something to do; other PIN prompts get the PIN, and other questions just Enter."""
    replies = list(replies)
    process = bench.spawn(["sh", "-c", "facein setup; echo ended $?."],
                          env={"SUDO_USER": "alice", **(env or {})})
    while not (seen := process.expect(f"{QUESTION}|^ended (\\d+)\\."))[2]:
        chosen = next((pair for pair in replies if re.search(pair[0], seen[0])), None)
        reply = bench.PIN if "PIN" in seen[1] else ""
        if chosen:
            replies.remove(chosen)
            reply = chosen[1]
        if callable(reply):
            reply = reply()
            reply = reply if isinstance(reply, str) else ""
        process.send_line(reply)
    assert not replies, f"never asked {replies}:\n{process}"
    process.wait().status = int(seen[2])
    return process


def labels():
    return re.findall(r'label="?([\w-]+)', Path("/etc/facein/users/alice").read_text())


def sudo_stack(*answers):
    return bench.authenticate("sudo", answers=answers)


NO_BACKUP = ("Add one now", "n")


class Setup(bench.Test):
    def test_new_key_and_backup_then_undo(self):
        before = stacks()
        first, backup = bench.Key(pin=None), bench.Key(pin=None)
        run = setup([("Plug in", first.plug), ("Swap", lambda: (first.unplug(), backup.plug())),
                     ("for su,", "n"), ("With the PIN", "y"), ("With the PIN", "n")])
        self.assertEqual(run.status, 0, run)
        self.assertEqual((first.get("has_pin"), backup.get("has_pin")), (True, True))
        self.assertEqual(labels(), ["main", "backup"])

        self.assertEqual(sudo_stack(bench.PIN).code, "PAM_SUCCESS")
        login = bench.authenticate("login")
        self.assertEqual((login.code, login.prompts), ("PAM_SUCCESS", []))
        self.assertEqual(sudo_stack("", PASSWORD).code, "PAM_SUCCESS")
        self.assertNotIn("facein", Path("/etc/pam.d/su").read_text())

        enabled = stacks()
        again = setup([("Test another", "n"), ("for su,", "n")])
        self.assertIn("sudo already uses FaceIn", again.output)
        self.assertEqual((labels(), stacks()), (["main", "backup"], enabled))

        undo = re.search("To undo: sudo (.*)\nended", run.output)[1]
        bench.run([*shlex.split(undo), "--yes"])
        self.assertEqual(stacks(), before)

    def test_wrong_pin_can_be_tried_again_and_no_changes_nothing(self):
        before, key = stacks(), bench.plug()
        run = setup([("PIN", "654321"), ("Try again", "y"), NO_BACKUP, ("Go ahead", "n")])
        self.assertIn("wrong PIN", run.output)
        self.assertEqual((run.status, stacks(), key.get("pin_retries")), (0, before, 8))

    def test_failed_test_enables_nothing(self):
        before, key = stacks(), bench.plug()
        bench.run("facein enroll alice", env=bench.askpass())
        key.set(wrong_key=True)
        run = setup([("Try again", "n")])
        self.assertEqual((run.status, stacks()), (1, before))

    def test_same_key_is_no_backup(self):
        bench.plug()
        run = setup([("Try again", "n"), ("Go ahead", "n")])
        self.assertIn("already enrolled", run.output)
        self.assertEqual(labels(), ["main"])

    def test_key_that_cannot_have_a_pin_gets_touch(self):
        bench.plug(u2f_only=True)
        run = setup([NO_BACKUP])
        self.assertIn("a touch alone will admit", run.output)
        self.assertEqual(sudo_stack().code, "PAM_SUCCESS")

    def test_encrypted_home_is_named_beforehand_and_keeps_login_as_it_is(self):
        bench.plug()
        bench.write("/home/alice/.ecryptfs/wrapped-passphrase", "")
        bench.write("/home/alice/.local/share/keyrings/login.keyring", "")
        run = setup([NO_BACKUP])
        self.assertRegex(run.output, "(?s)GNOME Keyring.*eCryptfs.*Use the key for sudo")
        self.assertNotIn("facein", Path("/etc/pam.d/login").read_text())

    def test_locker_is_suggested_only_if_the_user_can_open_the_key(self):
        key, stack = bench.plug(), bench.write("/etc/pam.d/i3lock", "@include common-auth\n")
        self.assertIn("alice may not open", setup([NO_BACKUP]).output)
        self.assertNotIn("facein", stack.read_text())
        key.grant("alice")
        setup([NO_BACKUP])
        unlock = bench.authenticate("i3lock", caller="alice", answers=[bench.PIN])
        self.assertEqual(unlock.code, "PAM_SUCCESS")

    def test_refusals_name_the_remedy(self):
        as_alice = bench.run("facein setup", user="alice", check=False)
        self.assertIn("sudo facein setup", as_alice.stderr)
        self.assertIn("needs a terminal", bench.run("facein setup", check=False).stderr)
        run = setup(env={"SSH_CONNECTION": "127.0.0.1 1 127.0.0.1 22"})
        self.assertEqual(run.status, 1)
        self.assertIn("facein keygen", run.output)


PASSWORDLESS = ("Stop taking the password", "y")
AUTOSTART = Path("/home/alice/.config/autostart/facein-window.desktop")


def pins_asked(run):
    return len(re.findall(r"(?m)^(New )?PIN.*: $", run.output))


class Finishing(bench.Test):
    def setUp(self):
        without_delays()
        bench.run("usermod -p * root")

    def alone(self):
        bench.run("userdel bob")

    def with_two_keys(self, *replies, env=None, first=None, **switches):
        self.first, self.backup = bench.plug(**{**switches, **(first or {})}), bench.Key(**switches)
        return setup([("Swap", lambda: (self.first.unplug(), self.backup.plug())), *replies], env)

    def assert_takes_only_the_key(self, service):
        as_alice = partial(admits, service, caller="alice", setuid=True, tty=True)
        self.assertTrue(as_alice(pin=bench.PIN), service)
        self.assertFalse(as_alice(password=PASSWORD, hide_keys=True), service)

    @bench.each(with_pins={"asked": 2}, new={"asked": 4, "pin": None},
                pico={"asked": 2, **MODELS["pico"]})
    def test_the_whole_way_asks_each_keys_pin_once(self, asked, **switches):
        """A new PIN is typed twice."""
        self.alone()
        run = self.with_two_keys(PASSWORDLESS, ("deleting it would cost", "y"),
                                 ("Remove the password", "y"), env={"DISPLAY": ":9"}, **switches)
        self.assertEqual((run.status, pins_asked(run)), (0, asked), run)
        self.assertNotIn(bench.PIN, run.output)
        self.assertIn('Testing sudo with the key of alice.\nTouch key "backup"', run.output)
        for service in ("sudo", "su", "login"):
            self.assert_takes_only_the_key(service)
        self.assertIn("\nalice:*:", Path("/etc/shadow").read_text())
        self.assertIn("facein window --remember 15\n", AUTOSTART.read_text())
        self.assertEqual({AUTOSTART.owner(), AUTOSTART.parent.owner()}, {"alice"})

    def test_enter_alone_keeps_the_password_and_a_second_run_finishes(self):
        self.alone()
        self.assertEqual(self.with_two_keys().status, 0)
        self.assertEqual(sudo_stack("", PASSWORD).code, "PAM_SUCCESS")
        self.assertFalse(AUTOSTART.exists())
        again = setup([("Start the window", "y"), PASSWORDLESS])
        self.assertEqual((again.status, pins_asked(again)), (0, 1), again)
        self.assertIn("not tested in this run", again.output)
        self.assertEqual(again.output.count("Try it in another terminal"), 1)
        self.assert_takes_only_the_key("sudo")
        self.assertNotIn("\nalice:*:", Path("/etc/shadow").read_text())
        self.assertNotRegex(setup().output, "Start the window|Stop taking")

    def test_one_key_is_not_offered_to_go_passwordless(self):
        bench.plug()
        run = setup([NO_BACKUP])
        self.assertEqual((run.status, pins_asked(run)), (0, 1))
        self.assertNotIn(PASSWORDLESS[0], run.output)

    def test_a_backup_without_the_pin_that_a_service_needs_is_no_second_key(self):
        self.alone()
        first, backup = bench.plug(), bench.Key(pin=None)
        setup([NO_BACKUP])
        run = setup([("Swap", lambda: (first.unplug(), backup.plug())), ("Set one now", "n")])
        self.assertIn('Key "backup" works', run.output)
        self.assertNotIn(PASSWORDLESS[0], run.output)
        self.assertIn("facein pin", run.output)

    def test_the_password_stays_where_it_opens_an_encrypted_home(self):
        self.alone()
        bench.write("/home/alice/.ecryptfs/wrapped-passphrase", "")
        run = self.with_two_keys(("for login", "y"), PASSWORDLESS)
        self.assertEqual(run.status, 0, run)
        self.assert_takes_only_the_key("sudo")
        self.assertTrue(admits("login", password=PASSWORD, hide_keys=True))
        self.assertNotIn("deleting it", run.output)

    def test_a_label_that_two_keys_share_does_not_choose_a_pin(self):
        self.alone()
        first = bench.plug()
        bench.run("facein enroll alice --label same", env=bench.askpass())
        first.unplug()
        bench.plug(pin="271828")
        bench.run("facein enroll alice --label other", env=bench.askpass("271828"))
        registry = Path("/etc/facein/users/alice")
        registry.write_text(registry.read_text().replace("label=other", "label=same"))

        def plug_both():
            first.plug()
            return "y"

        run = setup([("a test login", "271828"), ("for su,", "n"), ("for login", "n"),
                     (PASSWORDLESS[0], plug_both)])
        self.assertEqual((run.status, first.events("pin", result="wrong")), (0, []), run)

    def test_a_colleague_with_no_key_is_not_shut_out(self):
        bench.run("gpasswd -d bob sudo")
        run = self.with_two_keys(PASSWORDLESS)
        self.assertEqual(run.status, 1)
        self.assertRegex(run.output, "still take the password:[ a-z]* login")
        self.assertTrue(admits("login", "bob", password=bench.PASSWORDS["bob"], hide_keys=True))
        self.assert_takes_only_the_key("sudo")

    def test_a_remembered_pin_goes_only_to_its_own_key(self):
        self.alone()

        def swap_back():
            self.backup.unplug()
            self.first.plug()
            return "y"

        run = self.with_two_keys(("PIN", "271828"), (PASSWORDLESS[0], swap_back),
                                 first={"pin": "271828"})
        self.assertEqual((run.status, pins_asked(run)), (0, 2), run)
        for key in (self.first, self.backup):
            self.assertEqual(key.events("pin", result="wrong"), [])

    def test_a_pin_that_was_changed_meanwhile_costs_one_try(self):
        self.alone()

        def change_pin():
            self.backup.set(pin=bench.PIN)
            return "y"

        run = self.with_two_keys(("enrolment", "271828"), ("enrolment", "271828"), ("for su,", "n"),
                                 (PASSWORDLESS[0], change_pin), pin="271828")
        self.assertIn("still take the password: sudo;", run.output)
        self.assertEqual(len(self.backup.events("pin", result="wrong")), 1)


class LeavingPamU2f(bench.Test):
    def use_pam_u2f(self, lines, authfile, owner=None, pin=bench.PIN):
        self.key = bench.plug(pin=None)
        line = bench.run("pamu2fcfg --username alice").stdout
        self.key.set(pin=pin)
        bench.write(authfile, line, owner=owner)
        stack = Path("/etc/pam.d/sudo")
        stack.write_text(stack.read_text().replace("@include common-auth", lines))
        self.before = stacks()

    def test_keys_move_over_and_the_line_is_replaced_reversibly(self):
        self.use_pam_u2f("auth sufficient pam_u2f.so\n@include common-auth",
                         "/home/alice/.config/Yubico/u2f_keys", owner="alice")
        self.key.clear_events()
        run = setup([("import them", ""), NO_BACKUP, ("Replace pam_u2f", "")])
        self.assertEqual(run.status, 0, run)
        self.assertNotIn("makeCredential", self.key.commands)
        self.assertNotIn("needs the password and the key", run.output)
        self.assertEqual(sudo_stack(bench.PIN).code, "PAM_SUCCESS")
        self.assertNotIn("pam-u2f:sudo", bench.run("facein doctor", check=False).stdout)
        bench.run("facein disable --all --yes")
        self.assertEqual(stacks(), self.before)

    def test_password_plus_key_is_kept_unless_asked_and_the_key_gets_a_pin(self):
        self.use_pam_u2f("@include common-auth\nauth required pam_u2f.so authfile=/etc/u2f",
                         "/etc/u2f", pin=None)
        run = setup([NO_BACKUP, ("Replace pam_u2f", "")])
        self.assertRegex(run.output, "needs the password and the key.*\n.*could not use it: bob")
        self.assertEqual(stacks()[Path("/etc/pam.d/sudo")], self.before[Path("/etc/pam.d/sudo")])
        self.assertEqual((self.key.get("has_pin"), len(labels())), (True, 1))
        setup([NO_BACKUP, ("Replace pam_u2f", "y")])
        self.assertEqual(sudo_stack(bench.PIN).code, "PAM_SUCCESS")

    def test_line_stays_if_its_keys_are_not_imported(self):
        self.use_pam_u2f("auth sufficient pam_u2f.so authfile=/etc/u2f\n@include common-auth",
                         "/etc/u2f")
        run = setup([("import them", "n"), NO_BACKUP])
        self.assertIn("sudo keeps pam_u2f", run.output)
        self.assertNotIn("facein", Path("/etc/pam.d/sudo").read_text())


bench.main(packages=["fido"], plain_module=True)
