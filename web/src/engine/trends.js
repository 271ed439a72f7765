// The recent course of the values on show. Values that scroll out of sight are forgotten.
import { trendId } from '../model/trend_id.js';

/** The most that the server takes in one request. */
const maxIds = 256;

export class Trends {
  /** @type {Map<string, Sample[]>} */
  #held = new Map();
  /** @type {Set<string>} */
  #wanted = new Set();
  #spanMs;

  /** @param {number} spanMs */
  constructor(spanMs) {
    this.#spanMs = spanMs;
  }

  /** Starts a frame, which names the values it wants by asking for their samples. */
  begin() {
    this.#wanted = new Set();
  }

  get lacking() {
    return [...this.#wanted].some((id) => !this.#held.has(id));
  }

  /**
   * @param {Tracked} tracked
   * @param {number} [nowMs] Given when the server has no history of it: the value is then sampled here.
   */
  samples({ parts, value }, nowMs) {
    const id = trendId(parts);
    if (this.#wanted.size < maxIds) this.#wanted.add(id);
    if (nowMs !== undefined) this.#append(id, [[nowMs, value]]);
    return this.#held.get(id) ?? [];
  }

  /** @param {string} id @param {Sample[]} samples */
  #append(id, samples) {
    const held = this.#held.get(id) ?? [];
    const all = [...held, ...samples.filter(([ms]) => ms > (held.at(-1)?.[0] ?? -1))];
    // One sample from before the span stays, to take the first rate from.
    const first = all.findIndex(([ms]) => ms > all[all.length - 1][0] - this.#spanMs);
    this.#held.set(id, all.slice(Math.max(0, first - 1)));
  }

  /**
   * Brings the wanted values up to `nowMs`, asking only for what is new.
   * @param {import('./server.js').Server | undefined} server Absent when it has no history of them.
   * @param {number} nowMs
   */
  async update(server, nowMs) {
    const ids = [...this.#wanted];
    this.#held = new Map(ids.map((id) => [id, this.#held.get(id) ?? []]));
    const since = Math.min(...ids.map((id) => this.#held.get(id)?.at(-1)?.[0] ?? nowMs - this.#spanMs));
    if (!server || since >= nowMs) return;
    const { times_ms: times, values } = await server.trends(ids, since);
    for (const id of ids) {
      /** @type {Sample[]} */
      const samples = times.map((ms, i) => [ms, values[id]?.[i] ?? NaN]);
      this.#append(id, samples.filter(([ms]) => ms <= nowMs));
    }
  }
}
