# labels: sanitize sudo-rs
"""Real sudo admits for the PIN and a touch, and for nothing less."""

import re
import shutil
from pathlib import Path

import bench
import stand_in
from bench.local import (PIN_PROMPT, REGISTRY, STATE, USERS, LocalTest, enroll, facein, sudo, use)


def sudo_with_pin(**options):
    return sudo(**options).answer(PIN_PROMPT, bench.PIN)


class Sudo(LocalTest):
    def setUp(self):
        self.key = enroll()
        use()

    def test_the_pin_and_a_touch_admit_only_the_enrolled_user(self):
        self.key.set(touch="manual")
        alice = sudo_with_pin()
        alice.expect("Touch")
        self.assertTrue(alice.running)
        self.key.touch()
        self.assert_admitted(alice, "blue")
        self.assert_denied(sudo(user="bob"), "unenrolled")
        self.assert_at_rest(self.key)

    def test_a_recorded_proof_is_no_use(self):
        # With no counter, only the nonce can stop it.
        self.key.set(zero_counter=True)
        stand_in.install("call.record()")
        self.assert_admitted(sudo_with_pin())
        stand_in.install("call.send(recorded()[-1])")
        self.assert_denied(sudo(), "bad-proof")

    def test_a_wrong_key(self):
        self.key.set(wrong_key=True)
        self.assert_denied(sudo_with_pin(), "bad-signature")
        stand_in.install("call.prove()")
        self.assert_denied(sudo(), "unknown-key")

    @bench.each(
        touch={"reason": "bad-signature", "omit_up": True},
        verification={"reason": "no-verification", "omit_uv": True},
        attested={"reason": "bad-flags", "set_at": True},
    )
    def test_a_key_with_wrong_flags(self, reason, **switches):
        caller = sudo()
        caller.expect(PIN_PROMPT)
        self.key.set(**switches)
        self.assert_denied(caller.send_line(bench.PIN), reason)

    def test_a_valid_proof_of_no_touch_or_no_verification(self):
        REGISTRY.write_text(stand_in.credential_line())
        stand_in.install("call.prove(flags=UV)")
        self.assert_denied(sudo(), "no-presence")
        stand_in.install("call.prove(flags=UP)")
        self.assert_denied(sudo(), "no-verification")
        stand_in.install("call.prove(flags=UP | UV)")
        self.assert_admitted(sudo())

    def test_a_counter_that_goes_back(self):
        self.key.set(counter=1000)
        self.assert_admitted(sudo_with_pin())
        (state,) = STATE.glob("[0-9a-f]*")
        stored = state.read_text()
        self.key.set(counter=500)
        self.assert_denied(sudo_with_pin(), "counter-rollback", "may have been cloned")
        self.assertEqual(state.read_text(), stored)

    def test_a_revoked_key_even_with_its_line_restored(self):
        line = REGISTRY.read_text()
        self.assertEqual(facein("revoke", "alice", "blue").status, 0)
        self.assert_denied(sudo(), "unenrolled")
        REGISTRY.write_text(line)
        self.assert_denied(sudo(), "revoked", "has been revoked")

    def test_an_expired_credential(self):
        line = re.sub(r"added=\S+", "expires={}", REGISTRY.read_text())
        REGISTRY.write_text(line.format("2020-01-01"))
        self.assert_denied(sudo(), "expired", "has expired")
        REGISTRY.write_text(line.format("2999-01-01"))
        self.assert_admitted(sudo_with_pin())

    def test_a_registry_that_a_user_can_write(self):
        # sudo-rs may refuse to run at all under such an /etc.
        for path in (REGISTRY, USERS, USERS.parent, *([] if bench.SUDO_RS else [Path("/etc")])):
            mode = path.stat().st_mode
            # The configuration's directory is checked first, and /etc holds that too.
            reason = "bad-setting" if path.name == "etc" else "file-unsafe"
            shutil.chown(path, "alice")
            self.assert_denied(sudo(), reason, f"{path} does not belong to root")
            shutil.chown(path, "root")
            path.chmod(mode | 0o020)
            self.assert_denied(sudo(), reason, f"{path} is writable by others")
            path.chmod(mode)
        self.assertEqual(self.key.events(), [])
        self.assert_admitted(sudo_with_pin())


bench.main(plain_module=True)
