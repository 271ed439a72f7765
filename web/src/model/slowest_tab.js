// The slowest tab: the slowest runs of each capture, and one run's tree beside the average.
import { phaseName } from './colours.js';
import { mean, outermostCalls } from './durations.js';
import { absent, bytes, change, clock, number, short } from './format.js';
import { column } from './layout.js';
import { withBaseline } from './merge.js';
import { shortName } from './names.js';
import { counterColumns, timesOf } from './phase_columns.js';
import { flatten, heaviest, isHidden, keyPart, maskedName, newPhase, pathTo, phaseAt, sum } from './phase.js';
import { withoutHidden } from './tree.js';
import { matcher, noMatch } from './view.js';

/** @typedef {Keyed & {run?: Run, children: Entry[]}} Entry A run, or a capture's name above its runs. */

const maxRows = 300;

/** From start to end, of finished calls only: no average should take in those still running. @param {Phase} [phase] */
const elapsed = (phase) => (phase ? phase.duration?.sum ?? phase.total + phase.wait : 0);

/** The wait during which it was the innermost phase. @param {Phase} [phase] */
const ownWait = (phase) => (phase ? Math.max(0, phase.wait - sum(phase.children, (child) => child.wait)) : 0);

/** The least time that other threads must have spent under a path. @param {Phase} all @param {Dump} dump */
function handedOver({ name, total, wait, open, duration }, { threads }) {
  if (!duration) return 0;
  if (!open) return total + wait - duration.sum;
  const running = sum(threads.flatMap(({ stack }) => stack), (entry) => (entry.name === name ? entry.open : 0));
  return total - duration.sum - running - open * (duration.max ?? Infinity);
}

/**
 * Names the phase whose own time, running or waiting, is furthest above its average.
 * @param {Phase} top
 * @param {number} runs
 * @param {Dump} dump
 */
function blame(top, runs, dump) {
  /** @param {Phase} p */
  const excesses = (p) => [p.self - (p.before?.self ?? 0) / runs, ownWait(p) - ownWait(p.before) / runs];
  const cause = heaviest(flatten([top]), (p) => sum(excesses(p), Number)) ?? top;
  const [self, wait] = excesses(cause);
  const names = [top, ...pathTo(cause)].map(({ name }) => shortName(name));
  const where = (names.length > 3 ? ['…', ...names.slice(-2)] : names).join(' › ');
  return runs > 1 && self + wait > 0 && `The largest excess is in ${where}: `
    + `${timesOf(dump)(Math.max(self, wait))} more ${wait > self ? 'wait' : 'self time'} than the average run.`;
}

/** @param {Run} run @param {Dump} dump @param {boolean} hidden @returns {Details} */
function runDetails(run, dump, hidden) {
  const time = timesOf(dump);
  const all = phaseAt(dump.root, run.path);
  const outermost = outermostCalls(all);
  const runs = outermost ?? all?.calls ?? 0;
  const compared = withBaseline(run.root.children[0] ?? newPhase(), runs ? all : undefined);
  const top = hidden ? compared : withoutHidden(compared);
  /** @param {Phase} phase */
  const average = (phase) => (runs ? elapsed(phase.before) / runs : undefined);
  /** @param {Phase} phase */
  const excess = (phase) => elapsed(phase) - (average(phase) ?? 0);
  const whole = Math.max(elapsed(top), average(top) ?? 0) || 1;
  /** @param {number | undefined} ns @returns {Cell} */
  const bar = (ns) => ({ text: time(ns), bar: [(ns ?? 0) / whole, (ns ?? 0) / whole] });
  const phases = flatten([top]);
  /** @type {Column<Phase>[]} */
  const columns = [
    { id: 'run', label: 'This run', width: 136, kind: 'time', cell: (p) => bar(elapsed(p)) },
    { id: 'average', label: 'Average', width: 136, kind: 'time', cell: (p) => bar(average(p)) },
    {
      id: 'excess', label: 'Difference', width: 88, kind: 'time',
      cell: (p) => ({ text: runs ? change(excess(p), time) : absent, tone: excess(p) > whole / 20 ? 'worse' : '' }),
    },
    column({ id: 'wait', label: 'Wait', width: 88, kind: 'time' }, (p) => p.wait || undefined, time),
    column({ id: 'calls', label: 'Calls', width: 64 }, (p) => p.calls, number),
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
    rows.push({ ...phaseName(phase.name), level, cells: columns.map(({ cell }) => cell(phase)) });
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
      blame(top, runs, dump),
      handed > whole / 1000 && `Other threads worked for these runs, ${time(handed)} a run on average. `
        + 'That is left out of this run’s tree.',
    ].flatMap((note) => note || []),
    sections: [{ title: '', facts }, {
      title: `Beside the average of ${number(runs)}${outermost ? ' outermost' : ''}`
        + (rows.length < maxRows ? '' : `, the first ${maxRows} paths`),
      footnote: 'Times are from start to end, waits included. A run’s tree leaves out what it handed to other threads.',
      table: { rows, headings: columns.map(({ id, label, width, kind }) => ({ id, label, width, kind })) },
    }],
  };
}

/**
 * @param {Scene} scene
 * @param {View} view
 * @param {{run?: Run}} kept The selected run, which stays on show when slower ones push it off the list.
 * @returns {Content<Entry>}
 */
export function slowestTab({ dump }, view, kept) {
  const matches = matcher(view);
  const captures = dump.slowest.filter((capture) => view.hidden || !isHidden(capture));
  const roots = captures.map(({ name, runs, recent }) => ({
    key: keyPart(name), name,
    children: (view.recent ? recent : runs).filter((run) => !matches || matches(name) || matches(run.detail))
      .map((run) => ({ key: run.key, name: run.detail || '(no detail)', run, children: [] })),
  })).filter((entry) => entry.children.length);
  kept.run = [...captures.flatMap(({ runs, recent }) => [...runs, ...recent]), kept.run]
    .find((run) => run?.key === view.select);
  /** @param {(value: number) => string} format */
  const ofRun = (format) => (/** @type {number | undefined} */ value) => (value === undefined ? '' : format(value));
  return {
    outline: {
      title: 'Slowest runs', noun: 'Run', scope: 'slowest', sort: '-duration', roots,
      columns: [
        column({ id: 'duration', label: 'Duration', width: 88, kind: 'time' }, ({ run }) => run?.duration,
          ofRun(timesOf(dump))),
        column({ id: 'factor', label: '× mean', hint: 'Against the mean of all runs on its path', width: 76 },
          ({ run }) => (run && run.duration / (mean(phaseAt(dump.root, run.path)) || NaN)) || undefined, ofRun(short)),
        column({ id: 'ended', label: 'Ended', width: 84 }, ({ run }) => run?.endedUnixMs, ofRun(clock)),
      ],
      matches: matches && (({ run }) => !!run),
      children: (entry) => entry.children,
      startsOpen: () => true,
      label: ({ name, run }) => (run ? { name } : { ...phaseName(name), group: true }),
    },
    empty: captures.length && matches ? noMatch(view) : {
      title: captures.length && view.recent ? 'No run in the last few minutes' : 'No captured runs yet',
      text: 'A Capture is a phase whose ten slowest runs are kept, each with its own tree.',
      code: 'observatory::Capture run("query", sql);',
    },
    run: kept.run,
    details: () => kept.run && runDetails(kept.run, dump, view.hidden),
  };
}
