# labels: sanitize
"""facein keyring: who is handed the sealed password, and each way round the key that it could open."""

import json
import os
from pathlib import Path

import bench
from bench.local import CONF, PIN_PROMPT, WRONG_PIN, audits, enroll, facein
from bench.services import (
    COMMON_AUTH, PAM_D, PASSWORD, ServicesTest, admits, enable, snapshot, succeed,
)
from root.accounts import PASSWORDS
from sealed_keyring import (
    SEAL, change_login_password, has_argument, seal, start_sealing, touches, type_keyring_password,
)

SEEN = Path("/tmp/seen")
# Stands where a keyring's module would, and notes what it is given.
SPY = "auth optional pam_exec.so expose_authtok quiet /usr/local/bin/spy"


def findings():
    return {found["id"] for found in json.loads(facein("doctor", "--json").stdout)["findings"]}


def keyring_findings():
    return {name for name in findings() if name.startswith("keyring")}


class KeyringTest(ServicesTest):
    def setUp(self):
        super().setUp()
        bench.write("/usr/local/bin/spy", f"#!/bin/sh\ntr -d '\\0' >{SEEN}\n", 0o755)
        with open(PAM_D / "login", "a") as login:
            login.write(f"{SPY}\n")

    def sealed(self, *options, **switches):
        key = enroll(**switches)
        enable("login", *options)
        change_login_password()
        seal()
        key.clear_events()
        bench.clear_syslog()
        return key

    def log_in(self, service="login", pin=bench.PIN, **options):
        """The result, and what a later module found in PAM_AUTHTOK."""
        bench.write(SEEN, "", 0o666)
        code = bench.authenticate(service, "alice", answers=[pin], **options).code
        return code, SEEN.read_text()

    def assert_opens(self, password=PASSWORD):
        self.assertEqual(self.log_in(), ("PAM_SUCCESS", password))

    def assert_stays_locked(self, saying, **options):
        self.assertEqual(self.log_in(**options), ("PAM_SUCCESS", ""))
        self.assertIn(saying, bench.syslog("the keyring of alice stays locked")[-1])


class Opening(KeyringTest):
    @bench.each(es256={}, eddsa={"suite": "eddsa"}, ctap20={"ctap": "2.0"})
    def test_one_pin_and_one_touch_log_in_and_hand_the_password_on(self, **switches):
        key = self.sealed(**switches)
        self.assert_opens()
        self.assertEqual((touches(key), audits()[-1]["reason"]), (1, "verified"))

    def test_no_file_or_log_holds_the_password_and_the_user_cannot_read_the_salt(self):
        self.sealed()
        self.assert_opens()
        self.assertEqual((SEAL.stat().st_mode & 0o777, SEAL.stat().st_uid), (0o600, 0))
        self.assertNotIn(PASSWORD, SEAL.read_text() + "".join(bench.syslog("")))
        self.assertNotEqual(bench.run(f"cat {SEAL}", user="alice", check=False).status, 0)

    @bench.each(longest={"password": "é" * 127 + "!"}, blanks={"password": "  two  words "})
    def test_the_password_arrives_as_it_was_typed(self, password):
        self.sealed()
        size = SEAL.stat().st_size
        seal(password=password)
        self.assert_opens(password)
        self.assertEqual(SEAL.stat().st_size, size)

    def test_a_service_that_is_enabled_later_gets_it_and_sudo_never(self):
        enroll()
        change_login_password()
        self.assertIn("No login takes the key yet", seal().output)
        enable("login", "su", "sudo")
        self.assertEqual([has_argument(name) for name in ("login", "su", "sudo")],
                         [True, False, False])
        self.assert_opens()

    def test_a_login_whose_password_rules_are_a_substack_gets_it(self):
        bench.edit(PAM_D / "login", "@include common-auth", "auth substack common-auth")
        self.sealed()
        self.assert_opens()

    def test_each_key_needs_its_own_seal(self):
        self.sealed().unplug()
        spare = enroll("spare")
        self.assert_stays_locked("no password is sealed to this key")
        self.assertEqual((spare.events("secret"), keyring_findings()), ([], {"keyring-key:alice"}))
        self.assertIn('Key "blue" keeps the password', seal().output)
        self.assert_opens()
        self.assertEqual(keyring_findings(), set())

    def test_a_file_as_an_editor_saves_it_still_opens(self):
        self.sealed()
        SEAL.write_bytes(b"\xef\xbb\xbf" + SEAL.read_bytes().replace(b"\n", b" \r\n\r\n"))
        self.assert_opens()

    @bench.each(
        cut={"harm": lambda text: text[:-20], "saying": "line 3 is damaged"},
        empty={"harm": lambda text: "", "saying": "line 1 is damaged"},
        later={"harm": lambda text: text.replace(" 1\n", " 2\n"), "saying": "a later release"},
        altered={"harm": lambda text: text[:-40] + text[-40:-20][::-1] + text[-20:],
                 "saying": "the seal does not open"},
    )
    def test_a_damaged_seal_is_logged_and_the_login_goes_on(self, harm, saying):
        self.sealed("--only", "--force")
        SEAL.write_text(harm(SEAL.read_text()))
        self.assert_stays_locked(saying)
        self.assertEqual("keyring-seal:alice" in findings(), "not open" not in saying)
        succeed("keyring", "--remove", "alice")
        seal()
        self.assert_opens()

    @bench.each(gone={"state": "no"}, ignored={"state": "ignored"}, refused={"state": "refused"})
    def test_a_key_that_stops_giving_its_secret_still_logs_in(self, state):
        key = self.sealed().set(hmac_secret=state)
        self.assert_stays_locked("did not give its secret")
        self.assertEqual((touches(key), key.get("pin_retries")), (1, 8))


class WaysRound(KeyringTest):
    def test_the_live_password_is_refused_before_the_key_is_asked(self):
        key = enroll()
        enable("login")
        key.clear_events()
        refused = start_sealing().wait()
        self.assertEqual((refused.status, SEAL.exists(), key.events()), (1, False, []))
        self.assertIn("that is the login password of alice", refused.output)

    @bench.each(ldap={"field": "x"}, sssd={"field": "*"})
    def test_a_password_that_is_kept_elsewhere_is_not_taken_for_harmless(self, field):
        enroll()
        bench.edit("/etc/passwd", "alice:x:", f"alice:{field}:")
        shadow = Path("/etc/shadow")
        shadow.write_text("".join(line for line in shadow.read_text().splitlines(True)
                                  if not line.startswith("alice:")))
        self.assertIn("cannot tell whether that is the login", start_sealing().wait().output)
        self.assertFalse(SEAL.exists())

    def test_the_live_password_by_consent_is_reported(self):
        enroll()
        enable("login")
        self.assertIn("way round the key", seal("--login-password").output)
        self.assert_opens()
        self.assertEqual(keyring_findings(), {"keyring-password:alice"})

    def test_a_password_that_becomes_the_login_password_is_withheld(self):
        self.sealed()
        change_login_password(PASSWORD)
        self.assert_stays_locked("that is the login password of alice")

    def test_the_password_of_root_is_refused_and_withheld(self):
        self.sealed()
        refused = start_sealing(password=PASSWORDS["root"])
        refused.expect("that is the login password of root")
        self.assertEqual(refused.wait().status, 1)
        bench.run("chpasswd", input=f"root:{PASSWORD}\n")
        self.assert_stays_locked("that is the login password of root")

    def test_a_password_that_cannot_be_checked_is_withheld(self):
        self.sealed()
        change_login_password(PASSWORD)
        Path("/usr/libexec/facein/facein-password").chmod(0o644)
        self.assert_stays_locked("cannot tell whether")

    @bench.each(locked={"field": "!"}, removed={"field": "*"})
    def test_an_account_with_no_password_is_no_obstacle(self, field):
        enroll()
        enable("login")
        for user in ("alice", "root"):
            bench.run(["usermod", "-p", field, user])
        seal()
        self.assert_opens()

    @bench.each(included={"control": "required", "how": "include"},
                substack={"control": "sufficient", "how": "substack"})
    def test_a_key_line_in_another_file_does_not_answer_for_the_password(self, control, how):
        enroll()
        seal("--login-password")
        bench.pam_stack("key", f"auth {control} pam_facein.so keyring")
        bench.pam_stack("login", f"auth {how} key",
                        "auth required pam_unix.so try_first_pass nodelay")
        self.assertFalse(admits("login", pin=bench.PIN, password="wrong"))
        self.assertTrue(admits("login", pin=bench.PIN, password=PASSWORD))

    def test_nothing_is_handed_on_after_a_wrong_pin_or_a_counter_that_fell(self):
        key = enroll()
        enable("login")
        seal("--login-password")
        self.assert_opens()
        bench.pam_stack("login", "auth sufficient pam_facein.so keyring", SPY,
                        "auth required pam_unix.so use_first_pass nodelay")
        self.assertNotIn(PASSWORD, self.log_in(pin=WRONG_PIN))
        key.set(counter=0).clear_events()
        code, seen = self.log_in()
        self.assertEqual((audits()[-1]["reason"], len(key.events("secret"))),
                         ("counter-rollback", 1))
        self.assertNotEqual(code, "PAM_SUCCESS")
        self.assertNotEqual(seen, PASSWORD)

    @bench.each(password={"rule": "sufficient pam_unix.so use_first_pass"},
                unknown={"rule": "required pam_exec.so expose_authtok /bin/true"})
    def test_the_argument_is_not_written_where_a_later_rule_judges(self, rule):
        enroll()
        enable("login")
        seal("--login-password")
        COMMON_AUTH.write_text(f"{COMMON_AUTH.read_text()}auth {rule}\n")
        succeed("enable", "--refresh")
        self.assertFalse(has_argument("login"))
        self.assertIn("login: does NOT open the keyring", seal("--login-password").output)
        self.assertNotIn(PASSWORD, self.log_in())

    def test_a_hand_written_key_and_password_stack_still_wants_the_password(self):
        key = enroll()
        seal("--login-password")
        bench.pam_stack("login", "auth required pam_facein.so keyring",
                        "auth required pam_unix.so try_first_pass nodelay")
        key.clear_events()
        self.assertFalse(admits("login", pin=bench.PIN, password="wrong"))
        self.assertTrue(admits("login", pin=bench.PIN, password=PASSWORD))
        self.assertEqual(key.events("secret"), [])
        self.assertIn("keyring-stack:login", findings())

    def test_a_touch_alone_opens_nothing(self):
        key = self.sealed()
        enable("login", "--touch")
        self.assertFalse(has_argument("login"))
        bench.pam_stack("login", "auth required pam_facein.so keyring verify=touch", SPY)
        key.clear_events()
        self.assert_stays_locked("verify=touch", pin="")
        self.assertEqual(key.events("secret"), [])

    @bench.each(su={"service": "su", "options": {}},
                locker={"service": "vlock", "options": {"caller": "alice"}})
    def test_only_a_login_that_root_runs_gets_it(self, service, options):
        key = self.sealed().grant("alice")
        bench.pam_stack(service, "auth required pam_facein.so keyring", SPY)
        self.assert_stays_locked("only for a login that root runs", service=service, **options)
        self.assertEqual(key.events("secret"), [])

    def test_without_the_argument_the_key_is_not_asked_and_the_file_cannot_give_it(self):
        key = self.sealed()
        bench.pam_stack("login", "auth required pam_facein.so", SPY)
        self.assertEqual((self.log_in(), key.events("secret")), (("PAM_SUCCESS", ""), []))
        bench.write(CONF, "keyring\n")
        self.assertEqual(self.log_in()[0], "PAM_SERVICE_ERR")

    def test_a_seal_that_others_can_read_is_not_used(self):
        self.sealed()
        SEAL.chmod(0o644)
        self.assert_stays_locked("others can read it")

    def test_a_seal_serves_only_its_user(self):
        self.sealed()
        bench.run("cp /etc/facein/users/alice /etc/facein/users/bob")
        os.rename(SEAL, SEAL.with_name("bob"))
        bench.write(SEEN, "", 0o666)
        self.assertEqual(bench.authenticate("login", "bob", answers=[bench.PIN]).code,
                         "PAM_SUCCESS")
        self.assertEqual(SEEN.read_text(), "")
        self.assertTrue(bench.syslog("the seal does not open"))

    @bench.each(no_touch={"switches": {"secret_untouched": "given"}, "saying": "with no touch"},
                no_pin={"switches": {"secret_ignores_pin": True}, "saying": "with no PIN"},
                none={"switches": {"hmac_secret": "no"}, "saying": "lacks the hmac-secret"})
    def test_weak_firmware_is_refused(self, switches, saying):
        enroll(**switches)
        change_login_password()
        refused = start_sealing().answer(PIN_PROMPT, bench.PIN).wait()
        self.assertEqual((refused.status, SEAL.exists()), (1, False))
        self.assertIn(saying, refused.output)


class Command(KeyringTest):
    def test_remove_puts_the_stacks_back(self):
        enroll()
        enable("login")
        before = snapshot()
        change_login_password()
        seal()
        self.assertNotEqual(snapshot(), before)
        succeed("keyring", "--remove", "alice")
        self.assertEqual((snapshot(), SEAL.exists()), (before, False))

    def test_revoke_removes_that_keys_seal_alone(self):
        self.sealed().unplug()
        enroll("spare")
        seal()
        self.assertIn("no longer opens the keyring", succeed("revoke", "alice", "blue").stdout)
        self.assertEqual(SEAL.read_text().count("\nkey "), 1)
        self.assert_opens()

    @bench.each(differ={"typed": ["one", "other"], "saying": "the two differ"},
                empty={"typed": [""], "saying": "opens by itself"},
                long={"typed": ["x" * 256], "saying": "may have 255 bytes"})
    def test_a_bad_password_changes_nothing(self, typed, saying):
        self.sealed()
        before, command = SEAL.read_text(), bench.spawn("facein keyring alice")
        for text in typed:
            command.answer(r"(alice|again): ", text)
        self.assertEqual((command.wait().status, SEAL.read_text()), (1, before))
        self.assertIn(saying, command.output)

    def test_one_users_seal_does_not_hide_anothers_locked_home(self):
        self.sealed()
        bench.write("/lib/security/pam_fscrypt.so", "")
        bench.pam_stack("home", "auth optional pam_fscrypt.so")
        self.assertNotIn("encrypted-home:pam_fscrypt.so", findings())
        bench.run("cp /etc/facein/users/alice /etc/facein/users/bob")
        self.assertIn("encrypted-home:pam_fscrypt.so", findings())

    def test_it_needs_root_and_a_key(self):
        self.assertIn("root", facein("keyring", user="alice").stderr)
        self.assertIn("facein enroll", facein("keyring", "alice").stderr)

    @bench.release_only
    def test_forget_password_does_not_seal_the_password_of_root(self):
        enroll()
        enable("sudo", "login", "--only", "--force")
        bench.write("/home/alice/.local/share/keyrings/login.keyring", "")
        command = bench.spawn("facein forget-password alice")
        command.answer(r"Remove the password\? \[y/N\]", "y").answer(r"opens it\? \[Y/n\]", "")
        type_keyring_password(command, PASSWORDS["root"]).expect("login password of root")
        self.assertEqual((command.wait().status, SEAL.exists()), (1, False))
        self.assertIn("or run 'facein keyring --login-password'", command.output)

    @bench.release_only
    def test_forget_password_offers_the_sealing_first(self):
        enroll()
        enable("sudo", "login", "--only", "--force")
        bench.write("/home/alice/.local/share/keyrings/login.keyring", "")
        self.assertEqual(keyring_findings(), {"keyring:alice"})
        command = bench.spawn("facein forget-password alice")
        command.answer(r"Remove the password\? \[y/N\]", "y").answer(r"opens it\? \[Y/n\]", "")
        type_keyring_password(command).answer(PIN_PROMPT, bench.PIN)
        self.assertEqual(command.wait().status, 0, command)
        self.assert_opens()
        self.assertEqual(keyring_findings(), set())


bench.main()
