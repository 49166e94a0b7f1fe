"""Other programs read and write sealed entries, and what the first release stored still opens."""

import shutil
import subprocess

import bench
from sealing import (BACKUPS, HOME, PAPER, RECIPIENT, STORE, SealingTest, facein, get, ready, seal,
                     stored)

TYPAGE = bench.CHECKOUT / "tests/typage"
FIXTURES = bench.CHECKOUT / "tests/fixtures/v1"
TEXT = "TOKEN=ghp_Zx81kQ0pLmN4\n"


def typage(direction, key, source, target):
    script = 'exec node "$1" "$2" "$3" "$4" <"$5" >"$6"'
    bench.run(["sh", "-c", script, "sh", TYPAGE / "prf.js", direction,
               STORE / "_facein/daily.identity", key.node, source, target],
              answers=[("Enter PIN", bench.PIN)])


def age_decrypt(identity, path):
    return bench.run(["age", "-d", "-i", "-", path], input=identity).stdout


class Formats(SealingTest):
    def test_stock_age_recovers_an_entry_through_each_backup(self):
        second = bench.run("age-keygen").stdout
        bench.run(["facein", "secret", "backup", "--record-only", "--user", "alice",
                   bench.run("age-keygen -y", input=second).stdout.strip()])
        ready()
        longest = "n" * 200
        for name, text in {"aws/default": TEXT, longest: "x" * 63 * 1024}.items():
            seal(name, text)
            for identity in (PAPER, second):
                self.assertEqual(age_decrypt(identity, STORE / f"{name}.age"),
                                 f"# facein-secret 1 {name}\n{text}")

    def test_stock_age_takes_the_list_of_backups_and_restore_takes_its_file(self):
        ready()
        bench.run(["age", "-R", BACKUPS, "-o", STORE / "a.age"], input=f"# facein-secret 1 a\n{TEXT}")
        self.assert_fails(facein("secret", "get", "a", check=False), "facein secret restore")
        facein("secret", "restore", "--identity", "-", "--yes", input=PAPER)
        self.assertEqual(get("a"), TEXT)

    def test_typage_opens_ours_and_we_open_its(self):
        key = ready()
        seal("a", TEXT)
        typage("decrypt", key, STORE / "a.age", "/tmp/opened")
        self.assertEqual(open("/tmp/opened").read(), f"# facein-secret 1 a\n{TEXT}")
        typage("encrypt", key, bench.write("/tmp/b", f"# facein-secret 1 b\n{TEXT}"), STORE / "b.age")
        self.assertNotIn(b"facein-sealed-to", stored()["b.age"])
        self.assertEqual(get("b"), TEXT)
        facein("secret", "backup", "--update")
        self.assertEqual(age_decrypt(PAPER, STORE / "b.age"), f"# facein-secret 1 b\n{TEXT}")

    def test_the_fixtures_open_by_the_daily_key_the_spare_and_the_paper(self):
        shutil.copytree(FIXTURES / "secrets", STORE)
        bench.run(["chown", "-R", "alice:", HOME])
        bench.write(BACKUPS, (FIXTURES / "backups").read_text())
        daily = bench.plug(owner="alice", seed=1)
        self.assertEqual(facein("secret", "list").output, "env/shop\n")
        self.assertEqual(facein("secret", "backup", "--list").stdout.split()[0], RECIPIENT)
        self.assertEqual(get("env/shop", "PEM"), "one\ntwo\n")
        daily.unplug()
        spare = bench.plug(owner="alice", seed=2)
        for way in ([], ["--identity", bench.write("/tmp/paper", PAPER)]):
            new = bench.plug(owner="alice")
            self.assertIn("1 moved", facein("secret", "restore", "--yes", *way).stdout)
            self.assertEqual(get("env/shop", "TOKEN"), "ghp_Zx81kQ0pLmN4\n")
            new.unplug()
        self.assertEqual(len(spare.events("secret")), 1)


subprocess.run([bench.CHECKOUT / "tests/install-node-packages", TYPAGE], check=True)
bench.main(packages=["age"])
