// How long a phase's single calls took: over the history, and one by one. Each leads to the call in the trace.
import { boundBelow, durationOf } from './durations.js';
import { clock, number, time } from './format.js';
import { pathTo, sum } from './phase.js';
import { limitAt, noPlot, plot, topWith } from './plot.js';
import { completeness } from './trace/calls.js';
import { forEachCall, longestKey } from './trace/find.js';
import { trendId } from './trend_id.js';

const maxPaths = 256;
const maxBars = 120;
/** The trace has no shorter calls. */
const leastTracedNs = 50e3;

/** @param {Parameters<typeof longestKey>} call @returns {Partial<View>} */
const inTrace = (...call) => ({ tab: 'trace', select: longestKey(...call), search: '', zoom: '', around: '' });

/** The trace is in wall time, so no call is found by its CPU time. @param {Dump} dump @param {number} ns */
const isTraced = ({ clock }, ns) => clock !== 'cpu' && ns >= leastTracedNs;

/** Opens a phase's longest call. @param {Phase} phase @param {string} id From pathsId(). @param {Scene} scene */
export function longestCall({ duration }, id, { dump, thread = '' }) {
  const max = duration?.max ?? 0;
  return isTraced(dump, max) ? inTrace(id, thread, [max * 0.999, max * 1.001]) : undefined;
}

/**
 * @param {Phase[]} paths
 * @param {string} id From pathsId().
 * @param {Scene} scene
 * @returns {Section[]}
 */
export function durationsOverTime(paths, id, scene) {
  const { past, thread, dump } = scene;
  if (!past || !scene.durations) return [];
  const title = `Duration over time${thread ? ', all threads' : ''}`;
  if (paths.length > maxPaths) return [{ title, empty: 'It has too many paths. Select one in Top-down.' }];
  const ids = paths.map((path) => trendId({ parts: ['path', ...pathTo(path).map((p) => p.hiddenName ?? p.name)] }));
  const steps = scene.durations(ids)?.filter(({ buckets }) => buckets.length).map(({ from_ms, to_ms, buckets }) => {
    const counts = buckets.map(([le, count]) => ({ le, count }));
    const middle = (some = counts) => durationOf(sum(some, ({ count }) => count), 0, undefined, some);
    const { p50 = NaN, p99 = NaN } = middle() ?? {};
    const max = middle(counts.slice(-1))?.p50 ?? NaN;
    return { from: from_ms, to: to_ms, le: counts[counts.length - 1].le, values: { max, p99, p50 } };
  });
  if (!steps?.length) return [{ title, empty: steps ? 'No call finished within the history.' : noPlot(scene) }];

  const lines = /** @type {const} */ ([['max', 'c0'], ['p99', 'c2'], ['p50', 'c7']]).map(([name, colour]) => {
    /** @type {Sample[]} */
    const values = [[past.first_ms, NaN]];
    for (const { from, to, values: { [name]: ns } } of steps) {
      if (from > values[values.length - 1][0]) values.push([from, NaN]);
      values.push([from, ns], [to, ns]);
    }
    return { name, colour, values: [...values, /** @type {Sample} */ ([past.last_ms, NaN])] };
  });
  const peaks = steps.filter(({ le }) => isTraced(dump, le)).map(({ from, to, le }) => ({
    x: ((from + to) / 2 - past.first_ms) / (past.last_ms - past.first_ms), value: le,
    change: inTrace(id, '', [boundBelow(le) * 0.999, le * 1.001], [from * 1e6, (to + 1) * 1e6]),
  }));
  const highest = peaks.reduce((best, peak) => (peak.value >= best.value ? peak : best), peaks[0]);
  const lined = plot(lines, (ns) => `≈${time(ns)}`, true, paths[0].budget);
  const action = highest && { label: 'Open the longest', change: highest.change };
  return [{ title, plot: lined && { ...lined, peaks }, action }];
}

/**
 * A bar for each of the latest calls, if the trace keeps most calls of this length.
 * @param {Phase} phase
 * @param {string} id From pathsId().
 * @param {Scene} scene
 * @returns {Section[]}
 */
export function recentCalls({ name, hiddenName, duration, budget }, id, { shown, dump, recent, live, thread = '' }) {
  if (!duration || duration.count < 2 || duration.p50 < leastTracedNs || !recent) return [];
  const seconds = Math.ceil((2 * maxBars * shown.elapsed) / duration.count / 1e9);
  const { tab, why = 'Loading…' } = recent(hiddenName ?? name, Math.max(10, Math.min(seconds, 3600))) ?? {};
  const action = live ? 'refresh' : undefined;
  if (!tab) return live ? [{ title: 'Recent calls', empty: why, action }] : [];
  const calls = tab.remembered(['recent', id, thread], () => {
    /** @type {(Span & {detail?: string})[]} */
    const all = [];
    forEachCall(tab.trace, id, Number(thread), ({ start, detail }, end) => all.push({ start, end, detail }));
    return all.sort((a, b) => a.end - b.end).slice(-maxBars);
  });
  if (!calls.length) return [{ title: 'Recent calls', empty: tab.trace.offReason || 'The trace has none.', action }];
  const top = topWith(budget, Math.max(1, ...calls.map(({ start, end }) => end - start)));
  const when = (/** @type {number} */ ns) => clock(dump.startedUnixMs + ns / 1e6);
  const span = { start: calls[0].start, end: calls[calls.length - 1].end };
  return [{
    title: `Recent calls: ${number(calls.length)}${dump.clock === 'cpu' ? ', in wall time' : ''}`, action,
    bars: calls.map(({ start, end, detail }) => ({
      height: (end - start) / top, late: budget > 0 && end - start > budget,
      tip: `${time(end - start)} at ${when(start)}${detail ? `: ${detail}` : ''}`,
      change: inTrace(id, thread, [(end - start) * 0.999, (end - start) * 1.001], [end, end]),
    })),
    ends: [when(span.start), when(span.end)], scale: time(top), limit: limitAt(budget, top),
    footnote: completeness(tab.trace.coverage, span),
  }];
}
