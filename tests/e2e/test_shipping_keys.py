# labels: sudo-rs
"""Real sudo admits alice with each kind of key that people own, and says why when it cannot."""

import time

import bench
from bench.local import PIN_PROMPT, REGISTRY, WRONG_PIN, enroll, login, sudo, use
from shipping import (KINDS, MUTE_UNTIL_PIN, NOT_ENROLLED, WITH_SCREEN, ShippingTest, each_kind,
                      enroll_absent, enroll_kind, interrupt_with_init, replug, touches, type_pin)

UNLOCK = "Unlock your security key"


class EveryKind(ShippingTest):
    @each_kind()
    def test_alone_in_the_registry_then_first_then_last(self, kind):
        key = enroll_kind(kind)
        self.assert_serves(key, kind)
        key.unplug()
        enroll_absent()
        self.assert_serves(key.plug(), kind)
        REGISTRY.write_text("".join(reversed(REGISTRY.read_text().splitlines(keepends=True))))
        self.assert_serves(replug(key), kind)
        self.assert_at_rest(key)

    @each_kind(["pico", "trezor", "solo", *MUTE_UNTIL_PIN])
    def test_verify_touch_asks_the_pin_only_of_a_key_that_needs_it(self, kind):
        key = enroll_kind(kind)
        use("verify=touch")
        needs_pin = kind == "pico" or kind in MUTE_UNTIL_PIN
        self.assert_admitted(type_pin(sudo()) if needs_pin else sudo(), "blue")
        self.assertEqual(len(key.events("pin")), needs_pin)

    @each_kind(["yubikey_always_uv", "yubikey_fips"])
    def test_always_uv_turned_on_after_enrolment(self, kind):
        self.assert_serves(enroll().set(**KINDS[kind]), kind)


class PinLogin(ShippingTest):
    @each_kind(["pico", "solo", "canokey_1", "canokey_3", "token2_pin_plus"])
    def test_takes_six_commands_and_three_after_the_pin(self, kind):
        key = enroll_kind(kind)
        caller = sudo()
        caller.expect(PIN_PROMPT)
        time.sleep(1)
        before = key.commands
        self.assert_admitted(caller.send_line(bench.PIN))
        self.assertEqual(before, ["getInfo", "getAssertion", "clientPIN"])
        self.assertEqual(key.commands[3:], ["clientPIN", "clientPIN", "getAssertion"])


class Screen(ShippingTest):
    @each_kind(WITH_SCREEN)
    def test_a_confirmation_is_asked_for(self, kind):
        key = enroll_kind(kind).set(touch="manual")
        caller = sudo()
        caller.expect('Confirm on key "blue"')
        key.touch()
        self.assert_admitted(caller)

    @bench.each(trezor={"kind": "trezor"}, ledger={"kind": "ledger"},
                touch_only={"kind": "trezor", "settings": "verify=touch"})
    def test_reject_is_final(self, kind, settings=""):
        key = enroll_kind(kind).set(touch="manual")
        use(f"timeout=600 {settings}")
        caller = sudo()
        key.wait_until_blinking()
        time.sleep(1)
        key.reject()
        self.assert_denied(caller, "key-refused", "refused on the key")
        self.assertEqual([event.state for event in key.events("blink")], ["started", "rejected"])
        self.assertNotRegex(caller.output, "fingerprint|PIN")

    def test_a_locked_key_is_waited_for(self):
        key = enroll_kind("trezor").set(locked=True)
        caller = sudo()
        caller.expect(UNLOCK)
        time.sleep(3)  # longer than a silent key is given
        key.set(locked=False)
        self.assert_admitted(caller, "blue")
        self.assertEqual([event.state for event in key.events("unlock")], ["started", "done"])
        self.assertEqual(caller.output.count(UNLOCK), 1)

    def test_a_key_that_stays_locked(self):
        key = enroll_kind("trezor").set(locked=True)
        use("timeout=3")
        self.assert_denied(sudo(), "key-locked", "unlock it")
        key.wait_for("unlock", state="cancelled")
        self.assert_at_rest(key)


class BlockedPin(ShippingTest):
    def test_three_wrong_pins_need_a_replug(self):
        key = enroll_kind("solo")
        for _ in range(3):
            login(answers=[WRONG_PIN])
        caller = sudo()
        self.assert_denied(caller, "pin-replug", "unplug the key")
        self.assertNotIn(NOT_ENROLLED, caller.output)
        self.assertEqual(key.get("pin_retries"), 5)
        self.assert_serves(replug(key), "solo")

    @bench.each(alone={}, first={"after": True}, last={"before": True})
    def test_a_blocked_pin_is_named(self, before=False, after=False):
        if before:
            enroll_absent()
        key = enroll_kind("solo").set(pin_retries=0).unplug()
        if after:
            enroll_absent()
        key.plug()
        caller = sudo()
        self.assert_denied(caller, "pin-blocked", "PIN is blocked")
        self.assertNotIn(NOT_ENROLLED, caller.output)


class Waiting(ShippingTest):
    @bench.each(pin={"settings": ""}, touch={"settings": "verify=touch"})
    def test_another_programs_init_is_no_alarm(self, settings):
        key = enroll_kind("solo").set(touch="manual")
        use(settings)
        caller = sudo() if settings else type_pin(sudo())
        interrupt_with_init(key)
        key.touch()
        self.assert_admitted(caller)
        self.assertNotIn("Do not touch", caller.output)

    @bench.each(
        action_timeout={"timeout_status": 0x3A, "touch_timeout": 400},
        user_action_timeout={"timeout_status": 0x2F, "touch_timeout": 400},
        # This status also means Reject, and only the time that it took tells them apart.
        operation_denied={"timeout_status": 0x27, "touch_timeout": 15000},
    )
    def test_the_keys_own_timeout_is_outlasted(self, **switches):
        key = enroll().set(touch="never", **switches)
        use("timeout=600")
        caller = type_pin(sudo())
        key.wait_for("blink", state="timeout")
        key.set(touch="auto")
        self.assert_admitted(caller)
        self.assertEqual((caller.output.count("PIN of"), touches(key)), (1, 1))

    def test_but_not_beyond_the_deadline(self):
        key = enroll_kind("solo").set(touch="never", touch_timeout=200)
        use("verify=touch timeout=3")
        self.assert_denied(sudo(), "no-touch")
        self.assertGreater(len(key.events("blink", state="timeout")), 1)
        self.assert_at_rest(key)

    def test_a_reject_after_a_timeout_is_final(self):
        key = enroll().set(touch="never", touch_timeout=200)
        use("verify=touch timeout=600")
        caller = sudo()
        key.wait_for("blink", state="timeout")
        key.set(touch="reject")
        self.assert_denied(caller, "key-refused")
        self.assertEqual(len(key.events("blink", state="rejected")), 1)


class Udev(ShippingTest):
    @bench.each(at_once={"delay": 0}, soon={"delay": 0.05}, late={"delay": 0.3})
    def test_the_mode_is_set_a_moment_after_plug_in(self, delay):
        key = enroll().unplug()
        use("wait=600")
        caller = sudo()
        caller.expect("Plug in")
        key.plug()
        time.sleep(delay)
        key.apply_rules().grant("alice")
        self.assert_admitted(type_pin(caller))

    @bench.each(all_tries={"pin_retries": 8}, examined_afresh={"pin_retries": 5})
    def test_the_mode_is_set_during_the_prompt_and_the_touch(self, **switches):
        key = enroll().set(touch="manual", **switches)
        caller = sudo()
        caller.expect(PIN_PROMPT)
        key.apply_rules().grant("alice")
        caller.send_line(bench.PIN)
        key.wait_until_blinking()
        key.apply_rules().touch()
        self.assert_admitted(caller)


bench.main()
