# labels: sanitize sudo-rs
"""What users of other modules complain of, under real sudo."""

import shutil
import socket
from pathlib import Path

import bench
from bench.local import (CONF, PIN_PROMPT, REGISTRY, WRONG_PIN, LocalTest, audits, enroll,
                         is_locked, login, sudo, use)

PASSWORD = bench.PASSWORDS["alice"]


def fall_back_to_password():
    bench.pam_stack("sudo", "auth sufficient pam_facein.so", "auth required pam_unix.so nodelay")


class WithKey(LocalTest):
    def setUp(self):
        self.key = enroll()
        use()

    def assert_pins_sent(self, count):
        self.assertEqual(len(self.key.events("pin")), count)


class Failures(WithKey):
    def test_each_is_named_once(self):
        self.key.set(pin_retries=0)
        blocked = sudo()
        self.assert_denied(blocked, "pin-blocked")
        self.assertEqual(blocked.terminal.count("PIN is blocked"), 1)
        self.key.unplug()
        absent = sudo()
        self.assert_denied(absent, "no-key")
        self.assertEqual(absent.terminal.count("no security key found"), 1)
        bench.plug()
        self.assert_denied(sudo(), "foreign-key", "the attached key is not enrolled")

    def test_a_timeout_is_waited_for_once(self):
        self.key.set(touch="never")
        use("verify=touch timeout=1")
        self.assert_denied(sudo(), "no-touch", "no touch in time")
        self.assert_at_rest(self.key)
        self.assertEqual([blink.state for blink in self.key.events("blink")],
                         ["started", "cancelled"])

    def test_ctrl_c_stops_the_blinking(self):
        self.key.set(touch="never")
        use("timeout=600")
        caller = sudo().answer(PIN_PROMPT, bench.PIN)
        self.key.wait_until_blinking()
        self.assertNotEqual(caller.ctrl_c().wait().status, 0)
        # Some versions of sudo-rs die at once, before the module can log.
        if audits() or not bench.SUDO_RS:
            self.assert_denied(caller, "cancelled")
        self.assert_at_rest(self.key)
        self.assertEqual([blink.state for blink in self.key.events("blink")],
                         ["started", "cancelled"])

    def test_a_mistyped_option(self):
        use("verfy=touch")
        self.assert_denied(sudo(), "bad-setting", '/etc/pam.d/sudo, argument 1: unknown setting')
        use()
        bench.write(CONF, "# ours\ntimeuot=5\n")
        self.assert_denied(sudo(), "bad-setting",
                           f'{CONF}:2: unknown setting "timeuot"; did you mean "timeout"?')

    def test_a_missing_key_is_silent_and_need_not_count_toward_faillock(self):
        bench.pam_stack(
            "sudo",
            "auth [success=done authinfo_unavail=1 default=ignore] pam_facein.so",
            "auth [default=die] pam_faillock.so authfail nodelay dir=/run/tally",
            "auth required pam_unix.so nodelay",
        )
        Path("/run/tally").mkdir()
        self.key.unplug()
        caller = sudo().answer(bench.PASSWORD_PROMPT, PASSWORD).wait()
        self.assertEqual(caller.stdout, "root\n")
        self.assertNotIn("FaceIn", caller.output)
        self.assertEqual(list(Path("/run/tally").iterdir()), [])
        self.key.plug()
        caller = sudo().answer(PIN_PROMPT, WRONG_PIN)
        # This stack ends with PAM_PERM_DENIED, after which sudo-rs does not try again.
        if bench.SUDO_RS:
            self.assert_denied(caller, "pin-wrong")
        else:
            self.assert_admitted(caller.answer(PIN_PROMPT, bench.PIN))
        self.assertGreater(Path("/run/tally/alice").stat().st_size, 0)


class PinTries(WithKey):
    def test_one_sudo_spends_two_at_most(self):
        caller = sudo().answer(PIN_PROMPT, WRONG_PIN).answer(PIN_PROMPT, "000000")
        self.assert_denied(caller, "pin-wrong", "wrong PIN; 6 tries left")
        self.assert_pins_sent(2)

    def test_the_same_wrong_pin_is_sent_once(self):
        caller = sudo().answer(PIN_PROMPT, WRONG_PIN).answer(PIN_PROMPT, WRONG_PIN)
        self.assert_denied(caller, "pin-wrong", "it was not sent")
        self.assert_pins_sent(1)

    def test_nor_again_after_a_round_with_no_key(self):
        # pam_unix holds each round open while the key is moved.
        fall_back_to_password()
        caller = sudo().answer(PIN_PROMPT, WRONG_PIN)
        for move in (self.key.unplug, self.key.plug):
            caller.expect(bench.PASSWORD_PROMPT)
            move()
            caller.send_line("no")
        caller.answer(PIN_PROMPT, WRONG_PIN).answer(bench.PASSWORD_PROMPT, "no")
        self.assert_denied(caller, "pin-wrong", "it was not sent")
        self.assert_pins_sent(1)

    def test_an_impossible_pin_is_not_sent(self):
        caller = sudo().answer(PIN_PROMPT, "123").answer(PIN_PROMPT, "x" * 64)
        self.assert_denied(caller, "pin-wrong", "a PIN has 4 to 63 characters")
        self.assert_pins_sent(0)

    def test_an_empty_pin_skips_to_the_password(self):
        fall_back_to_password()
        caller = sudo().answer(PIN_PROMPT, "").answer(bench.PASSWORD_PROMPT, PASSWORD).wait()
        self.assertEqual((caller.stdout, audits()[-1]["reason"]), ("root\n", "skipped"))
        self.assert_pins_sent(0)

    def test_a_script_spends_one_try_and_never_the_last_three(self):
        self.key.set(pin_retries=4)
        for reason in ("pin-wrong", "pin-reserved"):
            self.assert_denied(sudo("-S", "id", tty=False, input="first\nsecond\nthird\n"), reason)
        self.assertEqual(self.key.get("pin_retries"), 3)
        seen = sudo().answer(r"3 tries left[^\n]*\n[^\n]*" + PIN_PROMPT, bench.PIN)
        self.assert_admitted(seen)

    def test_nor_does_a_locker(self):
        self.key.set(pin_retries=3).grant("alice")
        blind = login("pin=ask", service="swaylock", caller="alice", answers=[PASSWORD])
        self.assert_outcome(blind, "PAM_AUTHINFO_UNAVAIL", "pin-reserved")
        self.assert_pins_sent(0)

    def test_three_bad_fingers_lead_to_the_pin(self):
        self.key.set(fingerprint="bad")
        self.assert_admitted(sudo().answer(PIN_PROMPT, bench.PIN))
        self.assertEqual(len(self.key.events("fingerprint", result="wrong")), 3)
        self.assertEqual(len(audits()), 1)


class Asking(WithKey):
    def assert_no_blink(self, caller):
        self.assertEqual((caller.wait().status, caller.stdout), (1, ""), caller)
        self.assertEqual(self.key.events("blink"), [])

    def test_with_no_fallback_the_cause_is_named_once(self):
        bench.pam_stack("sudo", "auth include common-auth")
        bench.run("facein enable sudo --only --force --yes", env=bench.askpass())
        self.key.unplug()
        for user, cause in (("alice", "no security key found"), ("bob", "facein enroll")):
            for options in ((), ("-i",)):
                self.assertEqual(sudo(*options, "id", user=user).wait().output.count(cause), 1)
        bench.pam_stack("keys", "auth requisite pam_facein.so")
        bench.pam_stack("sudo", "auth include keys")
        self.assertEqual(sudo().wait().output.count("no security key found"), 1)

    def test_whoever_goes_on_to_a_password_is_not_told(self):
        bench.pam_stack("sudo", "auth include common-auth")
        bench.run("facein enable sudo --unattended")
        self.key.unplug()
        for user in ("alice", "bob"):
            caller = sudo(user=user).answer(bench.PASSWORD_PROMPT, bench.PASSWORDS[user]).wait()
            self.assertEqual(caller.stdout, "root\n")
            self.assertNotIn("FaceIn", caller.output)

    def test_the_cue_is_plain_and_stays_out_of_stdout(self):
        use("verify=touch")
        for caller in (sudo().wait(), sudo("-S", "id", "-un", tty=False).wait()):
            self.assert_admitted(caller)
            self.assertRegex(caller.output, r"(?m)^(\[sudo\] )?Touch key")

    def test_under_n_a_blink_is_one_that_admits(self):
        setting = bench.write("/etc/sudoers.d/n", "Defaults noninteractive_auth\n", mode=0o440)
        # sudo-rs 0.2.5 does not know the setting, and calls the module without it.
        if bench.run("visudo -c", check=False).status != 0:
            setting.unlink()
        use()
        self.assert_no_blink(sudo("-n", "id"))
        use("verify=touch")
        self.assert_admitted(sudo("-n", "id", "-un"))

    def test_with_no_terminal_a_blink_is_one_that_admits(self):
        use("verify=touch")
        if bench.SUDO_RS:
            self.assert_no_blink(sudo(tty=False))
        else:
            self.assert_admitted(sudo(tty=False))
        use("verify=touch quiet")
        self.assert_admitted(sudo(tty=False))

    def test_a_replaced_prompt_never_gets_the_last_three_tries(self):
        self.key.set(pin_retries=3)
        for prompt in ("Password: ", ""):
            self.assert_denied(sudo("-p", prompt, "id"), "pin-reserved")
        if bench.SUDO_RS:
            self.assert_denied(sudo(env={"SUDO_PROMPT": ""}), "pin-reserved")
        self.assert_pins_sent(0)


class Surroundings(WithKey):
    def test_a_waiting_prompt_does_not_hold_the_key(self):
        waiting = sudo()
        waiting.expect(PIN_PROMPT)
        self.assertFalse(is_locked(self.key))
        # Not a second sudo, which sudo-rs 0.2.15 holds back until the first is done.
        self.assert_outcome(login(), "PAM_SUCCESS", "verified")
        self.assert_admitted(waiting.send_line(bench.PIN))

    def test_hung_and_foreign_keys_are_probed_beside_ours(self):
        self.key.unplug()
        others = [bench.plug(hang="init"), bench.plug(hang="assertion"), bench.plug(),
                  bench.plug(garbage="command")]
        self.key.plug()
        self.assert_admitted(sudo().answer(PIN_PROMPT, bench.PIN))
        self.assertEqual([key.events("pin") + key.events("blink") for key in others], [[]] * 4)
        self.assert_at_rest(self.key, *others)

    def test_a_new_host_name_and_no_home(self):
        socket.sethostname("localhost")
        shutil.rmtree("/home/alice")
        self.assertIn("rp=pam://facein", REGISTRY.read_text())
        self.assert_admitted(sudo().answer(PIN_PROMPT, bench.PIN))

    def test_sudo_over_ssh_leaves_the_servers_key_alone(self):
        use("routes=local")
        self.assert_denied(sudo(env={"SSH_CONNECTION": "192.0.2.7 1 192.0.2.8 22"}), "no-route")
        shutil.copy("/bin/sh", "/tmp/sshd")
        below_sshd = bench.spawn(["/tmp/sshd", "-c", "sudo id && true"], user="alice", split=True)
        self.assert_denied(below_sshd, "no-route", "this session is remote")
        self.assertEqual(self.key.events(), [])


bench.main(plain_module=True)
