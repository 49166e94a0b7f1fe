"""Real i3lock, swaylock and xsecurelock, running as the user, set up by facein enable alone."""

import bench
from bench.local import WRONG_PIN, audits, enroll, provers
from bench.lockers import I3lock, Swaylock, Xsecurelock
from bench.services import PASSWORD, ServicesTest, enable, set_wait

blind = bench.each(i3lock={"kind": I3lock}, swaylock={"kind": Swaylock})


class Lockers(ServicesTest):
    def unlock(self, locker, text, reason):
        """Locks, types the text, and expects to get in with that reason from the module."""
        bench.clear_syslog()
        locker.lock()
        locker.enter(text)
        locker.wait_until_unlocked()
        self.assertEqual([audit["reason"] for audit in audits()], [reason] if reason else [])

    @blind
    def test_text_is_the_pin_with_a_key_and_the_password_without(self, kind):
        key, locker = enroll().grant("alice"), kind()
        enable("login", "--only", "--force")
        self.unlock(locker, PASSWORD, None)
        enable(locker.name)
        set_wait(locker.name, 0)
        self.unlock(locker, PASSWORD, "skipped")
        self.assertEqual(key.get("pin_retries"), 8)
        self.unlock(locker, bench.PIN, "verified")
        key.unplug()
        self.unlock(locker, PASSWORD, "no-key")
        self.assertEqual(key.get("pin_retries"), 8)

    @blind
    def test_typed_text_never_spends_the_last_pin_tries(self, kind):
        key, locker = enroll().grant("alice"), kind()
        enable(locker.name)
        key.set(pin_retries=4)
        locker.lock()
        locker.enter(WRONG_PIN)
        bench.wait_until(lambda: bench.syslog("authentication failure"), "pam_unix to refuse")
        self.assertTrue(locker.locked)
        locker.enter(PASSWORD)
        locker.wait_until_unlocked()
        self.assertEqual([a["reason"] for a in audits()[-2:]], ["pin-wrong", "pin-reserved"])
        self.assertEqual(key.get("pin_retries"), 3)

    @blind
    def test_empty_enter_means_the_key_and_text_the_password(self, kind):
        key, locker = enroll().grant("alice"), kind()
        enable(locker.name, "--empty-enter", "--touch")
        self.unlock(locker, "", "verified")
        key.clear_events()
        self.unlock(locker, PASSWORD, "skipped")
        self.assertEqual(key.events(), [])

    @blind
    def test_key_that_reappears_after_resume(self, kind):
        key, locker = enroll().grant("alice"), kind()
        enable(locker.name, "--only", "--force")
        set_wait(locker.name, 60)
        key.unplug()
        locker.lock()
        locker.enter(bench.PIN)
        bench.wait_until(provers, "the module to look for the key")
        key.plug("alice")
        locker.wait_until_unlocked()
        self.assertEqual(audits()[-1]["reason"], "verified")

    def test_modes_that_would_not_unlock_fail_the_live_test(self):
        enroll()
        self.assert_refused("enable i3lock --empty-enter --yes", "add --touch")
        self.assert_refused("enable i3lock --only --force --yes", "permission")

    def test_xsecurelock_prompts_for_each(self):
        key, locker = enroll().grant("alice"), Xsecurelock()
        self.assertIn("XSECURELOCK_PAM_SERVICE", enable("xsecurelock").stdout)
        set_wait(locker.name, 0)
        key.clear_events()
        locker.lock()
        locker.wake()
        key.wait_for("command", name="clientPIN")
        locker.enter(bench.PIN)
        locker.wait_until_unlocked()
        self.assertEqual(audits()[-1]["reason"], "verified")

        key.unplug()
        locker.lock()
        locker.wake()
        bench.wait_until(lambda: audits()[-1]["reason"] == "no-key")
        locker.enter(PASSWORD)
        locker.wait_until_unlocked()


bench.main(packages=["x11", "wayland"])
