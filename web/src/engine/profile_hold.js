// Keeps the program's profiling on. It is on while a request with `profile` waits, so each overlaps the next.
import { readDump } from '../model/dump.js';
import { noName } from './server.js';

/** Within what proxies wait for a reply. If the server misses that the page has gone, this is for how long. */
const requestSeconds = 20;
const renewalMs = 15e3;
/** Long enough for the first long request to have arrived by its end. */
const trialSeconds = 0.1;

export class ProfileHold {
  /** @type {string[]} Why a switch stays off. */
  refusals = [];
  startedUnixMs = Date.now();
  /** @type {unknown} What has ended it, unless release() did. */
  failure;
  #server;
  #ended = new AbortController();

  /** @param {import('./server.js').Server} server */
  constructor(server) {
    this.#server = server;
  }

  get isHeld() {
    return !this.#ended.signal.aborted;
  }

  /** Returns once profiling is on, or has failed. */
  async start() {
    this.#renew();
    try {
      const { problems } = readDump(await this.#ask('stats.json', { seconds: trialSeconds }));
      this.refusals = problems.filter(({ kind }) => kind === 'profiling_declined').map(({ message }) => message);
    } catch (error) {
      if (this.isHeld) this.#fail(error);
    }
  }

  /** Hanging up ends a request's hold at once. */
  release() {
    this.#ended.abort();
  }

  /** @param {string} path @param {Record<string, string | number>} query */
  #ask(path, query) {
    return this.#server.get(path, { ...query, profile: 'all', filter: noName }, this.#ended.signal);
  }

  /** @param {unknown} error */
  #fail(error) {
    this.failure = error;
    this.release();
  }

  #renew() {
    if (!this.isHeld) return;
    setTimeout(() => this.#renew(), renewalMs);
    // This format reads neither functions nor callbacks.
    this.#ask('stats.txt', { seconds: requestSeconds, format: 'nvp' })
      .catch((error) => this.isHeld && this.#fail(error));
  }
}
