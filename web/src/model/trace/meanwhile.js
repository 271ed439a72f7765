// What the other threads did during a span, with what most likely explains it first.
import { callAt, firstFrom, overlap } from './calls.js';

/** A name with less of the span than this is left out, if any has more. */
const minShare = 0.01;
/** What goes on all the time still has an order. */
const minNovelty = 0.2;

/**
 * @typedef {object} Activity One name's time as the innermost call on some lanes.
 * @property {Slice} call The one that has most of the span.
 * @property {number} self
 * @property {number} inside The time of its calls within the span.
 * @property {number} length Their whole time.
 * @property {number} calls
 * @property {Set<number>} lanes
 */

/** @param {Trace} trace @param {Lane[]} lanes @param {Span} span @returns {Map<string, Activity>} By name. */
function activities({ paths }, lanes, span) {
  /** @type {Map<string, Activity>} */
  const byName = new Map();
  for (const { rows } of lanes) {
    rows.forEach((row, depth) => {
      const outer = rows[depth - 1];
      for (let i = firstFrom(row, span.start), call; (call = callAt(row, i)) && call.start <= span.end; i++) {
        const ns = overlap(call, span);
        if (!ns && span.start < span.end) continue;
        const { name } = paths[call.path];
        const one = byName.get(name) ?? { call, self: 0, inside: 0, length: 0, calls: 0, lanes: new Set() };
        byName.set(name, one);
        if (ns > overlap(one.call, span)) one.call = call;
        one.self += ns;
        one.inside += ns;
        one.length += call.end - call.start;
        one.calls++;
        one.lanes.add(call.lane);
        const caller = outer && byName.get(paths[outer.paths[firstFrom(outer, (call.start + call.end) / 2)]]?.name);
        if (caller) caller.self -= ns;
      }
    });
  }
  return byName;
}

/**
 * The holder of a lock differs from its waiters, is one thread at a time, and ends with the wait. So a name ranks by
 * how nearly exactly one thread was in it, by how little its calls reach beyond the span, and by how much less there
 * is of it just before or just after. The name in which the span's own threads spent most comes last.
 * @param {Trace} trace
 * @param {Span} span
 * @param {number[]} own The lanes that the span is of.
 */
export function meanwhile(trace, span, own) {
  const ours = activities(trace, own.map((lane) => trace.lanes[lane]), span);
  const [usual] = [...ours].reduce((most, next) => (next[1].self > most[1].self ? next : most), [...ours][0] ?? []);
  const mine = new Set(own);
  const others = trace.lanes.filter((_, lane) => !mine.has(lane));
  const length = span.end - span.start;
  const sides = [span.start - length, span.end].map((start) => ({ start, end: start + length }))
    .filter(({ start, end }) => start >= trace.start && end <= trace.end)
    .map((side) => activities(trace, others, side));
  const ranked = [...activities(trace, others, span)].map(([name, one]) => {
    const threads = (one.self + 1) / (length + 1);
    const beside = sides.length ? Math.min(...sides.map((side) => side.get(name)?.self ?? 0)) : 0;
    const novelty = Math.max(minNovelty, 1 - beside / (one.self + 1));
    const rank = (Math.min(threads, 1 / threads) * novelty * (one.inside + 1)) / (one.length + 1);
    return { ...one, threads, alike: name === usual, rank };
  }).sort((a, b) => Number(a.alike) - Number(b.alike) || b.rank - a.rank);
  const weighty = ranked.filter(({ threads }) => threads >= minShare);
  return weighty.length ? weighty : ranked;
}
