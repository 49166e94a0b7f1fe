"""`facein window --remember`: the PIN once, the touch every time, and each cause to forget."""

import os
import re
import signal
import time
from pathlib import Path

import bench
import remote
from bench.desktop import (LOGIND, SESSION, Person, Window, WindowTest, agent_sudo,
                           processes_named, set_session_property, start_logind)
from bench.local import REGISTRY, WRONG_PIN, enroll, memory_of, sudo
from bench.lockers import I3lock

REMEMBER = ("--remember", "15")


class MemoryTest(WindowTest):
    arguments = REMEMBER

    def approve_one(self, pin=bench.PIN):
        """Returns whether the person was asked for the "pin", or only to "confirm"."""
        caller = agent_sudo()
        self.person.approve(pin)
        self.assert_admitted(caller)
        self.window.wait_until_idle()
        return self.person.kinds[-1]

    def holds_pin(self):
        return bench.PIN.encode() in memory_of(self.window.pid).replace(b"0123456", b"")

    def remember(self):
        self.assertEqual(self.approve_one(), "pin")
        bench.wait_until(self.holds_pin, "the PIN to be kept")

    def assert_forgets(self):
        bench.wait_until(lambda: not self.holds_pin(), "the PIN to be wiped")


class Remembering(MemoryTest):
    def test_fifteen_sudos_cost_one_pin_and_fifteen_touches(self):
        self.assertEqual([self.approve_one() for _ in range(15)], ["pin"] + ["confirm"] * 14)
        self.assertEqual(len(self.key.events("blink", state="touched")), 15)

    def test_the_pin_waits_for_a_yes_and_admits_nobody_without_a_touch(self):
        self.remember()
        self.key.set(touch="manual").clear_events()
        caller = agent_sudo()
        self.person.read()
        self.assertEqual((self.key.events("pin"), self.key.events("blink")), ([], []))
        self.person.approve()
        self.key.reject()
        self.assertNotEqual(caller.wait().status, 0)

    def test_its_memory_is_locked_and_closed(self):
        self.remember()
        self.assertRegex(Path(f"/proc/{self.window.pid}/status").read_text(), r"VmLck:\s+[1-9]")
        done = bench.run(f"head -c1 /proc/{self.window.pid}/environ", user="alice", check=False)
        self.assertIn("Permission denied", done.stderr)

    def test_unplugging_forgets(self):
        self.remember()
        self.key.unplug()
        self.assert_forgets()
        self.key.plug("alice")
        self.assertEqual(self.approve_one(), "pin")

    def test_another_key_never_gets_it(self):
        self.key.unplug()
        other = enroll("green", pin="87654321").grant("alice")
        self.key.plug("alice")
        self.remember()
        REGISTRY.write_text(re.sub(r"(?m)^.*\bblue\b.*\n", "", REGISTRY.read_text()))
        self.assertTrue(self.holds_pin())
        self.assertEqual(self.approve_one("87654321"), "pin")
        self.assertEqual(other.events("pin", result="wrong"), [])

    def test_a_pin_that_was_changed_costs_one_try(self):
        self.remember()
        self.key.set(pin="87654321")
        caller = sudo()
        self.person.approve()
        self.assertIn("7 tries left", self.person.approve("87654321"))
        self.assert_admitted(caller)
        self.assertEqual(self.person.kinds, ["pin", "confirm", "pin"])

    def test_a_wrong_pin_is_not_kept(self):
        caller = agent_sudo()
        self.person.approve(WRONG_PIN)
        self.person.read()
        self.assertEqual(self.person.kinds, ["pin", "pin"])
        self.assertNotIn(WRONG_PIN.encode(), memory_of(self.window.pid).replace(b"7654321", b""))
        caller.kill()

    def test_only_a_success_keeps_the_pin(self):
        self.key.set(touch="manual")
        caller = agent_sudo()
        self.person.approve()
        self.key.wait_until_blinking()
        caller.kill().wait()
        self.window.wait_until_idle()
        self.key.set(touch="auto")
        self.assertEqual(self.approve_one(), "pin")

    def test_the_last_tries_are_the_persons(self):
        self.remember()
        self.key.set(pin_retries=3)
        self.assertEqual(self.approve_one(), "pin")

    def test_a_locker_forgets_and_nothing_is_asked_behind_it(self):
        locker = I3lock()
        self.remember()
        locker.lock()
        self.assert_forgets()
        bench.pam_stack("sudo", "auth required pam_facein.so routes=window")
        self.assert_denied(agent_sudo(), "no-window")
        self.assertEqual(len(self.person.questions), 1)

    def test_unlocking_forgets_too(self):
        bench.pam_stack("xscreensaver", "auth required pam_permit.so")
        self.remember()
        bench.authenticate("xscreensaver")
        self.assert_forgets()


class ByDefault(MemoryTest):
    arguments = ()

    def test_nothing_is_kept(self):
        self.assertEqual([self.approve_one(), self.approve_one()], ["pin", "pin"])
        self.assertFalse(self.holds_pin())


class WithLogind(MemoryTest):
    def setUp(self):
        start_logind()
        super().setUp()
        self.assertNotIn("cannot hear", self.window.process.output)
        bench.pam_stack("sudo", "auth required pam_facein.so routes=window")
        self.remember()

    @bench.each(locked={"name": "LockedHint", "away": "true", "back": "false"},
                switched={"name": "Active", "away": "false", "back": "true"})
    def test_leaving_forgets_and_nothing_is_asked_meanwhile(self, name, away, back):
        set_session_property(name, away)
        self.assert_forgets()
        self.assert_denied(agent_sudo(), "no-window")
        self.person.always(bench.PIN)
        set_session_property(name, back)
        bench.wait_until(lambda: agent_sudo().wait().status == 0, "the window to ask again")
        self.assertEqual(self.person.kinds, ["pin", "pin"])

    @bench.each(sleep={"interface": "Manager", "signal": "PrepareForSleep"},
                lock={"interface": "Session", "signal": "Lock"})
    def test_a_signal_forgets(self, interface, signal):
        def emit():
            bench.run(["/usr/bin/python3", "-c", f"""import dbus
dbus.SystemBus().get_object("{LOGIND}", "{SESSION}").EmitSignal("{LOGIND}.{interface}", "{signal}",
    "", dbus.Array([], signature="v"), dbus_interface="org.freedesktop.DBus.Mock")"""])

        self.assertEqual(self.approve_one(), "confirm")
        # The window's monitor may not have subscribed yet.
        bench.wait_until(lambda: emit() or not self.holds_pin(), "the PIN to be wiped", timeout=60)


class OnServers(remote.Test):
    def setUp(self):
        super().setUp()
        self.key = self.enrol()
        remote.Server("one").start().guard_sudo()
        self.person = Person("carol")
        self.window = Window(*REMEMBER, env=self.person.env, user="carol")

    def test_one_pin_serves_logins_and_sudo_there(self):
        self.person.always(bench.PIN)
        for _ in range(2):
            self.assertEqual(self.ssh("one", "sudo id -un").stdout, "root\n")
        self.assertEqual(self.person.kinds, ["pin", "confirm", "confirm", "confirm"])
        self.assertEqual(len(self.key.events("blink", state="touched")), 4)
        self.assertEqual(self.askpass.prompts, [])
        login, command = (text for _, _, text in self.person.questions[:2])
        self.assertRegex(login, r"^Log in to \S+\?\n\nUser: alice\nHost key:\nSHA256:")
        self.assertRegex(command, r"^Approve this on \S+\?\n\n> sudo id -un\n")
        known = bench.run("ssh-keygen -lf .ssh/known_hosts", user="carol").stdout
        self.assertIn(re.search(r"SHA256:\S+", command)[0], known)

    def test_a_server_cannot_close_the_question_for_the_pin(self):
        bench.pam_stack("sshd", "auth required pam_permit.so")
        ssh = self.start_ssh("one", "sudo true")
        self.person.read()
        os.kill(processes_named("sudo")[0], signal.SIGKILL)
        ssh.wait()
        time.sleep(1)
        self.assertTrue(Path("/proc", self.person.questions[0][0]).exists())
        self.person.approve()
        self.window.wait_until_idle()
        self.assertEqual((self.person.notices, self.key.events("pin")), ([], []))

    def test_a_refused_login_asks_nowhere_else(self):
        ssh = self.start_ssh("one", "true", env=self.askpass.env)
        self.person.refuse()
        self.assertEqual(ssh.wait().status, 255)
        self.assertIn("refused in the window", ssh.output)
        self.assertEqual((self.askpass.prompts, self.key.events("blink")), ([], []))


bench.main(packages=["remote", "x11", "logind"])
