// The zero-knowledge proof P of a passkey's signature, which itself never leaves this page.
//
// An assertion does not name its public key, and two keys fit every ECDSA signature. So there is a
// proof for each, and the verifier checks the one that it knows.
import { p256 } from "@noble/curves/nist";
import { bytesToNumberBE, equalBytes } from "@noble/curves/utils";
import { sha256, sha512 } from "@noble/hashes/sha2";
import { bytesToHex, concatBytes, randomBytes, utf8ToBytes } from "@noble/hashes/utils";

import { describeClientData } from "./client_data";
import { Failure } from "./failure";
import { type Bytes, str32, u8 } from "./wire";

const VERSION = 2;
const SUITE_ES256 = 1;
const EVEN_Y = 2;
const AUTH_DATA_SIZE = 37;
const FLAGS_AT = 32;
const PRESENT = 0x01;
const VERIFIED = 0x04;
const MAY_BE_SYNCED = 0x08;
const SYNCED = 0x10;
const ATTESTED = 0x40;
const EXTENDED = 0x80;

const { Point } = p256;
const scalars = Point.Fn;
type Point = typeof Point.BASE;

export interface Assertion {
    readonly authData: Bytes;
    readonly clientData: Bytes;
    readonly signature: Bytes;
}

export interface Proof {
    readonly bytes: Bytes;
    /** The two public keys, one of which signed. */
    readonly keys: readonly Bytes[];
}

export const keyId = (key: Bytes): Bytes =>
    sha256(concatBytes(u8(SUITE_ES256), key)).subarray(0, 16);

const reduce = (digest: Bytes): bigint => scalars.create(bytesToNumberBE(digest));

function checkAuthData(authData: Bytes, host: string): void {
    const flags = authData[FLAGS_AT] ?? 0;
    if (
        authData.length !== AUTH_DATA_SIZE ||
        !equalBytes(authData.subarray(0, FLAGS_AT), sha256(utf8ToBytes(host))) ||
        (flags & (PRESENT | VERIFIED | ATTESTED | EXTENDED)) !== (PRESENT | VERIFIED) ||
        (flags & (MAY_BE_SYNCED | SYNCED)) === SYNCED
    ) {
        throw new Failure("oddPasskey");
    }
}

/** R, and for each of the witnesses s and n - s the key Q = (w R - z G) / r. */
function recover({ authData, clientData, signature }: Assertion): [Point, [bigint, Point][]] {
    const z = reduce(sha256(concatBytes(authData, sha256(clientData))));
    try {
        const { r, s } = p256.Signature.fromBytes(signature, "der");
        const base = Point.fromBytes(concatBytes(u8(EVEN_Y), scalars.toBytes(r)));
        // A copy of G has no table of multiples, which takes far longer to build than it saves.
        const generator = Point.fromAffine(Point.BASE.toAffine());
        const signed = base.multiply(scalars.div(s, r));
        const hashed = generator.multiply(scalars.div(z, r));
        const keys: [bigint, Point][] = [
            [s, signed.subtract(hashed)],
            [scalars.neg(s), signed.negate().subtract(hashed)],
        ];
        return [base, keys];
    } catch {
        throw new Failure("oddPasskey");
    }
}

/** key id || c || u */
function proveOne(assertion: Assertion, base: Point, key: Bytes, w: bigint, fresh: Bytes): Bytes {
    const { clientData, authData } = assertion;
    const claim = [u8(SUITE_ES256), keyId(key), key, clientData, authData, scalars.toBytes(base.x)];
    const hash = (tag: string, last: Bytes): bigint =>
        reduce(sha512(concatBytes(...[tag, ...claim, last].map(str32))));

    const k = hash("facein-web-nonce-v1", concatBytes(fresh, scalars.toBytes(w)));
    const c = hash("facein-web-proof-v1", base.multiply(k).toBytes(false));
    const u = scalars.add(k, scalars.mul(c, w));
    return concatBytes(keyId(key), scalars.toBytes(c), scalars.toBytes(u));
}

/** Each candidate gets random bytes of its own: one k for both would reveal the signature. */
export function prove(
    assertion: Assertion,
    digest: Bytes,
    origin: string,
    random: (length: number) => Bytes = randomBytes,
): Proof {
    checkAuthData(assertion.authData, new URL(origin).hostname);
    const ending = describeClientData(assertion.clientData, digest, origin);
    const [base, recovered] = recover(assertion);
    const candidates = recovered.map(([w, point]) => {
        const key = point.toBytes(false);
        return { key, bytes: proveOne(assertion, base, key, w, random(32)) };
    });
    // In order of key id, which does not tell which witness was s.
    candidates.sort((a, b) => (bytesToHex(a.bytes) < bytesToHex(b.bytes) ? -1 : 1));
    return {
        bytes: concatBytes(
            u8(VERSION),
            assertion.authData.subarray(FLAGS_AT),
            scalars.toBytes(base.x),
            ...candidates.map(({ bytes }) => bytes),
            ending,
        ),
        keys: candidates.map(({ key }) => key),
    };
}
