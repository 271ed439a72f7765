// Which phases and functions hold the heap: the Memory tab, and that part of a phase's details.
import { phaseName } from './colours.js';
import { bytes, change, span } from './format.js';
import { flatFunctions, sumFunctions } from './functions.js';
import { column } from './layout.js';
import { wholeShare } from './measures.js';
import { flatten, heaviest, pathTo, phaseAt, sum } from './phase.js';
import { noPlot, plot } from './plot.js';
import { samplingNote } from './profiling.js';
import {
  callersOf, pathKey, pathRow, placeLink, sampledOf, sourceColumn, stackOutline, stackRow, stackSections,
} from './stack_rows.js';
import { noMatch } from './view.js';

/** @typedef {import('./stack_rows.js').StackRow} HeapRow */

const maxHolders = 8;
/** A program that switches it on as it starts has missed nothing to speak of. */
const leastMissedNs = 1e8;

/** @param {number | undefined} size */
const aboutBytes = (size) => `≈${bytes(size)}`;
/** @param {number | undefined} size */
const aboutGrowth = (size) => (size ? `≈${change(size, bytes)}` : '0');

/** Frees are seen while the switch is off, and allocations are not. @param {Dump} dump */
const knowsGrowth = ({ heapProfiled = 0, elapsed }) => heapProfiled >= elapsed * wholeShare;

/** @param {Scene} scene */
function heapNote(scene) {
  const { heapMissed } = scene.shown;
  return heapMissed < leastMissedNs ? samplingNote(scene, 'heap')
    : `The heap was not sampled for ${span(heapMissed)} of the program’s life. `
      + 'It has only what was allocated while it was, so a cache that turns over seems to grow.';
}

/** Its functions, and the bytes that went without a stack. @param {Sampled} heap */
function withRest({ children, live, growth }) {
  const rest = sampledOf({
    name: '(no stack was taken)',
    live: live - sum(children, (one) => one.live), growth: growth - sum(children, (one) => one.growth),
  });
  return rest.live > 0 ? [...children, rest] : children;
}

/** @param {Sampled[]} functions @param {Scene} scene @returns {Section} */
function holders(functions, scene) {
  const earlier = scene.earlier && knowsGrowth(scene.shown);
  const weight = earlier ? 'growth' : 'live';
  const format = earlier ? aboutGrowth : aboutBytes;
  const all = flatFunctions(functions, 'heap').filter((one) => one[weight] > 0).sort((a, b) => b[weight] - a[weight]);
  const whole = sum(all, (one) => one[weight]);
  return {
    title: earlier ? 'Functions whose blocks grew' : 'Functions that allocated what is live', empty: 'None.',
    links: all.slice(0, maxHolders).map((one) => ({
      ...phaseName(one.name), colour: undefined, place: placeLink(one),
      share: one[weight] / whole, text: format(one[weight]),
    })),
  };
}

/** @param {Phase[]} phases @param {Scene} scene @returns {Section[]} */
export function heapSections(phases, scene) {
  const [heap] = sumFunctions(phases.map((phase) => phase.heap ?? []), 'heap');
  if (!heap) return [];
  const select = pathKey(heaviest(phases, (phase) => phase.heap?.[0].live ?? -1) ?? phases[0]);
  return [{
    ...holders(withRest(heap), scene), footnote: heapNote(scene),
    action: { label: 'Call stacks', change: { tab: 'memory', select } },
  }];
}

/** The live bytes of a path's row over time. @param {HeapRow} row @param {Scene} scene */
function liveCourse({ name, phase }, scene) {
  const names = pathTo(phase).map((one) => one.name);
  const value = phaseAt(scene.dump.root, names)?.heap?.[0].live ?? 0;
  const colour = phaseName(phase?.name ?? '').colour;
  return { name, colour, values: scene.samples({ parts: ['heap', ...names], value }, true) };
}

/** @param {HeapRow} row @param {HeapRow[]} paths @param {Scene} scene @returns {Details} */
function heapDetails(row, paths, scene) {
  const { name, sampled, phase, parent } = row;
  const charted = phase ? [row] : [...paths].sort((a, b) => b.sampled.live - a.sampled.live).slice(0, maxHolders);
  /** @type {[string, string][]} */
  const facts = [['Live', aboutBytes(sampled.live)]];
  if (scene.shown.heapProfiled) facts.push(['Allocated', aboutBytes(sampled.allocated)]);
  if (scene.earlier && knowsGrowth(scene.shown)) facts.push(['Growth', aboutGrowth(sampled.growth)]);
  return {
    name, subtitle: 'Estimated from samples', notes: [],
    sections: [{ title: '', facts }, ...(parent ? stackSections(callersOf(row)) : [{
      title: phase ? 'Live bytes over time' : 'Live bytes by path over time', empty: noPlot(scene),
      plot: plot(charted.map((one) => liveCourse(one, scene)), aboutBytes, true),
    }, holders(withRest(sampled), scene)])],
  };
}

/** @param {Scene} scene @param {View} view @returns {Content<HeapRow>} */
export function memoryTab(scene, view) {
  const { root, heapProfiled } = scene.shown;
  const paths = flatten([root]).flatMap((phase) => (phase.heap ?? []).map((heap) => {
    const row = pathRow(phase, heap, view);
    row.children = withRest(heap).map((one) => stackRow(row, one));
    return row;
  }));
  /** @type {HeapRow[]} */
  const all = sumFunctions(paths.map(({ sampled }) => [sampled]), 'heap')
    .map((sampled) => ({ key: 'all', name: 'All', sampled, children: [], urgent: true }));
  const isWindow = knowsGrowth(scene.shown) && paths.some(({ sampled }) => sampled.growth !== sampled.live);
  /** @param {Weight} id @param {string} label @param {string} hint @returns {Column<HeapRow>} */
  const sized = (id, label, hint) => column({ id, label, hint, width: 96, kind: 'bytes' },
    ({ sampled }) => sampled[id], id === 'growth' ? aboutGrowth : aboutBytes);
  const note = heapNote(scene);
  const isSampled = heapProfiled || paths.length;
  return {
    note: isSampled ? note : '',
    outline: {
      ...stackOutline([...all, ...paths], isWindow ? 'growth' : 'live', view), title: 'Memory', scope: 'memory',
      columns: [
        sized('live', 'Live', 'What it allocated and nobody has freed'),
        ...(isWindow ? [sized('growth', 'Growth', 'The change in live bytes over the window')] : []),
        ...(heapProfiled ? [sized('allocated', 'Allocated', 'In the window, whether freed or not')] : []),
        {
          id: 'course', label: 'Live over time', hint: 'The last ten minutes', width: 140, kind: 'spark',
          cell: (row) => ({ text: '', spark: row.phase && plot([liveCourse(row, scene)], aboutBytes) }),
        },
        sourceColumn,
      ],
    },
    empty: paths.length ? noMatch(view) : isSampled
      ? { title: 'No sample fell in the heap', text: 'One is taken for each 512 KiB allocated.' }
      : { title: 'The heap is not sampled', text: note },
    details: (row) => row && heapDetails(row, paths, scene),
    chartAll: () => paths.forEach((row) => liveCourse(row, scene)),
  };
}
