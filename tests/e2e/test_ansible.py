# labels: slow
"""The recipe in facein-fleet(7), run as that page says by an account that has no key."""

import re
from pathlib import Path

import bench
import debian_package

PAGE = (bench.CHECKOUT / "man/facein-fleet.7").read_text()
COPY, PLAY = re.search(r"^(cp \S+\.yml \.)\n(ansible-playbook .*)$", PAGE, re.MULTILINE).groups()
CHECKOUT = Path("/home/robot")
LOCALLY_REVOKED = "0" * 32


class Recipe(bench.Test):
    time_limit = 800

    def setUp(self):
        bench.add_user("robot")
        bench.write("/etc/sudoers.d/robot", "robot ALL=(ALL) NOPASSWD: ALL\n", mode=0o440)
        package = bench.write(CHECKOUT / "libpam-facein.deb", debian_package.file().read_bytes())
        # The control machine has FaceIn, and the host does not yet.
        bench.run(["dpkg-deb", "--extract", package, "/opt/control"])
        bench.run(COPY.replace(" /", " /opt/control/"), user="robot")
        bench.write(CHECKOUT / "inventory", "localhost ansible_connection=local"
                    " ansible_python_interpreter=/usr/bin/python3 ansible_pipelining=true\n")
        # Triggers would only rebuild this machine's index of manual pages.
        bench.write("/etc/dpkg/dpkg.cfg.d/no-triggers", "no-triggers\n")
        # What the package needs is installed, and reading the archive's index is most of a run.
        Path("/srv/no-lists/partial").mkdir(parents=True)
        bench.write("/etc/apt/apt.conf.d/no-lists", 'Dir::State::Lists "/srv/no-lists";\n')

    def play(self):
        """Returns the names of the tasks that changed something."""
        # Newer releases warn between a task's name and its result, on stderr.
        output = bench.run(PLAY, user="robot", timeout=240).stdout
        self.assertEqual(list(Path("/run").glob("facein-*")), [])
        return re.findall(r"^TASK \[(\w+)[^\n]*\nchanged:", output, re.MULTILINE)

    def test_it_installs_syncs_enables_and_revokes(self):
        sample = (bench.CHECKOUT / "tests/fixtures/v1/keys").read_text().splitlines()
        bench.write(CHECKOUT / "users/alice", sample[0])
        bench.write(CHECKOUT / "users/bob", sample[1])
        bench.write(CHECKOUT / "revoked", "")
        self.assertLessEqual({"Install", "Make", "Enable"}, set(self.play()))
        self.assertTrue(Path("/etc/facein/users/bob").exists())

        bench.plug(owner="alice")
        bench.run("facein enroll alice --label blue", env=bench.askpass())
        enrolled = Path("/etc/facein/users/alice")
        bench.write(CHECKOUT / "users/alice", enrolled.read_text())
        enrolled.write_text(sample[0])
        (CHECKOUT / "users/bob").unlink()
        bench.write("/etc/facein/revoked", f"{LOCALLY_REVOKED}\n")
        bench.write(CHECKOUT / "revoked", f"\ufeff{'AB' * 16} # lost\r\n\r\n")
        self.assertEqual(self.play(), ["Publish", "Make"])
        self.assertFalse(Path("/etc/facein/users/bob").exists())
        revoked = Path("/etc/facein/revoked").read_text()
        self.assertRegex(revoked, f"(?s){LOCALLY_REVOKED}.*{'AB' * 16}")
        bench.spawn("sudo -k id", user="alice").answer("PIN.*: ", bench.PIN).expect("uid=0")

        self.assertEqual(self.play(), [])

    def test_a_damaged_revoked_list_is_not_published(self):
        bench.write(CHECKOUT / "revoked", "# lost\nabc123\n")
        refusal = bench.run(PLAY, user="robot", timeout=240, check=False)
        self.assertNotEqual(refusal.status, 0)
        self.assertIn("not key ids of 32 hexadecimal digits: ['abc123']", refusal.output)
        self.assertFalse(Path("/etc/facein").exists())


debian_package.main(packages=["ansible"])
