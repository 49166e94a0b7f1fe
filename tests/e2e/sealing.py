"""Shorthand for tests of sealed entries. They are alice's."""

from pathlib import Path

import bench
from bench import local

HOME = Path("/home/alice")
STORE = HOME / ".local/share/facein/secrets"
BACKUPS = Path("/etc/facein/backups/alice")
PIN_PROMPT = local.PIN_PROMPT
# A pair from age-keygen.
PAPER = "AGE-SECRET-KEY-1L0PW53DEQT9QUQH9YRC2AUA32UHWVEKDQAP7NVNQY4G4DDUD5A0SCKGAVR"
RECIPIENT = "age1mjl74j6ltkm68smpz5zc8dxwg0fjft9vrp9wjs3rl73lducuevvq0untqw"


def facein(*arguments, pin=bench.PIN, env=None, check=True, **options):
    """Runs the command as alice to its end. With no terminal, an askpass program gives the PIN."""
    return bench.run(["facein", *arguments], user="alice", check=check,
                     env={**bench.askpass(pin), **(env or {})}, **options)


def ready(backup=True, **switches):
    """Plugs in a key and makes it the one that seals, with PAPER as its backup. Clears its log."""
    key = bench.plug(owner="alice", **switches)
    if backup:
        bench.run(["facein", "secret", "backup", "--record-only", "--user", "alice", RECIPIENT])
    facein("secret", "init")
    key.clear_events()
    return key


def seal(name, text):
    return facein("secret", "set", name, input=text)


def get(name, *variable):
    return facein("secret", "get", name, *variable).stdout


def touches(key):
    return len(key.events("blink", state="touched"))


def stored():
    return {str(path.relative_to(STORE)): path.read_bytes() for path in STORE.rglob("*")
            if path.is_file()}


class SealingTest(local.LocalTest):
    def assert_fails(self, process, saying, status=1):
        self.assertEqual((process.wait().status, process.stdout), (status, ""), process)
        self.assertIn(saying, process.output)
