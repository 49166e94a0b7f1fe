"""facein enable and disable when killed, out of disk space, or run side by side."""

import itertools
import os

import bench
from bench.local import enroll
from bench.services import (
    PAM_D, PASSWORD, SUDOERS_DROP_IN, ServicesTest, admits, killed_at, snapshot, succeed,
)

STACKS = ("sudo", "sudo-i", "login")
ENABLE = ["facein", "enable", "sudo", "login", "--unattended"]
DISABLE = ["facein", "disable", "--all"]


class Faults(ServicesTest):
    def setUp(self):
        super().setUp()
        # A substack takes two files, whose order matters.
        bench.write(PAM_D / "login", "auth substack common-auth\n@include common-account\n")
        self.before = snapshot()

    def assert_recoverable(self):
        for service in STACKS:
            self.assertTrue(admits(service, password=PASSWORD), service)
        bench.run("visudo -c")
        bench.run(DISABLE)
        self.assertEqual(snapshot(), self.before)

    # Each file is synced before it is renamed, and its directory after.
    @bench.each(enable={"command": ENABLE, "least": 10}, disable={"command": DISABLE, "least": 8})
    def test_killed_around_each_write(self, command, least):
        for number in itertools.count(1):
            if command is DISABLE:
                bench.run(ENABLE)
            if not killed_at(command, "fsync", number):
                break
            self.assert_recoverable()
        self.assertEqual(number - 1, least)

    def test_full_disk(self):
        bench.run("cp -a /etc/pam.d /tmp/pam.d")
        bench.run("mount -t tmpfs -o size=256k,mode=755 tmpfs /etc/pam.d")
        bench.run("cp -a /tmp/pam.d/. /etc/pam.d")
        filler = PAM_D / ".filler"

        def leave_pages(count):
            bench.run(f"dd if=/dev/zero of={filler} bs=4k", check=False)
            os.truncate(filler, filler.stat().st_size - 4096 * count)

        for pages in (0, 1):
            leave_pages(pages)
            self.assert_refused(" ".join(ENABLE[1:]), "No space left")
        filler.unlink()
        bench.run(ENABLE)
        leave_pages(0)
        self.assert_refused("disable --all", "No space left")
        filler.unlink()
        self.assert_recoverable()

    def test_parallel_runs_lose_nothing(self):
        enroll()
        names = ("sudo", "su", "login") * 3
        runs = [bench.spawn(f"facein enable {name} --unattended", tty=False) for name in names]
        said = sorted(run.wait().output for run in runs)
        self.assertEqual(said, ["changed\n"] * 3 + ["unchanged\n"] * 6)
        self.assertTrue(SUDOERS_DROP_IN.exists())
        for service in (*STACKS, "su"):
            self.assertTrue(admits(service, pin=bench.PIN), service)
        runs = [bench.spawn(["facein", "disable", name], tty=False) for name in names]
        self.assertEqual([run.wait().status for run in runs], [0] * 9)
        self.assertEqual(snapshot(), self.before)

    def test_file_edited_while_the_question_waits(self):
        enroll()
        command = bench.spawn("facein enable su --touch")
        command.expect(r"\[y/N\]")
        succeed("enable", "login", "--unattended")
        bench.write(PAM_D / "su", "# edited\n@include common-auth\n")
        self.assertIn("changed meanwhile", command.send_line("y").wait().output)
        self.assertEqual((PAM_D / "su").read_text(), "# edited\n@include common-auth\n")


bench.main()
