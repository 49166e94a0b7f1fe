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
