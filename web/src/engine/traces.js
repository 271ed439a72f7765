// The trace on show. It is large, so it is fetched only for a view that needs it.
import { TraceTab } from '../model/trace/tab.js';
import { isSameProcess } from './moment.js';

/** @param {Dump} dump @returns {Traced} */
export function traceOf(dump) {
  if (!dump.trace) return { dump, why: 'This dump has none. /stats.json?trace=1 gives one that has.' };
  return { dump, tab: new TraceTab(dump.trace) };
}

/** @param {Error} error */
export const whyNoTrace = (error) => 'The latest calls could not be fetched. '
  + (error instanceof TypeError ? 'The program does not answer.' : error.message);

export class Traces {
  /** @type {Traced | undefined} */
  held;
  /** The last frame lacked it. */
  lacking = false;
  #purpose = '';

  /**
   * The trace for a frame. Each visit to the trace tab starts with a new one, unless it comes from a waterfall.
   * @param {Dump} dump The one on show.
   * @param {string} purpose "trace", a run's key, or empty if the frame needs none.
   * @param {number} end The run's.
   */
  for(dump, purpose, end) {
    if (this.held && !isSameProcess(this.held.dump, dump)) this.held = undefined;
    if (purpose !== this.#purpose || !this.held) {
      const reaches = (this.held?.tab?.trace.end ?? -1) >= end;
      this.lacking = !!purpose && (purpose === 'trace' ? this.lacking || !this.#purpose || !reaches : !reaches);
    }
    this.#purpose = purpose;
    return this.lacking ? undefined : this.held;
  }

  /** A failure leaves the last one, and says why. @param {import('./server.js').Server} server @param {Dump} dump */
  async fetch(server, dump) {
    try {
      const traced = await server.dump('', false, true);
      if (!isSameProcess(traced, dump)) throw new Error('The program has started again.');
      this.held = traceOf(traced);
    } catch (/** @type {any} */ error) {
      this.held = { dump, ...this.held, why: whyNoTrace(error) };
    }
    this.lacking = false;
  }
}
