// Everything that can go wrong, with what to do about it.

const RUN_AGAIN = "Run the command again, and open its new link.";
const BROWSERS = "a current Safari, Chrome or Firefox";

const FAILURES = {
    badLink: [
        "This link is incomplete",
        "Scan the QR code again, or copy the whole link, with the 22 characters after the #.",
    ],
    expired: ["This request has expired", `The computer has stopped waiting. ${RUN_AGAIN}`],
    answered: [
        "This request was already answered",
        "A link works once. If the computer did not let you in, run the command again.",
    ],
    unreadable: [
        "This page cannot read the request",
        "Do not trust this link. If you have upgraded FaceIn on the computer, run " +
            "`facein page` there and upload the page again.",
    ],
    relayLacks: [
        "The relay has no such request",
        "If the link is new, try again in a moment. If it is old, run the command again. If " +
            "that does not help, run `sudo facein doctor` on the computer.",
    ],
    relayDown: [
        "The relay does not answer",
        "Check this phone’s connection and try again. If it is online, use another way in, and " +
            "run `sudo facein doctor` on the computer.",
    ],
    relayBusy: ["The relay is turning requests away", "Wait a minute and try again."],
    relayClosed: [
        "The relay refuses this phone",
        "Ask its owner to let anyone read and write the topics that begin with “fi”.",
    ],
    relayForgets: [
        "The relay keeps no messages",
        "Ask its owner to check that it is an ntfy server, and that its cache is turned on.",
    ],
    insecure: [
        "This page needs HTTPS and a host name",
        "Open it by the https:// name that is set as page= on the computer.",
    ],
    framed: [
        "This page is inside another",
        "That page could cover what you approve. Open the link in a tab of its own.",
    ],
    noWebAuthn: [
        "This browser has no passkeys",
        `Open the link in ${BROWSERS}, not in the browser inside another app.`,
    ],
    oddBrowser: [
        "FaceIn cannot use this browser’s answer",
        `Nothing was approved. Open the link in ${BROWSERS}, and turn off extensions that ` +
            "handle passkeys.",
    ],
    noPasskey: [
        "No passkey was used",
        "If you cancelled, try again. If this phone has no passkey for this page, use another " +
            "way in, and run `sudo facein enroll --web` on the computer.",
    ],
    notCreated: [
        "No passkey was made",
        "If you cancelled, try again. Otherwise check that this phone has a screen lock, and " +
            "that passkeys are turned on in its settings.",
    ],
    oddPasskey: [
        "FaceIn cannot use this passkey",
        "It must be of the kind ES256, and check your face, fingerprint or PIN. Set a screen " +
            "lock, or choose another place to keep the passkey, and try again.",
    ],
    unexpected: [
        "Something unexpected went wrong",
        `Reload the page. If it happens again, open the link in ${BROWSERS}.`,
    ],
} as const;

export class Failure extends Error {
    readonly remedy: string;

    constructor(readonly kind: keyof typeof FAILURES) {
        super(FAILURES[kind][0]);
        this.remedy = FAILURES[kind][1];
    }

    static of(error: unknown): Failure {
        if (error instanceof Failure) {
            return error;
        }
        console.error(error);
        return new Failure("unexpected");
    }
}
