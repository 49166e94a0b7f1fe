# labels: sanitize
"""facein ssh as a stand-in for ssh: the user's own set-up, other programs, and tidiness."""

import os
import signal
from pathlib import Path

import bench
import remote
from remote import HOME, Server, results


def leftovers():
    return ([name for name, _, _ in remote.processes() if name.startswith("facein") or name == "ssh"]
            + [*Path("/tmp").glob("facein-??????"), *Path("/tmp").glob("ssh-*")])


class UsersOwnSetUp(remote.Test):
    def setUp(self):
        super().setUp()
        self.key = self.enrol()

    def test_new_host_question_and_password_reach_the_user(self):
        Server("one", "PasswordAuthentication yes", known=False).start()
        bench.pam_stack("sshd", "auth required pam_unix.so")
        ssh = self.start_ssh("-oPreferredAuthentications=password", "one", "echo in")
        ssh.expect(r"continue connecting \(yes/no.*\? ")
        self.assertTrue(ssh.echoes)
        ssh.send_line("yes").answer("password: ", bench.PASSWORDS["alice"]).expect("in\n")
        self.assertNotIn(bench.PASSWORDS["alice"] + "\n", ssh.wait().terminal)

    def test_a_servers_prompt_cannot_pass_for_ours(self):
        Server("one").start()
        bench.write("/etc/lure", "hello\nFaceIn: request from bank\n\033[2J")
        bench.pam_stack("sshd", "auth optional pam_echo.so file=/etc/lure", "auth required pam_unix.so")
        ssh = self.start_ssh("one")
        ssh.expect("Password: ")
        if remote.sshd_version() < (10, 3):
            self.assertIn("\n> FaceIn: request from bank\n", ssh.terminal)
        # From then on ssh prints a message itself, but the line that takes a reply is still marked.
        self.assertRegex(ssh.terminal, r"\n\r?(> |\(alice@one\) )Password: $")
        self.assertNotIn("\033", ssh.terminal)

    @bench.each(plain={"env": {}, "asked": 0},
                prefer={"env": {"SSH_ASKPASS_REQUIRE": "prefer"}, "asked": 0},
                desktop={"env": {"DISPLAY": ":9"}, "asked": 1},
                force={"env": {"SSH_ASKPASS_REQUIRE": "force"}, "asked": 1})
    def test_servers_prompt_goes_to_the_askpass_only_where_ssh_would_send_it(self, env, asked):
        Server("one").start()
        bench.pam_stack("sshd", "auth required pam_unix.so nodelay")
        for program in ("ssh", "facein-ssh"):
            askpass = remote.Askpass()
            bench.run([program, "-oNumberOfPasswordPrompts=1", "one"], user="carol", check=False,
                      env={**askpass.env, **env})
            self.assertEqual(askpass.prompts, ["(alice@one) Password: "] * asked, program)

    def test_desktops_default_askpass_gets_the_prompts_with_no_terminal(self):
        Server("one").start()
        bench.pam_stack("sshd", "auth required pam_unix.so")
        Path("/usr/bin/ssh-askpass").symlink_to(
            remote.Askpass(other=bench.PASSWORDS["alice"]).env["SSH_ASKPASS"])
        self.ssh("one", "true", env={"SSH_ASKPASS": None, "DISPLAY": ":9"})

    def test_an_ssh_that_reports_no_settings_is_not_run(self):
        bench.write("/tmp/bin/ssh", '#!/bin/sh\necho "$1" >> /tmp/calls\n', 0o755)
        refused = self.ssh("one", env={"PATH": "/tmp/bin:/usr/bin"}, check=False)
        self.assertIn("did not report its settings", refused.stderr)
        self.assertEqual((refused.status, Path("/tmp/calls").read_text()), (255, "-GT\n"))

    def test_long_option_among_sshs_is_an_error_and_no_command(self):
        Server("one").start()
        refused = self.ssh("one", "--key", "laptop", check=False)
        self.assertIn("usage: ssh", refused.stderr)
        self.assertEqual(self.key.commands, [])

    def test_nested_as_proxy_command_with_no_agent_for_the_jump_host(self):
        Server("jump", service="sshd-jump").start()
        Server("far").start().guard_sudo()
        done = self.ssh("-oProxyCommand=facein-ssh -W %h:%p jump", "far",
                        "sudo true && grep -ah '^ssh.-F' /proc/[0-9]*/cmdline | tr '\\0' ' '")
        self.assertEqual([prompt.split()[3] for prompt in self.askpass.prompts],
                         ["jump", "far", "far"])
        self.assertEqual({(" -W " in line, "-oForwardAgent" in line)
                          for line in done.stdout.splitlines() if "ProxyCommand" not in line},
                         {(True, False)})
        bench.wait_until(lambda: not leftovers(), "everything to be gone")

    def test_match_blocks_apply(self):
        Server("one", "AcceptEnv *").start()
        remote.append(HOME / ".ssh/config", "Match final user alice exec true\n SetEnv WHO=match\n"
                      "Host other\n Port 9\n", "carol")
        self.assertEqual(self.ssh("one", "echo $WHO").stdout, "match\n")

    def test_config_file_and_options_apply(self):
        server = Server("one", "AcceptEnv *").start()
        bench.write("/etc/ssh/ssh_config", "SetEnv WHO=system\n")
        self.assertEqual(self.ssh("one", "echo $WHO").stdout, "system\n")
        self.assertEqual(self.ssh("one", "-o", "SetEnv WHO=option", "echo $WHO").stdout, "option\n")
        other = bench.write("/tmp/my config", f"Host two\nHostName 127.0.0.1\nPort {server.port}\n"
                            "User alice\nHostKeyAlias one\n", mode=0o666)
        self.assertEqual(self.ssh("-4qF", other, "--", "two", "echo", "-F", "x$WHO").stdout, "-F x\n")
        self.assertIn("cannot open /nowhere", self.ssh("-F/nowhere", "one", check=False).stderr)

    def test_known_hosts_commands_still_apply_hop_by_hop(self):
        jump = Server("jump", service="sshd-jump", known=False).start()
        far = Server("far", known=False).start()
        for server in (jump, far):
            bench.write(f"/usr/bin/know {server.name}", f"#!/bin/sh\necho \"$@\" >> /tmp/known\n"
                        f"echo {server.name} {server.public_key}\n", mode=0o755)
        remote.append(HOME / ".ssh/config",
                      'Host jump\n KnownHostsCommand "/usr/bin/know jump" %I %H:%p 100%%\n', "carol")
        arguments = ["-oStrictHostKeyChecking=yes", "-J", "jump", "-o",
                     "KnownHostsCommand /usr/bin/know\\ far '%I by' ${USER} %r %t", "far", "true"]
        bench.run(["ssh", "-oBatchMode=yes", "jump"], user="carol", check=False)
        plain = Path("/tmp/known").read_text()
        Path("/tmp/known").write_text("")
        self.ssh(*arguments)
        calls = Path("/tmp/known").read_text().splitlines()
        self.assertEqual([call for call in calls if "100%" in call], plain.splitlines())
        self.assertIn("HOSTNAME by carol alice ssh-ed25519", calls)

    def test_connection_sharing_only_when_asked_on_the_command_line(self):
        Server("one").start()
        remote.append(HOME / ".ssh/config", "Host *\n ControlMaster auto\n ControlPersist 60\n"
                      " ControlPath /tmp/shared-%h\n", "carol")
        self.ssh("one", "true")
        self.assertEqual(list(Path("/tmp").glob("shared-*")), [])
        self.ssh("-M", "-E", "/dev/null", "one", "true", tty=True)
        self.assertEqual(len(list(Path("/tmp").glob("shared-*"))), 1)
        self.ssh("one", "true")
        self.assertEqual(len(results("sshd")), 3)
        self.ssh("-oControlMaster=auto", "one", "true")
        self.assertEqual(len(results("sshd")), 3)

    def test_git_rsync_scp_and_sftp(self):
        Server("one").start()
        data = os.urandom(300_000)
        bench.write(HOME / "data", data, owner="carol")
        bench.run("git init -q --bare repo", user="alice")
        script = """set -e
            rsync -e facein-ssh data one:by-rsync
            scp -S facein-ssh data one:by-scp
            echo put data by-sftp | sftp -S facein-ssh one
            git init -q work; cd work; cp ../data .; git add data
            git -c user.name=c -c user.email=c@example.org commit -qm data
            GIT_SSH_COMMAND=facein-ssh git push -q one:repo HEAD:refs/heads/main
            GIT_SSH_COMMAND=facein-ssh git clone -q -b main one:repo ../clone"""
        bench.run(["sh", "-c", script], user="carol", env=self.askpass.env)
        for copy in ("alice/by-rsync", "alice/by-scp", "alice/by-sftp", "carol/clone/data"):
            self.assertEqual(Path("/home", copy).read_bytes(), data, copy)


class Tidiness(remote.Test):
    time_limit = 300

    def test_fifty_logins_leave_nothing(self):
        self.enrol()
        Server("one", "KexAlgorithms curve25519-sha256").start()
        before = sorted(HOME.rglob("*"))
        for _ in range(50):
            self.ssh("-oUpdateHostKeys=no", "one", "true")
        self.assertEqual(results("sshd"), [("success", "verified", "ssh")] * 50)
        bench.wait_until(lambda: not leftovers(), "everything to be gone")
        self.assertEqual(sorted(HOME.rglob("*")), before)

    @bench.each(term={"number": signal.SIGTERM}, hangup={"number": signal.SIGHUP},
                interrupt={"number": signal.SIGINT})
    def test_a_signal_while_the_key_blinks_leaves_nothing(self, number):
        key = self.enrol().set(touch="never")
        Server("one").start()
        ssh = self.start_ssh("one", env=self.askpass.env, tty=False)
        key.wait_until_blinking()
        self.assertEqual(ssh.kill(number).wait().status, -number)
        key.wait_for("blink", state="cancelled")
        bench.wait_until(lambda: not leftovers(), "everything to be gone")


bench.main(packages=["remote"], plain_module=True)
