// The notation of facein-protocol(7).
import { concatBytes, utf8ToBytes } from "@noble/hashes/utils";

export type Bytes = Uint8Array;

export const u8 = (value: number): Bytes => Uint8Array.of(value);

export const str8 = (bytes: Bytes): Bytes => concatBytes(u8(bytes.length), bytes);

export function str32(content: Bytes | string): Bytes {
    const bytes = typeof content === "string" ? utf8ToBytes(content) : content;
    const length = new Uint8Array(4);
    new DataView(length.buffer).setUint32(0, bytes.length);
    return concatBytes(length, bytes);
}

/** One character for each byte, for comparing text that need not be UTF-8. */
export const latin1 = (bytes: Bytes): string =>
    Array.from(bytes, (byte) => String.fromCharCode(byte)).join("");

export const toBase64 = (bytes: Bytes): string =>
    btoa(latin1(bytes)).replace(/\+/g, "-").replace(/\//g, "_").replace(/=/g, "");

/** Undefined unless the text is exactly what toBase64() writes. */
export function fromBase64(text: string): Bytes | undefined {
    if (!/^[\w-]*$/.test(text) || text.length % 4 === 1) {
        return undefined;
    }
    const decoded = atob(text.replace(/-/g, "+").replace(/_/g, "/"));
    const bytes = Uint8Array.from(decoded, (character) => character.charCodeAt(0));
    return toBase64(bytes) === text ? bytes : undefined;
}

/** Reading past the end sets `failed`, so that a parser need only check once. */
export class Reader {
    private failed = false;

    constructor(private rest: Bytes) {}

    take(length: number): Bytes {
        this.failed ||= length > this.rest.length;
        const taken = this.rest.subarray(0, length);
        this.rest = this.rest.subarray(length);
        return taken;
    }

    u8(): number {
        return this.take(1)[0] ?? 0;
    }

    str8(): Bytes {
        return this.take(this.u8());
    }

    str32(): Bytes {
        return this.take(this.take(4).reduce((length, byte) => length * 256 + byte, 0));
    }

    done(): boolean {
        return !this.failed && this.rest.length === 0;
    }
}
