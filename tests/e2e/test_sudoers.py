# labels: sudo-rs
"""What enable and doctor make of sudoers, held against what the real program then does."""

import json
import os
from pathlib import Path

import bench
from bench import sudo_rs
from bench.local import PIN_PROMPT, audits, enroll, facein, sudo, use
from bench.services import ServicesTest, enable, enroll_with_backup, snapshot, succeed

LAST = "/etc/sudoers.d/zzz"
ONLY = "enable sudo --only --yes"
DRY_RUN = ("enable", "sudo", "--only", "--dry-run")

# Whether sudo asks alice for root's key when she runs id.
WHOSE_KEY = {
    "Defaults rootpw": True,
    "Defaults targetpw": True,
    "# Defaults rootpw": False,
    "Defaults use_pty # , rootpw": False,
    "# a comment goes no further \\\nDefaults rootpw": True,
    "Defaults use_pty, \\\n    rootpw": True,
    'Defaults secure_path="/usr/bin:/a, rootpw"': False,
    'Defaults secure_path="/usr/bin:/a#b", rootpw': True,
    "Defaults rootpw\nDefaults !rootpw": False,
    "Defaults:alice rootpw": True,
    "Defaults:bob rootpw": False,
    "Defaults:bob, alice rootpw": True,
    "Defaults:#1000 rootpw": True,
    "Defaults:%sudo rootpw": True,
    "Defaults:%#27 rootpw": True,
    "Defaults:%adm rootpw": False,
    "Defaults:ALL,!alice rootpw": False,
    "Defaults rootpw\nDefaults:%sudo !rootpw": False,
    "Defaults:alice !rootpw\nDefaults rootpw": True,
    "Defaults:alice rootpw\nDefaults !rootpw": False,
    "User_Alias A = bob : B = %sudo\nUser_Alias C = B\nDefaults:C rootpw": True,
    "User_Alias A = ALL, !alice\nDefaults:A rootpw": False,
    "Defaults@testhost rootpw": bench.SUDO_RS,
    "Defaults@canonical rootpw": not bench.SUDO_RS,
    "Host_Alias H = elsewhere\nDefaults@H rootpw": False,
    "Defaults>root rootpw": True,
    "Defaults>root rootpw\nDefaults>root !rootpw": False,
    "Defaults!/usr/bin/id rootpw\nDefaults !rootpw": True,
    "@include ../extra/on": True,
    "#include /etc/extra/on": True,
    "# include /etc/extra/on": False,
    "@includedir /etc/extra": True,
    "@includedir /etc/passed-over": False,
}
WHOSE_KEY_UNDER_SUDO = {
    "Defaults runaspw": True,
    "Defaults use_pty\r\n\r\nDefaults rootpw \r": True,
    'Defaults:"ALICE" rootpw': True,
    "Defaults@canon* rootpw": True,
    "Defaults@*.example rootpw": True,
    "Defaults !fqdn\nDefaults@testhost rootpw": True,
    "@include /etc/%h": True,
}


def sudoers(text, path=LAST):
    bench.write(path, f"{text}\n", mode=0o440)


def findings():
    report = json.loads(facein("doctor", "--json").stdout)
    return {found["id"]: found for found in report["findings"]}


def stand_in(path, script):
    program = Path(path).resolve()
    program.unlink()
    bench.write(program, f"#!/bin/sh\n{script}\n", mode=0o755)


class Machine(ServicesTest):
    def setUp(self):
        super().setUp()
        bench.run("gpasswd -d bob sudo")
        self.key = enroll_with_backup()

    def assert_unknown(self, cause):
        self.assert_refused(ONLY, "cannot tell", cause, "visudo -c", "--force")
        self.assertIn(cause, findings()["unchecked:sudoers"]["message"])


class Settings(Machine):
    def test_only_is_refused_just_when_sudo_asks_for_roots_key(self):
        for path in ("extra/on", "passed-over/a.conf", "passed-over/b~", "testhost"):
            sudoers("Defaults rootpw", f"/etc/{path}")
        sudoers("Defaults !rootpw", "/etc/extra/Z")
        bench.write("/etc/hosts", "127.0.1.1 canonical.example testhost\n")
        stack = Path("/etc/pam.d/sudo")
        stock = stack.read_text()
        cases = WHOSE_KEY if bench.SUDO_RS else WHOSE_KEY | WHOSE_KEY_UNDER_SUDO
        for text, of_root in cases.items():
            with self.subTest(text):
                sudoers(text)
                use("verify=touch")
                sudo().wait()
                stack.write_text(stock)
                self.assertEqual(audits()[-1]["user"], "root" if of_root else "alice")
                done = facein(*DRY_RUN)
                self.assertEqual((done.status != 0, "key of root" in done.stderr),
                                 (of_root, of_root), done)

    def test_rootpw_is_named_and_works_once_root_has_keys(self):
        bench.run("usermod -p * root")
        sudoers("\n\nDefaults:%sudo \\\n rootpw")
        self.assert_refused(ONLY, f"{LAST}:3")
        self.assertIn("key of root", enable("sudo").stderr)
        self.assertIn(f"{LAST}:3", findings()["sudo-rootpw"]["remedy"])
        self.key.unplug()
        roots = enroll("roots", "root").unplug()
        self.key.plug()
        self.assert_refused(ONLY, "no backup")
        self.key.unplug()
        enroll("roots-spare", "root").unplug()
        self.key.plug()
        self.assert_refused(f"{ONLY} --user alice", "the test of sudo failed")
        roots.plug()
        enable("sudo", "--only")
        self.assertEqual(sudo().answer(PIN_PROMPT, bench.PIN).wait().stdout, "root\n")
        self.assertIn("last key of root", succeed("revoke", "root", "--all").stderr)

    def test_a_group_is_known_by_its_other_name(self):
        bench.run("groupadd -o -g 27 ops")
        sudoers("Defaults:%ops rootpw")
        self.assert_refused(ONLY, f"{LAST}:1")

    def test_the_cache_is_reported_just_when_it_is_on(self):
        for text, cached in {"": False, "Defaults:bob timestamp_timeout=5": False,
                             "Defaults:%sudo timestamp_timeout = 0.5": True}.items():
            sudoers(text)
            warning = enable("sudo", "--touch").stderr
            self.assertEqual(("facein:" in warning, f"{LAST}:1" in warning), (cached, cached))
            self.assertEqual("sudo-cache:alice" in findings(), cached)
            twice = bench.run(["sh", "-c", "sudo -K; sudo id && sudo id"], user="alice", tty=True)
            self.assertEqual(twice.output.count("Touch"), 1 if cached else 2)
            succeed("disable", "sudo")

    def test_doctor_finds_what_runs_unasked(self):
        for text, unasked in {
            "alice ALL = NOPASSWD: /usr/bin/id": True,
            "alice ALL = /usr/bin/id # NOPASSWD: ALL": False,
            "%sudo ALL=(ALL:ALL) /bin/ls, NOPASSWD : /bin/cat, \\\n /usr/bin/id": True,
            "alice elsewhere = NOPASSWD: ALL : ALL = /usr/bin/id": False,
            "alice elsewhere = ALL : ALL = (root) NOPASSWD: ALL": True,
            "ALL, !alice ALL = NOPASSWD: ALL": False,
        }.items():
            sudoers(text)
            self.assertEqual(sudo("-n", "id").wait().status == 0, unasked, text)
            self.assertEqual("sudo-nopasswd:alice" in findings(), unasked, text)


class Unknown(Machine):
    def test_what_cannot_be_read_or_judged(self):
        sudoers("Defaults !rootpw", "/etc/loose")
        os.chmod("/etc/loose", 0o666)
        sudoers(("#" * 99 + "\n") * 50_000, "/etc/huge")
        for text, cause in {
            "@include /etc/absent": "cannot open /etc/absent",
            "@include /etc/loose": "/etc/loose can be written by others",
            "@include /etc/huge": "/etc/huge",
            "@include /dev/zero": "not a regular file",
            "@include zzz": "levels deep",
            "Defaults rootpw rootpw": "visudo failed",
        }.items():
            sudoers(text)
            self.assert_unknown(cause)

    @bench.only_under("sudo")
    def test_a_netgroup_or_an_address_counts_only_where_it_matters(self):
        for text, cause in {"Defaults:+ops rootpw": "+ops", "+ops ALL = ALL": "+ops",
                            "Defaults:+ops timestamp_timeout=30": "+ops",
                            "Defaults@192.0.2.0/24 rootpw": "192.0.2.0/24"}.items():
            sudoers(text)
            self.assert_refused(ONLY, "cannot tell", f"{LAST}:1 depends on {cause}")
        sudoers("Defaults:+ops insults\nDefaults:+ops rootpw\nDefaults:%sudo !rootpw")
        self.assertEqual(succeed(*DRY_RUN).stderr, "")

    @bench.only_under("sudo")
    def test_with_a_directory_sudo_itself_lists_the_rules(self):
        with open("/etc/nsswitch.conf", "a") as file:
            file.write("sudoers: files ldap\n")
        self.assertEqual(succeed(*DRY_RUN).stderr, "")
        # Debian's sudo is built without LDAP, so a wrapper adds the rules of a directory.
        sudoers("alice ALL = " + "/bin/ls, " * 20 + "NOPASSWD: /bin/id\nDefaults>root rootpw")
        bench.run(["sh", "-c", "sudo -l -U alice > /tmp/listing"])
        os.unlink(LAST)
        os.rename("/usr/bin/sudo", "/usr/lib/real-sudo")
        for answer in ("cat /tmp/listing", "echo 'sudo: no LDAP server'; cat /tmp/listing"):
            script = f'#!/bin/sh\n[ "$1" = -V ] && exec /usr/lib/real-sudo -V\n{answer}\n'
            bench.write("/usr/bin/sudo", script, mode=0o755)
            if "LDAP" in answer:
                self.assert_unknown("no LDAP server")
            else:
                self.assert_refused(ONLY, "key of root", "'sudo -l'")
                self.assertIn("sudo-nopasswd:alice", findings())

    @bench.each(
        crashing={"script": "kill -SEGV $$", "cause": "sudo crashed"},
        silent={"script": "", "cause": "shows neither"},
        garbled={"script": r"printf '\033[2J\377\0junk'", "cause": "shows neither"},
        failing={"script": r"printf '\033[2Jno'; exit 3", "cause": r"failed: \x1b[2Jno"},
    )
    def test_a_sudo_that_gives_no_answer(self, script, cause):
        stand_in("/usr/bin/sudo", script)
        self.assert_unknown(cause)
        self.assertIn(cause, enable("sudo", "--only", "--force").stderr)
        succeed("disable", "sudo", "--yes")

    @bench.only_under("sudo")
    def test_a_sudo_that_hangs(self):
        stand_in("/usr/bin/sudo", "exec sleep 600")
        before = snapshot()
        for command in [bench.spawn(f"facein {words}", timeout=90) for words in (ONLY, "doctor")]:
            self.assertIn("sudo gave no answer in 20 seconds", command.wait().output)
            self.assertNotEqual(command.status, 0)
        self.assertEqual(snapshot(), before)

    @bench.each(crashing={"script": "kill -SEGV $$"}, silent={"script": ""})
    def test_a_visudo_that_gives_no_answer(self, script):
        stand_in("/usr/sbin/visudo", script)
        self.assert_unknown("visudo")
        self.assert_refused("enable sudo --unattended", "cannot have zz-facein checked")

    def test_a_password_that_is_kept_elsewhere(self):
        bench.run("usermod -aG sudo bob")
        bench.edit("/etc/shadow", "\nbob:", "\ngone:")
        self.assert_refused(ONLY, "cannot tell whether bob would lose sudo")
        bench.edit("/etc/passwd", "bob:x:", "bob:*:")
        self.assert_refused(ONLY, "cannot tell whether bob would lose sudo")

    def test_a_usermod_that_does_nothing(self):
        enable("sudo", "--only")
        stand_in("/usr/sbin/usermod", "")
        self.assert_refused("forget-password alice --yes", "left the hash")


@bench.only_under("sudo-rs")
class TwoPrograms(Machine):
    def test_each_is_judged_by_its_own_file(self):
        sudoers("%sudo ALL=(ALL) ALL\nDefaults rootpw", "/etc/sudoers-rs")
        self.assert_refused(ONLY, "/etc/sudoers-rs:2")
        sudoers("%sudo ALL=(ALL) ALL", "/etc/sudoers-rs")
        self.assert_refused(ONLY, "keeps its cache; check that /etc/sudoers, and /etc/sudoers-rs")
        sudoers("%sudo ALL=(ALL) ALL\nDefaults timestamp_timeout=0", "/etc/sudoers-rs")
        sudoers("Defaults rootpw\nalice ALL = NOPASSWD: ALL")
        self.assertEqual(enable("sudo").stderr, "")
        self.assertEqual(succeed(*DRY_RUN).stderr, "")
        self.assertNotIn("sudo-nopasswd:alice", findings())
        sudo_rs.install_sudo_beside_it()
        self.assert_refused(ONLY, f"{LAST}:1")
        self.assertIn("sudo-nopasswd:alice", findings())

    def test_both_accept_the_drop_in_and_the_key(self):
        sudo_rs.install_sudo_beside_it()
        self.assertNotIn("facein:", enable("sudo", "--only", "--touch").stderr)
        for program in ("sudo", "sudo.ws"):
            done = bench.run([program, "id", "-un"], user="alice", tty=True, split=True)
            self.assertEqual((done.stdout, done.stderr), ("root\n", ""))


bench.main()
