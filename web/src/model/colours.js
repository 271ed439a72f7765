// A name keeps its colour, whatever becomes of its rank, the view or the window.
import { shortName } from './names.js';
import { flatten, groupBy, sum } from './phase.js';

/** The palette's hues in the order given out: each as far as can be from those before it, in hue or lightness. */
const hueOrder = [7, 1, 4, 10, 2, 9, 0, 6, 11, 3, 5, 8];
const hues = hueOrder.length;
const rounds = 3;

/** @type {Map<string, number>} The first names met, each with a place in the palette that no other of them has. */
const reserved = new Map();

/** @param {string} name */
function hashOf(name) {
  let hash = 7;
  for (let i = 0; i < name.length; i++) hash = Math.imul(hash ^ name.charCodeAt(i), 0x9e3779b1) ^ (hash >>> 15);
  return hash >>> 8;
}

/**
 * Hashes alone would give two of eight names one colour more often than not. So until the palette is used up, new names
 * take the next free colours: the largest by self time first, as in the chart, and then by total, as in the icicle.
 * @param {Phase} root
 */
export function reserveColours(root) {
  if (reserved.size === hues * rounds) return;
  const fresh = [...groupBy(flatten(root.children).filter(({ name }) => !reserved.has(name)), ({ name }) => name)];
  /** @param {'self' | 'total'} by */
  const ranked = (by) => fresh.map(([name, paths]) => ({ name, ns: sum(paths, (path) => path[by]) }))
    .sort((a, b) => b.ns - a.ns).map(({ name }) => name);
  const names = [...new Set([...ranked('self').slice(0, hues), ...ranked('total')])];
  for (const name of names.slice(0, hues * rounds - reserved.size)) {
    const [round, turn] = [Math.floor(reserved.size / hues), reserved.size % hues];
    // A later round starts among the hues that the largest names do not have.
    reserved.set(name, round * hues + hueOrder[round ? hues - 1 - turn : turn]);
  }
}

/** A phase's name, as it is shown anywhere. @param {string} name @returns {Named} */
export const phaseName = (name) => ({ name, short: shortName(name), colour: colourOf(name) });

/** @param {string} name @returns {Colour} */
export function colourOf(name) {
  return `c${reserved.get(name) ?? hashOf(name) % (hues * rounds)}`;
}
