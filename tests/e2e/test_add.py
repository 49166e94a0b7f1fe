"""facein add: FaceIn lines and OpenSSH sk public keys."""

# labels: sanitize
import os

import bench
from importing import REGISTRY, facein_line, listed, ssh_key


class Add(bench.Test):
    def setUp(self):
        self.key = bench.plug()

    def test_a_line_from_stdin_admits_and_is_added_once(self):
        line = facein_line()
        added = bench.run("facein add alice", input=line)
        self.assertRegex(added.stdout, 'Added key "laptop" for alice .*local, agent, ssh, paste')
        self.assertEqual(len(bench.syslog("event=add change=add user=alice key=laptop")), 1)
        bench.pam_stack("demo", "auth required pam_facein.so pin=ask")
        self.assertEqual(bench.authenticate("demo", answers=[bench.PIN]).code, "PAM_SUCCESS")
        self.assertIn("already registered", bench.run("facein add alice", input=line).stdout)
        self.assertEqual((REGISTRY / "alice").read_text(), line)
        self.assertEqual(sorted(os.listdir(REGISTRY)), [".lock", "alice"])

    def test_each_line_is_added_or_skipped_with_its_reason(self):
        line, sk = facein_line(), ssh_key("me@laptop")
        lines = [line, sk, ssh_key("plain", "ed25519"), line[:-20] + "\n", sk[:90] + "\n",
                 "hello\n", line.replace("facein1", "facein2")]
        added = bench.run(["facein", "add", "alice", bench.write("/root/keys", "".join(lines))])
        self.assertRegex(added.stdout, '"me@laptop" for alice .*routes: ssh-agent\\.')
        for reason in ("3: skipped: ssh-ed25519 is not", "4: skipped: .*key", "5: skipped: .*cut",
                       "6: skipped: neither", "7: skipped: a newer release"):
            self.assertRegex(added.stderr, f"/root/keys:{reason}")
        self.assertEqual([key["label"] for key in listed("alice")], ["laptop", "me@laptop"])

    def test_refusals_change_nothing(self):
        line = facein_line()
        bench.run("facein add bob", input=line)
        bench.run("facein revoke bob laptop")
        for user, caller, text, cause in (
            ("alice", "root", line, "has been revoked"),
            ("alice", "root", "", "is empty"),
            ("alice", "root", "x" * 300_000, "limit of 256 KiB"),
            ("alice", "root", line.encode("utf-16"), "save it as UTF-8"),
            ("alice", "alice", line, "only root"),
            ("../alice", "root", line, "no user"),
        ):
            refused = bench.run(["facein", "add", user], user=caller, input=text, check=False)
            self.assertEqual(refused.status, 1)
            self.assertIn(cause, refused.stderr)
        self.assertEqual(os.listdir(REGISTRY), [".lock"])

    def test_a_file_that_a_third_person_can_write_must_be_vouched_for(self):
        line = facein_line()
        bobs = bench.write("/tmp/bobs", line, owner="bob")
        for file in (bobs, f"<{bobs}", bench.write("/home/bob/roots", line),
                     bench.write("/home/bob/alices", line, owner="alice"),
                     bench.write("/srv/groups", line, mode=0o664),
                     bench.write("/home/alice/open", line, mode=0o666, owner="alice")):
            refused = bench.run(["sh", "-c", f"facein add alice {file}"], check=False)
            self.assertRegex(refused.stderr, "planted key.*--trust-file", file)
        bench.run("mkfifo /tmp/fifo", user="bob")
        bench.spawn(["sh", "-c", f"cat {bobs} >/tmp/fifo"], user="bob", tty=False)
        refused = bench.run(["sh", "-c", "facein add alice </tmp/fifo"], check=False)
        self.assertIn("planted key", refused.stderr)
        self.assertEqual(listed(), [])
        self.assertIn("warning: not only root", bench.run(f"facein add bob {bobs}").stderr)
        self.assertIn("warning: not only root",
                      bench.run(f"facein add root {bobs}", env={"SUDO_USER": "bob"}).stderr)
        self.assertEqual(bench.run(f"facein add alice {bobs} --trust-file").stderr, "")
        self.assertEqual([key["user"] for key in listed()], ["alice", "bob", "root"])

    def test_the_callers_own_pipe_needs_no_vouching(self):
        bench.write("/etc/sudoers.d/free", "alice ALL=NOPASSWD: ALL\n", mode=0o440)
        line = bench.write("/srv/line", facein_line())
        added = bench.run(["sh", "-c", f"cat {line} | sudo facein add bob"], user="alice")
        self.assertNotIn("facein:", added.stderr)
        self.assertEqual([key["user"] for key in listed()], ["bob"])

    def test_with_a_registry_command_add_and_list_say_that_they_are_local(self):
        line = facein_line()
        self.assertEqual(bench.run("facein add bob", input=line).stderr, "")
        bench.write("/etc/security/facein.conf", "registry_command=/usr/bin/false\n")
        self.assertRegex(bench.run("facein list alice").stdout, "^Only this host's own keys.*\n$")
        self.assertIn("even if the registry command restricts",
                      bench.run("facein add alice", input=line).stderr)
        self.assertEqual(bench.run("facein export alice").stdout, line)

    def test_a_users_links_and_pipes_are_not_followed(self):
        secret = bench.write("/root/secret", facein_line(), mode=0o600)
        bench.run("ln -s /root/secret link", user="alice")
        bench.run("ln -s /root directory", user="alice")
        bench.run("mkfifo pipe", user="alice")
        os.link(bench.write("/home/secret", secret.read_text(), mode=0o600), "/home/alice/hard")
        for name, cause in (("link", "symbolic link"), ("directory/secret", "symbolic link"),
                            ("pipe", "not a regular file"), ("hard", "hard link")):
            refused = bench.run(f"facein add alice /home/alice/{name}", check=False)
            self.assertIn(cause, refused.stderr)
        self.assertEqual(listed("alice"), [])
        os.symlink("../root", "/etc/roots-link")
        bench.run("facein add alice roots-link/secret", cwd="/etc")


bench.main(packages=["fido"])
