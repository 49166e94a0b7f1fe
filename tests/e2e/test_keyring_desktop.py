# labels: slow
"""One touch logs in and opens the keyring: real login, LightDM and SDDM, and the keyrings' modules."""

import shutil
from pathlib import Path

import bench
from bench.greeters import SESSION, STARTED, LightDM, Sddm, stand_in_for_wallet, wallet_key
from bench.local import PIN_PROMPT, enroll
from bench.services import PAM_D, PASSWORD, ServicesTest, enable, succeed, type_secret
from sealed_keyring import change_login_password, seal, touches

PERSON = 1500
FOUND = Path("/home/alice/found")
# What a desktop does at its start, and then a program that wants its token.
IN_SESSION = f"""#!/bin/sh
gnome-keyring-daemon --start --components=secrets >/dev/null
dbus-send --print-reply --dest=org.freedesktop.secrets /org/freedesktop/secrets/collection/login \\
    org.freedesktop.DBus.Properties.Get string:org.freedesktop.Secret.Collection string:Locked |
    grep -o 'boolean .*' >{FOUND}.new
if grep -q false {FOUND}.new; then
    secret-tool lookup for mail || printf mail-token | secret-tool store --label=mail for mail
fi >>{FOUND}.new
mv {FOUND}.new {FOUND}
"""
DESKTOP = "dbus-run-session /usr/local/bin/in-session"
OPEN, LOCKED = "boolean false\nmail-token", "boolean true\n"


def found():
    bench.wait_until(FOUND.exists, "the session to ask the keyring")
    text = FOUND.read_text()
    FOUND.unlink()
    return text


def end_session():
    """There is no logind to do it."""
    def ended():
        return bench.run("pkill -KILL -u alice -r DRS", check=False).status == 1

    bench.wait_until(ended, "the session to end")
    shutil.rmtree("/run/alice/keyring", ignore_errors=True)


def console_login(prompt, answer):
    login = bench.spawn("login").answer("login: ", "alice")
    type_secret(login, prompt, answer).answer(r"\$ $", f"{DESKTOP}; exit")
    text = found()
    end_session()
    return text


class Desktop(ServicesTest):
    def make_gnome_keyring(self):
        """As a first login with the password does, which is then changed by root."""
        bench.write("/usr/local/bin/in-session", IN_SESSION, 0o755)
        bench.write("/etc/machine-id", "0123456789abcdef0123456789abcdef\n")
        bench.write("/etc/environment", "XDG_RUNTIME_DIR=/run/alice\n")
        Path("/run/alice").mkdir(mode=0o700)
        shutil.chown("/run/alice", "alice")
        with open(PAM_D / "login", "a") as login:
            login.write("auth optional pam_gnome_keyring.so\n"
                        "session optional pam_gnome_keyring.so auto_start\n")
        self.assertEqual(console_login("Password: ", PASSWORD), "boolean false\n")
        change_login_password()

    def seal_for(self, service):
        key = enroll()
        enable(service)
        self.assertIn(f"{service}: one touch logs in and opens the keyring", seal().output)
        key.clear_events()
        return key.set(touch_delay=PERSON)

    def test_gnome_keyring_at_the_console(self):
        self.make_gnome_keyring()
        key = self.seal_for("login")
        self.assertEqual((console_login(PIN_PROMPT, bench.PIN), touches(key)), (OPEN, 1))
        succeed("keyring", "--remove", "alice")
        self.assertEqual(console_login(PIN_PROMPT, bench.PIN), LOCKED)

    def test_gnome_keyring_in_lightdm(self):
        self.make_gnome_keyring()
        key, screen = self.seal_for("lightdm"), LightDM("lightdm-gtk-greeter")
        bench.edit(SESSION, f"id -un >{STARTED}", DESKTOP)
        screen.enter(bench.PIN)
        self.assertEqual((found(), touches(key)), (OPEN, 1))

    def test_kwallet_in_sddm(self):
        given = stand_in_for_wallet()
        change_login_password()
        key, screen = self.seal_for("sddm"), Sddm()
        screen.enter(bench.PIN)
        bench.wait_until(given.exists, "the wallet's key")
        self.assertEqual((given.read_bytes(), touches(key)), (wallet_key(PASSWORD), 1))


bench.main(packages=["x11", "lightdm", "sddm", "keyring"])
