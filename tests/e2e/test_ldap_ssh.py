"""From a laptop's key, through the directory, to SSH login and sudo on a server."""

from pathlib import Path

import bench
import remote
from bench import directory
from bench.directory import PEOPLE, certificate, configure


class OverSsh(remote.Test):
    def setUp(self):
        super().setUp()
        bench.add_user(directory.ACCOUNT, system=True)
        certificate("authority")
        certificate("server", "authority")
        self.directory = directory.Server(1)
        bench.write("/etc/security/facein.conf",
                    f"registry_command={directory.COMMAND}\nregistry_timeout=25\n")

    def test_an_exported_key_loads_and_admits(self):
        # An ordinary entry, which takes no credential until it has FaceIn's class.
        self.directory.change(f"dn: {directory.person('alice')}\nchangetype: modify\n"
                              "delete: objectClass\nobjectClass: extensibleObject\n")
        self.enrol(label="clé bleue")
        ldif = bench.run(f"facein export alice --format ldif --base {PEOPLE}").stdout
        Path("/etc/facein/users/alice").unlink()
        self.directory.change(ldif, who="carol")
        configure(self.directory)
        remote.Server("one").start().guard_sudo()
        self.assertEqual(self.ssh("one", "sudo", "id", "-u").stdout, "0\n")
        self.assertEqual(remote.results("sshd"), [("success", "verified", "ssh")])
        self.assertEqual(remote.results("sudo"), [("success", "verified", "agent")])

        self.directory.kill()
        self.assertNotEqual(self.ssh("one", "true", check=False).status, 0)
        self.assertEqual(remote.results("sshd")[1][:2], ("failure", "registry-down"))

    def test_an_ssh_public_key_serves_sudo_through_the_stock_agent(self):
        bench.plug(owner="carol")
        carol = {"user": "carol",
                 "env": {**bench.askpass(), "SSH_AUTH_SOCK": remote.HOME / "agent"}}
        public = remote.keygen(remote.HOME / "sk", "ed25519-sk", **carol)
        bench.spawn(["ssh-agent", "-D", "-a", remote.HOME / "agent"], tty=False, **carol)
        bench.wait_until((remote.HOME / "agent").exists)
        bench.run("ssh-add sk", **carol)
        self.directory.publish("alice", public, attribute="sshPublicKey")
        remote.Server("one").start().guard_sudo("routes=ssh-agent verify=touch")
        bench.pam_stack("sshd", "auth required pam_permit.so")
        for rp_id, output in ((None, ""), ("ssh:", "0\n")):
            configure(self.directory, ssh_key_rp=rp_id)
            sudo = bench.run("ssh -A one sudo id -u", check=False, **carol)
            self.assertEqual(sudo.stdout, output)


bench.main(packages=["ldap", "remote"])
