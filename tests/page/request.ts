// Challenges for the tests, written from facein-protocol(7).
import { type Bytes, str32, str8 } from "../../pam_facein/web/page/wire";

export const bytes = (text: string): Bytes => Uint8Array.from(Buffer.from(text));

const USUAL = {
    head: [2, 1, 6, 1],
    user: "alice",
    service: "sudo",
    host: "laptop",
    from: "/dev/pts/0",
    input: "terminal",
    directory: "/home/alice",
    program: "sudo",
    arguments: "id\0",
};

export type Fields = Partial<typeof USUAL>;

export function challengeWith(changes: Fields): Bytes {
    const { head, user, service, host, from, input, ...command } = { ...USUAL, ...changes };
    const parts = [
        Uint8Array.from(head),
        new Uint8Array(64).fill(9),
        ...[user, service, host, from, input].map((text) => str8(bytes(text))),
        str32(command.directory),
        str8(bytes(command.program)),
        str32(command.arguments),
    ];
    return Uint8Array.from(Buffer.concat(parts));
}
