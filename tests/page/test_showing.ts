// What the page makes of a command line: its escapes and its warnings.
import assert from "node:assert/strict";
import { test } from "node:test";

import { readChallenge } from "../../pam_facein/web/page/challenge";
import { escape, piecesOf } from "../../pam_facein/web/page/escape";
import { warningsOf } from "../../pam_facein/web/page/warnings";
import { type Fields, bytes, challengeWith } from "./request";

const warnings = (fields: Fields): string =>
    warningsOf(readChallenge(challengeWith(fields))).join(" ");

void test("what cannot be seen is escaped", () => {
    const cases = {
        "a b <i>&amp;\\n'\"": "a b <i>&amp;\\n'\"",
        "größe 日本 🙂": "größe 日本 🙂",
        "a\nb\r\t\x1b[2K\x7f": "a\\nb\\r\\t\\x1b[2K\\x7f",
        " a   b ": "\\x20a\\x20\\x20 b\\x20",
        "\ufeffa\u202eb\u2066\u200b\u00ad": "\\u{feff}a\\u{202e}b\\u{2066}\\u{200b}\\u{ad}",
        "\u00a0\u2028\u3164\u2800\u0085": "\\u{a0}\\u{2028}\\u{3164}\\u{2800}\\u{85}",
        "a\ufe0f\u{e0041}\ue000\ufffd": "a\\u{fe0f}\\u{e0041}\\u{e000}\\u{fffd}",
    };
    for (const [text, shown] of Object.entries(cases)) {
        assert.equal(escape(bytes(text)), shown);
    }
});

void test("each byte that is not UTF-8 is shown, and takes no other with it", () => {
    const cases = { c361: "\\xc3a", c0af: "\\xc0\\xaf", eda080: "\\xed\\xa0\\x80", e2: "\\xe2" };
    for (const [hex, shown] of Object.entries(cases)) {
        assert.equal(escape(Buffer.from(hex, "hex")), shown);
    }
});

void test("text that looks like an escape is not marked as one", () => {
    assert.deepEqual(piecesOf(bytes("\\n\n")), [
        { text: "\\n", escaped: false },
        { text: "\\n", escaped: true },
    ]);
});

void test("command lines", () => {
    const cases = {
        "sudo apt install htop": "",
        "sudo -n -H -u bob -- /usr/bin/id -s": "",
        "sudo -nHubash ls": "",
        "sudo -u bash --user=sh --user su --non-interactive id": "",
        "sudo dd if=/dev/zero": "",
        "sudo apt install python3 bash": "",
        "sudo shred x": "",
        "sudo facein list": "",
        "sudo -k id": "option",
        "sudo --preserve-env=PATH id": "option",
        "sudo -g bash id": "option",
        "sudo -s": "shell option",
        "sudo -ni id": "shell option",
        "sudo -u bob --sh id": "shell option",
        "sudo --login": "shell option",
        "sudo -D /tmp -p x bash": "shell option",
        "sudo --chd /tmp -E /bin/sh": "shell option",
        "sudo -- bash": "shell",
        "sudo /usr/bin/python3.11 /opt/x": "shell",
        "sudo LD_PRELOAD=/tmp/x id": "variable",
        "sudo -n A=1 -s": "shell option variable",
        "sudo ./install": "relative",
        "sudo bin/tool": "relative",
        "sudo apt install ./x.deb": "relative",
        "sudo /tmp/id": "place",
        "sudo /usr/bin/../../tmp/id": "place",
        "sudo env sh": "launcher",
        "sudo su -": "su",
        "su -c id": "su",
        "sudo -e /etc/hosts": "edit option place",
        "sudoedit /etc/hosts": "edit",
        "doas -s": "shell option",
        "doas -u bob id": "search",
        "doas /usr/bin/id": "",
        "sudo facein add alice": "keys",
        "sudo /usr/bin/facein enroll --web": "keys",
        "sudo nice facein import x": "launcher keys",
        "sudo echo a\u202eb": "hidden",
        "sudo \u0430pt update": "foreign",
    };
    for (const [line, expected] of Object.entries(cases)) {
        const [program = "", ...words] = line.split(" ");
        assert.equal(warnings({ program, arguments: words.join("\0") + "\0" }), expected, line);
    }
});

void test("the other fields", () => {
    const login = { program: "", arguments: "", directory: "" };
    assert.equal(warnings({ input: "pipe" }), "input");
    assert.equal(warnings({ input: "file" }), "input");
    assert.equal(warnings({ input: "none" }), "");
    assert.equal(warnings({ program: "sudo or sudoedit" }), "edit");
    assert.equal(warnings({ host: "l\u0430ptop" }), "foreign");
    assert.equal(warnings({ directory: "/tmp/\n" }), "hidden");
    assert.equal(warnings(login), "session");
    assert.equal(warnings({ ...login, service: "facein-test" }), "");
    assert.equal(warnings({ ...login, service: "facein-tests" }), "session");
    assert.equal(warnings({ ...login, head: [2, 1, 6, 5] }), "code");
    assert.equal(warnings({ ...login, head: [2, 2, 6, 5] }), "");
});
