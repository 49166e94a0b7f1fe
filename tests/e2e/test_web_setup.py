# labels: sudo-rs
"""'enroll --web', what 'enable' requires of route web, and SSH login with the six-digit code."""

import re
from pathlib import Path

import bench
import by_phone
import remote
from bench import local, services, web
from bench.phone import LINK, Link, Phone

CODE_PROMPT = "Six-digit code[^\n]*: "


@bench.only_under("sudo")
class Enrol(by_phone.Test):
    def enrol(self, *flags):
        command = bench.spawn(["facein", "enroll", "alice", "--web", *flags])
        return command, self.link_of(command)

    def test_a_passkey_is_enrolled_only_with_its_code_and_its_proof(self):
        self.assertIn("needs page=", local.facein("enroll", "alice", "--web").stderr)
        self.start(enrolled=False)
        self.assertIn("no passkey", local.facein("enroll", "alice", "--notify").stderr)

        command, link = self.enrol()
        Phone().approve(link, code="000000")
        for _ in range(3):
            command.answer(CODE_PROMPT, "271828")
        command.expect("not the code that the phone shows")

        command, link = self.enrol()
        link.send(self.phone.reply(link.request)[:-65] + Phone().key)
        command.answer(CODE_PROMPT, "271828").expect("does not count")

        command, link = self.enrol()
        self.assertNotEqual(command.ctrl_c().wait().status, 0)
        self.assertEqual(self.relay.messages(link.topic)[1:], ["closed"])
        self.assertFalse(local.REGISTRY.exists())

        command, link = self.enrol("--notify")
        self.assertRegex(by_phone.scan(by_phone.screen_of(command.output + "\n")), LINK)
        request = self.phone.approve(link)
        self.assertEqual((request.purpose, request.options, request.user), (2, 5, "alice"))
        command.answer(CODE_PROMPT, "271829").answer(CODE_PROMPT, " 271 828")
        command.expect(rf'"phone" for alice \(id {self.phone.id}\)(?s:.*){self.relay.url}/fi')
        self.assertEqual(command.wait().status, 0)
        self.assertEqual(re.sub(r" added=\S+", "", local.REGISTRY.read_text()), self.phone.line)


@bench.only_under("sudo")
class Try(by_phone.Test):
    def test_facein_test_tries_the_phone(self):
        self.start()
        self.assertIn("with sudo", local.facein("test", user="alice").stderr)
        bench.write(local.USERS / "bob", Phone("https://other.example.com").line)
        self.assertIn("no passkey", local.facein("test", "bob").stderr)

        def run(answer, *flags):
            command = bench.spawn(["facein", "test", "alice", *flags])
            answer(self.link_of(command))
            return command.wait()

        done = run(self.phone.approve)
        self.assertEqual(done.status, 0, done)
        self.assertIn('Key "phone" admits alice on route web', done.output)
        self.assertEqual(run(Phone().approve).status, 1)
        self.assertEqual(run(Link.refuse).status, 1)

        key = local.enroll()
        self.assertIn("route local", local.facein("test", "alice").stdout)
        self.assertIn("route web", run(self.phone.approve, "--web").output)
        key.unplug()
        bench.edit(local.CONF, "page=https://approve", "routes=local,web\npage=https://approve")
        self.assertIn("route web", run(self.phone.approve).output)


@bench.only_under("sudo")
class Revoke(by_phone.Test):
    @bench.each(notified={"notified": True}, silent={"notified": False})
    def test_a_phone_that_still_reads_notifications_is_named(self, notified):
        self.start()
        local.enroll("blue")
        if notified:
            self.subscribe()
        self.assertNotIn("notif", services.succeed("revoke", "alice", "blue").stderr)
        said = services.succeed("revoke", "alice", "phone").stderr
        self.assertEqual("remove /etc/facein/notify/alice" in said, notified, said)


class Enable(by_phone.Test):
    @bench.only_under("sudo")
    def test_the_summary_names_the_phone(self):
        self.start()
        for routes, saying in (("web", "sudo: a phone admits, with its unlock;"),
                               ("local,web", "a touch, and so does a phone;"),
                               ("local", "a touch;")):
            self.assertIn(saying, local.facein("enable", "sudo", "--routes", routes,
                                               "--dry-run").stdout)

    def refuses(self, saying, *arguments):
        done = local.facein("enable", *arguments, "--routes", "web", "--yes")
        self.assertEqual(done.status, 1, done)
        self.assertIn(saying, done.stderr)

    def test_enable_requires_what_makes_the_phone_truthful_and_rings_once(self):
        self.refuses("needs page=", "sudo")
        self.start()
        topic = self.subscribe()
        self.refuses("--keep-sudo-cache", "sudo", "--keep-sudo-cache")
        self.refuses("while the network", "sudo", "--only")
        bench.pam_stack("swaylock", "@include common-auth")
        self.refuses("no way to reach a key", "swaylock")
        for setting, saying in {"Defaults:alice !secure_path": "no secure_path",
                                "Defaults!/bin/sh !secure_path": "no secure_path",
                                "Defaults:alice timestamp_timeout=5": "keeps its cache"}.items():
            late = bench.write("/etc/sudoers.d/zzzz", f"{setting}\n", mode=0o440)
            self.refuses(saying, "sudo")
            late.unlink()
        self.assertNotIn("facein", Path("/etc/pam.d/sudo").read_text())

        enable = bench.spawn("facein enable sudo --routes web --yes")
        link = self.link_of(enable)
        self.assertRegex(by_phone.scan(by_phone.screen_of(enable.output + "\n")), LINK)
        self.phone.approve(link)
        enable.expect("The real sudo admitted")
        self.assertEqual(enable.wait().status, 0, enable)
        self.assertIn("trusts the page's host", enable.output)
        self.assertEqual(len(self.relay.messages(topic)), 1)

        sudo = local.sudo()
        self.phone.approve(self.link_of(sudo))
        self.assert_admitted(sudo, "phone")

    @bench.only_under("sudo")
    def test_doas_has_the_same_safeguards(self):
        self.start()
        for rule, saying in {"permit alice": "/etc/doas.conf:1 has no cmd",
                             "permit alice as bob": "/etc/doas.conf:1 has no cmd",
                             "permit persist alice cmd id": "take persist out",
                             "permit permit": "cannot tell"}.items():
            bench.write("/etc/doas.conf", f"{rule}\n", 0o400)
            self.refuses(saying, "doas")
        self.refuses("--keep-sudo-cache", "doas", "--keep-sudo-cache")

        bench.write("/etc/doas.conf", "permit alice\n", 0o400)
        enable = bench.spawn("facein enable doas --routes web --yes --force")
        self.phone.approve(self.link_of(enable))
        self.assertEqual(enable.wait().status, 0, enable)
        self.assertIn("web-path:doas", local.facein("doctor", "--json").stdout)

        bench.write("/etc/doas.conf", "permit alice cmd id\n", 0o400)
        self.assertNotIn("web-path", local.facein("doctor", "--json").stdout)
        bench.write("/tmp/bin/id", "#!/bin/sh\necho another program\n", 0o755)
        doas = bench.spawn(["sh", "-c", "PATH=/tmp/bin:$PATH doas id -un"], user="alice", split=True)
        request = self.phone.approve(self.link_of(doas))
        self.assertEqual((request.program, request.arguments), ("doas", ["id", "-un"]))
        self.assert_admitted(doas, "phone")


@bench.only_under("sudo")
class Ssh(by_phone.Test, remote.Test):
    def connect(self, user="alice"):
        ssh = bench.spawn(["ssh", "-l", user, "-o", "NumberOfPasswordPrompts=1", "far", "id -un"],
                          user="carol")
        ssh.expect("Press Enter to approve on your phone[^\n]*: ")
        return ssh

    def ask(self, user="alice"):
        ssh = self.connect(user).send_line()
        link = self.link_of(ssh)
        ssh.expect(CODE_PROMPT)
        return ssh, link

    def test_a_stock_client_logs_in_with_the_code_and_a_stranger_does_not(self):
        self.start()
        topic = self.subscribe()
        remote.Server("far", arguments="routes=web").start()

        ssh = self.connect()
        self.assertEqual(by_phone.couriers(), [])
        self.assertEqual(ssh.send_line("hunter2").wait().status, 255)
        self.assertNotIn(web.PAGE, ssh.output)

        ssh, link = self.ask()
        request = self.phone.approve(link)
        self.assertEqual((request.options, request.origin, request.program), (5, "127.0.0.1", ""))
        ssh.send_line("271 828").expect("alice\n")
        self.assertEqual(ssh.wait().status, 0)
        self.assertNotIn("█", ssh.output)

        seen = []
        for user, reason in {"alice": "wrong-code", "bob": "unenrolled", "eve": "unknown-user"}.items():
            ssh, link = self.ask(user)
            self.phone.approve(link)
            self.assertEqual(ssh.send_line("271829").wait().status, 255)
            self.assertEqual(local.audits()[-1]["reason"], reason)
            seen.append(re.sub(LINK, "", ssh.output).replace(user, ""))
        self.assertEqual(len(set(seen)), 1, seen)
        self.assertEqual(self.relay.messages(topic), [])

        with self.subTest("strangers have a budget of their own"):
            def scanner():
                return bench.authenticate("sshd", "eve", answers=["", ""], pam_tty="ssh").text

            self.assertEqual([web.PAGE in scanner() for _ in range(8)], [True] * 7 + [False])
            local.use("routes=web")
            sudo = local.sudo()
            self.phone.approve(Link(sudo.expect(LINK)[0], self.relay))
            self.assert_admitted(sudo)


bench.main(packages=["doas", "ntfy", "qr", "remote"])
