"""enroll, revoke, import and enable leave every file whole, old or new, whatever befalls them.

A kill at a random time would seldom land in a write, so fault_tracer sends SIGKILL as the command
enters a chosen system call: each one that changes a file, then others, to make at least 50 kills a
command. The full disk is a tmpfs that has one more page, or one more inode, at each try.
"""

import itertools
import os
import random
import re
import shutil
from pathlib import Path

from support import bench, lines
from bench import local
from board import Board
import calls

KILLS = 50
TREES = [Path("/etc", name) for name in ("facein", "pam.d", "ssh", "sudoers.d")]
CHANGES_A_FILE = r"write|fch(mod|own)\w*|fsync|syncfs|(rename|unlink|mkdir|rmdir|link)\w*|flock"
COMMANDS = {
    "enroll": "enroll bob --label second",
    "revoke": "revoke bob one",
    "import": "import /root/u2f_keys --origin pam://old --yes",
    "enable": "enable sudo sshd login --unattended",
}
EACH_COMMAND = bench.each(**{name: {"command": text} for name, text in COMMANDS.items()})


def files():
    """Dot-files are locks and unfinished writes, and owners/ holds only hints for doctor."""
    return {path: (path.read_bytes(), path.stat().st_mode)
            for tree in TREES for path in tree.rglob("*")
            if path.is_file() and "/." not in str(path) and path.parent.name != "owners"}


def comparable(state):
    """Each enrolment makes another credential, and the day may change during a test."""
    new = rb"(?<=label=second )(.*) handle=\S{88} key=\S{88}\n"
    # On a full disk revoke writes in place: it strikes a line out, and lists an id with no note.
    struck_out_or_note = rb"(?m)^#acein1 .*\n|(?<=^[0-9a-f]{32}) #.*"

    def plain(text):
        text = re.sub(struck_out_or_note, b"", re.sub(new, rb"\1\n", text))
        return re.sub(rb"\d{4}-\d\d-\d\d", b"", text)

    return {path: (plain(text), mode) for path, (text, mode) in state.items()}


def u2f_line(user, line):
    fields = dict(word.split("=", 1) for word in line.split()[2:])
    return f"{user}:{fields['handle']},{fields['key']},eddsa,+presence\n"


class Edits(bench.Test):
    time_limit = 800

    def setUp(self):
        bench.add_user("sshd", system=True)
        Path("/run/sshd").mkdir(exist_ok=True)
        bench.write("/etc/ssh/sshd_config", "Include /etc/ssh/sshd_config.d/*.conf\nUsePAM yes\n")
        bench.run("ssh-keygen -q -t ed25519 -N '' -f /etc/ssh/ssh_host_ed25519_key")
        self.key = local.enroll()
        bench.run("facein add bob", input="".join(lines("one", "two")))
        bench.write("/root/u2f_keys", "".join(map(u2f_line, ("alice", "bob", "root"),
                                                  lines("a", "b", "c"))))
        self.env = bench.askpass()

    def facein(self, command, *tracer):
        return bench.run([*tracer, "facein", *command.split()], env=self.env, check=False,
                         timeout=200)

    def learn(self, command, *tracer):
        self.original = files()
        done = self.facein(command, *tracer)
        self.old, self.new = comparable(self.original), comparable(files())
        self.assertNotEqual(self.old, self.new, done)
        self.restore()

    def restore(self):
        for path, content in files().items():
            if content != self.original.get(path):
                path.unlink()
        for path, (text, mode) in self.original.items():
            if not path.exists():
                bench.write(path, text, mode)

    def assert_whole(self, when):
        """Returns whether the command's work is all done."""
        now = comparable(files())
        for path in {*now, *self.old, *self.new}:
            self.assertIn(now.get(path), (self.old.get(path), self.new.get(path)), (path, when))
        for path in local.STATE.glob("[!.]*"):
            self.assertRegex(path.read_text(), r"\Afacein-usage1 counter=\d+ last-use=\d+\n\Z")
        return now == self.new

    def choose_moments(self, board):
        names = calls.system_calls()
        moments = [(number, nth) for number in names
                   for nth in range(1, 1 + board.counts[0][number])]
        chosen = [each for each in moments if re.fullmatch(CHANGES_A_FILE, names[each[0]])]
        others = sorted(set(moments) - set(chosen))
        random.Random(1).shuffle(others)
        return len(chosen), chosen + others

    @EACH_COMMAND
    def test_kill_9(self, command):
        board, tracer, kills = Board.create(), ("fault_tracer", "module"), 0
        board.in_module = True
        self.learn(command, *tracer)
        needed, moments = self.choose_moments(board)
        for tried, moment in enumerate(moments):
            if kills >= KILLS and tried >= needed:
                break
            board.clear()
            (board.slot, board.nth), board.kills = moment, True
            self.facein(command, *tracer)
            kills += board.fired
            # What a kill leaves half done, the same command finishes.
            if not self.assert_whole(moment) and comparable(files()) != self.old:
                done = self.facein(command)
                self.assertEqual(comparable(files()), self.new, done)
            self.restore()
        print(f"{kills} kills")
        self.assertGreaterEqual(kills, KILLS)
        self.assertEqual(self.facein(command).status, 0)
        self.assertTrue(self.assert_whole("at last"))

    def move_to_small_disk(self):
        bench.run("mount -t tmpfs -o size=2m,nr_inodes=400,mode=755 tmpfs /mnt")
        local.STATE.mkdir(exist_ok=True)
        for number, tree in enumerate([*TREES, local.STATE]):
            shutil.copytree(tree, f"/mnt/{number}", symlinks=True)
            bench.run(["mount", "--bind", f"/mnt/{number}", tree])

    def fill_disk(self, spare, inodes):
        """Leaves that many inodes or pages."""
        shutil.rmtree("/mnt/filler", ignore_errors=True)
        os.mkdir("/mnt/filler")
        room = os.statvfs("/mnt")
        if inodes:
            for number in range(room.f_ffree - spare):
                Path(f"/mnt/filler/{number}").touch()
        else:
            Path("/mnt/filler/0").write_bytes(bytes((room.f_bfree - spare) * room.f_bsize))

    @EACH_COMMAND
    def test_full_disk(self, command):
        self.move_to_small_disk()
        self.learn(command)
        for inodes in (False, True):
            for spare in itertools.count():
                self.fill_disk(spare, inodes)
                done = self.facein(command)
                finished = self.assert_whole((spare, inodes))
                self.assertEqual(finished, done.status == 0, done)
                shutil.rmtree("/mnt/filler")
                self.restore()
                if finished:
                    break
                self.assertIn("No space left on device", done.stderr)
            self.assertGreater(spare, 0)

    def test_a_full_disk_locks_nobody_out(self):
        self.move_to_small_disk()
        local.use()
        self.fill_disk(0, inodes=False)
        self.assertEqual(bench.authenticate("sudo", answers=[bench.PIN]).code, "PAM_SUCCESS")
        self.assertTrue(bench.syslog("No space left on device"))

    def test_parallel_edits_lose_none(self):
        doomed, added, imported = ([f"{kind}{n}" for n in range(16)] for kind in "xyz")
        bench.run("facein add bob", input="".join(lines(*doomed)))
        commands = [f"revoke bob {label}" for label in doomed] + [COMMANDS["enroll"]]
        commands += [f"add bob {bench.write(f'/root/{label}', line)}"
                     for label, line in zip(added, lines(*added))]
        for label, line in zip(imported, lines(*imported)):
            path = bench.write(f"/root/{label}", u2f_line("bob", line))
            commands.append(f"import {path} --origin pam://old --yes")
        services = ("sudo", "su", "sshd", "login")
        commands += [f"enable {service} --unattended" for service in services]
        random.Random(1).shuffle(commands)
        for process in [bench.spawn(["facein", *command.split()], tty=False, env=self.env,
                                    timeout=200) for command in commands]:
            self.assertEqual(process.wait().status, 0, process)

        def keys(text):
            return set(re.findall(r"(?m)^(?!.*label=second ).* key=(\S+)", text))

        registry = (local.USERS / "bob").read_text()
        self.assertEqual(keys(registry), keys("".join(lines("one", "two", *added, *imported))))
        self.assertEqual(registry.count("label=second "), 1)
        revoked = re.findall(r"(?m) bob (\w+)$", Path("/etc/facein/revoked").read_text())
        self.assertCountEqual(revoked, doomed)
        for service in services:
            self.assertIn("pam_facein.so", Path("/etc/pam.d", service).read_text())


bench.main(packages=["remote"])
