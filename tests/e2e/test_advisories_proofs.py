# labels: sanitize
"""Published faults of other modules, in what they accept as an answer."""

import bench
import stand_in
from bench.local import REGISTRY, USERS, LocalTest, audits, enroll, login
from stand_in import AT, ED, UP, UV

UNAVAILABLE = "PAM_AUTHINFO_UNAVAIL"


class WithKey(LocalTest):
    def test_cve_2021_31924_an_unanswered_pin_prompt(self):
        key = enroll()
        for reply in (bench.NULL, bench.NO_REPLIES, bench.FAIL):
            self.assert_outcome(login(answers=[reply]), "PAM_CONV_ERR", "conversation-failed")
        self.assert_outcome(login(answers=[""]), UNAVAILABLE, "skipped")
        self.assertEqual(key.events("pin") + key.events("blink"), [])
        key.set(omit_uv=True)
        self.assert_outcome(login(), "PAM_AUTH_ERR", "no-verification")

    def test_cve_2024_45678_a_clone(self):
        key = enroll()
        clone = key.clone()
        self.assertEqual(login().code, "PAM_SUCCESS")
        key.unplug()
        clone.plug()
        self.assert_outcome(login(), "PAM_AUTH_ERR", "counter-rollback")
        self.assertEqual(audits()[-1]["level"], "alert")
        clone.unplug()
        enroll("no counter", zero_counter=True)
        self.assertEqual([login().code, login().code], ["PAM_SUCCESS"] * 2)


class WithStandIn(LocalTest):
    def setUp(self):
        bench.write(REGISTRY, stand_in.credential_line())

    @bench.each(
        touch={"settings": "verify=touch", "fields": "", "needed": UP},
        required={"settings": "", "fields": "", "needed": UP | UV},
        always={"settings": "verify=touch", "fields": "verify=always", "needed": UP | UV},
    )
    def test_cve_2026_39831_flags_and_policies(self, settings, fields, needed):
        REGISTRY.write_text(stand_in.credential_line(fields))
        for flags in (0, UP, UV, UP | UV, UP | UV | AT, UP | UV | ED):
            stand_in.install(f"call.prove(flags={flags})")
            admits = flags & needed == needed and not flags & (AT | ED)
            expected = "PAM_SUCCESS" if admits else "PAM_AUTH_ERR"
            self.assertEqual(login(settings).code, expected, flags)

    def test_cve_2026_6245_replies_of_any_shape(self):
        valid = "event(PROOF, proof(call.challenge))"
        for behaviour in (
            "pass",
            "call.send(b'')",
            f"packet = {valid}; call.send(packet[:40], packet[40:])",
            f"call.send({valid} + b'x')",
            "call.send(event(PROOF, proof(call.challenge) + '\\0'))",
            "call.send(event(PROOF, 'A' * 60000))",
            "while True: call.send(event(TOUCH))",
            "call.send(event(99))",
            # The numbers of "verified" and "unenrolled", which only the module may conclude.
            "call.send(event(ERROR, reason=64))",
            "call.send(event(ERROR, reason=69))",
        ):
            stand_in.install(behaviour)
            self.assert_outcome(login("unenrolled=ignore"), "PAM_SYSTEM_ERR", "prover-fault")
        for text in ("''", "'A' * 600", "proof(call.challenge)[:-1]"):
            stand_in.install(f"call.send(event(PROOF, {text}))")
            self.assert_outcome(login(), "PAM_AUTH_ERR", "malformed")

    def test_a_prover_gets_one_pin_prompt_and_only_where_allowed(self):
        stand_in.install("while True: call.send(event(NEED_PIN)); call.channel.recv(99)")
        for settings, prompts in (("", 1), ("pin=never", 0)):
            attempt = login(settings)
            self.assertEqual((attempt.code, len(attempt.prompts)), ("PAM_SYSTEM_ERR", prompts))

    def test_cve_2025_49825_a_proof_fits_one_challenge(self):
        """Each keeps the live nonce and changes one other thing, but for the last."""
        for change in (
            "c.replace(b'alice', b'carol')",
            "c.replace(b'login', b'vlock')",
            "c.replace(b'testhost', b'evilhost')",
            "c[:1] + b'\\2' + c[2:]",  # purpose
            "c[:2] + b'\\4' + c[3:]",  # route
            "c[:3] + b'\\0' + c[4:]",  # policy
            "c[:4] + bytes(32) + c[36:]",
        ):
            stand_in.install(f"c = call.challenge; call.prove({change})")
            self.assert_outcome(login(), "PAM_AUTH_ERR", "bad-proof")
        stand_in.install("call.prove(binding=bytes(32))")
        self.assert_outcome(login(), "PAM_AUTH_ERR", "wrong-host")
        stand_in.install("call.prove()")
        self.assertEqual(login().code, "PAM_SUCCESS")

    def test_cve_2020_27780_unknown_and_odd_names(self):
        stand_in.install("call.prove()")
        bench.write(USERS / "ghost", stand_in.credential_line())
        odd = ["../users/alice", "./alice", "alice/", "alice,bob", "..", ".lock"]
        with open("/etc/passwd", "a") as passwd:
            passwd.writelines(f"{name}:x:1001:1001::/:/bin/sh\n" for name in odd)
        for name in ("ghost", "", "alice:x", "alice\n", "bob\nalice", "a" * 5000, *odd):
            attempt = login("unenrolled=ignore", user=name)
            self.assert_outcome(attempt, "PAM_USER_UNKNOWN", "unknown-user")
        self.assertEqual(login().code, "PAM_SUCCESS")


bench.main()
