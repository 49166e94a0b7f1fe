// The screens from a link to its answer: a login, a command or an enrolment.
import { bytesToNumberBE } from "@noble/curves/utils";
import { bytesToHex, concatBytes, randomBytes, utf8ToBytes } from "@noble/hashes/utils";

import type { Challenge } from "./challenge";
import { escape } from "./escape";
import type { Link } from "./link";
import { Mailbox } from "./mailbox";
import { createPasskey, discardPasskey, proveWithPasskey } from "./passkey";
import type { Asking, Passkey } from "./passkey";
import { keyId } from "./proof";
import type { Relay } from "./relay";
import { describe, facts, outside } from "./request_view";
import { type Action, advice, element, paragraph, show, showFailure } from "./screen";
import { isTest } from "./warnings";
import { type Bytes, str8 } from "./wire";

const CODE_DIGITS = 6;

/** From so many bytes, the remainder has no bias that matters. */
function drawCode(): string {
    const number = bytesToNumberBE(randomBytes(16)) % 10n ** BigInt(CODE_DIGITS);
    return number.toString().padStart(CODE_DIGITS, "0");
}

/** The digits apart, so that a screen reader does not say them as one large number. */
function codeView(code: string): HTMLElement {
    const view = element("p", "code", code);
    view.setAttribute("role", "img");
    view.setAttribute("aria-label", `Code ${Array.from(code).join(" ")}`);
    return view;
}

class Answer {
    private readonly code: string;
    private readonly asking: Asking;

    constructor(
        private readonly challenge: Challenge,
        private readonly mailbox: Mailbox,
    ) {
        this.code = challenge.needsCode ? drawCode() : "";
        this.asking = { digest: challenge.digest, signal: mailbox.signal };
    }

    ask(): void {
        const { enrols, program } = this.challenge;
        if (enrols) {
            this.askToEnrol();
            return;
        }
        const subject = program.length > 0 ? "command" : "login";
        show({
            title: `Approve this ${isTest(this.challenge) ? "test" : subject}?`,
            content: describe(this.challenge),
            actions: this.refuseOr({ label: "Approve", guarded: true, run: () => this.approve() }),
        });
    }

    private refuseOr(action: Action): Action[] {
        return [
            { label: "Refuse", run: () => this.refuse() },
            { ...action, primary: true },
        ];
    }

    private async refuse(): Promise<void> {
        await this.mailbox.refuse(this.challenge);
        show({
            title: "Refused",
            mood: "refused",
            content: [
                paragraph("Nothing was approved."),
                paragraph("If you did not expect this request, find out what made it."),
            ],
        });
    }

    private async send(...parts: Bytes[]): Promise<void> {
        const code = str8(utf8ToBytes(this.code));
        await this.mailbox.reply(this.challenge, concatBytes(code, ...parts));
    }

    private async approve(): Promise<void> {
        await this.send((await proveWithPasskey(this.asking)).bytes);
        if (this.challenge.needsCode) {
            this.showCode();
            return;
        }
        show({
            title: "Approval sent",
            mood: "good",
            content: [
                paragraph(outside(this.challenge.host), " now checks it. You can close this page."),
                paragraph(
                    "If it does not let you in, it may not know the passkey that you chose. Run " +
                        "the command again and choose another, or enrol this phone there.",
                ),
            ],
        });
    }

    private showCode(...more: Node[]): void {
        show({
            title: "Type this code",
            content: [
                codeView(this.code),
                paragraph(
                    "Type it at your own prompt from ",
                    outside(this.challenge.host),
                    ". Never give it to anyone who asks for it.",
                ),
                ...more,
            ],
        });
    }

    private askToEnrol(): void {
        show({
            title: "Enrol this phone?",
            content: [
                ...describe(this.challenge),
                advice(
                    "This makes a passkey with which you approve that user’s requests. Go on " +
                        "only if you have just run `facein enroll --web` there yourself.",
                ),
            ],
            actions: this.refuseOr({ label: "Make passkey", run: () => this.makePasskey() }),
        });
    }

    private async makePasskey(): Promise<void> {
        const name = `${escape(this.challenge.user)}@${escape(this.challenge.host)}`;
        const passkey = await createPasskey(this.asking, randomBytes(32), name);

        // One that is never enrolled would be offered at each approval, under the same name.
        this.mailbox.signal.addEventListener("abort", () => {
            discardPasskey(passkey);
        });
        show({
            title: "Now try the passkey",
            content: [paragraph("Unlock it once more, to show the computer that it works.")],
            actions: this.refuseOr({ label: "Use passkey", run: () => this.enrol(passkey) }),
        });
    }

    private async enrol(passkey: Passkey): Promise<void> {
        await this.send((await proveWithPasskey(this.asking, passkey)).bytes, passkey.key);
        this.showCode(
            facts("key", { "Key id": element("code", "", bytesToHex(keyId(passkey.key))) }),
            paragraph("The computer should then show the same key id."),
        );
    }
}

export async function answerLink(relay: Relay, link: Link): Promise<void> {
    const mailbox: Mailbox = new Mailbox(relay, link, {
        arrived: (challenge) => {
            new Answer(challenge, mailbox).ask();
        },
        ended: showFailure,
    });
    show({ title: "Fetching the request", mood: "waiting", content: [] });
    await mailbox.open();
}
