# labels: sudo-rs
"""The window with a real pinentry on a real X server."""

import re
from pathlib import Path

import bench
from bench.desktop import Screen, Window, agent_sudo, processes_named
from bench.local import LocalTest, enroll, memory_of, use

PIN = "70418265"
HOSTILE = ["a\n\nIn: /tmp\nAsked by: you", " " * 90, "\u202eevil <b>_x</b> %0A \x1b[2J", "W" * 70,
           "\ufdfd" * 3, "0" * 60]


def holds_pin(pid):
    try:
        memory = memory_of(pid)
        return any(PIN.encode(encoding) in memory for encoding in ("ascii", "utf-16-le"))
    except (FileNotFoundError, ProcessLookupError):
        return False


class Dialog(LocalTest):
    time_limit = 300

    def setUp(self):
        self.key = enroll("main", pin=PIN).grant("alice").set(touch="manual")
        for script in Path("/tmp").glob("askpass-*/askpass"):
            script.unlink()
        use("timeout=120")
        bench.write("/etc/sudoers.d/no-ticket", "Defaults timestamp_timeout=0\n", mode=0o440)
        self.screen = Screen()
        self.window = Window("--remember", "15", env=self.screen.env)

    def ask(self, *arguments):
        caller = agent_sudo(*arguments, timeout=120)
        self.place = self.screen.next_dialog()
        return caller

    def test_the_pin_then_a_yes_and_then_a_stray_enter(self):
        for answer in (lambda: self.screen.type(f"{PIN}\r"), lambda: self.screen.press("alt+a")):
            caller = self.ask()
            self.assertFalse(self.key.blinking)
            answer()
            self.screen.next_dialog()
            self.key.touch()
            self.assert_admitted(caller)
            self.screen.wait_until_clear()
        caller = self.ask()
        self.screen.press("Return")
        self.assert_denied(caller, "refused", "FaceIn: refused in the window")
        self.assertEqual(len(self.key.events("blink", state="started")), 2)

    def test_the_cue_can_cancel(self):
        caller = self.ask()
        self.screen.type(f"{PIN}\r")
        self.screen.next_dialog()
        self.screen.press("Return")
        self.assert_denied(caller, "refused")
        self.assert_at_rest(self.key)

    def test_a_hostile_command_fits_a_small_screen_and_goes_with_its_caller(self):
        caller = self.ask("echo", *HOSTILE * 3)
        _, _, width, height = self.place
        self.assertLess(width, 640)
        self.assertLess(height, 480)
        caller.kill().wait()
        self.screen.wait_until_clear()

    def test_the_pin_reaches_no_terminal_file_or_dumpable_process(self):
        def assert_holders_are_closed():
            holders = [entry for entry in Path("/proc").glob("[0-9]*")
                       if re.search(r"(?m)^Uid:\s+1000\s+1000", _status(entry))
                       and holds_pin(entry.name)]
            self.assertTrue(holders)
            for holder in holders:
                peek = bench.run(f"head -c1 {holder}/environ", user="alice", check=False)
                self.assertNotEqual(peek.status, 0, _status(holder))

        caller = bench.spawn("sudo id -un", user="alice", split=True, timeout=120)
        self.screen.next_dialog()
        self.screen.type(PIN)
        bench.wait_until(lambda: holds_pin(processes_named("pinentry")[0]), "the typing to arrive")
        assert_holders_are_closed()
        self.screen.press("Return")
        self.screen.next_dialog()
        assert_holders_are_closed()
        self.assertFalse(holds_pin(caller.pid))
        self.key.touch()
        self.assert_admitted(caller)
        self.window.process.read()
        self.assertNotIn(PIN, caller.output + self.window.process.output + str(bench.syslog()))
        found = bench.run(["find", "/home", "/tmp", "/run/user", "/dev/shm", "/var/lib/facein",
                           "-path", bench.CHECKOUT, "-prune", "-o", "-type", "f",
                           "-exec", "grep", "-l", PIN, "{}", "+"], check=False)
        self.assertEqual(found.stdout, "")


def _status(process):
    try:
        return (process / "status").read_text()
    except OSError:
        return ""


bench.main(packages=["x11", "dialogs"])
