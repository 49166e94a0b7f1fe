// The page without a link: it says what it is, and tries each step of an approval on this phone.
import { randomBytes, utf8ToBytes } from "@noble/hashes/utils";

import { Failure } from "./failure";
import { Link } from "./link";
import { createPasskey, discardPasskey, proveWithPasskey, requirePasskeys } from "./passkey";
import type { Asking, Passkey } from "./passkey";
import type { Relay } from "./relay";
import { advice, element, list, paragraph, show } from "./screen";
import { toBase64 } from "./wire";

const STEPS = [
    "The browser has passkeys",
    "The relay passes a message",
    "The phone makes a passkey",
    "The page makes a proof",
];
const READS = 5;
const PAUSE_MS = 1000;
const NAME = "FaceIn self-test (safe to delete)";
/** Fixed, so that a second test replaces the first one's passkey. An enrolled one's is random. */
const USER_ID = utf8ToBytes("facein-self-test");

function checklist(passed: number): HTMLElement {
    const items = STEPS.map((step, index) => {
        const state = index < passed ? "Passed" : "To do";
        return element("li", index < passed ? "passed" : "", step, element("span", "", state));
    });
    return list("ol", "steps", items);
}

function showStep(passed: number, text: string, label: string, run: () => Promise<void>): void {
    show({
        title: "Check this phone",
        content: [paragraph(text), checklist(passed)],
        actions: [{ label, primary: true, run }],
    });
}

/** A busy ntfy writes its cache in batches, a second or so after the post. */
async function tryRelay(relay: Relay): Promise<void> {
    const topic = new Link(toBase64(randomBytes(16))).replyTopic;
    await relay.post(topic, NAME);
    for (let reads = 1; !(await relay.read([topic])).some(({ text }) => text === NAME); reads++) {
        if (reads === READS) {
            throw new Failure("relayForgets");
        }
        await new Promise((resume) => setTimeout(resume, PAUSE_MS));
    }
}

function askToUse(asking: Asking, passkey: Passkey): void {
    showStep(3, "Now unlock the passkey, as you would to approve.", "Use passkey", async () => {
        await proveWithPasskey(asking, passkey);
        discardPasskey(passkey);
        show({
            title: "This phone works",
            mood: "good",
            content: [
                checklist(STEPS.length),
                advice("To enrol it, run `sudo facein enroll --web` on the computer."),
                paragraph(`If “${NAME}” is still among your passkeys, delete it.`),
            ],
        });
    });
}

export function offerSelfTest(relay: Relay): void {
    const asking = { digest: randomBytes(32), signal: new AbortController().signal };
    const introduction =
        "This page approves logins and commands for your computers, which each give you a link " +
        "to it. The check takes a minute, and approves nothing.";

    showStep(0, introduction, "Start the check", async () => {
        requirePasskeys();
        await tryRelay(relay);
        showStep(2, "Next, a passkey that is only for this check.", "Make passkey", async () => {
            askToUse(asking, await createPasskey(asking, USER_ID, NAME));
        });
    });
}
