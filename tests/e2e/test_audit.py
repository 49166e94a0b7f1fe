# labels: sudo-rs
"""The audit line says what ran, where and as whom."""

import codecs
import shlex

import bench
from bench.local import LocalTest, audits, enroll, sudo, use


def words(field):
    return shlex.split(codecs.decode(field, "unicode_escape"))


class Audit(LocalTest):
    def setUp(self):
        enroll()
        use("verify=touch")

    def logged(self, *arguments):
        sudo(*arguments).wait()
        self.assertEqual(audits()[-1]["result"], "success")
        return audits()[-1]

    def test_the_command(self):
        line = self.logged("true")
        self.assertEqual(list(line), "level result reason user service route key id flags rhost "
                                     "action tty target cwd command".split())
        self.assertRegex(line["tty"], r"^/dev/pts/\d+$")
        self.assertEqual([line[name] for name in ("action", "target", "cwd", "command")],
                         ["-k true", "root", "/home/alice", "sudo -k true"])

        for awkward in (["a b"], ["a", "b"], ["'a", "b'"], ["", "x\\", '"', "\n", "target=bob"],
                        ["a\tb"]):
            line = self.logged("true", *awkward)
            self.assertEqual(words(line["command"]), ["sudo", "-k", "true", *awkward])
            self.assertEqual(line["target"], "root")

        line = self.logged("true", "x" * 600, "end")
        self.assertTrue(line["action"].endswith("x[...]"), line)
        self.assertEqual(line["command"], f"sudo -k true {'x' * 600} end")
        for padding in ("x" * 3040, "x" * 100_000, "\t" * 1000, "'" * 2500):
            line = self.logged("true", padding, "x" * 20)
            self.assertTrue(line["command"].endswith("[...]"), line)
            self.assertEqual(line["target"], "root")
        line = self.logged("-p", "x" * 7000, "-u", "bob", "true")
        self.assertEqual(line["target"], "")

    def test_the_target_is_whom_the_command_ran_as(self):
        for options in ("-u bob", "-Hubob", "--user=bob", "--user bob", "-p -ubob", "-g bob",
                        "--prompt -ubob", "A=1 -u bob", "-u bob --", "--"):
            ran = sudo(*options.split(), "sh", "-c", "id -un", "-u", "nobody").wait()
            self.assertEqual((audits()[-1]["target"], ran.status), (ran.stdout.strip(), 0), ran)
        use("verify=touch", "su")
        bench.run("su alice -c true", user="bob")
        self.assertEqual([audits()[-1][name] for name in ("tty", "target", "command")],
                         ["", "alice", "su alice -c true"])

    def test_a_line_that_sudo_and_sudo_rs_read_differently_names_no_wrong_target(self):
        for name in ("a=b", "bob"):
            bench.write(f"/usr/bin/{name}", "#!/bin/sh\nid -un\n", 0o755)
        ran_at_all = 0
        for options in ("../../usr/bin/a=b -u bob", "-p -- a=b -u bob", "-u bob =b -u root",
                        "-u bob -u root", "-Eu bob", "-E -u bob", "--preserve-env -u bob",
                        "-u=bob", "-g bob a.b=c -u root", "-h -ubob"):
            bench.clear_syslog()
            ran = sudo(*options.split(), "id", "-un").wait()
            if ran.status == 0 and audits():
                ran_at_all += 1
                with self.subTest(options):
                    self.assertIn(audits()[-1]["target"], (ran.stdout.strip(), ""), ran)
        self.assertGreater(ran_at_all, 1)

    @bench.only_under("sudo")
    def test_sudoedit_is_named_in_the_cue_too(self):
        done = bench.run("sudoedit /etc/motd", user="alice", tty=True, env={"EDITOR": "true"})
        self.assertIn('to approve sudo "sudoedit /etc/motd"', done.terminal)
        self.assertEqual([audits()[-1][name] for name in ("action", "command")],
                         ["sudoedit /etc/motd"] * 2)


bench.main()
