// The verifier builds the client data itself, so the proof says only how this browser's differs.
import { concatBytes } from "@noble/hashes/utils";

import { Failure } from "./failure";
import { type Bytes, latin1, str8, toBase64, u8 } from "./wire";

const MAX_TAIL = 255;
const BARRED = /"(type|challenge|origin|crossOrigin|topOrigin)"|\\u/;

function isAllowed(tail: string): boolean {
    const rest = tail.replace(/^,"crossOrigin":false/, "");
    return tail.length <= MAX_TAIL && /^(,.*)?\}$/s.test(rest) && !BARRED.test(rest);
}

/** The end of P: u8 form || str8 tail. */
export function describeClientData(clientData: Bytes, digest: Bytes, origin: string): Bytes {
    const text = latin1(clientData);
    const spellings = [origin, origin.replace(/\//g, "\\/")];
    const start = `{"type":"webauthn.get","challenge":"${toBase64(digest)}"`;

    for (const [form, spelling] of spellings.entries()) {
        const head = `${start},"origin":"${spelling}"`;
        if (text.startsWith(head) && isAllowed(text.slice(head.length))) {
            return concatBytes(u8(form), str8(clientData.subarray(head.length)));
        }
    }
    throw new Failure("oddBrowser");
}
