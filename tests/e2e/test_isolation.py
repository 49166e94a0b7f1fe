"""What the shipped binaries are made of, and how the prover and its workers are confined."""

import ctypes
import os
import re
import signal
import time
from pathlib import Path

import bench
import stand_in
from bench.local import (PIN_PROMPT, PROVER, LocalTest, enroll, is_locked, login, memory_of,
                         provers, sudo, use)

PTRACE_ATTACH = 16


def module():
    return next(Path("/usr/lib").glob("*/security/pam_facein.so"))


def readelf(path, *options):
    return bench.run(["readelf", "--wide", *options, path]).stdout


def status_of(pid):
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return {name: value.split() for name, _, value in (line.partition(":") for line in lines)}


def descriptors_of(pid):
    return sorted(re.sub(r":.*", "", os.readlink(fd)) for fd in Path(f"/proc/{pid}/fd").iterdir())


class Binaries(bench.Test):
    def test_the_module(self):
        path = module()
        symbols = [line.split() for line in readelf(path, "--dyn-syms").splitlines()[4:]]
        self.assertEqual(sorted(symbol[7] for symbol in symbols if symbol[6] != "UND"),
                         ["pam_sm_authenticate", "pam_sm_setcred"])
        imports = {symbol[7].split("@")[0] for symbol in symbols}
        self.assertIn("pam_get_user", imports)
        forbidden = {"system", "popen", "exit", "signal", "alarm", "setenv",
                     "openlog", "dlopen", "setlocale", "pthread_create"}
        self.assertEqual(imports & forbidden, set())
        needed = set(re.findall(r"NEEDED.*\[lib(\w+)\.so", readelf(path, "--dynamic")))
        self.assertLessEqual({"pam", "sodium", "crypto", "c"}, needed)
        self.assertNotRegex(bench.run(["ldd", path]).stdout, "fido2|cbor|udev")

    def test_the_module_has_no_writable_variable(self):
        path = module()
        writable = re.findall(r"\[ *(\d+)\] \.t?(?:data|bss) ", readelf(path, "--sections"))
        symbols = [line.split() for line in readelf(path, "--syms").splitlines()]
        found = {s[7] for s in symbols if s[3:4] in (["OBJECT"], ["TLS"]) and s[6] in writable}
        # These three come with the compiler's start-up code.
        self.assertIn("__dso_handle", found)
        self.assertEqual(found - {"__dso_handle", "__TMC_END__", "completed.0"}, set())

    def test_hardening(self):
        for path in (module(), PROVER, Path("/usr/bin/facein")):
            text = readelf(path, "--file-header", "--segments", "--dynamic", "--dyn-syms")
            for sign in (r"Type: +DYN", "GNU_RELRO", "BIND_NOW", r"GNU_STACK.* RW ",
                         "__stack_chk_fail", r"__\w+printf_chk"):
                self.assertTrue(re.search(sign, text), f"{path} lacks {sign}")
            self.assertNotRegex(text, "RPATH|RUNPATH|TEXTREL| RWE ")
            self.assertEqual(path.stat().st_mode & 0o6022, 0)


class Prover(LocalTest):
    def start_blinking_sudo(self):
        key = enroll().set(touch="never")
        use("verify=touch timeout=600")
        caller = sudo(env={"FIDO_DEBUG": "1"})
        key.wait_until_blinking()
        return key, caller

    def test_it_inherits_nothing_from_sudo(self):
        self.start_blinking_sudo()
        broker, _ = provers()
        self.assertEqual(Path(f"/proc/{broker}/environ").read_bytes(), b"")
        self.assertEqual(Path(f"/proc/{broker}/cmdline").read_text(), f"{PROVER}\0")
        self.assertEqual(int(status_of(broker)["SigBlk"][0], 16), 0)
        self.assertEqual(descriptors_of(broker),
                         ["/dev/hidraw0", *["/dev/null"] * 3, *["socket"] * 2])

    @bench.each(
        setuid={"options": {"caller": "alice", "setuid": True}, "uid": "65534"},
        root={"options": {}, "uid": "65534"},
        locker={"options": {"caller": "alice"}, "uid": "1000"},
    )
    def test_each_worker_is_confined_with_its_own_key(self, options, uid):
        keys = [enroll("blue"), enroll("red")]
        for key in keys:
            key.set(touch="never").grant("alice")
        use("verify=touch", "login")
        bench.start_authentication("login", **options)
        for key in keys:
            key.wait_until_blinking()
        _, *workers = provers()
        self.assertEqual(sorted(map(descriptors_of, workers)),
                         [[str(key.node), *["/dev/null"] * 3, "socket"] for key in keys])
        for worker in workers:
            status = status_of(worker)
            self.assertEqual(status["Uid"] + status["Gid"], [uid] * 8)
            self.assertEqual(status["NoNewPrivs"], ["1"])
            self.assertEqual(int(status["CapPrm"][0], 16), 0)
            # The throw-away root has a filter of its own.
            self.assertEqual(int(status["Seccomp_filters"][0]),
                             int(status_of("self")["Seccomp_filters"][0]) + 1)
            self.assertEqual(os.stat(f"/proc/{worker}/mem").st_uid, 0, "it is dumpable")
            if uid == "65534":
                self.assertEqual(status["Groups"], [])

    @bench.each(caller={"victim": None}, broker={"victim": 0})
    def test_nothing_outlives_a_kill(self, victim):
        key, caller = self.start_blinking_sudo()
        os.kill(caller.pid if victim is None else provers()[victim], signal.SIGKILL)
        self.assertNotEqual(caller.wait().status, 0)
        self.assert_at_rest(key)
        self.assertTrue(key.events("blink", state="cancelled"))

    def test_it_goes_when_its_caller_dies_at_the_prompt(self):
        key = enroll()
        use()
        caller = sudo()
        caller.expect(PIN_PROMPT)
        self.assertEqual(len(provers()), 2)
        caller.kill().wait()
        self.assert_at_rest(key)

    def test_a_worker_that_is_slow_to_run_still_stops_the_blinking(self):
        touched = enroll("red").set(touch="manual")
        key, caller = self.start_blinking_sudo()
        touched.wait_until_blinking()
        (worker,) = (pid for pid in provers()[1:] if str(key.node) in descriptors_of(pid))
        os.kill(worker, signal.SIGSTOP)
        touched.touch()
        time.sleep(0.3)  # as long as a busy machine may keep it from running
        os.kill(worker, signal.SIGCONT)
        self.assert_admitted(caller, "red")
        self.assert_at_rest(key)

    def test_a_stuck_worker_does_not_outlive_another_keys_login(self):
        touched = enroll("red").set(touch="manual")
        key, caller = self.start_blinking_sudo()
        touched.wait_until_blinking()
        (worker,) = (pid for pid in provers()[1:] if str(key.node) in descriptors_of(pid))
        # A plain stop would end by itself, since the kernel hangs up on a stopped orphan.
        self.assertEqual(ctypes.CDLL(None).ptrace(PTRACE_ATTACH, worker, 0, 0), 0)
        touched.touch()
        self.assert_admitted(caller, "red")
        self.assertFalse(is_locked(key))
        bench.wait_until(lambda: not provers(), "the worker's end")

    def test_a_stuck_prover_is_given_up_and_killed(self):
        key = enroll()
        use("verify=touch timeout=1")
        stand_in.install("import signal; signal.pause()")
        self.assert_denied(sudo(), "late")
        self.assert_at_rest(key)

    def test_a_key_that_has_not_shown_itself_shares_no_memory_with_the_pin(self):
        pin = "a PIN found nowhere else"
        key = enroll(pin=pin)
        use()
        caller = sudo()
        caller.expect(PIN_PROMPT)
        key.unplug()
        stranger = bench.plug(hang="assertion")
        caller.send_line(pin)
        stranger.wait_for("fault")
        broker, worker = provers()
        os.kill(broker, signal.SIGSTOP)
        memory = memory_of(worker)
        self.assertIn(b"pam://facein", memory)
        self.assertFalse(pin.encode() in memory)

    @bench.each(es256={"suite": "es256"}, high_s={"suite": "es256", "high_s": True},
                eddsa={"suite": "eddsa"})
    def test_the_secret_half_never_reaches_the_module(self, suite, **switches):
        key = enroll(suite=suite, **switches)
        stand_in.install("call.record()")
        self.assertEqual(login().code, "PAM_SUCCESS")
        packets = stand_in.recorded()
        proof = stand_in.spec.from_line("FACEIN-P:", packets[-1][7:].decode())
        received = b"".join(packets) + proof
        self.assertIn(bytes.fromhex(key.wait_for("signature", purpose="assertion").r), received)
        curve = stand_in.spec.SUITES[suite]
        for signature in key.events("signature"):
            s = curve.integer(bytes.fromhex(signature.s))
            for secret in (s, curve.q - s):
                for order in ("big", "little"):
                    self.assertNotIn(secret.to_bytes(32, order)[8:16], received)

    def test_it_refuses_to_be_run_by_hand(self):
        done = bench.run([PROVER], check=False)
        self.assertEqual(done.status, 2)
        self.assertIn("not by hand", done.stderr)


bench.main()
