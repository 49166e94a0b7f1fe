"""alice types the recipes of facein-guide(7), read from the page, through real sudo."""

import re
from pathlib import Path

import bench
from bench import local, services

GUIDE = (bench.CHECKOUT / "man/facein-guide.7").read_text()
ANSWERS = {r"password for alice: ": services.PASSWORD, r"PIN [^\n]*: ": bench.PIN,
           r"\[[Yy]/[Nn]\] ": "y"}


def recipe(task, number=0):
    section = GUIDE.split(f".Sh {task}\n")[1].split("\n.Sh ")[0]
    return re.findall(r"\.Bd -literal[^\n]*\n(.*?)\n\.Ed", section, re.DOTALL)[number].splitlines()


def transcript(line, user):
    shell = bench.spawn(["sh", "-c", f"cd; {line}; echo status=$?"], user=user)
    while not (seen := shell.expect("|".join([r"status=\d+", *ANSWERS]))[0]).startswith("status"):
        shell.send_line(next(ANSWERS[prompt] for prompt in ANSWERS if re.match(prompt, seen)))
    return shell.wait().output


class Guide(bench.Test):
    time_limit = 300

    def follow(self, *lines, user="alice"):
        for line in lines:
            self.assertIn("status=0", transcript(line, user), line)

    def assert_sudo_takes(self, label):
        self.follow("sudo true")
        self.assertEqual([local.audits()[-1][field] for field in ("result", "key")],
                         ["success", label])

    def test_from_the_first_key_to_recovery(self):
        services.without_delays()
        bench.run("usermod -p * root")
        stock = services.snapshot()
        enroll_main, enroll_backup, *rest = recipe("FIRST SET-UP", 1)
        main = bench.plug(owner="alice")
        self.follow(enroll_main)
        main.unplug()
        backup = bench.plug(owner="alice")
        self.follow(enroll_backup, *rest)
        self.assert_sudo_takes("backup")

        backup.unplug()
        bobs = local.enroll(user="bob")
        bobs.unplug()
        backup.plug("alice")
        self.follow(*recipe("GOING PASSWORDLESS"))
        self.assertIn("\nalice:*:", Path("/etc/shadow").read_text())

        self.follow(*recipe("A COLLEAGUE LEAVES"))
        self.assertFalse((local.USERS / "bob").exists())

        bench.plug(owner="alice")
        self.follow(*recipe("A LOST KEY"))
        backup.unplug()
        self.assert_sudo_takes("new")

        self.follow(*recipe("A NEW LAPTOP"), *recipe("A NEW LAPTOP", 1))
        self.assertIn("label=new", bench.run("facein keygen", user="alice",
                                             env=bench.askpass()).stdout)

        self.follow(*(line for line in recipe("RECOVERY") if line.startswith("facein")), user="root")
        self.assertEqual(services.snapshot(), stock)


bench.main()
