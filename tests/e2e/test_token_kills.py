# labels: slow
"""An import that is killed leaves each token in its file or in its entry, and can be run again."""

import collections
import re
import shutil
from pathlib import Path

import bench
from sealing import HOME, STORE, get
from token_files import TOKEN, TokenTest, imported, put

KILLS_PER_FILE = 50
# Calls whose number does not depend on timing, and among them all that change a file.
CALLS = "%file,%fstat,write,fsync,fchmod,flock,close"
FILES = {
    "env": (".env", f"A={TOKEN}0\n#OLD_TOKEN={TOKEN}1\n", ["env/home", "unused/env/home"]),
    "aws": (".aws/credentials",
            "".join(f"[p{n}]\naws_access_key_id=I\naws_secret_access_key={TOKEN}{n}\n"
                    for n in range(2)), ["aws/p0", "aws/p1"]),
    "git": (".git-credentials", f"https://a:{TOKEN}0@h0\nhttps://a:{TOKEN}1@h1\n",
            ["git/h0", "git/h1"]),
    "docker": (".docker/config.json",
               '{"auths": {"r0": {"password": "%s0"}, "r1": {"password": "%s1"}}}' % (TOKEN, TOKEN),
               ["docker/r0", "docker/r1"]),
}


def anything_runs():
    return bench.run("pgrep -u alice -r R,S,D", check=False).status == 0


class Kills(TokenTest):
    time_limit = 600

    def traced(self, name, text, *options):
        for folder in ("env", "unused", "aws", "git", "docker"):
            shutil.rmtree(STORE / folder, ignore_errors=True)
        for leftover in list(HOME.rglob(".facein-new")):
            leftover.unlink()
        put(".gitconfig", "[credential]\n\thelper = store\n")
        path = put(name, text)
        done = bench.run(["strace", "-u", "alice", "-o/tmp/trace", f"--trace={CALLS}", *options,
                          "facein", "secret", "import", path],
                         env={**bench.askpass(), "HOME": HOME}, cwd=HOME, check=False)
        bench.wait_until(lambda: not anything_runs(), "the importer's children to end")
        return done.status

    def kill_points(self, name, text):
        """Each call that changes a file, and others spread between them, as (call, its number)."""
        self.assertEqual(self.traced(name, text), 0)
        counts, points = collections.Counter(), []
        for call in re.findall(r"(?m)^(\w+)\(", Path("/tmp/trace").read_text()):
            counts[call] += 1
            points.append((call, counts[call]))
        changing = [point for point in points
                    if re.match("write|fsync|rename|unlink|mkdir|f?ch(mod|own)", point[0])]
        others = [point for point in points[points.index(changing[0]):] if point not in changing]
        wanted = max(KILLS_PER_FILE - len(changing), 0)
        self.assertGreaterEqual(len(others), wanted)
        return changing + [others[n * len(others) // wanted] for n in range(wanted)]

    @bench.each(**{kind: {"kind": kind} for kind in FILES})
    def test_killed_at_each_change(self, kind):
        name, text, entries = FILES[kind]
        stages = collections.Counter()
        for call, number in self.kill_points(name, text):
            status = self.traced(name, text, f"--inject={call}:signal=KILL:when={number}")
            self.assertIn(status, (-9, 137), (call, number))
            untouched = (HOME / name).read_text() == text
            stages[sum((STORE / f"{entry}.age").exists() for entry in entries), untouched] += 1
            if untouched:
                imported(name)
            for index, entry in enumerate(entries):
                self.assertIn(f"{TOKEN}{index}", get(entry), (call, number))
            self.assert_nowhere()
            if kind == "git":
                self.assertEqual((HOME / ".gitconfig").read_text().count("helper = facein"), 2)
        self.assertCountEqual(stages, [(0, True), (1, True), (2, True), (2, False)])
        print(f"{sum(stages.values())} kills")


bench.main(packages=["git"])
