# labels: slow
"""facein secret set and restore when killed, or out of disk space: every entry stays readable."""

import collections
import itertools
import re
import shutil
from pathlib import Path

import bench
from bench import local
from sealing import HOME, PAPER, STORE, SealingTest, facein, get, ready, seal, stored

KILLS = 100
ENTRIES = {"a": "A=old\n", "git/host": "B=2\n"}
SAVED = Path("/tmp/saved")
TRACE = Path("/tmp/trace")
SET = ("secret set a", "A=new\n")
RESTORE = ("secret restore --yes --identity -", PAPER)
CHANGING = ("openat", "mkdir", "mkdirat", "write", "fchmod", "fsync", "rename", "renameat",
            "renameat2", "unlink", "unlinkat", "close")


def traced(arguments, text, *options):
    """Root traces, since the command is undumpable."""
    command = ["strace", "-y", "-u", "alice", f"-o{TRACE}", *options, "facein", *arguments.split()]
    return bench.run(command, input=text, env=bench.askpass(), cwd=HOME, check=False).status


def put_back():
    bench.wait_until(lambda: not local.provers(), "the prover to exit")
    shutil.rmtree(STORE)
    bench.run(["cp", "-a", SAVED, STORE])


def moments(command):
    """(call, its count so far) for each call that could change the store, and then for the
    other calls of those kinds, last first."""
    assert traced(*command) == 0
    seen, inside, outside = collections.Counter(), [], []
    for line in TRACE.read_text().splitlines():
        call = re.match(r"\w*", line)[0]
        if call in CHANGING:
            seen[call] += 1
            (inside if str(STORE) in line else outside).append((call, seen[call]))
    assert 10 < len(inside) <= KILLS, len(inside)
    return inside + outside[::-1]


def by_paper(name):
    return bench.run(["age", "-d", "-i", "-", STORE / f"{name}.age"],
                     input=PAPER).stdout.partition("\n")[2]


class Faults(SealingTest):
    time_limit = 600

    def setUp(self):
        bench.run("mount -t tmpfs -o size=256k,mode=755,uid=alice tmpfs /home/alice")
        self.old = ready()
        for name, text in ENTRIES.items():
            seal(name, text)
        bench.run(["cp", "-a", STORE, SAVED])

    def after_each_kill(self, command):
        """A run that makes fewer calls than the first escapes its kill, and does not count."""
        kills = 0
        for call, number in itertools.islice(itertools.cycle(moments(command)), 2 * KILLS):
            put_back()
            status = traced(*command, f"--trace={call}", f"--inject={call}:signal=KILL:when={number}")
            self.assertIn(status, (0, -9, 137), (call, number))
            bench.wait_until(lambda: not local.provers(), "the prover to exit")
            yield
            kills += status != 0
            if kills == KILLS:
                break
        self.assertEqual(kills, KILLS)

    def test_kills_during_set(self):
        found = set()
        for _ in self.after_each_kill(SET):
            self.assertEqual(get("a"), by_paper("a"))
            self.assertEqual(stored()["git/host.age"], (SAVED / "git/host.age").read_bytes())
            self.assertEqual(facein("secret", "list").output, "a\ngit/host\n")
            self.assertFalse(any(b"A=new" in content for content in stored().values()))
            found.add(by_paper("a"))
        self.assertEqual(found, {"A=old\n", "A=new\n"})

    def test_kills_during_restore(self):
        self.old.unplug()
        bench.plug(owner="alice")
        left = set()
        for _ in self.after_each_kill(RESTORE):
            self.assertEqual({name: by_paper(name) for name in ENTRIES}, ENTRIES)
            again = facein(*RESTORE[0].split(), input=PAPER)
            left.add(re.search(r"(\d+) moved", again.stdout)[1])
            self.assertEqual(facein("run", "-sa", "-sgit/host", "printenv", "A", "B").stdout,
                             "old\n2\n")
        self.assertEqual(left, {"0", "1", "2"})

    def with_pages_free(self, count):
        put_back()
        bench.run(["sh", "-c", "cat /dev/zero >filler"], user="alice", check=False)
        bench.run(["truncate", f"--size=-{4096 * count}", HOME / "filler"])

    def test_a_full_disk_during_set(self):
        self.with_pages_free(1)
        before = stored()
        for name in ("a", "new/one"):
            self.assert_fails(facein("secret", "set", name, input="x" * 9000, check=False),
                              "No space left")
        self.assertEqual((stored(), get("a")), (before, ENTRIES["a"]))

    def test_a_full_disk_during_restore(self):
        seal("big", "x" * 9000)
        shutil.copy(STORE / "big.age", SAVED)
        shutil.chown(SAVED / "big.age", "alice")
        entries = {**ENTRIES, "big": "x" * 9000}
        for free in (0, 1):
            self.with_pages_free(free)
            self.old.unplug()
            new = bench.plug(owner="alice")
            self.assertIn("No space left", facein(*RESTORE[0].split(), input=PAPER, check=False).stderr)
            self.old.plug("alice")
            self.assertEqual({name: get(name) for name in entries}, entries)
            (HOME / "filler").unlink()
            self.old.unplug()
            facein(*RESTORE[0].split(), input=PAPER)
            self.assertEqual({name: get(name) for name in entries}, entries)
            new.unplug()
            self.old.plug("alice")

    def test_a_second_writer_is_kept_out(self):
        self.old.set(touch="manual")
        first = bench.spawn("facein secret set a", user="alice", tty=False, input="A=first\n",
                            env=bench.askpass())
        self.old.wait_until_blinking()
        self.assert_fails(facein("secret", "remove", "a", check=False), "another facein is changing")
        self.old.touch()
        self.assertEqual((first.wait().status, by_paper("a")), (0, "A=first\n"))


bench.main(packages=["age"])
