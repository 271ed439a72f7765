// The slowest tab: the slowest runs of each capture, and one run's tree beside the average.
import { colourOf } from './colours.js';
import { mean } from './durations.js';
import { absent, bytes, change, clock, number, short } from './format.js';
import { column } from './layout.js';
import { withBaseline } from './merge.js';
import { counterColumns, timesOf } from './phase_columns.js';
import { find, flatten, heaviest, isHidden, keyPart, namesOf, newPhase } from './phase.js';
import { matcher, noMatch } from './view.js';

/** @typedef {Keyed & {run?: Run, children: Entry[]}} Entry A run, or a capture's name above its runs. */

const maxRows = 300;

/** A phase's time without that of calls still running, which no average should take in. @param {Phase} [phase] */
function finished(phase) {
  return phase?.open && phase.duration ? Math.max(0, phase.duration.sum - phase.wait) : phase?.total ?? 0;
}

/** @param {Run} run @param {Dump} dump @param {boolean} hidden @returns {Details} */
function runDetails(run, dump, hidden) {
  const time = timesOf(dump);
  const all = find(dump.root, run.path);
  const runs = all?.calls ?? 0;
  const top = withBaseline(run.root.children[0] ?? newPhase(), runs ? all : undefined);
  /** @param {Phase} phase */
  const average = (phase) => (runs ? finished(phase.before) / runs : undefined);
  /** @param {Phase} phase */
  const excess = (phase) => phase.total - (average(phase) ?? 0);
  const whole = Math.max(top.total, average(top) ?? 0) || 1;
  /** @param {number | undefined} ns @returns {Cell} */
  const bar = (ns) => ({ text: time(ns), bar: [(ns ?? 0) / whole, (ns ?? 0) / whole] });
  const phases = flatten([top]);
  /** @type {Column<Phase>[]} */
  const columns = [
    { id: 'run', label: 'This run', width: 136, kind: 'time', cell: (p) => bar(p.total) },
    { id: 'average', label: 'Average', width: 136, kind: 'time', cell: (p) => bar(average(p)) },
    {
      id: 'excess', label: 'Difference', width: 88, kind: 'time',
      cell: (p) => ({ text: runs ? change(excess(p), time) : absent, tone: excess(p) > whole / 20 ? 'worse' : '' }),
    },
    column({ id: 'calls', label: 'Calls', width: 64 }, (p) => p.calls, number),
    column({ id: 'usual', label: 'Avg. calls', width: 76 }, (p) => (runs ? (p.before?.calls ?? 0) / runs : undefined),
      number),
    ...counterColumns(phases, hidden).slice(0, 2),
  ];
  /** @type {NonNullable<Section['table']>['rows']} */
  const rows = [];
  /** @param {Phase} phase @param {number} level */
  const add = (phase, level) => {
    if (rows.length >= maxRows || (level > 1 && !hidden && isHidden(phase))) return;
    // A path that this run never took is listed only if it matters to the average.
    if (phase.gone && (average(phase) ?? 0) * 100 < (average(top) ?? 0)) return;
    rows.push({ name: phase.name, colour: colourOf(phase.name), level, cells: columns.map(({ cell }) => cell(phase)) });
    for (const child of [...phase.children].sort((a, b) => b.total - a.total)) add(child, level + 1);
  };
  add(top, 1);

  // The cause is the phase whose own time is furthest above its average.
  const cause = heaviest(phases.map((p) => ({ ...p, total: p.self - (p.before?.self ?? 0) / (runs || 1) })));
  /** @type {[string, string][]} */
  const facts = [['Duration', time(run.duration)], ['Mean of all', time(mean(all))], ['Ended', clock(run.endedUnixMs)],
    ['Thread', dump.threads.find(({ id }) => id === run.thread)?.name || String(run.thread)]];
  if (top.wait) facts.push(['Wait', time(top.wait)]);
  if (top.allocated) facts.push(['Allocated', bytes(top.allocated)], ['Peak', bytes(top.peak)]);
  return {
    title: run.detail || top.name,
    subtitle: run.path.join(' › '),
    notes: runs > 1 && cause && cause.total > 0 ? [`The largest excess is in ${namesOf(cause.key).join(' › ')}: `
      + `${time(cause.total)} more self time than the average run.`] : [],
    sections: [{ title: '', facts }, {
      title: `Beside the average of ${number(runs)}${rows.length < maxRows ? '' : `, the first ${maxRows} paths`}`,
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
          ({ run }) => (run && run.duration / (mean(find(dump.root, run.path)) || NaN)) || undefined, ofRun(short)),
        column({ id: 'ended', label: 'Ended', width: 84 }, ({ run }) => run?.endedUnixMs, ofRun(clock)),
      ],
      children: (entry) => entry.children,
      startsOpen: () => true,
      label: ({ name, run }) => ({ name, group: !run, colour: run ? undefined : colourOf(name) }),
    },
    empty: captures.length && matches ? noMatch(view) : {
      title: captures.length && view.recent ? 'No run in the last few minutes' : 'No captured runs yet',
      text: 'A Capture is a phase whose ten slowest runs are kept, each with its own tree.',
      code: 'observatory::Capture run("query", sql);',
    },
    details: kept.run && runDetails(kept.run, dump, view.hidden),
  };
}
