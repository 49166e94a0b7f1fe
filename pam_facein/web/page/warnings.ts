// A command line is not its effect. These are the common ways in which the two differ; a command
// with no warning can still do anything that its program can.
import type { Challenge } from "./challenge";
import { piecesOf } from "./escape";
import { latin1 } from "./wire";

export const WARNINGS = {
    session: "This opens a session. Whoever asked for it can then run anything as this user.",
    code: "Approve only if you are logging in yourself, right now, to the computer named above.",
    su: "su hands over the other account. What runs in it is not limited to what is shown here.",
    shell: "This starts a shell or an interpreter, which can run code that is not shown here.",
    launcher: "This program starts another, or changes how it runs. Read every argument.",
    edit: "sudoedit saves whatever the editor writes, and that is not shown here.",
    keys: "This lets another key or phone log in. Approve only if you are adding one yourself.",
    option: "An option before the command can change what runs, or how.",
    variable: "NAME=value sets a variable, which can make the program run other code.",
    relative: "A relative path can name any file that the caller has put there.",
    search: "doas may look this name up in the caller’s PATH, and run any program of theirs.",
    place: "The program is outside the system’s directories, so the caller may have written it.",
    input: "The command is fed from a pipe or a file, whose content is not shown here.",
    hidden: "There are invisible characters. They are highlighted, and written as escapes.",
    foreign: "There are characters outside ASCII, which can look like other letters.",
} as const;

export type Warning = keyof typeof WARNINGS;

/** A name, with or without a version such as that of python3.11. */
const named = (names: string): RegExp => new RegExp(`^(${names.replace(/ /g, "|")})[-\\d.]*$`);

const PROGRAMS: readonly (readonly [RegExp, Warning])[] = [
    [named("su runuser login"), "su"],
    [named("sudoedit"), "edit"],
    [named("r?(a|ba|da|z|c|tc|k|mk|fi|ya)?sh busybox nu pwsh xonsh"), "shell"],
    [named("python pypy perl ruby irb node nodejs deno bun php lua luajit java"), "shell"],
    [named("[gmn]?awk tclsh wish expect Rscript guile make gdb"), "shell"],
    [named("sudo doas pkexec run0 env xargs nice ionice nohup setsid stdbuf time"), "launcher"],
    [named("timeout watch flock taskset chrt chroot unshare nsenter setpriv strace"), "launcher"],
    [named("systemd-run script tmux screen"), "launcher"],
];

/** sudo's options that take a value, and the long forms of those and of the ones judged below. */
const WITH_VALUE = "aCcDghpRrTtUu";
const LONG_OPTIONS = Object.entries({
    "non-interactive": "n",
    "set-home": "H",
    user: "u",
    shell: "s",
    login: "i",
    edit: "e",
    "auth-type": "a",
    "close-from": "C",
    "login-class": "c",
    chdir: "D",
    group: "g",
    host: "h",
    prompt: "p",
    chroot: "R",
    role: "r",
    "command-timeout": "T",
    type: "t",
    "other-user": "U",
});

const ADDS_KEYS = ["add", "enroll", "import", "setup", "sync"];
const SYSTEM_PROGRAM = /^\/(usr\/(local\/)?)?s?bin\/[^/]+$/;

const baseName = (path: string): string => path.slice(path.lastIndexOf("/") + 1);

/** The letters are sudo's. Those that doas has mean the same. */
function judgeOption(letter: string, found: Set<Warning>): void {
    if (!"nHu".includes(letter)) {
        found.add("option");
    }
    if ("si".includes(letter)) {
        found.add("shell");
    } else if (letter === "e") {
        found.add("edit");
    }
}

/** Judges one word of options, and says whether the next word is a value of theirs. */
function judgeOptions(word: string, found: Set<Warning>): boolean {
    if (word.startsWith("--")) {
        const [typed = ""] = word.slice(2).split("=");
        // A long option can be cut short. sudo itself refuses one that is then ambiguous.
        const letter = LONG_OPTIONS.find(([name]) => name.startsWith(typed))?.[1] ?? "?";
        judgeOption(letter, found);
        return WITH_VALUE.includes(letter) && !word.includes("=");
    }
    for (let at = 1; at < word.length; at++) {
        judgeOption(word.charAt(at), found);
        if (WITH_VALUE.includes(word.charAt(at))) {
            return at === word.length - 1;
        }
    }
    return false;
}

/** Judges what precedes the command, and returns the command's first word. */
function findCommand(words: readonly string[], found: Set<Warning>): string {
    let inOptions = true;
    let isValue = false;
    for (const word of words) {
        if (isValue) {
            isValue = false;
        } else if (inOptions && word === "--") {
            inOptions = false;
        } else if (inOptions && word.startsWith("-")) {
            isValue = judgeOptions(word, found);
        } else if (/^[^/=][^=]*=/.test(word)) {
            found.add("variable");
        } else {
            return word;
        }
    }
    return "";
}

function judgeProgram(path: string, found: Set<Warning>): void {
    for (const [pattern, warning] of PROGRAMS) {
        if (pattern.test(baseName(path))) {
            found.add(warning);
        }
    }
    if (path.includes("/") && !SYSTEM_PROGRAM.test(path)) {
        found.add(path.startsWith("/") ? "place" : "relative");
    }
}

function judgeCommand(program: string, words: readonly string[], found: Set<Warning>): void {
    if (program.includes("sudoedit")) {
        found.add("edit");
    }
    if (program === "su") {
        found.add("su");
    } else {
        const command = findCommand(words, found);
        // What follows sudoedit is a file, whose path matters only if it is relative.
        if (program !== "sudoedit" || !command.startsWith("/")) {
            judgeProgram(command, found);
        }
        // It has no secure_path.
        if (program === "doas" && /^[^/]+$/.test(command)) {
            found.add("search");
        }
    }
    if (words.some((word) => /(^|=)\.\.?(\/|$)/.test(word))) {
        found.add("relative");
    }
    const parts = words.flatMap((word) => word.split(/\s+/)).map(baseName);
    if (parts.some((part, at) => parts[at - 1] === "facein" && ADDS_KEYS.includes(part))) {
        found.add("keys");
    }
}

/** From `facein test`. The proof covers the service, so it opens no other. */
export const isTest = ({ service, program }: Challenge): boolean =>
    program.length === 0 && latin1(service) === "facein-test";

/** In the order of WARNINGS. */
export function warningsOf(challenge: Challenge): Warning[] {
    const { host, user, service, from, directory, program } = challenge;
    const texts = [host, user, service, from, directory, program, ...challenge.arguments];
    const pieces = texts.flatMap(piecesOf);
    const found = new Set<Warning>();

    if (program.length > 0) {
        judgeCommand(latin1(program), challenge.arguments.map(latin1), found);
        if (challenge.input === "pipe" || challenge.input === "file") {
            found.add("input");
        }
    } else if (!challenge.enrols && !isTest(challenge)) {
        found.add(challenge.needsCode ? "code" : "session");
    }
    if (pieces.some(({ escaped }) => escaped)) {
        found.add("hidden");
    }
    if (pieces.some(({ text }) => /[^ -~]/.test(text))) {
        found.add("foreign");
    }
    return (Object.keys(WARNINGS) as Warning[]).filter((warning) => found.has(warning));
}
