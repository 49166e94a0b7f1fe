# labels: sanitize sudo-rs
"""facein doctor: each fault is put into a machine on which it finds nothing."""

import json
import os
from pathlib import Path

import bench
from bench import edit

AS_ALICE = {"SUDO_USER": "alice"}
MODULE = next(Path("/usr/lib").glob("*/security/pam_permit.so")).with_name("pam_facein.so")
REGISTRY = Path("/etc/facein/users/alice")
CONF = "/etc/security/facein.conf"


def facein(*arguments, **options):
    return bench.run(["facein", *arguments], env={**AS_ALICE, **bench.askpass()}, **options)


def append(path, text):
    with open(path, "a") as file:
        file.write(text)


def sudoers(text):
    bench.write("/etc/sudoers.d/zzz", text, mode=0o440)


class Machine(bench.Test):
    """Alice, the one administrator, has two keys, and no installed service takes a password."""

    services = ("sudo", "su", "login")

    def setUp(self):
        bench.run("usermod --groups '' bob")
        bench.run("usermod --password * root")
        for name in ("sshd", "polkit-1"):
            for directory in ("/etc/pam.d", "/usr/lib/pam.d"):
                if name not in self.services:
                    Path(directory, name).unlink(missing_ok=True)
        if "sshd" not in self.services:
            Path("/usr/sbin/sshd").unlink()
        first = bench.plug()
        facein("enroll")
        first.unplug()
        self.key = bench.plug(owner="alice")
        facein("enroll")
        facein("enable", "--yes", "--only", "--force", *self.services)

    def problems(self, **options):
        """The open findings by id. The exit status and the count must agree with them."""
        doctor = facein("doctor", "--json", check=False, **options)
        report = json.loads(doctor.stdout)
        found = [finding for finding in report["findings"]
                 if finding["severity"] != "note" and not finding["accepted"]]
        self.assertEqual((report["problems"], doctor.status), (len(found), int(bool(found))))
        self.assertTrue(all(finding["remedy"] for finding in report["findings"]))
        return {finding["id"]: finding for finding in found}

    def assert_finds(self, *ids, **options):
        self.assertEqual(set(self.problems(**options)), set(ids))


class Doctor(Machine):
    def test_sound_machine_passes_and_no_key_blinks(self):
        self.key.clear_events()
        self.assertIn("No problems found", facein("doctor").stdout)
        self.assertEqual(self.key.events("blink"), [])

    def test_registry(self):
        sound = REGISTRY.read_text()
        append(REGISTRY, "\x1b[2Jnonsense\n")
        self.assertIn("alice:3", self.problems()["registry:alice"]["message"])
        self.assertNotIn("\x1b", facein("doctor", check=False).output)
        self.assertIn("cannot be accepted",
                      facein("doctor", "--accept", "registry:alice", check=False).stderr)
        bench.write(REGISTRY, sound, mode=0o666)
        self.assert_finds("registry:alice", "no-key:alice")
        REGISTRY.chmod(0o600)
        self.assert_finds(f"unreadable:{REGISTRY}")
        REGISTRY.chmod(0o644)
        bench.write("/etc/facein/revoked", "nonsense\n")
        self.assert_finds("registry:/etc/facein/revoked", "no-key:alice")

    @bench.release_only
    def test_configuration(self):
        bench.write(CONF, "[elsewhere]\ntimeuot=3\n")
        self.assertIn("facein.conf:2", self.problems()["configuration"]["message"])
        bench.write(CONF, "timeout=3\n", mode=0o666)
        self.assert_finds("configuration")
        bench.write(CONF, "registry_command=/usr/bin/false\n")
        bench.add_user("facein-registry", system=True)
        self.assert_finds("registry-command")
        os.unlink(CONF)
        bench.pam_stack("mine", "auth required pam_facein.so verfy=touch")
        self.assertIn("/etc/pam.d/mine:1", self.problems()["configuration"]["message"])

    def test_stacks(self):
        bench.pam_stack("mine", "auth required pam_gone.so", "-auth optional pam_may_be_gone.so")
        self.assert_finds("missing-module:pam_gone.so")
        os.unlink("/etc/pam.d/mine")
        edit("/etc/pam.d/common-auth", "pam_permit.so", "pam_permit.so\nauth required pam_env.so")
        remedy = self.problems()["drift:sudo"]["remedy"]
        self.assertIn("facein enable sudo --only", remedy)
        facein("enable", "--yes", "--only", "--force", *self.services)
        MODULE.unlink()
        self.assert_finds("missing-module:pam_facein.so")

    @bench.release_only
    def test_passwords_and_pam_u2f(self):
        facein("disable", "--yes", "su", "login")
        facein("enable", "--yes", "login")
        self.assert_finds("password:su", "password:login")
        edit("/etc/pam.d/su", "@include common-auth",
             "auth sufficient pam_u2f.so\n@include common-auth")
        self.assertIn("pam-u2f:su", self.problems())

    @bench.release_only
    def test_administrators(self):
        facein("revoke", "alice", "key")
        bench.run("usermod --groups sudo bob")
        self.assert_finds("one-key:alice", "no-key:bob")

    @bench.release_only
    def test_attached_keys(self):
        self.key.set(pin=None)
        self.assert_finds("no-pin:key-2")
        self.key.set(pin=bench.PIN).set(pin_retries=2)
        self.assert_finds("pin-tries:key-2")
        self.key.set(pin=bench.PIN).grant("root")
        self.assert_finds("device-access:alice", "unchecked:not-root", user="alice")
        self.assert_finds()
        bench.write("/etc/pam.d/i3lock", "@include common-auth\n")
        self.key.grant("alice")
        facein("enable", "--yes", "--only", "--force", "i3lock")
        self.assert_finds()
        self.key.grant("root")
        self.assert_finds("device-access:alice")

    def test_sudo(self):
        sudoers("Defaults:alice timestamp_timeout=5\n")
        self.assert_finds("sudo-cache:alice")
        os.unlink("/etc/sudoers.d/zz-facein")
        sudoers("Defaults!/usr/bin/id timestamp_timeout=0\n")
        self.assert_finds("sudo-cache:alice")
        sudoers("Defaults timestamp_timeout=0\nUser_Alias OPS = alice\nOPS ALL=NOPASSWD: /bin/ls\n")
        self.assertIn("/bin/ls", self.problems()["sudo-nopasswd:alice"]["message"])

    @bench.only_under("sudo")
    def test_sudo_without_authentication(self):
        sudoers("Defaults timestamp_timeout=0\nDefaults:%sudo !authenticate\n")
        self.assert_finds("sudo-nopasswd:alice")

    def test_keyring_and_encrypted_home(self):
        bench.pam_stack("greeter", "-auth optional pam_gnome_keyring.so")
        self.assert_finds()
        MODULE.with_name("pam_gnome_keyring.so").touch()
        bench.write("/home/bob/.ecryptfs/wrapped-passphrase", "")
        self.assert_finds("keyring:pam_gnome_keyring.so", "encrypted-home:bob")

    def test_accepting_a_known_exception(self):
        bench.run("groupadd --force docker")
        bench.run("usermod --append --groups docker alice")
        risk = "root-group:docker:alice"
        self.assert_finds(risk)
        mistyped = facein("doctor", "--accept", risk[:-1], check=False)
        self.assertIn(f'did you mean "{risk}"', mistyped.stderr)
        as_alice = facein("doctor", "--accept", risk, user="alice", check=False)
        self.assertIn("only root", as_alice.stderr)
        facein("doctor", "--accept", risk)
        self.assertIn(f"accepted [{risk}]", facein("doctor").stdout)
        bench.run("usermod --append --groups docker bob")
        self.assert_finds("root-group:docker:bob")
        bench.run("usermod --groups '' bob")

        stored = (bench.CHECKOUT / "tests/fixtures/v1/accepted").read_text()
        accepted = bench.write("/etc/facein/accepted", "\ufeff" + stored.replace("\n", " \r\n"))
        self.assert_finds()
        accepted.chmod(0o666)
        self.assert_finds(risk, "accepted")
        accepted.chmod(0o644)
        facein("doctor", "--unaccept", risk)
        self.assert_finds(risk)
        self.assertIn("password:su", accepted.read_text())


@bench.release_only
class Sshd(Machine):
    services = (*Machine.services, "sshd")

    def setUp(self):
        bench.add_user("sshd", system=True)
        os.makedirs("/run/sshd")
        bench.write("/etc/ssh/sshd_config", "Include /etc/ssh/sshd_config.d/*.conf\nUsePAM yes\n")
        bench.run("ssh-keygen -q -t ed25519 -N '' -f /etc/ssh/ssh_host_ed25519_key")
        super().setUp()

    def test_settings_that_block_or_weaken(self):
        self.assert_finds()
        for settings, expected in {
            "UsePAM no": "sshd-blocks:UsePAM",
            "KbdInteractiveAuthentication no\nAuthenticationMethods any":
                "sshd-blocks:KbdInteractiveAuthentication",
            "PubkeyAuthentication yes\nAuthenticationMethods publickey":
                "sshd-blocks:AuthenticationMethods",
            "AllowAgentForwarding no": "sshd-blocks:AllowAgentForwarding",
            "PasswordAuthentication yes\nAuthenticationMethods any":
                "sshd-weakens:PasswordAuthentication",
            "PubkeyAuthentication yes\nAuthenticationMethods any":
                "sshd-weakens:PubkeyAuthentication",
            "Match User bob\nAuthenticationMethods publickey": "sshd-weakens:AuthenticationMethods",
            "Nonsense yes": "unchecked:sshd",
        }.items():
            bench.write("/etc/ssh/sshd_config.d/00-a.conf", f"{settings}\n")
            self.assertIn(expected, self.problems(), settings)


bench.main(packages=["doctor"], plain_module=True)
