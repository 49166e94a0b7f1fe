// One request's two topics: whether it has come, whether it still waits, and the reply.
import { type Challenge, readChallenge } from "./challenge";
import { Failure } from "./failure";
import { type Link, seal } from "./link";
import type { Message, Relay } from "./relay";
import { type Bytes, u8 } from "./wire";

/** The host posts this when it stops waiting. */
const CLOSED = "closed";
const REFUSAL = u8(0);

export interface Listener {
    /** Called at most once. */
    arrived(challenge: Challenge): void;
    ended(failure: Failure): void;
}

export class Mailbox {
    private readonly topics: readonly string[];
    private readonly ending = new AbortController();
    private challenge: Challenge | undefined;
    private watcher: EventSource | undefined;

    constructor(
        private readonly relay: Relay,
        private readonly link: Link,
        private readonly listener: Listener,
    ) {
        this.topics = [link.requestTopic, link.replyTopic];
    }

    /** Aborts when the request ends with no approval from this page. */
    get signal(): AbortSignal {
        return this.ending.signal;
    }

    /** A host shows its link only once the relay has taken the request. */
    async open(): Promise<void> {
        this.take(await this.relay.read(this.topics));
        if (this.challenge === undefined && !this.signal.aborted) {
            throw new Failure("relayLacks");
        }
        this.watch();
    }

    async reply(challenge: Challenge, plain: Bytes): Promise<void> {
        if (this.signal.aborted) {
            throw new Failure("expired");
        }
        // Otherwise this reply would come back as somebody's answer.
        this.watcher?.close();
        try {
            await this.relay.post(this.link.replyTopic, seal(plain, challenge.replyKey));
        } catch (error) {
            this.watch();
            throw error;
        }
    }

    async refuse(challenge: Challenge): Promise<void> {
        await this.reply(challenge, REFUSAL);
        this.ending.abort();
    }

    private watch(): void {
        if (!this.signal.aborted) {
            this.watcher = this.relay.watch(this.topics, (message) => {
                this.take([message]);
            });
        }
    }

    private take(messages: readonly Message[]): void {
        try {
            if (messages.some(({ text }) => text === CLOSED)) {
                throw new Failure("expired");
            }
            if (messages.some(({ topic }) => topic === this.link.replyTopic)) {
                throw new Failure("answered");
            }
            for (const { text } of messages) {
                const opened = this.challenge === undefined ? this.link.open(text) : undefined;
                if (opened !== undefined) {
                    this.challenge = readChallenge(opened);
                    this.listener.arrived(this.challenge);
                }
            }
        } catch (error) {
            this.watcher?.close();
            this.ending.abort();
            this.listener.ended(Failure.of(error));
        }
    }
}
