# labels: sudo-rs
"""The sudos of one foreground job take turns, and a sudo that is not wanted any more stops."""

import os
import signal
import time
from pathlib import Path

import bench
from bench.desktop import WindowTest, agent_sudo
from bench.local import CONF, PIN_PROMPT, WARNING, WRONG_PIN, LocalTest, audits, enroll, sudo, waiters
from remote import processes

PIPELINE = "sudo cat /root/a | sudo tee /root/b >/dev/null"
PROMPT = r"PIN of [^\n]*to approve sudo \"(\w+)[^\n]*: "
COPY = Path("/root/b")
WAY_OUT = "auth [success=done authinfo_unavail=ignore default=die] pam_facein.so"
STRANGER = """
import socket, sys, time
name = socket.socket(socket.AF_UNIX)
name.bind(f"\\0facein/turn/{sys.argv[1]}/0")
name.listen(4096)
print("ready", flush=True)
time.sleep(600)
"""


class Job(LocalTest):
    def setUp(self):
        self.key = enroll().set(touch="manual")
        bench.write("/root/a", "new\n")
        bench.write(COPY, "old\n")
        bench.write("/etc/sudoers.d/every-time", "Defaults timestamp_timeout=0, use_pty\n", 0o440)
        bench.pam_stack("sudo", "auth sufficient pam_facein.so", "auth required pam_unix.so nodelay")

    def start(self, script, user="alice"):
        job = bench.spawn(["bash", "-c", f"set -o pipefail; read; {script}"], user=user)
        self.mode = job.mode
        return job.send_line()

    def await_prompt(self, job, prompt=PROMPT, waiting=0):
        """sudo-rs turns echo off only after its prompt, and sudo misses a Ctrl-C before it reads."""
        match = job.expect(prompt)
        bench.wait_until(lambda: waiters() >= waiting, "the others to queue")
        bench.wait_until(lambda: not job.echoes and all(
            state in "SZ" for name, state, _ in processes() if name == "sudo"), "it to be read")
        return match

    def interrupt(self, job):
        self.assertNotEqual(job.ctrl_c().wait().status, 0)
        # sudo-rs 0.2.5 dies with echo off at any prompt, and leaves it to the shell.
        self.assertTrue(bench.SUDO_RS or job.mode == self.mode)

    def approve(self, job, waiting=0, seconds=0, prompt=PROMPT):
        """Answers the next prompt as a person would, and returns the command that it named."""
        command = self.await_prompt(job, prompt, waiting)[1]
        job.send_line(bench.PIN)
        self.key.wait_until_blinking()
        time.sleep(seconds)
        self.key.touch()
        return command

    def assert_ended_well(self, job, secret=bench.PIN):
        self.assertEqual(job.wait().status, 0, job)
        self.assertNotIn(secret, job.output)
        self.assertNotIn(WARNING, job.output)
        self.assertEqual(job.mode, self.mode)


class Turns(Job):
    def test_a_pipeline_is_two_approvals(self):
        job = self.start(PIPELINE)
        # Longer than a busy key is waited for.
        named = {self.approve(job, waiting=1, seconds=2), self.approve(job)}
        self.assert_ended_well(job)
        self.assertEqual((named, COPY.read_text()), ({"cat", "tee"}, "new\n"))
        self.assertEqual([(audit["result"], audit["tty"][:9]) for audit in audits()],
                         [("success", "/dev/pts/")] * 2)

    @bench.each(doas={"script": "doas cat /root/a | doas tee /root/b"},
                doas_and_sudo={"script": "sudo cat /root/a | doas tee /root/b"},
                facein={"script": "facein test | sudo tee /root/b"})
    def test_other_programs_share_the_turns(self, script):
        self.key.grant("alice")
        bench.write("/etc/doas.conf", "permit alice\n", 0o400)
        bench.pam_stack("doas", "auth required pam_facein.so")
        job = self.start(script)
        for waiting in (1, 0):
            self.approve(job, waiting, prompt=r"PIN of ([^\n]*): ")
        self.assert_ended_well(job)
        self.assertNotEqual(COPY.read_text(), "old\n")

    def test_each_touch_has_its_own_cue(self):
        bench.write(CONF, "verify=touch\n")
        job = self.start("sudo cat /root/a | sudo sort | sudo tee /root/b")
        for left in (2, 1, 0):
            job.expect("Touch key")
            bench.wait_until(lambda: waiters() >= left, "the others to queue")
            self.key.wait_until_blinking()
            job.read()
            self.assertEqual(job.output.count("Touch key"), 3 - left)
            self.key.touch()
        self.assert_ended_well(job)
        self.assertEqual(COPY.read_text(), "new\n")

    def test_a_request_that_hides_its_cue_does_not_pass_for_the_other(self):
        bench.write(CONF, "verify=touch\n")
        bench.pam_stack("su", "auth required pam_facein.so")
        hidden = "su alice -c true >/dev/null 2>&1"
        later = "until [ -e /tmp/go ]; do sleep .1; done"

        job = self.start(f"{hidden} & {later}; sudo true; wait")
        self.key.wait_until_blinking()
        bench.write("/tmp/go", "")
        job.expect('sudo "true" waits its turn; a touch now is for another request')
        self.key.touch()
        job.expect("Touch key")
        self.key.wait_until_blinking()
        self.key.touch()
        self.assert_ended_well(job)

        os.remove("/tmp/go")
        job = self.start(f"({later}; {hidden}) & sudo true; wait")
        self.key.wait_until_blinking()
        bench.write("/tmp/go", "")
        bench.wait_until(waiters, "the other to queue")
        self.key.touch()
        job.expect('sudo "true" is approved; a further touch is for another request')
        self.key.wait_until_blinking()
        self.key.touch()
        self.assert_ended_well(job)

    def test_no_command_takes_the_terminal_while_another_sudo_asks(self):
        job = self.start("sudo touch /root/one | sudo touch /root/two")
        self.approve(job, waiting=1)
        self.await_prompt(job)
        self.assertEqual([path.name for path in Path("/root").glob("[ot]*")], [])
        job.send_line(bench.PIN)
        self.key.wait_until_blinking()
        self.key.touch()
        self.assert_ended_well(job)

    def test_a_wrong_pin_keeps_the_turn(self):
        bench.pam_stack("sudo", "auth required pam_facein.so")
        job = self.start(PIPELINE)
        first = self.await_prompt(job, waiting=1)[1]
        job.send_line(WRONG_PIN)
        self.assertEqual(self.approve(job), first)
        self.assertNotEqual(self.approve(job), first)
        self.assert_ended_well(job)

    def test_ctrl_c_at_the_second_prompt_runs_neither(self):
        job = self.start("trap : INT; sudo tee /root/b </dev/null | sudo tee /root/b")
        self.approve(job, waiting=1)
        self.await_prompt(job)
        self.interrupt(job)
        self.assertEqual(COPY.read_text(), "old\n")

    def test_ctrl_c_at_the_first_prompt_leaves_no_other(self):
        job = self.start(f"trap : INT; {PIPELINE}")
        self.await_prompt(job, waiting=1)
        self.interrupt(job)
        self.assertEqual(job.output.count("PIN of"), 1)
        self.assertNotRegex(job.output, bench.PASSWORD_PROMPT)

    def test_a_sudo_that_reads_its_answer_from_the_other_lets_it_go_first(self):
        self.key.set(touch="auto")
        bench.write("/root/a", f"{bench.PIN}\n")
        bench.pam_stack("sudo", "auth required pam_facein.so")
        os.mkfifo("/tmp/asked")
        os.chmod("/tmp/asked", 0o666)
        job = self.start("{ read -n1 </tmp/asked; sudo cat /root/a; } | "
                         "sudo -S -p x id -un 2<>/tmp/asked")
        self.await_prompt(job)
        job.send_line(bench.PIN).expect("root")
        self.assert_ended_well(job)

    def test_a_background_job_of_the_same_terminal_is_warned_off(self):
        bench.pam_stack("sudo", "auth required pam_facein.so verify=touch")
        bench.pam_stack("su", "auth required pam_facein.so verify=touch")
        # su, since sudo-rs 0.2.15 holds a second sudo back by itself.
        job = self.start("set -m; (until [ -e /tmp/go ]; do sleep .1; done; su alice -c true) & "
                         "sudo true; exit")
        self.key.wait_until_blinking()
        bench.write("/tmp/go", "")
        job.expect(WARNING)
        self.key.touch()
        self.assertEqual(job.wait().status, 0)
        self.assertEqual(len(self.key.events("blink", state="started")), 1)

    def test_a_stranger_who_holds_the_name_is_not_waited_for(self):
        self.key.set(touch="auto")
        job = bench.spawn(["sh", "-c", "read go; sudo true"], user="alice")
        bench.spawn(["/usr/bin/python3", "-c", STRANGER, str(job.pid)], user="bob").expect("ready")
        self.assertEqual(job.send_line().answer(PROMPT, bench.PIN).wait().status, 0)


class Passwords(Job):
    @bench.each(no_key_enrolled={"user": "bob"}, key_left_at_home={"user": "alice"})
    def test_a_pipeline_is_two_prompts(self, user):
        self.key.unplug()
        bench.write("/etc/sudoers.d/bob", "bob ALL=(ALL) ALL\n", 0o440)
        password = bench.PASSWORDS[user]
        job = self.start(PIPELINE, user)
        for waiting in (1, 0):
            self.await_prompt(job, bench.PASSWORD_PROMPT, waiting)
            job.send_line(password)
        self.assert_ended_well(job, password)
        self.assertEqual(COPY.read_text(), "new\n")

    def test_a_mistyped_password_keeps_the_turn(self):
        self.key.unplug()
        password = bench.PASSWORDS["alice"]
        job = self.start("sudo -p 'one: ' touch /root/one | sudo -p 'two: ' touch /root/two")
        prompt = r"(one|two): "
        first = self.await_prompt(job, prompt, waiting=1)[1]
        self.assertEqual(self.await_prompt(job.send_line("mistyped"), prompt)[1], first)
        self.assertNotEqual(self.await_prompt(job.send_line(password), prompt)[1], first)
        self.assertEqual(list(Path("/root").glob("[ot]*")), [])
        self.assert_ended_well(job.send_line(password), password)

    @bench.only_under("sudo")
    def test_a_sudo_that_never_says_it_is_through_holds_nobody_up_for_good(self):
        self.key.unplug()
        bench.write("/etc/sudoers.d/silent", "Defaults !pam_setcred\n", 0o440)
        bench.pam_stack("sudo", "auth sufficient pam_facein.so", "auth required pam_permit.so")
        job = self.start("{ until [ -e /tmp/go ]; do sleep .1; done; "
                         "sudo cat /root/a; } | sudo sh -c 'touch /tmp/go; cat >/root/b'")
        self.assert_ended_well(job)
        self.assertEqual(COPY.read_text(), "new\n")


class Leaving(Job):
    def blinking_sudo(self, script):
        bench.write(CONF, "verify=touch\ntimeout=600\n")
        job = self.start(script)
        self.key.wait_until_blinking()
        return job

    def assert_stopped(self):
        bench.wait_until(lambda: bench.run(["pgrep", "-f", "sudo .*/root/b"], check=False).status,
                         "the job to end")
        self.assert_at_rest(self.key)
        self.assertEqual(COPY.read_text(), "old\n")
        self.assertEqual(len(self.key.events("blink", state="started")), 1)

    @bench.each(pipeline={"script": PIPELINE},
                deaf_and_trying_again={"script": "trap '' HUP; sudo rm /root/b; sudo rm /root/b"})
    def test_closing_the_terminal_stops_the_key(self, script):
        job = self.blinking_sudo(script)
        bench.wait_until(lambda: waiters() >= script.count("|"), "the other to queue")
        job.close_terminal()
        self.assert_stopped()

    def test_so_does_a_kill(self):
        self.blinking_sudo("exec sudo rm /root/b").kill(signal.SIGTERM)
        self.assert_stopped()


class KeyOnly(LocalTest):
    def test_an_absent_key_is_waited_for_and_then_named_once(self):
        key = enroll()
        bench.run("facein enable sudo --only --force --yes", env=bench.askpass())
        key.unplug()
        late = sudo()
        late.expect("Plug in your security key")
        key.plug()
        self.assert_admitted(late.answer(PIN_PROMPT, bench.PIN))

        key.unplug()
        bench.clear_syslog()
        callers = [sudo(), sudo("-S", "id", tty=False, input="")]
        for caller in callers:
            self.assert_denied(caller, "no-key")
            self.assertEqual(caller.output.count("no security key found"), 1)
            self.assertNotRegex(caller.output, "try again|incorrect password")
        self.assertNotIn("Plug in", callers[1].output)
        self.assertEqual(len(audits()), 2)

        bench.write(CONF, "wait=0\ntimeout=1\nverify=touch\n")
        self.assertNotIn("Plug in", sudo().wait().output)
        key.set(touch="never").plug()
        untouched = sudo()
        self.assert_denied(untouched, "no-touch")
        self.assertNotRegex(untouched.output, "Sorry|failed, try|incorrect password")

    @bench.each(
        in_enables_line={"lines": [f"{WAY_OUT} #facein-added", "auth required pam_permit.so"]},
        before_it={"lines": [WAY_OUT, "auth sufficient pam_permit.so",
                             "auth [success=ok default=die] pam_facein.so #facein-added"]})
    def test_a_way_out_for_an_absent_key_stays_open(self, lines):
        enroll().unplug()
        bench.pam_stack("sudo", *lines)
        done = sudo().wait()
        self.assertEqual(done.status, 0, done)
        self.assertNotIn("Plug in", done.output)


class InTheWindow(WindowTest):
    def test_a_pipeline_queues_there(self):
        job = bench.spawn(["bash", "-o", "pipefail", "-c", "sudo id -un | sudo cat"], user="alice")
        for _ in range(2):
            self.person.read()
            self.assertEqual(waiters(), 0)
            self.person.approve()
        self.assertEqual(job.wait().status, 0, job)
        self.assertEqual([audit["route"] for audit in audits()], ["window"] * 2)

    def test_an_absent_key_is_waited_for_there_too(self):
        bench.run("cp /etc/pam.d/sudo-i /etc/pam.d/sudo")
        bench.run("facein enable sudo --only --force --yes", env=bench.askpass())
        self.key.unplug()
        late = agent_sudo()
        bench.wait_until(lambda: "Plug in" in "".join(self.person.notices), "the notice")
        self.key.plug("alice")
        self.person.approve()
        self.assert_admitted(late)


bench.main(packages=["doas"])
