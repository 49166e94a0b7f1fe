"""What facein export writes, given to the real slapd and sshd."""

import bench
import remote
from bench import directory
from importing import REGISTRY


class Directory(directory.DirectoryTest):
    def test_ldif_publishes_a_users_keys_and_can_be_applied_again(self):
        bench.write(REGISTRY / "bob", self.line.replace("label=key", "label=cl\u00e9"))
        ldif = bench.run(f"facein export --format ldif --base {directory.PEOPLE}").stdout
        (REGISTRY / "bob").unlink()
        self.server.change(ldif)
        self.assertIn("label=cl\u00e9", directory.ask("bob").stdout)
        self.assert_admitted(user="bob")
        self.server.publish("bob")
        bench.run(["ldapmodify", "-c", "-x", "-H", self.server.plain_uri, "-w", directory.PASSWORD,
                   "-D", f"cn=root,{directory.SUFFIX}"], input=ldif, check=False)
        self.assert_admitted(user="bob")


class NativeLogin(remote.Test):
    def test_sshd_admits_from_the_registry_until_the_key_is_revoked(self):
        bench.add_user("keyreader", system=True)
        bench.plug(owner="carol")
        public = remote.keygen(remote.HOME / ".ssh/id_ecdsa_sk", "ecdsa-sk", user="carol",
                               env=bench.askpass())
        bench.run("facein add alice", input=f'expiry-time="20990101" {public}')
        remote.Server(
            "server", "AuthenticationMethods publickey", "AuthorizedKeysCommandUser keyreader",
            "AuthorizedKeysCommand /usr/bin/facein export --format authorized_keys -- %u").start()
        self.assertEqual(bench.run("ssh server id -un", user="carol").stdout, "alice\n")
        self.assertIn("denied", bench.run("ssh bob@server id", user="carol", check=False).stderr)
        bench.run("facein revoke alice --all")
        self.assertIn("denied", bench.run("ssh server id", user="carol", check=False).stderr)


bench.main(packages=["ldap", "remote"])
