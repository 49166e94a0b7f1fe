# labels: sudo-rs
"""Each kind of key beside other keys, and in other hands: who gets the PIN, and what is said."""

import bench
from bench.local import PIN_PROMPT, audits, enroll, login, sudo, use
from shipping import (CANNOT_TELL, KINDS, MUTE_UNTIL_PIN, NOT_ENROLLED, UNPROVEN_UNTIL_PIN,
                      ShippingTest, each_kind, enroll_absent, enroll_kind, touches, type_pin)

# A device that says every credential is its own, with each way of failing to prove it.
LIARS = {
    "bad_signature": {"claim_all": True},
    "as_pico": {"claim_all": True, "sealed_until_pin": True},
    "as_trezor": {"claim_all": True, "fake_probe": True, "screen": True, "touch": "never"},
}


class AStrangersKey(ShippingTest):
    @each_kind(but=MUTE_UNTIL_PIN)
    def test_is_not_enrolled_because_it_said_so(self, kind):
        enroll_absent()
        stranger = bench.plug(**{**KINDS[kind], "id_limit": 0})
        caller = sudo()
        self.assert_denied(caller, "foreign-key", NOT_ENROLLED)
        self.assertTrue(stranger.events("error", name="getAssertion", status="0x2e"))
        self.assertNotIn("PIN of", caller.output)
        self.assert_saw_no_pin(stranger)

    @each_kind(MUTE_UNTIL_PIN)
    def test_that_will_not_say_is_not_passed_off_as_hers(self, kind):
        enroll_absent()
        stranger = bench.plug(**KINDS[kind])
        caller = sudo()
        self.assertNotIn("spare", caller.expect(PIN_PROMPT)[0])
        self.assertNotEqual(caller.ctrl_c().wait().status, 0)
        self.assert_saw_no_pin(stranger)

    @each_kind()
    def test_is_left_alone_beside_hers(self, kind):
        key = enroll().unplug()
        stranger = bench.plug(**{**KINDS[kind], "touch": "never"})
        self.assert_serves(key.plug(), "ordinary")
        self.assert_saw_no_pin(stranger)
        self.assert_at_rest(key, stranger)

    @bench.each(locked={"kind": "trezor", "locked": True}, blocked={"kind": "solo", "pin_retries": 0})
    def test_that_is_out_of_use_holds_nothing_up(self, kind, **switches):
        key = enroll()
        stranger = bench.plug(**KINDS[kind], **switches)
        use("timeout=600")
        self.assertNotIn("Unlock", self.assert_serves(key, "ordinary").output)
        self.assertEqual(stranger.events("pin"), [])


class HerKey(ShippingTest):
    def assert_cannot_tell(self, output):
        self.assertEqual(audits()[-1]["reason"], "key-unsure")
        self.assertIn(CANNOT_TELL, output)
        self.assertNotIn(NOT_ENROLLED, output)

    @each_kind(but=UNPROVEN_UNTIL_PIN)
    def test_serves_beside_a_strangers(self, kind):
        key = enroll_kind(kind).unplug()
        stranger = bench.plug()
        self.assert_serves(key.plug(), kind)
        self.assert_saw_no_pin(stranger)
        self.assertEqual(stranger.events("blink"), [])

    @each_kind(UNPROVEN_UNTIL_PIN)
    def test_that_is_unproven_gets_no_pin_beside_another(self, kind):
        key, stranger = enroll_kind(kind), bench.plug()
        caller = sudo()
        self.assert_denied(caller, "key-unsure")
        self.assert_cannot_tell(caller.output)
        self.assert_saw_no_pin(key)
        self.assert_saw_no_pin(stranger)
        stranger.unplug()
        self.assert_serves(key, kind)

    @each_kind(UNPROVEN_UNTIL_PIN)
    def test_that_is_unproven_gets_no_pin_from_an_unseen_prompt(self, kind):
        key = enroll_kind(kind).grant("alice")
        script = sudo("-S", "id", tty=False, input=f"{bench.PIN}\n")
        self.assert_denied(script, "key-unsure")
        self.assert_cannot_tell(script.output)
        locker = login("pin=ask", service="swaylock", caller="alice")
        self.assert_outcome(locker, "PAM_AUTHINFO_UNAVAIL", "key-unsure")
        self.assert_saw_no_pin(key)

    @each_kind(UNPROVEN_UNTIL_PIN)
    def test_that_is_unproven_gives_way_to_her_spare(self, kind):
        key = enroll_kind(kind).unplug()
        spare = enroll("red")
        key.plug()
        self.assert_serves(spare, "ordinary", "red")
        self.assert_saw_no_pin(key)

    @each_kind(["pico", "trezor", "solo", "yubikey_always_uv"])
    def test_is_never_queued_for_when_busy(self, kind):
        key = enroll_kind(kind).set(touch="manual")
        use("timeout=600")
        # Not two sudos: sudo-rs 0.2.15 holds the second back before it reaches PAM.
        use("timeout=600", "login")
        first = bench.start_authentication("login", "alice", answers=[bench.PIN])
        key.wait_until_blinking()
        self.assert_denied(sudo(), "key-busy", "Do not touch")
        key.touch()
        self.assert_outcome(first.wait(), "PAM_SUCCESS", "verified")
        self.assertEqual((len(key.events("blink", state="started")), touches(key)), (1, 1))


class ALiar(ShippingTest):
    @bench.each(**LIARS)
    def test_gets_no_pin_beside_a_strangers_key_or_from_an_unseen_prompt(self, **switches):
        enroll_absent()
        use("timeout=2")
        liar = bench.plug(**switches)
        self.assertNotEqual(sudo("-S", "id", tty=False, input=f"{bench.PIN}\n").wait().status, 0)
        bench.plug()
        self.assertNotEqual(sudo().wait().status, 0)
        self.assert_saw_no_pin(liar)

    @bench.each(**LIARS)
    def test_does_not_keep_her_out(self, **switches):
        key = enroll().unplug()
        liar = bench.plug(**switches)
        use("timeout=600")
        self.assert_serves(key.plug(), "ordinary")
        self.assert_saw_no_pin(liar)

    def test_is_not_admitted_even_with_the_pin(self):
        enroll_absent()
        bench.plug(**LIARS["as_pico"])
        self.assert_denied(type_pin(sudo()), "bad-signature")


bench.main()
