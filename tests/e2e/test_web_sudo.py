# labels: sudo-rs
"""Route web under real sudo, with a real ntfy and the scripted phone."""

import json
import os
import pwd
import re
import signal

import bench
import by_phone
from bench import local, web
from bench.phone import LINK, WEBKIT, Link, Phone
from bench.services import PASSWORD


class Sudo(by_phone.Test):
    def setUp(self):
        self.start()
        local.use("routes=web")

    def ask(self, *arguments, **options):
        sudo = local.sudo(*arguments, **options)
        return sudo, self.link_of(sudo)

    def interrupt(self, sudo):
        """sudo holds the signal back until the module has returned; sudo-rs dies of it."""
        if bench.SUDO_RS:
            self.assertEqual(sudo.ctrl_c().wait().status, -signal.SIGINT)
        else:
            self.assert_denied(sudo.ctrl_c(), "cancelled")

    def notices(self, topic):
        return [json.loads(line) for line in self.relay.messages(topic, "json")]

    def test_the_code_on_the_terminal_leads_to_the_command_and_its_approval(self):
        sudo = bench.spawn(["sudo", "printf", "<%s>", "a b", ""], user="alice", cwd="/tmp")
        shown = sudo.expect(LINK + "\n")[0].strip()
        self.assertEqual(by_phone.scan(by_phone.screen_of(f"$ sudo\n{sudo.output}")), shown)

        courier, = by_phone.couriers()
        uid = pwd.getpwnam("facein-courier").pw_uid
        self.assertRegex((courier / "status").read_text(),
                         rf"(?s)Uid:(\t{uid}){{4}}\n.*Groups:\s*\nNS.*NoNewPrivs:\t1")
        self.assertEqual((courier / "environ").read_bytes(), b"")

        link = Link(shown, self.relay)
        request = self.phone.approve(link)
        self.assertEqual(request[1:3] + request[4:7] + request[8:],
                         (1, 1, "alice", "sudo", bench.HOSTNAME, "terminal", "/tmp", "sudo",
                          ["printf", "<%s>", "a b", ""]))
        sudo.expect("<a b><>")
        self.assertEqual(sudo.wait().status, 0)
        audit, = local.audits()
        self.assertEqual([audit[name] for name in ("route", "id", "flags")],
                         ["web", self.phone.id, "UP,UV,BE"])
        self.assertEqual((by_phone.couriers(), len(self.relay.messages(link.topic))), ([], 1))

        with self.subTest("an old reply and junk are passed over"):
            old = self.relay.messages(link.reply_topic)[0]
            sudo, link = self.ask()
            for line in (old, "junk", "\x1b[2J", "A" * 4000):
                self.relay.post(link.reply_topic, line)
            self.phone.approve(link, form=1, tail=WEBKIT)
            self.assert_admitted(sudo)

    def test_only_the_first_reply_counts_and_sudo_does_not_ask_again(self):
        local.use("routes=web verify=touch")
        for reason, answer in {
            "refused": Link.refuse,
            "unknown-key": Phone().approve,
            "no-verification": lambda link: self.phone.approve(link, flags=0x19),
            "bad-proof": lambda link: self.phone.approve(link, origin=f"https://{web.PAGE_HOST}:8443"),
        }.items():
            bench.clear_syslog()
            sudo, link = self.ask()
            answer(link)
            self.phone.approve(link)
            self.assert_denied(sudo, reason)
            self.assertEqual((len(local.audits()), sudo.output.count(web.PAGE)), (1, 1))

        sudo = local.sudo("echo", "x" * 3000)
        self.assert_denied(sudo, "too-long")
        self.assertNotIn(web.PAGE, sudo.output)

    def test_one_request_at_a_time_and_ctrl_c_ends_it(self):
        # sudo-rs 0.2.15 lets only one sudo that has a terminal reach PAM at a time.
        topic = self.subscribe()
        first, link = self.ask()
        version = bench.run("sudo -V")
        release = re.search(r"sudo-rs (\d+)\.(\d+)\.(\d+)", version.stdout + version.stderr)
        if release and tuple(map(int, release.groups())) >= (0, 2, 15):
            self.assert_denied(local.sudo(tty=False), "phone-busy")
        else:
            self.assert_denied(local.sudo(), "phone-busy", f"of process {first.pid}")
        self.interrupt(first)
        self.assertEqual((self.relay.messages(link.topic)[1:], by_phone.couriers()), (["closed"], []))

        killed, _ = self.ask()
        killed.kill().wait()
        bench.wait_until(lambda: not by_phone.couriers(), "the courier to go")
        local.use("routes=web web_timeout=1")
        notified, stopped = len(self.notices(topic)), local.sudo(tty=False)
        bench.wait_until(lambda: len(self.notices(topic)) > notified, "the notification")
        stopped.kill(signal.SIGSTOP)
        bench.wait_until(lambda: not by_phone.couriers(), "the request to expire")
        local.use("routes=web")
        sudo, link = self.ask()
        self.phone.approve(link)
        self.assert_admitted(sudo)

    @bench.only_under("sudo")
    def test_the_sudos_of_a_pipeline_take_turns(self):
        shell = bench.spawn(["sh", "-c", "sudo -k id -un | sudo -k tr a-z A-Z"], user="alice")
        asked = [self.phone.approve(self.link_of(shell)).arguments[1] for _ in range(2)]
        self.assertCountEqual(asked, ["id", "tr"])
        shell.expect("ROOT")

    def test_ctrl_c_works_while_the_relay_hangs_and_the_request_still_counts(self):
        topic = self.subscribe()
        self.relay.freeze()
        for _ in range(3):
            sudo = local.sudo()
            bench.wait_until(by_phone.couriers, "the courier")
            self.interrupt(sudo)
            self.assertEqual(by_phone.couriers(), [])
        self.relay.thaw()
        sudo, link = self.ask()
        self.assertIn("pause for ten minutes", sudo.output)
        self.assertEqual(self.notices(topic), [])

    def test_requests_that_the_relay_did_not_take_do_not_count(self):
        topic = self.subscribe()
        self.relay.kill()
        for _ in range(3):
            self.assert_denied(local.sudo(), "relay-down")
        self.relay.start()
        self.ask()
        bench.wait_until(lambda: self.notices(topic), "the notification")

    def test_a_stranger_at_the_console_rings_no_phone(self):
        topic = self.subscribe()
        local.use("routes=web", "login")
        attempt = bench.start_authentication("login")
        self.phone.approve(self.link_of(attempt))
        self.assert_outcome(attempt.wait(), "PAM_SUCCESS", "verified")
        self.assertEqual(self.notices(topic), [])

    def test_under_n_the_phone_admits_where_sudo_calls_the_module(self):
        topic = self.subscribe()
        setting = bench.write("/etc/sudoers.d/n", "Defaults noninteractive_auth\n", mode=0o440)
        # sudo-rs 0.2.5 does not know the setting, and calls the module without it.
        if bench.run("visudo -c", check=False).status != 0:
            setting.unlink()
        for count, tty in enumerate((True, False), 1):
            sudo = local.sudo("-n", "id", "-un", tty=tty)
            bench.wait_until(lambda: len(self.notices(topic)) == count, "the notification")
            request = self.phone.approve(Link(self.notices(topic)[-1]["click"], self.relay))
            self.assertEqual(request.arguments, ["-k", "-n", "id", "-un"])
            self.assert_admitted(sudo)

    def test_with_no_terminal_the_phone_is_notified_until_it_tires(self):
        topic = self.subscribe()
        self.assertEqual((self.subscribe(), os.stat("/etc/facein/notify/alice").st_mode & 0o777),
                         (topic, 0o600))

        def notified(count, *arguments):
            sudo = local.sudo(*arguments, tty=False)
            bench.wait_until(lambda: len(self.notices(topic)) == count, "the notification")
            return sudo, Link(self.notices(topic)[-1]["click"], self.relay)

        sudo, link = notified(1)
        self.phone.approve(link)
        self.assert_admitted(sudo)
        self.assertNotIn("█", sudo.output)
        for count in (2, 3, 4):
            sudo, link = notified(count, "echo", "x\nClick: https://evil.example/\x1b")
            link.refuse()
            self.assert_denied(sudo, "refused")
        self.assertRegex(self.notices(topic)[-1]["message"],
                         rf'^{bench.HOSTNAME}: sudo "-k echo .x\\x0aClick.*\\x1b.*alice$')

        sudo, link = self.ask()
        self.phone.approve(link)
        self.assert_admitted(sudo)
        self.assertIn("pause for ten minutes", sudo.output)
        if bench.SUDO_RS:
            self.assert_denied(local.sudo(tty=False), "phone-busy")
        self.assertEqual(len(self.notices(topic)), 4)

    def test_another_user_needs_the_code_and_rings_no_phone(self):
        topic = self.subscribe()
        local.use("routes=web", "su")
        for code, reason in {"271829": "wrong-code", "271828": "verified"}.items():
            su = bench.spawn(["su", "alice", "-c", "id -un"], user="bob")
            link = self.link_of(su.answer("Press Enter to approve on your phone[^\n]*: ", ""))
            self.assertEqual(self.phone.approve(link).options, 5)
            su.answer("Six-digit code[^\n]*: ", code).wait()
            self.assertEqual((su.status == 0, local.audits()[-1]["reason"]),
                             (reason == "verified", reason))
        self.assertEqual(self.notices(topic), [])

    def test_a_password_that_comes_first_asks_no_phone(self):
        local.enroll()
        for routes in ("web,local", "local,web", "local,paste verify=touch"):
            bench.pam_stack("sudo", f"auth sufficient pam_facein.so routes={routes}",
                            "auth required pam_unix.so")
            fed = bench.write("/tmp/password", f"{PASSWORD}\n")
            sudo = bench.run(["sh", "-c", f"sudo -k -S id -un <{fed}"], user="alice")
            self.assertEqual(sudo.stdout, "root\n")
            self.assertNotRegex(sudo.output, f"{web.PAGE}|FACEIN-C:")

        with self.subTest("nor does the prompt for another user take a script's password"):
            bench.pam_stack("su", "auth sufficient pam_facein.so routes=web",
                            "auth required pam_unix.so")
            su = bench.run(["sh", "-c", f"su alice -c 'id -un' <{fed}"], user="bob")
            self.assertEqual(su.stdout, "alice\n")

    def test_after_silence_the_key_serves_and_a_wrong_pin_rings_no_second_time(self):
        key = local.enroll()
        local.use("routes=web,local web_timeout=5")
        sudo, link = self.ask()
        sudo.expect("going on without the phone: no phone answered")
        sudo.answer(local.PIN_PROMPT, local.WRONG_PIN).answer(local.PIN_PROMPT, bench.PIN)
        self.assert_admitted(sudo, "blue")
        self.assertEqual(sudo.output.count(web.PAGE), 1)
        self.assertEqual(self.relay.messages(link.topic)[1:], ["closed"])

        with self.subTest("each credential keeps to its own routes"):
            listed = json.loads(local.facein("list", "--json").stdout)
            self.assertEqual([(row.get("origin"), "web" in row["routes"], "local" in row["routes"])
                              for row in listed],
                             [(self.phone.origin, True, False), (None, False, True)])
            self.assertIn(self.phone.line, local.facein("export", "alice").stdout)
            self.assertEqual(local.facein("export", "alice", "--format", "authorized_keys").stdout, "")
            self.assertEqual(local.facein("revoke", "alice", "phone").status, 0)
            local.use("routes=web")
            key.clear_events()
            self.assert_denied(local.sudo(), "no-route", "no passkey")


bench.main(packages=["ntfy", "qr"])
