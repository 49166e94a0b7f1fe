"""What real libpam does with stacks of many shapes, once facein enable has rewritten them."""
# labels: sanitize

import os

import bench
from bench.local import WRONG_PIN, enroll
from bench.services import (
    PAM_D, PASSWORD, ServicesTest, admits, enable, snapshot, succeed, write_stack,
)

UNIX = "pam_unix.so nodelay"
GATE = "auth required pam_listfile.so item=user sense=deny file=/etc/barred onerr=succeed"
PREAUTH = "auth required pam_faillock.so preauth deny=3"
AUTHFAIL = "auth [default=die] pam_faillock.so authfail deny=3"
DENY, PERMIT = "auth requisite pam_deny.so", "auth required pam_permit.so"

DEBIAN = [f"auth [success=1 default=ignore] {UNIX}", DENY, PERMIT, GATE]
REGULAR = "auth [default=1 ignore=ignore success=ok] pam_usertype.so isregular"
FEDORA = [
    GATE,
    REGULAR,
    "auth [default=1 ignore=ignore success=ok] pam_localuser.so",
    f"auth sufficient {UNIX}",
    REGULAR,
    "-auth sufficient pam_sss.so forward_pass",
    "auth required pam_deny.so",
]
SHAPES = {
    "debian": {"common": DEBIAN},
    "debian_sssd": {"common": [
        f"auth [success=2 default=ignore] {UNIX}",
        "-auth [success=1 default=ignore] pam_sss.so use_first_pass", DENY, PERMIT, GATE,
    ]},
    "arch": {"common": [
        "-auth [success=2 default=ignore] pam_systemd_home.so",
        f"auth [success=1 default=bad] {UNIX}", "auth [default=die] pam_faillock.so authfail",
        "auth optional pam_permit.so", GATE,
    ]},
    "required": {"common": [f"auth required {UNIX}", GATE]},
    "fedora": {"common": FEDORA, "how": "auth include"},
    "fedora_substack": {"common": FEDORA, "how": "auth substack"},
    "jump_into_include": {
        "common": DEBIAN,
        "first": "auth [success=2 default=ignore] pam_succeed_if.so quiet user = bob",
    },
}


def failures():
    return bench.run("faillock --user alice").stdout.count(" V\n")


class Shapes(ServicesTest):
    # login is rewritten so that other services can go on including it, and su is not.
    @bench.release_only
    @bench.each(**SHAPES)
    def test_key_stands_for_the_password_and_the_rest_still_applies(
        self, common, how="@include", first="#"
    ):
        write_stack("shared-auth-real", *common)
        (PAM_D / "shared-auth").symlink_to("shared-auth-real")
        for name in ("login", "su"):
            write_stack(name, first, f"{how} shared-auth", "@include common-account")
        write_stack("su-l", "auth include su", "account include su")
        write_stack("locker", "auth include login")
        key, before = enroll(), snapshot()
        for options, password in (((), True), (("--only", "--force"), False)):
            enable("login", "su", *options)
            self.assertIn("unchanged", enable("login", "su", *options).stdout)
            for service in ("login", "su-l"):
                self.assert_ways_in(service, key=True, password=password, setcred=True)
            key.clear_events()
            self.assert_ways_in("locker", key=False, password=True)
            self.assertEqual(key.events(), [])
            self.assertEqual(admits("login", "bob"), first != "#")
            barred = bench.write("/etc/barred", "alice\n")
            self.assertFalse(admits("login", pin=bench.PIN, password=PASSWORD))
            barred.unlink()
        succeed("disable", "--all")
        self.assertEqual(snapshot(), before)

    def test_services_that_include_each_other_come_and_go_apart(self):
        write_stack("physlock", "auth include login")
        enroll()
        before = snapshot()
        enable("login", "--only", "--force")
        enable("physlock")
        self.assert_ways_in("physlock", key=True, password=True)
        self.assertIn("unchanged", enable("login", "--only").stdout)
        succeed("disable", "login")
        self.assertIn("unchanged", enable("physlock").stdout)
        self.assert_ways_in("login", key=False, password=True)
        succeed("disable", "physlock")
        self.assertEqual(snapshot(), before)

    def test_enabling_again_takes_up_a_changed_include(self):
        enroll()
        enable("login")
        write_stack("common-auth", *DEBIAN)
        bench.write("/etc/barred", "alice\n")
        self.assertEqual(succeed("enable", "login", "--unattended").stdout, "changed\n")
        self.assertFalse(admits("login", pin=bench.PIN))

    @bench.each(fallback={"options": ()}, only={"options": ("--only", "--force")})
    def test_faillock_counts_wrong_answers_but_no_missing_key(self, options):
        os.makedirs("/run/faillock")
        unix = f"auth [success=1 default=bad] {UNIX}"
        write_stack("common-auth", PREAUTH, unix, AUTHFAIL, PERMIT)
        key = enroll()
        enable("login", *options)
        key.unplug()
        self.assertEqual(admits("login", password=PASSWORD), not options)
        self.assertEqual(failures(), 0)
        key.plug()
        for count in (1, 2, 3):
            self.assertTrue(admits("login", pin=bench.PIN))
            self.assertFalse(admits("login", pin=WRONG_PIN, password="wrong"))
            self.assertEqual(failures(), count)
        self.assertFalse(admits("login", pin=bench.PIN))

    def test_refuses_what_it_cannot_analyse(self):
        cases = {
            "auth include login": "look for a loop",
            "@include nowhere": 'login:1: there is no PAM file "nowhere"',
            "@include common-auth\r": "LF line ends",
            "\ufeff@include common-auth": "BOM",
            f"auth [success=reset default=bad] {UNIX}": "cannot analyse the control",
            f"auth [success=ignore default=bad] {UNIX}": "whose success is ignored",
            f"auth required {UNIX}\nauth required pam_ldap.so": "the key would not admit",
            "auth required pam_home_made.so": "no password module",
            "account required pam_permit.so": "no password module",
            "auth sufficient pam_facein.so\n@include common-auth": "did not write",
            f"auth required {UNIX} {'x' * 2000}": "under 960 bytes",
            "auth optional pam_warn.so\n" * 300: "over 200 auth rules",
        }
        for text, saying in cases.items():
            write_stack("login", text)
            self.assert_refused("enable sudo login --unattended", saying)
        write_stack("login", "auth sufficient pam_home_made.so", "@include common-auth")
        self.assert_refused("enable login --only --force --yes", "pam_home_made.so could still")
        (PAM_D / "login").unlink()
        (PAM_D / "login").symlink_to("chsh")
        self.assert_refused("enable login --unattended", "symbolic link")
        succeed("disable", "--all")


class LeavingU2f(ServicesTest):
    U2F = "pam_u2f.so authfile=/etc/u2f cue"

    @bench.each(
        alternative={"lines": [f"auth sufficient {U2F}", "@include common-auth"], "password": True},
        second_factor={"lines": ["@include common-auth", f"auth required {U2F}"], "warns": True},
        alone={"lines": [f"auth required {U2F}"]},
    )
    def test_is_replaced_and_comes_back(self, lines, password=False, warns=False):
        write_stack("sudo", *lines)
        enroll()
        before = snapshot()
        if not password:
            self.assert_refused("enable sudo --replace-u2f --unattended", "no fallback")
        done = enable("sudo", "--replace-u2f")
        self.assertEqual("would take the key alone" in done.stderr, warns, done)
        self.assertNotRegex((PAM_D / "sudo").read_text(), r"(?m)^[^#\n]*pam_u2f")
        self.assert_ways_in("sudo", key=True, password=password)
        self.assertIn("unchanged", enable("sudo").stdout)
        succeed("disable", "sudo")
        self.assertEqual(snapshot(), before)

    def test_those_whom_nouserok_spared_are_not_stranded_unforced(self):
        write_stack("sudo", "@include common-auth", f"auth required {self.U2F} nouserok")
        enroll()
        self.assert_refused("enable sudo --replace-u2f --yes", "lose sudo: bob;", "--force")


bench.main(plain_module=True)
