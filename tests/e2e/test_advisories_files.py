# labels: sanitize
"""Published faults of other modules, in how they treat files, names and their host process."""

import json
import os
import shutil
from pathlib import Path

import bench
from bench.local import (CONF, PIN_PROMPT, PROVER, REGISTRY, STATE, USERS, WRONG_PIN, LocalTest,
                         audits, enroll, facein, login, memory_of, provers, sudo, use)
from root import linux

UNAVAILABLE = "PAM_AUTHINFO_UNAVAIL"
REVOKED = USERS.parent / "revoked"
ASIDE = Path("/etc/aside")


def replacing(paths, make):
    """Yields each path while `make` has put something else there."""
    for path in paths:
        existed = path.exists()
        if existed:
            shutil.move(path, ASIDE)
        make(path)
        yield path
        path.unlink(missing_ok=True)
        if existed:
            shutil.move(ASIDE, path)


class Advisories(LocalTest):
    def setUp(self):
        self.key = enroll()

    def state_file(self):
        self.assertEqual(login().code, "PAM_SUCCESS")
        return next(STATE.glob("[0-9a-f]*"))

    def test_cve_2019_12209_and_cve_2024_47191_symlinks(self):
        secret = bench.write("/etc/secret", "top-secret\n", mode=0o640)
        state, said = self.state_file(), []

        def link(path):
            path.symlink_to(secret)

        for _ in replacing([REGISTRY, USERS, USERS.parent], lambda path: path.symlink_to(ASIDE)):
            self.assert_outcome(login(), UNAVAILABLE, "file-unsafe")
        for _ in replacing([REGISTRY, REVOKED, CONF], link):
            said += [login(), facein("list")]
            self.assertEqual((said[-2].status, said[-1].status), (1, 1))
        for _ in replacing([state, STATE / ".lock", STATE / ".new"], link):
            said.append(login())
            self.assertEqual(said[-1].code, "PAM_SUCCESS")
        for _ in replacing([USERS / ".lock", USERS / ".new"], link):
            said.append(facein("enroll", "bob"))
        for _ in replacing([USERS.parent / ".lock", USERS.parent / ".new"], link):
            said.append(facein("revoke", "alice", "--all"))
        self.assertEqual(secret.read_text(), "top-secret\n")
        self.assertEqual(secret.stat().st_mode & 0o777, 0o640)
        self.assertNotIn("top-secret", str([process.output for process in said] + bench.syslog()))

    def test_cve_2024_22365_fifos(self):
        state = self.state_file()
        named = Path("/etc/named")
        for _ in replacing([REGISTRY, USERS, REVOKED, CONF], os.mkfifo):
            self.assertRegex(login().text, "is not a (regular file|directory)")
            self.assertEqual(audits()[-1]["result"], "failure")
        for _ in replacing([named], os.mkfifo):
            self.assertEqual(login(f"conf={named}").code, "PAM_SERVICE_ERR")
            self.assertEqual(login(f"registry={named}").code, UNAVAILABLE)
        for _ in replacing([state, STATE / ".lock", STATE / ".new"], os.mkfifo):
            self.assertEqual(login().code, "PAM_SUCCESS")

    def test_cve_2019_12210_the_host_is_left_as_it_was(self):
        def check(reason, settings="", **options):
            attempt = login(settings, caller="alice", setuid=True, state=True, **options)
            before, after = attempt.states
            self.assertEqual((audits()[-1]["reason"], after), (reason, before))

        check("verified")
        check("pin-wrong", answers=[WRONG_PIN], service="sudo")
        check("conversation-failed", answers=[bench.FAIL])
        check("bad-setting", "nonsense")
        check("unenrolled", user="bob")
        check("unknown-user", user="eve")
        self.key.set(touch="never", touch_timeout=1)
        check("no-touch")
        self.key.unplug()
        check("no-key")
        PROVER.unlink()
        check("system-error")
        REGISTRY.chmod(0o666)
        check("file-unsafe")

    def test_cve_2020_24612_unreadable_is_not_unenrolled(self):
        bench.pam_stack("login", "auth required pam_facein.so unenrolled=ignore",
                        "auth required pam_permit.so")

        def check(reason):
            self.assert_outcome(bench.authenticate("login", caller="alice"), UNAVAILABLE, reason)

        self.assertEqual(bench.authenticate("login", "bob", caller="bob").code, "PAM_SUCCESS")
        for path in (REGISTRY, USERS):
            path.chmod(0o700)
            check("file-unreadable")
            path.chmod(0o755)
        for content in (b"\xff\xfe junk\n", bytes(512), REGISTRY.read_bytes()[:-9]):
            REGISTRY.write_bytes(content)
            check("file-damaged")
        # Nothing is mapped at address 0, so reading this gives EIO.
        linux.bind(f"/proc/{os.getpid()}/mem", REGISTRY)
        self.assert_outcome(bench.authenticate("login"), UNAVAILABLE, "file-unreadable")
        self.assertIn("Input/output error", audits()[-1]["detail"])

    @bench.release_only
    def test_cve_2026_48980_and_pam_u2f_1_0_4_environment(self):
        """The trap is a FIFO, so whoever opened it would hang."""
        trap = Path("/tmp/trap")
        os.mkfifo(trap, 0o666)
        planted = Path("/home/bob/planted")
        for name in (".config/facein/keys", "facein/keys", "etc/facein/users/bob", "bob"):
            bench.write(planted / name, REGISTRY.read_text())
        bench.write(planted / "facein-prover", "#!/bin/sh\ncat /tmp/trap\n", mode=0o755)
        environment = {
            **dict.fromkeys(("HOME", "XDG_CONFIG_HOME", "XDG_RUNTIME_DIR", "TMPDIR"), planted),
            **dict.fromkeys(("OPENSSL_CONF", "OPENSSL_MODULES", "LD_PRELOAD", "LD_AUDIT"), trap),
            "PATH": f"{planted}:/usr/bin", "LD_LIBRARY_PATH": planted, "FIDO_DEBUG": "1",
        }
        bench.write(planted / "libfido2.so.1", "not a library")
        use("verify=touch")
        self.assert_denied(sudo(user="bob", env=environment), "unenrolled")
        admitted = sudo(env=environment)
        self.assert_admitted(admitted)
        self.assertNotIn("fido_", admitted.output)

    @bench.release_only
    def test_pam_u2f_1_2_1_a_cut_line_drops_no_requirement(self):
        line = REGISTRY.read_text().rstrip()
        self.assertEqual(login("verify=touch").code, "PAM_SUCCESS")
        line = line.replace(" rp=", " verify=always rp=")
        # Were the requirement lost, the touch alone would admit.
        use("verify=touch pin=never", "login")
        for length in range(len(line) + 1):
            REGISTRY.write_text(line[:length])
            self.assertNotEqual(bench.authenticate("login").code, "PAM_SUCCESS", line[:length])
        self.assertEqual(audits()[-1]["reason"], "pin-needed")

    def test_pam_ssh_agent_auth_34_only_the_target_users_keys_count(self):
        self.key.unplug()
        enroll("bobs", user="bob")
        as_bob = {"ruser": "bob", "caller": "bob", "setuid": True, "service": "su"}
        self.assert_outcome(login(user="alice", **as_bob), UNAVAILABLE, "foreign-key")
        self.assertEqual(login(user="bob", ruser="alice", caller="alice", setuid=True).code,
                         "PAM_SUCCESS")

    @bench.release_only
    def test_cve_2026_44712_and_44713_text_stays_text(self):
        label, hostile = "$(>/tmp/ran) \"%n' `x`", "\x1b[2J\n$(>/tmp/ran) result=success %s\u202e"
        self.key.unplug()
        enroll(label).unplug().plug(product=hostile.replace("\n", ""))
        use("verify=touch")
        caller = sudo("true", hostile).wait()
        self.assertEqual((caller.status, len(audits())), (0, 1))
        self.assertIn(r"\x1b[2J\x0a$(>/tmp/ran)", caller.terminal)
        (line,) = bench.syslog("): result=")
        self.assertEqual(line.count("result="), 1)
        self.assertEqual(json.loads(facein("list", "--json").stdout)[-1]["label"], label)
        self.assertNotRegex(caller.output + line + facein().output, "[\x1b\u202e]")
        self.assertFalse(Path("/tmp/ran").exists())

    @bench.release_only
    def test_cve_2026_48984_the_pin_is_left_nowhere(self):
        # Random, because this file too may lie where the search looks.
        pin = f"free() overwrites the start; {os.urandom(12).hex()}"
        tail = pin[-24:].encode()
        self.key.set(pin=pin, touch="manual")
        use("debug")
        caller = sudo("sh", "-c", "echo admitted; read line").answer(PIN_PROMPT, pin)
        caller.expect("Touch")
        broker, worker = provers()
        self.assertTrue(tail in memory_of(worker), "the search cannot find a PIN that is there")
        self.assertFalse(tail in memory_of(broker))
        for pid in (caller.pid, broker, worker):
            for name in ("cmdline", "environ"):
                self.assertNotIn(tail, Path(f"/proc/{pid}/{name}").read_bytes())
        self.key.touch()
        caller.expect("admitted\n")
        self.assertFalse(tail in memory_of(caller.pid))
        self.assertEqual(provers(), [])
        places = ["/etc/facein", STATE, "/tmp", "/home"]
        search = bench.run(["grep", "-rlF", "-D", "skip", tail.decode(), *places], check=False)
        self.assertEqual((search.stdout, search.stderr), ("", ""))
        self.assertNotIn(tail.decode(), str(bench.syslog()))


bench.main()
