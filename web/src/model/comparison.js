// A tree against its baseline. Runs differ in length, so only what is for each call is judged.
import { phaseName } from './colours.js';
import { mean } from './durations.js';
import { ownWait } from './finished.js';
import { change, number, percent, time } from './format.js';
import { column } from './layout.js';
import { childKey, heaviest, sum } from './phase.js';
import { judge, loopStep, minChange, pathsOf, startedCalls } from './verdict.js';

/** A change that moves less than this of all time is not listed. */
const minImpact = 0.005;
const maxChanges = 5;

/** @param {import('./verdict.js').Verdict} verdict @returns {Cell} */
function verdictCell({ ratio, rough, doubt, tone }) {
  const text = ratio === Infinity ? 'from 0' : change(ratio, percent);
  if (doubt) return { text: ratio === undefined || rough ? 'unknown' : `${text}, unsure`, title: doubt };
  return { text: rough ? `≈${text}` : text, tone };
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
    id, label, width: Math.max(124, 20 + label.length * 7), hint: `The change in ${what} time for one call`,
    value: (p) => judge(p, of, scene).ratio,
    cell: (p) => verdictCell(judge(p, of, scene)),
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
    column({ id: 'mean-before', label: 'Mean was', ...timed }, (p) => judge(p, 'total', scene).was ?? mean(p.before),
      estimate),
    column({ id: 'mean', label: 'Mean', ...timed }, (p) => judge(p, 'total', scene).now ?? mean(p), estimate),
    ...outermost,
    total, difference('total'), self, difference('self'), calls, difference('calls'),
  ];
}

/** @typedef {Pick<Link, 'text' | 'title' | 'tone'> & {ns: number, doubtful?: boolean}} Finding It moves `ns`. */

/** Whether preempted time is nearly all of a change in self time. @param {Phase} row @param {Scene} scene */
function isByLoad(row, /** @type {import('./verdict.js').Verdict} */ { now = 0, was = 0 }, scene) {
  const preempted = scene.shown.cpuProfiled ? judge(row, 'preempted', scene) : undefined;
  const by = (preempted?.now ?? NaN) - (preempted?.was ?? NaN);
  return Math.abs(now - was - by) < Math.abs(now - was) / 5;
}

/** What has changed in a row's own time, or may have. @param {Phase} row @param {Scene} scene @returns {Finding[]} */
function timeFindings(row, scene) {
  const paths = pathsOf(row);
  return /** @type {const} */ (['self', 'wait']).flatMap((of) => {
    const ns = of === 'self' ? row.self : sum(paths, ownWait);
    if (!row.before) return { ns, text: 'new', title: 'The baseline has no such phase' };
    const verdict = judge(row, of, scene);
    const { now, was, ratio = 0, doubt, tone } = verdict;
    if (doubt) return { ns, ...verdictCell(verdict), doubtful: true };
    if (tone && of === 'self' && isByLoad(row, verdict, scene)) {
      const title = 'Nearly all of this is time without a core, which goes with the machine’s other load';
      return { ns, text: `${verdictCell(verdict).text}, preempted`, title, doubtful: true };
    }
    return !tone ? [] : {
      ns: ratio > -1 ? Math.abs(ns - ns / (1 + ratio)) : (was ?? 0) * row.calls, tone,
      text: verdictCell(verdict).text + (of === 'wait' ? ' wait' : ''), title: `${time(was)} before, ${time(now)} now`,
    };
  });
}

/** A path that its caller calls more or less often than it did. @param {Phase} path @param {Scene} scene */
function callFindings(path, scene) {
  const { parent, before } = path;
  if (!parent?.calls || !parent.before?.calls || !before?.calls || path.gone || loopStep(parent, scene)) return [];
  // Running callers may have made all of their calls, or none yet.
  const [now, was] = [[path, parent], [before, parent.before]].map(([callee, caller]) => (
    [startedCalls(caller), caller.calls].map((calls) => startedCalls(callee) / calls)));
  const ratio = now[0] > was[1] ? now[0] / was[1] - 1 : Math.min(0, now[1] / was[0] - 1);
  return Math.abs(ratio) <= minChange ? [] : [{
    ns: Math.abs(path.total - path.total / (1 + ratio)), text: `${change(ratio, percent)} calls`,
    title: `${number(was[1])} for each call of its caller before, ${number(now[1])} now`,
    tone: ratio > 0 ? 'worse' : 'better',
  }];
}

/**
 * The names whose change for each call moves most time, each with the path where it moves most, and after them those
 * that cannot be compared.
 * @param {Tree} tree
 * @param {Scene} scene
 * @param {View} view
 */
export function largestChanges(tree, scene, view) {
  const whole = sum(tree.roots, ({ busyTotal, wait }) => busyTotal + wait);
  const wholeBefore = sum(tree.roots, (phase) => phase.before?.busyTotal ?? 0);
  /** @param {Phase} row @returns {Finding[]} */
  const ownFindings = (row) => (!row.gone ? timeFindings(row, scene)
    : [{ ns: ((row.before?.self ?? 0) * (whole || 1)) / wholeBefore, text: 'gone', title: 'It ran only before' }]);
  /** @param {Finding[]} findings */
  const weighty = (findings) => findings.filter(({ ns }) => ns >= (whole || 1) * minImpact);
  const found = tree.byName().filter(({ resting }) => !resting).flatMap((row) => {
    const paths = (row.sources ?? []).map(({ phase }) => phase);
    const own = weighty(ownFindings(row)).map((finding) => (
      { ...finding, path: heaviest(paths, (path) => sum(ownFindings(path), ({ ns }) => ns)) ?? row }));
    return [...own, ...paths.flatMap((path) => weighty(callFindings(path, scene)).map((one) => ({ ...one, path })))];
  }).map((finding) => ({ doubtful: false, ...finding })).sort((a, b) => b.ns - a.ns);
  return [false, true].flatMap((doubts) => found.filter(({ doubtful }) => doubtful === doubts).slice(0, maxChanges))
    .map(({ path, ns, text, title, tone }) => {
      const select = view.mode === 'top-down' ? path.key : childKey('', path.name);
      /** @type {Link} */
      const link = { ...phaseName(path.name), share: ns / whole, text, title, tone, select };
      return { path, link };
    });
}
