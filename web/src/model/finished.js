// Self and total time include calls that are still running. An average for each call must leave those out.
import { sum } from './phase.js';

/** @type {WeakMap<Thread[], Map<string, {count: number, ns: number}>>} */
const openByName = new WeakMap();

/** The most time that a path's running calls can have taken. A suspended task is on no stack. */
function mostRunning(/** @type {Phase} */ { name, hiddenName, open }, /** @type {Dump} */ { threads }) {
  if (!open) return 0;
  if (!openByName.has(threads)) {
    const names = new Map();
    for (const entry of threads.flatMap(({ stack }) => stack)) {
      const { count = 0, ns = 0 } = names.get(entry.name) ?? {};
      names.set(entry.name, { count: count + 1, ns: ns + entry.open });
    }
    openByName.set(threads, names);
  }
  const listed = openByName.get(threads)?.get(hiddenName ?? name);
  return listed && listed.count >= open ? listed.ns : Infinity;
}

/**
 * The part of total and wait time that is not of finished calls. It is negative in a window that calls began before.
 * @param {Phase} phase
 * @param {Dump} dump
 */
export function runningNs(phase, dump) {
  const { total, wait, calls, open, duration } = phase;
  if (!calls && open) return total + wait;
  const most = mostRunning(phase, dump);
  if (duration) return Math.min(total + wait - duration.sum, most);
  return most < Infinity ? Math.min(total + wait, most) : ((total + wait) * open) / (calls + open);
}

/** The factor from total or wait time to that of its finished calls. @param {Phase} phase @param {Dump} dump */
export function finishedShare(phase, dump) {
  return 1 - runningNs(phase, dump) / (phase.total + phase.wait || 1);
}

/**
 * The same for self time: the likeliest factor, the least and the most. How running calls have split their time between
 * themselves and callees that have finished is not recorded.
 * @param {Phase} phase
 * @param {Dump} dump
 */
export function finishedSelfShare(phase, dump) {
  const { self, total, wait, calls, open, children } = phase;
  const running = runningNs(phase, dump);
  if (!running || !self) return [1, 1, 1];
  const inProportion = finishedShare(phase, dump);
  // A callee that other threads run may have more running time than its caller.
  const own = running - (running < 0 ? 0 : sum(children, (child) => Math.max(0, runningNs(child, dump))));
  const elsewhere = total + wait - self;
  const ends = running < 0 ? [elsewhere ? 0 : running, running] : [Math.max(0, own), Math.max(0, running - elsewhere)];
  const [least, most] = ends.map((ns) => Math.max(0, 1 - ns / self)).sort((a, b) => a - b);
  // If the finished calls account evenly for all finished callees, the running ones have had none.
  const even = running > 0 && calls > open && !wait && children.every((child) => child.calls % calls === 0);
  return [even ? least : Math.max(least, Math.min(inProportion, most)), least, most];
}

/** The wait during which it was the innermost phase. @param {Phase} [phase] */
export const ownWait = (phase) => (phase ? Math.max(0, phase.wait - sum(phase.children, (child) => child.wait)) : 0);
