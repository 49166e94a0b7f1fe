// The long challenge C, read strictly: the page signs only what it can show whole.
import { sha256, sha512 } from "@noble/hashes/sha2";
import { concatBytes, utf8ToBytes } from "@noble/hashes/utils";

import { Failure } from "./failure";
import { type Bytes, Reader, latin1, str32, u8 } from "./wire";

const VERSION = 2;
const ROUTE_WEB = 6;
const LOGIN = 1;
const ENROLMENT = 2;
const VERIFY = 0x01;
const CODE_REQUIRED = 0x04;
const MAX_SIZE = 3055;
const INPUTS = ["terminal", "none", "pipe", "file"] as const;

export interface Command {
    readonly input: (typeof INPUTS)[number];
    readonly directory: Bytes;
    /** Empty for a login, which runs no command. */
    readonly program: Bytes;
    readonly arguments: readonly Bytes[];
}

export interface Challenge extends Command {
    readonly enrols: boolean;
    readonly needsCode: boolean;
    readonly replyKey: Bytes;
    readonly user: Bytes;
    readonly service: Bytes;
    readonly host: Bytes;
    readonly from: Bytes;
    /** What the passkey is given: SHA-256(M). */
    readonly digest: Bytes;
}

function check(condition: boolean): asserts condition {
    if (!condition) {
        throw new Failure("unreadable");
    }
}

function text(bytes: Bytes, least = 0, most = MAX_SIZE): Bytes {
    check(!bytes.includes(0) && bytes.length >= least && bytes.length <= most);
    return bytes;
}

function splitArguments(bytes: Bytes): Bytes[] {
    const words: Bytes[] = [];
    for (let start = 0; start < bytes.length; ) {
        const end = bytes.indexOf(0, start);
        check(end >= 0);
        words.push(bytes.subarray(start, end));
        start = end + 1;
    }
    return words;
}

function readCommand(reader: Reader): Command {
    const inputName = latin1(reader.str8());
    const input = INPUTS.find((name) => name === inputName);
    check(input !== undefined);
    return {
        input,
        directory: text(reader.str32()),
        program: text(reader.str8()),
        arguments: splitArguments(reader.str32()),
    };
}

function digestOf(challenge: Bytes): Bytes {
    const hash = sha512(concatBytes(challenge, u8(0)));
    const fields = ["facein-auth", "", "sha512", hash].map(str32);
    return sha256(concatBytes(utf8ToBytes("SSHSIG"), ...fields));
}

export function readChallenge(bytes: Bytes): Challenge {
    const reader = new Reader(bytes);
    const [version, purpose, route, options] = [reader.u8(), reader.u8(), reader.u8(), reader.u8()];
    check(bytes.length <= MAX_SIZE && version === VERSION && route === ROUTE_WEB);
    check((options & ~CODE_REQUIRED) === VERIFY);
    reader.take(32); // The nonce.
    const challenge: Challenge = {
        enrols: purpose === ENROLMENT,
        needsCode: (options & CODE_REQUIRED) !== 0,
        replyKey: reader.take(32),
        user: text(reader.str8(), 1, 128),
        service: text(reader.str8(), 1, 64),
        host: text(reader.str8(), 0, 64),
        from: text(reader.str8()),
        ...readCommand(reader),
        digest: digestOf(bytes),
    };
    check(reader.done());
    const noCommand = challenge.program.length === 0;
    check(purpose === LOGIN || (challenge.enrols && challenge.needsCode && noCommand));
    check(!noCommand || challenge.directory.length + challenge.arguments.length === 0);
    return challenge;
}
