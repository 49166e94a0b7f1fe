# labels: sudo-rs
"""enable sshd --only --allow-sk, with Debian's sshd. Whoever logs in as bob has stock ssh alone."""

import json
from pathlib import Path

import bench
import remote
from bench.local import CONF, USERS, facein
from bench.services import PAM_D, SSHD_DROP_IN, enable, snapshot, succeed
from remote import CONFIG, HOME

ALLOW = ("sshd", "--only", "--allow-sk", "--way-back", "console")
PIN = ("-O", "verify-required")


def findings():
    return {each["id"] for each in json.loads(facein("doctor", "--json").stdout)["findings"]}


class StockClientTest(remote.StockServerTest):
    time_limit = 300

    def setUp(self):
        super().setUp()
        bench.run("usermod -p * root")

    def make(self, name, *options, kind="ecdsa-sk", user="bob"):
        line = remote.keygen(HOME / name, kind, "-C", name, *options, user="carol",
                             env=bench.askpass())
        if user:
            bench.run(["facein", "add", user], input=line)
        return line

    def start(self):
        super().start(*remote.without_penalties())

    def admits(self, name, user="bob"):
        done = bench.run(["ssh", "-i", HOME / name, "-oPreferredAuthentications=publickey",
                          f"{user}@127.0.0.1", "id -un"], user="carol", env=bench.askpass(),
                         check=False)
        self.assertTrue(done.stdout == f"{user}\n" or "Permission denied" in done.stderr, done)
        return done.status == 0

    def admitted(self, *names):
        return [name for name in names if self.admits(name)]

    def refusal(self):
        return bench.syslog("event=sk-refused")[-1]


@bench.only_under("sudo")
class AllowSk(StockClientTest):
    def setUp(self):
        super().setUp()
        self.enrol(label="spare").unplug()
        self.key = self.enrol()

    def test_only_the_registrys_keys_log_in_and_under_its_policy(self):
        self.make("pin", *PIN)
        self.make("ed", *PIN, kind="ed25519-sk")
        self.make("touch")
        self.make("untouched", "-O", "no-touch-required")
        files = Path(f"{self.key_file}.pub").read_text() + self.make("stray", *PIN, user=None)
        self.authorize("bob", files)
        bench.write("/etc/ssh/more-keys/bob", files)
        remote.append(CONFIG, "Match User bob\n AuthorizedKeysFile /etc/ssh/more-keys/%u\n"
                      " PubkeyAcceptedAlgorithms +ssh-ed25519\n")
        stock = snapshot()
        self.start()
        self.assert_refused("enable sshd --only --yes --way-back console", "lose sshd: bob;",
                            "if you add --allow-sk")
        self.assertIn("verify-required", enable(*ALLOW).stdout)
        self.wait_for_start()
        self.assertEqual(self.admitted("pin", "ed", "touch", "stray", "key-file"), ["pin", "ed"])
        self.assertFalse(self.admits("pin", user="alice"))
        self.assertEqual(self.ssh("alice@127.0.0.1", "id -un").stdout, "alice\n")
        self.assertIn("--allow-sk", facein("status", user="bob").stdout)
        self.assertEqual({each for each in findings() if "sshd" in each or "sk-" in each},
                         {"sk-login"})
        for again in (["--refresh"], ["sshd", "--unattended"], [*ALLOW, "--yes"]):
            self.assertIn("unchanged", succeed("enable", *again).stdout)

        enable(*ALLOW, "--touch")
        self.assertEqual(self.admitted("touch", "untouched"), ["touch"])
        self.assert_refused("enable sshd --only --yes --way-back console", "lose sshd: bob;")
        self.assertIn("such as those of bob", succeed("disable", "sshd", "--yes").stderr)
        self.wait_for_start()
        self.assertEqual(snapshot(), stock)
        self.assertEqual(self.admitted("pin", "key-file"), ["key-file"])

    def test_a_key_stops_at_once_whatever_its_source(self):
        for name in ("listed", "local"):
            self.make(name, *PIN)
        listed, local = (USERS / "bob").read_text().splitlines()
        source = bench.write("/etc/facein/source", f"{listed}\n")
        bench.write(USERS / "bob", f"{local}\n")
        bench.add_user("facein-registry", system=True)
        bench.write("/etc/facein/ask", f'#!/bin/sh\n[ "$1" != bob ] || cat {source}\n', 0o755)
        bench.write(CONF, "[sshd]\nregistry_command=/etc/facein/ask\n")
        enable(*ALLOW)
        self.start()
        for name, line, path in (("listed", listed, source), ("local", local, USERS / "bob")):
            self.assertTrue(self.admits(name))
            path.write_text(line.replace(" key=", " expires=2020-01-01 key="))
            self.assertFalse(self.admits(name))
            self.assertIn(f"reason=expired user=bob key={name} ", self.refusal())
            path.write_text(f"{line}\n")
        succeed("revoke", "bob", "listed")
        self.assertEqual(self.admitted("local", "listed"), ["local"])
        self.assertIn("reason=revoked", self.refusal())
        source.unlink()
        self.assertEqual(self.admitted("local", "listed"), ["local"])
        self.assertIn("reason=registry-down", self.refusal())

        revoked = Path("/etc/facein/revoked")
        for path, text, reason in ((revoked, "nonsense\n", "file-damaged"),
                                   (CONF, "verify=maybe\n", "bad-setting"),
                                   (PAM_D / "sshd", "@include common-auth\n", "bad-setting")):
            sound = path.read_text()
            path.write_text(text)
            self.assertFalse(self.admits("local"))
            self.assertIn(f"reason={reason}", self.refusal())
            path.write_text(sound)
        succeed("revoke", "bob", "local")
        self.assertFalse(self.admits("local"))

    def test_a_certificate_does_not_admit(self):
        self.make("pin", *PIN)
        self.make("certified", *PIN, user=None)
        remote.keygen("/etc/ssh/ca")
        bench.run(["ssh-keygen", "-s", "/etc/ssh/ca", "-I", "bob", "-n", "bob",
                   HOME / "certified.pub"])
        remote.append(CONFIG, "TrustedUserCAKeys /etc/ssh/ca.pub\n")
        self.start()
        self.assertTrue(self.admits("certified"))
        self.assert_refused(f"enable {' '.join(ALLOW)} --yes", "admits by certificates")
        enable(*ALLOW, "--force")
        self.wait_for_start()
        self.assertEqual(self.admitted("certified", "pin"), ["pin"])

    def test_root_gets_in_where_sshd_lets_it_use_a_key(self):
        self.make("bobs", *PIN)
        self.authorize("root", self.make("roots", *PIN, user="root"))
        enable(*ALLOW)
        self.start()
        self.assertTrue(self.admits("roots", user="root"))
        self.assertNotIn("sshd-blocks:PermitRootLogin", findings())

    def test_an_auth_rule_that_bars_somebody_is_not_skipped_unasked(self):
        self.make("pin", *PIN)
        stack, barred = PAM_D / "sshd", bench.write("/etc/ssh/barred", "bob\n")
        stock = stack.read_text()
        listed = f"pam_listfile.so item=user sense=deny onerr=fail file={barred}"
        for rules, module in (
            (f"auth required {listed}", "pam_listfile.so"),
            ("auth [success=die default=ignore] pam_succeed_if.so user = bob", "pam_succeed_if.so"),
            ("auth [success=1 default=ignore] pam_access.so\nauth requisite pam_deny.so",
             "pam_access.so"),
        ):
            stack.write_text(f"{rules}\n{stock}")
            self.assert_refused(f"enable {' '.join(ALLOW)} --yes", f"would skip {module}")
        stack.write_text("auth required pam_env.so\nauth requisite pam_nologin.so\n"
                         f"auth optional pam_access.so\naccount required {listed}\n{stock}")
        enable(*ALLOW)
        self.start()
        self.assertNotIn("sk-login:auth-rule", findings())
        ssh = ["ssh", "-i", HOME / "pin", "bob@127.0.0.1", "id -un"]
        self.assertEqual(bench.run(ssh, user="carol", env=bench.askpass(), check=False).stdout, "")
        barred.write_text("")
        self.assertTrue(self.admits("pin"))
        bench.edit(stack, f"account required {listed}", f"auth required {listed}")
        self.assertIn("sk-login:auth-rule", findings())

    def test_disabling_strands_no_administrator(self):
        line = self.make("pin", *PIN)
        remote.append(CONFIG, "PasswordAuthentication no\n")
        stock = snapshot()
        enable(*ALLOW)
        self.start()
        self.assert_refused("disable --all --yes", "bob would lose SSH", "facein export bob")
        self.assertIn("dry run", succeed("disable", "sshd", "--force", "--dry-run").stdout)
        exported = succeed("export", "bob", "--format", "authorized_keys").stdout
        self.assertIn(line, exported)
        self.authorize("bob", exported)
        succeed("disable", "--all", "--yes")
        self.wait_for_start()
        self.assertEqual(snapshot(), stock)
        self.assertTrue(self.admits("pin"))

    def test_what_would_defeat_it_is_refused_or_found(self):
        self.make("pin", *PIN)
        command = f"enable {' '.join(ALLOW)} --yes"
        for arguments in ("sshd --allow-sk", "sudo --only --allow-sk"):
            self.assert_refused(f"enable {arguments} --yes", "goes with 'enable sshd --only'")
        bench.edit(CONFIG, "KbdInteractiveAuthentication no", "KbdInteractiveAuthentication yes")
        stock = CONFIG.read_text()
        for text, saying in (
            ("AuthenticationMethods publickey,keyboard-interactive\n", "a factor beside FaceIn"),
            ("Match User bob\n AuthenticationMethods keyboard-interactive\n", "a Match block"),
        ):
            CONFIG.write_text(stock + text)
            self.assert_refused(command, saying)
        CONFIG.write_text(stock)
        earlier = SSHD_DROP_IN.with_name("00-earlier.conf")
        bench.write(earlier, "Match User bob\n AuthorizedKeysFile .ssh/authorized_keys\n")
        self.assert_refused(f"{command} --force", "does not heed")
        hidden = earlier.rename(earlier.with_suffix(".off"))
        bench.write(SSHD_DROP_IN, "Banner none")
        enable(*ALLOW)
        self.assertRegex(SSHD_DROP_IN.read_text(), "\nBanner none\n#.*\nMatch all\n")

        hidden.rename(earlier)
        self.assertLessEqual({"sk-login:settings", "sshd-weakens:PubkeyAuthentication"}, findings())
        earlier.unlink()
        Path("/usr/bin/facein").chmod(0o775)
        self.assertIn("sk-login:program", findings())
        self.assert_refused(command, "sshd would not run")
        Path("/usr/bin/facein").chmod(0o755)

        enabled = snapshot()
        (PAM_D / "sshd").write_text("@include common-auth\n")
        self.assertIn("enable sshd --only --allow-sk' shows", facein("doctor").stdout)
        succeed("enable", "sshd", "--unattended")
        self.assertEqual(SSHD_DROP_IN.read_bytes(), enabled[str(SSHD_DROP_IN)][0])


class NobodyHasFacein(StockClientTest):
    def setUp(self):
        super().setUp()
        for user in ("bob", "carol"):
            bench.run(f"usermod -p * {user}")
        self.key = bench.plug(owner="carol")
        self.env = {**bench.askpass(), "SSH_AUTH_SOCK": str(HOME / "agent")}
        bench.spawn(["ssh-agent", "-D", "-a", HOME / "agent"], user="carol", tty=False,
                    env=self.env)
        bench.wait_until((HOME / "agent").exists)

    def hold(self, name):
        bench.run("ssh-add -D", user="carol", env=self.env)
        bench.run(["ssh-add", HOME / name], user="carol", env=self.env)

    def on_server(self, line, login, forward="-A"):
        return bench.run(["ssh", forward, "-tt", "-oIdentitiesOnly=yes", "-i", HOME / login,
                          "-oPreferredAuthentications=publickey", "alice@127.0.0.1", line],
                         user="carol", env=self.env, check=False, timeout=120)

    def test_the_administrator_goes_passwordless_with_stock_ssh(self):
        self.make("touch", user="alice")
        for name in ("main", "spare"):
            self.make(name, *PIN, user="alice")
        succeed("enable", "sudo", "--unattended", "--routes", "ssh-agent")
        free = bench.write("/etc/sudoers.d/zzz-free", "alice ALL=(ALL) NOPASSWD: ALL\n", 0o440)
        self.start()
        command = f"sudo facein enable {' '.join(ALLOW)} --yes"
        before = snapshot()
        for name, forward in (("touch", "-A"), ("main", "-a")):
            self.hold(name)
            done = self.on_server(command, "key-file", forward)
            self.assertIn("must be seen to ask for its PIN", done.output)
            self.assertEqual((done.status, snapshot()), (1, before))
        free.unlink()
        command += " && sudo facein enable sudo --only --way-back console --yes"
        done = self.on_server(command, "key-file")
        self.assertEqual(done.status, 0, done)
        self.wait_for_start()
        self.assertFalse(self.admits("key-file", user="alice"))
        self.assertIn("root", self.on_server("sudo id -un", "main").stdout)

        def assert_stopped(reason):
            self.assertFalse(self.admits("main", user="alice"))
            self.assertIn(f"reason={reason}", self.refusal())
            self.assertRegex(self.on_server("sudo true; echo status=$?", "spare").stdout,
                             "(?s)'ssh -A' and an enrolled key.*status=1")

        self.assertIn("'ssh -A'", self.on_server("sudo true", "main", "-a").stdout)
        registry = (USERS / "alice").read_text()
        bench.edit(USERS / "alice", "label=main ", "label=main expires=2020-01-01 ")
        assert_stopped("expired")
        (USERS / "alice").write_text(registry)
        self.assertIn("root", self.on_server("sudo id -un", "spare").stdout)
        succeed("revoke", "alice", "main")
        (USERS / "alice").write_text(registry)
        assert_stopped("revoked")


bench.main(packages=["remote"])
