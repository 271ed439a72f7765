// The phase tree: its nodes, their keys, and ways through it.
import { rowMeasures } from './measures.js';

const maxKeyLength = 80;

/** A name as one part of a key. The same escapes as in Prometheus' `path` label. @param {string} name */
export function keyPart(name) {
  return /[%/]/.test(name) ? name.replaceAll('%', '%25').replaceAll('/', '%2F') : name || '%';
}

/** @param {string} key */
export function namesOf(key) {
  const name = (/** @type {string} */ part) => part.replaceAll('%2F', '/').replaceAll('%25', '%');
  return key ? key.split('/').map((part) => (part === '%' ? '' : name(part))) : [];
}

/** A hash of 41 bits, in up to eight letters and digits. @param {string} text */
export function digest(text) {
  let [high, low] = [1, 2];
  for (let i = 0; i < text.length; i++) {
    high = Math.imul(high ^ text.charCodeAt(i), 0x9e3779b1) ^ (high >>> 15);
    low = Math.imul(low ^ high, 0x85ebca6b) ^ (low >>> 13);
  }
  return ((high >>> 23) * 2 ** 32 + (low >>> 0)).toString(36);
}

/** A key goes in the URL, so one that grows long is replaced by its hash. @param {string} key @param {string} name */
export function childKey(key, name) {
  const whole = key ? `${key}/${keyPart(name)}` : keyPart(name);
  return whole.length > maxKeyLength ? `@${digest(whole)}` : whole;
}

/** From the top-level phase down to this one. @param {Phase} [phase] */
export function pathTo(phase) {
  const path = [];
  for (; phase?.parent; phase = phase.parent) path.push(phase);
  return path.reverse();
}

/** What stands for a hidden name. */
export const maskedName = '(hidden)';

/** @param {{name: string}} named */
export function isHidden(named) {
  return named.name.startsWith('_');
}

/**
 * A phase in which nothing has happened. Without a parent it is a root. The caller adds it to the parent.
 * @param {string} name
 * @param {Phase} [parent]
 * @returns {Phase}
 */
export function newPhase(name = '', parent = undefined) {
  const key = parent ? childKey(parent.key, name) : '';
  // Spreading an object of zeros into this one would make reading a dump several times slower.
  const phase = /** @type {Phase} */ (/** @type {Partial<Phase>} */ ({
    name, key, parent, children: [], open: 0, budget: 0, overflow: false, incomplete: false, idle: false,
    duration: undefined,
  }));
  for (const { field } of rowMeasures) phase[field] = 0;
  return phase;
}

/**
 * Works out the parts of a phase's self and total time, once its children have theirs. A wait can be seen later than
 * the self time that it belongs to, so a window may have more of it than fits.
 * @param {Phase} phase
 */
export function splitSelf(phase) {
  phase.totalBlocked = phase.blocked = Math.min(phase.blocked, phase.self);
  phase.totalPreempted = phase.preempted = Math.min(phase.preempted, phase.self - phase.blocked);
  phase.totalComputing = phase.computing = Math.min(phase.computing, phase.self - phase.blocked - phase.preempted);
  phase.unmeasured = phase.self - phase.blocked - phase.preempted - phase.computing;
  phase.totalUnmeasured = phase.unmeasured;
  phase.busySelf = phase.resting ? 0 : phase.self;
  phase.busyTotal = phase.total - (phase.self - phase.busySelf);
  for (const child of phase.children) {
    phase.busyTotal -= child.total - child.busyTotal;
    phase.totalBlocked += child.totalBlocked;
    phase.totalPreempted += child.totalPreempted;
    phase.totalComputing += child.totalComputing;
    phase.totalUnmeasured += child.totalUnmeasured;
  }
  return phase;
}

/**
 * @param {Phase} root
 * @param {string[]} names
 */
export function phaseAt(root, names) {
  /** @type {Phase | undefined} */
  let phase = root;
  for (const name of names) phase = phase?.children.find((child) => child.name === name);
  return phase;
}

/**
 * These phases and all below them, each before its children.
 * @param {Phase[]} phases
 * @param {Phase[]} [out]
 */
export function flatten(phases, out = []) {
  for (const phase of phases) {
    out.push(phase);
    flatten(phase.children, out);
  }
  return out;
}

/** @param {Phase[]} phases @param {(phase: Phase) => number} [weight] */
export function heaviest(phases, weight = (phase) => phase.total) {
  /** @type {Phase | undefined} */
  let best;
  for (const phase of phases) if (!best || weight(phase) > weight(best)) best = phase;
  return best;
}

/** @template {{name: string}} T @param {T[]} [items] */
export function byName(items = []) {
  return new Map(items.map((item) => [item.name, item]));
}

/**
 * @template T
 * @param {T[]} items
 * @param {(item: T) => string} keyOf
 */
export function groupBy(items, keyOf) {
  /** @type {Map<string, T[]>} */
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return groups;
}

/** @template T @param {T[]} items @param {(item: T) => number} value */
export function sum(items, value) {
  return items.reduce((total, item) => total + value(item), 0);
}
