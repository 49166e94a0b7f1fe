# labels: sanitize
"""Today's prover answers the first release's module, which a locked screen may still hold."""

import base64
import os
import re
import socket
from pathlib import Path

import bench
from stand_in import CHANNEL, PROVER, spec

# Recorded from that module. Like the numbers below, it must never be brought up to date.
REQUEST = bytes.fromhex((bench.CHECKOUT / "tests/fixtures/v1/prover-request").read_text())
CHALLENGE = spec.from_line("FACEIN-C:", re.search(rb"FACEIN-C:[\w-]+", REQUEST)[0].decode())


def event(kind, text):
    return bytes([kind, 0, 0xFF, 0xFF, 0]) + len(text).to_bytes(2, "big") + text.encode()


def ask():
    """Starts the prover on alice's one credential. Returns its socket and the line's fields."""
    fields = dict(re.findall(r"(\w+)=(\S+)", Path("/etc/facein/users/alice").read_text()))
    ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
    os.posix_spawn(PROVER, [PROVER], {},
                   file_actions=[(os.POSIX_SPAWN_DUP2, theirs.fileno(), CHANNEL)])
    theirs.close()
    ours.send(REQUEST)
    ours.send(event(3, "facein1 eddsa label=key rp={rp} handle={handle} key={key}".format(**fields)))
    return ours, fields


class OldModule(bench.Test):
    def setUp(self):
        self.key = bench.plug()
        bench.run("facein enroll alice --type eddsa", env=bench.askpass())

    def test_a_locked_key_and_a_refusal_come_in_words_that_it_knows(self):
        self.key.set(pin=None, screen=True, locked=True, touch="manual")
        ours, _ = ask()
        self.assertEqual(ours.recv(4096)[0], 5)
        self.key.set(locked=False)
        self.assertEqual(ours.recv(4096)[0], 7)
        self.key.wait_until_blinking()
        self.key.reject()
        self.assertEqual(ours.recv(4096)[:2], bytes([1, 9]))

    def test_a_doubt_comes_as_a_reason_that_it_knows(self):
        self.key.set(probe_status=0x36)
        bench.plug()
        self.assertEqual(ask()[0].recv(4096)[:2], bytes([1, 3]))

    def test_request_and_events_of_version_1(self):
        ours, fields = ask()
        kind, _, credential, tries = ours.recv(4096)[:4]
        self.assertEqual((kind, credential, tries), (10, 0, 8))
        ours.send(event(12, bench.PIN))
        *cues, last = iter(lambda: ours.recv(4096), b"")
        self.assertLessEqual({cue[0] for cue in cues}, {6})
        self.assertEqual(last[0], 2)
        spec.verify(spec.SUITES["eddsa"], base64.b64decode(fields["key"]), fields["rp"], CHALLENGE,
                    last[7:].decode())


bench.main()
