// The sentences around the tables: what a window covers, and how far to trust it.
import { phaseName } from './colours.js';
import { bytes, number, percent, plural, short, span, time } from './format.js';
import { isTooShort, timesOf } from './phase_columns.js';
import { flatten, isHidden, sum } from './phase.js';
import { isByCpu, isSplit, timeFields } from './profiling.js';
import { phaseTree } from './tree.js';

const clocks = new Map([
  ['cpu', 'CPU time: blocked time is left out'], ['sampled', 'Sampled clock: times are estimates'],
]);

/** By the tree report's rule. @param {Dump} shown */
function unmarkedNote({ unmarkedCpu = 0, cpu = 0 }) {
  return unmarkedCpu < Math.max(10e6, cpu / 50) || !cpu ? ''
    : ` · ${percent(Math.min(1, unmarkedCpu / cpu))} of CPU time in threads that mark no phase`;
}

/** What the window covers, the focus's load, and its hottest name. @param {Scene} scene @param {View} view */
export function summary(scene, view) {
  const { shown, caption } = scene;
  const { root, wall, outside } = shown;
  const tree = view.tab === 'phases' && wall ? phaseTree(scene, view) : undefined;
  if (!tree?.top.total) return { caption };
  const { busyTotal: total, total: withIdle } = tree.top;
  const spent = `${timesOf(shown)(total)} in ${view.focus ? 'the focus' : 'phases'}`;
  const threads = total / wall;
  const by = timeFields(shown, view);
  /** @type {Map<string, number>} */
  const byName = new Map();
  for (const { name, [by.self]: self, masked } of tree.phases) {
    if (!masked) byName.set(name, (byName.get(name) ?? 0) + self);
  }
  const [name, self] = [...byName].reduce((best, next) => (next[1] > best[1] ? next : best), ['', 0]);
  const load = view.focus ? `${percent(total / (root.busyTotal || 1))} of the time in phases`
    : shown.cpuProfiled && isSplit(root, 'total')
      ? `${time(root.totalComputing)} computing (${short(root.totalComputing / wall)} busy threads)`
      : threads > 1.005 ? `summed over ${short(threads)} threads on average` : `${percent(threads)} of one thread`;
  const idle = withIdle > total ? ` · ${timesOf(shown)(withIdle - total)} idle` : '';
  const unseen = outside && !view.focus
    && ` · ${percent(outside / (outside + withIdle))} of thread time outside phases`;
  const share = `${shown.clock === 'sampled' ? '≈' : ''}${percent(self / tree.top[by.total])}`
    + (isByCpu(shown, view) ? ` of ${isSplit(tree.top, 'total') ? '' : 'measured '}CPU time` : '');
  const hottest = self ? { ...phaseName(name), share } : undefined;
  const unmarked = view.focus ? '' : unmarkedNote(shown);
  return { caption, hottest, load: `${spent}, ${load}${idle}${unseen || ''}${unmarked}` };
}

/** @param {Past | undefined} past */
function historyNote(past) {
  if (!past) return { text: 'History is off', title: 'Windows and charts start when this page asks for them.' };
  const cap = `to fit in ${bytes(past.max_bytes)}`;
  const title = 'The server keeps up to ten minutes. ServerOptions::history_bytes sets the cap.';
  if (past.scope === 'none') return { text: `No history: too many paths ${cap}`, title };
  const limits = [
    past.coarsest > 1 && `in steps of up to ${past.coarsest} s`,
    past.shortened && 'shortened',
  ].filter(Boolean);
  const text = `History: ${past.last_ms > past.first_ms ? span((past.last_ms - past.first_ms) * 1e6) : 'starting'}`;
  return { text: limits.length ? `${text}, ${limits.join(' and ')} ${cap}` : text, title };
}

/** @param {Dump} shown @param {Phase[]} phases */
function overheadNote({ overhead, cpu, phaseCost, root }, phases) {
  const ns = overhead ?? phaseCost * sum(phases, (phase) => phase.calls);
  const share = ns / (cpu || root.total);
  return share > 0 && share < Infinity && {
    text: `Overhead at least ${time(ns)}`
      + (share < 0.001 ? '' : `, ${percent(share)} of ${cpu ? 'CPU time' : 'the time in phases'}`),
    title: overhead ? 'A lower bound on what recording cost the process'
      : `Finished calls times the least that one costs on that machine, ${time(phaseCost)}`,
  };
}

/** Ordinary recursion, which is no reason for a banner. @param {Problem} problem */
export const isFolding = ({ kind }) => kind === 'repeat_limit';

/** It is about the viewer, and no fault of the program. @param {Problem} problem */
export const isWithheld = ({ kind }) => kind === 'text_withheld';

/** @param {Scene} scene @param {View} view @returns {Frame['footnotes']} */
export function footnotes({ shown, dump, past, live }, view) {
  const phases = flatten(shown.root.children).filter((phase) => !phase.idle);
  const folded = dump.problems.filter(isFolding);
  const brief = phases.filter((phase) => isTooShort(phase, dump)).length;
  const hidden = view.hidden ? 0 : (view.tab === 'metrics' ? shown.metrics : phases).filter(isHidden).length;
  return [
    { text: plural(phases.length, 'path'), title: 'In this window' },
    dump.clock && { text: clocks.get(dump.clock) ?? `Clock: ${dump.clock}`, title: 'OBSERVATORY_CLOCK chooses it' },
    overheadNote(shown, phases),
    brief && {
      text: `${plural(brief, 'path')} too short to time well`,
      title: `Marked “short”: a call takes under ${time(10 * dump.phaseCost)}`,
    },
    folded.length && {
      text: `Recursion folded ${plural(sum(folded, ({ count }) => count), 'time')}`,
      title: folded.map(({ message }) => message).join('\n'),
    },
    hidden && { text: `${number(hidden)} hidden`, title: 'Names that start with “_”' },
    live && historyNote(past),
  ].flatMap((note) => note || []);
}
