"""A scripted phone: passkey and page in one, written from facein-protocol(7) alone."""

import base64
import ctypes
import os
import re
from collections import namedtuple

from unit.second_verifier import (SUITES, client_data, key_id, sha256, str8, str32, to_line,
                                  transcript_digest)

CURVE = SUITES["es256"]
CHROMIUM, WEBKIT = b',"crossOrigin":false}', b"}"
LINK = r"https://[\w./-]+#([\w-]{22})"
_sodium = ctypes.CDLL("libsodium.so")

Request = namedtuple("Request", "bytes purpose options reply_key user service host origin input "
                                "directory program arguments")


def b64(data):
    return to_line("", data)


def _decode(text):
    return base64.urlsafe_b64decode(text + "==")


def _number(value):
    return value.to_bytes(32, "big")


def derive(tag, data):
    return sha256(str32(tag.encode()) + data)


def parse(challenge):
    rest, fields = challenge[68:], []
    for size in (1, 1, 1, 1, 1, 4, 1, 4):
        end = size + int.from_bytes(rest[:size], "big")
        fields.append(rest[size:end].decode(errors="surrogateescape"))
        rest = rest[end:]
    assert challenge[0] == 2 and challenge[2] == 6 and not rest, challenge
    return Request(challenge, challenge[1], challenge[3], challenge[36:68], *fields[:-1],
                   fields[-1].split("\0")[:-1])


class Link:
    """The last link in some text, and what it leads to on a relay."""

    def __init__(self, text, relay):
        self.secret, self.relay = _decode(re.findall(LINK, text)[-1]), relay
        self.topic, self.reply_topic = (
            "fi" + b64(derive(f"facein-{name}-topic", self.secret)[:18])
            for name in ("request", "reply"))

    @property
    def request(self):
        box = _decode(self.relay.messages(self.topic)[0])
        plain = ctypes.create_string_buffer(len(box) - 16)
        assert _sodium.crypto_secretbox_open_easy(plain, box, ctypes.c_ulonglong(len(box)),
                                                  bytes(24),
                                                  derive("facein-request-key", self.secret)) == 0
        assert derive("facein-link", plain.raw)[:16] == self.secret
        return parse(plain.raw)

    def seal(self, plain):
        box = ctypes.create_string_buffer(len(plain) + 48)
        assert _sodium.crypto_box_seal(box, plain, ctypes.c_ulonglong(len(plain)),
                                       self.request.reply_key) == 0
        return b64(box.raw)

    def send(self, plain):
        self.relay.post(self.reply_topic, self.seal(plain))

    def refuse(self):
        self.send(b"\0")


class Phone:
    """By default its passkey is synced, as most phones' are, and so keeps no counter."""

    def __init__(self, origin="https://approve.example.com", random=os.urandom):
        self.origin, self.random = origin, random
        self.host = origin.split("//")[1].split(":")[0]
        self.secret = CURVE.reduce(random(32))
        self.key = CURVE.encode(CURVE.times(self.secret, CURVE.generator))
        self.id = key_id(CURVE, self.key).hex()
        self.line = (f"facein1 es256 label=phone rp={self.host} origin={origin} "
                     f"key={base64.b64encode(self.key).decode()}\n")

    def sign(self, signed):
        """Returns r and s."""
        nonce = CURVE.reduce(self.random(32))
        r = CURVE.times(nonce, CURVE.generator)[0] % CURVE.q
        return r, (CURVE.reduce(sha256(signed)) + r * self.secret) * pow(nonce, -1, CURVE.q) % CURVE.q

    def _candidate(self, data, auth_data, r, w):
        """Recovers the key for which w is the witness, as the page must, and proves w."""
        base, over_r = CURVE.lift(r, 0), pow(r, -1, CURVE.q)
        z = CURVE.reduce(sha256(auth_data + sha256(data)))
        key = CURVE.encode(CURVE.add(CURVE.times(w * over_r % CURVE.q, base),
                                     CURVE.times(-z * over_r % CURVE.q, CURVE.generator)))

        def digest(tag, last):
            return CURVE.reduce(transcript_digest(CURVE, key, data, auth_data, _number(r), last,
                                                  tag=tag))

        k = digest(b"facein-web-nonce-v1", self.random(32) + _number(w))
        c = digest(b"facein-web-proof-v1", CURVE.encode(CURVE.times(k, base)))
        return key_id(CURVE, key) + _number(c) + _number((k + c * w) % CURVE.q)

    def prove(self, challenge, flags=0x1D, counter=0, form=0, tail=CHROMIUM, origin=None):
        """P. With `origin`, the browser was on another page of the same host name."""
        data = client_data(challenge, origin or self.origin, form, tail)
        header = bytes([flags]) + counter.to_bytes(4, "big")
        auth_data = sha256(self.host.encode()) + header
        r, s = self.sign(auth_data + sha256(data))
        candidates = sorted(self._candidate(data, auth_data, r, w) for w in (s, CURVE.q - s))
        return b"\2" + header + _number(r) + b"".join(candidates) + bytes([form]) + str8(tail)

    def reply(self, request, code="271828", **quirks):
        return (str8(code.encode() if request.options & 4 else b"")
                + self.prove(request.bytes, **quirks) + self.key * (request.purpose == 2))

    def approve(self, link, **quirks):
        """Returns the request that it showed."""
        request = link.request
        link.send(self.reply(request, **quirks))
        return request
