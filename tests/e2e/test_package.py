"""The Debian package, from installation to purge, under real dpkg."""

import pwd
import re
from pathlib import Path

import bench
import debian_package
from debian_package import NAME, dpkg

PIN = (r"PIN[^\n]*: ", bench.PIN)
PASSWORD = ("password for alice", bench.PASSWORDS["alice"])
REGISTRY = Path("/etc/facein/users/alice")


def stacks():
    paths = [*Path("/etc/pam.d").iterdir(), *Path("/etc/sudoers.d").iterdir()]
    return {path: path.read_bytes() for path in paths if path.is_file()}


def sudo(answer):
    return bench.run("sudo -k id -u", user="alice", answers=[answer]).output.splitlines()[-1]


def pam_auth_update(*arguments):
    bench.run(["pam-auth-update", *arguments], env={"DEBIAN_FRONTEND": "noninteractive"})


class Package(bench.Test):
    time_limit = 300

    def install_and_enrol(self):
        debian_package.install()
        bench.plug()
        bench.run("facein enroll alice", env=bench.askpass())

    def enable(self, *arguments):
        bench.run(["facein", "enable", "--yes", *arguments], env=bench.askpass())

    def test_lintian_has_no_error(self):
        bench.run(["lintian", "--fail-on", "error", debian_package.file()], user="alice",
                  timeout=280)

    def test_contents(self):
        package = debian_package.file()
        depends = bench.run(["dpkg-deb", "--field", package, "Depends"]).stdout
        for needed in ("libfido2-1 (>= 1.12)", "libsodium", "libssl", "libpam0g", "libldap",
                       "libjansson"):
            self.assertIn(needed, depends)
        listing = bench.run(["dpkg-deb", "--contents", package]).stdout
        pages = [f"man{page.suffix[1:]}/{page.name}.gz" for page in bench.CHECKOUT.glob("man/*")]
        for name in (*pages, "security/pam_facein.so", "libexec/facein/facein-ldap",
                     "completions/facein", "vendor-completions/_facein", "facein.fish",
                     "pam-configs/facein", "polkit-agent-helper@.service.d/facein.conf"):
            self.assertIn(f"{name}\n", listing)
        self.assertNotIn("softkey", listing)
        for line in listing.splitlines():
            self.assertRegex(line, r"^(drwxr-xr-x|-rwxr-xr-x|-rw-r--r--|lrwxrwxrwx) root/root ")

    @bench.each(triggered={"upgrade": False}, upgraded_meanwhile={"upgrade": True})
    def test_blocks_follow_another_packages_module(self, upgrade):
        pam_auth_update("--force", "--package")
        self.install_and_enrol()
        self.enable("sudo")
        tree = Path("/srv/other")
        bench.write(tree / "DEBIAN/control", "Package: other\nVersion: 1\nArchitecture: all\n"
                    "Maintainer: Tests <tests@example.org>\nDescription: a PAM profile\n")
        bench.write(tree / "usr/share/pam-configs/other", "Name: other\nDefault: yes\nPriority: 1\n"
                    "Auth-Type: Additional\nAuth:\n\trequired pam_shells.so\n")
        for script, options in (("postinst", ""), ("prerm", "--remove other")):
            bench.write(tree / "DEBIAN" / script,
                        f"#!/bin/sh\npam-auth-update --package {options}\n", mode=0o755)
        bench.run("dpkg-deb --build /srv/other")
        for change, listed in (("--unpack /srv/other.deb", True), ("--remove other", False)):
            dpkg(*change.split())
            if upgrade:
                debian_package.install()
            if listed:
                dpkg("--configure", "other")
            dpkg("--triggers-only", NAME)
            self.assertEqual("pam_shells.so" in Path("/etc/pam.d/sudo").read_text(), listed)
            self.assertEqual(sudo(PIN), "0")

    def test_install_enable_remove_purge(self):
        before = stacks()
        self.install_and_enrol()
        self.assertEqual(stacks(), before)
        account = pwd.getpwnam("facein-registry")
        self.assertTrue(0 < account.pw_uid < 1000)
        self.assertEqual(Path("/var/cache/facein").owner(), account.pw_name)
        enrolled = REGISTRY.read_bytes()

        self.enable("sudo", "login")
        self.assertEqual(sudo(PIN), "0")
        dpkg("--remove", NAME)
        self.assertFalse(Path("/usr/bin/facein").exists())
        self.assertEqual(stacks(), before)
        self.assertEqual(sudo(PASSWORD), "0")

        dpkg("--purge", NAME)
        self.assertFalse(Path("/var/cache/facein").exists())
        self.assertEqual(REGISTRY.read_bytes(), enrolled)
        debian_package.install()
        bench.run("facein test alice", env=bench.askpass())

    def test_profile_is_off_until_chosen_and_leaves_with_the_package(self):
        pam_auth_update("--force", "--package")
        before = stacks()
        self.install_and_enrol()
        pam_auth_update("--package")
        self.assertEqual(stacks(), before)
        pam_auth_update("--enable", "facein")
        self.assertEqual(sudo(PIN), "0")
        bench.run("usermod --password * alice")
        self.assertIn("alice has a key but no password", dpkg("--remove", NAME, check=False).output)
        bench.run("chpasswd", input=f"alice:{bench.PASSWORDS['alice']}\n")
        dpkg("--remove", NAME)
        common_auth = Path("/etc/pam.d/common-auth")
        self.assertEqual(common_auth.read_bytes(), before[common_auth])
        self.assertEqual(sudo(PASSWORD), "0")

    def test_removal_refuses_to_strand_a_user(self):
        self.install_and_enrol()
        self.enable("sudo", "su", "login", "--only", "--force")
        bench.run("facein forget-password alice --yes")
        refusal = dpkg("--remove", NAME, check=False)
        self.assertNotEqual(refusal.status, 0)
        self.assertRegex(refusal.output, re.compile("alice.*stays installed", re.DOTALL))
        self.assertEqual(sudo(PIN), "0")
        bench.run("chpasswd", input=f"alice:{bench.PASSWORDS['alice']}\n")
        dpkg("--remove", NAME)
        self.assertEqual(sudo(PASSWORD), "0")

    def test_removal_refuses_while_a_line_written_by_hand_needs_the_module(self):
        self.install_and_enrol()
        self.enable("login")
        bench.pam_stack("sudo", "auth required pam_facein.so")
        before = stacks()
        refusal = dpkg("--remove", NAME, check=False)
        self.assertNotEqual(refusal.status, 0)
        self.assertEqual(stacks(), before)
        self.assertIn("/etc/pam.d/sudo", refusal.output)
        self.assertEqual(sudo(PIN), "0")


debian_package.main(packages=["lintian"])
