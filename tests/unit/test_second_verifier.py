"""The manual's vectors pass a verifier that knows only the manual, and altered ones do not."""

import re
import unittest
from pathlib import Path

from second_verifier import (SUITES, Refused, from_line, to_line, transcript_digest, verify,
                             verify_web)

PAGE = Path(__file__).resolve().parents[2] / "man/facein-protocol.7"


def read_vector(name):
    block = PAGE.read_text().split(f".Ss Vector for {name}\n")[1].split(".Ed\n")[0]
    pairs = re.findall(r"^(\S.*):\n((?: .*\n)*)", block, re.MULTILINE)
    return {label: "".join(value.split()) for label, value in pairs}


def flipped(data, at):
    return data[:at] + bytes([data[at] ^ 1 << at % 8]) + data[at + 1 :]


class VectorChecks:
    def setUp(self):
        self.vector = read_vector(self.name)
        self.sound = {
            "suite": SUITES[self.name],
            "key": bytes.fromhex(self.vector["public key"]),
            "rp_id": self.vector["RP ID"],
            "challenge": from_line("FACEIN-C:", self.vector["challenge line"]),
            "line": self.vector["proof line"],
            "host_keys": [bytes.fromhex(self.vector["binding"])],
        }

    def refuses(self, rule="", **changes):
        with self.assertRaisesRegex(Refused, rule):
            verify(**{**self.sound, **changes})

    def test_accepted_with_the_stated_values(self):
        self.assertEqual(self.sound["challenge"].hex(), self.vector["C"])
        for label, value in verify(**self.sound).items():
            self.assertEqual(value.hex(), self.vector[label], label)

    def test_k_follows_from_the_random_bytes(self):
        suite = self.sound["suite"]
        *fields, random, w, k = (bytes.fromhex(self.vector[label]) for label in (
            "public key", "M", "authData", "R", "random bytes", "w", "k"))
        digest = transcript_digest(suite, *fields, random + w, tag=b"facein-nonce-v1")
        self.assertEqual(suite.reduce(digest), suite.integer(k))

    def test_altered_proof(self):
        proof = from_line("FACEIN-P:", self.sound["line"])
        for at in (0, 1, 17, 18, -101, -97, -96, -65, -64, -33, -32, -1):
            self.refuses(line=to_line("FACEIN-P:", flipped(proof, at % len(proof))))
        self.refuses("format", line=to_line("FACEIN-P:", proof + b"\0"))
        self.refuses("encoding", line=self.sound["line"] + "=")

    def test_altered_challenge(self):
        challenge = self.sound["challenge"]
        for at in (1, 2, 3, 4, 37, 43, 48, len(challenge) - 1):
            self.refuses(challenge=flipped(challenge, at))

    def test_altered_record(self):
        self.refuses("credential", key=flipped(self.sound["key"], 5))
        self.refuses("proof", rp_id="pam://other")
        self.refuses("counter", stored_counter=int(self.vector["authData"][-8:], 16))


class Es256(VectorChecks, unittest.TestCase):
    name = "es256"


class Eddsa(VectorChecks, unittest.TestCase):
    name = "eddsa"

    def test_another_host(self):
        self.refuses("binding", host_keys=[bytes(32)])


class Refusal(unittest.TestCase):
    def test_no_touch(self):
        vector = read_vector("a refusal")
        with self.assertRaisesRegex(Refused, "flags"):
            verify(SUITES["eddsa"], bytes.fromhex(vector["public key"]), vector["RP ID"],
                   from_line("FACEIN-C:", vector["challenge line"]), vector["proof line"])


class Passkey(unittest.TestCase):
    def setUp(self):
        self.vector = read_vector("a passkey")
        self.key, self.challenge, self.proof = (bytes.fromhex(self.vector[label])
                                                for label in ("public key", "C", "P"))

    def test_accepted_with_the_stated_values(self):
        met = verify_web(self.key, self.vector["origin"], self.challenge, self.proof)
        self.assertEqual(met.pop("D").decode(), self.vector["D"])
        for label, value in met.items():
            self.assertEqual(value.hex(), self.vector[label], label)

    def test_altered(self):
        origin = self.vector["origin"]
        for arguments in [(origin + ":8443", self.challenge, self.proof),
                          (origin, flipped(self.challenge, 40), self.proof),
                          (origin, self.challenge, flipped(self.proof, 5))]:
            with self.assertRaisesRegex(Refused, "proof"):
                verify_web(self.key, *arguments)


if __name__ == "__main__":
    unittest.main()
