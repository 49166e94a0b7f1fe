// What the page makes of a relay that fails, played by a server on loopback.
import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { test } from "node:test";

import { Failure } from "../../pam_facein/web/page/failure";
import { Relay } from "../../pam_facein/web/page/relay";

const LINES = [
    '{"event":"open","topic":"a"}',
    "<html>",
    "null",
    '{"event":"message","topic":"a","message":7}',
    '{"event":"message","topic":"a","message":"hello"}',
];

/** What a read gives if the relay answers with these statuses, each of which must be asked for. */
async function outcome(...statuses: number[]): Promise<string> {
    const server = createServer((_, response) => {
        response.writeHead(statuses.shift() ?? 200, { location: "/", connection: "close" });
        response.end(LINES.join("\n"));
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    const { port } = server.address() as AddressInfo;
    const result = await new Relay(`http://127.0.0.1:${port.toString()}`).read(["a"]).then(
        (messages) => messages.map(({ text }) => text).join(),
        (error: unknown) => Failure.of(error).kind,
    );
    server.close();
    assert.deepEqual(statuses, []);
    return result;
}

void test("lines that are no message are passed over", async () => {
    assert.equal(await outcome(200), "hello");
});

void test("a server error is tried three times", async () => {
    assert.equal(await outcome(500, 502, 200), "hello");
    assert.equal(await outcome(500, 500, 500), "relayDown");
});

void test("each refusal has its own advice, and no redirect is followed", async () => {
    assert.equal(await outcome(429), "relayBusy");
    assert.equal(await outcome(403), "relayClosed");
    assert.equal(await outcome(404), "relayDown");
    assert.equal(await outcome(302), "relayDown");
});
