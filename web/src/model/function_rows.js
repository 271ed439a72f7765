// The rows that a phase's self time opens into. They have the form of phases, but are in no phase's `children`.
import { phaseName } from './colours.js';
import { byIdentity, ownNs, sampledNs } from './functions.js';
import { mergeByName } from './merge.js';
import { childKey, digest, flatten, newPhase, splitSelf, sum } from './phase.js';

/** A function with this much of its phase's samples starts open. */
const openShare = 0.25;

/** @type {WeakMap<Phase, Phase>} */
const made = new WeakMap();

/**
 * @param {Phase} row
 * @param {Sampled[]} [now]
 * @param {Sampled[]} [before] The baseline's.
 * @param {number[]} [scales] For those two.
 */
function addFunctions(row, now, before, scales = []) {
  const sides = [now, before].map(byIdentity);
  row.children = [...new Map([...sides[0], ...sides[1]])].map(([id, sampled]) => {
    const both = sides.map((side) => side.get(id));
    const [child, was] = both.map((one, i) => {
      // Names can be very long, and overloads differ only in their place.
      const side = { ...newPhase(digest(id), row), name: sampled.name, owner: row.owner, sampled };
      const [total, self] = one ? [one.cpu * scales[i], ownNs(one) * scales[i]] : [0, 0];
      const busy = row.owner?.resting ? {} : { busyTotal: total, busySelf: self };
      return Object.assign(side, { total, self, totalComputing: total, computing: self }, busy);
    });
    if (before) child.before = was;
    addFunctions(child, both[0]?.children, before && (both[1]?.children ?? []), scales);
    return child;
  });
}

/** The root's is the time outside every phase, of which only the samples are known. @param {Phase} phase */
function selfOf(phase) {
  const all = sampledNs(phase.functions);
  const row = newPhase(phase.parent ? '(self time)' : '(outside every phase)', phase);
  const { blocked, preempted, resting } = phase;
  const [self, computing] = phase.parent ? [phase.self, phase.computing] : [all, all];
  splitSelf(Object.assign(row, { owner: phase, self, total: self, computing, blocked, preempted, resting }));
  // By chance, samples may come to more than the self time.
  return { row, scale: all > self ? self / all : 1 };
}

/** The row above a phase's functions, if it has any. @param {Phase} phase */
export function selfRow(phase) {
  const { functions, before } = phase;
  if (!functions || phase.masked) return undefined;
  if (!made.has(phase)) {
    const [now, was] = [selfOf(phase), before && selfOf(before)];
    now.row.before = was?.row;
    addFunctions(now.row, functions, before?.functions, [now.scale, was?.scale ?? 1]);
    made.set(phase, now.row);
  }
  return made.get(phase);
}

/** @param {Phase} phase */
export function childRows(phase) {
  const self = selfRow(phase);
  return self ? [...phase.children, self] : phase.children;
}

/** @param {Phase} row */
export function startsOpen({ sampled, owner, total }) {
  return !!sampled && total >= openShare * sum((owner && selfRow(owner)?.children) ?? [], (top) => top.total);
}

/** Keeps a function's key apart from a phase's of the same name. */
const functionsKey = '(functions)';

/** Of its row by name. @param {string} name */
export const functionKey = (name) => childKey(functionsKey, name);

/** @type {WeakMap<Tree, Phase[]>} */
const merged = new WeakMap();

/** All rows that the tree's self times open into. @param {Tree} tree */
export const functionRows = ({ top, phases }) => (
  flatten([...(top.parent ? [] : [top]), ...phases].flatMap((phase) => selfRow(phase) ?? [])));

/** One row for each function's name, over all phases. @param {Tree} tree */
export function functionsByName(tree) {
  const rows = merged.get(tree)
    ?? mergeByName(functionRows(tree).filter(({ sampled }) => sampled), { ...newPhase(), key: functionsKey });
  merged.set(tree, rows);
  return rows;
}

/** It has its phase's colour. @param {Phase} row @returns {Label} */
export function functionLabel({ name, owner, caller }) {
  if (caller && !caller.owner) return phaseName(name);
  return { ...phaseName(name), colour: phaseName(owner?.name ?? '').colour, inside: true };
}
