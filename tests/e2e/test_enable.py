"""facein enable and disable as commands: what they ask, test, refuse and put back."""
# labels: sanitize sudo-rs

import shutil
from pathlib import Path

import bench
from bench.local import CONF, PIN_PROMPT, REGISTRY, WRONG_PIN, audits, enroll, facein
from bench.services import (
    PAM_D, PASSWORD, SSHD_DROP_IN, SUDOERS_DROP_IN, ServicesTest, admits, enable,
    enroll_with_backup, snapshot, succeed,
)

FIXTURES = bench.CHECKOUT / "tests/fixtures/v1"


class Enable(ServicesTest):
    def test_shows_asks_tests_and_only_then_writes(self):
        key = enroll()
        before = snapshot()
        declined = bench.run("facein enable sudo", answers=[(r"\[y/N\]", "")], check=False)
        self.assertEqual((declined.status, snapshot(), key.events("blink")), (1, before, []))

        command = bench.spawn("facein enable sudo")
        command.expect(r"(?s)/etc/pam.d/sudo:\s+- @include common-auth.*\+ auth .*pam_facein.so")
        command.expect("could reuse its ticket")
        command.answer(r"\[y/N\]", "y").expect(PIN_PROMPT)
        self.assertEqual(snapshot(), before)
        self.assertEqual(command.send_line(bench.PIN).wait().status, 0, command)
        self.assertEqual([(a["service"], a["reason"]) for a in audits()], [("sudo", "verified")])
        self.assertTrue(bench.syslog("event=enable service=sudo"))

        enabled = snapshot()
        key.unplug()
        self.assertIn("unchanged", enable("sudo").stdout)
        self.assertEqual(snapshot(), enabled)

    def test_nothing_is_enabled_unless_a_key_passes(self):
        self.assert_refused("enable su --yes", "facein enroll")
        key = enroll()
        self.assert_refused("enable su", "--yes")
        self.assert_refused("enable su --yes --force", "wrong PIN", "test of su", pin=WRONG_PIN)
        self.assert_refused("enable su --yes", "only root", user="alice")
        self.assert_refused("enable su --yes --user bob", "bob is not")
        key.unplug()
        self.assert_refused("enable su --yes", "plug in")
        bench.add_user("carol")
        enroll(user="carol")
        self.assert_refused("enable su --yes", "plug in")

    def test_bad_requests(self):
        self.assert_refused("enable", "this machine has: sudo su login")
        self.assert_refused("enable sudp", 'did you mean "sudo"')
        self.assert_refused("enable ../shadow", "unknown service")
        self.assert_refused("enable sudo swaylock --unattended", "swaylock is not installed")
        self.assert_refused("enable sudo --unattended --only", "live test")
        self.assert_refused("enable sudo --unattended --empty-enter", "lock and login screens")
        self.assert_refused("disable", "--all")
        bench.write(CONF, "timeuot=3\n")
        self.assert_refused("enable sudo --unattended", 'did you mean "timeout"')
        CONF.unlink()
        next(Path("/usr/lib").glob("*/security/pam_facein.so")).unlink()
        self.assert_refused("enable sudo --unattended", "pam_facein.so is missing")

    def test_unattended_and_dry_run(self):
        before = snapshot()
        self.assertIn("pam_facein.so", succeed("enable", "login", "--dry-run").stdout)
        dry = succeed("enable", "login", "--unattended", "--dry-run")
        self.assertEqual((dry.stdout.split()[-1], snapshot()), ("changed", before))
        for expected in ("changed\n", "unchanged\n"):
            self.assertEqual(succeed("enable", "login", "SUDO-I", "--unattended").stdout, expected)
        self.assertTrue(admits("login", password=PASSWORD))
        enabled = snapshot()
        succeed("disable", "--all", "--dry-run")
        self.assertEqual(snapshot(), enabled)

    def test_touch_needs_no_pin_and_other_arguments_are_kept(self):
        enroll()
        enable("login", "--touch")
        self.assertTrue(admits("login"))
        login = PAM_D / "login"
        login.write_text(login.read_text().replace("verify=touch", "verify=touch timeout=9"))
        enable("login")
        self.assertIn("pam_facein.so timeout=9 ", login.read_text())
        self.assert_ways_in("login", key=True, password=True)


class Only(ServicesTest):
    def test_each_safeguard(self):
        key = enroll()
        self.assert_refused("enable sudo --only --yes", "two keys", "lose sudo: bob;")
        key.unplug()
        key = enroll("spare")
        bench.add_user("carol")
        bench.run("usermod -p some-hash carol")
        self.assert_refused("enable su --only --yes", "lose su: root, bob, carol;")
        bench.write("/etc/sudoers.d/more", "carol ALL=(ALL) ALL\nDefaults rootpw\n", mode=0o440)
        self.assert_refused("enable sudo --only --yes", "lose sudo: root, bob, carol;")
        Path("/etc/sudoers.d/more").unlink()
        key.unplug()
        enroll(user="bob")
        self.assert_refused("enable sudo --only --yes", "--way-back", hide_keys=True)
        succeed("enable", "sudo", "--only", "--dry-run", "--way-back", "console", hide_keys=True)

    def test_password_goes_and_unattended_does_not_bring_it_back(self):
        enroll_with_backup()
        bench.run("gpasswd -d bob sudo")
        enable("sudo", "--only")
        self.assertEqual(succeed("enable", "sudo", "--unattended").stdout, "unchanged\n")
        for service in ("sudo", "sudo-i"):
            self.assert_ways_in(service, key=True, password=False)
        enable("sudo")
        self.assert_ways_in("sudo", key=True, password=True)

    def test_revoke_warns_of_the_last_key(self):
        enroll_with_backup()
        enable("sudo", "--only", "--force")
        enable("login")
        self.assertEqual(succeed("revoke", "alice", "spare").stderr, "")
        asked = bench.run("facein revoke alice blue", answers=[(r"\[y/N\]", "n")], check=False)
        self.assertIn("only a key admits them to: sudo;", asked.output)
        self.assertTrue(admits("sudo", pin=bench.PIN))
        self.assertIn("last key of alice", succeed("revoke", "alice", "--all").stderr)
        self.assertFalse(admits("sudo", pin=bench.PIN))


class Disable(ServicesTest):
    @bench.each(
        plain={"text": None},
        unended={"text": b"# caf\xe9\r\n\n  AUTH\tinclude \\\n # why\n\tcommon-auth  # note"},
        own_comments={"text": "# FaceIn: ask first\n@include common-auth\n# end FaceIn\n"},
    )
    def test_restores_byte_for_byte_with_nothing_else_working(self, text):
        if text:
            bench.write(PAM_D / "login", text, mode=0o604)
        key = enroll()
        before = snapshot()
        enable("sudo", "su", "login", "--only", "--force")
        self.assert_ways_in("login", key=True, password=False)
        key.unplug()
        bench.write(CONF, "nonsense\n")
        bench.write(REGISTRY, "nonsense\n", mode=0o666)
        shutil.rmtree("/var/lib/facein")
        shutil.rmtree("/usr/libexec/facein")
        bench.run("env -i /usr/bin/facein disable --all")
        self.assertEqual(snapshot(), before)
        self.assertIn("unchanged", succeed("disable", "--all", "--yes").stdout)

    def test_keeps_what_others_wrote_since(self):
        su = PAM_D / "su"
        original = su.read_text()
        succeed("enable", "su", "sudo", "--unattended")
        inside = "auth optional pam_warn.so\n"
        su.write_text("# first\n" + su.read_text().replace("# END facein\n", inside) + "# last\n")
        bench.write(SUDOERS_DROP_IN, SUDOERS_DROP_IN.read_text() + "Defaults insults\n", 0o440)
        succeed("disable", "su", "sudo")
        kept = original.replace("@include common-auth\n", f"@include common-auth\n{inside}")
        self.assertEqual(su.read_text(), f"# first\n{kept}# last\n")
        self.assertEqual(SUDOERS_DROP_IN.read_text(), "Defaults insults\n")

    @bench.each(
        original_deleted={"old": "# facein-was: @include common-auth\n", "new": "", "why": "gone"},
        later_release={"old": "facein v1", "new": "facein v2", "why": "later release"},
    )
    def test_refuses_a_block_that_it_cannot_undo(self, old, new, why):
        succeed("enable", "login", "--unattended")
        (PAM_D / "login").write_text((PAM_D / "login").read_text().replace(old, new))
        self.assert_refused("disable login", "/etc/pam.d/login:", why)

    def test_force_gets_past_a_damaged_block_and_an_unsafe_directory(self):
        succeed("enable", "login", "--unattended")
        login = PAM_D / "login"
        login.write_text(login.read_text().replace("facein v1", "facein v2"))
        before = snapshot()
        succeed("enable", "sudo", "--unattended")
        Path("/etc/facein").chmod(0o777)
        self.assert_refused("disable sudo", "/etc/facein")
        done = facein("disable", "--all", "--force")
        self.assertEqual((done.status, snapshot()), (1, before))
        self.assertRegex(done.stderr, "(?s)/etc/pam.d/login:.*without a lock.*still enabled")

    def test_takes_out_the_sk_settings_of_another_build(self):
        own = "Banner none\n"
        bench.write(SSHD_DROP_IN, (FIXTURES / "sshd-sk-drop-in").read_text() + own)
        succeed("disable", "sshd")
        self.assertEqual(SSHD_DROP_IN.read_text(), own)

    def test_reads_what_version_1_wrote(self):
        shutil.copy(FIXTURES / "pam-login", PAM_D / "login")
        shutil.copy(FIXTURES / "sudoers-drop-in", SUDOERS_DROP_IN)
        bench.write(SSHD_DROP_IN, (FIXTURES / "sshd-drop-in").read_bytes())
        bench.write(SSHD_DROP_IN.with_name("00-facein-agent.conf"),
                    (FIXTURES / "sshd-agent-drop-in").read_bytes())
        shutil.copy(FIXTURES / "pam-unlisted", PAM_D / "mylock")
        bench.write("/etc/facein/forgotten", (FIXTURES / "forgotten").read_bytes())
        bench.run("usermod -p * alice")
        self.assert_refused("disable --all", "alice has no password")
        succeed("disable", "--all", "--force")
        self.assertEqual(
            (PAM_D / "login").read_text(),
            "auth requisite pam_nologin.so\n@include common-auth\n@include common-account\n",
        )
        self.assertEqual((PAM_D / "mylock").read_text(), "auth required pam_unix.so\n")
        self.assertFalse([path for path in snapshot() if "facein" in path])


class ForgetPassword(ServicesTest):
    def test_only_once_nothing_needs_it(self):
        shadow = Path("/etc/shadow").read_text()
        self.assert_refused("forget-password nobody-here --yes", "no user")
        self.assert_refused("forget-password alice --yes --force", "no enrolled key")
        enroll()
        self.assert_refused("forget-password alice --yes --force", "facein enable")
        enable("login", "--only", "--force")
        self.assert_refused("forget-password alice --yes", "would lose sudo")
        succeed("disable", "login")
        enable("sudo")
        self.assert_refused("forget-password alice --yes", "fallback for: sudo")
        enable("sudo", "--only", "--force")
        listed = self.assert_refused("forget-password alice", "--yes").stdout
        self.assertRegex(listed, r"(?s)  chsh\n.*  login\n.*  su\n.*keyring")
        self.assertNotIn("  sudo\n", listed)
        self.assertIn("cannot get back in", listed)
        enable("login", "--only", "--force")
        self.assertNotIn("WARNING", succeed("forget-password", "alice", "--dry-run").stdout)
        self.assertEqual(Path("/etc/shadow").read_text(), shadow)

    def test_hash_goes_and_disable_waits_for_a_password(self):
        old_hash = Path("/etc/shadow").read_text().split("alice:")[1].split(":")[0]
        before = snapshot()
        bench.run("chage -M 90 alice")
        enroll()
        enable("sudo", "--only", "--force")
        shadows = [Path("/etc/shadow"), Path("/etc/shadow-")]
        stock = shadows[0].stat()
        self.assertEqual(succeed("forget-password", "alice", "--yes").stderr, "")
        for now in map(Path.stat, shadows):
            self.assertEqual((now.st_uid, now.st_gid, now.st_mode),
                             (stock.st_uid, stock.st_gid, stock.st_mode))
        self.assertRegex(Path("/etc/shadow").read_text(), r"\nalice:\*:\d*:0?::")
        self.assertEqual(bench.run(["grep", "-rlF", old_hash, "/etc"], check=False).stdout, "")
        self.assertTrue(admits("sudo", pin=bench.PIN))
        self.assert_ways_in("login", key=False, password=False)

        for request in ("disable sudo", "disable --all --yes"):
            self.assert_refused(request, "passwd alice")
        bench.run(["usermod", "-p", old_hash, "alice"])
        self.assertEqual(facein("disable", "--all", "--yes").status, 0)
        self.assertEqual(snapshot(), before)


bench.main(plain_module=True)
