"""Expiry, weakening, sections that match nothing, and recovery below somebody else's directory."""

import datetime
import json

import bench
from bench.local import CONF, PIN_PROMPT, REGISTRY, facein, login, sudo
from bench.services import PAM_D, ServicesTest, enable, enroll_with_backup, snapshot, succeed


def findings():
    return {each["id"]: each for each in json.loads(facein("doctor", "--json").stdout)["findings"]}


def day(after):
    return datetime.datetime.now(datetime.timezone.utc).date() + datetime.timedelta(after)


class Warnings(ServicesTest):
    def setUp(self):
        super().setUp()
        self.key = enroll_with_backup()
        bench.run("gpasswd -d bob sudo")

    @bench.each(soon={"days": (2, 3), "warns": True}, one_lasts={"days": (2, 40), "warns": False})
    def test_last_key_about_to_expire(self, days, warns):
        ends = [day(each) for each in days]
        REGISTRY.unlink()
        for end in ends:
            self.key.unplug()
            self.key = bench.plug()
            succeed("enroll", "alice", "--expires", str(end))
        saying = f"expires on {ends[1]}"
        self.assertEqual(saying in enable("sudo", "--only").stderr, warns)
        self.assertEqual("expiry:alice" in findings(), warns)
        done = sudo().answer(PIN_PROMPT, bench.PIN).wait()
        self.assertEqual((done.stdout, saying in done.output), ("root\n", warns))

    @bench.each(
        by_file={"file": "/home/alice/.ecryptfs/wrapped-passphrase", "sign": "/home/alice"},
        by_module={"file": "/lib/security/pam_fscrypt.so", "sign": "pam_fscrypt.so"},
    )
    def test_only_is_refused_where_a_home_would_stay_locked(self, file, sign):
        bench.run("usermod -p * bob".split())
        bench.run("usermod -p * root".split())
        with open(PAM_D / "login", "a") as stack:
            stack.write("-auth optional pam_fscrypt.so\n")
        bench.write("/home/alice/.local/share/keyrings/login.keyring", "")
        succeed("enable", "login", "--only", "--dry-run")
        bench.write(file, "")
        self.assert_refused("enable login --only --yes", f"encrypted home ({sign})", "--force")
        enable("sudo", "--only")
        enable("login", "--only", "--force")
        self.assert_ways_in("login", key=True, password=False)

    def test_enabling_again_says_what_is_lost_and_asks(self):
        enable("sudo", "--only")
        before = snapshot()
        asked = bench.spawn("facein enable sudo --touch")
        asked.expect("the password comes back")
        asked.answer(r"\[y/N\] ", "").wait()
        self.assertNotIn("password remains", asked.output)
        self.assertEqual(snapshot(), before)
        done = succeed("enable", "sudo", "--touch", "--keep-sudo-cache", "--unattended")
        self.assertRegex(done.stderr, "(?s)a mere touch.*its cache comes back")
        self.assertNotIn("password comes back", done.stderr)
        self.assertIn("the password comes back", enable("sudo", "--touch").stderr)
        self.assertNotIn("comes back", enable("sudo").output)

    def test_sections_take_the_names_of_enable(self):
        CONF.write_text("verify=touch\n[PolKit]\nverify=required\n[GDM]\nverify=required\n"
                        "[Su-L]\n[common-auth]\n[sudp]\nverify=required\n")
        for service, needs_pin in (("polkit-1", True), ("gdm-password", True), ("login", False)):
            done = login(service=service, answers=["654321"])
            self.assertEqual(done.code != "PAM_SUCCESS", needs_pin, service)
        found = {name: each for name, each in findings().items() if name.startswith("section")}
        self.assertEqual(list(found), ["section:sudp"])
        self.assertIn("did you mean [sudo]", found["section:sudp"]["remedy"])

    @bench.each(root={"damage": "chown alice /", "remedy": "chown root"},
                etc={"damage": "chown alice /etc", "remedy": "chown root"},
                stacks={"damage": "chmod g+w /etc/pam.d", "remedy": "chmod go-w"})
    def test_disable_recovers_below_a_loose_directory(self, damage, remedy):
        before = snapshot()
        enable("sudo", "su", "--only", "--force")
        bench.run(damage)
        self.assert_refused("enable login --yes", remedy)
        self.assertIn(remedy, succeed("disable", "--all", "--yes").stderr)
        self.assertEqual(snapshot(), before)

    def test_recovery_follows_no_link(self):
        enable("sudo")
        bench.run("chown alice /etc")
        bench.run("mv /etc/pam.d /etc/moved")
        bench.run("ln -s moved /etc/pam.d")
        self.assert_refused("disable --all --yes --force", "symbolic link")


bench.main()
