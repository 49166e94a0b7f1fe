# labels: sudo-rs
"""enable runs the real program over the planned files, and leaves the machine as it was."""

import json
import os
from pathlib import Path

import bench
from bench.local import PIN_PROMPT, audits, facein, provers, sudo
from bench.services import (
    COMMON_AUTH, PAM_D, PASSWORD, ServicesTest, enable, enroll_with_backup, snapshot, succeed,
    write_stack,
)

LAST = "/etc/sudoers.d/zzz"
ONLY = "enable sudo --only --yes"
DOAS_ONLY = "enable doas --only --yes"
NO_NAMESPACES = "setpriv --bounding-set=-sys_admin facein "


def sudoers(text, path=LAST):
    bench.write(path, f"{text}\n", mode=0o440)


def doas_conf(text):
    bench.write("/etc/doas.conf", f"{text}\n", mode=0o400)


def findings():
    return {found["id"]: found for found in json.loads(facein("doctor", "--json").stdout)["findings"]}


def with_faillock(options=""):
    write_stack("common-auth",
                f"auth required pam_faillock.so preauth deny=1 {options}",
                "auth [success=1 default=ignore] pam_unix.so nodelay",
                f"auth [default=die] pam_faillock.so authfail deny=1 {options}",
                f"auth required pam_faillock.so authsucc deny=1 {options}")


def changed_since(mark):
    """Every file of the machine's that is newer than the mark, but for the bench's and counters."""
    found = bench.run(["find", "/etc", "/run", "/home", "/root", "/tmp", "/srv", "/var/log",
                       "/var/lib/sudo", "-xdev", "-cnewer", mark], check=False).stdout.split()
    return [path for path in found if not path.startswith(str(bench.TOOLS.parent))]


def staged_processes():
    """Those that live in another mount namespace than ours."""
    own, found = os.readlink("/proc/self/ns/mnt"), []
    for link in Path("/proc").glob("[0-9]*/ns/mnt"):
        try:
            if os.readlink(link) != own:
                found.append(link)
        except OSError:
            pass
    return found


class Machine(ServicesTest):
    def setUp(self):
        super().setUp()
        bench.run("gpasswd -d bob sudo")
        self.key = enroll_with_backup()

    def hide_from_the_reader(self, text):
        """sudo reads one file, and tells FaceIn of another, so only running it can show the line."""
        sudoers(f"{Path('/etc/sudoers').read_text()}\n{text}", "/etc/sudoers.real")
        bench.write("/etc/sudo.conf", "Plugin sudoers_audit sudoers.so sudoers_file=/etc/sudoers.real\n"
                    "Plugin sudoers_policy sudoers.so sudoers_file=/etc/sudoers.real\n")
        os.rename("/usr/bin/sudo", "/usr/lib/real-sudo")
        bench.write("/usr/bin/sudo", '#!/bin/sh\n[ "$1" = -V ] || exec /usr/lib/real-sudo "$@"\n'
                    "echo 'Sudoers path: /etc/sudoers'\n", mode=0o755)


class Sudo(Machine):
    def test_through_sudo_on_a_terminal_at_one_pin_and_one_touch(self):
        with_faillock("dir=/srv/tallies")
        self.key.set(touch_delay=1500)
        command = bench.spawn(f"sudo facein {ONLY}", user="alice")
        command.answer(bench.PASSWORD_PROMPT, PASSWORD).answer(PIN_PROMPT, bench.PIN)
        self.assertEqual(command.wait().status, 0, command)
        self.assertIn("The real sudo admitted with the key, and not without it", command.output)
        self.assertNotIn(bench.PIN, command.output)
        self.assertEqual((command.output.count("PIN of"), len(self.key.events("blink", state="started"))), (1, 1))
        self.assertEqual([(a["service"], a["reason"]) for a in audits()], [("sudo", "verified")])

    def test_nothing_is_left_after_a_failure_or_a_kill(self):
        with_faillock()
        wrong = bench.askpass("654321")
        # This machine's own logs would show through the root, and they may change at any time.
        bench.run("mount -t tmpfs -o mode=755 logs /var/log")
        before, mark = snapshot(), bench.write("/mnt/mark", "")
        self.assertIn("wrong PIN", bench.run(f"facein {ONLY}", env=wrong, check=False).stderr)
        self.assertEqual(self.key.get("pin_retries"), 7)
        self.key.set(touch_delay=60_000)
        for at_touch in (False, True):
            command = bench.spawn(f"facein {ONLY}")
            command.expect(PIN_PROMPT)
            self.assertTrue(staged_processes())
            if at_touch:
                command.send_line(bench.PIN)
                bench.wait_until(lambda: self.key.blinking, "the key to blink")
            command.kill().wait()
            bench.wait_until(lambda: not (staged_processes() or provers()), "the stage to empty")
        self.assertEqual((snapshot(), changed_since(mark)), (before, []))

    @bench.only_under("sudo")
    def test_what_only_the_program_can_show(self):
        write_stack("lax", "auth required pam_unix.so nullok nodelay", "@include common-account",
                    "@include common-session")
        self.hide_from_the_reader("@include /etc/hidden")
        for text, saying, touches in (
            ("Defaults rootpw", "for the key of root, who has none", 0),
            ("Defaults pam_service=lax", "sudo admitted alice with the password", 0),
            ("Defaults pam_login_service=lax", "sudo -i admitted alice with the password", 0),
            ("Defaults !authenticate", "admitted alice with no key or password", 0),
            ("Defaults passwd_tries=0", "never asked alice for a key", 0),
            ("Defaults timestamp_timeout=30", "a second run needed no key", 1),
        ):
            sudoers(text, "/etc/hidden")
            self.key.clear_events()
            self.assert_refused(ONLY, "in the rehearsal", saying, "--force")
            self.assertEqual(len(self.key.events("blink", state="started")), touches, text)
        self.assertFalse(list(Path("/run").glob("sudo/ts/*")))
        bench.run("passwd -d alice")
        sudoers("Defaults pam_service=lax", "/etc/hidden")
        self.assert_refused(ONLY, "admitted alice with no key")
        self.assertIn("in the rehearsal", enable("sudo", "--only", "--force").stderr)

    def test_a_key_that_passes_must_also_admit(self):
        bench.edit(PAM_D / "sudo", "@include common-auth", "@include common-auth\n"
                   "auth required pam_succeed_if.so quiet user = bob")
        self.assert_refused(f"{ONLY} --touch", "the key passed, but sudo then refused alice")
        self.assertEqual(len(self.key.events("blink", state="started")), 1)
        self.assertIn("then refused", enable("sudo").stderr)

    def test_settings_are_named_with_their_lines(self):
        cases = {"Defaults:%sudo rootpw": "sudo-rootpw", "Defaults targetpw": "sudo-rootpw",
                 "Defaults timestamp_timeout=30": "sudo-cache:alice",
                 "bob ALL = NOPASSWD: /usr/bin/id": "sudo-nopasswd:bob",
                 "Defaults passwd_tries=0": "sudo-setting:passwd_tries"}
        if not bench.SUDO_RS:
            cases |= {f"Defaults!/usr/bin/id {name}{value}": f"sudo-setting:{name}"
                      for name, value in (("pam_service", "=other"), ("pam_rhost", ""),
                                          ("pam_login_service", "=su"),
                                          ("pam_askpass_service", "=other"))}
        for text in cases:
            sudoers(f"\n{text}")
            said = self.assert_refused(ONLY, f"{LAST}:2").stdout
            self.assertNotRegex(said, "nothing else admits|will ask every time")
        self.assertEqual(self.key.events("blink", state="started"), [])
        sudoers("Defaults targetpw")
        enabled = enable("sudo")
        self.assertIn("key of root, who has none", enabled.stderr)
        self.assertRegex(enabled.output, "Not rehearsed: .*will not ask for this key")
        for text, finding in cases.items():
            sudoers(f"\n{text}")
            self.assertIn(f"{LAST}:2", findings()[finding]["remedy"])

    def test_a_cache_that_the_drop_in_overrides_is_no_obstacle(self):
        sudoers("Defaults timestamp_timeout=30", "/etc/sudoers.d/early")
        self.assertEqual(succeed("enable", "sudo", "--only", "--dry-run").stderr, "")
        bench.edit("/etc/sudoers", "@includedir /etc/sudoers.d", "")
        self.assert_refused(ONLY, "@includedir")
        self.assertIn("The real sudo", enable("sudo", "--only", "--keep-sudo-cache").stdout)

    def test_who_may_run_only_some_commands_proves_nothing(self):
        bench.run("gpasswd -d alice sudo")
        for rule, everything in {
            "alice ALL = /usr/bin/true, /bin/true": False,
            "alice ALL = (bob) ALL": False,
            "alice ALL = (ALL, !root) ALL": False,
            "alice ALL = (bob) /bin/ls, (root : adm) ALL": True,
            "Runas_Alias R = root\nCmnd_Alias C = ALL\nalice ALL = (R) C": True,
        }.items():
            sudoers(rule)
            done = facein("enable", "sudo", "--only", "--dry-run")
            self.assertEqual((done.status == 0, "every command" in done.stderr),
                             (everything, not everything), done)
        sudoers("alice ALL = /bin/true\nbob ALL = (ALL) ALL")
        self.key.unplug()
        enroll_with_backup("bob").unplug()
        self.key.plug()
        self.assert_refused(f"{ONLY} --user alice", "alice may not run every command")
        self.assertNotIn("of alice", self.assert_refused(ONLY, "plug in").stdout)

    def test_without_namespaces_the_line_alone_is_tested(self):
        sudoers("Defaults timestamp_timeout=30")
        refused = bench.run(NO_NAMESPACES + ONLY, env=bench.askpass(), check=False)
        self.assertEqual((refused.status, f"{LAST}:1" in refused.stderr), (1, True))
        os.unlink(LAST)
        done = bench.run(NO_NAMESPACES + ONLY, env=bench.askpass())
        self.assertRegex(done.stdout, "Not rehearsed: sudo.*mount namespace")
        self.assertEqual(len(self.key.events("blink", state="started")), 1)
        self.assertEqual(sudo().answer(PIN_PROMPT, bench.PIN).wait().stdout, "root\n")

    def test_without_a_system_log(self):
        os.rename("/dev/log", "/dev/gone")
        try:
            done = enable("sudo", "--only")
        finally:
            os.rename("/dev/gone", "/dev/log")
        self.assertIn("The real sudo admitted", done.stdout)


@bench.only_under("sudo")
class Others(Machine):
    def test_su_and_login(self):
        # su runs a shell that /etc/shells does not list, whatever -s says. This one would fail.
        shell = bench.write("/opt/shell", "#!/bin/sh\nexit 1\n", mode=0o755)
        bench.run(["usermod", "-s", shell, "alice"])
        done = enable("su", "login", "--only", "--force")
        self.assertNotIn("in the rehearsal", done.stderr)
        self.assertNotIn("configuration error", done.output)
        for name in ("su", "login"):
            self.assertIn(f"The real {name} admitted with the key, and not without", done.stdout)
        self.assertEqual(len(self.key.events("blink", state="started")), 2)
        self.assertIn("Not rehearsed: su to another account", done.stdout)

    def test_a_trusted_group_counts_against_only(self):
        COMMON_AUTH.write_text("auth sufficient pam_succeed_if.so quiet user ingroup sudo\n"
                               + COMMON_AUTH.read_text())
        self.assert_refused(ONLY, "a trusted group")
        self.assertIn("su admitted alice with no key", enable("su").stderr)

    def test_doas_at_a_persons_pace(self):
        bench.run("gpasswd -d alice sudo")
        doas_conf("permit nopass bob\ndeny bob\npermit keepenv setenv { \"nopass\" } alice # persist")
        self.key.set(touch_delay=1500)
        done = enable("doas", "--only")
        self.assertIn("The real doas admitted with the key, and not without it", done.stdout)
        self.assertNotIn("facein:", done.stderr)
        command = bench.spawn("doas id -un", user="alice", split=True)
        self.assertEqual(command.answer(PIN_PROMPT, bench.PIN).wait().stdout, "root\n")
        keyless = bench.run("doas id", user="alice", tty=True, hide_keys=True, check=False)
        self.assertEqual((keyless.status, "password:" in keyless.output), (1, False))
        self.assertFalse([name for name in findings() if "doas" in name])

    def test_doas_has_sudos_safeguards(self):
        named = {"permit \\\n alice\npermit persist :sudo as root": "doas-persist:alice",
                 "permit alice\n\npermit nopass \"alice\" cmd id": "doas-nopass:alice"}
        for text, saying in {
            **dict.fromkeys(named, "/etc/doas.conf:3"),
            "permit alice\npermit 1001 cmd id": "lose doas: bob;",
            "permit alice cmd /bin/true": "every command",
            "permit alice\ndeny alice as root": "every command",
            "permit permit": "cannot tell whom doas admits",
        }.items():
            doas_conf(text)
            self.assert_refused(DOAS_ONLY, saying)
        doas_conf("permit persist alice")
        self.assertIn("a second run needed no key", enable("doas").stderr)
        self.assertFalse(Path("/run/doas").exists())
        for text, finding in named.items():
            doas_conf(text)
            self.assertIn("/etc/doas.conf:3", findings()[finding]["remedy"])


bench.main(packages=["doas"])
