"""sudo over SSH when the home is full or missing, where a newer sshd makes the agent's socket."""

import contextlib
from pathlib import Path

import bench
import remote
from bench.local import facein
from bench.services import SSHD_DROP_IN, enable, snapshot, succeed
from remote import CONFIG

DROP_IN = SSHD_DROP_IN.with_name("00-facein-agent.conf")
SETTING = "AgentSocketPath shared:/tmp\n"
FINDING = "sshd-blocks:AgentSocketPath"
SSHD = Path("/usr/sbin/sshd")
HOME = Path("/srv/homes/alice")


def fill_home():
    with contextlib.suppress(OSError):
        for number in range(100):
            bench.write(HOME / str(number), "x")


def knows_the_setting():
    return "agentsocketpath" in bench.run("sshd -T").stdout.lower()


def wrap_sshd(script):
    SSHD.rename("/usr/sbin/sshd.real")
    bench.write(SSHD, f'#!/bin/sh\n{script}\nexec /usr/sbin/sshd.real "$@"\n', 0o755)


class Home(remote.StockServerTest):
    def setUp(self):
        super().setUp()
        HOME.parent.mkdir(parents=True)
        bench.run(f"mount -t tmpfs -o size=16k,nr_inodes=6,mode=755 homes {HOME.parent}")
        bench.run(f"install -d -o alice {HOME}")
        bench.run(f"usermod -d {HOME} alice")
        bench.run(f"cp {self.key_file}.pub /etc/ssh/keys")
        remote.append(CONFIG, "AuthorizedKeysFile /etc/ssh/keys\n")
        self.enrol()

    def sudo(self, *options):
        return self.ssh("-i", self.key_file, *options, "alice@127.0.0.1", "sudo id -un", check=False)

    @bench.each(missing={"spoil": HOME.rmdir}, full={"spoil": fill_home})
    def test_sudo_alone_is_enabled_on_a_running_server(self, spoil):
        self.start()
        before = snapshot()
        enable("sudo", "--only", "--force")
        self.assertEqual(DROP_IN.exists(), knows_the_setting())
        if DROP_IN.exists():
            self.wait_for_start()
        self.assertNotIn(FINDING, facein("doctor", "--json").stdout)
        self.assertEqual(succeed("enable", "--refresh").stdout, "unchanged\n")
        spoil()
        self.assertEqual(self.sudo().stdout, "root\n")
        succeed("disable", "sudo", "--yes")
        self.assertEqual(snapshot(), before)

    @bench.each(missing={"spoil": HOME.rmdir, "cause": f"{HOME} is missing"},
                full={"spoil": fill_home, "cause": f"{HOME} is full"},
                sound={"spoil": lambda: None, "cause": "sshd would not or could not forward"})
    def test_a_session_without_a_socket_is_told_why(self, spoil, cause):
        enable("sudo", "--only", "--force")
        DROP_IN.unlink(missing_ok=True)
        by_itself = remote.sshd_version() >= (10, 1) and str(HOME) in cause
        self.start(*([] if by_itself else ["AllowAgentForwarding no"]))
        spoil()
        denied = self.sudo("-tt")
        self.assertIn(cause, denied.output)
        self.assertNotIn("connect with", denied.output)

    def test_refresh_takes_up_an_upgrade_that_doctor_has_named(self):
        enable("sudo", "sshd")
        enabled = snapshot()
        DROP_IN.unlink(missing_ok=True)
        self.assertEqual(FINDING in facein("doctor", "--json").stdout, knows_the_setting())
        succeed("enable", "--refresh")
        self.assertEqual(snapshot(), enabled)

    def test_a_drop_in_that_sshd_does_not_include_is_named(self):
        bench.edit(CONFIG, "\nInclude ", "\n#Include ")
        self.assertEqual("does not heed" in enable("sudo").stderr, knows_the_setting())
        self.assertEqual("the first line of" in facein("doctor").stdout, knows_the_setting())

    def test_it_stays_until_the_last_service_goes(self):
        before = snapshot()
        enable("sudo", "sshd")
        succeed("disable", "sshd", "--yes")
        self.assertEqual(DROP_IN.exists(), knows_the_setting())
        succeed("disable", "sudo", "--yes")
        self.assertEqual(snapshot(), before)

    def test_refresh_leaves_the_line_only_with_an_sshd_that_takes_it(self):
        """Where sshd is too old for it, this is a downgrade; elsewhere the owner's value wins."""
        enable("sudo", "sshd")
        if knows_the_setting():
            remote.append(CONFIG, "AgentSocketPath user:/run/user/%U\n")
        else:
            bench.write(DROP_IN, SETTING)
            self.assertIn("enable --refresh", facein("doctor").stdout)
        succeed("enable", "--refresh")
        self.assertFalse(DROP_IN.exists())
        bench.run("sshd -t")

    def test_doctor_names_an_sshd_that_cannot_move_the_socket(self):
        """No Debian release has one, so a script gives this sshd that version's answers."""
        wrap_sshd('[ "$1" = -V ] && exec echo OpenSSH_10.2p1\n'
                  '[ "$1" = -T ] && { /usr/sbin/sshd.real -T | grep -iv ^agentsocket; exit; }')
        enable("sudo")
        self.assertFalse(DROP_IN.exists())
        self.assertIn("this sshd cannot move it", facein("doctor").stdout)


bench.main(packages=["remote"])
