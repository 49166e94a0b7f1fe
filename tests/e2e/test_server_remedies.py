"""What enable and doctor advise on a server can be followed from a laptop."""

import bench
import remote


class Remedies(remote.StockServerTest):
    def test_over_ssh_they_need_no_key_in_the_server(self):
        bench.write("/etc/sudoers.d/free", "alice ALL=(ALL) NOPASSWD: ALL\n", mode=0o440)
        bench.run("usermod -p * root")
        bench.run("gpasswd -d bob sudo")
        bench.run("usermod -p * bob")
        bench.run("usermod -p * carol")
        self.start()

        def on_server(line, **options):
            return bench.run(["ssh", "-i", self.key_file, "alice@127.0.0.1", line], user="carol",
                             check=False, **options)

        for command in ("status", "list alice"):
            self.assertIn("'sudo facein add alice'", on_server(f"facein {command}").output)
        at_console = bench.run("facein doctor", check=False).stdout
        self.assertIn("enroll alice' with the key in this machine; or run", at_console)
        for _ in range(2):
            for command, user in (("enable sshd --only --yes --way-back console", "USER"),
                                  ("doctor", "alice")):
                said = on_server(f"sudo facein {command}").output
                self.assertNotIn("facein enroll", said)
                self.assertRegex(said, f"'facein keygen' .* 'sudo facein add {user}' .*copy-id")
            key = bench.plug(owner="carol")
            line = bench.run("facein keygen", user="carol", env=bench.askpass()).stdout
            key.unplug()
            self.assertEqual(on_server("sudo facein add alice", input=line).status, 0)
        done = on_server("sudo facein enable sshd --only --yes --way-back console")
        self.assertEqual(done.status, 0, done)


bench.main(packages=["remote"])
