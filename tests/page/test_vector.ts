// The page reproduces the vector for a passkey in facein-protocol(7), read from the manual.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";

import { readChallenge } from "../../pam_facein/web/page/challenge";
import { Link, seal } from "../../pam_facein/web/page/link";
import { keyId, prove } from "../../pam_facein/web/page/proof";
import { type Bytes, latin1 } from "../../pam_facein/web/page/wire";
import { bytes } from "./request";

const manual = readFileSync("man/facein-protocol.7", "utf8");
const vector = manual.slice(manual.indexOf("\n.Ss Vector for a passkey\n"));

function text(name: string): string {
    const lines = new RegExp(`\n${name}:((\n  .*)+)`).exec(vector)?.[1];
    assert.ok(lines !== undefined, `the manual has no ${name}`);
    return lines.replace(/\s/g, "");
}

const hex = (name: string): Bytes => Uint8Array.from(Buffer.from(text(name), "hex"));
const link = new Link(new URL(text("link")).hash.slice(1));

void test("the link leads to the topics and opens the request", () => {
    assert.equal(link.requestTopic, text("request topic"));
    assert.equal(link.replyTopic, text("reply topic"));
    assert.deepEqual(link.open(text("request")), hex("C"));
});

void test("the request is read as the manual describes it", () => {
    const { host, user, program, arguments: words } = readChallenge(hex("C"));
    assert.equal([host, user, program, ...words].map(latin1).join(), "example,alice,sudo,id,-u");
});

void test("the signature becomes the proof, byte for byte", () => {
    const assertion = {
        authData: hex("authData"),
        clientData: bytes(text("D")),
        signature: hex("signature"),
    };
    const draws = ["random bytes for s", "random bytes for n - s"];
    const { digest } = readChallenge(hex("C"));
    const proof = prove(assertion, digest, text("origin"), () => hex(draws.shift() ?? "more"));
    assert.deepEqual(proof.bytes, hex("P"));
    assert.deepEqual(keyId(hex("public key")), hex("key id"));
});

void test("a reply is as long as the manual's, and never the same", () => {
    const { replyKey } = readChallenge(hex("C"));
    const reply = (): string => seal(Uint8Array.of(0, ...hex("P")), replyKey);
    assert.equal(reply().length, text("reply").length);
    assert.notEqual(reply(), reply());
});
