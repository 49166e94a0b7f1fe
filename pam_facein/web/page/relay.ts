// The ntfy server. It is trusted for nothing but to pass lines on.
import { Failure } from "./failure";

const TIMEOUT_MS = 10_000;
const TRIES = 3;
const SERVER_ERROR = 500;

export interface Message {
    readonly topic: string;
    readonly text: string;
}

/** ntfy's other events, and whatever else it may send, give nothing. */
function parse(line: string): Message[] {
    try {
        const { event, topic, message } = JSON.parse(line) as Record<string, unknown>;
        return event === "message" && typeof topic === "string" && typeof message === "string"
            ? [{ topic, text: message }]
            : [];
    } catch {
        return [];
    }
}

function failureOf(status: number): Failure {
    if (status === 429) {
        return new Failure("relayBusy");
    }
    return new Failure(status === 401 || status === 403 ? "relayClosed" : "relayDown");
}

/** An ntfy with its cache in memory fails some requests that come at the same moment. */
async function fetchPatiently(url: string, request: RequestInit): Promise<Response> {
    let response = await fetch(url, request);
    for (let tries = 1; tries < TRIES && response.status >= SERVER_ERROR; tries++) {
        response = await fetch(url, request);
    }
    return response;
}

export class Relay {
    constructor(private readonly url: string) {}

    /** What the topics hold now. */
    async read(topics: readonly string[]): Promise<Message[]> {
        const lines = await this.call(`${topics.join(",")}/json?poll=1&since=all`, {});
        return lines.split("\n").flatMap(parse);
    }

    /** Reports what they hold and what comes later, perhaps twice, until it is closed. */
    watch(topics: readonly string[], report: (message: Message) => void): EventSource {
        const source = new EventSource(`${this.url}/${topics.join(",")}/sse?since=all`);
        source.onmessage = (event: MessageEvent<string>): void => {
            parse(event.data).forEach(report);
        };
        return source;
    }

    async post(topic: string, body: string): Promise<void> {
        await this.call(`${topic}?firebase=no`, { method: "POST", body });
    }

    private async call(path: string, request: RequestInit): Promise<string> {
        const deadline = new AbortController();
        const timer = setTimeout(() => {
            deadline.abort();
        }, TIMEOUT_MS);
        try {
            const response = await fetchPatiently(`${this.url}/${path}`, {
                ...request,
                cache: "no-store",
                credentials: "omit",
                redirect: "error",
                signal: deadline.signal,
            });
            if (!response.ok) {
                throw failureOf(response.status);
            }
            return await response.text();
        } catch (error) {
            throw error instanceof Failure ? error : new Failure("relayDown");
        } finally {
            clearTimeout(timer);
        }
    }
}
