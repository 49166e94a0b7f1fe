"""An account of real SSSD, which answers to its name in any case, means one file to every command."""

import json
from pathlib import Path

import bench
from bench.local import USERS, facein, login
from importing import ORIGIN, facein_line, listed, snapshot, u2f_entry

NAME, TYPED = "jdoe@corp.example", "JDoe@corp.example"
SSSD_CONF = """[sssd]
services = nss
domains = corp.example
[domain/corp.example]
id_provider = proxy
proxy_lib_name = extrausers
auth_provider = none
case_sensitive = false
use_fully_qualified_names = true
"""


class Spelling(bench.Test):
    def setUp(self):
        bench.write("/var/lib/extrausers/passwd", "jdoe:x:5000:5000::/home/jdoe:/bin/bash\n")
        bench.write("/var/lib/extrausers/group", "jdoe:x:5000:\n")
        bench.write("/etc/nsswitch.conf", "passwd: files sss\ngroup: files sss\nshadow: files\n")
        bench.write("/etc/sssd/sssd.conf", SSSD_CONF, mode=0o600)
        for name in ("db", "mc", "pipes/private", "pubconf"):
            Path("/var/lib/sss", name).mkdir(parents=True, exist_ok=True)
        self.sssd = bench.spawn("sssd --interactive --logger=stderr", tty=False)
        bench.wait_until(lambda: bench.run(["getent", "passwd", TYPED], check=False).status == 0,
                         "SSSD to answer")
        self.key = bench.plug()

    def admits(self):
        return login("verify=touch", user=TYPED, answers=()).code == "PAM_SUCCESS"

    def test_every_command_means_the_modules_account(self):
        bench.run(["facein", "enroll", TYPED, "--label", "blue"], env=bench.askpass())
        self.assertEqual(list(snapshot()), [NAME])
        self.assertEqual([key["user"] for key in listed(TYPED)], [NAME])
        self.assertIn('"blue"', bench.run("facein status", env={"SUDO_USER": TYPED}).stdout)
        self.assertIn(f"admits {NAME}", facein("test", TYPED, "--touch").stdout)
        exported = bench.run(["facein", "export", TYPED]).stdout
        (USERS / NAME).unlink()
        bench.run(["facein", "add", TYPED, "-"], input=exported)
        self.assertTrue(self.admits())
        bench.run(["facein", "revoke", TYPED, "blue"])
        self.assertFalse(self.admits())

    def test_import_and_sync_write_the_file_that_a_login_reads(self):
        line = facein_line()
        entries = u2f_entry(), u2f_entry()
        bench.write("/root/u2f", f"{TYPED}:{entries[0]}\n{NAME}:{entries[1]}\n")
        for only in ([], ["--user", TYPED]):
            bench.run(["facein", "import", "/root/u2f", "--origin", ORIGIN, "--yes", *only])
            self.assertEqual([key["user"] for key in listed()], [NAME, NAME])
            self.assertTrue(self.admits())
            (USERS / NAME).unlink()
        bench.write(USERS / TYPED, line)
        bench.write(f"/root/keys/{TYPED}", line)
        bench.run("facein sync /root/keys")
        self.assertEqual(list(snapshot()), [NAME])
        self.assertIn("unchanged", bench.run("facein sync /root/keys").stdout)
        bench.write(f"/root/keys/{NAME}", line)
        self.assertIn("are both for the account", facein("sync", "/root/keys").stderr)

    def test_a_file_under_a_wrong_spelling_is_named_and_revoked(self):
        bench.write(USERS / TYPED, facein_line("stray"))
        self.assertFalse(self.admits())
        findings = json.loads(facein("doctor", "--json").stdout)["findings"]
        self.assertIn(f"misspelt:{TYPED}", [finding["id"] for finding in findings])
        self.assertIn("no login reads", facein("list", TYPED).stderr)
        bench.run(["facein", "revoke", TYPED, "stray"])
        self.assertEqual(snapshot(), {})
        self.assertIn("stray", Path("/etc/facein/revoked").read_text())


bench.main(packages=["fido", "sssd"])
