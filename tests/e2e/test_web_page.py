"""The real page in Chromium at a phone's size, through real ntfy, against real sudo and sshd.

One browser serves every scene. With FACEIN_SCREENSHOTS=1, each screen is saved in the build's
screenshots/.
"""

import re

import bench
import remote
import screens
from bench import local, services, web
from bench.browser import Browser
from bench.phone import Link
from guide import recipe

LINK = re.escape(web.PAGE) + r"#[\w-]{22}"
SETTINGS = "routes=web web_timeout=300"
HOSTILE = {
    "<img src=x onerror=document.title=1>": "<img src=x onerror=document.title=1>",
    "</code><button>Approve</button>": "</code><button>Approve</button>",
    "safe\u202efdp.sh": "safe\\u{202e}fdp.sh",
    "a\n\x1b[2Kb": "a\\n\\x1b[2Kb",
    "\udcff": "\\xff",
    "": "empty",
    "a" + " " * 4 + "b": "a\\x20\\x20\\x20 b",
    "rm -r /tmp/xxxxxxxxxxxxxxxxxxx/ y": "rm -r /tmp/xxxxxxxxxxxxxxxxxxx/ y",
    "W" * 300: "W" * 300,
}
# Presses Approve as it appears, as would a finger that was on its way to another request's.
TAP_AT_ONCE = """new MutationObserver((_, observer) => {
    const button = document.querySelector("button.primary");
    if (button) {
        observer.disconnect();
        button.click();
        window.earlyTapCounted = button.parentElement.hasAttribute("aria-busy");
    }
}).observe(document, { childList: true, subtree: true })"""


class Page(remote.Test):
    time_limit = 600

    def test_scenes(self):
        bench.add_user("facein-courier", system=True)
        services.without_delays()
        self.relay, self.site = web.Relay(), web.Site()
        self.phone = Browser()
        self.follow_the_guide()
        for service in ("sudo", "doas"):
            local.use(SETTINGS, service)
        for scene in (self.approve, self.early_tap, self.hostile_command, self.longest_command,
                      self.refuse, self.doas, self.expire, self.ssh_code, self.bad_links,
                      self.passkey_fails, self.old_browser, self.abandon_enrolment,
                      self.self_test, self.relay_fails):
            with self.subTest(scene.__name__):
                scene()
        self.assert_page_kept_to_itself()

    def examine(self, name):
        screens.examine(self, self.phone, name)

    def sudo(self, *arguments, **options):
        """Starts sudo, and opens its link."""
        sudo = local.sudo(*arguments, **options)
        self.link = sudo.expect(LINK)[0]
        self.phone.open(self.link, "Approve this command?")
        return sudo

    def assert_ended(self, sudo, reason):
        self.assertEqual(sudo.wait().status, 0 if reason == "verified" else 1, sudo)
        self.assertIn(reason, [audit["reason"] for audit in local.audits()])
        bench.clear_syslog()

    def assert_says(self, text):
        self.assertIn(text, self.phone.texts("main")[0])

    def follow_the_guide(self):
        def start(line):
            return bench.spawn(["sh", "-c", line], user="alice")

        def with_password(line):
            return start(line).answer("password for alice: ", services.PASSWORD)

        write_page, configure, enroll, enable = recipe("A PHONE") + recipe("A PHONE", 1)
        self.assertEqual(start(write_page).wait().status, 0)
        bench.run(["cp", "-rT", "/home/alice/page", self.site.directory])
        self.assertEqual(with_password(configure).wait().status, 0)

        enrolling = with_password(enroll)
        self.phone.open(enrolling.expect(LINK)[0], "Enrol this phone?")
        self.examine("enrol")
        self.phone.tap("Make passkey", "Now try the passkey")
        self.phone.tap("Use passkey", "Type this code")
        self.examine("enrolled")
        code, key_id = self.phone.texts(".code, .key code")
        self.assertEqual(enrolling.answer("Six-digit code", code).wait().status, 0, enrolling)
        self.assertIn(key_id, enrolling.output)
        (passkey,) = self.phone.passkeys
        self.assertEqual((passkey["rpId"], passkey["userName"], passkey["isResidentCredential"]),
                         (web.PAGE_HOST, f"alice@{bench.HOSTNAME}", True))

        enabling = with_password(enable)
        while (asked := enabling.expect(rf"\[[Yy]/[Nn]\] |{LINK}|Enabled sudo")[0]) != "Enabled sudo":
            enabling.send_line("y") if asked[0] == "[" else self.phone.approve(asked)
        self.assertEqual(enabling.wait().status, 0, enabling)
        first = start("sudo id -un")
        self.phone.approve(first.expect(LINK)[0])
        self.assertTrue(first.wait().output.endswith("\nroot\n"), first)
        self.assertEqual(local.audits()[-1]["route"], "web")

    def approve(self):
        """Several times, since either candidate may be the key and the client data varies."""
        for _ in range(3):
            signatures = self.phone.passkeys[0]["signCount"]
            sudo = self.sudo("-u", "bob", "id", "-un")
            self.assertEqual(self.phone.passkeys[0]["signCount"], signatures)
            self.phone.tap("Approve", "Approval sent")
            self.assert_ended(sudo, "verified")
            self.assertEqual(sudo.stdout, "bob\n")
        self.examine("approved")
        self.phone.open(self.link, "This request was already answered")
        self.assertEqual(self.phone.texts("button"), [])

    def early_tap(self):
        with self.phone.injecting(TAP_AT_ONCE):
            sudo = self.sudo()
        self.assertIs(self.phone.evaluate("earlyTapCounted"), False)
        self.phone.wait_for("Approve", "button:enabled")
        self.assertTrue(self.phone.evaluate(
            "document.dispatchEvent(new Event('visibilitychange'));"
            "document.querySelector('.primary').disabled"))
        self.phone.tap("Approve", "Approval sent")
        self.assert_ended(sudo, "verified")

    def hostile_command(self):
        directory = bench.write("/tmp/<b>\u200b/file", "").parent
        sudo = self.sudo("true", *HOSTILE, cwd=directory, input="")
        self.assertEqual(self.phone.texts(".command li"), ["sudo", "-k", "true", *HOSTILE.values()])
        self.assertEqual(self.phone.texts("img, b, button"), ["Refuse", "Approve"])
        self.assertIn("/tmp/<b>\\u{200b}", self.phone.texts("dd"))
        widths = self.phone.evaluate("Array.from(document.querySelectorAll('.space'),"
                                     " (each) => each.offsetWidth)")
        self.assertEqual(len(widths), "".join(HOSTILE.values()).count(" "))
        self.assertNotIn(0, widths)
        for warning in ("An option", "a pipe or a file", "invisible characters"):
            self.assert_says(warning)
        self.examine("hostile")
        self.phone.tap("Approve", "Approval sent")
        self.assert_ended(sudo, "verified")

    def longest_command(self):
        words = [f"{number:04}" for number in range(560)]
        sudo = self.sudo("true", *words)
        self.assertEqual(self.phone.texts(".command li")[3:], words)
        self.assertGreater(self.phone.evaluate("document.querySelector('button').offsetTop"),
                           self.phone.evaluate("innerHeight"))
        self.phone.tap("Approve", "Approval sent")
        self.assert_ended(sudo, "verified")

    def refuse(self):
        sudo = bench.spawn("sudo apt install htop", user="alice")
        self.phone.open(sudo.expect(LINK)[0], "Approve this command?")
        self.assertEqual(self.phone.evaluate("document.activeElement.tagName"), "H1")
        self.assertEqual(self.phone.texts(".command li"), ["sudo", "apt", "install", "htop"])
        shown = dict(zip(self.phone.texts("dt"), self.phone.texts("dd")))
        self.assertRegex(shown.pop("From"), r"pts/\d")
        self.assertEqual(shown, {"Computer": bench.HOSTNAME, "User": "alice", "Service": "sudo",
                                 "Directory": "/home/alice", "Input": "the terminal"})
        self.assertEqual(self.phone.texts(".warnings"), [])
        self.examine("command")
        self.phone.tap("Refuse", "Refused")
        self.examine("refused")
        self.assert_ended(sudo, "refused")

    def doas(self):
        bench.write("/etc/doas.conf", "permit alice\n", 0o400)
        bench.write("/tmp/bin/id", "#!/bin/sh\necho another program\n", 0o755)
        doas = bench.spawn(["sh", "-c", "PATH=/tmp/bin:$PATH doas id"], user="alice")
        self.phone.open(doas.expect(LINK)[0], "Approve this command?")
        warnings = self.phone.texts(".warnings li")
        self.phone.tap("Approve", "Approval sent")
        self.assert_ended(doas, "verified")
        self.assertIn("another program", doas.output)
        self.assertIn("PATH", "".join(warnings))

    def expire(self):
        """The host gives up on its own "closed" if that is slow, so the test posts it."""
        self.phone.call("Network.enable")
        sudo = self.sudo("-s")
        self.examine("shell")
        self.phone.wait_for_event("Network.eventSourceMessageReceived")
        self.phone.call("Network.disable")
        self.relay.post(Link(self.link, self.relay).topic, "closed")
        self.phone.wait_for("This request has expired")
        sudo.ctrl_c().wait()
        self.phone.open(self.link, "This request has expired")
        self.assert_says("Run the command again")
        self.examine("expired")

    def ssh_code(self):
        remote.Server("server", arguments=SETTINGS).start()
        ssh = bench.spawn("ssh server id -un", user="carol").answer("Press Enter", "")
        self.phone.open(ssh.expect(LINK)[0], "Approve this login?")
        self.assertIn("127.0.0.1", self.phone.texts("dd"))
        self.assertEqual(self.phone.texts(".code"), [])
        self.examine("login")
        self.phone.tap("Approve", "Type this code")
        self.examine("code")
        (code,) = self.phone.texts(".code")
        self.assertIn(("image", f"Code {' '.join(code)}"), screens.spoken(self.phone))
        self.assertTrue(ssh.answer("Six-digit code", code).wait().output.endswith("\nalice\n"), ssh)

    def bad_links(self):
        self.phone.open(self.link[:-1], "This link is incomplete")
        # In the same tab, which loads nothing by itself.
        self.phone.call("Page.navigate", url=f"{web.PAGE}#{'A' * 22}")
        self.phone.wait_for("The relay has no such request")
        self.assertEqual(self.phone.texts("button"), ["Try again"])
        bench.write(self.site.directory / "frame.html", f'<iframe src="{self.link}"></iframe>')
        self.phone.call("Page.navigate", url=f"{web.PAGE}frame.html")
        self.phone.wait_for("This page is inside another", document="window[0]?.document")

    def abandon_enrolment(self):
        enrolled = self.phone.passkeys
        enrolling = bench.spawn("facein enroll alice --web --label second")
        self.phone.open(enrolling.expect(LINK)[0], "Enrol this phone?")
        self.phone.tap("Make passkey", "Now try the passkey")
        self.assertEqual(len(self.phone.passkeys), 2)
        self.phone.tap("Refuse", "Refused")
        self.assertEqual(enrolling.wait().status, 1, enrolling)
        bench.wait_until(lambda: self.phone.passkeys == enrolled, "the unused passkey to go")

    def self_test(self):
        enrolled = self.phone.passkeys
        self.relay.restart(**web.BATCHING)
        self.phone.open(web.PAGE, "Check this phone")
        self.examine("self-test")
        for button, passed in (("Start the check", 0), ("Make passkey", 2), ("Use passkey", 3)):
            self.phone.wait_for(button, "button")
            self.assertEqual(len(self.phone.texts(".passed")), passed)
            self.phone.tap(button)
        self.phone.wait_for("This phone works")
        self.assertEqual(len(self.phone.texts(".passed")), 4)
        self.examine("self-test-passed")
        self.assertIn(enrolled[0], self.phone.passkeys)

    def passkey_fails(self):
        (enrolled,) = self.phone.passkeys
        sudo = self.sudo()
        self.phone.new_authenticator()
        self.phone.tap("Approve", "No passkey was used")
        self.assert_says("facein enroll --web")
        self.assertIn("alert", dict(screens.spoken(self.phone)))
        self.examine("no-passkey")
        self.phone.authenticator("addCredential", credential=enrolled)
        self.phone.authenticator("setResponseOverrideBits", isBadUV=True)
        self.phone.tap("Approve", "FaceIn cannot use this passkey")
        self.phone.authenticator("setResponseOverrideBits")
        self.phone.tap("Approve", "Approval sent")
        self.assert_ended(sudo, "verified")

    def old_browser(self):
        with self.phone.injecting("delete window.PublicKeyCredential"):
            self.phone.open(self.link, "This browser has no passkeys")
        self.assert_says("Open the link in a current")

    def relay_fails(self):
        self.relay.restart()
        sudo = self.sudo()
        self.relay.kill()
        self.phone.tap("Approve", "The relay does not answer")
        self.phone.open(self.link, "The relay does not answer")
        self.examine("relay-down")
        sudo.ctrl_c().wait()
        self.relay.start(visitor_request_limit_burst=1, visitor_request_limit_replenish="1h")
        self.phone.tap("Try again", "The relay has no such request")
        self.phone.open(self.link, "The relay is turning requests away")

    def assert_page_kept_to_itself(self):
        self.assertEqual(self.phone.evaluate("[localStorage.length, document.cookie]"), [0, ""])
        faults = [event for event in self.phone.events
                  if event["method"] in ("Runtime.exceptionThrown", "Runtime.consoleAPICalled")
                  or event["params"].get("entry", {}).get("source") == "security"]
        self.assertEqual(faults, [])
        refused = self.phone.evaluate("fetch('page.css').then(() => false, () => true)")
        self.assertTrue(refused, "the policy lets the page call more than the relay")


bench.main(packages=["chromium", "doas", "ntfy", "remote"])
