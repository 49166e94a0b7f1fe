// What follows from a link's secret S: the two topics, and the boxes that pass through them.
import { hsalsa, xsalsa20poly1305 } from "@noble/ciphers/salsa";
import { equalBytes, u32 } from "@noble/ciphers/utils";
import { x25519 } from "@noble/curves/ed25519";
import { blake2b } from "@noble/hashes/blake2";
import { sha256 } from "@noble/hashes/sha2";
import { concatBytes, randomBytes, utf8ToBytes } from "@noble/hashes/utils";

import { Failure } from "./failure";
import { type Bytes, fromBase64, str32, toBase64 } from "./wire";

const SECRET_SIZE = 16;
const NONCE_SIZE = 24;
const MAX_LINE = 4095;

const derive = (tag: string, from: Bytes): Bytes => sha256(concatBytes(str32(tag), from));

export class Link {
    readonly requestTopic: string;
    readonly replyTopic: string;
    private readonly secret: Bytes;

    constructor(fragment: string) {
        const secret = fromBase64(fragment);
        if (secret?.length !== SECRET_SIZE) {
            throw new Failure("badLink");
        }
        const topic = (tag: string): string => "fi" + toBase64(derive(tag, secret).subarray(0, 18));
        this.secret = secret;
        this.requestTopic = topic("facein-request-topic");
        this.replyTopic = topic("facein-reply-topic");
    }

    /**
     * The challenge in a line, if that is the one this link stands for. Whoever has seen the link
     * can seal another, so the box alone proves nothing.
     */
    open(line: string): Bytes | undefined {
        const box = line.length <= MAX_LINE ? fromBase64(line) : undefined;
        if (box === undefined) {
            return undefined;
        }
        const key = derive("facein-request-key", this.secret);
        try {
            const challenge = xsalsa20poly1305(key, new Uint8Array(NONCE_SIZE)).decrypt(box);
            const secret = derive("facein-link", challenge).subarray(0, SECRET_SIZE);
            return equalBytes(secret, this.secret) ? challenge : undefined;
        } catch {
            return undefined;
        }
    }
}

/** libsodium's crypto_box_seal, as a line. */
export function seal(message: Bytes, recipient: Bytes): string {
    const secret = randomBytes(32);
    const sender = x25519.getPublicKey(secret);
    const shared = x25519.getSharedSecret(secret, recipient);
    const key = new Uint8Array(32);
    hsalsa(u32(utf8ToBytes("expand 32-byte k")), u32(shared), new Uint32Array(4), u32(key));
    const nonce = blake2b(concatBytes(sender, recipient), { dkLen: NONCE_SIZE });
    return toBase64(concatBytes(sender, xsalsa20poly1305(key, nonce).encrypt(message)));
}
