// What the person reads before they answer: every field of the challenge, whole.
import type { Challenge } from "./challenge";
import { piecesOf } from "./escape";
import { element, list } from "./screen";
import { WARNINGS, warningsOf } from "./warnings";
import type { Bytes } from "./wire";

const INPUTS: Record<Challenge["input"], string> = {
    terminal: "the terminal",
    none: "none",
    pipe: "a pipe",
    file: "a file",
};

/** Where a long word wraps, "/tmp/ x" would otherwise look like "/tmp/x". */
const withSpacesShown = (text: string): (Node | string)[] =>
    text.split(/( )/).map((part) => (part === " " ? element("span", "space", part) : part));

/** The page's own words are never in this type, so outside text cannot pass for them. */
export function outside(bytes: Bytes, ifEmpty = "unknown"): HTMLElement {
    if (bytes.length === 0) {
        return element("span", "absent", ifEmpty);
    }
    const pieces = piecesOf(bytes).flatMap(({ text, escaped }) =>
        escaped ? [element("mark", "", text)] : withSpacesShown(text),
    );
    const code = element("code", "", ...pieces);
    code.translate = false;
    return code;
}

export function facts(className: string, rows: Record<string, Node | string>): HTMLElement {
    const pairs = Object.entries(rows).map(([name, value]) =>
        element("div", "", element("dt", "", name), element("dd", "", value)),
    );
    return element("dl", className, ...pairs);
}

const items = (contents: readonly (Node | string)[]): HTMLElement[] =>
    contents.map((content) => element("li", "", content));

const section = (className: string, heading: string, content: Node): HTMLElement =>
    element("section", className, element("h2", "", heading), content);

export function describe(challenge: Challenge): HTMLElement[] {
    const { host, user, service, from, directory, program } = challenge;
    const words = [program, ...challenge.arguments].map((word) => outside(word, "empty"));
    const warnings = warningsOf(challenge).map((warning) => WARNINGS[warning]);
    const parts = [facts("who", { Computer: outside(host), User: outside(user) })];
    const details: Record<string, Node | string> = { Service: outside(service) };

    if (program.length > 0) {
        parts.push(section("command", "Command", list("ol", "", items(words))));
        details["Directory"] = outside(directory);
        details["Input"] = INPUTS[challenge.input];
    }
    details["From"] = outside(from);
    if (!challenge.enrols) {
        parts.push(facts("details", details));
    }
    if (warnings.length > 0) {
        parts.push(section("warnings", "Take care", list("ul", "", items(warnings))));
    }
    return parts;
}
