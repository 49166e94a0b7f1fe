// Putting a screen on the page. Text only ever becomes text nodes: nothing here parses HTML.
import { Failure } from "./failure";

const GUARD_MS = 1000;

type Child = Node | string;

export function element<Tag extends keyof HTMLElementTagNameMap>(
    tag: Tag,
    className: string,
    ...children: Child[]
): HTMLElementTagNameMap[Tag] {
    const made = document.createElement(tag);
    if (className !== "") {
        made.className = className;
    }
    made.append(...children);
    return made;
}

export const paragraph = (...children: Child[]): HTMLElement => element("p", "", ...children);

/** The page's own words, in which a `command` is set apart and kept on one line. */
export function advice(text: string): HTMLElement {
    const parts = text.split("`").map((part, at) => (at % 2 ? element("kbd", "", part) : part));
    return paragraph(...parts);
}

export function list(tag: "ol" | "ul", className: string, items: HTMLElement[]): HTMLElement {
    const made = element(tag, className, ...items);
    // Safari's screen reader ignores a list that has no bullets, unless it is told.
    made.setAttribute("role", "list");
    return made;
}

export interface Action {
    readonly label: string;
    readonly primary?: boolean;
    /** It takes no tap until it has been in sight for a moment. */
    readonly guarded?: boolean;
    /** If it fails, the screen stays and says why. */
    readonly run: () => Promise<void> | void;
}

export interface Screen {
    readonly title: string;
    readonly mood?: "good" | "bad" | "refused" | "waiting";
    readonly content: readonly Child[];
    readonly actions?: readonly Action[];
}

/**
 * A site that has a handle on this tab can load another request into it, or uncover it, just as a
 * finger comes down.
 */
function guard(button: HTMLButtonElement): void {
    let timer: number | undefined;

    function restart(): void {
        button.disabled = true;
        window.clearTimeout(timer);
        timer = window.setTimeout(() => {
            button.disabled = document.hidden;
        }, GUARD_MS);
    }
    document.addEventListener("visibilitychange", restart);
    restart();
}

/** The buttons come last and do not float, so that the whole request has passed before them. */
function footer(actions: readonly Action[]): HTMLElement {
    const alert = element("div", "alert");
    alert.setAttribute("role", "alert");
    const row = element("div", "actions");
    const whole = element("div", "footer", alert, row);

    async function perform(action: Action): Promise<void> {
        if (row.getAttribute("aria-busy") === "true") {
            return;
        }
        row.setAttribute("aria-busy", "true");
        alert.replaceChildren();
        try {
            await action.run();
        } catch (error) {
            const { message, remedy } = Failure.of(error);
            alert.append(element("strong", "", message), advice(remedy));
            whole.scrollIntoView({ block: "end" });
        }
        row.removeAttribute("aria-busy");
    }

    for (const action of actions) {
        const button = element("button", action.primary === true ? "primary" : "", action.label);
        button.addEventListener("click", () => void perform(action));
        if (action.guarded === true) {
            guard(button);
        }
        row.append(button);
    }
    return whole;
}

export function show({ title, mood, content, actions = [] }: Screen): void {
    const heading = element("h1", "", title);
    const main = element("main", mood ?? "", heading, ...content, footer(actions));

    document.querySelector("main")?.replaceWith(main);
    document.title = `${title} – FaceIn`;
    // A screen reader then starts from the top of what is new.
    heading.tabIndex = -1;
    heading.focus();
    window.scrollTo(0, 0);
}

const RELOAD: Action = {
    label: "Try again",
    primary: true,
    run: () => {
        location.reload();
    },
};

export function showFailure(error: unknown): void {
    const { kind, message, remedy } = Failure.of(error);
    const mayPass = kind.startsWith("relay") || kind === "unexpected";
    show({
        title: message,
        mood: "bad",
        content: [advice(remedy)],
        actions: mayPass ? [RELOAD] : [],
    });
}
