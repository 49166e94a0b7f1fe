"""Input past each stated limit is refused, for its size, with 256 MiB of address space.

Each limit is tried just past it, and far past it: with a sparse file of 1 GiB, an endless stream
or the longest argument that the kernel passes. The slowest refusal's time is printed, not judged.
The directory client's limits on what a server sends are in ../e2e/test_ldap_values.py.
"""

import base64
import os
import re
import time
from pathlib import Path

from support import bench, lines
from bench import local

KIB, MIB, GIB = 2**10, 2**20, 2**30
FAR = 100000
CAP = ["prlimit", f"--as={256 * MIB}:"]


def grow(path, size, comments=5 * MIB):
    """Pads a file with so many bytes of comments, and past them with a hole."""
    path = Path(path)
    text = path.read_bytes() if path.exists() else b""
    bench.write(path, (text + b"# padding\n" * (min(size, comments) // 10 + 1))[:size])
    os.truncate(path, size)
    return path


class Limits(bench.Test):
    time_limit = 600

    def setUp(self):
        self.line, = lines("alice")
        bench.write(local.REGISTRY, self.line)
        self.slowest = (0, 0, "")

    def tearDown(self):
        if self.slowest[0]:
            print("slowest refusal: {:.3f} s, {:.3f} s of it computing: {}".format(*self.slowest))

    def refuses(self, command, saying, **options):
        """The cause must be in the output or in the log."""
        bench.clear_syslog()
        start, computed = time.monotonic(), sum(os.times()[2:4])
        done = bench.run([*CAP, *command], check=False, timeout=200, **options)
        self.slowest = max(self.slowest, (time.monotonic() - start, sum(os.times()[2:4]) - computed,
                                          " ".join(map(str, command))[:60]))
        self.assertIn(done.status, (1, 2), str(done)[-1000:])
        self.assertRegex("\n".join([done.output, *bench.syslog()]), saying)

    def login_refuses(self, saying, settings="", user="alice", answer=""):
        bench.pam_stack("demo", f"auth required pam_facein.so unenrolled=ignore {settings}",
                        "auth required pam_permit.so")
        self.refuses(["pamdrive", "--tty=ssh", f"--answer={answer}", "demo", user], saying)

    @bench.each(registry={"path": local.REGISTRY, "limit": 256 * KIB},
                revoked={"path": "/etc/facein/revoked", "limit": 64 * MIB},
                configuration={"path": local.CONF, "limit": 64 * KIB})
    def test_files_of_the_module(self, path, limit):
        saying = f"limit of {limit // KIB} KiB" if limit < MIB else f"limit of {limit // MIB} MiB"
        for size in (limit + 1, GIB):
            # The revoked list is judged as it is read, and a hole is a damaged line.
            grow(path, size, comments=2 * limit)
            self.login_refuses(saying, "routes=paste")
            self.refuses(["facein", "list", "alice"], saying)

    def test_host_key_file(self):
        for size in (64 * KIB + 1, GIB):
            self.login_refuses("limit of 64 KiB", f"host_keys={grow('/etc/host.pub', size)}")

    def test_usage_file(self):
        bench.pam_stack("load", "auth required pam_facein.so routes=paste verify=touch")
        bench.run("login_load 1 alice")
        usage, = local.STATE.glob("[!.]*")
        for size in (KIB + 1, GIB):
            grow(usage, size)
            bench.clear_syslog()
            # State that cannot be read locks nobody out.
            self.assertIn("admitted", bench.run([*CAP, "login_load", 1, "alice"]).stdout)
            self.assertTrue(bench.syslog("limit of 1 KiB"))

    def test_registry_command_output(self):
        bench.add_user("facein-registry", system=True)
        local.REGISTRY.unlink()
        for script in (f"head -c {256 * KIB + 1} /dev/zero", "yes", "yes >&2"):
            program = bench.write("/usr/libexec/keys", f"#!/bin/sh\nexec {script}\n", mode=0o755)
            self.login_refuses("limit of 256 KiB", f"routes=paste registry_command={program}")

    def test_settings(self):
        for setting in ("timeout=601", "wait=601", "registry_timeout=601", "timeout=" + "9" * 900,
                        *(f"{name}=/{'x' * 511}" for name in
                          ("registry", "registry_command", "host_keys", "conf"))):
            self.login_refuses("reason=bad-setting", setting)

    def test_names_and_answers(self):
        for length in (129, FAR):
            self.login_refuses("reason=unknown-user", "routes=local", user="a" * length)
            self.refuses(["facein", "add", "a" * length], "128|no user|no account", input=self.line)
        for length in (511, FAR):
            self.login_refuses("reason=malformed", "routes=paste",
                               answer="FACEIN-P:AQ".ljust(length, "A"))
            self.refuses(["facein", "prove", "FACEIN-C:AQ".ljust(length, "A")], "whole line")

    def test_pin(self):
        key = local.enroll()
        local.use()
        for length in (64, FAR):
            self.refuses(["pamdrive", f"--answer={bench.PIN.ljust(length, '0')}", "sudo", "alice"],
                         "result=failure")
        self.assertEqual(key.events("pin"), [])

    def test_fields_of_a_credential(self):
        def handle(size):
            return base64.b64encode(bytes(size)).decode()

        for name, values, saying in (("label", ("x" * 65, "x" * FAR), "64|too long"),
                                     ("rp", ("x" * 256, "x" * FAR), "255|too long"),
                                     ("handle", (handle(1024), handle(FAR)), "1023|too long")):
            for value in values:
                self.refuses(["facein", "add", "bob"], saying,
                             input=re.sub(rf" {name}=\S+", f" {name}={value}", self.line))
        for date in ("1969-12-31", "10000-01-01"):
            self.refuses(["facein", "enroll", "bob", "--expires", date], "YYYY|date")
        self.refuses(["facein", "enroll", "bob", "--label", "x" * 65], "64")
        self.assertFalse((local.USERS / "bob").exists())

    def test_credentials_of_one_user(self):
        many = lines(*(f"key{n}" for n in range(2000)))
        bench.run("facein add bob", input="".join(many[:64]))
        for count in (65, 2000):
            self.refuses(["facein", "add", "bob"], "64", input="".join(many[64:count]))
        self.assertEqual((local.USERS / "bob").read_text().count("facein1 "), 64)

    def test_sources_of_import(self):
        for size in (256 * MIB + 1, GIB):
            self.refuses(["facein", "import", grow("/root/all", size), "--yes"], "256 MiB")
        long_line = bench.write("/root/line", "alice:" + "A" * 256 * KIB + "\n")
        self.refuses(["facein", "import", long_line, "--yes"], "256 KiB")
        own = grow("/home/bob/keys", MIB + 1)
        bench.run(["chown", "bob", own])
        self.refuses(["facein", "import", own, "--user", "bob", "--yes"], "1 MiB")
        for endless in ("yes '# comment'", "cat /dev/zero"):
            self.refuses(["sh", "-c", f"{endless} | facein add bob"], "limit|longer than|larger")
        for size in (256 * KIB + 1, GIB):
            grow("/root/fleet/alice", size)
            self.refuses(["facein", "sync", "/root/fleet"], "[KM]iB")
        self.assertEqual(local.REGISTRY.read_text(), self.line)

    def test_keys_file_of_a_client(self):
        bench.pam_stack("demo", "auth required pam_facein.so routes=paste")
        challenge = re.search(r"FACEIN-C:\S+", bench.authenticate("demo", answers=[""]).text)[0]
        for size in (256 * KIB + 1, GIB):
            grow("/home/bob/.config/facein/keys", size)
            self.refuses(["facein", "prove", challenge], "limit of 256 KiB", user="bob")

    def test_configuration_of_the_directory_client(self):
        bench.add_user("facein-registry", system=True)
        lookup, path = ["/usr/libexec/facein/facein-ldap", "alice"], "/etc/facein/ldap.conf"
        for size in (64 * KIB + 1, GIB):
            grow(path, size)
            self.refuses(lookup, "limit of 64 KiB")
        for text, saying in ((f"base = dc={'x' * 509}\n", "under 512 bytes"),
                             ("uri = ldaps://127.0.0.1\n" * 9, "8 servers at most")):
            bench.write(path, text)
            self.refuses(lookup, saying)

    def test_accepted_risks(self):
        for size in (256 * KIB + 1, GIB):
            grow("/etc/facein/accepted", size)
            self.refuses(["facein", "doctor"], "limit of 256 KiB")

    def test_pam_stacks(self):
        enable, stack = ["facein", "enable", "login", "--unattended"], Path("/etc/pam.d/login")
        for size in (256 * KIB + 1, GIB):
            grow(stack, size)
            self.refuses(enable, "limit of 256 KiB")
        bench.write("/etc/pam.d/empty", "")
        for text, saying in (("auth optional pam_permit.so\n" * 201, "200"),
                             (f"auth required pam_unix.so {'x' * 960}\n", "960"),
                             ("@include empty\n" * 33, "32"), ("@include login\n", "12")):
            stack.write_text(text)
            self.refuses(enable, saying)
            self.assertEqual(stack.read_text(), text)


bench.main()
