// One slow run's tree beside the average.
import { phaseName } from './colours.js';
import { mean, outermostCalls } from './durations.js';
import { finishedSelfShare, finishedShare, ownWait, runningNs } from './finished.js';
import { absent, bytes, change, clock, number, plural } from './format.js';
import { callSections } from './function_details.js';
import { column } from './layout.js';
import { withBaseline } from './merge.js';
import { shortName } from './names.js';
import { counterColumns, timesOf } from './phase_columns.js';
import { flatten, heaviest, isHidden, maskedName, newPhase, pathTo, phaseAt, sum } from './phase.js';
import { callsIn } from './trace/calls.js';
import { namesAlong } from './trace/find.js';
import { isResumed } from './trace/work.js';
import { withoutHidden } from './tree.js';

/** @typedef {import('./trace/tab.js').TraceTab} TraceTab */

const maxRows = 300;

/** From start to end, of finished calls only. @param {Phase | undefined} phase @param {Dump} dump */
function finishedNs(phase, dump) {
  return phase ? phase.duration?.sum ?? phase.total + phase.wait - runningNs(phase, dump) : 0;
}

/**
 * A run's tree, with the calls that the trace shows other threads to have made for it.
 * @param {Run} run
 * @param {TraceTab} [tab]
 */
function treeOf(run, tab) {
  const top = withBaseline(run.root.children[0] ?? newPhase(), undefined);
  /** @type {Set<string>} Their keys. */
  const elsewhere = new Set();
  for (const handed of tab?.workOf(run)?.handed ?? []) {
    const { trace } = /** @type {TraceTab} */ (tab);
    const inside = callsIn(trace.lanes[handed.lane], handed)
      .filter(({ depth, start, end }) => depth >= handed.depth && start >= handed.start && end <= handed.end);
    for (const call of inside) {
      const names = namesAlong(trace, call.path);
      if (!run.path.every((name, i) => names[i] === name) || names.length === run.path.length) continue;
      const phase = names.slice(run.path.length).reduce((above, name) => (
        phaseAt(above, [name]) ?? above.children[above.children.push(newPhase(name, above)) - 1]), top);
      const ns = call.end - call.start;
      phase.total += ns;
      phase.self += ns;
      phase.calls += Number(!isResumed(call));
      if (call.depth > handed.depth && phase.parent) phase.parent.self -= ns;
      elsewhere.add(phase.key);
    }
  }
  return { top, elsewhere };
}

/** The least time that other threads must have spent under a path. @param {Phase | undefined} all @param {Dump} dump */
function handedOver(all, dump) {
  return all?.duration ? all.total + all.wait - all.duration.sum - runningNs(all, dump) : 0;
}

/**
 * Names the phase whose own time, running or waiting, is furthest above its average.
 * @param {Phase} top
 * @param {number} runs
 * @param {Dump} dump
 * @param {Set<string>} elsewhere The keys of those that other threads ran.
 */
function blame(top, runs, dump, elsewhere) {
  /** @param {Phase} p */
  const excesses = (p) => [
    p.self - (p.before ? p.before.self * finishedSelfShare(p.before, dump)[0] : 0) / runs,
    ownWait(p) - (p.before ? ownWait(p.before) * finishedShare(p.before, dump) : 0) / runs,
  ];
  // A caller that waits for another thread has much the same excess, but is not the cause.
  const cause = heaviest(flatten([top]), (p) => sum(excesses(p), Number) * (elsewhere.has(p.key) ? 1.1 : 1)) ?? top;
  const [self, wait] = excesses(cause);
  const names = [top, ...pathTo(cause)].map(({ name }) => shortName(name));
  const where = (names.length > 3 ? ['…', ...names.slice(-2)] : names).join(' › ');
  return runs > 1 && self + wait > 0 && `The largest excess is in ${where}: `
    + `${timesOf(dump)(Math.max(self, wait))} more ${wait > self ? 'wait' : 'self time'} than the average run.`;
}

/** @param {Run} run @param {Dump} dump @param {boolean} hidden @param {TraceTab} [tab] @returns {Details} */
export function runDetails(run, dump, hidden, tab) {
  const time = timesOf(dump);
  const all = phaseAt(dump.root, run.path);
  const outermost = outermostCalls(all);
  const runs = outermost ?? all?.calls ?? 0;
  const { top: own, elsewhere } = treeOf(run, tab);
  const compared = withBaseline(own, runs ? all : undefined);
  const top = hidden ? compared : withoutHidden(compared);
  /** @param {Phase} phase */
  const elapsed = (phase) => phase.total + phase.wait;
  /** @param {Phase} phase */
  const average = (phase) => (runs ? finishedNs(phase.before, dump) / runs : undefined);
  /** Whether other threads may have made calls of it for this run, unseen. @param {Phase} phase @returns {boolean} */
  const isUnknown = (phase) => {
    const { parent, before } = phase;
    if (!parent || !before || elsewhere.has(phase.key) || phase.calls * runs >= before.calls) return false;
    const handed = handedOver(parent.before, dump) - sum(parent.before?.children ?? [], (one) => handedOver(one, dump));
    return isUnknown(parent) || handed * 1.01 >= -excess(phase) * runs;
  };
  /** @param {Phase} phase */
  const excess = (phase) => elapsed(phase) - (average(phase) ?? 0);
  const whole = Math.max(elapsed(top), average(top) ?? 0) || 1;
  /** @param {number | undefined} ns @returns {Cell} */
  const bar = (ns) => ({ text: time(ns), bar: [(ns ?? 0) / whole, (ns ?? 0) / whole] });
  const phases = flatten([top]);
  /** @type {Column<Phase>[]} */
  const columns = [
    {
      id: 'run', label: 'This run', width: 136, kind: 'time',
      cell: (p) => bar(isUnknown(p) && p.gone ? undefined : elapsed(p)),
    },
    { id: 'average', label: 'Average', width: 136, kind: 'time', cell: (p) => bar(average(p)) },
    {
      id: 'excess', label: 'Difference', width: 88, kind: 'time',
      cell: (p) => (!runs || (isUnknown(p) && excess(p) < 0) ? { text: absent }
        : { text: change(excess(p), time), tone: excess(p) > whole / 20 ? 'worse' : '' }),
    },
    column({ id: 'wait', label: 'Wait', width: 88, kind: 'time' }, (p) => p.wait || undefined, time),
    column({ id: 'calls', label: 'Calls', width: 64 },
      (p) => (isUnknown(p) && p.gone ? undefined : p.calls), number),
    column({ id: 'usual', label: 'Avg. calls', width: 76 }, (p) => (runs ? (p.before?.calls ?? 0) / runs : undefined),
      number),
    ...counterColumns(phases, hidden).slice(0, 2),
  ];
  if (!phases.some((phase) => phase.wait)) columns.splice(columns.findIndex(({ id }) => id === 'wait'), 1);
  /** @type {NonNullable<Section['table']>['rows']} */
  const rows = [];
  /** @param {Phase} phase @param {number} level */
  const add = (phase, level) => {
    if (rows.length >= maxRows) return;
    // A path that this run never took is listed only if it matters to the average.
    if (phase.gone && (average(phase) ?? 0) * 100 < (average(top) ?? 0)) return;
    const tags = elsewhere.has(phase.key) ? [{ text: 'other thread', tone: 'quiet', title: 'From the trace' }] : [];
    rows.push({ ...phaseName(phase.name), tags, level, cells: columns.map(({ cell }) => cell(phase)) });
    for (const child of [...phase.children].sort((a, b) => elapsed(b) - elapsed(a))) add(child, level + 1);
  };
  add(top, 1);

  const handed = all && runs ? handedOver(all, dump) / runs : 0;
  /** @type {[string, string][]} */
  const facts = [['Duration', time(run.duration)], ['Mean of all', time(mean(all))], ['Ended', clock(run.endedUnixMs)],
    ['Thread', dump.threads.find(({ id }) => id === run.thread)?.name || String(run.thread)]];
  if (top.wait) facts.push(['Wait', time(top.wait)]);
  if (top.allocated) facts.push(['Allocated', bytes(top.allocated)], ['Peak', bytes(top.peak)]);
  return {
    name: run.detail || top.name,
    subtitle: run.path.map((name) => (hidden || !isHidden({ name }) ? shortName(name) : maskedName)).join(' › '),
    notes: [
      blame(top, runs, dump, elsewhere),
      handed > whole / 1000 && `Other threads worked for these runs, ${time(handed)} a run on average. `
        + (elsewhere.size ? 'This run’s share is from the trace.' : 'The trace has none of it for this run.'),
      all?.open && `${plural(all.open, 'run')} still running: the average has only the calls that have finished.`,
    ].flatMap((note) => note || []),
    sections: [{ title: '', facts }, {
      title: `Beside the average of ${number(runs)}${outermost ? ' outermost' : ''}`
        + (rows.length < maxRows ? '' : `, the first ${maxRows} paths`),
      footnote: 'Times are from start to end, waits included. A caller’s leaves out what it handed to other threads.',
      table: { rows, headings: columns.map(({ id, label, width, kind }) => ({ id, label, width, kind })) },
    }, ...callSections(run.root)],
  };
}
