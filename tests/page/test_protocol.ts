// The page's side of facein-protocol(7): what it reads, refuses and proves.
import assert from "node:assert/strict";
import { createHash, generateKeyPairSync, sign } from "node:crypto";
import { test } from "node:test";

import { xsalsa20poly1305 } from "@noble/ciphers/salsa";
import { p256 } from "@noble/curves/nist";

import { readChallenge } from "../../pam_facein/web/page/challenge";
import { describeClientData } from "../../pam_facein/web/page/client_data";
import { Link } from "../../pam_facein/web/page/link";
import { type Assertion, prove } from "../../pam_facein/web/page/proof";
import { type Bytes, latin1, str32, toBase64 } from "../../pam_facein/web/page/wire";
import { type Fields, bytes, challengeWith } from "./request";

const ORIGIN = "https://approve.example.com";
const DIGEST = new Uint8Array(32).fill(7);
const START = `{"type":"webauthn.get","challenge":"${toBase64(DIGEST)}","origin":`;
const { publicKey, privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });

const sha256 = (data: Bytes | string): Buffer => createHash("sha256").update(data).digest();
const hex = (data: Bytes): string => Buffer.from(data).toString("hex");

function signed(flags: number, host = "approve.example.com"): Assertion {
    const authData = Buffer.concat([sha256(host), Uint8Array.of(flags, 0, 0, 0, 1)]);
    const clientData = bytes(`${START}"${ORIGIN}"}`);
    const signature = sign("sha256", Buffer.concat([authData, sha256(clientData)]), privateKey);
    return { authData, clientData, signature };
}

void test("a challenge that is not exactly as specified is refused", () => {
    const room = 3055 - challengeWith({ arguments: "\0" }).length;
    const longest = challengeWith({ arguments: "x".repeat(room) + "\0" });
    const wrong: Fields[] = [
        { head: [1, 1, 6, 1] },
        { head: [2, 3, 6, 1] },
        { head: [2, 2, 6, 1] },
        { head: [2, 1, 7, 1] },
        { head: [2, 1, 6, 0] },
        { head: [2, 1, 6, 3] },
        { user: "" },
        { host: "a\0b" },
        { input: "Terminal" },
        { arguments: "id" },
        { program: "", directory: "" },
        { program: "", arguments: "" },
        { arguments: "x".repeat(room + 1) + "\0" },
    ];
    const usual = challengeWith({});
    const cut = Array.from(usual.keys(), (length) => usual.subarray(0, length));

    assert.equal(readChallenge(longest).arguments[0]?.length, room);
    for (const challenge of [...wrong.map(challengeWith), ...cut, Uint8Array.of(...usual, 0)]) {
        assert.throws(() => readChallenge(challenge), { kind: "unreadable" });
    }
});

void test("an enrolment that holds a command is refused", () => {
    const challenge = challengeWith({ head: [2, 2, 6, 5] });
    assert.throws(() => readChallenge(challenge), { kind: "unreadable" });
});

void test("a link must be whole", () => {
    const whole = "A".repeat(22);
    assert.equal(new Link(whole).requestTopic.length, 26);
    for (const fragment of [whole.slice(1), `${whole}A`, `${whole}.`, `${whole.slice(1)}B`]) {
        assert.throws(() => new Link(fragment), { kind: "badLink" });
    }
});

void test("whoever has seen a link cannot put another request behind it", () => {
    const derive = (tag: string, from: Bytes): Bytes => sha256(Buffer.concat([str32(tag), from]));
    const meant = challengeWith({});
    const secret = derive("facein-link", meant).subarray(0, 16);
    const key = derive("facein-request-key", secret);
    const line = (challenge: Bytes): string =>
        toBase64(xsalsa20poly1305(key, new Uint8Array(24)).encrypt(challenge));
    const link = new Link(toBase64(secret));

    assert.deepEqual(link.open(line(meant)), meant);
    for (const other of [line(challengeWith({ arguments: "sh\0" })), line(meant).slice(4), ""]) {
        assert.equal(link.open(other), undefined);
    }
});

void test("the client data of each known browser is described", () => {
    const cases: [string, number, string][] = [
        [ORIGIN, 0, "}"],
        [ORIGIN, 0, ',"crossOrigin":false}'],
        [ORIGIN, 0, ',"crossOrigin":false,"other_keys_can_be_added_here":"x"}'],
        ["https:\\/\\/approve.example.com", 1, ',"androidPackageName":"com.android.chrome"}'],
    ];
    for (const [origin, form, tail] of cases) {
        const ending = describeClientData(bytes(`${START}"${origin}"${tail}`), DIGEST, ORIGIN);
        assert.equal(latin1(ending), String.fromCharCode(form, tail.length) + tail);
    }
});

void test("client data that the verifier would refuse is refused here, with advice", () => {
    const tails = ["", "} ", ' ,"a":1}', ',"crossOrigin":true}', ',"topOrigin":"x"}'];
    tails.push(',"type":1}', ',"challenge":1}', ',"origin":1}', ',"\\u006frigin":1}');
    const cases = [
        ...[...tails, `,"a":"${"x".repeat(250)}"}`].map((tail) => `${START}"${ORIGIN}"${tail}`),
        `${START}"${ORIGIN}:8443"}`,
        `{"challenge":"${toBase64(DIGEST)}","origin":"${ORIGIN}","type":"webauthn.get"}`,
    ];
    for (const text of cases) {
        const data = bytes(text);
        assert.throws(() => describeClientData(data, DIGEST, ORIGIN), { kind: "oddBrowser" });
    }
});

void test("one candidate is the key that signed, and they are in order", () => {
    const key = hex(publicKey.export({ type: "spki", format: "der" }).subarray(-65));
    for (const flags of [0x05, 0x0d, 0x1d, 0x05, 0x0d, 0x1d]) {
        const proof = prove(signed(flags), DIGEST, ORIGIN);
        assert.equal(proof.keys.filter((each) => hex(each) === key).length, 1);
        assert.ok(hex(proof.bytes.subarray(38, 54)) < hex(proof.bytes.subarray(118, 134)));
    }
});

void test("the two proofs share no k, even if the random bytes repeat", () => {
    const assertion = signed(0x05);
    const { bytes: proof } = prove(assertion, DIGEST, ORIGIN, () => new Uint8Array(32).fill(1));
    const { s } = p256.Signature.fromBytes(assertion.signature, "der");
    const { Fn } = p256.Point;
    const at = (offset: number): bigint => Fn.fromBytes(proof.subarray(offset, offset + 32));

    // With one k, u1 - u2 = (c1 + c2) w.
    const guess = Fn.div(Fn.sub(at(86), at(166)), Fn.add(at(54), at(134)));
    assert.ok(guess !== s && guess !== Fn.neg(s));
});

void test("an assertion that the verifier would refuse is refused here, with advice", () => {
    const cases = [
        ...[0x01, 0x04, 0x15, 0x45, 0x85].map((flags) => signed(flags)),
        signed(0x05, "example.com"),
        { ...signed(0x05), signature: new Uint8Array(256).fill(1) },
    ];
    for (const assertion of cases) {
        assert.throws(() => prove(assertion, DIGEST, ORIGIN), { kind: "oddPasskey" });
    }
});
