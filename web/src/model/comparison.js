// A tree against its baseline. Runs differ in length, so only time per call is judged.
import { phaseName } from './colours.js';
import { mean } from './durations.js';
import { change, number, percent, time } from './format.js';
import { column } from './layout.js';
import { childKey, heaviest, sum } from './phase.js';

/** A change below this is not coloured, and one that moves less than `minImpact` of all time is not listed. */
const minChange = 0.05;
const minImpact = 0.005;
const maxChanges = 5;
/** What one sample stands for: of the sampled clock, and of a function. */
const [sampleNs, functionSampleNs] = [1e6, 10e6];

/** Unknown while running calls could be much of the sum. @param {Phase} phase @param {number} ns */
const perFinishedCall = ({ calls, open }, ns) => (calls && open * 20 <= calls ? ns / calls : undefined);

/** The mean, or what stands for it if a side has the sampled clock. @param {Phase} [side] @param {Phase} [other] */
function timePerCall(side, other) {
  if (side?.duration && (other?.duration || !other?.calls)) return mean(side);
  return side && perFinishedCall(side, side.total + side.wait);
}

/** @param {Phase} [side] */
function selfPerCall(side) {
  if (!side) return undefined;
  const leaf = side.duration && side.self === side.total && !side.wait;
  return perFinishedCall(side, side.self) ?? (leaf ? (side.duration?.sum ?? 0) / side.calls : undefined);
}

/** @param {Phase} phase @param {Measure} of @param {Scene} scene */
function judge(phase, of, { shown, baseline }) {
  const { before } = phase;
  const [now, was] = of === 'self' ? [phase, before].map(selfPerCall)
    : of === 'total' ? [timePerCall(phase, before), timePerCall(before, phase)]
      : [phase, before].map((side) => side && perFinishedCall(side, side[of]));
  const ratio = now !== undefined && was ? now / was - 1 : undefined;
  // The relative variance of a count of samples is one over that count.
  const variance = phase.sampled ? functionSampleNs / phase[of] + functionSampleNs / (before?.[of] ?? 0)
    : (shown.clock === 'sampled' ? sampleNs / phase[of] : 0)
      + (baseline?.clock === 'sampled' ? sampleNs / (before?.[of] ?? 0) : 0);
  const moved = ratio !== undefined && Math.abs(ratio) > Math.max(minChange + 1e-9, 2 * Math.sqrt(variance));
  return { now, was, ratio, text: change(ratio, percent), tone: !moved ? '' : ratio > 0 ? 'worse' : 'better' };
}

/**
 * @param {Scene} scene
 * @param {(ns: number | undefined) => string} estimate
 * @param {Record<'total' | 'self' | 'calls', Column<Phase>> & {outermost: Column<Phase>[]}} plain
 * @param {{label: string, field: Measure}[]} parts Of the time, if both sides have them.
 * @returns {Column<Phase>[]}
 */
export function comparisonColumns(scene, estimate, { total, self, calls, outermost }, parts) {
  /** @param {string} id @param {string} label @param {Measure} of @returns {Column<Phase>} */
  const judged = (id, label, of, what = String(of)) => ({
    id, label, width: 20 + label.length * 7, hint: `The change in ${what} time for one call`,
    value: (p) => judge(p, of, scene).ratio,
    cell: (p) => judge(p, of, scene),
  });
  /** @param {'total' | 'self' | 'calls'} of */
  const difference = (of) => column({
    id: `${of}-change`, label: `Δ ${of}`, hint: 'Now, less the baseline. It depends on how long each ran', width: 92,
    kind: of === 'calls' ? '' : 'time',
  }, (/** @type {Phase} */ p) => p[of] - (p.before?.[of] ?? 0), (by) => change(by, of === 'calls' ? number : estimate));
  const timed = { width: 88, kind: 'time' };
  return [
    judged('mean-change', 'Δ per call', 'total'), judged('self-per-call', 'Δ self per call', 'self'),
    ...parts.map(({ label, field }) => judged(`${label}-per-call`, `Δ ${label} per call`, field, label)),
    column({ id: 'mean-before', label: 'Mean was', ...timed }, (p) => timePerCall(p.before, p), estimate),
    column({ id: 'mean', label: 'Mean', ...timed }, (p) => timePerCall(p, p.before), estimate), ...outermost,
    total, difference('total'), self, difference('self'), calls, difference('calls'),
  ];
}

/**
 * The names whose change in self time per call moves most time, each with the path where it moves most.
 * @param {Tree} tree
 * @param {Scene} scene
 * @param {View} view
 */
export function largestChanges(tree, scene, view) {
  const [whole, wholeBefore] = [tree.top.total, sum(tree.roots, (phase) => phase.before?.total ?? 0)];
  /** As a share of all time. @param {Phase} phase */
  const impact = (phase) => {
    const { now = 0, was = 0, tone } = judge(phase, 'self', scene);
    if (phase.gone) return (phase.before?.self ?? 0) / wholeBefore;
    return (!phase.before ? phase.self : tone ? Math.abs(now - was) * phase.calls : 0) / whole;
  };
  return tree.byName().map((row) => ({ row, share: impact(row) })).filter(({ share }) => share >= minImpact)
    .sort((a, b) => b.share - a.share).slice(0, maxChanges).map(({ row, share }) => {
      const path = heaviest((row.sources ?? []).map(({ phase }) => phase), (p) => impact(p) || 0) ?? row;
      const { now, was, text, tone } = judge(row, 'self', scene);
      /** @type {Link} */
      const link = {
        ...phaseName(row.name), share, tone, text: row.gone ? 'gone' : row.before ? text : 'new',
        title: `${time(was)} before, ${time(now)} now`,
        select: view.mode === 'top-down' ? path.key : childKey('', row.name),
      };
      return { link, path };
    });
}
