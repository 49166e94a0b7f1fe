# labels: sanitize
"""Where facein ssh puts its questions, and the state in which it leaves the terminal."""

import base64
import contextlib
import os
import signal
import socket
from pathlib import Path

import bench
import remote
from remote import Server

PINENTRY = """#!/bin/sh
echo OK ready
while read -r line; do
    echo "$line" >> /tmp/pinentry.log
    case "$line" in GETPIN|CONFIRM) echo '%s' ;; *) echo OK ;; esac
done
"""


def install_pinentry(script):
    Path("/usr/bin/pinentry").unlink(missing_ok=True)
    bench.write("/usr/bin/pinentry", script, mode=0o755)


def pids(wanted):
    return [pid for name, state, pid in remote.processes() if name == wanted and state != "Z"]


class Terminal(remote.SudoTest):
    def local_shell(self):
        """dash, which has job control and does not repair the terminal's mode."""
        shell = bench.spawn("dash -i", user="carol", env={"PS1": "laptop> "})
        shell.expect("laptop> ")
        return shell

    def assert_signal_restores_the_mode(self, arguments, prompt, whole_group=False):
        shell = self.local_shell()
        before = shell.send_line("stty -g").expect(r"\n([0-9a-f:]+)\n")[1]
        shell.send_line(f"facein ssh {arguments}").expect(prompt)
        wrapper = os.getpgid(pids("ssh")[0])
        if whole_group:
            os.killpg(wrapper, signal.SIGTERM)
            with contextlib.suppress(ProcessLookupError):
                os.killpg(wrapper, signal.SIGCONT)
        else:
            os.kill(wrapper, signal.SIGTERM)
        shell.expect("laptop> ")
        self.assertEqual(pids("facein-askpass") + pids("ssh"), [])
        self.assertEqual(shell.send_line("stty -g").expect(r"([0-9a-f]+:[0-9a-f:]+)\n")[1], before)

    @bench.each(wrapper={"whole_group": False}, group={"whole_group": True})
    def test_signal_during_sudos_question(self, whole_group):
        self.connect()
        self.assert_signal_restores_the_mode("-t one sudo true", "PIN of .*: ", whole_group)

    @bench.each(pin={"module": None}, password={"module": "pam_unix.so"})
    def test_signal_during_a_login_prompt(self, module):
        self.enrol()
        Server("one").start()
        if module:
            bench.pam_stack("sshd", f"auth required {module}")
        self.assert_signal_restores_the_mode("one", "(PIN of .*|Password): ")

    def test_escape_suspends_and_fg_resumes(self):
        self.connect()
        shell = self.local_shell().send_line("facein ssh -t one \"PS1='server''> ' exec sh\"")
        shell.expect("server> ")
        shell.send("~\x1a").expect("laptop> ")
        self.assertTrue(shell.echoes)
        shell.send_line("fg")
        bench.wait_until(lambda: not shell.echoes, "ssh to take the terminal again")
        shell.send_line("sudo id -u").answer("PIN of .*: ", bench.PIN).expect("\n0\n")

    def test_background_job_says_why_it_cannot_ask(self):
        self.connect()
        shell = self.local_shell().send_line("facein ssh -n one sudo true & wait $!; echo got $?")
        shell.expect(r"nowhere to ask you; run in the foreground(?s:.*)got 1")
        self.assertEqual(self.key.events("pin"), [])

    def test_a_full_screen_programs_reports_are_no_part_of_the_pin(self):
        self.connect()
        ssh = self.shell().send_line("sudo id -u")
        ssh.answer("PIN of .*: ", f"\033[O\033[I\033[<0;9;9M\033[200~{bench.PIN}\033[201~")
        ssh.expect("\n0\n")


class Pinentry(remote.SudoTest):
    @bench.each(pin={"reply": "D %31" + bench.PIN[1:] + "\nOK", "status": 0},
                cancel={"reply": "ERR 83886179 Operation cancelled", "status": 1})
    def test_pinentry_on_a_desktop(self, reply, status):
        self.connect()
        install_pinentry(PINENTRY % reply)
        done = self.ssh("one", "sudo echo 100%", check=False,
                        env={"SSH_ASKPASS": None, "DISPLAY": ":9"})
        self.assertEqual(done.status, status)
        self.assertRegex(Path("/tmp/pinentry.log").read_text(),
                         'SETDESC FaceIn: request from one .*%0APIN of .* "echo 100%25"')

    @bench.each(curses_pin={"flavour": "curses", "arguments": ""},
                curses_yes={"flavour": "curses", "arguments": "verify=touch"},
                tty_pin={"flavour": "tty", "arguments": ""},
                tty_yes={"flavour": "tty", "arguments": "verify=touch"})
    def test_one_with_no_window_gives_way_to_the_terminal(self, flavour, arguments):
        self.connect(arguments)
        install_pinentry(f"#!/bin/sh\ntouch /tmp/ran\nexec pinentry-{flavour}\n")
        ssh = self.shell(env={"DISPLAY": ":9", "TERM": "vt100"}).send_line("sudo id -u")
        ssh.expect(r"PIN of .*: |\[y/N\] ")
        self.assertEqual(self.key.events("blink"), [])
        self.assertTrue(Path("/tmp/ran").exists())
        ssh.send_line("y" if arguments else bench.PIN).expect("\n0\n")

    def test_a_long_request_does_not_move_to_the_terminal(self):
        self.connect()
        install_pinentry(PINENTRY % "OK")
        marks = "%" * 48
        ssh = self.start_ssh("one", "echo $SSH_AUTH_SOCK; exec sleep 100", env={"DISPLAY": ":9"})
        fields = [marks, marks, "host", marks * 4]
        challenge = (bytes([1, 1, 2, 1]) + bytes(32)
                     + b"".join(bytes([len(each)]) + each.encode() for each in fields))
        with socket.socket(socket.AF_UNIX) as agent:
            agent.connect(ssh.expect(r"(/\S+)\n")[1])
            line = "FACEIN-C:" + base64.urlsafe_b64encode(challenge).decode().rstrip("=")
            self.assertEqual(remote.agent_call(agent, remote.prove_message(line))[0], 28)
        ssh.expect("too long to show")
        self.assertNotIn("PIN of", ssh.terminal)

    def test_server_cannot_close_the_window_under_a_half_typed_pin(self):
        self.connect()
        os.mkfifo("/tmp/typing")
        install_pinentry(PINENTRY.replace("echo '%s'", "echo D $(head -1 /tmp/typing); echo OK"))
        ssh = self.shell(env={"DISPLAY": ":9"})
        ssh.send_line("sudo true; sudo true; echo got $?")
        bench.wait_until(lambda: pids("head"), "the window")
        os.kill(pids("sudo")[0], signal.SIGKILL)
        ssh.expect("got 1")
        self.assertEqual(len(pids("head")), 1)
        self.assertEqual(remote.results("sudo")[-1][1], "key-busy")
        Path("/tmp/typing").write_text(bench.PIN + "\n")
        bench.wait_until(lambda: len(pids("facein")) == 1, "the request to end")
        self.assertEqual(self.key.events("pin"), [])

    def test_its_window_closes_when_the_login_is_interrupted(self):
        self.enrol()
        Server("one").start()
        install_pinentry("#!/bin/sh\nexec tail -f /dev/null\n")
        ssh = self.start_ssh("one", env={"DISPLAY": ":9"})
        bench.wait_until(lambda: pids("tail"), "the pinentry")
        self.assertEqual(ssh.ctrl_c().wait().status, -signal.SIGINT)
        bench.wait_until(lambda: not pids("tail"), "the pinentry to end")


bench.main(packages=["remote", "pinentry"], plain_module=True)
