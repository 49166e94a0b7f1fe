# labels: sudo-rs
"""The guide's recipes for stock OpenSSH and everyday tools. Each line must cost what it says.

carol's laptop has FaceIn, and she is alice on the server. dave's has stock OpenSSH, and he is bob.
"""

import re
import shlex
from pathlib import Path

import bench
import remote
from bench.local import audits
from bench.services import succeed
from guide import recipe

STOCK = "COLLEAGUES WITH STOCK OPENSSH"
ASKED = Path("/tmp/asked")
PLAY = """
- hosts: all
  gather_facts: false
  tasks:
    - {command: id -un, register: first, failed_when: first.stdout != 'root'}
    - {command: id -un, register: second, failed_when: second.stdout != 'root'}
"""


def cost_of(line):
    stated = re.search(r"# (\d+) touch", line)
    return int(stated[1]) if stated else 0


class Recipes(remote.StockServerTest):
    time_limit = 400

    def setUp(self):
        super().setUp()
        bench.add_user("dave")
        for user in ("root", "carol", "dave"):
            bench.run(f"usermod -p * {user}")
        bench.write(ASKED, "", 0o666)
        bench.write("/usr/bin/ssh-askpass", f"""#!/bin/sh
case "$1" in *PIN*) echo >>{ASKED}; echo {bench.PIN} ;; esac
""", 0o755)
        self.env = {"SSH_ASKPASS": "/usr/bin/ssh-askpass", "SSH_ASKPASS_REQUIRE": "force",
                    "TERM": "xterm"}
        bench.run("mkdir -m 700 .ssh", user="dave")
        for user, account in (("carol", "alice"), ("dave", "bob")):
            home = Path("/home", user)
            bench.write(home / ".ssh/known_hosts", (remote.HOME / ".ssh/known_hosts").read_text(),
                        owner=user)
            bench.write(home / ".ssh/config",
                        f"Host server\n HostName 127.0.0.1\n User {account}\n", owner=user)
            bench.write(home / ".gitconfig", "[user]\nname = A\nemail = a@example.com\n",
                        owner=user)
            bench.run("git init -q --bare project.git", user=account)
        self.enrol(label="spare").unplug()
        self.keys = {"carol": self.enrol()}

    def spent(self, user):
        return len(self.keys[user].events("blink", state="touched")), len(ASKED.read_text())

    def assert_cost(self, user, line, before):
        now = self.spent(user)
        self.assertEqual((now[0] - before[0], now[1] - before[1]), (cost_of(line),) * 2, line)

    def as_typed(self, user, line):
        return re.sub("facein[ -]ssh", "ssh -A", line) if user == "dave" else line

    def follow(self, user, lines, first="", **options):
        for line in lines:
            before = self.spent(user)
            bench.run(["sh", "-c", first + self.as_typed(user, line)], user=user, timeout=120,
                      **{"env": self.env, **options})
            self.assert_cost(user, line, before)

    def admit_bob(self):
        """alice's commands reach her key as a person's do: over SSH, through sudo."""
        self.keys["dave"] = bench.plug(owner="dave")
        (keygen,) = recipe(STOCK)
        bench.run([*shlex.split(keygen, comments=True), "-N", "", "-f", ".ssh/id_ecdsa_sk"],
                  user="dave", env=self.env)
        self.assertEqual(self.spent("dave")[0], cost_of(keygen))
        bench.write("/home/alice/id_ecdsa_sk.pub",
                    Path("/home/dave/.ssh/id_ecdsa_sk.pub").read_text())
        succeed("enable", "sshd", "sudo", "--unattended")
        self.start()
        lines = [line + " --yes" * (" enable " in line) for line in recipe(STOCK, 1)]
        done = self.ssh("-t", "server", " && ".join(lines), timeout=120)
        self.assertIn("The real sudo admitted with the key, and not without it", done.stdout)
        self.wait_for_start()
        self.env["SSH_AUTH_SOCK"] = "/home/dave/agent"
        bench.spawn("ssh-agent -D -a /home/dave/agent", user="dave", tty=False, env=self.env)
        bench.wait_until(Path("/home/dave/agent").exists)
        self.follow("dave", recipe(STOCK, 2), tty=True)
        self.assertEqual([audits()[-1][field] for field in ("result", "user", "route", "flags")],
                         ["success", "bob", "ssh-agent", "UP,UV"])

    def use_git(self, user):
        self.follow(user, recipe("git")[user == "dave":])
        account = "bob" if user == "dave" else "alice"
        self.assertIn("Try", bench.run("git -C project.git log --all", user=account).stdout)

    def use_an_editor(self, user):
        export, *lines = recipe("An editor that runs ssh with no terminal")
        self.follow(user, lines, first=f"{export}; ",
                    env={"SSH_AUTH_SOCK": self.env.get("SSH_AUTH_SOCK")})

    def use_tmux(self, user):
        attach, sudo = recipe("tmux")
        for visit in range(2):
            before = self.spent(user)
            client = bench.spawn(["sh", "-c", self.as_typed(user, attach)], user=user, env=self.env)
            client.expect(r"\[work\]")
            self.assert_cost(user, attach, before)
            before = self.spent(user)
            client.send(f"{shlex.join(shlex.split(sudo, comments=True))}; echo end{visit}=$?\r")
            self.assertEqual(client.expect(rf"end{visit}=(\d+)")[1], "0")
            self.assert_cost(user, sudo, before)
            client.send("\x02d")
            self.assertEqual(client.wait().status, 0)

    def use_ansible(self, user):
        task = "Ansible with become"
        settings, play = recipe(task), recipe(task, 1)
        if user == "dave":
            settings = settings[:settings.index("ssh_executable = facein-ssh")] + recipe(task, 2)
            play = recipe(task, 3)
        bench.write(f"/home/{user}/ansible.cfg", "\n".join(settings) + "\n")
        bench.write(f"/home/{user}/two.yml", PLAY)
        self.follow(user, play)

    def test_with_stock_openssh_and_with_facein(self):
        self.admit_bob()
        for user in ("dave", "carol"):
            for use in (self.use_git, self.use_an_editor, self.use_tmux, self.use_ansible):
                use(user)
            self.env.pop("SSH_AUTH_SOCK", None)


bench.main(packages=["remote", "ansible"])
