// The rows that a phase's self time opens into. They have the form of phases, but are in no phase's `children`.
import { phaseName } from './colours.js';
import { byIdentity, ownNs, sampledNs } from './functions.js';
import { digest, newPhase, splitSelf, sum } from './phase.js';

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
      const { calls = 0, open = 0 } = (i ? row.before : row) ?? {};
      const [total, self] = one ? [one.cpu * scales[i], ownNs(one) * scales[i]] : [0, 0];
      return Object.assign(side, { calls, open, total, self, totalComputing: total, computing: self });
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
  const { calls, open, blocked, preempted } = phase;
  const self = phase.parent ? phase.self : all;
  splitSelf(Object.assign(row, { owner: phase, calls, open, self, total: self, blocked, preempted }));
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

/** It has its phase's colour. @param {Phase} row @returns {Label} */
export function functionLabel({ name, owner }) {
  return { ...phaseName(name), colour: phaseName(owner?.name ?? '').colour, inside: true };
}
