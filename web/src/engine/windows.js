// Finds the two dumps that a window lies between. All of it is this viewer's own: the server keeps no window.
import { clock, span } from '../model/format.js';

/** @typedef {{later: Dump, earlier?: Dump, caption: string}} Ends */

/** @param {Dump} dump */
export const msOf = (dump) => Math.floor(dump.elapsed / 1e6);

/** @param {Dump} dump @returns {Ends} */
export function wholeOf(dump) {
  return { later: dump, caption: `${span(dump.elapsed)} since ${dump.resets ? 'the last reset' : 'the start'}` };
}

export class Windows {
  #server;
  /** @type {Dump[]} Earlier dumps of one thread or of all, for a window that history cannot give. */
  #recent = [];
  #recentOf = '';
  /** @type {{time: number, byThread: Map<string, Dump>}} */
  #mark = { time: 0, byThread: new Map() };
  /** @type {{key: string, ends: Ends} | undefined} */
  #range;

  /** @param {import('./server.js').Server} server */
  constructor(server) {
    this.#server = server;
  }

  /** @param {Dump} dump Counted from the start. @param {string} thread */
  mark(dump, thread) {
    this.#mark = { time: dump.startedUnixMs + msOf(dump), byThread: new Map([[thread, dump]]) };
    return this.#mark.time;
  }

  /**
   * @param {View} view
   * @param {Dump} dump The latest, counted from the start unless the window is "start".
   * @param {Past | undefined} past Absent if history does not have what the view shows.
   * @returns {Promise<Ends>}
   */
  async ends(view, dump, past) {
    const key = `${view.window} ${view.thread}`;
    if (key !== this.#recentOf) [this.#recent, this.#recentOf] = [[], key];
    if (view.window === 'start') return wholeOf(dump);
    if (view.window === 'range') return this.#between(view, dump, past);
    if (view.window === 'mark') return this.#sinceMark(view, dump, past);
    return this.#last(Number(view.window) * 1000, dump, past);
  }

  /** @param {number} ms @param {Dump} later @param {Past} [past] @returns {Promise<Ends>} */
  async #last(ms, later, past) {
    // Half a step's slack picks the nearest one.
    const start = msOf(later) - ms + 500;
    if (start <= 500) return { later, caption: `${span(later.elapsed)} since the start` };
    let earlier;
    if (past) {
      earlier = await this.#server.at('before', start);
    } else {
      // About ten dumps are kept, however long the window.
      const newest = this.#recent.at(-1);
      if (!newest || msOf(later) - msOf(newest) >= ms * 0.09) this.#recent.push(later);
      this.#recent = this.#recent.slice(Math.max(0, this.#recent.findLastIndex((dump) => msOf(dump) <= start)));
      earlier = this.#recent[0];
    }
    const covered = span(Math.max(0, later.elapsed - earlier.elapsed));
    return { later, earlier, caption: `The last ${covered}${msOf(earlier) > start ? ', all there is so far' : ''}` };
  }

  /** @param {View} view @param {Dump} later @param {Past} [past] @returns {Promise<Ends>} */
  async #sinceMark({ mark, thread }, later, past) {
    if (mark !== this.#mark.time) this.#mark = { time: mark, byThread: new Map() };
    const ms = mark - later.startedUnixMs;
    if (ms < 0) return { later, caption: `${span(later.elapsed)} since the start, which came after the mark` };
    const { byThread } = this.#mark;
    const earlier = byThread.get(thread) ?? (past ? await this.#server.at('before', ms + 500) : later);
    // The mark of all threads is kept, and that of the one on show.
    for (const other of byThread.keys()) if (other) byThread.delete(other);
    byThread.set(thread, earlier);
    const covered = span(Math.max(0, later.elapsed - earlier.elapsed));
    const caption = Math.abs(msOf(earlier) - ms) <= 1000 ? `${covered} since the mark`
      : `The last ${covered}: nothing was kept at the mark`;
    return { later, earlier, caption };
  }

  /** @param {View} view @param {Dump} dump @param {Past} [past] @returns {Promise<Ends>} */
  async #between({ from, to, tab }, dump, past) {
    const key = `${from} ${to} ${tab === 'metrics' && !past}`;
    if (this.#range?.key === key) return this.#range.ends;
    const [start, end] = [from - dump.startedUnixMs, to - dump.startedUnixMs];
    if (!past || end <= past.first_ms || start >= past.last_ms) {
      return { later: dump, caption: `${span(dump.elapsed)} since the start: history does not have that interval` };
    }
    const earlier = await this.#server.at('before', start);
    const later = await this.#server.at('after', end);
    const [first, last] = [earlier, later].map((side) => clock(past.origin_unix_ms + msOf(side)));
    const caption = `${span(later.elapsed - earlier.elapsed)} from ${first} to ${last}`;
    this.#range = { key, ends: { later, earlier, caption } };
    return this.#range.ends;
  }
}
