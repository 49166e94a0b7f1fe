"""facein revoke ends a key's use whatever else is wrong, or says loudly that it has not."""

# labels: sanitize
import contextlib
import os
from pathlib import Path

import bench
from bench.local import CONF, REGISTRY, enroll, facein, login
from importing import facein_line, listed

REVOKED = Path("/etc/facein/revoked")


def admitted(settings=""):
    return login(f"verify=touch {settings}").code == "PAM_SUCCESS"


def fill_the_disk():
    bench.run("cp -a /etc/facein /root/facein")
    bench.run("mount -t tmpfs -o size=64k,mode=755 full /etc/facein")
    bench.run("cp -a /root/facein/. /etc/facein")
    with contextlib.suppress(OSError), open("/etc/facein/filler", "wb", buffering=0) as filler:
        while filler.write(bytes(4096)):
            pass


class Revoke(bench.Test):
    def setUp(self):
        enroll()
        self.line, self.id = REGISTRY.read_text(), listed()[0]["id"]
        self.assertTrue(admitted())

    def from_a_command(self, script):
        REGISTRY.unlink()
        bench.add_user("facein-registry", system=True)
        bench.write("/srv/line", self.line)
        bench.write("/usr/libexec/keys", f"#!/bin/sh\n{script}\n", mode=0o755)
        return "registry_command=/usr/libexec/keys"

    def assert_cannot_return(self):
        bench.write(REGISTRY, self.line)
        self.assertFalse(admitted())
        self.assertEqual(listed()[0]["status"], "revoked")

    def test_a_misspelt_name_is_not_taken_for_a_user_without_keys(self):
        for name, saying in (("alcie", "alcie is no user here"), ("root", "root has no enrolled key")):
            refused = bench.run(f"facein revoke {name} --all", check=False)
            self.assertEqual(refused.status, 1)
            self.assertIn(f"nothing was revoked, as {saying}", refused.stderr)
        self.assertTrue(admitted())

    def test_at_the_first_releases_limit(self):
        bench.write(REVOKED, "".join(f"{os.urandom(16).hex()} # {'x' * 28}\n" for _ in range(65536)))
        self.assertEqual(REVOKED.stat().st_size, 4 * 1024 * 1024)
        self.assertTrue(admitted())
        bench.run("facein revoke alice blue")
        self.assert_cannot_return()

    def test_with_a_damaged_list_that_is_mended_later(self):
        bench.write(REVOKED, "oops")
        self.assertIn("revoked:1: not a key id", bench.run("facein revoke alice --all").stderr)
        bench.edit(REVOKED, "oops", "")
        self.assert_cannot_return()

    def test_with_a_mistake_in_the_settings(self):
        bench.write(CONF, "nonsense\n")
        bench.run("facein revoke alice blue")
        CONF.unlink()
        self.assert_cannot_return()

    def test_on_a_full_disk_with_room_in_the_lists_last_block(self):
        bench.write(REVOKED, "0" * 32)
        bench.write(REGISTRY, f"# stays\n{self.line}")
        fill_the_disk()
        bench.run("facein revoke alice blue")
        self.assertEqual(REVOKED.read_text().split(), ["0" * 32, self.id])
        self.assertEqual(listed(), [])

    def test_on_a_full_disk_with_no_room_at_all(self):
        before = bench.write(REVOKED, "#" * 4085 + "\n").read_text()
        bench.write(REGISTRY, f"# stays\n{self.line}")
        fill_the_disk()
        done = facein("revoke", "alice", "blue")
        self.assertEqual(done.status, 1)
        self.assertIn("was removed from the registry of alice, and is NOT on the", done.stderr)
        self.assertEqual(REVOKED.read_text(), before)
        self.assertFalse(admitted())

    def test_a_key_that_still_admits_is_said_to(self):
        bench.write(CONF, self.from_a_command("cat /srv/line"))
        fill_the_disk()
        done = facein("revoke", "alice", "blue")
        self.assertEqual((done.status, done.stdout), (1, ""))
        self.assertIn("STILL ADMITS alice", done.stderr)

    def test_by_its_id_while_the_command_is_down(self):
        bench.write(CONF, self.from_a_command("exit 1"))
        self.assertIn("nothing was revoked", facein("revoke", "alice", "blue").stderr)
        bench.run(["facein", "revoke", "alice", self.id])
        self.assert_cannot_return()

    def test_from_a_source_that_only_one_service_has(self):
        setting = self.from_a_command("cat /srv/line")
        self.assertTrue(admitted(setting))
        bench.run("facein revoke alice --all")
        self.assertFalse(admitted(setting))

    def test_from_a_hand_written_line_of_an_unlisted_service(self):
        bench.pam_stack("myapp", "auth sufficient pam_facein.so verify=touch",
                        f"auth required pam_facein.so {self.from_a_command('cat /srv/line')}")
        bench.run("facein revoke alice --all")
        self.assertIn(self.id, REVOKED.read_text())

    def test_all_fails_if_a_stack_cannot_be_read(self):
        bench.pam_stack("myapp", "@include myapp")
        done = facein("revoke", "alice", "--all")
        self.assertEqual(done.status, 1)
        self.assertIn("cannot tell where myapp takes keys from", done.stderr)
        self.assert_cannot_return()

    def test_all_includes_lines_past_the_limit(self):
        bench.write(REGISTRY, self.line * 64 + facein_line())
        bench.run("facein revoke alice --all")
        self.assertFalse(REGISTRY.exists())

    def test_all_says_how_the_user_still_gets_in(self):
        self.assertRegex(bench.run("facein revoke alice --all").stderr,
                         r"alice can still get in without a key: sudo \(password\)")


bench.main()
