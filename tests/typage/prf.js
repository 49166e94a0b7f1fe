// usage: prf.js encrypt|decrypt IDENTITY-FILE DEVICE, from standard input to standard output.
// Runs typage with a stand-in for the browser, which asks a key through libfido2's own tool.
import { execFileSync } from "node:child_process";
import { createHash, webcrypto } from "node:crypto";
import { readFileSync } from "node:fs";

const [direction, identityFile, device] = process.argv.slice(2);
const base64 = (bytes) => Buffer.from(bytes).toString("base64");

// As WebAuthn's prf extension maps its inputs to hmac-secret's salts.
const salt = (input) => createHash("sha256").update("WebAuthn PRF\0").update(input).digest();

async function get({ publicKey: request }) {
    const { first, second } = request.extensions.prf.eval;
    const input = [
        base64(createHash("sha256").update(request.challenge).digest()),
        request.rpId,
        base64(request.allowCredentials[0].id),
        base64(Buffer.concat([salt(first), salt(second)])),
        "",
    ].join("\n");
    const output = execFileSync("fido2-assert", ["-G", "-h", "-p", "-v", device], { input });
    const secret = new Uint8Array(Buffer.from(output.toString().trim().split("\n").at(-1), "base64"));
    const results = { first: secret.slice(0, 32), second: secret.slice(32) };
    return { getClientExtensionResults: () => ({ prf: { results } }) };
}

// Node 18 has neither.
globalThis.crypto ??= webcrypto;
Object.defineProperty(globalThis, "navigator", { value: { credentials: { get } } });

const age = await import("age-encryption");
const identity = readFileSync(identityFile, "utf8").split("\n")[0];
const input = new Uint8Array(readFileSync(0));
if (direction === "encrypt") {
    const encrypter = new age.Encrypter();
    encrypter.addRecipient(new age.webauthn.WebAuthnRecipient({ identity }));
    process.stdout.write(await encrypter.encrypt(input));
} else {
    const decrypter = new age.Decrypter();
    decrypter.addIdentity(new age.webauthn.WebAuthnIdentity({ identity }));
    process.stdout.write(await decrypter.decrypt(input));
}
