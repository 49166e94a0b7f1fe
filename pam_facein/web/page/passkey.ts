// The browser's passkeys. Each call must come straight from a tap, or Safari refuses it.
import { equalBytes } from "@noble/curves/utils";
import { hexToBytes } from "@noble/hashes/utils";

import { Failure } from "./failure";
import { type Proof, prove } from "./proof";
import { type Bytes, toBase64 } from "./wire";

const ES256 = -7;
const TIMEOUT_MS = 120_000;
/** What precedes the point in the SubjectPublicKeyInfo of every P-256 key. */
const KEY_PREFIX = hexToBytes("3059301306072a8648ce3d020106082a8648ce3d030107034200");
const KEY_SIZE = 65;

export interface Passkey {
    readonly id: Bytes;
    readonly key: Bytes;
}

export interface Asking {
    readonly digest: Bytes;
    readonly signal: AbortSignal;
}

export function requirePasskeys(): void {
    if (!window.isSecureContext) {
        throw new Failure("insecure");
    }
    if (!("PublicKeyCredential" in window) || !("credentials" in navigator)) {
        throw new Failure("noWebAuthn");
    }
}

/** A browser gives the same error whether the person cancelled or has no passkey. */
async function ask(
    call: Promise<Credential | null>,
    otherwise: "noPasskey" | "notCreated",
): Promise<PublicKeyCredential> {
    try {
        const credential = await call;
        if (credential !== null) {
            return credential as PublicKeyCredential;
        }
    } catch (error) {
        const name = error instanceof Error ? error.name : "";
        if (name === "SecurityError") {
            throw new Failure("insecure");
        }
        if (name === "NotSupportedError" || name === "ConstraintError") {
            throw new Failure("oddPasskey");
        }
    }
    throw new Failure(otherwise);
}

/** A passkey with the same `userId` is overwritten, so that must never come from a request. */
export async function createPasskey(asking: Asking, userId: Bytes, name: string): Promise<Passkey> {
    const publicKey: PublicKeyCredentialCreationOptions = {
        challenge: asking.digest.slice(),
        rp: { id: location.hostname, name: "FaceIn" },
        user: { id: userId.slice(), name, displayName: name },
        pubKeyCredParams: [{ type: "public-key", alg: ES256 }],
        authenticatorSelection: {
            residentKey: "required",
            requireResidentKey: true,
            userVerification: "required",
        },
        attestation: "none",
        timeout: TIMEOUT_MS,
    };
    const call = navigator.credentials.create({ publicKey, signal: asking.signal });
    const credential = await ask(call, "notCreated");
    const response = credential.response as Partial<AuthenticatorAttestationResponse>;
    if (response.getPublicKey === undefined) {
        throw new Failure("oddBrowser");
    }
    const info = new Uint8Array(response.getPublicKey() ?? new ArrayBuffer(0));
    if (!equalBytes(info.subarray(0, -KEY_SIZE), KEY_PREFIX)) {
        throw new Failure("oddPasskey");
    }
    return { id: new Uint8Array(credential.rawId), key: info.subarray(-KEY_SIZE) };
}

/** With no passkey named, the person chooses one. */
export async function proveWithPasskey(asking: Asking, passkey?: Passkey): Promise<Proof> {
    const publicKey: PublicKeyCredentialRequestOptions = {
        challenge: asking.digest.slice(),
        rpId: location.hostname,
        allowCredentials: passkey ? [{ type: "public-key", id: passkey.id.slice() }] : [],
        userVerification: "required",
        timeout: TIMEOUT_MS,
    };
    const call = navigator.credentials.get({ publicKey, signal: asking.signal });
    const response = (await ask(call, "noPasskey")).response as AuthenticatorAssertionResponse;
    const assertion = {
        authData: new Uint8Array(response.authenticatorData),
        clientData: new Uint8Array(response.clientDataJSON),
        signature: new Uint8Array(response.signature),
    };
    const proof = prove(assertion, asking.digest, location.origin);
    if (passkey && !proof.keys.some((key) => equalBytes(key, passkey.key))) {
        throw new Failure("oddPasskey");
    }
    return proof;
}

/** Only newer browsers can be asked this, and none says whether it was done. */
export function discardPasskey(passkey: Passkey): void {
    const signals = PublicKeyCredential as {
        signalUnknownCredential?: (which: { rpId: string; credentialId: string }) => Promise<void>;
    };
    signals
        .signalUnknownCredential?.({ rpId: location.hostname, credentialId: toBase64(passkey.id) })
        .catch(() => undefined);
}
