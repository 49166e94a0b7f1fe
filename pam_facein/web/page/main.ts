import { answerLink } from "./answer";
import { Failure } from "./failure";
import { Link } from "./link";
import { requirePasskeys } from "./passkey";
import { Relay } from "./relay";
import { showFailure } from "./screen";
import { offerSelfTest } from "./self_test";

async function start(): Promise<void> {
    // A static host may send no header against framing, and a meta tag cannot forbid it.
    if (window.top !== window) {
        throw new Failure("framed");
    }
    const setting = document.querySelector<HTMLMetaElement>("meta[name=facein-relay]");
    const relay = new Relay(setting?.content ?? "");
    const fragment = location.hash.slice(1);

    if (fragment === "") {
        offerSelfTest(relay);
        return;
    }
    const link = new Link(fragment);
    requirePasskeys();
    await answerLink(relay, link);
}

// A second link that opens in this tab changes only the fragment.
window.addEventListener("hashchange", () => {
    location.reload();
});
start().catch(showFailure);
