"""Importing the authfiles that the real pamu2fcfg makes, and logging in with them."""

# labels: sanitize
import base64
import os
from pathlib import Path

import bench
from importing import ORIGIN, SAVED, empty_registry, fido2_credential, listed, snapshot, sudo
from importing import u2f_entry

CENTRAL = "/etc/u2f_keys"
PERSONAL = "/home/alice/.config/Yubico/u2f_keys"


def old_format(entry):
    """As pamu2fcfg wrote it before release 1.1."""
    handle, key = (base64.b64decode(field) for field in entry.split(",")[:2])
    return f"{base64.urlsafe_b64encode(handle).decode().rstrip('=')},04{key.hex()}"


def import_text(text, *options, check=True):
    return bench.run(["facein", "import", bench.write(CENTRAL, text), *options], check=check)


def set_up_u2f(arguments="", service="old"):
    bench.pam_stack(service, f"auth required pam_u2f.so {arguments}")


class Base(bench.Test):
    def setUp(self):
        self.key = bench.plug()


@bench.release_only
class Login(Base):
    @bench.each(
        es256={"options": []},
        verification={"options": ["-V"], "pin": True},
        no_presence={"options": ["-P"]},
        pin={"options": ["-N"], "pin": True},
        resident={"options": ["-r"]},
        resident_pin={"options": ["-r", "-N"], "pin": True},
        old={"options": [], "form": old_format},
    )
    def test_sudo_admits_the_same_key(self, options, pin=False, form=str):
        # Later releases of pamu2fcfg take -V only from a key with a sensor.
        self.key.set(fingerprint="good" if "-V" in options else "none")
        import_text(f"alice:{form(u2f_entry(*options))}\n", "--origin", ORIGIN)
        self.key.set(fingerprint="none")
        self.key.clear_events()
        self.assertTrue(sudo(pin))
        self.assertEqual(len(self.key.events("blink", state="touched")), 1)
        self.assertNotIn("makeCredential", self.key.commands)
        self.assertFalse(sudo(False, "bob"))

    def test_sudo_admits_an_eddsa_key(self):
        # Debian 12's pamu2fcfg cannot make one; later releases write the key's 32 bytes.
        handle, der = fido2_credential("eddsa", ORIGIN)
        key = base64.b64encode(base64.b64decode(der)[-32:]).decode()
        import_text(f"alice:{handle},{key},EdDSA,+presence\n", "--origin", ORIGIN)
        self.assertTrue(sudo(False))

    def test_a_wrong_origin_is_mended_by_importing_again(self):
        line = f"alice:{u2f_entry()}\n"
        self.assertIn(f"pam://{bench.HOSTNAME}, pam_u2f's default", import_text(line).stdout)
        self.assertFalse(sudo(False))
        self.assertIn("1 updated", import_text(line, "--origin", ORIGIN).stdout)
        self.assertIn("1 already registered", import_text(line).stdout)
        self.assertTrue(sudo(False))

    def test_the_same_line_counts_as_for_the_real_pam_u2f(self):
        held = u2f_entry(origin=None)
        self.key.unplug()
        other = bench.plug()
        lost = u2f_entry(origin=None)
        other.unplug()
        self.key.plug()
        set_up_u2f(f"authfile={CENTRAL}")
        for text, admits in (
            (f"alice:{lost}\nalice:{held}\n", True),
            (f"alice:{lost}:{held}\n", True),
            (f"alice:{held}\nalice:{lost}\n", False),
            (f"alice:{held}\nalice:\n", False),
            (f"alice:{lost}\n#alice:{held}\n", False),
            (f"alice:{lost}\n alice:{held}\n", False),
            (f"alice:{lost}\n\ufeffalice:{held}\n", False),
            (f"bob:{lost}\ralice:{held}\n", False),
            (f"alice:{lost}\n#\ralice:{held}\n", False),
            (f"alice:{lost}\n:{held}\n", False),
            (f"alice:{lost}\nAlice:{held}\n", False),
            (f"alice:{held}:cut\n", False),
            (f"alice:cut\nalice:{held}\n", False),
        ):
            with self.subTest(text):
                empty_registry()
                import_text(text, check=False)
                self.assertEqual(bench.authenticate("old").code == "PAM_SUCCESS", admits)
                self.assertEqual(sudo(False), admits)


class Central(Base):
    def test_dry_run_then_import_then_nothing(self):
        text = f"alice:{u2f_entry()}:{old_format(u2f_entry())}\nbob:{u2f_entry()}\n"
        self.assertIn("3 to add", import_text(text, "--dry-run").stdout)
        self.assertEqual((snapshot(), bench.syslog("event=import")), ({}, []))
        import_text(text, "--user", "bob")
        self.assertEqual(list(snapshot()), ["bob"])
        import_text(text)
        before = snapshot()
        self.assertEqual([key["label"] for key in listed("alice")], ["u2f", "u2f-2"])
        self.assertIn("0 added, 0 updated, 3 already registered", import_text(text).stdout)
        self.assertEqual(snapshot(), before)

    def test_skipped_lines_are_named_with_their_reasons(self):
        good, retired, revoked = u2f_entry(), u2f_entry(), u2f_entry()
        import_text(f"bob:{revoked}\n")
        bench.run("facein revoke bob --all")
        handle = good.split(",")[0]
        rsa, off_curve = (base64.b64encode(b"\1" * size).decode() for size in (259, 64))
        done = import_text(
            f"alice:{retired}\nalice:{handle},{rsa},rs256,+presence:{good}\nbob:{revoked}\n"
            f"root:{handle},{off_curve},es256,\n../x:{good}\ndaemon:\n")
        for reason in ("1: skipped: .*only line 2", "2: skipped credential 1: .*RS256",
                       "3: .*revoked", "4: .*not a valid es256", "5: .*user name",
                       "6: .*no credential"):
            self.assertRegex(done.stderr, f"{CENTRAL}:{reason}")
        self.assertIn("1 added, 0 updated, 0 already registered, 6 skipped", done.stdout)

    def test_the_machines_set_up_gives_origin_appid_and_demands(self):
        set_up_u2f("authfile=/etc/other origin=pam://other", service="another")
        set_up_u2f(f"authfile={CENTRAL} origin={ORIGIN} appid=pam://app pinverification=1 "
                   "max_devices=2")
        text = f"alice:{u2f_entry()}:{old_format(u2f_entry())}:{u2f_entry()}\n"
        done = import_text(text)
        self.assertIn(f"{ORIGIN}, from pam_u2f's origin= in /etc/pam.d/old", done.stdout)
        self.assertRegex(done.stderr, "credential 3: .*max_devices")
        self.assertEqual([(key["rp_id"], key["always_verify"]) for key in listed()],
                         [(ORIGIN, True), ("pam://app", True)])
        unclear = bench.run(["facein", "import", bench.write("/root/copy", text)], check=False)
        self.assertRegex(unclear.stderr, "differs between .*--origin")

    def test_pam_u2fs_configuration_file_is_read(self):
        bench.write("/etc/security/pam_u2f.conf", f"# ours\norigin = {ORIGIN} # fixed\n")
        set_up_u2f()
        import_text(f"alice:{u2f_entry()}\n")
        self.assertEqual(listed()[0]["rp_id"], ORIGIN)

    def test_a_guessed_origin_is_put_to_the_person_at_the_terminal(self):
        command = ["facein", "import", bench.write(CENTRAL, f"alice:{u2f_entry()}\n")]
        bench.run(command, answers=[(r"\[Y/n\]", "n")], check=False)
        self.assertEqual(snapshot(), {})
        bench.run([*command, "--yes"], tty=True)
        self.assertEqual(len(listed()), 1)

    @bench.each(pin={"attribute": "+pin"}, verification={"attribute": "+verification"})
    def test_import_tightens_and_never_weakens(self, attribute):
        entry = u2f_entry()
        for attributes, always in (("", False), (attribute, True), ("", True)):
            import_text(f"alice:{entry}{attributes}\n")
            self.assertEqual([key["always_verify"] for key in listed()], [always])

    def test_files_read_the_same_however_they_were_saved(self):
        text = f"alice:{u2f_entry()}\nbob:{old_format(u2f_entry())}\nalice:{u2f_entry('-N')}\n"
        import_text(text)
        clean = listed()
        for name, save in SAVED.items():
            empty_registry()
            import_text(save(text))
            self.assertEqual(listed(), clean, name)

    def test_a_carriage_return_hides_no_line_in_another(self):
        entry = u2f_entry()
        # The second puts the CR where one window of the file ends and the next begins.
        for padding in ("", "x" * (256 * 1024 - len(entry) - 20)):
            done = import_text(f"bob:{entry}\nalice:{entry}{padding}\rroot:{entry}\n", check=False)
            self.assertIn(f"{CENTRAL}:2: a carriage return inside", done.stderr)
            self.assertEqual((done.status, snapshot()), (1, {}))
        for text in (f"root:{entry}\n\rroot:{entry}\n", f"alice:{entry}\rroot:{entry}"):
            done = import_text(text, check=False)
            self.assertIn("a carriage return", done.stderr)
            self.assertEqual((done.status, snapshot()), (1, {}))
        for ending in ("\r\r\n", "\r \n"):
            empty_registry()
            import_text(f"bob:{entry}{ending}alice:{entry}{ending}")
            self.assertEqual(sorted(snapshot()), ["alice", "bob"])

    @bench.each(home={"path": "/root/.config/Yubico/u2f_keys", "user": "root"},
                expand={"path": "/etc/u2f/bob/keys", "user": "bob"})
    def test_roots_file_for_one_user_gives_nobody_else_a_key(self, path, user):
        set_up_u2f("expand authfile=/etc/u2f/%u/keys")
        bench.write(path, f"alice:{u2f_entry()}\n{user}:{u2f_entry()}\n")
        self.assertIn(f"not for {user}", bench.run(["facein", "import", path]).stderr)
        self.assertEqual(list(snapshot()), [user])


class UsersOwnFile(Base):
    def setUp(self):
        planted = bench.plug()
        self.planted = u2f_entry()
        planted.unplug()
        super().setUp()
        self.text = f"root:{self.planted}\nalice:{self.planted}:{u2f_entry()}\n"
        bench.write(PERSONAL, self.text, mode=0o600, owner="alice")

    def run_import(self, *options, path=PERSONAL):
        return bench.run(["facein", "import", path, "--origin", ORIGIN, *options], check=False)

    def test_only_a_key_that_gives_a_live_proof_gets_in(self):
        self.key.clear_events()
        self.run_import("--dry-run")
        self.assertEqual(self.key.commands, [])
        done = self.run_import("--yes")
        self.assertRegex(done.stderr, ":1: skipped: the line is not for alice")
        self.assertRegex(done.stderr, ":2: skipped credential 1: .*no live proof.*--trust-file")
        self.assertEqual(list(snapshot()), ["alice"])
        self.assertNotIn(self.planted.split(",")[0], snapshot()["alice"][0])
        self.assertEqual(self.run_import("--yes").status, 0)
        self.assertEqual(len(self.key.events("blink", state="touched")), 1)

    def test_a_real_handle_does_not_carry_a_planted_public_key(self):
        handle = u2f_entry().split(",")[0]
        Path(PERSONAL).write_text(f"alice:{handle},{self.planted.split(',', 1)[1]}\n")
        self.assertEqual((self.run_import("--yes").status, snapshot()), (1, {}))

    def test_trust_file_needs_no_key_and_still_serves_one_user(self):
        self.key.unplug()
        self.assertEqual((self.run_import("--yes").status, snapshot()), (1, {}))
        self.assertIn("that user alone", self.run_import("--trust-file", "--user", "root").stderr)
        self.run_import("--trust-file")
        self.assertEqual([key["user"] for key in listed()], ["alice", "alice"])

    def test_every_way_for_a_user_to_write_it_is_seen(self):
        self.key.unplug()
        os.chown(PERSONAL, 0, 0)
        os.chown("/home/alice/.config", 1000, 1000)
        self.assertIn("for alice alone", self.run_import().stdout)
        shared = bench.write(CENTRAL, self.text, mode=0o666)
        self.assertIn("several users", self.run_import("--trust-file", path=shared).stderr)
        self.assertIn("no live proof", self.run_import("--user", "alice", path=shared).stderr)
        own = bench.write("/tmp/own", self.text, owner="alice")
        piped = bench.run(["sh", "-c", f"facein import - <{own}"], check=False)
        self.assertIn("for alice alone", piped.stdout)
        self.assertEqual(snapshot(), {})
        self.assertEqual(self.run_import(path=bench.write("/tmp/roots", self.text)).status, 0)

    def test_roots_pipe_or_redirection_vouches_for_nothing(self):
        os.symlink(bench.write("/srv/roots", self.text), "/home/alice/link")
        command = f"facein import - --origin {ORIGIN} --yes"
        for script in (f"cat {PERSONAL} | {command}", f"{command} </home/alice/link"):
            refused = bench.run(["sh", "-c", script], check=False)
            self.assertRegex(refused.stderr, "cannot tell who wrote standard input.*--trust-file")
            self.assertEqual(snapshot(), {})
        proved = bench.run(f"{command} --user alice", input=self.text)
        self.assertIn("no live proof", proved.stderr)
        self.assertEqual([key["user"] for key in listed()], ["alice"])
        bench.run(f"{command} --trust-file", input=self.text)
        self.assertEqual([key["user"] for key in listed()], ["alice", "alice", "root"])


bench.main(packages=["fido"])
