"""sshd's host keys and settings: FaceIn works under each, or enable and doctor name it."""

import json
import random
from pathlib import Path

import bench
import remote
from bench.local import CONF, facein
from bench.services import PASSWORD, enable, succeed
from remote import CONFIG, HOME

HOST_KEY = Path("/etc/ssh/ssh_host_ed25519_key")
RECORD = Path("/etc/facein/host_keys")
EARLIER = Path("/etc/ssh/sshd_config.d/00-a.conf")
ONLY = "enable sshd --only --yes --way-back console"


def findings():
    return {each["id"] for each in json.loads(facein("doctor", "--json").stdout)["findings"]}


class Server(remote.StockServerTest):
    def setUp(self):
        super().setUp()
        self.enrol().unplug()
        self.key = self.enrol(label="spare")
        bench.run("usermod --groups '' --password * bob")
        for setting in remote.without_penalties():
            remote.append(CONFIG, f"{setting}\n")

    def log_in(self, *options, command="id -un"):
        return self.ssh(*options, "-oNumberOfPasswordPrompts=1", "alice@127.0.0.1", command,
                        check=False).stdout


class HostKeys(Server):
    def trust(self, public_key):
        bench.write(HOME / ".ssh/known_hosts", f"127.0.0.1 {public_key}\n", owner="carol")

    def no_public_file(self):
        Path(f"{HOST_KEY}.pub").unlink()

    def elsewhere(self):
        Path("/etc/host keys").mkdir()
        self.trust(remote.keygen("/etc/host keys/one", "ecdsa", "-m", "PEM"))
        Path("/etc/host keys/one.pub").unlink()
        remote.append(CONFIG, 'HostKey "/etc/host keys/one"\n')

    def stale(self):
        bench.write(f"{HOST_KEY}.pub", remote.keygen("/tmp/old"))

    def certificate(self):
        authority = remote.keygen("/tmp/authority")
        bench.run(f"ssh-keygen -s /tmp/authority -I host -h -n 127.0.0.1 {HOST_KEY}.pub")
        self.no_public_file()
        remote.append(CONFIG, f"HostCertificate {HOST_KEY}-cert.pub\n")
        bench.write(HOME / ".ssh/known_hosts", f"@cert-authority * {authority}\n", owner="carol")

    def agent(self):
        bench.spawn("ssh-agent -D -a /run/host-agent", tty=False)
        bench.wait_until(Path("/run/host-agent").exists)
        bench.run(["ssh-add", HOST_KEY], env={"SSH_AUTH_SOCK": "/run/host-agent"})
        HOST_KEY.unlink()
        Path(f"{HOST_KEY}.pub").rename("/etc/ssh/held.pub")
        remote.append(CONFIG, "HostKeyAgent /run/host-agent\nHostKey /etc/ssh/held.pub\n")

    @bench.each(**{name: {"change": name} for name in
                   ("no_public_file", "elsewhere", "stale", "certificate", "agent")})
    def test_login_and_sudo_work(self, change):
        getattr(self, change)()
        succeed(*ONLY.split())
        enable("sudo", "--only")
        self.start()
        self.assertEqual(self.log_in(command="sudo id -un"), "root\n")
        self.assertFalse([each for each in findings() if "host-keys" in each or "sshd" in each])
        succeed("disable", "sshd", "--yes")
        self.assertTrue(RECORD.exists())
        succeed("disable", "sudo", "--yes")
        self.assertFalse(RECORD.exists())

    def test_later_changes_work_or_are_noticed(self):
        succeed(*ONLY.split())
        self.no_public_file()
        self.assertNotIn("host-keys:sshd", findings())
        old = HOST_KEY.rename("/etc/old")
        remote.keygen(HOST_KEY)
        self.assertNotIn("host-keys:sshd", findings())
        # The replaced key no longer counts, so a server that has it is refused.
        remote.append(CONFIG, f"HostKey {old}\n")
        self.assertIn("host-keys:sshd", findings())
        self.start()
        self.assertEqual(self.log_in(), "")
        self.assertIn("changed", succeed("enable", "--refresh").stdout.split())
        self.assertEqual(self.log_in(), "alice\n")

    @bench.each(none={"keep": False}, old={"keep": True})
    def test_a_key_replaced_without_its_public_file_is_noticed(self, keep):
        succeed(*ONLY.split())
        self.trust(remote.keygen("/etc/new"))
        Path("/etc/new").rename(HOST_KEY)
        if not keep:
            self.no_public_file()
        self.assertIn("host-keys:sshd", findings())
        succeed("enable", "--refresh")
        self.start()
        self.assertEqual(self.log_in(), "alice\n")

    def test_a_stale_public_file_stops_counting(self):
        self.stale()
        succeed(*ONLY.split())
        self.trust(Path("/tmp/old.pub").read_text())
        self.start("HostKey=/tmp/old", "PidFile=/run/sshd.pid")
        self.assertEqual(self.log_in(), "")
        self.assertEqual(remote.results("sshd"), [("failure", "wrong-host", "ssh")])

    def test_the_running_servers_own_options_count(self):
        self.trust(remote.keygen("/etc/other"))
        self.start("HostKey /etc/other")
        succeed(*ONLY.split())
        self.wait_for_start()
        self.assertEqual(self.log_in(), "alice\n")

    def test_a_setting_that_misses_a_key_is_named(self):
        CONF.write_text("host_keys=/etc/nowhere.pub\n")
        self.assert_refused(ONLY, "host_keys=/etc/nowhere.pub leaves out")
        self.assertIn("leaves out", succeed("enable", "sshd", "--unattended").stderr)
        self.assertIn("host-keys:sshd", findings())


class Settings(Server):
    def test_what_keeps_the_administrator_out_is_named(self):
        stock = CONFIG.read_text()
        enable("sshd")
        for text, name in (
            ("DenyUsers bob a?i*", "DenyUsers"),
            ("AllowUsers bob alice@10.0.0.0/8,!127.*", "AllowUsers"),
            ("DenyGroups sudo", "DenyGroups"),
            ("Match User alice\nAllowGroups bob", "AllowGroups"),
            ("Match Group sudo\nMaxAuthTries 0", "MaxAuthTries"),
            ("Match Group sudo\nForceCommand internal-sftp", "ForceCommand"),
            ("Match User alice\nChrootDirectory /home", "ChrootDirectory"),
            ("LoginGraceTime 5", "LoginGraceTime"),
            *([("Match User alice\nRefuseConnection yes", "RefuseConnection")]
              if remote.sshd_version() >= (9, 9) else []),
        ):
            CONFIG.write_text(f"{stock}{text}\n")
            self.assert_refused(ONLY, f"{name} keeps alice")
            self.assertIn(f"sshd-blocks:{name}", findings())

    def test_another_stack_for_some_logins_is_refused(self):
        """An sshd that is too old for the setting refuses it by name too."""
        remote.append(CONFIG, "Match User bob\nPAMServiceName other\n")
        self.assert_refused(ONLY, "PAMServiceName")

    def test_other_ways_in_are_named(self):
        ways = {"TrustedUserCAKeys": "/etc/ssh/authority", "HostbasedAuthentication": "yes",
                "AuthorizedKeysCommand": "/bin/true", "GSSAPIAuthentication": "yes",
                "KerberosAuthentication": "yes", "PermitEmptyPasswords": "yes"}
        bench.write("/etc/krb5.keytab", "")
        remote.append(CONFIG, "AuthorizedKeysCommandUser nobody\nMatch User bob\n" +
                      "".join(f"{name} {value}\n" for name, value in ways.items()))
        self.assert_refused(ONLY, *ways)
        enable("sshd")
        self.assertLessEqual({f"sshd-weakens:{name}" for name in ways}, findings())
        succeed(*ONLY.split(), "--force")
        self.assertFalse([each for each in findings() if each.startswith("sshd-weakens")])

    def test_a_required_key_file_is_kept(self):
        remote.append(CONFIG, "KbdInteractiveAuthentication yes\n"
                              "AuthenticationMethods publickey,keyboard-interactive\n")
        bench.edit(CONFIG, "KbdInteractiveAuthentication no\n", "")
        self.assertIn("is kept", succeed(*ONLY.split(), "--force").stderr)
        self.assertEqual(succeed("enable", "--refresh").stdout, "unchanged\n")
        self.start()
        self.assertEqual((self.log_in(), self.log_in("-i", self.key_file)), ("", "alice\n"))

    def test_a_factor_that_cannot_be_kept_is_said(self):
        remote.append(CONFIG, "AuthenticationMethods publickey,password\n")
        self.assert_refused(ONLY, "drop a required factor")
        self.assertIn("drop a required factor", succeed(*ONLY.split(), "--force").stderr)


HARMLESS = [
    "PasswordAuthentication no", "PubkeyAuthentication no", "KbdInteractiveAuthentication yes",
    "PermitRootLogin yes", "MaxAuthTries 2", "LoginGraceTime 30", "LoginGraceTime 0",
    "AllowUsers al* bob", "AllowUsers alice@127.0.0.0/8", "DenyUsers bob alice@10.*",
    "AllowGroups sudo", "DenyGroups bob", "DisableForwarding yes", "GSSAPIAuthentication yes",
    "ExposeAuthInfo yes", "Banner /etc/passwd",
]
DOUBTFUL = [
    "UsePAM no", "KbdInteractiveAuthentication no", "AuthenticationMethods any",
    "AuthenticationMethods publickey", "AuthenticationMethods publickey,keyboard-interactive",
    "AuthenticationMethods password,keyboard-interactive", "AuthenticationMethods password",
    "AuthenticationMethods publickey keyboard-interactive", "PasswordAuthentication yes",
    "PermitEmptyPasswords yes", "MaxAuthTries 0", "DenyUsers alice", "AllowUsers bob",
    "AllowGroups bob", "DenyGroups sudo", "HostbasedAuthentication yes",
]
FROM_9_9 = ["PAMServiceName other", "RefuseConnection yes"]
PLACES = ["earlier", "main", "Match all", "Match User alice", "Match Group sudo", "Match User bob",
          "Match Address 127.0.0.1"]
SEED, CASES = 11, 24


class RandomSettings(Server):
    time_limit = 600

    def configure(self, stock, chosen):
        def at(place):
            return "".join(f"{setting}\n" for where, setting in chosen if where == place)

        include = "Include /etc/ssh/sshd_config.d/*.conf\n"
        EARLIER.write_text(at("earlier"))
        CONFIG.write_text(stock.replace(include, include + at("main")) +
                          "".join(f"{place}\n{at(place)}" for place in PLACES[2:] if at(place)))

    def admits_without_the_key(self):
        """One ssh offers the key file, then the password by both methods that carry it."""
        script = f'#!/bin/sh\ncase "$1" in *assword:*) echo {PASSWORD} ;; *) echo ;; esac\n'
        env = {"SSH_ASKPASS": bench.write("/tmp/typist", script, 0o755),
               "SSH_ASKPASS_REQUIRE": "force"}
        return bench.run(["ssh", "-oNumberOfPasswordPrompts=1", "-i", self.key_file,
                          "-oPreferredAuthentications=publickey,password,keyboard-interactive",
                          "alice@127.0.0.1", "true"], user="carol", env=env, check=False).status == 0

    def test_only_admits_the_administrator_with_the_key_and_nobody_without(self):
        chance, stock, accepted = random.Random(SEED), CONFIG.read_text(), 0
        doubtful = DOUBTFUL + (FROM_9_9 if remote.sshd_version() >= (9, 9) else [])
        bench.run("usermod --password * root")
        self.start()
        self.assertTrue(self.admits_without_the_key())
        for _ in range(CASES):
            chosen = [(chance.choice(PLACES[:2]), each) for each in chance.sample(HARMLESS, 2)]
            chosen += [(chance.choice(PLACES[:2] if "UsePAM" in each else PLACES), each)
                       for each in chance.sample(doubtful, chance.randint(0, 2))]
            self.configure(stock, chosen)
            done = facein(*ONLY.split())
            if done.status != 0:
                self.assertNotIn("Reloaded", done.stdout, chosen)
                continue
            accepted += 1
            self.wait_for_start()
            self.assertEqual(self.log_in("-i", self.key_file), "alice\n", chosen)
            self.assertFalse(self.admits_without_the_key(), chosen)
            self.configure(stock, [])
            succeed("disable", "sshd", "--yes")
            self.wait_for_start()
        print(f"{accepted} of {CASES} accepted")
        self.assertGreaterEqual(accepted, CASES // 4)


bench.main(packages=["remote"])
