"""Timing whole processes, interleaved, and printing each comparison."""

import os
import select
import statistics
import subprocess
import time
from collections import namedtuple
from pathlib import Path

Timing = namedtuple("Timing", "milliseconds commands")

TYPING_SECONDS = 0.5
PROMPT_SECONDS = 30


def restart(keys):
    """Starts the count of commands, and returns the time."""
    for key in keys:
        key.clear_events()
    return time.perf_counter()


def process(*command, status=0, env=None):
    """A contender that runs one program from start to exit, which must be with `status`."""
    quiet = [(os.POSIX_SPAWN_OPEN, fd, os.devnull, os.O_RDWR, 0) for fd in range(3)]

    def run(keys):
        start = restart(keys)
        pid = os.posix_spawnp(command[0], command, {**os.environ, **(env or {})},
                              file_actions=quiet, setsid=True)
        ended = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        elapsed = time.perf_counter() - start
        if ended != status:
            raise RuntimeError(f"{' '.join(command)} ended with {ended}, not {status}")
        return elapsed

    return run


def on_terminal(pin, *command):
    """A contender like process(), on a terminal where the PIN is typed as soon as it is asked for."""

    def run(keys):
        master, slave = os.openpty()
        # A session's leader gets the first terminal that it opens.
        opened = [(os.POSIX_SPAWN_OPEN, fd, os.ttyname(slave), os.O_RDWR, 0) for fd in range(3)]
        start = restart(keys)
        pid = os.posix_spawnp(command[0], command, os.environ, file_actions=opened, setsid=True)
        shown = b""
        while b"then touch the key" not in shown:
            if not select.select([master], [], [], PROMPT_SECONDS)[0]:
                raise RuntimeError(f"{' '.join(command)} did not ask for the PIN: {shown}")
            shown += os.read(master, 4096)
        os.write(master, f"{pin}\n".encode())
        status = os.waitpid(pid, 0)[1]
        elapsed = time.perf_counter() - start
        os.close(master)
        os.close(slave)
        if status != 0:
            raise RuntimeError(f"{' '.join(command)} failed")
        return elapsed

    return run


def from_enter(service, pin):
    """A contender that types the PIN at a person's pace, and is timed from Enter to PAM's success."""

    def run(keys):
        with subprocess.Popen(["pamdrive", service, "alice"], stdin=subprocess.PIPE,
                              stdout=subprocess.PIPE, text=True, start_new_session=True) as driver:
            def read_until(start):
                return next((line for line in driver.stdout if line.startswith(start)), None)

            if not read_until("echo_off:"):
                raise RuntimeError(f"{service} did not ask for the PIN")
            time.sleep(TYPING_SECONDS)
            start = restart(keys)
            print(pin, file=driver.stdin, flush=True)
            result = read_until("result:")
            elapsed = time.perf_counter() - start
        if result != "result: PAM_SUCCESS\n":
            raise RuntimeError(f"{service} ended with {result!r}")
        return elapsed

    return run


def race(rounds, keys, **contenders):
    """Each contender's median time and CTAP commands, taking turns, after one untimed round."""
    samples = {name: [] for name in contenders}
    for _ in range(rounds + 1):
        for name, run in contenders.items():
            for remembered in Path("/var/lib/facein").glob("[0-9a-f]*"):
                remembered.unlink()
            elapsed = run(keys) * 1000
            samples[name].append((elapsed, sum(len(key.commands) for key in keys)))
    return {name: Timing(*map(statistics.median, zip(*taken[1:]))) for name, taken in samples.items()}


def show(timing):
    commands = f" ({timing.commands:g})" if timing.commands else ""
    return f"{timing.milliseconds:.1f} ms{commands}"


def row(case, ours, theirs, figure, goal=None, unit="x"):
    """Prints one comparison, and returns whether it meets its goal."""
    met = goal is None or figure <= goal
    verdict = "" if goal is None else f"{'met' if met else 'MISSED'}: at most {goal:g} {unit}"
    print(f"{case:42}{ours:16}{theirs:28}{figure:7.2f} {unit:5}{verdict}")
    return met


def ratio(case, timings, against, goal=None):
    ours, theirs = timings["facein"], timings[against]
    return row(case, show(ours), f"{against} {show(theirs)}",
               ours.milliseconds / theirs.milliseconds, goal)
