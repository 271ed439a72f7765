// The rows of the Waits and Memory tabs: paths, each of which opens into call stacks.
import { phaseName } from './colours.js';
import { placeOf, shortPlaceOf } from './functions.js';
import { digest, isHidden, maskedName, pathTo } from './phase.js';
import { shortName } from './names.js';
import { matcher } from './view.js';

/**
 * @typedef {object} StackParts
 * @property {Sampled} sampled Its weights.
 * @property {StackRow[]} children
 * @property {StackRow} [parent]
 * @property {Phase} [phase] Of a path's row.
 * @property {boolean} [isFunction]
 * @typedef {Keyed & StackParts} StackRow
 */

/** A row with this much of its path's weight starts open. */
const openPart = 0.25;

/** @param {Partial<Sampled>} known @returns {Sampled} */
export const sampledOf = (known) => ({
  id: '', name: '', file: '', line: 0, cpu: 0, blocked: 0, allocated: 0, live: 0, growth: 0, children: [], ...known,
});

/** Of a path's row. The root's stands for the time outside every phase. @param {Phase} phase */
export const pathKey = (phase) => `p${digest(phase.key)}`;

/** @param {StackRow} parent @param {Sampled} sampled @param {boolean} isFunction @returns {StackRow} */
export function stackRow(parent, sampled, isFunction = true) {
  /** @type {StackRow} */
  const row = { key: digest(parent.key + sampled.id), name: sampled.name, sampled, parent, isFunction, children: [] };
  row.children = sampled.children.map((child) => stackRow(row, child));
  return row;
}

/** Without children. @param {Phase} phase @param {Sampled} sampled @param {View} view @returns {StackRow} */
export function pathRow(phase, sampled, { hidden }) {
  const names = pathTo(phase).map((one) => (hidden || !isHidden(one) ? shortName(one.name) : maskedName));
  return { key: pathKey(phase), name: names.join(' › ') || '(outside every phase)', sampled, phase, children: [] };
}

/** @param {Sampled} one */
export const placeLink = (one) => (one.file ? { text: shortPlaceOf(one), title: placeOf(one) } : undefined);

/** The functions from this row up. @param {StackRow} [row] @returns {Sampled[]} */
export const callersOf = (row) => (row?.isFunction ? [row.sampled, ...callersOf(row.parent)] : []);

/** @param {Sampled[]} functions Innermost first. @returns {Section[]} */
export function stackSections(functions) {
  const links = functions
    .map((one) => ({ ...phaseName(one.name), colour: undefined, place: placeLink(one), text: '', share: 0 }));
  return links.length ? [{ title: 'Call stack, innermost first', links }] : [];
}

/**
 * The heaviest path starts open, down to where its weight spreads out.
 * @param {StackRow[]} roots
 * @param {Weight} weight
 * @param {View} view
 * @returns {Omit<Outline<StackRow>, 'title' | 'scope' | 'columns'>}
 */
export function stackOutline(roots, weight, view) {
  const matches = matcher(view);
  /** @param {StackRow} row @returns {boolean} */
  const leadsToMatch = (row) => !matches || matches(row.name) || row.children.some(leadsToMatch);
  /** @param {StackRow} row @returns {boolean} */
  const isUnderMatch = (row) => !!matches?.(row.name) || (!!row.parent && isUnderMatch(row.parent));
  /** @param {StackRow} row @returns {StackRow} */
  const rootOf = (row) => (row.parent ? rootOf(row.parent) : row);
  const most = Math.max(...roots.map((row) => (row.phase ? row.sampled[weight] : 0)));
  return {
    noun: 'Path and call stack', sort: `-${weight}`, roots: roots.filter(leadsToMatch),
    children: (row) => (isUnderMatch(row) ? row.children : row.children.filter(leadsToMatch)),
    matches: matches && (({ name }) => matches(name)),
    startsOpen: (row) => (matches ? row.children.some(leadsToMatch)
      : row.sampled[weight] > openPart * (row.parent ? rootOf(row).sampled[weight] : most)),
    label: (row) => ({
      ...(row.isFunction ? phaseName(row.name) : { name: row.name }), inside: !!row.parent,
      colour: phaseName(rootOf(row).phase?.name ?? '').colour,
    }),
  };
}

/** @type {Column<StackRow>} */
export const sourceColumn = {
  id: 'source', label: 'Source', width: 160, kind: 'text',
  cell: ({ sampled, isFunction }) => (isFunction && placeLink(sampled)) || { text: '' },
};
