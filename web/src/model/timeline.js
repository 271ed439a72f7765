// The stacked chart of self time, or of its computing, over time.
import { phaseName } from './colours.js';
import { isHidden, sum } from './phase.js';
import { isByCpu } from './profiling.js';

const maxBands = 8;
const minSpanMs = 30e3;

/** Adds a reply's steps to those held, less what the server has dropped. @param {Past} reply @param {Past} [held] */
export function extendPast(reply, held) {
  const older = held?.steps.filter((step) => step.from_ms >= reply.first_ms) ?? [];
  const end = older.at(-1)?.to_ms ?? -1;
  // A step that the server has since merged with a held one is cut to the part that is new.
  const newer = reply.steps.filter((step) => step.to_ms > end).map((step) => {
    const part = Math.min(1, (step.to_ms - end) / (step.to_ms - step.from_ms));
    /** @param {[string, number][]} names @returns {[string, number][]} */
    const cut = (names) => names.map(([name, ns]) => [name, ns * part]);
    const { to_ms, total_ns, self_ns, computing_ns, total_computing_ns = 0 } = step;
    return {
      from_ms: Math.max(end, step.from_ms), to_ms, total_ns: total_ns * part, self_ns: cut(self_ns),
      ...(computing_ns && { total_computing_ns: total_computing_ns * part, computing_ns: cut(computing_ns) }),
    };
  });
  return { ...reply, steps: [...older, ...newer] };
}

/** The next round number at or above `value`. @param {number} value */
function roundUp(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return power * ([1, 1.5, 2, 3, 4, 6, 8].find((step) => step * power >= value * 0.995) ?? 10);
}

/** @param {Scene} scene @param {View} view @returns {Chart | undefined} */
export function timeline({ past, dump, shown, later, earlier }, view) {
  const nothingYet = !dump.root.children.length && !dump.resets && !view.thread;
  if (!past || past.scope === 'none' || nothingYet) return undefined;
  const cpu = isByCpu(shown, view);
  const steps = !cpu ? past.steps
    : past.steps.map((step) => ({ ...step, total_ns: step.total_computing_ns ?? 0, self_ns: step.computing_ns ?? [] }));
  const origin = dump.startedUnixMs;
  /** @param {Step} step @param {number} ns */
  const threads = (step, ns) => ns / 1e6 / (step.to_ms - step.from_ms);
  // Ranked by time, and by the highest step as well, so that a short spike keeps its name.
  /** @type {Map<string, {time: number, peak: number}>} */
  const names = new Map();
  for (const step of steps) {
    for (const [name, ns] of step.self_ns) {
      const { time, peak } = names.get(name) ?? { time: 0, peak: 0 };
      if (isHidden({ name }) && !view.hidden) continue;
      names.set(name, { time: time + ns, peak: Math.max(peak, threads(step, ns)) });
    }
  }
  /** @param {'time' | 'peak'} by */
  const ranked = (by) => [...names].sort((a, b) => b[1][by] - a[1][by]).map(([name]) => name);
  const chosen = [...new Set([...ranked('time').slice(0, maxBands - 3), ...ranked('peak')])].slice(0, maxBands).sort();
  /** @type {Chart['bands']} */
  const bands = chosen.map((name) => ({
    ...phaseName(name),
    values: steps.map((step) => threads(step, step.self_ns.find((entry) => entry[0] === name)?.[1] ?? 0)),
  }));
  const totals = steps.map((step) => threads(step, step.total_ns));
  const rest = totals.map((total, i) => Math.max(0, total - sum(bands, (band) => band.values[i])));
  if (rest.some((value) => value > 1e-9)) bands.push({ name: 'other', values: rest });

  const edges = [steps[0]?.from_ms ?? past.last_ms, ...steps.map((step) => step.to_ms)].map((ms) => origin + ms);
  const end = edges[edges.length - 1];
  /** @type {Chart['gaps']} */
  const gaps = [];
  steps.forEach((step, i) => {
    if (!cpu || step.computing_ns) return;
    if (gaps.at(-1)?.[1] === edges[i]) gaps[gaps.length - 1][1] = edges[i + 1];
    else gaps.push([edges[i], edges[i + 1]]);
  });
  return {
    start: Math.min(edges[0], end - minSpanMs), end, edges, bands, gaps, cpu,
    busy: steps.map((step) => step.computing_ns && threads(step, step.total_computing_ns ?? 0)),
    mark: dump.clock === 'sampled' ? '≈' : '',
    skew: past.origin_unix_ms - origin,
    top: roundUp(Math.max(0, ...totals) || 1),
    window: earlier && [origin + earlier.elapsed / 1e6, origin + later.elapsed / 1e6],
  };
}
