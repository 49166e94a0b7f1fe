// Outside text as it is shown: whatever the eye would miss or misread becomes an escape.
import { bytesToHex } from "@noble/hashes/utils";

import type { Bytes } from "./wire";

export interface Piece {
    readonly text: string;
    readonly escaped: boolean;
}

const SPACE = 0x20;
// U+2800 is the blank Braille cell, and U+FFFC and U+FFFD stand in for something else.
const UNSEEN = /[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800\ufffc\ufffd]/u;
const NAMED = new Map([
    ["\t", "\\t"],
    ["\n", "\\n"],
    ["\r", "\\r"],
]);
const decoder = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });

function decode(bytes: Bytes): string | undefined {
    try {
        return decoder.decode(bytes);
    } catch {
        return undefined;
    }
}

/** The piece for the character at an offset, and its size in bytes. */
function pieceAt(bytes: Bytes, at: number): [Piece, number] {
    const lead = bytes[at] ?? 0;
    const size = lead < 0xc0 ? 1 : lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
    const character = decode(bytes.subarray(at, at + size));
    const byte = `\\x${bytesToHex(Uint8Array.of(lead))}`;

    if (character === undefined) {
        return [{ text: byte, escaped: true }, 1];
    }
    // A single space between words can be seen. A run could push the rest out of sight.
    const betweenWords = lead === SPACE && at > 0 && (bytes[at + 1] ?? SPACE) !== SPACE;
    if (betweenWords || !UNSEEN.test(character)) {
        return [{ text: character, escaped: false }, size];
    }
    const point = (character.codePointAt(0) ?? 0).toString(16);
    const text = NAMED.get(character) ?? (size === 1 ? byte : `\\u{${point}}`);
    return [{ text, escaped: true }, size];
}

export function piecesOf(bytes: Bytes): Piece[] {
    const pieces: Piece[] = [];
    for (let at = 0; at < bytes.length; ) {
        const [piece, size] = pieceAt(bytes, at);
        const last = pieces[pieces.length - 1];
        if (last?.escaped === piece.escaped) {
            pieces[pieces.length - 1] = { ...last, text: last.text + piece.text };
        } else {
            pieces.push(piece);
        }
        at += size;
    }
    return pieces;
}

export const escape = (bytes: Bytes): string =>
    piecesOf(bytes)
        .map(({ text }) => text)
        .join("");
