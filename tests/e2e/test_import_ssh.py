"""Importing what the real ssh-keygen makes, and passkey: values."""

# labels: sanitize
import base64
from pathlib import Path

import bench
from importing import SAVED, empty_registry, fido2_credential, listed, snapshot, ssh_key, sudo
from importing import REGISTRY, u2f_entry

DOMAIN = "example.test"


def import_for_alice(path, *options, check=True, **more):
    return bench.run(["facein", "import", path, "--user", "alice", *options], check=check, **more)


def passkey(kind):
    return "passkey:{},{}\n".format(*fido2_credential(kind, DOMAIN))


class Base(bench.Test):
    def setUp(self):
        self.key = bench.plug()


@bench.release_only
class Login(Base):
    @bench.each(
        ecdsa={"kind": "ecdsa-sk"},
        ed25519={"kind": "ed25519-sk"},
        verify_required={"kind": "ecdsa-sk", "options": ["-Overify-required"], "pin": True},
        resident={"kind": "ed25519-sk", "options": ["-Oresident", "-Oapplication=ssh:work"]},
        both={"kind": "ed25519-sk", "options": ["-Oresident", "-Overify-required"], "pin": True},
    )
    def test_a_key_file_admits_to_sudo(self, kind, options=(), pin=False):
        ssh_key("id", kind, *options)
        self.assertIn("routes: local, ssh-agent", import_for_alice("/root/id").stdout)
        self.assertEqual(listed()[0]["always_verify"], pin)
        self.assertTrue(sudo(pin))
        self.assertFalse(sudo(False, "bob"))

    def test_a_public_key_gains_its_handle_from_the_key_file(self):
        bench.write("/root/id.pub", "verify-required " + ssh_key("id"))
        import_for_alice("/root/id.pub")
        self.assertFalse(sudo(False))
        self.assertIn("1 updated", import_for_alice("/root/id").stdout)
        self.assertTrue(sudo(True))

    @bench.each(es256={"kind": "es256"}, eddsa={"kind": "eddsa"})
    def test_a_passkey_value_admits_to_sudo(self, kind):
        values = bench.write("/root/values", passkey(kind))
        self.assertIn("--origin", import_for_alice(values, check=False).stderr)
        self.assertIn(f"RP ID {DOMAIN}", import_for_alice(values, "--origin", DOMAIN).stdout)
        self.assertTrue(sudo(False))


class Reading(Base):
    def test_authorized_keys_options_carry_over_or_stop_the_key(self):
        refused = ['from="10.0.0.1,10.0.0.2"', 'command="ls -l"', "restrict,pty", "no-pty",
                   "cert-authority", "verify-required,unheard-of", 'expiry-time="20200101"',
                   'expiry-time="20990231"']
        other = ssh_key("other")
        lines = [f"{options} {other}" for options in refused] + [
            "no-touch-required,Verify-Required " + ssh_key("a"),
            'expiry-time="20990102Z",expiry-time="20990301Z" ' + ssh_key("b", "ed25519-sk"),
            'expiry-time="209901020300" ' + ssh_key("c")]
        done = import_for_alice(bench.write("/root/keys", "".join(lines)), env={"TZ": "JST-9"})
        causes = ["from", "command", "restrict", "no-pty", "cert-authority", "unheard-of",
                  "expired", "not a date"]
        for number, cause in enumerate(causes, 1):
            self.assertRegex(done.stderr, f"keys:{number}: skipped: .*{cause}")
        self.assertEqual(
            [(key["label"], key["always_verify"], key["expires"]) for key in listed()],
            [("a", True, None), ("b", False, "2099-01-02"), ("c", False, "2099-01-01")])

    def test_a_later_copy_does_not_shed_the_restriction_that_sshd_obeys(self):
        backup = ssh_key("backup")
        text = f'command="rsync --server" {backup}{backup}{ssh_key("free")}'
        done = import_for_alice(bench.write("/root/keys", text))
        self.assertRegex(done.stderr, "keys:2: skipped: .*restrict the same key")
        self.assertEqual([key["label"] for key in listed()], ["free"])

    def test_an_update_does_not_shadow_a_stricter_line_for_the_same_key(self):
        bench.run("facein add alice", input=ssh_key("id"))
        bare = snapshot()["alice"][0]
        import_for_alice("/root/id")
        strict = snapshot()["alice"][0].replace(" rp=", " verify=always rp=")
        bench.write(REGISTRY / "alice", bare + strict)
        self.assertIn("several lines", import_for_alice("/root/id", check=False).stderr)
        self.assertEqual(snapshot()["alice"][0], bare + strict)

    def test_unusable_files_are_refused_with_their_cause(self):
        ssh_key("locked", passphrase="a passphrase")
        ssh_key("plain", "ed25519")
        ssh_key("pem", "ecdsa", "-mPEM")
        ssh_key("id")
        lines = Path("/root/id").read_text().splitlines(keepends=True)
        bench.write("/root/cut", "".join(lines[:5] + lines[-1:]))
        rsa = base64.b64encode(bytes(294)).decode()
        bench.write("/root/rsa", f"passkey:AAAA,{rsa}\n")
        for path, cause in (("locked", "is encrypted"), ("plain", "not a security key's"),
                            ("pem", "not a security key's"), ("cut", "cut short"),
                            ("rsa", "RS256"), ("absent", "No such file"), (".", "not a regular"),
                            ("/dev/zero", "not a regular"), ("/etc/shadow", "no FaceIn line")):
            refused = import_for_alice(path, "--origin", DOMAIN, check=False)
            self.assertEqual(refused.status, 1)
            self.assertIn(cause, refused.stderr)
            self.assertNotIn("$y$", refused.output)
        self.assertIn("--user", bench.run("facein import /root/id", check=False).stderr)
        self.assertIn("facein import", bench.run("facein add alice /root/id", check=False).stderr)
        self.assertEqual(snapshot(), {})

    def test_a_users_own_files_need_a_proof_which_a_public_key_cannot_give(self):
        public = bench.write("/home/alice/.ssh/authorized_keys", ssh_key("id"), owner="alice")
        private = bench.write("/home/alice/.ssh/id", Path("/root/id").read_text(), owner="alice")
        self.assertIn("--trust-file", import_for_alice(public, "--yes", check=False).stderr)
        self.assertEqual(snapshot(), {})
        self.key.clear_events()
        bench.run(["facein", "import", private])
        self.assertEqual(len(self.key.events("blink", state="touched")), 1)
        self.assertEqual([key["user"] for key in listed()], ["alice"])

    def test_pam_u2fs_demand_for_a_pin_covers_its_ssh_format(self):
        ssh_key("id")
        bench.pam_stack("old", "auth required pam_u2f.so sshformat authfile=/root/id "
                               "pinverification=1")
        import_for_alice("/root/id")
        self.assertTrue(listed()[0]["always_verify"])

    def test_files_read_the_same_however_they_were_saved(self):
        public = ssh_key("id") + "verify-required " + ssh_key("second")
        handle, raw_key = u2f_entry().split(",")[:2]
        values = f"  Passkey mapping: {passkey('es256')}passkey:{handle},{raw_key},dXNlcg==\n"
        for text, count in ((public, 2), (Path("/root/id").read_text(), 1), (values, 2)):
            results = []
            for save in (str, *SAVED.values()):
                empty_registry()
                import_for_alice(bench.write("/root/saved", save(text)), "--origin", DOMAIN)
                results.append(snapshot()["alice"][0])
            self.assertEqual(results, [results[0]] * len(results))
            self.assertEqual(len(listed()), count)


bench.main(packages=["fido"])
