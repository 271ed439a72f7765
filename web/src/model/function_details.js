// The details that say why: the parts of self time, and its functions.
import { phaseName } from './colours.js';
import { number, percent, time } from './format.js';
import { functionLabel, selfRow } from './function_rows.js';
import { placeOf, shortPlaceOf } from './functions.js';
import { childKey, flatten, groupBy, heaviest, pathTo, sum } from './phase.js';
import { functionsNote, splitNote } from './profiling.js';

const maxFunctions = 10;

/** @param {Phase} phase @param {Dump} dump @returns {Section} */
export function splitSection(phase, dump) {
  if (!dump.cpuProfiled) return { title: 'Computing or waiting', empty: splitNote(dump) };
  const links = /** @type {const} */ (['computing', 'blocked', 'preempted']).map((part) => {
    const share = phase[part] / (phase.self || 1);
    return { name: part, colour: part, share, text: `${time(phase[part])} · ${percent(share)}` };
  });
  return { title: 'Parts of self time', links, footnote: splitNote(dump) };
}

/**
 * Each function at or below these rows once, with its own time under all its callers.
 * @param {Phase[]} rows
 * @param {Scene} scene
 * @param {boolean} inTree Whether the table has these rows.
 * @returns {Section}
 */
function ownTimes(rows, scene, inTree) {
  const whole = sum(rows, (row) => row.total);
  const all = [...groupBy(flatten(rows).filter((row) => row.self), (row) => row.sampled?.id ?? '').values()]
    .map((same) => ({ row: heaviest(same, (row) => row.self) ?? same[0], ns: sum(same, (row) => row.self) }))
    .sort((a, b) => b.ns - a.ns);
  const links = all.slice(0, maxFunctions).map(({ row: { name, key, sampled }, ns }) => ({
    ...phaseName(name), colour: undefined, share: ns / whole, text: `≈${time(ns)} · ${percent(ns / whole)}`,
    place: sampled?.file ? { text: shortPlaceOf(sampled), title: placeOf(sampled) } : undefined,
    select: inTree ? key : undefined,
  }));
  const title = 'Functions, by self CPU time'
    + (all.length > maxFunctions ? `: top ${maxFunctions} of ${number(all.length)}` : '');
  const note = functionsNote(scene);
  return scene.shown.functionsProfiled || links.length
    ? { title, links, footnote: scene.shown.functionsProfiled ? note : '', empty: 'No sample fell in its self time.' }
    : { title: 'Functions', empty: note };
}

/** @param {Phase} phase @param {Scene} scene @param {boolean} inTree @returns {Section} */
export function functionsSection(phase, scene, inTree) {
  if (phase.masked) return { title: 'Functions', empty: 'Switch on “Hidden names” to see them.' };
  return ownTimes(selfRow(phase)?.children ?? [], scene, inTree);
}

/** Of a row that self time opens into. @param {Phase} row @param {Scene} scene @returns {Details} */
export function functionDetails(row, scene) {
  const { sampled, owner = row } = row;
  /** @type {[string, string][]} */
  const facts = [['Total', `≈${time(row.total)}`], ['Self', `≈${time(row.self)}`]];
  const footnote = (sampled && placeOf(sampled)) || 'Its file is unknown: it has no debug information.';
  return {
    ...functionLabel(row), subtitle: '', notes: [],
    crumbs: pathTo(row.parent).map((above) => ({ ...phaseName(above.name), change: { select: above.key } })),
    keys: owner.parent && { path: owner.key, name: childKey('', owner.name) },
    sections: [
      ...(sampled ? [{ title: '', facts, footnote }] : owner.parent ? [splitSection(owner, scene.shown)] : []),
      ownTimes(sampled ? [row] : row.children, scene, true),
    ],
  };
}
