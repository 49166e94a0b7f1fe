"""Runs one login again and again, failing a different call each time, and judges each outcome."""

import os
import random
import re
import select
import subprocess
import sys
import time
from collections import Counter, namedtuple
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "e2e"))

import bench
import calls
from board import ROLES, Board

EXHAUSTIVE = os.environ.get("FACEIN_FAULTS") == "all"
SEED = os.environ.get("FACEIN_FAULTS_SEED", "1")
SAMPLE = 25  # of each kind that lies inside the libraries
HANG_SECONDS = 60
CACHE_FILLS = 40  # libcrypto keeps the buffers of its last 16 errors
PAM_SUCCESS = 0
PRELOAD = Path("/etc/ld.so.preload")

Fault = namedtuple("Fault", "kind role slot name nth failure")
Outcome = namedtuple("Outcome", "code heap descriptors has_children")


class Broke(Exception):
    """A login crashed, hung or leaked."""


class Peer:
    """A program that is spoken to in lines."""

    def __init__(self, command, env=None):
        self.child = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                      bufsize=0, env={**os.environ, **(env or {})})
        self.pending = b""

    def tell(self, line):
        self.child.stdin.write(f"{line}\n".encode())

    def hear(self):
        while b"\n" not in self.pending:
            if not select.select([self.child.stdout], [], [], HANG_SECONDS)[0]:
                raise Broke("hung")
            if not (data := self.child.stdout.read(4096)):
                raise Broke("died")
            self.pending += data
        line, self.pending = self.pending.split(b"\n", 1)
        return line.decode(errors="replace")

    def end(self):
        with self.child:
            self.child.kill()


def _processes():
    return {name for name in os.listdir("/proc") if name.isdigit()}


class Campaign:
    """`scene` is from scenes.py. With `traced` system calls fail, else imports and allocations."""

    def __init__(self, scene, traced):
        self.scene, self.traced, self.driver = scene, traced, None
        self.board, self.library_crashes = Board.create(), Counter()
        if traced:
            self.names = calls.system_calls()
        else:
            fallible = [name for name in calls.imports() if calls.import_failures(name)]
            self.names = dict(enumerate(calls.ALLOCATORS + fallible))
            for slot, name in self.names.items():
                self.board.names[slot].value = name.encode()
            PRELOAD.write_text(f"{bench.TOOLS}/libfault_injector.so\n")

    def __enter__(self):
        self.scene.connect(["fault_tracer", "client"] * self.traced)
        self.others = _processes()
        self.restart()
        return self

    def __exit__(self, *_):
        self.driver.end()
        self.scene.disconnect()
        PRELOAD.unlink(missing_ok=True)

    def restart(self):
        """Starts a driver. Unless the scene is cold, two logins fill the libraries' caches."""
        if self.driver:
            self.driver.end()
        self.board.clear()
        self.board.in_module = False
        # Preloaded, the module is there when the injector starts. Without a per-thread cache,
        # the heap's size is exact.
        env = {"LD_PRELOAD": calls.module(), "GLIBC_TUNABLES": "glibc.malloc.tcache_count=0"}
        self.driver = Peer(["fault_tracer", "module"] * self.traced + self.scene.driver,
                           {**env, **self.scene.env})
        self.last = Outcome(None, None, 3, False)
        for _ in range(0 if self.scene.cold else 2):
            self.log_in()

    def _arm(self, fault):
        board = self.board
        board.clear()
        if fault:
            board.role, board.slot, board.nth = fault.role, fault.slot, fault.nth
            board.result, board.error, board.takes_effect = fault.failure

    def _await_rest(self):
        """Orphans may take a moment to notice, but must end by themselves."""
        ours = self.others | {str(self.driver.child.pid), str(self.board.driver)}
        try:
            bench.wait_until(lambda: self.scene.idle() and _processes() <= ours,
                             timeout=HANG_SECONDS)
        except TimeoutError:
            self.others = _processes()
            raise Broke("left a process running") from None

    def _contained(self, fault):
        """A library that crashes upon a fault of its own, away from the host, is only reported."""
        board = self.board
        return (fault and fault.kind != "own calls" and board.crash_role != 0
                and board.crash_file and b"facein" not in board.crash_file)

    def log_in(self, fault=None):
        """Returns the PAM code, and by how much the heap grew."""
        if self.scene.cold and self.last.code is not None:
            self.restart()
        self.scene.prepare()
        self._arm(fault)
        self.driver.tell("")
        heard = ""
        while not (line := self.driver.hear()).startswith("done "):
            heard += f"{line}\n"
            if line.startswith("ask "):
                self.driver.tell(self.scene.answer(heard))
            else:
                self.scene.notice(line)
        before, self.last = self.last, Outcome(*map(int, line.split()[1:]))
        self.handed = re.findall(r"^say handed on: (.*)", heard, re.MULTILINE)
        if self.handed and (self.last.code != PAM_SUCCESS or self.handed != self.scene.hands_on):
            raise Broke(f"HANDED ON {self.handed}")
        if self.last.has_children:
            raise Broke("left a child or a zombie")
        self._await_rest()
        if self.board.crash_signal and not self._contained(fault):
            raise Broke("crashed")
        if self.last.descriptors != before.descriptors:
            raise Broke("leaked a descriptor")
        return self.last.code, self.last.heap - (before.heap or self.last.heap)

    def _clean_login(self):
        """A login with no fault must end as the scene says; a busy machine gets more tries."""
        for _ in range(5):
            bench.clear_syslog()
            admitted = self.log_in()[0] == PAM_SUCCESS
            if (admitted == self.scene.valid and self.handed == self.scene.hands_on
                    and bench.syslog(f" reason={self.scene.reason} ")):
                return
        raise AssertionError(f"with no fault, the reason is not {self.scene.reason}, "
                             f"or {self.handed} is not what should be handed on")

    def _failures(self, slot):
        name = self.names[slot]
        if self.traced:
            return "system calls", calls.system_call_failures(name)
        if slot < len(calls.ALLOCATORS):
            return "library allocations", [calls.NO_MEMORY]
        return "own calls", calls.import_failures(name)

    def discover(self):
        """Every fault. Loops that wait vary in length, so the shortest of three runs counts."""
        runs = []
        for _ in range(3):
            self._clean_login()
            runs.append([list(row) for row in self.board.counts])
        return [Fault(kind, role, slot, self.names[slot], nth, failure)
                for role in range(len(ROLES)) for slot in self.names
                for kind, failures in [self._failures(slot)] for failure in failures
                for nth in range(1, 1 + min(run[role][slot] for run in runs))]

    def _try(self, fault):
        """Returns whether the call was reached. A cache stops growing; a leak does not."""
        for _ in range(CACHE_FILLS):
            code, growth = self.log_in(fault)
            if code == PAM_SUCCESS and not self.scene.valid:
                raise Broke("ADMITTED with no valid key")
            if growth <= 0:
                return bool(self.board.fired)
        raise Broke(f"leaked {growth} bytes")

    def _crash(self):
        board = self.board
        file = os.path.basename(board.crash_file.decode().strip())
        text = f" (signal {board.crash_signal} in {file}, {ROLES[board.crash_role]})"
        return text if board.crash_signal else ""

    def run(self, faults):
        """Returns how many faults of each kind were injected, and what went wrong."""
        injected, problems = Counter(), []
        for fault in faults:
            try:
                injected[fault.kind] += self._try(fault) or self._try(fault)
                if self.board.crash_signal:
                    self.library_crashes[f"{fault.name}{self._crash()}"] += 1
            except Broke as problem:
                problems.append(f"{problem}{self._crash()}: {ROLES[fault.role]}, {fault.kind}, "
                                f"{fault.name} #{fault.nth} gave {calls.describe(fault.failure)}")
                print(problems[-1], flush=True)
                self.restart()
        self._clean_login()
        return injected, problems


def _choose(faults, scene):
    if EXHAUSTIVE:
        return faults
    chosen = [fault for fault in faults if scene.always_tries(fault)]
    rest = [fault for fault in faults if not scene.always_tries(fault)]
    generator = random.Random(f"{SEED} {scene.reason} {scene.arguments}")
    for kind in sorted({fault.kind for fault in rest}):
        pool = [fault for fault in rest if fault.kind == kind]
        chosen += generator.sample(pool, min(SAMPLE, len(pool)))
    return chosen


class Test(bench.Test):
    time_limit = 6 * 3600 if EXHAUSTIVE else 800

    def withstand(self, scene):
        start, problems, report = time.monotonic(), [], []
        for traced in (False, True):
            with Campaign(scene, traced) as campaign:
                known = campaign.discover()
                chosen = _choose(known, scene)
                injected, found = campaign.run(chosen)
            problems += found
            for crash, count in campaign.library_crashes.items():
                print(f"a library crashed outside the host, {count} times: {crash}")
            report += [f"{injected[kind]} of {count} {kind}"
                       for kind, count in Counter(fault.kind for fault in known).items()]
            self.assertGreater(injected.total() + len(found), 0.8 * len(chosen), "few calls failed")
        print(f"injected {', '.join(report)} in {time.monotonic() - start:.0f} s")
        self.assertEqual(problems, [])
        if scene.key:
            self.assertEqual(scene.key.events("pin", result="wrong"), [], "a fault spent a PIN try")
