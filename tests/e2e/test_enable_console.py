"""Real sudo, su, login and vlock on a terminal, set up by facein enable alone."""

import bench
from bench.local import PIN_PROMPT, audits, enroll, sudo
from bench.services import (
    PASSWORD, SUDOERS_DROP_IN, ServicesTest, enable, set_wait, snapshot, succeed, type_secret,
)

PASSWORD_PROMPT = r"(?i)password[^\n:]*: "


class Console(ServicesTest):
    def assert_key_then_password(self, key, service, attempt):
        """`attempt(prompt, answer)` must get in with the PIN, and once unplugged the password."""
        key.clear_events()
        attempt(PIN_PROMPT, bench.PIN)
        self.assertEqual((audits()[-1]["service"], audits()[-1]["reason"]), (service, "verified"))
        self.assertEqual(len(key.events("blink", state="touched")), 1)
        key.unplug()
        attempt(PASSWORD_PROMPT, PASSWORD)
        self.assertEqual(audits()[-1]["reason"], "no-key")
        key.plug()

    def assert_prints(self, process, prompt, answer, user):
        type_secret(process, prompt, answer).expect(rf"uid=\d+\({user}\)")
        self.assertEqual(process.wait().status, 0, process)

    def test_sudo_and_sudo_i(self):
        key = enroll()
        enable("sudo")
        for service, options in (("sudo", ""), ("sudo-i", "-i")):
            self.assert_key_then_password(key, service, lambda *answer: self.assert_prints(
                bench.spawn(f"sudo {options} id", user="alice"), *answer, "root"))

    @bench.each(default={"options": (), "touches": 2},
                cache_kept={"options": ("--keep-sudo-cache",), "touches": 1})
    def test_sudo_leaves_no_ticket(self, options, touches):
        key = enroll()
        enable("sudo", "--touch")
        enable("sudo", "--touch", *options)
        self.assertEqual(SUDOERS_DROP_IN.exists(), not options)
        bench.run("visudo -c")
        key.clear_events()
        bench.run(["sh", "-c", "sudo true && sudo true"], user="alice", tty=True)
        self.assertEqual(len(key.events("blink", state="touched")), touches)

    def test_sudo_is_left_alone_if_visudo_objects(self):
        bench.write(SUDOERS_DROP_IN, "this is no rule\n", mode=0o440)
        self.assert_refused("enable sudo --unattended", "visudo failed")

    def test_sudo_only_from_a_users_own_sudo(self):
        key, before = enroll(), snapshot()
        bench.run("sudo facein enable sudo --only --force", user="alice", answers=[
            (PASSWORD_PROMPT, PASSWORD), (r"\[y/N\]", "y"), (PIN_PROMPT, bench.PIN)])
        key.unplug()
        denied = sudo().wait()
        self.assertEqual((denied.status, denied.stdout), (1, ""))
        self.assertNotRegex(denied.output, PASSWORD_PROMPT)
        key.plug()
        bench.run("sudo facein disable sudo", user="alice",
                  answers=[(PIN_PROMPT, bench.PIN), (r"\[Y/n\]", "")])
        self.assertEqual(snapshot(), before)

    def test_su_takes_the_key_of_the_target(self):
        key = enroll()
        enable("su")
        for service, options in (("su", ""), ("su-l", "-l")):
            self.assert_key_then_password(key, service, lambda *answer: self.assert_prints(
                bench.spawn(f"su {options} alice -c id", user="bob"), *answer, "alice"))
        to_root = bench.spawn("su -c id", user="alice")
        self.assertEqual(type_secret(to_root, PASSWORD_PROMPT, bench.PIN).wait().status, 1)
        self.assertIn("(alice)", bench.run("su alice -c id").stdout)

    def test_login(self):
        def log_in(prompt, answer):
            login = bench.spawn("login").answer("login: ", "alice")
            type_secret(login, prompt, answer).answer(r"\$ $", "id; exit")
            login.expect(r"uid=\d+\(alice\)")
            login.wait()

        key = enroll()
        enable("login")
        self.assert_key_then_password(key, "login", log_in)

    def test_account_checks_still_apply(self):
        enroll()
        enable("su", "--only", "--force")
        bench.run("chage -E 1 alice")
        expired = type_secret(bench.spawn("su alice -c id", user="bob"), PIN_PROMPT, bench.PIN)
        self.assertEqual((expired.wait().status, audits()[-1]["reason"]), (1, "verified"))
        self.assertIn("expired", expired.output)

    def test_vlock(self):
        def unlock(prompt, answer):
            vlock = bench.spawn("vlock", user="alice").answer(r"\[ENTER\]", "")
            self.assertEqual(type_secret(vlock, prompt, answer).wait().status, 0, vlock)

        key, before = enroll(), snapshot()
        enable("vlock")
        set_wait("vlock", 0)
        self.assert_key_then_password(key, "vlock", unlock)
        succeed("disable", "vlock")
        self.assertEqual(snapshot(), before)


bench.main(packages=["console"])
