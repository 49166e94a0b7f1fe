"""Many users at once: complete, with progress, and safe under a kill or a full disk."""

import os
import signal

import bench
from importing import ORIGIN, REGISTRY, listed, snapshot, u2f_entry

USERS = 2500  # more than one window of the file, and more changes than are listed


def contents():
    return {user: text for user, (text, _) in snapshot().items()}


class Bulk(bench.Test):
    def setUp(self):
        bench.plug()
        self.entries = [u2f_entry(), u2f_entry("-N")]

    def command(self, *entries):
        text = "".join(f"user{n}:{entry}\n" for entry in entries for n in range(USERS))
        return ["facein", "import", bench.write("/etc/u2f_keys", text), "--origin", ORIGIN]

    def test_each_users_last_line_is_imported_and_listed(self):
        done = bench.run(self.command(*self.entries), tty=True)
        self.assertRegex(done.output, r"\r2000 users, \d+%")
        self.assertIn(f"{USERS} added, 0 updated, 0 already registered, {USERS} skipped", done.output)
        self.assertEqual(len(bench.syslog(f"event=import more={USERS - 1000} ")), 1)
        self.assertEqual(sorted((key["user"], key["always_verify"]) for key in listed()),
                         sorted((f"user{n}", True) for n in range(USERS)))
        self.assertNotIn("\r", bench.run(self.command(self.entries[1])).output)

    def test_a_kill_leaves_whole_files_and_the_next_run_finishes(self):
        bench.run(self.command(self.entries[0]))
        before = contents()
        # Its report of skipped lines fills a pipe that nobody reads, so it stops part way.
        text = "".join(f"user{n}:{self.entries[1]}\nother{n}:\n" for n in range(USERS))
        command = ["facein", "import", bench.write("/etc/u2f_keys", text), "--origin", ORIGIN]
        running = bench.spawn(command, tty=False)
        bench.wait_until((REGISTRY / ".batch/user200").exists, "files to be staged")
        self.assertEqual(running.kill().wait().status, -signal.SIGKILL)
        self.assertEqual(contents(), before)
        bench.run("facein add root", input=before["user0"])
        self.assertEqual(contents(), {**before, "root": before["user0"]})
        self.assertIn(f"{USERS} added", bench.run(command).stdout)
        self.assertEqual(len(listed()), 2 * USERS + 1)
        self.assertFalse((REGISTRY / ".batch").exists())

    def test_a_full_disk_changes_nothing(self):
        bench.run(["mount", "-t", "tmpfs", "-o", "size=1m,mode=755", "small", REGISTRY])
        failed = bench.run(self.command(self.entries[0]), check=False)
        self.assertEqual(failed.status, 1)
        self.assertIn("No space left", failed.stderr)
        self.assertNotIn("Added", failed.stdout)
        self.assertEqual(os.listdir(REGISTRY), [".lock"])


bench.main(packages=["fido"])
