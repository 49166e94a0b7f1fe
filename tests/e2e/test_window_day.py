# labels: sudo-rs
"""The window on stacks that `facein enable` wrote, and the README's day with an agent."""

import json
import re
from pathlib import Path

import bench
from bench import services
from bench.desktop import Person, Window, agent_sudo
from bench.local import LocalTest, audits, enroll, facein

README = (bench.CHECKOUT / "README.md").read_text()
TRANSCRIPT = re.search(r"```\n(agent\$ .*?)```", README, re.DOTALL)[1]
# It detaches, so that the test's own processes are not among those that ask.
AGENT = """#!/bin/sh
while [ "$(cut -d' ' -f4 /proc/$$/stat)" != 1 ]; do sleep 0.01; done
bash -c "$1 </dev/null; exit \\$?" >/tmp/output 2>&1
echo $? >/tmp/draft; mv /tmp/draft /tmp/status
"""


class Day(services.ServicesTest, LocalTest):
    def setUp(self):
        super().setUp()
        enroll("bobs", "bob").unplug()
        enroll("spare").unplug()
        self.key = enroll("main").grant("alice")

    def run_as_agent(self, command, decide):
        Path("/tmp/status").unlink(missing_ok=True)
        bench.run(["sh", "-c", '/tmp/agent "$0" >/dev/null 2>&1 &', command], user="alice",
                  cwd="/home/alice/project", env={"DISPLAY": ":0"})
        shown = decide()
        bench.wait_until(Path("/tmp/status").exists, "the agent's command to end", timeout=60)
        self.window.wait_until_idle()
        box = "".join(f"  │ {line}".rstrip() + "\n" for line in shown.splitlines())
        return box, Path("/tmp/output").read_text(), int(Path("/tmp/status").read_text())

    @bench.each(with_password={"options": []}, only={"options": ["--only"]})
    def test_the_transcript_is_true(self, options):
        services.enable("sudo", *options)
        self.key.clear_events()
        bench.write("/tmp/agent", AGENT, mode=0o755)
        bench.run("mkdir project", user="alice")
        Path("/srv").mkdir(exist_ok=True)
        person = Person()
        self.window = Window("--remember", "15", env=person.env)
        first, second = re.findall(r"agent\$ (.*)", TRANSCRIPT)

        box, output, status = self.run_as_agent(first, person.approve)
        told = f"agent$ {first}\n{box}  └ you type the PIN, and touch the key\n{output}"
        self.assertEqual((status, audits()[-1]["route"]), (0, "window"))
        box, output, status = self.run_as_agent(second, person.refuse)
        told += f"agent$ {second}\n{box}  └ you refuse\n{output}"
        self.assertEqual(status, 1)
        self.assertEqual(len(self.key.events("blink", state="touched")), 1)
        self.assertEqual(re.sub(r"(?m)(^sudo(-rs)?: .*\n)+", "sudo: …\n", told), TRANSCRIPT)
        self.assertNotRegex(output, "askpass|try again")

    def test_a_window_does_not_disturb_enable(self):
        person = Person(always="refuse")
        Window(env=person.env)
        services.enable("sudo", "--only")
        self.assertEqual(person.questions, [])

    def test_a_service_can_be_left_to_the_window_alone(self):
        arguments = ("enable", "sudo", "--only", "--routes", "window", "--yes", "--user", "alice")
        self.assertEqual(facein(*arguments).status, 1)
        person = Person(always=bench.PIN)
        Window(env=person.env)
        self.assertIn("admits nobody at this machine's own console",
                      services.succeed(*arguments).output)
        self.assertTrue(person.questions)
        self.assert_admitted(agent_sudo())
        services.succeed("test", "alice")

    def test_the_doctor_says_why_it_would_not_ask(self):
        def notes():
            done = bench.run("facein doctor --json", env={"SUDO_USER": "alice"}, check=False)
            return sorted(finding["id"] for finding in json.loads(done.stdout)["findings"]
                          if finding["id"].startswith("window"))

        def choose_pinentry(name):
            Path("/usr/bin/pinentry").unlink(missing_ok=True)
            Path("/usr/bin/pinentry").symlink_to(bench.write(f"/usr/bin/{name}", "", mode=0o755))

        services.enable("sudo", "--routes", "local")
        choose_pinentry("pinentry-curses")
        self.assertEqual(notes(), [])
        bench.run("facein window --enable", user="alice")
        self.assertEqual(notes(), ["window-dialog", "window-route:sudo", "window:alice"])
        services.enable("sudo", "--routes", "window,local")
        choose_pinentry("pinentry-qt")
        person = Person()
        Window(env=person.env)
        self.assertEqual((notes(), person.questions), ([], []))

    def test_doas_asks_there_too(self):
        bench.write("/etc/doas.conf", "permit alice\n", mode=0o400)
        services.enable("doas")
        person = Person()
        Window(env=person.env)
        caller = bench.spawn("doas -u bob id -un", user="alice", split=True)
        self.assertRegex(person.approve(), r"^Run this as bob\?\n\n> doas -u bob id -un\n")
        self.assertEqual(caller.wait().stdout, "bob\n")


bench.main(packages=["doas"])
