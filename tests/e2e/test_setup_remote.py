"""facein setup on a server, with the key in the laptop at the other end of ssh."""

from pathlib import Path

import bench
import remote


class OverSsh(remote.SudoTest):
    def test_sudo_is_tested_through_the_agent_and_console_services_are_left_out(self):
        sudo = Path("/etc/pam.d/sudo")
        stock = sudo.read_text()
        self.connect()
        bench.pam_stack("sshd", "auth sufficient pam_permit.so", "@include common-auth")
        sudo.write_text(stock)
        bench.write("/etc/security/facein.conf", self.server.own_keys)

        ssh = self.shell().send_line("sudo facein setup")
        ssh.answer("password for alice", bench.PASSWORDS["alice"])
        ssh.answer("Use the key for sudo.*] $", "").answer("With the PIN.*] $", "")
        ssh.answer("Use the key for sshd.*] $", "")
        ssh.answer("Go ahead.*] $", "").answer("PIN of key.*: $", bench.PIN)
        ssh.expect("To undo: sudo facein disable sudo\\s")
        self.assertNotIn("Use the key for login", ssh.output)
        ssh.expect("server> ")
        ssh.send_line("sudo id").answer("PIN of key.*: $", bench.PIN).expect("uid=0")
        self.assertEqual(remote.results("sudo")[-1], ("success", "verified", "agent"))


bench.main(packages=["remote"])
