// The program's routes, as the page uses them.
import { readDump } from '../model/dump.js';

const timeoutMs = 30e3;

/** A filter that leaves out every phase and metric. */
export const noName = '(no name has this)';

/** The server answered, but not with what was asked for. */
export class Refusal extends Error {
  /** @param {number} status @param {string} body */
  constructor(status, body) {
    const reason = body.startsWith('<') ? '' : ` ${body.trim().slice(0, 200)}`;
    super(status === 401 ? 'The server wants its token. Reload the page and give it as the password.'
      : `The server answered ${status}.${reason}`);
    this.status = status;
  }
}

export class Server {
  #base;

  /** @param {string} base The page's URL, without credentials. @param {string} source As in the view. */
  constructor(base, source) {
    this.#base = base;
    this.source = source;
  }

  /**
   * @param {string} path
   * @param {Record<string, string | number>} [query] Empty values are left out.
   * @param {AbortSignal} [signal] In place of the time limit.
   */
  async get(path, query = {}, signal = AbortSignal.timeout(timeoutMs)) {
    const url = new URL(path, this.#base);
    for (const [name, value] of Object.entries({ ...query, source: this.source })) {
      if (value !== '') url.searchParams.set(name, String(value));
    }
    const response = await fetch(url, { cache: 'no-store', signal });
    const body = await response.text();
    if (!response.ok) throw new Refusal(response.status, body);
    return body;
  }

  /** @param {string} thread @param {boolean} sinceStart Whether to count from the start, whatever reset() did. */
  async dump(thread, sinceStart, trace = false) {
    return readDump(await this.get('stats.json', { thread, since_start: sinceStart ? 1 : '', trace: trace ? 1 : '' }));
  }

  /** A dump whose trace has a name's calls of the last seconds. @param {string} name @param {number} last */
  async recent(name, last) {
    // A filter with a "*" is a pattern for the whole name.
    const filter = name.replace(/^[^]*\*/, '');
    return readDump(await this.get('stats.json', { trace: 1, last, filter }));
  }

  /** @param {string[]} ids Of paths. @param {number} since @returns {Promise<DurationStep[]>} */
  async durations(ids, since) {
    return JSON.parse(await this.get('stats/internal/durations', { ids: ids.join('-'), since })).steps;
  }

  /** @param {string} thread @param {boolean} sinceStart */
  async dumpUnlessExited(thread, sinceStart) {
    try {
      const dump = await this.dump(thread, sinceStart);
      return !thread || dump.threads.length ? dump : undefined;
    } catch (error) {
      if (thread && error instanceof Refusal && [400, 404].includes(error.status)) return undefined;
      throw error;
    }
  }

  /** A dump for its process and threads alone. */
  async outline() {
    return readDump(await this.get('stats.json', { filter: noName }));
  }

  /** The steps after `since`. Nothing if history is off. @param {number} since @returns {Promise<Past | undefined>} */
  async timeline(since) {
    try {
      const body = await this.get('stats/internal/timeline', { since });
      return body ? JSON.parse(body) : undefined;
    } catch (error) {
      if (error instanceof Refusal && error.status === 404) return undefined;
      throw error;
    }
  }

  /** The dump at the nearest step on one side of a time. @param {'before' | 'after'} side @param {number} ms */
  async at(side, ms) {
    return readDump(await this.get('stats/internal/at', { [side]: Math.max(0, Math.round(ms)) }));
  }

  /**
   * @param {string[]} ids
   * @param {number} since
   * @returns {Promise<{times_ms: number[], values: Record<string, (number | null)[]>}>}
   */
  async trends(ids, since) {
    return JSON.parse(await this.get('stats/internal/trends', { ids: ids.join('-'), since: Math.max(0, since) }));
  }
}
