# labels: sanitize
"""Keys as people have them. pamdrive stands in for sudo, so that the sanitizers see these too."""

import base64
import os
import select

import bench
from bench.local import (PIN_PROMPT, REGISTRY, WRONG_PIN, LocalTest, audits, enroll, facein,
                         is_locked, login, use)

UNAVAILABLE = "PAM_AUTHINFO_UNAVAIL"


def start(settings=""):
    use(settings, "login")
    return bench.start_authentication("login")


def register_foreign(key, rp_id, fields, *options, resident=False):
    """Has stock fido2-cred make a credential, and adds its line to alice's file."""
    noise = base64.b64encode(os.urandom(32)).decode()
    command = ["fido2-cred", "-M", *options, *["-r"] * resident, key.node]
    making = bench.spawn(command, input=f"{noise}\n{rp_id}\nalice\n{noise}\n", split=True)
    if making.expect(r"Enter PIN|\n")[0] != "\n":
        making.send_line(bench.PIN)
    made = making.wait()
    handle, *pem = bench.run(["fido2-cred", "-V", *options], input=made.stdout).stdout.splitlines()
    point = base64.b64encode(base64.b64decode("".join(pem[1:-1]))[-65:]).decode()
    with open(REGISTRY, "a") as file:
        print(f"facein1 es256 {fields} rp={rp_id} handle={'*' if resident else handle} key={point}",
              file=file)
    key.clear_events()
    return key


class OneKey(LocalTest):
    @bench.each(protocol_1={"pin_protocol": 1, "ctap": "2.0"}, protocol_2={"pin_protocol": 2},
                long_handle={"handle_length": 255})
    def test_pin(self, **switches):
        key = enroll(**switches)
        attempt = login()
        self.assertEqual(attempt.code, "PAM_SUCCESS")
        self.assertEqual(attempt.prompts,
                         ['PIN of key "blue" to approve login for alice (then touch the key): '])
        self.assertEqual(len(key.events("pin")), 1)

    @bench.each(ctap_2_1={"ctap": "2.1"}, ctap_2_0={"ctap": "2.0"})
    def test_fingerprint_with_the_pin_behind_it(self, ctap):
        key = enroll(ctap=ctap, fingerprint="good")
        attempt = login()
        self.assertEqual((attempt.code, attempt.prompts), ("PAM_SUCCESS", []))
        self.assertIn("fingerprint sensor", attempt.text)
        key.set(fingerprint="bad")
        attempt = login()
        self.assertEqual((attempt.code, len(attempt.prompts)), ("PAM_SUCCESS", 1))

    def test_enrolment_cues_a_key_by_its_new_label(self):
        bench.plug(pin=None, fingerprint="good")
        self.assertIn('sensor of key "red"', facein("enroll", "alice", "--label", "red").output)

    def test_a_wrong_finger_and_no_pin(self):
        enroll(fingerprint="good", pin=None).set(fingerprint="bad")
        self.assert_outcome(login(), "PAM_AUTH_ERR", "fingerprint-wrong")

    @bench.each(u2f={"u2f_only": True}, no_pin={})
    def test_a_key_that_cannot_verify_serves_only_touch(self, **switches):
        key = enroll(pin=None, **switches)
        self.assert_outcome(login(), UNAVAILABLE, "cannot-verify")
        self.assertEqual(key.events("blink"), [])
        self.assertEqual(login("verify=touch").code, "PAM_SUCCESS")

    def test_always_uv_asks_for_the_pin_even_under_touch(self):
        enroll(always_uv=True)
        for settings in ("", "verify=touch"):
            attempt = login(settings)
            self.assertEqual((attempt.code, len(attempt.prompts)), ("PAM_SUCCESS", 1))
        self.assert_outcome(login("verify=touch pin=never"), UNAVAILABLE, "pin-needed")

    @bench.each(plain={"settings": ""}, always_uv={"settings": "verify=touch", "always_uv": True})
    def test_tries_spent_during_the_prompt_are_noticed(self, settings, **switches):
        key = enroll(**switches).set(pin_retries=6)
        attempt = start(settings)
        attempt.expect(PIN_PROMPT)
        key.set(pin_retries=3)
        self.assert_outcome(attempt.send_line(WRONG_PIN).wait(), UNAVAILABLE, "pin-reserved")
        self.assertEqual(key.events("pin"), [])

    @bench.each(
        noise_at_init={"reason": "key-fault", "garbage": "init"},
        noise_at_probe={"reason": "key-fault", "garbage": "assertion"},
        noise_at_touch={"reason": "key-fault", "garbage": "touch"},
        hung={"reason": "key-hung", "hang": "command"},
        gives_up={"reason": "no-touch", "touch": "never", "touch_timeout": 50},
    )
    def test_a_faulty_key(self, reason, **switches):
        key = enroll().set(**switches)
        self.assert_outcome(login("verify=touch timeout=2"), UNAVAILABLE, reason)
        self.assert_at_rest(key)

    def test_unplugged_while_it_blinks(self):
        key = enroll().set(touch="never")
        attempt = start("verify=touch timeout=600")
        key.wait_until_blinking()
        key.unplug()
        self.assert_outcome(attempt.wait(), UNAVAILABLE, "key-unplugged")

    def test_plugged_in_during_the_wait(self):
        key = enroll().unplug()
        attempt = start("wait=600")
        attempt.expect("Plug in your security key")
        stranger = bench.plug()
        stranger.wait_for("request")
        stranger.unplug()
        key.plug()
        self.assertEqual(attempt.answer(PIN_PROMPT, bench.PIN).wait().code, "PAM_SUCCESS")

    def test_the_wait_ends(self):
        enroll().unplug()
        attempt = login("wait=1")
        self.assert_outcome(attempt, UNAVAILABLE, "no-key")
        self.assertIn("no security key found", attempt.text)


class OverThePrompt(LocalTest):
    def setUp(self):
        self.key = enroll()
        self.attempt = start()
        self.attempt.expect(PIN_PROMPT)

    def finish(self):
        return self.attempt.send_line(bench.PIN).wait()

    def test_the_key_is_not_examined_twice(self):
        before = len(self.key.commands)
        self.assertFalse(is_locked(self.key))
        self.assertEqual(self.finish().code, "PAM_SUCCESS")
        self.assertEqual((before, len(self.key.commands)), (3, 6))

    def test_another_login_comes_between(self):
        self.assertEqual(login().code, "PAM_SUCCESS")
        self.assertEqual(self.finish().code, "PAM_SUCCESS")

    def test_reports_left_by_another_program_are_discarded(self):
        browser = os.open(self.key.node, os.O_RDWR | os.O_NOCTTY)
        os.write(browser, bytes.fromhex("00 12345678 90 0001 04").ljust(65, b"\0"))
        select.select([browser], [], [])
        os.close(browser)
        self.assertEqual(self.finish().code, "PAM_SUCCESS")
        self.assertEqual(len(self.key.events("request", up="no")), 2)

    def test_the_key_comes_back_under_another_name(self):
        node = self.key.node
        self.key.unplug()
        stranger = bench.plug()
        self.assertNotEqual(self.key.plug().node, node)
        self.assertEqual(self.finish().code, "PAM_SUCCESS")
        self.assertEqual(stranger.events("pin"), [])


class SeveralKeys(LocalTest):
    def test_every_enrolled_key_blinks_and_the_first_touch_wins(self):
        keys = [enroll("blue"), enroll("red", suite="eddsa"),
                enroll("old", pin=None, u2f_only=True)]
        stranger = bench.plug()
        for key in keys:
            key.set(touch="manual")
        attempt = start("verify=touch")
        for key in keys:
            key.wait_until_blinking()
        keys[1].touch()
        self.assertEqual((attempt.wait().code, audits()[-1]["key"]), ("PAM_SUCCESS", "red"))
        self.assertEqual(stranger.events("blink"), [])
        self.assert_at_rest(*keys[:2])

    def test_the_pin_goes_to_the_one_key_that_the_prompt_names(self):
        keys = {"blue": enroll("blue"), "red": enroll("red")}
        attempt = login(answers=[WRONG_PIN])
        self.assert_outcome(attempt, "PAM_AUTH_ERR", "pin-wrong")
        for label, key in keys.items():
            self.assertEqual(len(key.events("pin")), attempt.prompts[0].count(label))
        self.assertEqual(sum(len(key.events("pin")) for key in keys.values()), 1)

    def test_the_failure_told_is_that_of_the_key_named(self):
        keys = {"blue": enroll("blue"), "red": enroll("red")}
        attempt = start()
        label = attempt.expect(r'PIN of key "(\w+)".*\n')[1]
        keys[label].unplug()
        self.assert_outcome(attempt.send_line(bench.PIN).wait(), UNAVAILABLE, "key-unplugged")
        self.assertEqual([key.events("pin") for key in keys.values()], [[], []])

    def test_a_blocked_key_gives_way_to_the_spare(self):
        blocked, _ = enroll("blue"), enroll("red")
        blocked.set(pin_retries=0)
        self.assertEqual((login().code, audits()[-1]["key"]), ("PAM_SUCCESS", "red"))

    @bench.each(batched={"list_limit": 8}, singly={"list_limit": 0})
    def test_the_last_of_many_credentials(self, list_limit):
        for number in range(3):
            enroll(f"lost{number}", handle_length=64 + 16 * number).unplug()
        key = enroll("last", list_limit=list_limit)
        self.assertEqual((login().code, audits()[-1]["key"]), ("PAM_SUCCESS", "last"))
        self.assertEqual(len(key.events("request", up="no")), 1 if list_limit else 4)

    def test_a_key_that_only_claims_gets_the_pin_when_alone_at_a_visible_prompt(self):
        key = enroll().unplug()
        liar = bench.plug(claim_all=True)
        self.assert_outcome(login("pin=ask", service="unheard-of"), UNAVAILABLE, "key-unsure")
        stranger = bench.plug()
        self.assert_outcome(login(), UNAVAILABLE, "key-unsure")
        stranger.unplug()
        key.plug()
        self.assertEqual(login().code, "PAM_SUCCESS")
        self.assertEqual(liar.events("pin") + stranger.events("pin"), [])
        key.unplug()
        self.assert_outcome(login(), "PAM_AUTH_ERR", "bad-signature")

    @bench.each(foreign={}, liar={"claim_all": True})
    def test_a_key_swapped_in_at_the_prompt_gets_no_pin(self, **switches):
        key = enroll()
        attempt = start()
        attempt.expect(PIN_PROMPT)
        key.unplug()
        other = bench.plug(**switches)
        self.assertNotEqual(attempt.send_line(bench.PIN).wait().code, "PAM_SUCCESS")
        self.assertTrue(other.events("request"))
        self.assertEqual(other.events("pin"), [])


class OtherProgramsCredentials(LocalTest):
    def test_one_hidden_by_cred_protect(self):
        key = register_foreign(bench.plug(), "ssh:", "label=ssh verify=always", "-c3")
        attempt = login("verify=touch")
        self.assertEqual((attempt.code, len(attempt.prompts)), ("PAM_SUCCESS", 1))
        stranger = bench.plug()
        key.clear_events()
        self.assert_outcome(login(), UNAVAILABLE, "key-unsure")
        self.assertEqual(key.events("pin") + stranger.events("pin"), [])

    def test_a_hidden_one_beside_another_seats_key(self):
        register_foreign(bench.plug(), "ssh:", "label=ssh verify=always", "-c3").grant("alice")
        bench.plug()
        self.assertEqual(login(caller="alice").code, "PAM_SUCCESS")

    @bench.each(hidden={"options": ["-c3"]}, shown={"options": []})
    def test_no_guess_is_made_about_a_key_swapped_in(self, options):
        key = register_foreign(bench.plug(), "ssh:", "label=ssh verify=always", *options)
        attempt = start()
        attempt.expect(PIN_PROMPT)
        key.unplug()
        stranger = bench.plug()
        self.assert_outcome(attempt.send_line(bench.PIN).wait(), UNAVAILABLE, "key-unplugged")
        self.assertEqual(stranger.events("pin"), [])

    def test_no_guess_is_made_for_a_kind_that_is_never_hidden(self):
        key = register_foreign(bench.plug(), "pam://oldhost", "label=u2f verify=always")
        self.assertEqual(login().code, "PAM_SUCCESS")
        key.unplug()
        stranger = bench.plug()
        self.assert_outcome(login(), UNAVAILABLE, "foreign-key")
        self.assertEqual(stranger.events("pin"), [])

    def test_a_strangers_resident_one_for_the_same_rp_id_costs_it_no_try(self):
        register_foreign(bench.plug(), "pam://oldhost", "label=mine", resident=True).unplug()
        mine = REGISTRY.read_text()
        stranger = register_foreign(bench.plug(), "pam://oldhost", "label=other", resident=True)
        REGISTRY.write_text(mine)
        self.assert_outcome(login(), UNAVAILABLE, "key-unsure")
        self.assertEqual(stranger.events("pin"), [])
        self.assertEqual(facein("enroll", "alice").status, 0)

    @bench.each(shown={"fields": "", "options": []},
                hidden={"fields": "verify=always", "options": ["-c2"]})
    def test_a_resident_one_among_others(self, fields, options):
        key = bench.plug()
        register_foreign(key, "pam://oldhost", f"label=mine {fields}", *options, resident=True)
        mine = REGISTRY.read_text()
        register_foreign(key, "pam://oldhost", "label=newer", *options, resident=True)
        REGISTRY.write_text(mine)
        self.assertEqual((login().code, audits()[-1]["key"]), ("PAM_SUCCESS", "mine"))


bench.main(packages=["fido"])
