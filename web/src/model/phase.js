// The phase tree: its nodes, their keys, and ways through it.
import { measures } from './measures.js';

const zeros = /** @type {Record<Measure, number>} */ (Object.fromEntries(measures.map(({ field }) => [field, 0])));

/** A name as one part of a key. The same escapes as in Prometheus' `path` label. @param {string} name */
export function keyPart(name) {
  return /[%/]/.test(name) ? name.replaceAll('%', '%25').replaceAll('/', '%2F') : name || '%';
}

/** @param {string} key */
export function namesOf(key) {
  const name = (/** @type {string} */ part) => part.replaceAll('%2F', '/').replaceAll('%25', '%');
  return key ? key.split('/').map((part) => (part === '%' ? '' : name(part))) : [];
}

/** The keys from the top-level row down to `key` itself. @param {string} key */
export function lineage(key) {
  return key ? key.split('/').map((_, i, parts) => parts.slice(0, i + 1).join('/')) : [];
}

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
  const key = !parent ? '' : parent.key ? `${parent.key}/${keyPart(name)}` : keyPart(name);
  return {
    ...zeros, name, key, parent, children: [], open: 0, budget: 0, overflow: false, incomplete: false, idle: false,
    duration: undefined,
  };
}

/**
 * @param {Phase} root
 * @param {string[]} names
 */
export function find(root, names) {
  /** @type {Phase | undefined} */
  let phase = root;
  for (const name of names) phase = phase?.children.find((child) => child.name === name);
  return phase;
}

/**
 * These phases and all below them, each before its children.
 * @param {Phase[]} phases
 * @param {boolean} [hidden] Whether to take in hidden phases and what is below them.
 * @param {Phase[]} [out]
 */
export function flatten(phases, hidden = true, out = []) {
  for (const phase of phases) {
    if (!hidden && isHidden(phase)) continue;
    out.push(phase);
    flatten(phase.children, hidden, out);
  }
  return out;
}

/** @param {Phase[]} phases */
export function heaviest(phases) {
  /** @type {Phase | undefined} */
  let best;
  for (const phase of phases) if (!best || phase.total > best.total) best = phase;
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
