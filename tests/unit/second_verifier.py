"""A verifier that follows facein-protocol(7) and shares no code with FaceIn. For tests only."""

import base64
import hashlib


class Refused(Exception):
    pass


def require(condition, rule):
    if not condition:
        raise Refused(rule)


def sha256(data):
    return hashlib.sha256(data).digest()


def sha512(data):
    return hashlib.sha512(data).digest()


def str8(data):
    return bytes([len(data)]) + data


def str32(data):
    return len(data).to_bytes(4, "big") + data


def to_line(marker, data):
    return marker + base64.urlsafe_b64encode(data).decode().rstrip("=")


def from_line(marker, line):
    try:
        data = base64.urlsafe_b64decode(line[len(marker) :] + "==")
    except ValueError:
        raise Refused("encoding") from None
    require(to_line(marker, data) == line, "encoding")
    return data


class Suite:
    def times(self, scalar, point):
        total = self.zero
        for bit in bin(scalar)[2:]:
            total = self.add(total, total)
            if bit == "1":
                total = self.add(total, point)
        return total

    def integer(self, data):
        return int.from_bytes(data, self.byte_order)

    def reduce(self, digest):
        return self.integer(digest) % self.q


class Es256(Suite):
    number, byte_order, zero = 1, "big", None
    p = 2**256 - 2**224 + 2**192 + 2**96 - 1
    q = 0xFFFFFFFF00000000FFFFFFFFFFFFFFFFBCE6FAADA7179E84F3B9CAC2FC632551
    b = 0x5AC635D8AA3A93E7B3EBBD55769886BC651D06B0CC53B0F63BCE3C3E27D2604B
    generator = (
        0x6B17D1F2E12C4247F8BCE6E563A440F277037D812DEB33A0F4A13945D898C296,
        0x4FE342E2FE1A7F9B8EE7EB4A7C0F9E162BCE33576B315ECECBB6406837BF51F5,
    )

    def add(self, first, second):
        if first is None or second is None:
            return first or second
        (x1, y1), (x2, y2) = first, second
        if x1 == x2 and y1 != y2:
            return None
        rise, run = (3 * x1 * x1 - 3, 2 * y1) if x1 == x2 else (y2 - y1, x2 - x1)
        slope = rise * pow(run, -1, self.p)
        x = (slope * slope - x1 - x2) % self.p
        return x, (slope * (x1 - x) - y1) % self.p

    def lift(self, x, parity):
        square = (x**3 - 3 * x + self.b) % self.p
        y = pow(square, (self.p + 1) // 4, self.p)
        require(x < self.p and y * y % self.p == square, "point")
        return x, y if y % 2 == parity else self.p - y

    def encode(self, point):
        return b"\4" + b"".join(coordinate.to_bytes(32, "big") for coordinate in point)

    def statement(self, key, r_bytes, m):
        public = self.lift(self.integer(key[1:33]), key[-1] % 2)
        require(self.encode(public) == key, "point")
        base = self.lift(self.integer(r_bytes), 0)
        r, z = base[0] % self.q, self.reduce(sha256(m))
        require(r != 0, "point")
        return base, self.add(self.times(z, self.generator), self.times(r, public))


class Eddsa(Suite):
    number, byte_order, zero = 2, "little", (0, 1)
    p = 2**255 - 19
    q = 2**252 + 27742317777372353535851937790883648493
    d = -121665 * pow(121666, -1, p) % p

    def __init__(self):
        self.generator = self.decode((4 * pow(5, -1, self.p) % self.p).to_bytes(32, "little"))

    def add(self, first, second):
        (x1, y1), (x2, y2) = first, second
        cross = self.d * x1 * x2 * y1 * y2 % self.p
        inverse = pow(1 - cross * cross, -1, self.p)
        return (
            (x1 * y2 + x2 * y1) * (1 - cross) * inverse % self.p,
            (y1 * y2 + x1 * x2) * (1 + cross) * inverse % self.p,
        )

    def decode(self, data):
        parity, y = divmod(self.integer(data), 2**255)
        square = (y * y - 1) * pow(self.d * y * y + 1, -1, self.p) % self.p
        x = pow(square, (self.p + 3) // 8, self.p)
        if x * x % self.p != square:
            x = x * pow(2, (self.p - 1) // 4, self.p) % self.p
        require(y < self.p and x != 0 and x * x % self.p == square, "point")
        point = x if x % 2 == parity else self.p - x, y
        require(self.times(self.q, point) == self.zero, "point")
        return point

    def encode(self, point):
        return (point[1] | point[0] % 2 << 255).to_bytes(32, "little")

    def statement(self, key, r_bytes, m):
        h = self.reduce(sha512(r_bytes + key + m))
        return self.generator, self.add(self.decode(r_bytes), self.times(h, self.decode(key)))


SUITES = {"es256": Es256(), "eddsa": Eddsa()}


def key_id(suite, key):
    return sha256(bytes([suite.number]) + key)[:16]


def message(challenge, binding):
    fields = b"facein-auth", b"", b"sha512", sha512(challenge + str8(binding))
    return b"SSHSIG" + b"".join(map(str32, fields))


def transcript_digest(suite, key, *rest, tag=b"facein-proof-v1"):
    fields = tag, bytes([suite.number]), key_id(suite, key), key, *rest
    return sha512(b"".join(map(str32, fields)))


def verify(suite, key, rp_id, challenge, line, host_keys=(), stored_counter=0):
    """Checks an answer from a reachable credential. Returns the values met on the way."""
    route, options = challenge[2:4]
    proof = from_line("FACEIN-P:", line)
    require(len(proof) in (119, 151) and proof[0] == 1 and proof[17] == len(proof) - 119, "format")
    binding, flags_and_counter = proof[18:-101], proof[-101:-96]
    flags, counter = flags_and_counter[0], int.from_bytes(flags_and_counter[1:], "big")
    r_bytes, c, u = proof[-96:-64], suite.integer(proof[-64:-32]), suite.integer(proof[-32:])

    require(proof[1:17] == key_id(suite, key), "credential")
    require(route == 1 or rp_id.startswith("ssh:") == (route == 5), "credential")
    require(binding in host_keys if route in (2, 3) else not binding, "binding")
    require(flags & 0x01 and (flags & 0x04 or not options & 0x01) and not flags & 0xC0, "flags")
    require(0 < c < suite.q and 0 < u < suite.q, "range")

    framed = message(challenge, binding)
    auth_data = sha256(rp_id.encode()) + flags_and_counter
    base, target = suite.statement(key, r_bytes, auth_data + sha256(framed))
    commitment = suite.add(suite.times(u, base), suite.times(suite.q - c, target))
    require(suite.zero not in (target, commitment), "point")
    digest = transcript_digest(suite, key, framed, auth_data, r_bytes, suite.encode(commitment))
    require(suite.reduce(digest) == c, "proof")
    require(counter > stored_counter or counter == stored_counter == 0, "counter")
    return {
        "key id": proof[1:17],
        "M": framed,
        "authData": auth_data,
        "SHA-256(M)": sha256(framed),
        "R": r_bytes,
        "Base": suite.encode(base),
        "Y": suite.encode(target),
        "T": suite.encode(commitment),
        "digest for c": digest,
        "c": proof[-64:-32],
        "u": proof[-32:],
    }


def client_data(challenge, origin, form, tail):
    spelt = origin.replace("/", "\\/") if form else origin
    signed = to_line("", sha256(message(challenge, b"")))
    return f'{{"type":"webauthn.get","challenge":"{signed}","origin":"{spelt}"'.encode() + tail


def verify_web(key, origin, challenge, proof):
    """Checks P from a synced passkey. Returns the values met on the way."""
    suite, flags, r_bytes, form, tail = SUITES["es256"], proof[1], proof[6:38], proof[198], proof[200:]
    candidates = {proof[at : at + 16]: proof[at + 16 : at + 80] for at in (38, 118)}
    require(proof[0] == 2 and proof[38:54] < proof[118:134] and form < 2, "format")
    require(proof[199] == len(tail), "format")
    require(key_id(suite, key) in candidates, "credential")
    rest = tail.removeprefix(b',"crossOrigin":false')
    require(rest == b"}" or rest.startswith(b",") and rest.endswith(b"}"), "client data")
    for name in (b"type", b"challenge", b"origin", b"crossOrigin", b"topOrigin"):
        require(b'"%s"' % name not in rest and rb"\u" not in rest, "client data")
    require(flags & 0xCD == 0x0D, "flags")
    c, u = (suite.integer(candidates[key_id(suite, key)][at : at + 32]) for at in (0, 32))
    require(0 < c < suite.q and 0 < u < suite.q, "range")

    data = client_data(challenge, origin, form, tail)
    auth_data = sha256(origin.split("//")[1].split(":")[0].encode()) + proof[1:6]
    base, target = suite.statement(key, r_bytes, auth_data + sha256(data))
    commitment = suite.add(suite.times(u, base), suite.times(suite.q - c, target))
    require(suite.zero not in (target, commitment), "point")
    digest = transcript_digest(suite, key, data, auth_data, r_bytes, suite.encode(commitment),
                               tag=b"facein-web-proof-v1")
    require(suite.reduce(digest) == c, "proof")
    return {"key id": key_id(suite, key), "D": data, "authData": auth_data}
