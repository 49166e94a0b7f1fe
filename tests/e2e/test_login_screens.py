# labels: slow
"""Real LightDM, SDDM, greetd, xscreensaver and xrdp, with a touch that takes a person's time."""

import bench
from bench.greeters import LightDM, Sddm, stand_in_for_wallet, wait_until_idle, wallet_key
from bench.local import CONF, PIN_PROMPT, audits, enroll
from bench.lockers import Xscreensaver
from bench.services import COMMON_AUTH, PASSWORD, ServicesTest, enable

# An instant touch hides a screen that hangs on a message.
PERSON = 1500


class Screens(ServicesTest):
    def prepare(self, service, *options):
        key = enroll()
        enable(service, *options)
        bench.clear_syslog()
        key.clear_events()
        return key.set(touch_delay=PERSON)

    def assert_admitted_by(self, way, key):
        touched = any(event.state == "touched" for event in key.events("blink"))
        verified = audits()[-1]["reason"] == "verified"
        self.assertEqual((touched, verified), (way == "key", way == "key"))
        self.assertEqual(key.get("pin_retries"), 8)

    @bench.each(**{
        f"{name}_{case}": {"greeter": greeter, "options": options, "text": text}
        for name, greeter in (("gtk", "lightdm-gtk-greeter"), ("slick", "slick-greeter"))
        for case, options, text in (("pin", (), bench.PIN), ("touch", ("--touch",), ""),
                                    ("password", (), PASSWORD))
    })
    def test_lightdm_waits_for_the_person_and_wants_no_click(self, greeter, options, text):
        key = self.prepare("lightdm", *options)
        key.unplug()
        screen = LightDM(greeter)
        key.plug()
        screen.enter(text)
        screen.wait_for_session()
        self.assert_admitted_by("password" if text == PASSWORD else "key", key)

    @bench.each(pin={"text": bench.PIN}, password={"text": PASSWORD},
                touch={"text": "", "options": ("--touch",)})
    def test_sddm_opens_the_wallet_with_the_password_alone(self, text, options=()):
        given = stand_in_for_wallet()
        key, screen = self.prepare("sddm", *options), Sddm()
        screen.enter(text)
        screen.wait_for_session()
        self.assert_admitted_by("password" if text == PASSWORD else "key", key)
        self.assertTrue(bench.syslog("pam_kwallet5(sddm:session)"))
        if text != PASSWORD:
            self.assertTrue(bench.syslog("Empty or missing password, doing nothing"))
            self.assertFalse(given.exists())
            return
        bench.wait_until(given.exists, "the wallet's key")
        self.assertEqual(given.read_bytes(), wallet_key(PASSWORD))

    def test_sddm_takes_the_password_when_nobody_touches(self):
        key, screen = self.prepare("sddm", "--touch"), Sddm()
        key.set(touch="never")
        bench.write(CONF, "timeout=1\n")
        screen.enter(PASSWORD)
        screen.wait_for_session()
        self.assert_admitted_by("password", key)

    @bench.each(
        pin={"answers": [(PIN_PROMPT, bench.PIN)]},
        touch={"answers": [], "options": ("--touch",)},
        password={"answers": [(PIN_PROMPT, ""), ("Password:", PASSWORD)], "way": "password"},
    )
    def test_greetd(self, answers, options=(), way="key"):
        key = self.prepare("greetd", *options)
        bench.add_user("greeter")
        # agreety needs a controlling terminal, which greetd gives only on a virtual console.
        command = "script -qc '/usr/sbin/agreety --cmd id' /dev/null"
        settings = bench.write("/tmp/greetd.toml", '[terminal]\nvt = "none"\n[default_session]\n'
                               f'command = "{command}"\nuser = "greeter"\n')
        screen = bench.spawn(["greetd", "--config", settings]).answer("login: ", "alice")
        for prompt, text in answers:
            screen.expect(prompt)
            wait_until_idle("greeter")
            screen.send_line(text)
        if way == "key":
            screen.expect('Touch key "blue"')
        screen.expect(r"uid=\d+\(alice\)")
        self.assert_admitted_by(way, key)

    @bench.each(pin={"text": bench.PIN}, touch={"text": "", "options": ("--touch",)},
                password={"text": PASSWORD})
    def test_xscreensaver(self, text, options=()):
        key, locker = self.prepare("xscreensaver", *options).grant("alice"), Xscreensaver()
        locker.lock()
        locker.wake()
        locker.enter(text)
        locker.wait_until_unlocked()
        self.assert_admitted_by("password" if text == PASSWORD else "key", key)

    def test_xscreensaver_is_not_left_with_a_key_that_only_a_group_can_open(self):
        key = enroll()
        bench.run(f"chgrp sudo {key.node}")
        key.node.chmod(0o660)
        self.assert_refused("enable xscreensaver --only --force --yes", "permission")
        enable("i3lock", "--only", "--force")

    def test_xrdp_never_asks_the_key(self):
        key = enroll()
        line = "auth sufficient pam_facein.so verify=touch\n"
        COMMON_AUTH.write_text(line + COMMON_AUTH.read_text())
        bench.spawn("xrdp-sesman --nodaemon")
        # Before 0.10 it uses TCP, and cannot resolve localhost where loopback is the only network.
        by_tcp = "-s <" in bench.run("xrdp-sesrun", check=False).output
        client = f"xrdp-sesrun {'-s 127.0.0.1' if by_tcp else ''} -p wrong alice"
        bench.wait_until(lambda: bench.run(client, check=False) and audits())
        bench.wait_until(lambda: bench.syslog("pam_unix(xrdp-sesman:auth): authentication failure"))
        self.assertEqual((audits()[0]["reason"], key.events()), ("no-route", []))


bench.main(packages=["x11", "lightdm", "sddm", "screens"])
