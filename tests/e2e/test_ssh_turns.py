# labels: sanitize sudo-rs
"""The logins and sudos of one foreground job take turns, also across ssh."""

from pathlib import Path

import bench
import remote
from bench.local import WARNING, waiters
from remote import HOME, Server, results

PROMPT = r"PIN of [^\n]*to approve (\w+)[^\n]*: "
TWO = "facein ssh one true </dev/null | facein ssh one true"
FIVE = "seq 5 | xargs -P5 -n1 facein ssh one touch"


class Job(remote.Test):
    def setUp(self):
        super().setUp()
        self.key = self.enrol().set(touch="manual")
        Server("one").start().guard_sudo()

    def start(self, script):
        job = bench.spawn(["bash", "-c", f"set -o pipefail; read; {script}"], user="carol",
                          env={"GIT_SSH_COMMAND": "facein-ssh"})
        self.mode = job.mode
        return job.send_line()

    def approve(self, job, waiting=0):
        """Answers the next prompt, and returns the service that it named."""
        service = job.expect(PROMPT)[1]
        bench.wait_until(lambda: waiters() >= waiting, "the others to queue")
        job.send_line(bench.PIN)
        self.key.wait_until_blinking()
        self.key.touch()
        return service

    def assert_ended_well(self, job):
        self.assertEqual(job.wait().status, 0, job)
        self.assertNotIn(bench.PIN, job.output)
        self.assertNotIn(WARNING, job.output)
        self.assertEqual(job.mode, self.mode)


class Logins(Job):
    def test_five_at_once(self):
        job = self.start(FIVE)
        for left in (4, 3, 2, 1, 0):
            self.approve(job, waiting=left)
        self.assert_ended_well(job)
        self.assertEqual(results("sshd"), [("success", "verified", "ssh")] * 5)
        self.assertEqual(sorted(path.name for path in Path("/home/alice").glob("[1-5]")),
                         list("12345"))

    def test_five_from_an_editor_with_no_terminal(self):
        job = bench.spawn(["sh", "-c", FIVE], user="carol", tty=False, env=self.askpass.env)
        for left in (4, 3, 2, 1, 0):
            bench.wait_until(lambda: len(self.askpass.prompts) == 5 - left and waiters() >= left,
                             "one prompt, and the others to queue")
            self.key.wait_until_blinking()
            self.key.touch()
        self.assertEqual(job.wait().status, 0, job)
        self.assertEqual(results("sshd"), [("success", "verified", "ssh")] * 5)

    @bench.each(login={"later": "facein ssh -n one true"}, sudo={"later": "sudo true"})
    def test_an_ssh_that_reads_the_terminal_is_held_during_a_later_prompt(self, later):
        bench.run("facein add carol", input=Path("/etc/facein/users/alice").read_text())
        bench.write("/etc/sudoers.d/carol", "carol ALL=(ALL) ALL\n", 0o440)
        job = self.start(f"facein ssh one 'echo in; head -n1 >typed' | (read; {later} && echo ran)")
        self.approve(job)
        job.expect(PROMPT)
        bench.wait_until(lambda: not job.echoes, "the prompt to be read")
        self.assertIn(("ssh", "T"), [each[:2] for each in remote.processes()])
        job.send_line(bench.PIN)
        self.key.wait_until_blinking()
        self.key.touch()
        self.assert_ended_well(job.answer("ran", "for the server"))
        self.assertEqual(Path("/home/alice/typed").read_text(), "for the server\n")

    def test_git_submodules(self):
        commit = "git -c user.name=a -c user.email=a@example.org commit -q --allow-empty -m first"
        bench.run(["sh", "-ec", f"""
            git init -q top
            for name in a b c; do
                git init -q top/$name && (cd top/$name && {commit})
                git -C top submodule add -q one:top/$name $name
            done
            cd top && {commit}"""], user="alice")
        job = self.start("git clone -q --recurse-submodules --jobs 3 one:top")
        for left in (0, 2, 1, 0):
            self.approve(job, waiting=left)
        self.assert_ended_well(job)
        self.assertEqual(len(list(HOME.glob("top/*/.git"))), 3)

    def test_questions_about_unknown_hosts_come_one_at_a_time(self):
        for name in ("two", "three"):
            Server(name, known=False).start()
        bench.pam_stack("sshd", "auth required pam_permit.so")
        job = self.start("facein ssh two true </dev/null | facein ssh three true")
        job.expect(r"\(yes/no")
        bench.wait_until(waiters, "the other to queue")
        job.read()
        self.assertEqual(job.output.count("(yes/no"), 1)
        job.send_line("no").answer(r"\(yes/no", "no").wait()
        self.assertEqual(job.output.count("Host key verification failed"), 2)

    def test_one_refusal_leaves_the_next_its_turn(self):
        job = self.start(TWO)
        job.expect(PROMPT)
        bench.wait_until(waiters, "the other to queue")
        self.approve(job.ctrl_c())
        self.assertEqual((job.wait().status, job.mode), (255, self.mode))
        self.assertEqual(results("sshd").count(("success", "verified", "ssh")), 1)

    def test_a_closed_terminal_ends_the_logins(self):
        job = self.start(TWO)
        job.expect(PROMPT)
        bench.wait_until(waiters, "the other to queue")
        job.send_line(bench.PIN)
        self.key.wait_until_blinking()
        job.close_terminal()
        bench.wait_until(lambda: not any(name.startswith("facein") and state != "Z"
                                         for name, state, _ in remote.processes()), "all to end")
        bench.wait_until(lambda: not self.key.blinking, "the key to stop")
        self.assertEqual([event.state for event in self.key.events("blink")],
                         ["started", "cancelled"])


class Sudos(Job):
    def setUp(self):
        super().setUp()
        bench.write("/root/a", "new\n")

    @bench.each(with_a_terminal={"flag": "-t"}, with_none={"flag": "-T"})
    def test_a_pipeline_on_the_server(self, flag):
        job = self.start(f"facein ssh {flag} one 'sudo cat /root/a | sudo tee /root/b'")
        self.assertEqual([self.approve(job) for _ in range(3)], ["sshd", "sudo", "sudo"])
        self.assert_ended_well(job)
        self.assertEqual(Path("/root/b").read_text(), "new\n")

    def test_a_pipeline_between_two_connections(self):
        job = self.start("facein ssh one sudo cat /root/a | facein ssh one sudo tee /root/b")
        self.assertEqual(sorted(self.approve(job) for _ in range(4)), ["sshd"] * 2 + ["sudo"] * 2)
        self.assert_ended_well(job)
        self.assertEqual(Path("/root/b").read_text(), "new\n")


bench.main(packages=["remote"], plain_module=True)
