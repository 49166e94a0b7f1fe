"""Shorthand for tests that import alice's files."""

import base64
import shutil

import bench
import sealing
from sealing import HOME

TOKEN = "Zq7tok3nvalue"
# However base64 is aligned, one of these is in it.
SPELLINGS = [TOKEN.encode(), *(base64.b64encode(TOKEN[n:n + 9].encode()) for n in range(3))]


def put(name, text, mode=0o600):
    path = bench.write(HOME / name, text, mode=mode, owner="alice")
    for parent in path.parents:
        if HOME in parent.parents:
            shutil.chown(parent, "alice", "alice")
    return path


def imported(name, *flags, **options):
    done = sealing.facein("secret", "import", *flags, name, **options)
    assert TOKEN not in done.output, done
    return done


def home_files():
    return {path: path.read_bytes() for path in HOME.rglob("*") if path.is_file()}


class TokenTest(sealing.SealingTest):
    time_limit = 300

    def setUp(self):
        super().setUp()
        self.key = sealing.ready()

    def assert_nowhere(self):
        """Neither the home nor the log has the token."""
        places = {**home_files(), "the log": "\n".join(bench.syslog()).encode()}
        self.assertEqual([place for place, content in places.items()
                          if any(spelling in content for spelling in SPELLINGS)], [])
