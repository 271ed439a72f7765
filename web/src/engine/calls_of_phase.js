// What the selected phase's details need beyond a dump: its durations in each step of history, and its recent calls.
import { isSameProcess } from './moment.js';
import { traceOf, whyNoTrace } from './traces.js';

/** A trace costs the program, so a held arrow key asks for no more than one in this time. */
const tracePauseMs = 1000;

export class CallsOfPhase {
  /** @type {{ids?: string[], recent?: {name: string, seconds: number}}} What the last frame asked for. */
  #wanted = {};
  /** @type {Record<string, DurationStep[] | undefined>} At most one entry, by the paths' ids. */
  durations = {};
  /** @type {{name: string, traced: Traced} | undefined} It stands still. */
  recent;
  #tracedMs = -tracePauseMs;

  /** Starts a frame. */
  begin() {
    this.#wanted = {};
  }

  get lacking() {
    const { ids, recent } = this.#wanted;
    return (!!ids && !(String(ids) in this.durations)) || (!!recent && recent.name !== this.recent?.name);
  }

  /** @param {string[]} ids */
  durationsOf(ids) {
    return this.durations[String(this.#wanted.ids = ids)];
  }

  /** @param {string} name @param {number} seconds */
  recentOf(name, seconds) {
    this.#wanted.recent = { name, seconds };
    return this.recent?.name === name ? this.recent.traced : undefined;
  }

  /**
   * @param {import('./server.js').Server} server
   * @param {Scene} scene
   * @param {() => Promise<unknown>} hasHistory Whether the server's is still that of the scene.
   */
  async update(server, { dump, past }, hasHistory) {
    const { ids } = this.#wanted;
    if (ids && past) {
      const held = this.durations[String(ids)]?.filter((step) => step.from_ms >= past.first_ms);
      const since = held?.at(-1)?.to_ms ?? 0;
      const fetched = since < past.last_ms && await hasHistory() ? await server.durations(ids, since) : undefined;
      const newer = fetched?.filter((step) => step.to_ms <= past.last_ms);
      // A step that the server has since joined with a held one replaces it.
      const older = held?.filter((step) => step.to_ms <= (newer?.[0]?.from_ms ?? Infinity));
      this.durations = { [String(ids)]: newer ? [...older ?? [], ...newer] : older };
    }
    if (this.#wanted.recent?.name === this.recent?.name) return;
    this.recent = undefined;
    if (!this.#wanted.recent) return;
    await new Promise((resolve) => { setTimeout(resolve, this.#tracedMs + tracePauseMs - performance.now()); });
    const { recent } = this.#wanted;
    if (!recent) return;
    this.#tracedMs = performance.now();
    const traced = await server.recent(recent.name, recent.seconds).then((reply) => (
      isSameProcess(reply, dump) ? traceOf(reply) : { dump, why: 'The program has started again.' }))
      .catch((error) => ({ dump, why: whyNoTrace(error) }));
    this.recent = { name: recent.name, traced };
  }
}
