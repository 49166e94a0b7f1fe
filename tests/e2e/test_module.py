# labels: sanitize
"""The module through real libpam: return codes, settings, configuration and the audit line."""

import shutil

import bench
from bench.local import (CONF, PROVER, REGISTRY, STATE, USERS, WRONG_PIN, LocalTest, audits, enroll,
                         login, use)

UNAVAILABLE = "PAM_AUTHINFO_UNAVAIL"


class ReturnCodes(LocalTest):
    @bench.each(es256={"suite": "es256"}, eddsa={"suite": "eddsa"})
    def test_success(self, suite):
        key = enroll(suite=suite)
        attempt = login(setcred=True)
        self.assert_outcome(attempt, "PAM_SUCCESS", "verified")
        self.assertEqual(attempt.setcred_code, "PAM_SUCCESS")
        self.assertEqual(len(key.events("blink", state="touched")), 1)

    def test_each_failure(self):
        key = enroll()
        self.assert_outcome(login(answers=[WRONG_PIN]), "PAM_AUTH_ERR", "pin-wrong")
        self.assert_outcome(login(user="nobody-at-all"), "PAM_USER_UNKNOWN", "unknown-user")
        self.assert_outcome(login(user="bob"), "PAM_USER_UNKNOWN", "unenrolled")
        self.assert_outcome(login("timeout=soon"), "PAM_SERVICE_ERR", "bad-setting")
        self.assert_outcome(login(answers=[bench.FAIL]), "PAM_CONV_ERR", "conversation-failed")
        self.assert_outcome(login(answers=[bench.NO_MEMORY]), "PAM_BUF_ERR", "no-memory")
        key.unplug()
        self.assert_outcome(login(), UNAVAILABLE, "no-key")
        PROVER.unlink()
        self.assert_outcome(login(), "PAM_SYSTEM_ERR", "system-error")
        REGISTRY.chmod(0o666)
        self.assert_outcome(login(), UNAVAILABLE, "file-unsafe")

    def test_only_the_unenrolled_are_ignored(self):
        enroll().unplug()
        bench.pam_stack("login", "auth [default=ok] pam_facein.so unenrolled=ignore")
        self.assert_outcome(bench.authenticate("login", "bob"), "PAM_IGNORE", "unenrolled")
        self.assertEqual(audits()[-1]["result"], "ignored")
        self.assert_outcome(bench.authenticate("login"), UNAVAILABLE, "no-key")
        self.assert_outcome(bench.authenticate("login", "eve"), "PAM_USER_UNKNOWN", "unknown-user")


class Settings(LocalTest):
    def test_verify_and_pin(self):
        key = enroll()
        touched = login("verify=touch")
        self.assertEqual((touched.code, touched.prompts), ("PAM_SUCCESS", []))
        self.assertEqual(audits()[-1]["flags"], "UP")
        self.assert_outcome(login("pin=never"), UNAVAILABLE, "pin-needed")
        self.assert_outcome(login(service="unheard-of"), UNAVAILABLE, "pin-needed")
        self.assert_outcome(login(service="i3lock", tty=True), UNAVAILABLE, "pin-needed")
        self.assertEqual(key.events("pin"), [])
        self.assertEqual(login(service="unheard-of", tty=True).code, "PAM_SUCCESS")
        self.assertEqual(login("pin=ask", service="i3lock").code, "PAM_SUCCESS")

    def test_start_empty_leaves_typed_text_to_the_password_module(self):
        key = enroll()
        bench.pam_stack("i3lock", "auth sufficient pam_facein.so start=empty verify=touch",
                        "auth required pam_unix.so use_first_pass")
        typed = bench.authenticate("i3lock", answers=[bench.PASSWORDS["alice"]])
        self.assert_outcome(typed, "PAM_SUCCESS", "skipped")
        self.assertEqual(key.events(), [])
        self.assert_outcome(bench.authenticate("i3lock", answers=[""]), "PAM_SUCCESS", "verified")

    def test_quiet_debug_and_silence(self):
        key = enroll()
        self.assertEqual(login("verify=touch quiet").messages, [])
        self.assertIn("Touch", login("verify=touch", silent=True).text)
        self.assertIn("wrong PIN", login(answers=[WRONG_PIN]).text)
        self.assertNotIn("wrong PIN", login(answers=[WRONG_PIN], silent=True).text)
        key.unplug()
        self.assertEqual(login().messages, [])
        self.assertEqual(bench.syslog("debug: "), [])
        login("debug")
        self.assertTrue(bench.syslog("debug: local: no security key"))

    def test_registry_names_another_directory(self):
        enroll()
        shutil.move(USERS, "/etc/elsewhere")
        self.assert_outcome(login(), UNAVAILABLE, "file-unreadable")
        self.assertEqual(login("registry=/etc/elsewhere").code, "PAM_SUCCESS")

    def test_arguments_beat_the_section_and_the_section_the_rest(self):
        enroll()
        bench.write(CONF, "\ufeffverify = touch\r\n\r\n[login]\r\n  Verify=required # strict\r\n")
        bench.write("/etc/other.conf", "pin=never\n")
        self.assertEqual(login(service="vlock").prompts, [])
        self.assertEqual(len(login().prompts), 1)
        self.assertEqual(login("verify=touch").prompts, [])
        self.assertEqual([audit["flags"] for audit in audits()], ["UP", "UP,UV", "UP"])
        self.assert_outcome(login("conf=/etc/other.conf"), UNAVAILABLE, "pin-needed")

    def test_bad_configuration_denies(self):
        key = enroll()
        self.assert_outcome(login("conf=/etc/absent.conf"), "PAM_SERVICE_ERR", "bad-setting")
        for options in ({"mode": 0o666}, {"owner": "alice"}):
            bench.write(CONF, "verify=touch\n", **options)
            self.assert_outcome(login(), "PAM_SERVICE_ERR", "bad-setting")
        self.assertEqual(key.events(), [])

    def test_a_remote_session_skips_the_local_key(self):
        key = enroll()
        for sign in ({"rhost": "192.0.2.7"}, {"pam_tty": "ssh"}, {"env": {"SSH_CONNECTION": "a"}}):
            self.assert_outcome(login("routes=local", **sign), UNAVAILABLE, "no-route")
        self.assertEqual(key.events(), [])
        self.assertEqual(audits()[0]["rhost"], "192.0.2.7")
        self.assertEqual(login(rhost="localhost").code, "PAM_SUCCESS")


class Audit(LocalTest):
    def test_one_line_for_each_attempt(self):
        enroll()
        login()
        login(answers=[WRONG_PIN])
        (state,) = STATE.glob("[0-9a-f]*")
        success, failure = audits()
        self.assertEqual(success, {
            "level": "info", "result": "success", "reason": "verified", "user": "alice",
            "service": "login", "route": "local", "key": "blue", "id": state.name,
            "flags": "UP,UV", "rhost": "", "action": "", "tty": "",
        })
        self.assertEqual((failure["level"], failure["result"], failure["key"]),
                         ("notice", "failure", "blue"))

    def test_an_unknown_name_may_be_a_password_and_is_left_out(self):
        login(user="hunter2")
        self.assertEqual(audits()[-1]["reason"], "unknown-user")
        self.assertEqual(bench.syslog("hunter2"), [])


class Unprivileged(LocalTest):
    def test_a_locker_needs_only_the_seat(self):
        key = enroll()
        denied = login(caller="alice")
        self.assert_outcome(denied, UNAVAILABLE, "no-permission")
        self.assertIn("no permission to open the security key", denied.text)
        key.grant("alice")
        self.assert_outcome(login(caller="alice"), "PAM_SUCCESS", "verified")
        self.assertTrue(bench.syslog("clone detection is weakened"))

    def test_each_call_on_a_lockers_handle_is_a_new_attempt(self):
        enroll().grant("alice")
        use(service="vlock")
        answers = [WRONG_PIN, "", bench.PIN]
        attempt = bench.authenticate("vlock", caller="alice", repeat=3, answers=answers)
        self.assertEqual(attempt.codes, ["PAM_AUTH_ERR", UNAVAILABLE, "PAM_SUCCESS"])


bench.main()
