// What the selected phase's details need beyond a dump: its durations in each step of history, and its recent calls.
import { isSameProcess } from './moment.js';
import { traceOf, whyNoTrace } from './traces.js';

export class CallsOfPhase {
  /** @type {{ids?: string[], recent?: {name: string, seconds: number}}} What the last frame asked for. */
  #wanted = {};
  /** @type {Record<string, DurationStep[]>} At most one entry, by the paths' ids. */
  durations = {};
  /** @type {{name: string, traced: Traced} | undefined} It stands still, since a trace costs the program. */
  recent;

  /** Starts a frame. */
  begin() {
    this.#wanted = {};
  }

  get lacking() {
    const { ids, recent } = this.#wanted;
    return (!!ids && !this.durations[String(ids)]) || (!!recent && recent.name !== this.recent?.name);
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
    const { ids, recent } = this.#wanted;
    if (!recent) this.recent = undefined;
    else if (recent.name !== this.recent?.name) {
      const traced = await server.recent(recent.name, recent.seconds).then((reply) => (
        isSameProcess(reply, dump) ? traceOf(reply) : { dump, why: 'The program has started again.' }))
        .catch((error) => ({ dump, why: whyNoTrace(error) }));
      this.recent = { name: recent.name, traced };
    }
    if (!ids || !past) return;
    const held = (this.durations[String(ids)] ?? []).filter((step) => step.from_ms >= past.first_ms);
    this.durations = { [String(ids)]: held };
    const since = held.at(-1)?.to_ms ?? 0;
    if (since >= past.last_ms || !await hasHistory()) return;
    // A step that the server has since joined with a held one replaces it.
    const newer = (await server.durations(ids, since)).filter((step) => step.to_ms <= past.last_ms);
    const older = held.filter((step) => step.to_ms <= (newer[0]?.from_ms ?? Infinity));
    this.durations = { [String(ids)]: [...older, ...newer] };
  }
}
