// Finds the two dumps that a window lies between. All of it is this viewer's own: the server keeps no window.
import { readDump } from '../model/dump.js';
import { clock, span } from '../model/format.js';
import { isSameProcess } from './moment.js';

/** @typedef {Pick<Scene, 'later' | 'earlier' | 'caption' | 'notice'>} Ends */
/** @typedef {import('./moment.js').Moment} Moment */
/** @typedef {Pick<Dump, 'elapsed' | 'text'>} Held A dump as its text, which takes less room than its tree. */

/** A thread's dump is taken just after the mark. Within this, that is not worth a word. */
const markSlackMs = 100;

/** @param {{elapsed: number}} dump */
export const msOf = (dump) => Math.floor(dump.elapsed / 1e6);

/** @param {Dump} dump @returns {Ends} */
export function wholeOf(dump) {
  const { elapsed, wall, resets, instances, pid, startedUnixMs, takenUnixMs, sources } = dump;
  // `observatory view` keeps a live sum to the wall clock.
  const merged = !pid && startedUnixMs && !sources.some(({ live }) => live);
  const rest = instances && takenUnixMs - startedUnixMs === Math.floor(wall / 1e6) ? ` up to ${clock(takenUnixMs)}`
    : !merged ? ` since ${resets ? 'the last reset' : 'the start'}`
      : wall === elapsed ? ', summed over processes' : ' from the first start to the last end';
  return { later: dump, caption: span(wall) + rest };
}

/** A window that cannot be had gives way to all since the start. @param {Dump} later @param {string} why */
const instead = (later, why) => ({ later, caption: `${span(later.elapsed)} since the start: ${why}` });

export class Windows {
  #server;
  /** @type {Map<string, Held[]>} By window and thread, earlier dumps for a window that history cannot give. */
  #recent = new Map();
  /** @type {Dump | undefined} The one of those that the window starts at. */
  #oldest;
  /** @type {{mark: number, dump?: Dump} | undefined} The step of history at a mark that this page did not set. */
  #nearMark;
  /** @type {{key: string, ends: Ends} | undefined} */
  #range;

  /** @param {import('./server.js').Server} server */
  constructor(server) {
    this.#server = server;
  }

  /**
   * A step of history, unless that is another process's by now, or has moved on past `latest`.
   * @param {'before' | 'after'} side
   * @param {number} ms
   * @param {Dump} latest
   */
  async #at(side, ms, latest) {
    const dump = await this.#server.at(side, ms);
    return isSameProcess(dump, latest) && (side === 'after' || dump.elapsed <= latest.elapsed) ? dump : undefined;
  }

  /**
   * @param {View} view
   * @param {Dump} dump The latest, counted from the start unless the window is "start".
   * @param {Past | undefined} past Absent if history does not have what the view shows.
   * @param {Moment | undefined} marked
   * @returns {Promise<Ends>}
   */
  async ends(view, dump, past, marked) {
    const key = `${view.window} ${view.thread}`;
    const recent = this.#recent.get(key) ?? [];
    if (!view.paused) this.#recent.clear();
    this.#recent.set(key, recent);
    if (!recent.length) this.#oldest = undefined;
    if (view.window === 'start') return wholeOf(dump);
    if (view.window === 'range') return this.#between(view, dump, past);
    if (view.window === 'mark') return this.#sinceMark(view, dump, past, marked);
    return this.#last(Number(view.window) * 1000, dump, recent, past);
  }

  /** @param {number} ms @param {Dump} later @param {Held[]} recent @param {Past} [past] @returns {Promise<Ends>} */
  async #last(ms, later, recent, past) {
    // Half a step's slack picks the nearest one.
    const start = msOf(later) - ms + 500;
    if (start <= 500) return { later, caption: `${span(later.elapsed)} since the start` };
    let earlier;
    if (past) {
      earlier = await this.#at('before', start, later);
      if (!earlier) return instead(later, 'history no longer has that window');
    } else {
      // About ten dumps are kept, however long the window.
      const newest = recent.at(-1);
      const { elapsed, text: latest } = later;
      if (!newest || msOf(later) - msOf(newest) >= ms * 0.09) recent.push({ elapsed, text: latest });
      recent.splice(0, recent.findLastIndex((dump) => msOf(dump) <= start));
      const [{ text }] = recent;
      earlier = this.#oldest = [later, this.#oldest].find((dump) => dump?.text === text) ?? readDump(text);
    }
    const covered = span(Math.max(0, later.elapsed - earlier.elapsed));
    return { later, earlier, caption: `The last ${covered}${msOf(earlier) > start ? ', all there is so far' : ''}` };
  }

  /** @param {View} view @param {Dump} later @param {Past} [past] @param {Moment} [marked] @returns {Promise<Ends>} */
  async #sinceMark({ mark, thread }, later, past, marked) {
    const ms = mark - later.startedUnixMs;
    if (ms < 0) return { later, caption: `${span(later.elapsed)} since the start, which came after the mark` };
    const own = marked && isSameProcess(marked.first, later) && msOf(marked.first) === ms && marked.dumpOrEmpty(thread);
    if (!own && past && this.#nearMark?.mark !== mark) {
      this.#nearMark = { mark, dump: await this.#at('before', ms, later) };
    }
    const earlier = own || (past && this.#nearMark?.dump);
    const title = 'The mark moved.';
    if (!earlier) {
      const text = `Nothing was kept${thread && ' of this thread'} at the mark, so this counts from the start.`;
      return { ...instead(later, 'the mark moved'), notice: [title, `${text} Press Mark to set it again.`] };
    }
    const covered = span(Math.max(0, later.elapsed - earlier.elapsed));
    const offMs = msOf(earlier) - ms;
    if (Math.abs(offMs) <= (own ? markSlackMs : 0)) return { later, earlier, caption: `${covered} since the mark` };
    const where = `${span(Math.abs(offMs) * 1e6)} ${offMs < 0 ? 'before' : 'after'} the mark`;
    const why = own ? 'This thread was read' : 'The nearest step of history is';
    return { later, earlier, caption: `${covered} since ${where}`, notice: [title, `${why} ${where}.`] };
  }

  /** @param {View} view @param {Dump} dump @param {Past} [past] @returns {Promise<Ends>} */
  async #between({ from, to }, dump, past) {
    const key = `${from} ${to}`;
    if (this.#range?.key === key) return this.#range.ends;
    const [start, end] = [from - dump.startedUnixMs, to - dump.startedUnixMs];
    const kept = past && end > past.first_ms && start < past.last_ms;
    const earlier = kept && await this.#at('before', start, dump);
    const later = earlier && await this.#at('after', end, dump);
    if (!later) return instead(dump, 'history does not have that interval');
    const [first, last] = [earlier, later].map((side) => clock(past.origin_unix_ms + msOf(side)));
    const caption = `${span(later.elapsed - earlier.elapsed)} from ${first} to ${last}`;
    this.#range = { key, ends: { later, earlier, caption } };
    return this.#range.ends;
  }
}
