"""Services that FaceIn does not list, network servers, and other distributions' stacks."""

import json
import shutil
from pathlib import Path

import bench
import remote
from bench.local import CONF, audits, enroll, facein, login
from bench.services import (
    COMMON_AUTH, PAM_D, PASSWORD, ServicesTest, admits, common_auth_requiring, enable,
    enroll_with_backup, snapshot, succeed, write_stack,
)

STOCK = ("@include common-auth", "@include common-account")


class Unlisted(ServicesTest):
    @bench.each(plain={"name": "kiosk"}, dotted={"name": "org.example.kiosk"})
    def test_is_told_how_it_asks_and_then_found_by_every_command(self, name):
        write_stack(name, *STOCK)
        enroll()
        before = snapshot()
        self.assert_refused(f"enable {name} --yes", "--prompts shown", "--prompts blind")
        self.assert_refused(f"enable {name} --prompts loud", "shown or blind")
        enable(name.upper(), "--prompts", "shown")
        self.assert_ways_in(name, key=True, password=True)
        enable(name, "--only", "--force")
        self.assert_ways_in(name, key=True, password=False)
        self.assertIn(name, succeed("status").stdout)
        with common_auth_requiring("pam_env.so"):
            self.assertIn(f"the PAM stack of {name} has changed", facein("doctor").stdout)
            self.assertEqual(succeed("enable", "--refresh").stdout, "changed\n")
        self.assert_ways_in(name, key=True, password=False)
        backup = Path(shutil.copy(PAM_D / name, PAM_D / f"{name}.bak"))
        self.assertEqual(succeed("disable", "--all").stdout, f"Disabled {name}.\n")
        self.assertIn("pam_facein.so", backup.read_text())
        backup.unlink()
        self.assertEqual(snapshot(), before)

    def test_a_blind_one_is_asked_once_and_keeps_the_last_tries(self):
        write_stack("kiosk", *STOCK)
        key = enroll()
        enable("kiosk", "--prompts", "blind")
        for text in (bench.PIN, PASSWORD):
            attempt = bench.authenticate("kiosk", answers=[text])
            self.assertEqual((attempt.code, len(attempt.prompts)), ("PAM_SUCCESS", 1), attempt)
        key.set(pin_retries=3)
        bench.authenticate("kiosk", answers=["not-the-pin"], tty=True)
        self.assertEqual(key.get("pin_retries"), 3)
        enable("kiosk", "--prompts", "shown")
        self.assertNotIn("blind", (PAM_D / "kiosk").read_text())

    def test_the_password_does_not_wait_for_an_absent_key(self):
        write_stack("xscreensaver", *STOCK)
        enroll().unplug()
        succeed("enable", "xscreensaver", "--unattended")
        attempt = bench.authenticate("xscreensaver", answers=[PASSWORD])
        self.assertEqual((attempt.code, len(attempt.messages)), ("PAM_SUCCESS", 1), attempt)
        self.assertEqual(audits()[-1]["reason"], "skipped")

    def test_a_pin_given_with_no_key_attached_goes_no_further(self):
        enroll().unplug()
        write_stack("lightdm", "auth sufficient pam_facein.so start=ask",
                    "auth required pam_exec.so expose_authtok /usr/bin/tee /tmp/given")
        bench.authenticate("lightdm", answers=[bench.PIN] * 2)
        self.assertNotIn(bench.PIN, Path("/tmp/given").read_text())

    def test_a_greeter_can_want_the_key_and_then_the_password(self):
        enroll()
        for settings, first in (("prompts=shown", bench.PIN), ("start=ask verify=touch", PASSWORD)):
            write_stack("greetd", f"auth required pam_facein.so {settings}", *STOCK)
            attempt = bench.authenticate("greetd", answers=[first, PASSWORD])
            self.assertEqual(attempt.code, "PAM_SUCCESS", attempt)

    def test_it_may_be_a_locker_that_cannot_open_the_key(self):
        write_stack("kiosk", *STOCK)
        enroll_with_backup()
        for user in ("root", "bob"):
            bench.run(f"usermod --password * {user}")
        self.assert_refused("enable kiosk --prompts shown --only --yes", "permission")

    def test_what_is_no_service_is_refused(self):
        write_stack("system-auth", *STOCK)
        write_stack("site-auth", *STOCK)
        write_stack("kiosk", "auth include site-auth")
        for name in ("common-auth", "system-auth", "other"):
            self.assert_refused(f"enable {name} --prompts shown --force --yes", "is no service")
        self.assert_refused("enable site-auth --prompts shown --yes", "included by kiosk")
        self.assert_refused("enable lightdn", 'did you mean "lightdm"')
        self.assert_refused("enable sudo --prompts blind", "lock and login screens")

    def test_a_hand_written_line_asks_for_the_pin_only_on_a_terminal(self):
        enroll()
        for service in ("kiosk", "lightdm", "gtklock"):
            self.assertEqual(login(service=service, tty=True).code, "PAM_SUCCESS")
            self.assertEqual(login(service=service).prompts, [])
            attempt = login("verify=touch", service=service)
            self.assertEqual((attempt.code, attempt.prompts), ("PAM_SUCCESS", []))


class Servers(ServicesTest):
    def test_never_ask_the_key_of_this_machine(self):
        key = enroll()
        for service in ("xrdp-sesman", "cockpit", "vsftpd", "smtp.postfix", "postgresql"):
            for settings, host in (("", None), ("routes=local", "localhost")):
                attempt = login(f"verify=touch {settings}", service=service, rhost=host)
                self.assertEqual(attempt.code, "PAM_AUTHINFO_UNAVAIL", service)
        self.assertEqual(key.events(), [])
        self.assertEqual(login("verify=touch", service="popup").code, "PAM_SUCCESS")
        write_stack("cockpit", *STOCK)
        self.assert_refused("enable cockpit --prompts shown --force --yes", "serves remote users")

    def test_the_profile_reaches_only_known_services(self):
        profile = bench.CHECKOUT / "pam_facein/packaging/pam-auth-update.profile"
        line = profile.read_text().splitlines()[-1].replace("success=end", "success=2")
        COMMON_AUTH.write_text(f"auth {line}\n{COMMON_AUTH.read_text()}")
        key = enroll()
        bench.write(CONF, "verify=touch\n[kiosk]\nprompts=shown\n")
        for service in ("some-web-panel", "cockpit"):
            self.assertFalse(admits(service, password="wrong"))
            self.assertTrue(admits(service, password=PASSWORD))
        self.assertEqual(key.events(), [])
        for service in ("sudo", "login", "lightdm", "kiosk"):
            self.assertTrue(admits(service), service)


UNIX = "pam_unix.so nodelay"
GATE = "auth required pam_listfile.so item=user sense=deny file=/etc/barred onerr=succeed"
REGULAR = "auth [default=1 ignore=ignore success=ok] pam_usertype.so isregular"
REST = ["account required pam_unix.so", "session required pam_permit.so"]
DENYING = [f"{kind} required pam_deny.so" for kind in ("auth", "account", "password", "session")]
AUTHSELECT = [
    "auth required pam_env.so", GATE, "auth required pam_faillock.so preauth silent",
    REGULAR, "auth [default=1 ignore=ignore success=ok] pam_localuser.so",
    f"auth sufficient {UNIX} nullok", REGULAR, "-auth sufficient pam_sss.so forward_pass",
    "auth required pam_faillock.so authfail", "auth required pam_deny.so", *REST,
]
ROOTOK = "auth sufficient pam_rootok.so"
WALLET = "-auth optional pam_kwallet5.so"
GREETERS = "gdm-password sddm plasmalogin lightdm lxdm greetd"
LOCKERS = ("vlock physlock i3lock swaylock hyprlock xscreensaver gtklock waylock kde "
           "cinnamon-screensaver mate-screensaver xfce4-screensaver")


def bringing(name, how="include"):
    return [f"auth {how} {name}", f"account include {name}", f"session include {name}"]


FEDORA = {
    "system-auth password-auth": AUTHSELECT,
    "postlogin": ["session optional pam_umask.so silent"],
    "sudo polkit-1 doas kiosk": bringing("system-auth"),
    "sudo-i": bringing("sudo"),
    "su": ["auth required pam_env.so", ROOTOK, *bringing("system-auth", "substack"),
           "auth include postlogin"],
    "su-l": bringing("su"),
    "login": [*bringing("system-auth", "substack"), "auth include postlogin"],
    "sshd": [*bringing("password-auth", "substack"), "auth include postlogin"],
    GREETERS: [*bringing("password-auth", "substack"), WALLET, "auth include postlogin"],
    LOCKERS: bringing("system-auth"),
}
ARCH = {
    "system-auth": [
        "auth required pam_faillock.so preauth",
        "-auth [success=2 default=ignore] pam_systemd_home.so",
        f"auth [success=1 default=bad] {UNIX} try_first_pass nullok",
        "auth [default=die] pam_faillock.so authfail", "auth optional pam_permit.so", GATE,
        "auth required pam_faillock.so authsucc", *REST,
    ],
    "system-login": ["auth required pam_shells.so", "auth requisite pam_nologin.so",
                     *bringing("system-auth")],
    "system-local-login system-remote-login": bringing("system-login"),
    "sudo polkit-1 doas kiosk": bringing("system-auth"),
    "su su-l": [ROOTOK, GATE, f"auth required {UNIX}", *REST],
    "login": ["auth requisite pam_nologin.so", *bringing("system-local-login")],
    "sshd": bringing("system-remote-login"),
    GREETERS: [*bringing("system-login"), WALLET],
    LOCKERS: bringing("login"),
}
SUSE_SERVICE = ["auth include common-auth", "account include common-account",
                "session include common-account"]
SUSE = {
    "common-auth": ["auth required pam_env.so", "-auth optional pam_gnome_keyring.so", WALLET,
                    f"auth required {UNIX} try_first_pass", GATE],
    "common-account": REST,
    f"sudo sudo-i polkit-1 doas kiosk sshd login {LOCKERS}": SUSE_SERVICE,
    "su su-l": [ROOTOK, *SUSE_SERVICE],
    GREETERS: ["auth substack common-auth", "account substack common-account"],
}
SHAPES = {"fedora": {"stacks": FEDORA}, "arch": {"stacks": ARCH},
          "suse": {"stacks": SUSE, "directory": "/usr/lib/pam.d"}}


def lay_out(stacks, directory):
    """Replaces every stack. Shared files are links, as authselect and pam-config make them."""
    for place in (PAM_D, "/usr/lib/pam.d"):
        shutil.rmtree(place, ignore_errors=True)
    bench.write(PAM_D / "other", "\n".join(DENYING) + "\n")
    Path("/run/faillock").mkdir()
    for names, lines in stacks.items():
        for name in names.split():
            text = "".join(f"{line}\n" for line in lines)
            if name.endswith(("-auth", "-account")):
                (PAM_D / name).symlink_to(bench.write(f"/etc/generated/{name}", text))
            else:
                bench.write(Path(directory, name), text)
    bench.write("/usr/bin/xsecurelock", "", mode=0o755)


def typing(service, text, **options):
    """As a person with one field would: the same text to whatever is asked."""
    bench.run("faillock --user alice --reset")
    attempt = bench.authenticate(service, answers=[text] * 2, caller="alice", setuid=True,
                                 **options)
    return attempt.code == "PAM_SUCCESS"


class Distributions(ServicesTest):
    @bench.each(**SHAPES, older_suse={"stacks": SUSE, "directory": "/usr/etc/pam.d"})
    def test_every_service(self, stacks, directory=PAM_D):
        lay_out(stacks, directory)
        # The cheapest hash, since it is checked some hundred times.
        bench.run("chpasswd -c SHA256 -s 1000", input=f"alice:{PASSWORD}\n")
        named = f"sudo su login polkit-1 doas xsecurelock {GREETERS} {LOCKERS}".split()
        services = [*named, "su-l", "kiosk", *["sudo-i"] * (stacks is not ARCH)]
        key, before = enroll().grant("alice"), snapshot()
        succeed("enable", *named, "--unattended")
        succeed("enable", "kiosk", "--prompts", "shown", "--unattended")
        self.assertEqual(succeed("enable", "--refresh").stdout, "unchanged\n")
        self.assertEqual((PAM_D / "sudo-i").exists(), stacks is not ARCH)
        for service in services:
            self.assertTrue(typing(service, bench.PIN), service)
            self.assertEqual(audits()[-1]["reason"], "verified", service)
            self.assertTrue(typing(service, PASSWORD, rhost="far.example"), service)
            self.assertFalse(typing(service, "wrong", rhost="far.example"), service)

        some = ["sudo", "su", "login", "gdm-password", "lightdm", "i3lock", "kiosk"]
        enable(*some, "--only", "--force")
        for service in some:
            self.assertFalse(typing(service, PASSWORD), service)
            self.assertTrue(typing(service, bench.PIN), service)
            barred = bench.write("/etc/barred", "alice\n")
            self.assertFalse(typing(service, bench.PIN), service)
            barred.unlink()
        findings = json.loads(facein("doctor", "--json").stdout)["findings"]
        self.assertEqual([found for found in findings if found["check"] == "drift"], [])
        succeed("disable", "--all")
        self.assertEqual(snapshot(), before)
        self.assertEqual(key.get("pin_retries"), 8)

    def test_a_wallet_that_stood_before_the_password_comes_after_the_key(self):
        lay_out(SUSE, PAM_D)
        succeed("enable", "kde", "--unattended")
        text = (PAM_D / "kde").read_text()
        self.assertLess(text.index("pam_facein.so"), text.index("pam_kwallet5.so"))


class Sshd(remote.StockServerTest):
    @bench.each(**SHAPES)
    def test_real_server(self, stacks, directory=PAM_D):
        lay_out(stacks, directory)
        self.enrol()
        self.start(*remote.without_penalties())
        enable("sshd")
        self.assertTrue(typing("sshd", PASSWORD, rhost="far.example"))
        done = self.ssh("alice@127.0.0.1", "id -un")
        self.assertEqual((done.stdout, audits()[-1]["reason"]), ("alice\n", "verified"))


bench.main(packages=["remote"])
