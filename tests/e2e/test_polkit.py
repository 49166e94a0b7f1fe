"""Real pkexec and polkit helper: the key admits at the desk, and is never asked over SSH."""

import os
import sys
import termios
from pathlib import Path

import bench
import remote
from bench.local import PIN_PROMPT, audits, enroll
from bench.services import PASSWORD, enable, snapshot, succeed

HELPER = "/usr/lib/polkit-1/polkit-agent-helper-1"
POLKITD = "/usr/lib/polkit-1/polkitd"
SOCKET_UNIT = Path("/usr/lib/systemd/system/polkit-agent-helper.socket")
# What systemd does for that unit, less the sandbox: the helper is no descendant of the agent.
ACTIVATOR = f"""
import os, socket, subprocess
os.umask(0)
listener = socket.socket(socket.AF_UNIX)
listener.bind("/run/polkit/agent-helper.socket")
listener.listen()
print("listening", flush=True)
while True:
    with listener.accept()[0] as agent:
        subprocess.run(["{HELPER}", "--socket-activated"], stdin=agent, stdout=agent, env={{}},
                       umask=0o077)
"""
# With a separate agent, as on a desktop: polkit 122 disowns pkexec's built-in one.
PKEXEC = """sh -c 'read go </tmp/go; pkexec id; echo ended=$?' &
exec pkttyagent --process $!"""


def agent_listens():
    """It discards what was typed before it turned the echo off."""
    pid, = (pid for name, _, pid in remote.processes() if name == "pkttyagent")
    terminal = os.open(f"/proc/{pid}/fd/0", os.O_RDONLY | os.O_NOCTTY)
    modes = termios.tcgetattr(terminal)[3]
    os.close(terminal)
    return not modes & termios.ECHO


class Polkit(remote.StockServerTest):
    def setUp(self):
        super().setUp()
        for name in ("messagebus", "polkitd"):
            bench.add_user(name, system=True)
        bench.run("gpasswd -d bob sudo")
        bench.run("chmod u+s /usr/bin/pkexec")
        if SOCKET_UNIT.exists():
            bench.run(f"chmod u-s {HELPER}")
            Path("/run/polkit").mkdir()
            bench.spawn([sys.executable, "-c", ACTIVATOR], tty=False).expect("listening")
        else:
            bench.run(f"chmod u+s {HELPER}")
        Path("/run/dbus").mkdir()
        bus = bench.spawn("dbus-daemon --system --nofork --nopidfile --print-address", tty=False)
        bus.expect("unix:")
        has_levels = "--log-level" in bench.run([POLKITD, "--help"]).stdout
        bench.spawn([POLKITD, "--no-debug", *["--log-level=info"] * has_levels], tty=False)
        bench.wait_until(lambda: bench.syslog("Acquired the name"), "polkitd")
        bench.run("mkfifo -m 666 /tmp/go")
        self.key, self.before = enroll(), snapshot()
        enable("polkit")
        self.key.clear_events()

    def run_pkexec(self, session, prompt, answer):
        bench.wait_until(lambda: bench.syslog("Registered Authentication Agent"), "the agent")
        Path("/tmp/go").write_text("\n")
        session.expect(prompt)
        bench.wait_until(agent_listens, "the agent to listen")
        session.send_line(answer).expect(r"uid=0\(root\)")

    def test_at_the_desk_the_key_admits(self):
        self.run_pkexec(bench.spawn(["sh", "-c", PKEXEC], user="alice"), PIN_PROMPT, bench.PIN)
        self.assertEqual((audits()[-1]["service"], audits()[-1]["reason"]), ("polkit-1", "verified"))
        self.assertEqual(len(self.key.events("blink", state="touched")), 1)
        succeed("disable", "polkit")
        self.assertEqual(snapshot(), self.before)

    def test_at_the_desk_the_password_follows_without_the_key(self):
        self.key.unplug()
        self.run_pkexec(bench.spawn(["sh", "-c", PKEXEC], user="alice"), "Password: ", PASSWORD)
        self.assertEqual(audits()[-1]["reason"], "no-key")

    def test_over_ssh_the_key_is_left_alone(self):
        self.start()
        session = bench.spawn(["ssh", "-t", "-i", self.key_file, "alice@127.0.0.1", PKEXEC],
                              user="carol")
        self.run_pkexec(session, "Password: ", PASSWORD)
        self.assertEqual((audits()[-1]["reason"], self.key.commands), ("no-route", []))

    def test_a_session_that_sshd_no_longer_parents_is_remote_too(self):
        session = bench.spawn(["sh", "-c", PKEXEC], user="alice",
                              env={"SSH_CONNECTION": "127.0.0.1 4000 127.0.0.1 22"})
        self.run_pkexec(session, "Password: ", PASSWORD)
        self.assertEqual((audits()[-1]["reason"], self.key.commands), ("no-route", []))


bench.main(packages=["remote", "polkit"])
