"""Finds the tests of a file and runs each in a root of its own."""

import functools
import signal
import sys
import time
import unittest

from root import syslog
from root.image import Image
from root.paths import KEYS

from . import process, sudo_rs

SHOWN_LINES = 40


class Test(unittest.TestCase):
    """The base of test classes. Set `time_limit` on a class whose tests need more seconds."""

    time_limit = 120


def each(**variants):
    """Runs a test once for each name=arguments, with that dict as its keyword arguments."""

    def mark(test):
        test.variants = variants
        return test

    return mark


def release_only(test):
    """Leaves a test or a class out of the sanitizer pass."""
    test.release_only = True
    return test


def only_under(program):
    """Makes a test or a class one for "sudo" or for "sudo-rs" alone."""

    def mark(test):
        test.under_sudo_rs = {"sudo": False, "sudo-rs": True}[program]
        return test

    return mark


def _cases(sanitized):
    """Yields the name, class, method name and arguments of each test."""
    for owner in vars(sys.modules["__main__"]).values():
        if not (isinstance(owner, type) and issubclass(owner, Test)):
            continue
        for method in unittest.defaultTestLoader.getTestCaseNames(owner):
            test = getattr(owner, method)
            if sanitized and (hasattr(owner, "release_only") or hasattr(test, "release_only")):
                continue
            if any(getattr(part, "under_sudo_rs", sudo_rs.SUDO_RS) != sudo_rs.SUDO_RS
                   for part in (owner, test)):
                continue
            for variant, arguments in getattr(test, "variants", {"": {}}).items():
                suffix = f"[{variant}]" if variant else ""
                yield f"{owner.__name__}.{method}{suffix}", owner, method, arguments


def _print_evidence():
    for program in process.started[-5:]:
        program.read()
        print(f"--- {program}")
    print("--- syslog", *syslog.lines()[-SHOWN_LINES:], sep="\n")
    for log in sorted(KEYS.glob("*/events")):
        lines = log.read_text().splitlines()[-SHOWN_LINES:]
        print(f"--- {log.parent.name}", *(line[:100] for line in lines), sep="\n")


def _run_case(owner, method, arguments):
    def give_up(*_):
        raise TimeoutError(f"the test took more than {owner.time_limit} s")

    signal.signal(signal.SIGALRM, give_up)
    signal.alarm(owner.time_limit)
    if sudo_rs.SUDO_RS:
        sudo_rs.select()
    case = owner(method)
    test = getattr(case, method)
    setattr(case, method, functools.wraps(test)(lambda: test(**arguments)))
    result = unittest.TestResult()
    unittest.TestSuite([case]).run(result)
    signal.alarm(0)

    problems = [f"{which}\n{text}" for which, text in result.errors + result.failures]
    problems += [f"A skipped test counts as failed: {why}" for _, why in result.skipped]
    problems += [f"Expected, but still a failure:\n{text}" for _, text in result.expectedFailures]
    if problems:
        print(*problems, sep="\n")
        _print_evidence()
    return 1 if problems else 0


def main(packages=(), install=True, plain_module=False):
    """Runs the calling file's tests, over the named sets of tests/root/packages, and exits.

    With `plain_module`, the sanitizer pass has every program sanitized but the module.
    """
    wanted, passed, failed = sys.argv[1:], 0, []
    if sudo_rs.SUDO_RS:
        packages = [*packages, "sudo-rs"]
    with Image(package_sets=packages, install=install, plain_module=plain_module) as image:
        for name, *case in _cases(image.sanitized):
            if wanted and not any(part in name for part in wanted):
                continue
            start = time.monotonic()
            status = image.run(lambda: _run_case(*case))
            print(f"{'FAIL' if status else 'ok  '} {name} ({time.monotonic() - start:.2f} s)")
            if status:
                failed.append(name)
            else:
                passed += 1
    print(f"{passed} passed, {len(failed)} failed", *failed, sep="\n  ")
    sys.exit(1 if failed or not passed else 0)
