"""Two replicating directory servers, and the hosts that rely on them."""

from pathlib import Path

import bench
from bench import directory
from bench.directory import Server, configure, host


class Fleet(directory.DirectoryTest):
    def setUp(self):
        super().setUp()
        self.replica = Server(2, provider=self.server)
        self.await_replication(present=True)

    def await_replication(self, present):
        bench.wait_until(lambda: (self.line in self.replica.holds("alice")) == present)

    def sudo_admits(self):
        sudo = bench.run("sudo -k id -u", user="alice", tty=True, check=False)
        return sudo.status == 0 and sudo.output.endswith("0\n")

    def test_a_key_published_once_admits_on_two_hosts_until_it_is_removed(self):
        bench.pam_stack("sudo", "auth required pam_facein.so")
        hosts = {"north": self.server, "south": self.replica}
        for name, server in hosts.items():
            with host(name):
                configure(server, cache_max_age="7d")
                self.assertTrue(self.sudo_admits())
                self.assertEqual(list(Path("/etc/facein/users").iterdir()), [])
        self.server.publish("alice")
        self.await_replication(present=False)
        for name in hosts:
            with host(name):
                self.assertFalse(self.sudo_admits())
                self.assert_unenrolled()

    @bench.each(first={"order": 1}, second={"order": -1})
    def test_either_server_can_be_killed(self, order):
        dead, alive = (self.server, self.replica)[::order]
        configure(dead, alive)
        dead.kill()
        self.assert_admitted()
        self.assertTrue(bench.syslog(f"{dead.uri}: cannot connect"))
        alive.kill()
        self.assert_down("cannot connect")

    @bench.each(ldaps={"uri": "uri"}, starttls={"uri": "plain_uri"})
    def test_a_frozen_server_gets_only_its_share_of_the_time(self, uri):
        # It never thaws, and the module gives up after 25 s, so being admitted bounds the delay.
        configure(getattr(self.server, uri), *[getattr(self.replica, uri)] * 7, timeout=16)
        self.server.freeze()
        self.assert_admitted()
        self.assertTrue(bench.syslog("no answer in time"))

    def test_with_both_frozen_only_a_local_key_admits(self):
        configure(self.server, self.replica, timeout=1)
        self.server.freeze()
        self.replica.freeze()
        self.assert_down("no answer in time")
        bench.write("/etc/facein/users/alice", self.line)
        self.assert_admitted()


bench.main(packages=["ldap"])
