// The slowest tab: the slowest runs of each capture.
import { phaseName } from './colours.js';
import { mean } from './durations.js';
import { clock, short } from './format.js';
import { column } from './layout.js';
import { timesOf } from './phase_columns.js';
import { isHidden, keyPart, phaseAt } from './phase.js';
import { runDetails } from './run_details.js';
import { isWithheld } from './summary.js';
import { matcher, noMatch } from './view.js';

/** @typedef {Keyed & {run?: Run, children: Entry[]}} Entry A run, or a capture's name above its runs. */

/**
 * @param {Scene} scene
 * @param {View} view
 * @param {{run?: Run}} kept The selected run, which stays on show when slower ones push it off the list.
 * @returns {Content<Entry>}
 */
export function slowestTab({ dump }, view, kept) {
  const matches = matcher(view);
  const captures = dump.slowest.filter((capture) => view.hidden || !isHidden(capture));
  const noDetail = dump.problems.some(isWithheld) ? '(detail withheld)' : '(no detail)';
  const roots = captures.map(({ name, runs, recent }) => ({
    key: keyPart(name), name,
    children: (view.recent ? recent : runs).filter((run) => !matches || matches(name) || matches(run.detail))
      .map((run) => ({ key: run.key, name: run.detail || noDetail, run, children: [] })),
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
    details: (_, traced) => kept.run && runDetails(kept.run, dump, view.hidden, traced?.tab),
  };
}
