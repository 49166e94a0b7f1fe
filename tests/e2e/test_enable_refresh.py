"""facein enable --refresh: the blocks take up what pam-auth-update has since changed."""
# labels: sanitize

from pathlib import Path

import bench
from bench.local import CONF, enroll, facein
from bench.services import (
    COMMON_AUTH, PAM_D, PASSWORD, SUDOERS_DROP_IN, ServicesTest, admits, common_auth_requiring,
    enable, snapshot, succeed,
)

GATE = "auth required pam_listfile.so item=user sense=deny file=/etc/barred onerr=succeed\n"


class Refresh(ServicesTest):
    def test_new_rule_reaches_every_service_and_each_keeps_its_options(self):
        self.assertEqual(succeed("enable", "--refresh").stdout, "unchanged\n")
        bench.write(PAM_D / "locker", "auth include login\n")
        enroll()
        enable("sudo", "--only", "--force", "--touch", "--keep-sudo-cache")
        enable("login")
        COMMON_AUTH.write_text(COMMON_AUTH.read_text() + GATE)
        stale = snapshot()
        self.assertIn("pam_listfile", succeed("enable", "--refresh", "--dry-run").stdout)
        self.assertEqual(snapshot(), stale)
        for expected in ("changed\n", "unchanged\n"):
            self.assertEqual(succeed("enable", "--refresh").stdout, expected)

        self.assertTrue(admits("sudo"))
        self.assertNotIn("pam_unix", (PAM_D / "sudo").read_text())
        self.assertFalse(SUDOERS_DROP_IN.exists())
        self.assert_ways_in("login", key=True, password=True)
        bench.write("/etc/barred", "alice\n")
        for service in ("sudo", "login", "locker"):
            self.assertFalse(admits(service, pin=bench.PIN, password=PASSWORD), service)

    def test_removed_module_goes_though_another_stack_is_refused(self):
        with common_auth_requiring("pam_removed.so"):
            succeed("enable", "sudo", "login", "--unattended")
        self.assertFalse(admits("login", password=PASSWORD))
        (PAM_D / "sudo").write_text("@include nowhere\n" + (PAM_D / "sudo").read_text())
        done = facein("enable", "--refresh")
        self.assertEqual((done.status, done.stdout), (1, "changed\n"))
        self.assertIn("/etc/pam.d/sudo:1", done.stderr)
        self.assertTrue(admits("login", password=PASSWORD))

    @bench.each(hardened={"mode": ["--touch"], "old": "verify=touch", "new": "verify=required"},
                eased={"mode": [], "old": "facein.so", "new": "facein.so verify=touch"})
    def test_edited_settings_stay(self, mode, old, new):
        enroll()
        enable("login", "--only", "--force", *mode)
        bench.edit(PAM_D / "login", old, new)
        self.assertEqual(succeed("enable", "--refresh").stdout, "unchanged\n")
        if not mode:
            self.assert_refused("enable login --unattended", "untested")

    @bench.each(line_added={"by_line": True}, one_block_undone={"by_line": False})
    def test_a_way_back_in_stays(self, by_line):
        stack = PAM_D / "sudo"
        stock = stack.read_text()
        enroll()
        enable("sudo", "--only", "--force")
        stack.write_text("auth sufficient pam_unix.so\n" + stack.read_text() if by_line else stock)
        for command in ("enable --refresh", "enable sudo --unattended"):
            self.assert_refused(command, "way back in", "enable sudo --only")
        self.assertTrue(admits("sudo", password=PASSWORD))

    @bench.each(needs_password={"rule": "required pam_exec.so expose_authtok /bin/false"},
                made_required={"rule": "required pam_exec.so /bin/true"},
                needs_u2f={"rule": "required pam_u2f.so"},
                fingerprint={"rule": "sufficient pam_fprintd.so"},
                u2f={"rule": "sufficient pam_u2f.so"},
                root={"rule": "sufficient pam_rootok.so"},
                trusted_group={"rule": "sufficient pam_wheel.so trust"})
    def test_risky_rule_waits_for_a_person_unless_nothing_admits(self, rule):
        stock = COMMON_AUTH.read_text() + (
            "auth optional pam_exec.so /bin/true\n"
            "auth [success=ok module_unknown=ignore default=bad] pam_gone.so\n")
        permit = next(Path("/lib").glob("*/security/pam_permit.so"))
        module = bench.write("/opt/pam_other.so", permit.read_bytes())
        COMMON_AUTH.write_text(f"{stock}auth required {module}\n")
        enroll()
        enable("login", "--only", "--force")
        COMMON_AUTH.write_text(f"auth {rule}\n{stock}")
        saying = "without the key" if "sufficient" in rule else "may need the password"
        self.assert_refused("enable --refresh", saying, "enable login --only")
        self.assert_ways_in("login", key=True, password=False)
        module.unlink()
        succeed("enable", "--refresh")
        self.assertNotIn("pam_other", (PAM_D / "login").read_text())

    def test_the_key_in_place_of_pam_u2f_is_guarded_like_only(self):
        with common_auth_requiring("pam_u2f.so"):
            enroll()
            enable("login", "--replace-u2f", "--touch", "--force")
        self.assert_refused("enable login --unattended", "untested")
        with common_auth_requiring("pam_exec.so expose_authtok /bin/false"):
            self.assert_refused("enable --refresh", "may need the password", "enable login'")

    def test_a_mistaken_setting_keeps_no_removed_module(self):
        with common_auth_requiring("pam_removed.so"):
            succeed("enable", "login", "--unattended")
        bench.write(CONF, "timeuot=5\n")
        succeed("enable", "--refresh")
        self.assertTrue(admits("login", password=PASSWORD))

    def test_enables_nothing_and_takes_no_mode(self):
        self.assert_refused("enable su --refresh", "su is not enabled")
        self.assert_refused("enable --refresh --touch", "keeps each service's options")

    def test_unattended_asks_nothing_new_of_the_only_way_in(self):
        bench.write(PAM_D / "i3lock", "auth include login\n")
        enroll().grant("alice")
        enable("i3lock", "--only", "--force")
        self.assert_refused("enable i3lock --unattended --empty-enter", "untested")
        enable("i3lock", "--only", "--force", "--touch")
        self.assert_refused("enable i3lock --unattended", "untested")


bench.main()
