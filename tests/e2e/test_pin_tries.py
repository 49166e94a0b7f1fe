# labels: sudo-rs
"""What may be spent as the PIN, and who gets it afterwards, under real sudo, su and libpam."""

from pathlib import Path

import bench
from bench.local import (PIN_PROMPT, WRONG_PIN, LocalTest, audits, enroll, facein, is_locked, sudo,
                         use)
from bench.services import COMMON_AUTH, PASSWORD, enable, without_delays

SEEN = Path("/tmp/seen")
TALLY = "pam_faillock.so authfail nodelay deny=9"
UNIX = "pam_unix.so nodelay"


def piped(text, *options):
    return sudo("-S", *options, "id", "-un", tty=False, input=f"{text}\n").wait()


def by_askpass(text):
    """sudo-rs 0.2.5 has no askpass, and gets the same text again and again from a pipe."""
    if bench.SUDO_RS:
        return piped("\n".join([text] * 9))
    return sudo("-A", "id", "-un", env={"SUDO_ASKPASS": bench.askpass(text)["SSH_ASKPASS"]}).wait()


def su(text, user="carol"):
    return bench.spawn("su alice -c whoami", user=user, tty=False, input=f"{text}\n").wait()


def recorder():
    """A module that notes the password which it is given."""
    script = bench.write("/usr/local/bin/record",
                         f"#!/bin/sh\n{{ tr -d '\\0'; echo; }} >>{SEEN}\n", mode=0o755)
    bench.write(SEEN, "", mode=0o666)
    return f"auth optional pam_exec.so expose_authtok {script}"


def tallies():
    return bench.run("faillock --user alice").stdout.count(" V\n")


class WithKey(LocalTest):
    def setUp(self):
        without_delays()
        bench.add_user("carol")
        Path("/run/faillock").mkdir()
        self.key = enroll()

    def enable(self, *arguments):
        enable(*arguments)
        self.key.clear_events()

    def assert_key_untried(self):
        self.assertEqual(self.key.events("pin") + self.key.events("blink"), [])


class Password(WithKey):
    @bench.each(pin={"options": ()}, touch={"options": ("--touch",)})
    def test_it_admits_with_the_key_attached(self, options):
        self.enable("sudo", *options)
        for caller in (piped(PASSWORD), piped(PASSWORD, "-p", ""), by_askpass(PASSWORD)):
            self.assertEqual(caller.stdout, "root\n", caller)
            self.assertNotIn("FaceIn", caller.output)
        self.assert_key_untried()
        self.assert_admitted(piped(bench.PIN))
        self.assert_admitted(by_askpass(bench.PIN))

    def test_it_admits_beside_a_fingerprint_reader(self):
        self.enable("sudo")
        self.key.set(fingerprint="good", touch="never")
        self.assertEqual(piped(PASSWORD).stdout, "root\n")
        self.assertEqual(audits()[-1]["reason"], "skipped")
        self.assert_at_rest(self.key)

    def test_a_touch_leaves_the_commands_input_whole(self):
        self.enable("sudo", "--touch")
        self.assertEqual(sudo("-S", "cat", tty=False, input="a\nb\n").wait().stdout, "a\nb\n")

    def test_under_only_it_is_refused_and_costs_no_try(self):
        self.enable("sudo", "--only", "--force")
        for _ in range(3):
            for caller in (by_askpass(PASSWORD), by_askpass(PASSWORD), piped(PASSWORD)):
                self.assert_denied(caller, "skipped", "not the key's PIN")
            self.key.unplug().plug()
        self.assert_key_untried()

    def test_a_pin_that_is_the_password_still_serves_at_a_terminal(self):
        bench.run("chpasswd", input=f"alice:{bench.PIN}\n")
        use()
        self.assert_admitted(sudo().answer(PIN_PROMPT, bench.PIN).answer(PIN_PROMPT, bench.PIN))

    def test_the_key_is_let_go_while_the_pin_is_asked_after_the_password(self):
        use()
        caller = sudo().answer(PIN_PROMPT, PASSWORD)
        caller.expect(PIN_PROMPT)
        bench.wait_until(lambda: len(self.key.commands) == 4, "the key agreement")
        bench.wait_until(lambda: not is_locked(self.key), "the key to be free")
        self.assert_key_untried()
        self.assert_admitted(caller.send_line(bench.PIN))
        self.assertEqual(self.key.commands.count("getInfo"), 2)

    def test_su_takes_either_from_a_pipe(self):
        self.enable("su")
        self.assertEqual(su(PASSWORD).stdout, "alice\n")
        self.assert_key_untried()
        self.assertEqual((su(bench.PIN).stdout, audits()[-1]["reason"]), ("alice\n", "verified"))

    def test_su_does_not_tell_a_guesser(self):
        bench.pam_stack("su", "auth [success=done auth_err=bad default=die] pam_facein.so",
                        f"auth [default=die] {TALLY}")
        self.assertEqual(su(PASSWORD).output, su("a-guess").output.replace("7 tries left; ", ""))
        self.assertEqual((tallies(), self.key.get("pin_retries")), (2, 7))

    def test_it_is_no_way_round_a_key_that_is_required(self):
        bench.pam_stack("sudo", "auth required pam_facein.so", f"auth required {UNIX} nullok")
        for caller in (piped(PASSWORD), by_askpass(PASSWORD), by_askpass(bench.PIN)):
            self.assertEqual((caller.status, caller.stdout), (1, ""))
        self.assert_admitted(piped(f"{bench.PIN}\n{PASSWORD}"))

    def test_it_does_not_displace_a_touch_that_is_a_second_factor(self):
        key = ("auth [success=1 default=ignore] pam_facein.so verify=touch",
               "auth requisite pam_deny.so")
        for rules in ((*key, f"auth required {UNIX}"),
                      (f"auth required {UNIX}", "auth sufficient pam_facein.so verify=touch",
                       "auth required pam_faildelay.so", "auth required pam_deny.so")):
            bench.pam_stack("sudo", *rules)
            self.assert_admitted(by_askpass(PASSWORD))


class LastTries(WithKey):
    def test_an_askpass_never_gets_them(self):
        use()
        self.key.set(pin_retries=4)
        for reason in ("pin-wrong", "pin-reserved"):
            self.assert_denied(by_askpass("an-old-password"), reason)
        if not bench.SUDO_RS:
            bench.write("/etc/sudo.conf", f"Path askpass {bench.askpass('stale')['SSH_ASKPASS']}\n")
            self.assert_denied(sudo(tty=False, env={"DISPLAY": ":0"}), "pin-reserved")
        self.assertEqual(self.key.get("pin_retries"), 3)

    def test_the_owner_sees_the_word_pin_whatever_the_prompt(self):
        self.enable("sudo")
        if not bench.SUDO_RS:
            bench.write("/etc/sudoers.d/prompt", "Defaults passprompt_override\n", mode=0o440)
        env = {"SUDO_PROMPT": "Password: "}
        self.assertEqual(sudo(env=env).answer(": $", PASSWORD).wait().stdout, "root\n")
        self.assert_key_untried()
        self.key.set(pin_retries=3)
        stopped = sudo(env=env)
        stopped.expect(PIN_PROMPT)
        self.assertFalse(stopped.echoes)
        self.assertEqual(stopped.ctrl_c().wait().stdout, "")
        caller = sudo(env=env).answer(PIN_PROMPT, bench.PIN)
        self.assert_admitted(caller)
        self.assertNotRegex(caller.output, f"assword|{bench.PIN}")
        self.assertEqual(self.key.get("pin_retries"), 8)

    def test_nobody_else_gets_them(self):
        use(service="su")
        use()
        bench.write("/etc/sudoers.d/carol", "Defaults targetpw\ncarol ALL=(ALL) ALL\n", mode=0o440)
        self.key.set(pin_retries=3)
        self.assert_denied(bench.spawn("su alice", user="carol", split=True), "pin-reserved")
        self.assert_denied(sudo("-u", "alice", "id", user="carol"), "pin-reserved")
        self.assert_key_untried()
        self.assertEqual(bench.authenticate("su", answers=[bench.PIN], tty=True).code, "PAM_SUCCESS")

    def test_whoever_holds_roots_key_can_restore_them(self):
        self.key.unplug()
        roots = enroll("roots", "root").grant("alice").set(pin_retries=3)
        self.assertEqual(facein("test", "root", user="alice").status, 0)
        self.assertEqual(roots.get("pin_retries"), 8)


class LaterModules(WithKey):
    def stack(self, service):
        bench.pam_stack(service, "auth [success=ok default=ignore] pam_facein.so pin=ask timeout=1",
                        recorder(), "auth [default=ignore] pam_permit.so")

    @bench.each(right={"text": bench.PIN, "state": {}},
                wrong={"text": WRONG_PIN, "state": {}},
                no_touch={"text": bench.PIN, "state": {"touch": "never"}},
                finger={"text": bench.PIN, "state": {"fingerprint": "good"}},
                reserved={"text": bench.PIN, "state": {"pin_retries": 3}})
    def test_none_gets_the_pin(self, text, state):
        self.key.set(**state).grant("alice")
        self.stack("sudo")
        by_askpass(text)
        piped(f"{text}\n{text}")
        under_sudo = SEEN.read_text()
        self.stack("sddm")
        bench.authenticate("sddm", answers=[text] * 3)
        for seen in (under_sudo, SEEN.read_text()):
            self.assertIn("\n", seen)
            self.assertNotIn(text, seen)

    def test_nor_where_a_finger_is_the_only_way_in(self):
        self.key.set(fingerprint="good")
        bench.pam_stack("sddm", "auth required pam_facein.so pin=ask", recorder())
        self.assertEqual(bench.authenticate("sddm", answers=[bench.PIN] * 2).code, "PAM_SUCCESS")
        self.assertEqual(SEEN.read_text(), "\n")

    def test_a_second_factor_is_not_given_an_empty_password(self):
        bench.pam_stack("sddm", "auth required pam_facein.so pin=ask",
                        recorder().replace("optional", "required"))
        bench.authenticate("sddm", answers=[bench.PIN] * 2)
        self.assertIn("no password", SEEN.read_text())

    def test_nor_from_a_pipe_that_the_key_may_not_read(self):
        self.key.set(pin_retries=3)
        bench.pam_stack("sudo", "auth required pam_facein.so", recorder())
        self.assert_denied(piped(f"{bench.PIN}\n{bench.PIN}"), "pin-reserved")
        self.assertIn("no password", SEEN.read_text())
        self.assertNotIn(bench.PIN, SEEN.read_text())

    def test_one_text_costs_one_try_at_most(self):
        bench.pam_stack("sddm", *["auth sufficient pam_facein.so pin=ask"] * 2, recorder())
        for text in (WRONG_PIN, "x" * 70):
            bench.authenticate("sddm", answers=[text] * 3)
        self.assertEqual(self.key.get("pin_retries"), 7)
        self.assertNotIn(WRONG_PIN, SEEN.read_text())

    def test_a_network_password_goes_on_after_the_key(self):
        self.stack("sddm")
        bench.authenticate("sddm", answers=["network-password"])
        self.assertEqual((SEEN.read_text(), audits()[-1]["reason"]),
                         ("network-password\n", "pin-wrong"))

    def test_a_lockers_next_text_is_judged_afresh(self):
        self.key.grant("alice")
        bench.pam_stack("i3lock", "auth sufficient pam_facein.so pin=ask", f"auth required {UNIX}")
        attempt = bench.authenticate("i3lock", caller="alice", repeat=3,
                                     answers=[WRONG_PIN, PASSWORD, bench.PIN])
        self.assertEqual(attempt.codes, ["PAM_AUTH_ERR", "PAM_SUCCESS", "PAM_SUCCESS"])
        self.assertEqual([pin.result for pin in self.key.events("pin")].count("wrong"), 1)


class Faillock(WithKey):
    def setUp(self):
        super().setUp()
        COMMON_AUTH.write_text(f"auth [success=1 default=bad] {UNIX}\nauth [default=die] {TALLY}\n"
                               "auth required pam_permit.so\n")

    def assert_counted_once(self):
        for attempt, text in ((piped, WRONG_PIN), (piped, "wrong-pin"), (by_askpass, WRONG_PIN)):
            bench.run("faillock --user alice --reset")
            bench.clear_syslog()
            self.key.unplug().plug()
            self.assert_denied(attempt(text), "pin-wrong")
            self.assertEqual((tallies(), len(audits())), (1, 1), text)

    @bench.each(only={"options": ("--only", "--force")}, fallback={"options": ()})
    def test_one_wrong_pin_counts_once(self, options):
        self.enable("sudo", *options)
        self.assert_counted_once()
        self.assertEqual(piped(f"wrong-pin\n{PASSWORD}").stdout, "" if options else "root\n")

    def test_also_with_a_line_written_by_hand(self):
        shared = bench.write("/etc/authselect/system-auth",
                             "auth [success=done default=bad] pam_facein.so\n"
                             f"auth [default=die] {TALLY}\n")
        Path("/etc/pam.d/system-auth").symlink_to(shared)
        bench.pam_stack("sudo", "auth include system-auth")
        self.assert_counted_once()


bench.main()
