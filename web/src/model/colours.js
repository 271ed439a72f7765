// A name's colour comes from its hash, so it does not change with its rank, the view or the window.
import { shortName } from './names.js';

const hues = 12;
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
 * Hashes alone would give two of eight names one colour more often than not. So until the palette is used up, a
 * name whose hue is taken moves on to a free one, and keeps it. Outer phases choose first.
 * @param {Phase} root
 */
export function reserveColours(root) {
  const queue = [root];
  for (const { children } of queue) {
    for (const phase of children) {
      if (reserved.size === hues * rounds) return;
      queue.push(phase);
      if (reserved.has(phase.name)) continue;
      const [taken, round] = [new Set(reserved.values()), Math.floor(reserved.size / hues) * hues];
      let hue = hashOf(phase.name) % hues;
      while (taken.has(round + hue)) hue = (hue + 5) % hues;
      reserved.set(phase.name, round + hue);
    }
  }
}

/** A phase's name, as it is shown anywhere. @param {string} name @returns {Named} */
export const phaseName = (name) => ({ name, short: shortName(name), colour: colourOf(name) });

/** @param {string} name @returns {Colour} */
export function colourOf(name) {
  return `c${reserved.get(name) ?? hashOf(name) % (hues * rounds)}`;
}
