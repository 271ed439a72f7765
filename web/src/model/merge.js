// Rows that sum several paths: the flat list by name, and the bottom-up tree of callers.
import { mergeDurations } from './durations.js';
import { sumFunctions } from './functions.js';
import { rowMeasures } from './measures.js';
import { groupBy, heaviest, newPhase } from './phase.js';

/** Finds the outermost of these phases that one of them is in, or is. @param {Phase[]} phases */
export function outermostAmong(phases) {
  const members = new Set(phases);
  return (/** @type {Phase} */ phase) => {
    for (let above = members.size > 1 && phase.parent; above; above = above.parent) {
      if (members.has(above)) phase = above;
    }
    return phase;
  };
}

/**
 * A path below another of the set adds nothing to the inclusive figures, which have it already.
 * @param {Phase} row
 * @param {Phase[]} phases
 */
function addUp(row, phases) {
  const outermost = outermostAmong(phases);
  for (const phase of phases) {
    const nested = outermost(phase) !== phase;
    for (const { field, inclusive } of rowMeasures) if (!inclusive || !nested) row[field] += phase[field];
    row.open += phase.open;
    row.budget ||= phase.budget;
    row.overflow ||= phase.overflow;
    row.incomplete ||= phase.incomplete;
    if (phase.resting) row.resting = true;
    row.freedElsewhere ||= phase.freedElsewhere;
    for (const [name, value] of phase.counters ?? []) {
      row.counters ??= new Map();
      row.counters.set(name, (row.counters.get(name) ?? 0) + value);
    }
    if ((phase.peak ?? -1) > (row.peak ?? -1)) [row.peak, row.peakDetail] = [phase.peak, phase.peakDetail];
    if ((phase.absolutePeak ?? -1) > (row.absolutePeak ?? -1)) row.absolutePeak = phase.absolutePeak;
  }
  for (const peak of /** @type {const} */ (['peak', 'absolutePeak'])) {
    if (phases.some((phase) => phase.freedElsewhere && phase[peak] === undefined)) row[peak] = undefined;
  }
  row.duration = mergeDurations(phases.flatMap((phase) => phase.duration ?? []));
  const trees = phases.filter((phase) => phase.functions && !phase.masked).map((phase) => phase.functions ?? []);
  if (trees.length) row.functions = sumFunctions(trees);
  for (const kind of /** @type {const} */ (['waits', 'heap'])) {
    const all = phases.flatMap((phase) => (phase[kind] ? [phase[kind]] : []));
    if (all.length) row[kind] = sumFunctions(all, kind);
  }
  row.idle = phases.every((phase) => phase.idle);
  return row;
}

/** @param {string} name @param {Source[]} sources @param {Phase} parent */
function rowOf(name, sources, parent) {
  const phases = sources.map((source) => source.phase);
  const row = addUp(newPhase(name, parent), phases);
  const before = phases.flatMap((phase) => phase.before ?? []);
  if (before.length) row.before = addUp(newPhase(name, parent.before), before);
  row.gone = phases.every((phase) => phase.gone);
  row.masked = sources[0].reached.masked;
  row.sources = sources;
  const main = phases[0].sampled && heaviest(phases);
  if (main) [row.owner, row.sampled, row.caller] = [main.owner, main.sampled, parent.parent && sources[0].reached];
  return row;
}

/** In recursion, an inner call counts for the caller of the outermost. @param {Phase[]} phases */
export function mergeByName(phases, root = newPhase()) {
  return [...groupBy(phases, (phase) => phase.name)].map(([name, group]) => {
    const outermost = outermostAmong(group);
    return rowOf(name, group.map((phase) => ({ phase, reached: outermost(phase) })), root);
  });
}

/** One tree for all paths of a name. @param {Phase[]} phases @param {Phase} [parent] @returns {Phase} */
export function mergeTrees(phases, parent = newPhase()) {
  const outermost = outermostAmong(phases);
  const tops = phases.filter((phase) => outermost(phase) === phase);
  const row = rowOf(tops[0].name, tops.map((phase) => ({ phase, reached: phase })), parent);
  row.children = [...groupBy(tops.flatMap((phase) => phase.children), (child) => child.name).values()]
    .map((group) => mergeTrees(group, row));
  return row;
}

/** @param {Source} source @param {Phase} [top] The phase in focus, whose callers are left out. */
export function hasCaller({ reached }, top) {
  return reached !== top && !!reached.parent?.parent;
}

/** The outermost function of a phase's self time is called by that phase. @param {Phase} row */
function callerOf(row) {
  const { parent = row } = row;
  return parent.owner?.parent && !parent.sampled ? parent.owner : parent;
}

/**
 * Splits a merged row by caller. The numbers stay those of the phase at the top of the bottom-up tree.
 * @param {Phase} row
 * @param {Phase} [top]
 */
export function callers(row, top) {
  const next = (row.sources ?? []).filter((source) => hasCaller(source, top))
    .map(({ phase, reached }) => ({ phase, reached: callerOf(reached) }));
  return [...groupBy(next, (source) => source.reached.name)].map(([name, group]) => rowOf(name, group, row));
}

/**
 * A copy of a tree in which each phase knows its baseline, and paths that only the baseline has are added.
 * @param {Phase | undefined} now
 * @param {Phase | undefined} before
 * @param {Phase} [parent]
 * @returns {Phase}
 */
export function withBaseline(now, before, parent) {
  const phase = { ...(now ?? newPhase(before?.name, parent)), parent, before: before?.idle ? undefined : before };
  phase.idle = (!now || now.idle) && !phase.before;
  phase.gone = (!now || now.idle) && !phase.idle;
  const [ours, theirs] = [now, before].map((side) => new Map(side?.children.map((child) => [child.name, child])));
  phase.children = [...new Set([...ours.keys(), ...theirs.keys()])]
    .map((name) => withBaseline(ours.get(name), theirs.get(name), phase));
  return phase;
}
