// Finds the calls of a row of the tree in the trace, and the row of a call.
import { childKey, digest, pathTo, phaseAt } from '../phase.js';
import { callAt } from './calls.js';
import { followersOf, isResumed, slicesOf } from './work.js';

/** A step of history and a trace may disagree by this much on when a call ended. */
const slackNs = 1.5e9;

/** In an older dump, the trace lacks the rows that `--by process` adds. @param {Phase} [phase] */
const isProcessRow = (phase) => !!phase && !phase.self && !phase.duration && / \[\d+\]( #\d+)?$/.test(phase.name);

/** Stands in a link for a phase's path, or for all paths of its name. @param {Phase} phase @param {boolean} exact */
export function pathsId(phase, exact) {
  const path = pathTo(phase);
  const names = path.slice(Number(isProcessRow(path[0]))).map((one) => one.hiddenName ?? one.name);
  return digest(exact ? names.reduce(childKey, '') : `//${names.at(-1)}`);
}

/** A path's names, outermost first. @param {Trace} trace @param {number} path */
export function namesAlong({ paths }, path) {
  const names = [];
  for (let i = path; i >= 0; i = paths[i].parent ?? -1) names.unshift(paths[i].name);
  return names;
}

/**
 * Visits the finished calls of some paths. A task's is visited as its first slice, with the end of its last.
 * @param {Trace} trace
 * @param {string} id From pathsId().
 * @param {number} thread Or zero for all.
 * @param {(call: Slice, end: number) => void} visit
 */
export function forEachCall(trace, id, thread, visit) {
  const wanted = trace.paths.map(({ name }, i) => (
    [namesAlong(trace, i).reduce(childKey, ''), `//${name}`].some((text) => digest(text) === id)));
  for (const lane of trace.lanes) {
    for (const row of lane.rows) {
      row.paths.forEach((path, i) => {
        const call = wanted[path] && callAt(row, i);
        if (!call || isResumed(call)) return;
        const last = followersOf(trace, call).some(isResumed) ? slicesOf(trace, call).at(-1) ?? call : call;
        if (!last.open && (!thread || trace.lanes[last.lane].thread === thread)) visit(call, last.end);
      });
    }
  }
}

/**
 * A selection for the trace tab: the longest call that fits.
 * @param {string} id From pathsId().
 * @param {string} thread
 * @param {[number, number]} took The least and the most.
 * @param {[number, number]} ended The earliest and the latest, or zeros for any time.
 */
export const longestKey = (id, thread, took, ended = [0, 0]) => (
  ['longest', id, Number(thread), ...[...took, ...ended].map(Math.round)].join('-'));

/** @param {Trace} trace @param {string} key From longestKey(). */
export function findLongest(trace, key) {
  const [, id, ...numbers] = key.split('-');
  const [thread, least, most, from, to] = numbers.map(Number);
  /** @type {{call?: Slice, off: number, ns: number}} */
  let best = { off: slackNs, ns: 0 };
  forEachCall(trace, id, thread, (call, end) => {
    const [ns, off] = [end - call.start, to ? Math.max(0, from - end, end - to) : 0];
    if (ns >= least && ns <= most && (off < best.off || (off === best.off && ns >= best.ns))) best = { call, off, ns };
  });
  return best.call;
}

/**
 * The view that has a call's row selected.
 * @param {string[]} names The call's path.
 * @param {number} pid Its lane's.
 * @param {Dump} dump
 * @returns {Partial<View>}
 */
export function rowOfCall(names, pid, { root, pid: own }) {
  const processes = root.children.filter((row) => isProcessRow(row) && phaseAt(row, names));
  const process = processes.find(({ name }) => name.endsWith(` [${pid || own}]`));
  const change = { tab: 'phases', focus: '', search: '', thread: '', functions: false };
  // A merge gives a repeated pid a new one, which its row does not have.
  if (processes.length && !process) return { ...change, mode: 'flat', select: childKey('', names.at(-1) ?? '') };
  return { ...change, mode: 'top-down', select: names.reduce(childKey, process?.key ?? '') };
}
