# labels: sanitize
"""The root, the harness and pamdrive do what other tests rely on."""

import os
import signal
import socket
from pathlib import Path

import bench

PASSWORD = bench.PASSWORDS["alice"]


class Root(bench.Test):
    @bench.each(first={}, second={})
    def test_starts_fresh(self):
        for path in ("/etc/left-behind", "/usr/left-behind", "/var/left-behind"):
            self.assertFalse(os.path.exists(path))
            bench.write(path, "")
        self.assertEqual(bench.syslog(), [])

    def test_has_loopback_only(self):
        self.assertIn("lo", dict(socket.if_nameindex()).values())
        self.assertEqual(Path("/proc/net/route").read_text().splitlines()[1:], [])
        with socket.create_server(("127.0.0.1", 22)) as server:
            socket.create_connection(server.getsockname()).close()

    def test_sudo_takes_the_password_and_logs(self):
        sudo = bench.spawn("sudo id -u", user="bob", split=True)
        sudo.expect("password for bob: ")
        self.assertFalse(sudo.echoes)
        sudo.send_line(bench.PASSWORDS["bob"]).wait()
        self.assertEqual((sudo.status, sudo.stdout, sudo.stderr), (0, "0\n", ""))
        self.assertRegex(bench.syslog("COMMAND")[0], r"^notice sudo: +bob : TTY=pts/\d")

    def test_device_is_roots_until_granted(self):
        key = bench.plug()
        write_access = ["test", "-w", key.node]
        self.assertEqual(bench.run(write_access, user="alice", check=False).status, 1)
        key.grant("alice")
        bench.run(write_access, user="alice")
        descriptor = "/sys/class/hidraw/hidraw0/device/report_descriptor"
        self.assertIn("06 d0 f1", bench.run(["od", "-tx1", descriptor], user="bob").stdout)

    def test_keys_can_be_hidden_from_a_process(self):
        bench.plug()
        look = "echo ready; read _; tty; ls /dev /sys/class/hidraw"
        hidden = bench.spawn(["sh", "-c", look], user="alice", hide_keys=True)
        hidden.expect("ready")
        bench.plug()
        self.assertIn("/dev/pts/", hidden.send_line().wait().output)
        self.assertNotRegex(hidden.output, r"hidraw\d")
        self.assertEqual(bench.run("ls /sys/class/hidraw").stdout, "hidraw0\nhidraw1\n")

    def test_key_command(self):
        self.assertEqual(bench.run("key plug blue counter=7").stdout, "/dev/hidraw0\n")
        self.assertEqual(bench.Key("blue").get("counter"), 7)
        self.assertEqual(bench.run("key hide ls /sys/class/hidraw").stdout, "")
        bench.run("key unplug blue")
        self.assertRegex(bench.run("key events blue").stdout, r"^\d+ plugged\n\d+ unplugged\n$")


class Programs(bench.Test):
    def test_streams_stay_apart(self):
        script = "cat; echo err >&2; echo tty >/dev/tty; exit 3"
        shell = bench.run(["sh", "-c", script], tty=True, split=True, input="in\n", check=False)
        self.assertEqual((shell.stdout, shell.stderr, shell.terminal), ("in\n", "err\n", "tty\n"))
        self.assertEqual(shell.status, 3)

    def test_ctrl_c_interrupts(self):
        self.assertEqual(bench.spawn("sleep 60").ctrl_c().wait().status, -signal.SIGINT)

    def test_failures_are_raised(self):
        with self.assertRaisesRegex(AssertionError, "status 1"):
            bench.run("false")
        with self.assertRaisesRegex(AssertionError, "timed out"):
            bench.run("sleep 60", timeout=0.05)
        with self.assertRaisesRegex(AssertionError, "ended before"):
            bench.spawn("true").expect("never")


class Pamdrive(bench.Test):
    def setUp(self):
        bench.pam_stack("demo", "auth required pam_unix.so")

    @bench.each(root={}, unprivileged={"caller": "alice"}, setuid={"caller": "bob", "setuid": True})
    def test_reports_the_prompt_and_the_code(self, **caller):
        attempt = bench.authenticate("demo", answers=[PASSWORD], setcred=True, **caller)
        self.assertEqual(attempt.messages, [("echo_off", "Password: ")])
        self.assertEqual((attempt.code, attempt.setcred_code), ("PAM_SUCCESS", "PAM_SUCCESS"))

    def test_repeats_on_one_handle_through_failed_conversations(self):
        answers = ["wrong", bench.NULL, bench.NO_REPLIES, bench.FAIL, PASSWORD]
        attempt = bench.authenticate("demo", answers=answers, repeat=5)
        self.assertEqual([code == "PAM_SUCCESS" for code in attempt.codes], [False] * 4 + [True])
        self.assertEqual(attempt.codes[0], "PAM_AUTH_ERR")

    def test_waits_for_an_unscripted_answer(self):
        attempt = bench.start_authentication("demo")
        self.assertEqual(attempt.answer("Password", PASSWORD).wait().code, "PAM_SUCCESS")

    def test_passes_items_and_flags(self):
        bench.pam_stack("demo", "auth optional pam_echo.so %H %U %t", "auth required pam_permit.so")
        items = {"rhost": "far\n\\é", "ruser": "bob", "pam_tty": "ssh"}
        self.assertEqual(bench.authenticate("demo", **items).text, "far\n\\é bob ssh")
        self.assertEqual(bench.authenticate("demo", silent=True, **items).messages, [])


bench.main()
