// Finds a trace's calls by name or detail, and the outermost ones by their thread or process.
import { callAt, callKey } from './calls.js';

/**
 * Where the selection stands among the matches, which go from the longest to the shortest, and which lanes have any.
 * There may be a million, so they are neither listed nor sorted.
 * @param {Trace} trace
 * @param {Named[]} names By path.
 * @param {(text: string) => boolean} search
 * @param {number[]} order Of the lanes, which settles ties.
 * @param {Slice} [selected]
 */
export function searchCalls(trace, names, search, order, selected) {
  const named = names.map(({ name }) => search(name));
  const owners = trace.lanes.map(({ name }) => search(name));
  /** @param {{lane: number, depth: number}} row @param {number} path */
  const isMatch = ({ lane, depth }, path, detail = '') => (
    named[path] || (owners[lane] && !depth) || (!!detail && search(detail)));
  const pivot = selected && isMatch(selected, selected.path, selected.detail) ? selected : undefined;
  const pivotNs = pivot ? pivot.end - pivot.start : Infinity;
  /** @type {{count: number, first?: Slice, last?: Slice}[]} The matches on each side of the selection. */
  const [before, after] = [{ count: 0 }, { count: 0 }];
  /** @type {Set<number>} */
  const lanes = new Set();
  let passed = false;
  for (const row of order.flatMap((lane) => trace.lanes[lane].rows)) {
    const { lane, depth, starts, ends, paths, annotated } = row;
    const hasPivot = lane === pivot?.lane && depth === pivot.depth;
    for (let i = 0; i < paths.length; i++) {
      if (!isMatch(row, paths[i], annotated.get(i)?.detail)) continue;
      lanes.add(lane);
      const ns = ends[i] - starts[i];
      if (hasPivot && !passed && starts[i] === pivot.start && ns === pivotNs) {
        passed = true;
        continue;
      }
      const side = ns > pivotNs || (ns === pivotNs && !passed) ? before : after;
      side.count++;
      if (!side.first || ns > side.first.end - side.first.start) side.first = callAt(row, i);
      if (!side.last || ns <= side.last.end - side.last.start) side.last = callAt(row, i);
    }
  }
  const [next, previous] = [after.first ?? before.first ?? pivot, before.last ?? after.last ?? pivot]
    .map((call) => (call ? callKey(trace, call) : ''));
  const count = before.count + Number(passed) + after.count;
  return { lanes, matches: { count, at: passed ? before.count : -1, next, previous } };
}
