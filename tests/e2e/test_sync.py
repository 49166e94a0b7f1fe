"""facein sync, export and list --json."""

# labels: sanitize
import base64
import os
import shutil
from pathlib import Path

import bench
from importing import REGISTRY, SAVED, empty_registry, facein_line, listed, snapshot, ssh_key

CHECKOUT = Path("/srv/keys")


def check_out(**files):
    shutil.rmtree(CHECKOUT, ignore_errors=True)
    bench.write(CHECKOUT / ".git/HEAD", "ref: refs/heads/main\n")
    bench.write(CHECKOUT / "README.md", "One file for each user.\n")
    for user, text in files.items():
        bench.write(CHECKOUT / user, text)


def sync(*options, check=True):
    return bench.run(["facein", "sync", CHECKOUT, *options], check=check)


def admits(user):
    bench.pam_stack("demo", "auth required pam_facein.so verify=touch")
    return bench.authenticate("demo", user).code == "PAM_SUCCESS"


class Base(bench.Test):
    def setUp(self):
        bench.plug()
        bench.add_user("carol")
        self.one, self.two = facein_line("one"), facein_line("two")


class Sync(Base):
    def refused(self, cause, *options):
        before = snapshot()
        done = sync(*options, check=False)
        self.assertEqual((done.status, snapshot()), (1, before))
        self.assertRegex(done.stderr, cause)

    def test_the_registry_comes_to_match_deletions_included(self):
        check_out(alice=self.one, carol=self.two + ssh_key("id"))
        self.assertIn("would be changed: 2 user files", sync("--dry-run").stdout)
        self.assertEqual(snapshot(), {})
        self.assertRegex(sync().stdout, "(?m)^changed: 2 user files; keys: 3 added")
        self.assertTrue(admits("carol"))
        before = snapshot()
        self.assertRegex(sync().stdout, "^unchanged")
        self.assertEqual(snapshot(), before)
        check_out(alice=self.one.replace(" rp=", " expires=2099-01-01 rp="))
        self.assertIn("0 added, 1 updated, 2 removed", sync().stdout)
        self.assertEqual([(key["user"], key["expires"]) for key in listed()],
                         [("alice", "2099-01-01")])
        self.assertFalse(admits("carol"))
        self.assertEqual(len(bench.syslog("event=sync change=remove user=carol")), 2)

    def test_any_mistake_stops_all_of_it_and_each_is_named(self):
        check_out(alice=self.one)
        sync()
        check_out(alice=self.two, bob=self.one[:-30], carol=self.two * 2, **{"a,b": self.one})
        os.symlink("/etc/shadow", CHECKOUT / "root")
        os.mkfifo(CHECKOUT / "daemon")
        for cause in ("bob:1: ", "carol:2: .*same key", "cannot be a user name",
                      "root is not a regular", "daemon is not a regular", "5 mistakes"):
            self.refused(cause, "--force")
        shutil.rmtree(CHECKOUT)
        self.refused("No such file", "--force")

    def test_the_last_administrators_key_stays_unless_forced(self):
        check_out(alice=self.one, bob=self.two, carol=self.two)
        sync()
        check_out(alice=self.one, carol=self.two)
        sync()
        expired = self.one.replace(" rp=", " expires=2020-01-01 rp=")
        for alice in ({}, {"alice": "# gone\n"}, {"alice": expired}, {"alice": ssh_key("id")}):
            check_out(carol=self.two, **alice)
            self.refused("last administrator's key from alice.*--force")
        self.refused("last administrator", "--dry-run")
        check_out(bob=self.one)
        sync()
        check_out()
        sync("--force")
        self.assertEqual(snapshot(), {})

    def test_the_revoked_list_overrides_the_checkout(self):
        check_out(alice=self.one + self.two, carol=self.one)
        sync()
        bench.run("facein revoke carol one")
        self.assertIn("carol:1: left out", sync().stderr)
        self.assertEqual([(key["user"], key["label"]) for key in listed()], [("alice", "two")])
        self.assertRegex(sync().stdout, "^unchanged")
        check_out(alice=self.one)
        self.refused("last administrator")

    def test_a_checkout_that_a_user_can_write_must_be_vouched_for(self):
        check_out(root=self.one)
        for path in (CHECKOUT / "root", CHECKOUT):
            shutil.chown(path, "alice")
            self.refused("planted key", "--force")
            shutil.chown(path, "root")
        shutil.chown(CHECKOUT, "alice")
        sync("--trust-file")
        self.assertEqual(list(snapshot()), ["root"])

    def test_files_read_the_same_however_they_were_saved(self):
        text = self.one + ssh_key("id")
        check_out(alice=text)
        sync()
        for name, save in SAVED.items():
            check_out(alice=save(text))
            self.assertRegex(sync().stdout, "^unchanged", name)


class Export(Base):
    def test_lines_restore_a_user_without_dead_keys(self):
        expired = facein_line("old").replace(" rp=", " expires=2020-01-01 rp=")
        bench.write(REGISTRY / "alice", self.one + self.two + expired)
        bench.write("/etc/facein/revoked", listed()[1]["id"])
        self.assertEqual(bench.run("facein export alice", user="bob").stdout, self.one)

    def test_an_export_of_all_gives_nobody_anothers_key(self):
        bench.run("facein add alice", input=self.one)
        bench.run("facein add bob", input=self.two)
        everyone = bench.run("facein export").stdout
        empty_registry()
        self.assertIn("exported for alice", bench.run("facein add bob", input=everyone).stderr)
        self.assertEqual(snapshot()["bob"][0], self.two)

    def test_authorized_keys_lines_are_openssh_s_own(self):
        lines = ssh_key("a") + 'verify-required,expiry-time="20990102Z" ' + ssh_key("b", "ed25519-sk")
        bench.run("facein add alice", input=self.one + lines)
        exported = bench.run("facein export alice --format authorized_keys").stdout
        self.assertEqual(exported, lines)
        self.assertEqual(bench.run("ssh-keygen -l -f -", input=exported).stdout.count("-SK)"), 2)

    def test_a_label_cannot_become_a_field_an_option_or_another_users_mark(self):
        comment = 'x" handle=* \\" # user=bob'
        line = "verify-required " + ssh_key("id").replace(" id\n", f" {comment}\n")
        bench.write(CHECKOUT / "alice", line)
        sync()
        before = listed()
        self.assertEqual([(key["label"], key["routes"]) for key in before],
                         [(comment, ["ssh-agent"])])
        self.assertEqual(bench.run("facein export alice --format authorized_keys").stdout, line)
        everyone = bench.run("facein export").stdout
        self.assertIn("exported for alice",
                      bench.run("facein add bob", input=everyone, check=False).stderr)
        bench.write(CHECKOUT / "alice", everyone)
        self.assertRegex(sync().stdout, "^unchanged")

    def test_ldif_keeps_names_and_labels_as_text(self):
        line = self.one.replace("label=one", "label=cl\u00e9")
        bench.write(REGISTRY / "a+b=c", line)
        dn = "dn: uid=a\\2Bb\\3Dc,dc=test\nchangetype: modify\n"
        self.assertEqual(
            bench.run("facein export --format ldif --base dc=test").stdout,
            f"{dn}add: objectClass\nobjectClass: faceinAccount\n-\n\n{dn}replace: faceinCredential\n"
            f"faceinCredential:: {base64.b64encode(line.strip().encode()).decode()}\n-\n\n")

    def test_mistakes_and_damage_fail(self):
        bench.write(REGISTRY / "alice", self.one + "facein1 damaged\n")
        for arguments, status, cause in (
            ("--format ldiff", 2, "did you mean ldif"), ("--format ldif", 2, "--base"),
            ("--format authorized_keys", 2, "name the user"), ("alicia", 1, "no user"),
            ("alice", 1, "alice:2"),
        ):
            done = bench.run(f"facein export {arguments}", check=False)
            self.assertEqual(done.status, status)
            self.assertIn(cause, done.stderr)

    def test_the_audit_list_has_every_user_with_last_use_and_expiry(self):
        bench.run("facein add alice", input=self.one)
        bench.write(REGISTRY / "departed", self.two.replace(" rp=", " expires=2020-01-01 rp="))
        self.assertTrue(admits("alice"))
        used, unused = listed()
        self.assertRegex(used["last_use"], r"^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ$")
        self.assertEqual([unused[field] for field in ("user", "last_use", "expires", "status")],
                         ["departed", None, "2020-01-01", "expired"])


bench.main(packages=["fido"])
