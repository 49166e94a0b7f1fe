# labels: sanitize
"""Enrolling and importing each kind of key that people own."""

import time

import bench
from bench.local import PIN_PROMPT, REGISTRY, WRONG_PIN, audits, facein, login
from importing import ORIGIN, listed, u2f_entry
from shipping import (KINDS, WITH_SCREEN, ShippingTest, each_kind, enroll_absent,
                      interrupt_with_init, replug, type_pin)

OFFER = r"Set one now\? \[Y/n\] "


def start_enrolment():
    return bench.spawn("facein enroll alice --label blue")


class EnrolmentTest(ShippingTest):
    def assert_enrolled(self, command):
        self.assertEqual(command.wait().status, 0, command)
        self.assertIn("blue", [entry["label"] for entry in listed()])

    def assert_refused(self, command, saying):
        self.assertNotEqual(command.wait().status, 0, command)
        self.assertIn(saying, command.output)

    def assert_logs_in(self, label, **options):
        attempt = login(**options)
        self.assertEqual((attempt.code, audits()[-1].get("key")), ("PAM_SUCCESS", label), attempt)


class Enroll(EnrolmentTest):
    @each_kind()
    def test_after_another_key_and_only_once(self, kind):
        enroll_absent()
        key = bench.plug(**KINDS[kind])
        command = start_enrolment()
        self.assert_enrolled(command if kind in WITH_SCREEN else type_pin(command))
        self.assertNotIn("fingerprint", command.output)
        before = REGISTRY.read_text()
        replug(key)
        self.assert_refused(facein("enroll", "alice"), "already enrolled")
        self.assertEqual(REGISTRY.read_text(), before)
        replug(key)
        self.assert_logs_in("blue")

    def test_a_pico_that_is_given_its_first_pin(self):
        key = bench.plug(pin=None, **KINDS["pico"])
        command = start_enrolment().answer(OFFER, "")
        self.assert_enrolled(command.answer("New PIN: ", "2718").answer("again.*: ", "2718"))
        replug(key)
        self.assert_logs_in("blue", answers=["2718"])

    @bench.each(first={"has_spare": False}, second={"has_spare": True})
    def test_a_locked_key_is_waited_for(self, has_spare):
        if has_spare:
            enroll_absent()
        key = bench.plug(locked=True, **KINDS["trezor"])
        command = start_enrolment()
        key.wait_for("unlock", state="started")
        # With nothing to probe for, the key's lock first shows in the request to confirm.
        command.expect("Unlock your security key" if has_spare else "Confirm on")
        time.sleep(3)  # longer than a silent key is given
        key.set(locked=False)
        self.assert_enrolled(command)

    @each_kind(WITH_SCREEN)
    def test_reject_is_final(self, kind):
        key = bench.plug(touch="reject", touch_delay=300, **KINDS[kind])
        self.assert_refused(start_enrolment(), "refused on the key")
        self.assertEqual((len(key.events("blink", state="started")), listed()), (1, []))

    @bench.each(first={"has_spare": False}, second={"has_spare": True})
    def test_a_blocked_pin_is_named(self, has_spare):
        if has_spare:
            enroll_absent()
        key = bench.plug(**KINDS["solo"])
        for _ in range(3):
            facein("enroll", "alice", pin=WRONG_PIN)
        self.assert_refused(facein("enroll", "alice"), "unplug the key")
        self.assertEqual(key.get("pin_retries"), 5)
        replug(key.set(pin_retries=0))
        self.assert_refused(facein("enroll", "alice"), "PIN is blocked")

    def test_another_programs_init_is_no_alarm(self):
        key = bench.plug(touch="manual", **KINDS["solo"])
        command = type_pin(start_enrolment())
        for _ in range(2):
            interrupt_with_init(key)
            key.touch()
        self.assert_enrolled(command)

    def test_the_keys_rules_for_a_new_pin_are_told_and_it_is_asked_again(self):
        key = bench.plug(pin=None, **KINDS["token2_pin_plus"])
        command = start_enrolment().answer(OFFER, "").answer("New PIN: ", "27182")
        command.expect("6 to 63 characters")
        command.answer("New PIN: ", "111111").answer("again.*: ", "111111")
        command.expect("too short or too simple")
        self.assert_enrolled(command.answer("New PIN: ", "271828").answer("again.*: ", "271828"))
        self.assertNotIn("4 to 63", command.output)
        self.assertEqual(len(key.events("new_pin")), 1)
        self.assert_logs_in("blue", answers=["271828"])

    @bench.each(action_timeout={"timeout_status": 0x3A}, user_action_timeout={"timeout_status": 0x2F})
    def test_the_keys_own_timeout_is_outlasted(self, **switches):
        key = bench.plug(touch="never", touch_timeout=300, **switches)
        command = type_pin(start_enrolment())
        key.wait_for("blink", state="timeout")
        key.set(touch="auto")
        self.assert_enrolled(command)

    @bench.each(at_once={"delay": 0}, soon={"delay": 0.05}, late={"delay": 0.3})
    def test_udev_sets_the_mode_after_plug_in_and_during_the_prompt(self, delay):
        command = start_enrolment()
        command.expect("Plug in")
        key = bench.plug()
        time.sleep(delay)
        key.apply_rules()
        command.expect(PIN_PROMPT)
        key.apply_rules().grant("alice")
        self.assert_enrolled(command.send_line(bench.PIN))


class Import(EnrolmentTest):
    def import_entries(self, *entries):
        authfile = bench.write("/etc/u2f_keys", f"alice:{':'.join(entries)}\n")
        bench.run(["facein", "import", authfile, "--origin", ORIGIN, "--yes"])
        return [entry["label"] for entry in listed()]

    @bench.each(
        trezor_first={"kind": "trezor", "place": 0},
        trezor_last={"kind": "trezor", "place": 2},
        solo_first={"kind": "solo", "place": 0},
        solo_between={"kind": "solo", "place": 1},
        solo_last={"kind": "solo", "place": 2},
    )
    @bench.release_only
    def test_among_other_credentials(self, kind, place):
        other = bench.plug()
        entries = [u2f_entry(), u2f_entry()]
        other.unplug()
        # The Solo's credential dates from when pam_u2f spoke only U2F.
        key = bench.plug(u2f_only=kind == "solo", **KINDS[kind])
        entries.insert(place, u2f_entry())
        replug(key.set(u2f_only=False))
        label = self.import_entries(*entries)[place]
        self.assert_serves(key, kind, label)
        self.assert_logs_in(label, settings="verify=touch")


bench.main(packages=["fido"])
