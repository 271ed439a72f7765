// The recent course of the values on show. Values that scroll out of sight are forgotten.
import { trendId } from '../model/trend_id.js';

/** The most that the server takes in one request, and the most that are followed. */
const idsInRequest = 256;
const maxIds = 1024;

/** The spans of a sparkline and of a chart. */
export const [shortMs, longMs] = [60e3, 600e3];

export class Trends {
  /** @type {Map<string, Sample[]>} */
  held = new Map();
  #wanted;
  #spanMs;

  /** @param {number} spanMs @param {string[]} wanted */
  constructor(spanMs, wanted = []) {
    this.#wanted = new Set(wanted.slice(0, maxIds));
    this.#spanMs = spanMs;
  }

  /** Starts a frame, which names the values it wants by asking for their samples. */
  begin() {
    this.#wanted = new Set();
  }

  get lacking() {
    return [...this.#wanted].some((id) => !this.held.has(id));
  }

  /**
   * @param {Tracked} tracked
   * @param {number} [nowMs] Given when the server has no history of it: the value is then sampled here.
   */
  samples(tracked, nowMs) {
    const id = trendId(tracked);
    if (this.#wanted.size < maxIds) this.#wanted.add(id);
    if (nowMs !== undefined) this.#append(id, [[nowMs, tracked.value]]);
    return this.held.get(id) ?? [];
  }

  /** @param {string} id @param {Sample[]} samples */
  #append(id, samples) {
    const held = this.held.get(id) ?? [];
    const all = [...held, ...samples.filter(([ms]) => ms > (held.at(-1)?.[0] ?? -1))];
    // One sample from before the span stays, to take the first rate from.
    const first = all.findIndex(([ms]) => ms > all[all.length - 1][0] - this.#spanMs);
    this.held.set(id, all.slice(Math.max(0, first - 1)));
  }

  /**
   * Brings the wanted values up to `nowMs`, asking only for what is new.
   * @param {import('./server.js').Server | undefined} server Absent when it has no history of them.
   * @param {number} nowMs
   */
  async update(server, nowMs) {
    this.held = new Map([...this.#wanted].map((id) => [id, this.held.get(id) ?? []]));
    for (const all = [...this.#wanted]; server && all.length;) {
      const ids = all.splice(0, idsInRequest);
      const since = Math.min(...ids.map((id) => this.held.get(id)?.at(-1)?.[0] ?? nowMs - this.#spanMs));
      if (since >= nowMs) continue;
      const { times_ms: times, values } = await server.trends(ids, since);
      for (const id of ids) {
        /** @type {Sample[]} */
        const samples = times.map((ms, i) => [ms, values[id]?.[i] ?? NaN]);
        this.#append(id, samples.filter(([ms]) => ms <= nowMs));
      }
    }
  }
}
