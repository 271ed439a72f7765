// What blocked time was spent waiting for: the Waits tab, and that part of a phase's details.
import { percent, time } from './format.js';
import { flatFunctions, sumFunctions } from './functions.js';
import { column } from './layout.js';
import { shortName } from './names.js';
import { flatten, heaviest, sum } from './phase.js';
import { samplingNote } from './profiling.js';
import {
  callersOf, pathKey, pathRow, placeLink, sampledOf, sourceColumn, stackOutline, stackRow, stackSections,
} from './stack_rows.js';
import { noMatch } from './view.js';

const maxWaits = 8;
const unmetName = 'not met by any sample';

/** "lock, held by a/b". A lock on a file has the file's path instead. @param {Sampled} wait */
export const waitText = ({ name, file }) => (
  file ? `${name}, ${name === 'lock' && file[0] !== '/' ? 'held by' : 'on'} ${file}` : name);

/** @param {Sampled} one @param {number} scale @returns {Sampled} */
const scaled = (one, scale) => (
  { ...one, blocked: one.blocked * scale, children: one.children.map((child) => scaled(child, scale)) });

/** Its waits, which add up to its blocked time. By chance, samples may come to more. @param {Phase} phase */
function waitsOf({ waits = [], blocked }) {
  const met = sum(waits, (wait) => wait.blocked);
  if (met < blocked) return [...waits, sampledOf({ name: unmetName, blocked: blocked - met })];
  return blocked ? waits.map((wait) => scaled(wait, blocked / met)) : waits;
}

/** Each with the function that waited. @param {Phase[]} phases @returns {Link[]} */
export function waitLinks(phases) {
  const waits = sumFunctions([[], ...phases.map(waitsOf)], 'waits');
  const whole = sum(waits, (wait) => wait.blocked);
  return waits.flatMap((wait) => (wait.children.length ? flatFunctions(wait.children, 'waits') : [wait])
    .map((one) => ({
      name: waitText(wait), share: one.blocked / whole, text: `≈${time(one.blocked)} · ${percent(one.blocked / whole)}`,
      place: one === wait ? undefined : { text: `in ${shortName(one.name)}`, title: placeLink(one)?.title ?? '' },
    }))).filter(({ share }) => share >= 0.001).sort((a, b) => b.share - a.share).slice(0, maxWaits);
}

/** @param {Phase[]} phases @param {Scene} scene @returns {Section[]} */
export function waitSections(phases, scene) {
  const [links, note] = [waitLinks(phases), samplingNote(scene, 'waits')];
  if (!links.length) return [];
  if (!scene.shown.waitsProfiled) return [{ title: 'Waits', empty: note }];
  const select = pathKey(heaviest(phases, ({ blocked }) => blocked) ?? phases[0]);
  return [{
    title: phases[1] ? 'Waits here and below' : 'Waits', links, footnote: note,
    action: { label: 'Call stacks', change: { tab: 'waits', select } },
  }];
}

/** @param {Scene} scene @param {View} view @returns {Content<import('./stack_rows.js').StackRow>} */
export function waitsTab(scene, view) {
  const { root, waitsProfiled } = scene.shown;
  const busy = flatten(waitsProfiled ? [root] : []).filter(({ resting }) => !resting);
  const roots = busy.filter(({ waits, blocked }) => waits || blocked).map((phase) => {
    const waits = waitsOf(phase);
    const row = pathRow(phase, sampledOf({ blocked: sum(waits, (wait) => wait.blocked) }), view);
    row.children = waits.map((wait) => ({ ...stackRow(row, wait, false), name: waitText(wait) }));
    return row;
  });
  const whole = sum(roots, (row) => row.sampled.blocked);
  const note = samplingNote(scene, 'waits');
  return {
    note: waitsProfiled ? note : '',
    outline: {
      ...stackOutline(roots, 'blocked', view), title: 'Waits', scope: 'waits',
      columns: [
        column({ id: 'blocked', label: 'Blocked', hint: 'In self time, summed over threads', width: 88, kind: 'time' },
          ({ sampled }) => sampled.blocked, (ns, { phase }) => (phase?.blocked ? '' : '≈') + time(ns)),
        {
          id: 'share', label: 'Share', hint: 'Of all blocked time', width: 140, kind: 'share',
          cell: ({ sampled: { blocked } }) => ({ text: percent(blocked / whole), bar: [blocked / whole, 0] }),
        },
        sourceColumn,
      ],
    },
    empty: roots.length ? noMatch(view)
      : { title: waitsProfiled ? 'Nothing was blocked' : 'Waits are not sampled', text: note },
    details: (row) => row && {
      name: row.name, subtitle: '', notes: [],
      sections: row.phase ? waitSections([row.phase], scene).map((one) => ({ ...one, action: undefined }))
        : stackSections(callersOf(row)),
    },
  };
}
