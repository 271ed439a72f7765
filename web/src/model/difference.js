// What happened between two dumps of one process, by the rules of the library's `later - earlier`.
import { boundOf, combineBuckets, durationOf } from './durations.js';
import { subtractFunctions } from './functions.js';
import { measures, processMeasures, treeKinds } from './measures.js';
import { byName, flatten, newPhase, splitSelf, sum } from './phase.js';

/** @param {number} later @param {number} [earlier] */
const less = (later, earlier = 0) => Math.max(0, later - earlier);

/** A maximum that rose was set within the window. @param {number | undefined} later @param {number} [earlier] */
const ifRisen = (later, earlier = Infinity) => ((later ?? -1) > earlier ? later : undefined);

/** @param {Duration} [later] @param {Duration} [earlier] */
function subtractDuration(later, earlier) {
  if (!later) return undefined;
  const count = less(later.count, earlier?.count);
  const buckets = count ? combineBuckets([later.buckets], earlier?.buckets) : [];
  const max = earlier ? ifRisen(later.max, earlier.max) : later.max;
  const inWindow = max !== undefined && boundOf(max) === buckets.at(-1)?.le;
  return durationOf(count, less(later.sum, earlier?.sum), inWindow ? max : undefined, buckets);
}

/** @param {Phase} later @param {Phase} [earlier] @param {Phase} [parent] */
function subtractPhase(later, earlier, parent) {
  const phase = newPhase(later.name, parent);
  const before = byName(earlier?.children);
  phase.children = later.children.map((child) => subtractPhase(child, before.get(child.name), phase));
  for (const { field } of measures) phase[field] = less(later[field], earlier?.[field]);
  phase.total = phase.self + sum(phase.children, (child) => child.total);
  phase.open = later.open;
  phase.budget = later.budget;
  phase.overflow = later.overflow;
  phase.incomplete = later.incomplete;
  if (later.resting) phase.resting = true;
  phase.duration = subtractDuration(later.duration, earlier?.duration);
  if (phase.allocated) {
    // The history keeps no peaks, so one that is absent beside allocated bytes is unknown.
    const absent = earlier?.allocated ? undefined : -1;
    phase.peak = ifRisen(later.peak, earlier?.peak ?? absent);
    phase.absolutePeak = ifRisen(later.absolutePeak, earlier?.absolutePeak ?? absent);
    phase.peakDetail = phase.peak === undefined ? '' : later.peakDetail;
    phase.freedElsewhere = later.freedElsewhere;
  }
  for (const [name, value] of later.counters ?? []) {
    const added = less(value, earlier?.counters?.get(name));
    if (added) (phase.counters ??= new Map()).set(name, added);
  }
  for (const kind of treeKinds) {
    const trees = later[kind] && subtractFunctions(later[kind], earlier?.[kind], kind);
    if (trees?.length) phase[kind] = trees;
  }
  phase.idle = !(phase.calls || phase.open || phase.total || phase.wait || phase.counters || phase.allocated
    || phase.freed || phase.functions || phase.waits) && phase.children.every((child) => child.idle);
  return splitSelf(phase);
}

/** @param {Pick<Dump, 'metrics'>} [dump] */
export function seriesByKey(dump) {
  return new Map(dump?.metrics.flatMap((metric) => metric.series.map((series) => [series.key, series])));
}

/** @param {Series} later @param {Series} [earlier] @returns {Series} */
export function subtractSeries(later, earlier) {
  // A series that fell was removed and made again.
  if (!earlier || later.value < earlier.value) return later;
  const buckets = later.buckets.map(({ le, count }, i) => ({ le, count: less(count, earlier.buckets[i]?.count) }));
  return { ...later, value: later.value - earlier.value, sum: later.sum - earlier.sum, buckets };
}

/**
 * Both must count from the same moment. Phases in which nothing happened stay, marked idle.
 * @param {Dump} later
 * @param {Dump} [earlier] Without it, the result is `later`.
 * @returns {Dump}
 */
export function difference(later, earlier) {
  if (!earlier) return later;
  const before = seriesByKey(earlier);
  const metrics = later.metrics.map((metric) => (metric.type === 'gauge' ? metric
    : { ...metric, series: metric.series.map((series) => subtractSeries(series, before.get(series.key))) }));
  const root = subtractPhase(later.root, earlier.root);
  const elapsed = less(later.elapsed, earlier.elapsed);
  const window = { ...later, elapsed, wall: elapsed, root, metrics, text: '' };
  for (const { field, ofSwitch } of processMeasures) {
    const [now, then] = [later[field], earlier[field]];
    window[field] = ofSwitch ? less(now ?? 0, then) || undefined
      : now === undefined || then === undefined ? undefined : less(now, then);
  }
  if (later.overhead && earlier.overhead === undefined) for (const phase of flatten([root])) phase.overhead = 0;
  return window;
}
