"""A program in the prover's place, to show that the module believes nothing but a valid proof.

It holds an Ed25519 key of its own, so it can also make valid proofs that no real prover would.
install() takes a line of Python, which runs with `call`, a Call, at each request.
"""

import base64
import os
import socket
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.append(str(HERE.parent / "unit"))

import second_verifier as spec

PROVER = Path("/usr/libexec/facein/facein-prover")
REAL_PROVER = PROVER.with_name("real-prover")
RECORDING = Path("/tmp/from-prover")
CHANNEL = 3
ERROR, PROOF, TOUCH, NEED_PIN, PIN_SOON = 1, 2, 6, 10, 15
UP, UV, AT, ED = 0x01, 0x04, 0x40, 0x80
RP_ID = "pam://facein"

_SUITE = spec.SUITES["eddsa"]
_SECRET = 0xFACE1


def _public(scalar):
    return _SUITE.encode(_SUITE.times(scalar, _SUITE.generator))


def credential_line(fields=""):
    key = base64.b64encode(_public(_SECRET)).decode()
    return f"facein1 eddsa label=stand-in {fields} rp={RP_ID} handle=AAAA key={key}\n"


def proof(challenge, flags=UP | UV, counter=0, binding=b""):
    key, framed = _public(_SECRET), spec.message(challenge, binding)
    report = bytes([flags]) + counter.to_bytes(4, "big")
    auth_data = spec.sha256(RP_ID.encode()) + report
    r, k = (_SUITE.reduce(os.urandom(64)) for _ in range(2))
    big_r = _public(r)
    s = r + _SUITE.reduce(spec.sha512(big_r + key + auth_data + spec.sha256(framed))) * _SECRET
    c = _SUITE.reduce(spec.transcript_digest(_SUITE, key, framed, auth_data, big_r, _public(k)))
    scalars = b"".join(n.to_bytes(32, "little") for n in (c, (k + c * s) % _SUITE.q))
    head = b"\1" + spec.key_id(_SUITE, key) + spec.str8(binding)
    return spec.to_line("FACEIN-P:", head + report + big_r + scalars)


def event(kind, text="", reason=0):
    return bytes([kind, reason, 0xFF, 0xFF, 0]) + len(text).to_bytes(2, "big") + text.encode()


def install(behaviour):
    if not REAL_PROVER.exists():
        PROVER.rename(REAL_PROVER)
    PROVER.write_text(
        f"#!/usr/bin/python3 -BIS\nimport sys\nsys.path.append({str(HERE)!r})\n"
        f"from stand_in import *\ncall = Call()\n{behaviour}\n"
    )
    PROVER.chmod(0o755)


def recorded():
    """The packets that the real prover has sent through Call.record()."""
    return [bytes.fromhex(line) for line in RECORDING.read_text().split()]


class Call:
    def __init__(self):
        self.channel = socket.socket(fileno=CHANNEL)
        self.request = [self.channel.recv(8192)]
        self.request += [self.channel.recv(8192) for _ in range(self.request[0][-1])]
        length = int.from_bytes(self.request[0][9:11], "big")
        self.challenge = spec.from_line("FACEIN-C:", self.request[0][11 : 11 + length].decode())

    def send(self, *packets):
        for packet in packets:
            self.channel.send(packet)

    def prove(self, challenge=None, **options):
        self.send(event(PROOF, proof(challenge or self.challenge, **options)))

    def record(self):
        """Has the real prover answer, and keeps all that it sends to the module."""
        ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        actions = [(os.POSIX_SPAWN_DUP2, theirs.fileno(), CHANNEL)]
        os.posix_spawn(REAL_PROVER, [REAL_PROVER], {}, file_actions=actions)
        theirs.close()
        for packet in self.request:
            ours.send(packet)
        while packet := ours.recv(8192):
            with open(RECORDING, "a") as file:
                print(packet.hex(), file=file)
            self.send(packet)
            if packet[0] == NEED_PIN:
                while (reply := self.channel.recv(8192))[:1] == bytes([PIN_SOON]):
                    ours.send(reply)
                ours.send(reply)
