"""facein enable with Debian's own sshd configuration, and over a forwarded agent."""

import itertools
from pathlib import Path

import bench
import remote
from importing import ssh_key
from bench.local import facein
from bench.services import (
    PAM_D, PASSWORD, SSHD_DROP_IN, admits, common_auth_requiring, enable, killed_at,
    snapshot, succeed,
)
from remote import CONFIG

NO_PASSWORDS = "PasswordAuthentication no\n"


class Sshd(remote.StockServerTest):
    def start(self):
        super().start(*remote.without_penalties())

    def stock_ssh(self, method):
        """Gives the password at each password prompt, and skips FaceIn's."""
        script = f'#!/bin/sh\ncase "$1" in *assword:*) echo {PASSWORD} ;; *) echo ;; esac\n'
        typist = bench.write("/tmp/typist", script, 0o755)
        env = {"SSH_ASKPASS": typist, "SSH_ASKPASS_REQUIRE": "force"}
        options = [f"-oPreferredAuthentications={method}", "-oNumberOfPasswordPrompts=1"]
        return bench.run(["ssh", *options, "-i", self.key_file, "alice@127.0.0.1", "id -un"],
                         user="carol", env=env, check=False)

    def ways_in(self):
        attempts = {
            "facein": self.ssh("-oPreferredAuthentications=keyboard-interactive",
                               "-oNumberOfPasswordPrompts=1", "alice@127.0.0.1", "id -un",
                               check=False),
            "file": self.stock_ssh("publickey"),
            "password": self.stock_ssh("password"),
            "interactive password": self.stock_ssh("keyboard-interactive"),
        }
        return {way for way, attempt in attempts.items() if attempt.stdout == "alice\n"}

    @bench.each(
        passwords_on={"setting": "", "had": {"file", "password"},
                      "gains": {"facein", "interactive password"}},
        passwords_off={"setting": NO_PASSWORDS, "had": {"file"}, "gains": {"facein"}},
    )
    def test_fallback_only_and_back_on_a_running_server(self, setting, had, gains):
        remote.append(CONFIG, setting)
        self.start()
        self.assert_refused("enable sshd --yes", "facein enroll")
        self.enrol()
        before = snapshot()
        for arguments, expected in (
            (("enable", "sshd"), had | gains),
            (("enable", "sshd", "--only", "--force"), {"facein"}),
            (("disable", "sshd"), had),
        ):
            self.assertIn("Reloaded sshd", succeed(*arguments, "--yes").stdout)
            self.wait_for_start()
            self.assertIn("unchanged", succeed(*arguments, "--yes").stdout)
            self.assertEqual(self.ways_in(), expected, arguments)
        self.assertEqual(snapshot(), before)

    def test_passwords_turned_off_later_are_found_and_taken_up(self):
        self.enrol()
        enable("sshd")
        remote.append(CONFIG, NO_PASSWORDS)
        self.assertIn("facein enable sshd' shows", facein("doctor").stdout)
        self.assertIn("changed", succeed("enable", "--refresh").stdout.split())
        self.start()
        self.assertEqual(self.ways_in(), {"facein", "file"})

    def test_refresh_lets_in_no_password_that_needed_pam_u2f(self):
        with common_auth_requiring("pam_u2f.so"):
            self.enrol()
            enable("sshd", "--replace-u2f", "--force")
        succeed("enable", "--refresh")
        self.start()
        self.assertEqual(self.ways_in(), {"facein", "file"})

    def test_refresh_leaves_key_files_that_were_let_back_in(self):
        self.enrol()
        enable("sshd", "--only", "--force")
        SSHD_DROP_IN.unlink()
        self.assert_refused("enable --refresh", "way back in", "enable sshd --only")

    def test_refresh_drops_a_removed_module_though_the_settings_are_refused(self):
        with common_auth_requiring("pam_removed.so"):
            succeed("enable", "sshd", "--unattended")
        remote.append(CONFIG, f"Match User bob\n {NO_PASSWORDS}")
        done = facein("enable", "--refresh")
        self.assertEqual((done.status, done.stdout), (1, "changed\n"))
        self.assertIn("a Match block", done.stderr)
        self.assertTrue(admits("sshd", password=PASSWORD))

    @bench.each(enable={"command": "enable sshd --unattended"}, disable={"command": "disable sshd"})
    def test_no_kill_opens_password_login(self, command):
        remote.append(CONFIG, NO_PASSWORDS)
        before = snapshot()
        for number in itertools.count(1):
            if command == "disable sshd":
                succeed("enable", "sshd", "--unattended")
            killed = killed_at(["facein", *command.split()], "fsync", number)
            interactive = "kbdinteractiveauthentication yes" in bench.run("sshd -T").stdout
            self.assertFalse(interactive and admits("sshd", password=PASSWORD), number)
            succeed("disable", "sshd")
            self.assertEqual(snapshot(), before)
            if not killed:
                break
        self.assertGreater(number, 3)

    def test_refuses_settings_that_it_cannot_honour(self):
        self.enrol()
        stock = CONFIG.read_text()
        bench.write("/etc/ssh/exceptions", "Match User bob\n  PasswordAuthentication=no\n")
        for text, saying in (
            (stock + "Nonsense yes\n", "sshd failed"),
            (stock + "Include exceptions\n", "a Match block"),
            (f"{stock}{NO_PASSWORDS}Match User bob\n KbdInteractiveAuthentication yes\n",
             "would lose it"),
            (stock + "AuthenticationMethods publickey\n", "leaves out keyboard-interactive"),
            (stock.replace("Include ", "#Include "), "does not heed"),
            (stock.replace("Include ", "#Include ") + NO_PASSWORDS, "does not heed"),
        ):
            CONFIG.write_text(text)
            self.assert_refused("enable sshd --yes", saying)
        self.assertFalse(SSHD_DROP_IN.exists())

    def test_another_pam_service_name_is_refused(self):
        """An sshd that is too old for the setting refuses it by name too."""
        remote.append(CONFIG, "PAMServiceName remote\n")
        self.assert_refused("enable sshd --unattended", "PAMServiceName")

    @bench.each(silent={"script": "exit 0", "cause": "settings are unknown"},
                noise={"script": "echo usepam yes; echo what", "cause": "settings are unknown"},
                crash={"script": "kill -SEGV $$", "cause": "sshd"})
    def test_an_sshd_that_gives_no_answer_is_unknown(self, script, cause):
        self.enrol().unplug()
        self.enrol(label="spare")
        bench.run("gpasswd -d bob sudo")
        Path("/usr/sbin/sshd").unlink()
        bench.write("/usr/sbin/sshd", f"#!/bin/sh\n{script}\n", 0o755)
        self.assert_refused("enable sshd --only --yes --force", cause)
        self.assert_refused("enable sudo --only --yes", "cannot tell whether sudo would reach", cause)
        self.assertIn("cannot tell whether", succeed("enable", "sudo", "--unattended").stderr)
        self.assertIn("sshd could not be checked", facein("doctor").stdout)

    @bench.each(everywhere={"text": "DisableForwarding yes\n"},
                matched={"text": "Match Group sudo\n AllowAgentForwarding no\n"})
    def test_no_forwarding_counts_against_only(self, text):
        self.enrol().unplug()
        self.enrol(label="spare")
        bench.run("gpasswd -d bob sudo")
        remote.append(CONFIG, text)
        self.assert_refused("enable sudo --only --yes", "sshd forwards no agent")
        self.assertIn("sshd forwards no agent", enable("sudo").stderr)
        self.assertIn("stops the agent", facein("doctor").stdout)
        bench.write("/etc/security/facein.conf", "[sudo]\nroutes=local\n")
        enable("sudo", "--only")

    def test_a_configuration_kept_elsewhere_is_scanned_or_unknown(self):
        remote.append(CONFIG, f"Match User bob\n {NO_PASSWORDS}")
        bench.write("/etc/elsewhere", CONFIG.read_text())
        CONFIG.unlink()
        Path("/usr/sbin/sshd").rename("/usr/sbin/sshd.real")
        bench.write("/usr/sbin/sshd",
                    '#!/bin/sh\nexec /usr/sbin/sshd.real -f /etc/elsewhere "$@"\n', 0o755)
        self.assert_refused("enable sshd --unattended", "Match blocks are unknown")
        bench.write(f"/usr{CONFIG}", Path("/etc/elsewhere").read_text())
        self.assert_refused("enable sshd --unattended", "a Match block gives")

    def test_methods_too_long_to_read_are_unknown(self):
        lists = "keyboard-interactive " * 13
        remote.append(CONFIG, f"AuthenticationMethods {lists} publickey\n")
        self.assert_refused("enable sshd --unattended", "settings are unknown")

    def test_turning_pam_on_does_not_open_a_locked_account(self):
        CONFIG.write_text(CONFIG.read_text().replace("UsePAM yes", "UsePAM no"))
        bench.run("usermod -L alice")
        self.start()
        self.assertNotEqual(self.stock_ssh("publickey").status, 0)
        self.assert_refused("enable sshd --unattended", "locked account alice")
        bench.run("usermod -U alice")
        succeed("enable", "sshd", "--unattended")

    def test_stack_replaced_by_an_upgrade_is_found_and_stays_only(self):
        stock = (PAM_D / "sshd").read_text()
        self.enrol()
        enable("sshd", "--only", "--force")
        enabled = snapshot()
        (PAM_D / "sshd").write_text(stock)
        self.assertIn("facein enable sshd --only' shows", facein("doctor").stdout)
        self.assert_refused("enable --refresh", "may take passwords", "enable sshd --only")
        succeed("enable", "sshd", "--unattended")
        self.assertEqual(snapshot(), enabled)

    def test_keys_that_cannot_log_in_over_ssh_do_not_count(self):
        remote.append(CONFIG, NO_PASSWORDS)
        key = bench.plug()
        bench.run("facein add alice", input=ssh_key("one") + ssh_key("two"))
        key.unplug()
        self.assert_refused("enable sshd --only --yes --way-back console",
                            "two keys", "lose sshd: alice;")
        self.assert_refused("enable sshd --only --yes --force", "that can serve sshd")

        self.enrol(label="usable")
        enable("sshd")
        Path("/home/alice/.ssh/authorized_keys").unlink()
        self.assertIn("admits them to: sshd;", succeed("revoke", "alice", "usable").stderr)

    def test_only_counts_those_who_have_key_files(self):
        remote.append(CONFIG, f"{NO_PASSWORDS}Match User bob\n AuthenticationMethods publickey\n")
        self.enrol()
        self.authorize("root", Path(f"{self.key_file}.pub").read_text())
        self.assert_refused("enable sshd --only --yes", "lose sshd: root;", "PermitRootLogin yes",
                            "would override --only", "--way-back", hide_keys=True)

    def test_live_test_reaches_the_key_through_the_forwarded_agent(self):
        self.enrol().unplug()
        key = self.enrol(label="spare")
        bench.run("gpasswd -d bob sudo")
        enable("sshd")
        self.start()
        command = "sudo -p Secret: facein enable sudo --only --yes --way-back console"
        session = self.start_ssh("-t", "alice@127.0.0.1", f"{command} && sudo id -un")
        session.answer("PIN[^\n]*: ", bench.PIN).answer("Secret:", PASSWORD)
        session.answer("PIN[^\n]*: ", bench.PIN).expect("Enabled sudo")
        session.answer("PIN[^\n]*: ", bench.PIN).expect("root")
        self.assertEqual(session.wait().status, 0, session)
        self.assertEqual(remote.results("sudo"), [("success", "verified", "agent")] * 2)
        self.assertEqual(len(key.events("blink", state="touched")), 3)
        self.assertTrue(bench.syslog("way_back=console"))
        self.assertNotRegex((PAM_D / "sudo").read_text(), "pam_unix")


bench.main(packages=["remote"])
