// The program at a mark or a pause. The server keeps no past of single threads, so each one's dump is kept here.
import { readDump } from '../model/dump.js';

/** Threads past these are left out, and the page says so when one is chosen. */
const maxThreads = 500;
const maxMomentBytes = 32e6;

/** @param {Dump} a @param {Dump} b */
export const isSameProcess = (a, b) => a.pid === b.pid && a.startedUnixMs === b.startedUnixMs;

/** Whether `since_start` makes a difference to it. @param {Dump} dump */
export const countsTwoWays = ({ resets, sources }) => resets > 0 || sources.some(({ unwatched }) => unwatched);

export class Moment {
  /** @type {Map<string, string>} Texts, which take less room than their trees. */
  #texts = new Map();
  /** @type {Dump | undefined} */
  #parsed;

  /** @param {Dump} first @param {string} thread That dump's. @param {boolean} sinceStart */
  constructor(first, thread, sinceStart) {
    this.first = first;
    this.thread = thread;
    this.#texts.set(this.#key(thread, sinceStart), first.text);
  }

  /** @param {string} thread @param {boolean} sinceStart */
  #key(thread, sinceStart) {
    return `${thread} ${sinceStart && countsTwoWays(this.first)}`;
  }

  /**
   * Fetches the other dumps. One that cannot be had is left out.
   * @param {import('./server.js').Server} server
   * @param {string[]} threads Empty for all together.
   * @param {boolean[]} ways The values of `sinceStart`.
   */
  async complete(server, threads, ways) {
    let bytes = 0;
    for (const thread of threads.slice(0, maxThreads)) {
      for (const sinceStart of ways) {
        if (this.#texts.has(this.#key(thread, sinceStart))) continue;
        const dump = await server.dumpUnlessExited(thread, sinceStart).catch(() => null);
        if (dump === undefined) break;
        if (!dump || !isSameProcess(dump, this.first) || bytes > maxMomentBytes) return;
        bytes += dump.text.length;
        this.#texts.set(this.#key(thread, sinceStart), dump.text);
      }
    }
  }

  /** @param {string} thread @param {boolean} sinceStart */
  dump(thread, sinceStart) {
    const text = this.#texts.get(this.#key(thread, sinceStart));
    if (text === undefined) return undefined;
    if (text === this.first.text) return this.first;
    return this.#parsed = this.#parsed?.text === text ? this.#parsed : readDump(text);
  }

  /** As dump(), but a thread that had recorded nothing yet has an empty one. @param {string} thread */
  dumpOrEmpty(thread) {
    if (!this.#texts.has(this.#key(thread, true)) && !this.first.threads.some(({ id }) => String(id) === thread)) {
      const { format, version, process, clock, taken_unix_ms, elapsed_ns, cpu_profiled_ns, metrics }
        = JSON.parse(this.first.text);
      this.#texts.set(this.#key(thread, true), JSON.stringify(
        { format, version, process, clock, taken_unix_ms, elapsed_ns, cpu_profiled_ns, metrics, phases: [] }));
    }
    return this.dump(thread, true);
  }
}
