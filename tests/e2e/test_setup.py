# labels: sanitize sudo-rs
"""facein setup on a terminal, and what the machine admits afterwards."""

import re
import shlex
from pathlib import Path

import bench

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
        reply = bench.PIN if seen[1].startswith("PIN") else ""
        if chosen:
            replies.remove(chosen)
            reply = chosen[1]
        if callable(reply):
            reply()
            reply = ""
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
