"""sudo in real tmux asks the key of whichever client is attached, with no line in a profile."""

import itertools
from pathlib import Path

import bench
import remote
from bench.local import enroll
from remote import results

_runs = itertools.count()


def tmux(*arguments):
    return bench.run(["tmux", *arguments], user="alice").stdout


class Tmux(remote.SudoTest):
    def setUp(self):
        super().setUp()
        self.connect()

    def attach(self, session="work", desk=False, options=()):
        """Gives the client, with the askpass of its laptop."""
        command = f"tmux new -A -s {session} 'echo ready; exec sh'"
        askpass = remote.Askpass()
        env = {"TERM": "xterm", **askpass.env}
        client = (bench.spawn(command, user="alice", env={"TERM": "xterm"}) if desk
                  else self.start_ssh("-t", *options, "one", command, env=env))
        client.expect("ready")
        client.askpass = askpass
        return client

    def sudo(self, client, pin=None, command="sudo true"):
        """Types the command, and gives its exit status."""
        number = next(_runs)
        client.send(f"clear; {command}; echo end{number}=$?\r")
        if pin:
            client.expect("PIN")
            client.send(f"{pin}\r")
        return int(client.expect(rf"end{number}=(\d+)")[1])

    def routes(self):
        return [route for result, _, route in results("sudo") if result == "success"]

    def test_one_session_at_the_desk_and_over_ssh(self):
        self.key.unplug()
        at_desk = enroll("desk")
        desk = self.attach(desk=True)
        self.assertEqual(self.sudo(desk, bench.PIN), 0)
        at_desk.unplug()
        self.key.plug("carol")
        desk.send("echo ready\r")
        laptop = self.attach()
        self.assertEqual(self.sudo(laptop), 0)
        self.key.unplug()
        at_desk.plug()
        self.assertEqual(self.sudo(desk, bench.PIN), 0)
        self.assertEqual((self.routes(), len(laptop.askpass.prompts)),
                         (["local", "agent", "local"], 1))

    def test_session_begun_over_ssh_asks_the_key_at_the_desk(self):
        # The bench's sshd hides all keys from what it starts, so only its variables are given.
        bench.run(["tmux", "new", "-d", "-s", "work", "echo ready; exec sh"], user="alice",
                  env={"SSH_CONNECTION": "127.0.0.1 50000 127.0.0.1 22", "SSH_AUTH_SOCK": "/tmp/gone"})
        self.key.unplug()
        enroll("desk")
        self.assertEqual(self.sudo(self.attach(desk=True), bench.PIN), 0)
        self.assertEqual(self.routes(), ["local"])

    def test_each_window_is_asked_for_its_own_session(self):
        bench.write("/etc/security/facein.conf", self.server.own_keys)
        first, second = self.attach("first"), self.attach("second")
        for client in (first, second, first):
            self.assertEqual(self.sudo(client), 0)
        self.assertEqual((len(first.askpass.prompts), len(second.askpass.prompts)), (2, 1))
        tmux("detach", "-s", "second")
        second.wait()
        tmux("send", "-t", "second", "sudo true; echo $? > /tmp/part; mv /tmp/part /tmp/status", "Enter")
        bench.wait_until(Path("/tmp/status").exists)
        self.assertEqual((Path("/tmp/status").read_text(), len(first.askpass.prompts)), ("1\n", 2))
        tmux("send", "-t", "second", "echo ready", "Enter")
        again = self.attach("second")
        self.assertEqual(self.sudo(again, command="sudo facein test"), 0)
        self.assertEqual(len(again.askpass.prompts), 2)

    def test_client_over_plain_ssh_does_not_make_the_desks_key_blink(self):
        self.key.unplug()
        at_desk = enroll("desk")
        tmux("new", "-d", "-s", "work", "echo ready; exec sh")
        self.assertEqual(self.sudo(self.attach(options=["-a"])), 1)
        self.assertEqual(at_desk.events("blink") + at_desk.events("pin"), [])

    def test_tmux_runs_with_the_callers_rights_and_a_stuck_one_is_passed_over(self):
        Path("/usr/bin/tmux").unlink()
        bench.write("/usr/bin/tmux", "#!/bin/sh\nid -un > /tmp/ran; exec sleep 60\n", 0o755)
        self.ssh("one", "TMUX=/tmp/socket,1,0 TMUX_PANE=%0 sudo true")
        self.assertEqual((Path("/tmp/ran").read_text(), self.routes()), ("alice\n", ["agent"]))


bench.main(packages=["remote"])
