# labels: sanitize
"""Keys that hide or refuse a silent probe: the owner gets in, and a stranger loses no PIN try."""

import bench
from bench.local import PIN_PROMPT, REGISTRY, LocalTest, audits, enroll, facein, login, use
from root.keys import MODELS

UNAVAILABLE = "PAM_AUTHINFO_UNAVAIL"
CANNOT_TELL = "cannot tell whether the key is enrolled"
REFUSALS = {
    "unsupported_option": {"probe_status": 0x2B},
    "invalid_option": {"probe_status": 0x2C},
    "up_required": {"probe_status": 0x3B},
    "denied": {"probe_status": 0x27},
    "vendor_error": {"probe_status": 0xF1},
}


def enroll_beside_a_lost_key(**switches):
    """The lost key's credential comes first, and its other RP ID needs a request of its own."""
    enroll("lost").unplug()
    bench.edit(REGISTRY, "rp=pam://facein", "rp=pam://oldhost")
    return enroll().set(**switches)


class RefusesTheProbe(LocalTest):
    @bench.each(**REFUSALS)
    def test_it_signs_for_a_touch_before_it_gets_the_pin(self, **switches):
        key = enroll_beside_a_lost_key(**switches)
        stranger = bench.plug(**switches)
        self.assertEqual((login().code, audits()[-1]["key"]), ("PAM_SUCCESS", "blue"))
        self.assertEqual(login("verify=touch").prompts, [])
        self.assertEqual(audits()[-1]["result"], "success")
        key.unplug()
        self.assert_outcome(login(), UNAVAILABLE, "foreign-key")
        self.assertEqual(stranger.events("pin"), [])

    def test_with_few_tries_left_it_is_probed_again_and_still_serves(self):
        key = enroll().set(probe_status=0x2B, pin_retries=6)
        self.assertEqual((login().code, key.get("pin_retries")), ("PAM_SUCCESS", 8))

    def test_a_signature_that_does_not_fit_is_no_denial(self):
        key = enroll().set(probe_status=0x2B, wrong_key=True)
        self.assert_outcome(login(), "PAM_AUTH_ERR", "bad-signature")
        self.assertEqual(key.events("pin"), [])

    @bench.each(always_uv=MODELS["yubikey_always_uv"], liar={"claim_all": True})
    def test_it_gets_no_pin_once_another_key_has_come_at_the_prompt(self, **switches):
        key = enroll().unplug()
        stranger = bench.plug(**switches)
        use(service="login")
        attempt = bench.start_authentication("login")
        attempt.expect(PIN_PROMPT)
        key.plug()
        self.assert_outcome(attempt.send_line(bench.PIN).wait(), UNAVAILABLE, "key-unsure")
        self.assertEqual(stranger.events("pin"), [])

    def test_it_is_left_alone_beside_a_key_that_proves_itself(self):
        enroll()
        stranger = bench.plug(probe_status=0x2B)
        self.assertEqual(login().code, "PAM_SUCCESS")
        self.assertEqual(stranger.events("request", up="yes"), [])

    @bench.each(odd={"probe_status": 0x2B}, always_uv=MODELS["yubikey_always_uv"])
    def test_it_is_enrolled_once_and_never_called_unenrolled(self, **switches):
        enroll("lost").unplug()
        enroll(**switches)
        self.assertIn('already enrolled for alice as "blue"', facein("enroll", "alice").output)
        status = bench.run("facein status", env={"SUDO_USER": "alice"}).stdout
        self.assertIn(CANNOT_TELL, status)
        self.assertNotIn("not enrolled", status)

    @bench.each(pin_required={"probe_status": 0x36}, uv_blocked={"probe_status": 0x3C})
    def test_one_that_wants_its_pin_first_must_be_alone_at_a_visible_prompt(self, **switches):
        key = enroll_beside_a_lost_key(**switches)
        self.assert_outcome(login("pin=ask", service="unheard-of"), UNAVAILABLE, "key-unsure")
        stranger = bench.plug()
        self.assertIn(CANNOT_TELL, login().text)
        self.assertEqual(key.events("pin") + stranger.events("pin"), [])
        stranger.unplug()
        attempt = login()
        self.assertEqual(attempt.code, "PAM_SUCCESS")
        self.assertIn("PIN of your security key", attempt.prompts[0])

    def test_the_next_route_is_still_tried(self):
        enroll().set(probe_status=0x36)
        bench.plug()
        self.assertIn("FACEIN-C:", login("routes=local,paste", answers=[""]).output)

    @bench.each(invalid_credential={"probe_status": 0x22}, too_long={"probe_status": 0x15})
    def test_an_objection_to_the_handle_is_a_no(self, **switches):
        enroll().unplug()
        stranger = bench.plug(**switches)
        self.assert_outcome(login(), UNAVAILABLE, "foreign-key")
        self.assertEqual(stranger.events("request", up="yes"), [])


class AnswersOddly(LocalTest):
    @bench.each(omits_the_id={"omit_id": "always"},
                blinks={"foreign_handle": "blinks_at_probe", "list_limit": 0},
                short_messages={"message_limit": 400}, short_ids={"id_limit": 64},
                short_lists={"list_limit": 2, "hides_limits": True})
    def test_the_last_of_several_credentials_takes_one_touch(self, **switches):
        for number, length in enumerate((255, 255, 64)):
            enroll(f"lost{number}", handle_length=length).unplug()
        key = enroll().set(touch_delay=300, **switches)
        self.assertEqual((login().code, audits()[-1]["key"]), ("PAM_SUCCESS", "blue"))
        self.assertEqual(len(key.events("blink", state="touched")), 1)
        self.assert_at_rest(key)

    def test_one_that_hides_every_credential_is_not_enrolled(self):
        bench.plug(cred_protect=3)
        self.assertIn("hides every credential", facein("enroll", "alice").output)
        self.assertFalse(REGISTRY.exists())

    def test_a_refusal_on_one_key_stops_the_others(self):
        other = enroll("red").set(touch="never")
        enroll(**MODELS["ledger"]).set(touch="reject", touch_delay=200)
        self.assert_outcome(login("verify=touch timeout=600"), UNAVAILABLE, "key-refused")
        self.assert_at_rest(other)

    @bench.each(locked={"locked": True}, claimant={"claim_all": True})
    def test_a_bystanders_refusal_does_not(self, **switches):
        enroll().set(touch_delay=500)
        bench.plug(**MODELS["trezor"], touch="reject", touch_delay=50, **switches)
        self.assertEqual(login("verify=touch").code, "PAM_SUCCESS")


class SetUp(LocalTest):
    @bench.each(always_uv=MODELS["yubikey_always_uv"], pico=MODELS["pico"])
    def test_a_key_that_cannot_tell_is_tested_and_enrolled_once(self, **switches):
        key = bench.plug(**switches)
        for _ in range(2):
            run = bench.spawn(["facein", "setup", "alice"])
            while (seen := run.expect(f'({PIN_PROMPT})|Key "main" works|Try again'))[1]:
                run.send_line(bench.PIN)
            self.assertIn("works", seen[0])
            run.kill().wait()
            key.unplug().plug()
        self.assertEqual(REGISTRY.read_text().count("facein1 "), 1)


bench.main()
