# labels: slow
"""The package on a real kernel: the key is a uhid device that hidraw and udevd find themselves."""

import re

import bench
import debian_package
from qemu import guest


class RealKernel(bench.Test):
    time_limit = 800

    def run_line(self, line, *answers, status=0):
        """Types a line at the guest's shell, and returns what it printed."""
        start = len(self.console.output)
        self.console.send_line(f"{line}; echo status=$?.")
        for pattern, text in answers:
            self.console.answer(pattern, text)
        seen = int(self.console.expect(r"status=(\d+)\.")[1])
        self.assertEqual(seen, status, self.console.output[start:])
        self.console.expect(r"[#$] $")
        return self.console.output[start:]

    def plug(self):
        self.run_line("softkey /run/key uhid >/dev/null & echo $! >/run/key.pid")
        self.run_line("udevadm wait --timeout=200 /dev/hidraw0")
        self.assertIn("ID_FIDO_TOKEN=1", self.run_line("udevadm info /dev/hidraw0"))
        self.assertIn("character special file 600 root",
                      self.run_line("stat -c '%F %a %U' /dev/hidraw0"))

    def check_polkit_drop_in(self):
        """Under systemd, but with a stand-in for polkit's unit: Debian 12's polkit has none."""
        self.run_line("echo auth required pam_facein.so verify=touch >/etc/pam.d/sandboxed")
        self.run_line("systemctl start without-drop-in", status=1)
        self.assertIn("PAM_AUTHINFO_UNAVAIL", self.run_line("cat /run/sandboxed.out"))
        self.run_line("cat /var/lib/facein/*", status=1)
        self.run_line("systemctl start polkit-agent-helper@test")
        self.assertIn("PAM_SUCCESS", self.run_line("cat /run/sandboxed.out"))
        self.run_line("cat /var/lib/facein/*")

    def check_the_manuals_udev_rule(self):
        manual = (bench.CHECKOUT / "man/facein-doctor.1").read_text()
        rule = re.search("^SUBSYSTEM.*", manual, re.MULTILINE)[0]
        self.run_line("mkdir -p /etc/udev/rules.d")
        self.run_line(f"echo '{rule}' >/etc/udev/rules.d/70-facein.rules")
        self.run_line("udevadm control --reload && udevadm trigger --settle /dev/hidraw0")
        self.assertIn("660 plugdev", self.run_line("stat -c '%a %G' /dev/hidraw0"))

    def test_package_sudo_and_console_login(self):
        package, pin = debian_package.file(), (r"PIN[^\n]*: ", bench.PIN)
        self.console = guest.start(KERNEL)
        self.console.expect("guest# ")
        self.assertIn(KERNEL[0], self.run_line("uname -r"))
        self.run_line(f"dpkg --no-triggers --install {package}")
        self.plug()
        self.run_line("facein enroll alice", pin)
        self.check_polkit_drop_in()
        for service in ("sudo", "login"):
            self.run_line(f"facein enable --user alice --yes --only --force {service}", pin)
        self.check_the_manuals_udev_rule()
        self.console.send_line("exit")

        self.console.answer("login: ", "alice").answer(pin[0], "654321")
        self.console.expect("wrong PIN")
        self.console.answer("login: ", "alice").answer(*pin).expect(r"\$ $")
        self.assertIn("(alice)", self.run_line("id"))
        self.assertIn("uid=0(root)", self.run_line("sudo id", pin))

        self.run_line("sudo kill $(cat /run/key.pid)", pin)
        self.run_line("udevadm wait --timeout=200 --removed /dev/hidraw0")
        self.assertNotIn("uid=0", self.run_line("sudo -k id", status=1))


KERNEL = guest.read_kernel()
debian_package.main(packages=["qemu"])
