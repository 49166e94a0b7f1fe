"""Real login, su and sshd with the phone, set up by facein enable alone."""

import bench
import by_phone
import remote
from bench import local, web
from bench.phone import LINK, Link

START_PROMPT = "Press Enter to approve on your phone[^\n]*: "


class Console(by_phone.Test):
    def enable(self, *arguments):
        enable = bench.spawn(["facein", "enable", *arguments, "--yes"])
        self.phone.approve(self.link_of(enable))
        self.assertEqual(enable.wait().status, 0, enable)

    def test_the_longest_page_that_the_manual_promises_scans_at_the_console(self):
        self.start()
        bench.edit(local.CONF, web.PAGE, web.PAGE.ljust(83, "a"))
        self.enable("login", "--routes", "web")
        login = bench.spawn("login").answer("login: ", "alice")
        login.expect(LINK + "\n")
        self.phone.approve(Link(by_phone.scan(by_phone.screen_of(login.output)), self.relay))
        login.answer(r"\$ $", "id; exit").expect(r"uid=\d+\(alice\)")

    def test_under_only_a_relay_that_is_down_admits_nobody(self):
        self.start()
        local.enroll().unplug()
        bench.write(local.USERS / "bob", by_phone.Phone().line)
        self.enable("sudo", "--only", "--routes", "local,web", "--way-back", "console")
        self.relay.kill()
        self.assert_denied(local.sudo(), "relay-down", f"the relay {self.relay.url} failed")

    def test_su_shows_its_command(self):
        self.start()
        self.enable("su", "--routes", "web")
        su = bench.spawn(["su", "alice", "-c", "id"], user="bob").answer(START_PROMPT, "")
        self.assertEqual(self.phone.approve(self.link_of(su)).arguments, ["alice", "-c", "id"])
        su.answer("Six-digit code[^\n]*: ", "271828").expect(r"uid=\d+\(alice\)")


class Sshd(remote.StockServerTest):
    def test_a_key_file_and_then_the_phone(self):
        relay, phone = web.Relay(), by_phone.Phone()
        by_phone.prepare_host(relay.url)
        bench.write(local.REGISTRY, phone.line)
        bench.run("facein enable sshd --routes web --yes")
        remote.append(remote.CONFIG, "AuthenticationMethods publickey,keyboard-interactive\n")
        self.start(*remote.without_penalties())
        self.assertEqual(bench.spawn("ssh alice@127.0.0.1", user="carol").wait().status, 255)
        ssh = bench.spawn(["ssh", "-i", self.key_file, "alice@127.0.0.1", "id"], user="carol")
        phone.approve(Link(ssh.answer(START_PROMPT, "").expect(LINK)[0], relay))
        ssh.answer("Six-digit code[^\n]*: ", "271828").expect(r"uid=\d+\(alice\)")


bench.main(packages=["ntfy", "qr", "remote"])
