// The details that say why: the parts of self time, and its functions.
import { phaseName } from './colours.js';
import { number, percent, time } from './format.js';
import { functionKey, functionLabel, functionsByName, selfRow } from './function_rows.js';
import { flatFunctions, placeOf, sampledNs, shortPlaceOf } from './functions.js';
import { timeParts } from './measures.js';
import { childKey, flatten, groupBy, heaviest, pathTo, sum } from './phase.js';
import { samplingNote, isSplit, partText, splitNote } from './profiling.js';
import { phaseTree } from './tree.js';
import { waitLinks } from './waits_tab.js';

const maxFunctions = 10;

/** @param {Phase} phase @param {'total' | 'self'} of @returns {Link[]} */
function partLinks(phase, of) {
  const split = isSplit(phase, of);
  return timeParts.slice(0, split ? -1 : undefined).map(({ name, self, [of]: field }) => {
    const [share, known] = [phase[field] / (phase[of] || 1), split || self === 'unmeasured'];
    const text = partText(phase[field], known) + (known || share ? ` · ${percent(share)}` : '');
    return { name, colour: self, share, text };
  });
}

/** Of the total first, if it has callees. @param {Phase} phase @param {Scene} scene @returns {Section[]} */
export function splitSections(phase, scene) {
  if (!scene.shown.cpuProfiled) return [{ title: 'Computing or waiting', empty: splitNote(scene) }];
  return /** @type {const} */ (['total', 'self']).slice(Number(phase.total === phase.self))
    .map((of) => ({ title: `Parts of ${of} time`, links: partLinks(phase, of) }));
}

/** @param {string} title @param {number} count */
const topOf = (title, count) => title + (count > maxFunctions ? `: top ${maxFunctions} of ${number(count)}` : '');

/** @param {number} ns @param {number} whole */
const estimated = (ns, whole) => ({ share: ns / whole, text: `≈${time(ns)} · ${percent(ns / whole)}` });

/** @param {Sampled} [one] */
const linkPlace = (one) => (one?.file ? { text: shortPlaceOf(one), title: placeOf(one) } : undefined);

/**
 * Each of these functions once, with its own time under all its callers.
 * @param {Phase[]} rows
 * @param {Scene} scene
 * @param {View} view
 * @returns {Section}
 */
function ownTimes(rows, scene, { mode }, title = 'Functions') {
  const whole = sum(rows, (row) => row.self);
  const all = [...groupBy(rows.filter((row) => row.self), (row) => row.sampled?.id ?? '').values()]
    .map((same) => ({ row: heaviest(same, (row) => row.self) ?? same[0], ns: sum(same, (row) => row.self) }))
    .sort((a, b) => b.ns - a.ns);
  const links = all.slice(0, maxFunctions).map(({ row: { name, key, sampled }, ns }) => ({
    ...phaseName(name), colour: undefined, ...estimated(ns, whole),
    place: linkPlace(sampled),
    ...(mode === 'top-down' ? { select: key } : { change: { functions: true, search: '', select: functionKey(name) } }),
  }));
  const note = samplingNote(scene);
  if (!scene.shown.functionsProfiled && !links.length) return { title: 'Functions', empty: note };
  const footnote = scene.shown.functionsProfiled ? note : '';
  return { title: topOf(`${title}, by self CPU time`, all.length), links, footnote, empty: 'No sample fell in it.' };
}

/** What was measured of a slow run or an incident, with its inner phases. @param {Phase} call @returns {Section[]} */
export function callSections(call) {
  const phases = flatten([call]);
  const trees = phases.flatMap(({ functions = [] }) => functions);
  const all = flatFunctions(trees, 'functions').filter(({ cpu }) => cpu).sort((a, b) => b.cpu - a.cpu);
  const links = all.slice(0, maxFunctions).map((one) => (
    { ...phaseName(one.name), colour: undefined, ...estimated(one.cpu, sampledNs(trees)), place: linkPlace(one) }));
  return [
    ...(call.totalUnmeasured < call.total ? [{ title: 'Parts of this call', links: partLinks(call, 'total') }] : []),
    ...(all.length ? [{ title: topOf('Functions sampled in this call', all.length), links }] : []),
    ...(phases.some(({ waits }) => waits) ? [{ title: 'Waits sampled in this call', links: waitLinks(phases) }] : []),
  ];
}

/** Of these and all below. @param {Phase[]} paths @param {Scene} scene @param {View} view @returns {Section} */
export function functionsSection(paths, scene, view) {
  const phases = [...new Set(flatten(paths))];
  if (phases.every(({ masked }) => masked)) {
    return { title: 'Functions', empty: 'Switch on “Hidden names” to see them.' };
  }
  const rows = flatten(phases.flatMap((phase) => selfRow(phase)?.children ?? []));
  return ownTimes(rows, scene, view, phases.length > paths.length ? 'Functions here and below' : 'Functions');
}

/** @param {Phase} row A function's. @returns {Section} */
function functionFacts({ total, self, sampled }) {
  const footnote = (sampled && placeOf(sampled)) || 'Its file is unknown: it has no debug information.';
  return { title: '', facts: [['Total', `≈${time(total)}`], ['Self', `≈${time(self)}`]], footnote };
}

/** Of a row that self time opens into. @param {Phase} row @param {Scene} scene @param {View} view @returns {Details} */
export function functionDetails(row, scene, view) {
  const { sampled, owner = row } = row;
  const parts = owner.parent ? splitSections(owner, scene).slice(-1) : [];
  return {
    ...functionLabel(row), subtitle: '', notes: [],
    crumbs: pathTo(row.parent).map((above) => ({ ...phaseName(above.name), change: { select: above.key } })),
    keys: sampled ? { path: row.key, name: functionKey(row.name), isFunction: true }
      : owner.parent && { path: owner.key, name: childKey('', owner.name) },
    sections: [
      ...(sampled ? [functionFacts(row)] : parts), ownTimes(flatten(sampled ? [row] : row.children), scene, view),
    ],
  };
}

/** Of a function by name. @param {Phase} row @param {Scene} scene @param {View} view @returns {Details} */
export function namedFunctionDetails(row, scene, view) {
  const calls = (row.sources ?? []).filter(({ phase, reached }) => phase === reached).map(({ phase }) => phase);
  const byPhase = [...groupBy(calls, ({ owner }) => (owner?.parent ? owner.name : ''))]
    .map(([name, group]) => ({ name, ns: sum(group, ({ total }) => total) })).sort((a, b) => b.ns - a.ns);
  const links = byPhase.slice(0, maxFunctions).map(({ name, ns }) => ({
    ...(name ? { ...phaseName(name), change: { functions: false, search: '', select: childKey('', name) } }
      : { name: '(outside every phase)' }),
    ...estimated(ns, row.total),
  }));
  return {
    ...functionLabel(row), subtitle: 'A function, in all phases', notes: [],
    keys: { path: heaviest(calls)?.key ?? '', name: row.key, isFunction: true },
    sections: [
      functionFacts(row), { title: topOf('Phases that it ran in', byPhase.length), links },
      ownTimes(flatten(calls), scene, view),
    ],
  };
}

/** Words for a banner, if any function was sampled. @param {Scene} scene @param {View} view */
export function hottestFunction(scene, view) {
  const all = functionsByName(phaseTree(scene, view));
  const hottest = heaviest(all, ({ self }) => self);
  if (!hottest?.self) return undefined;
  const share = percent(hottest.self / sum(all, ({ self }) => self));
  return {
    text: `The hottest function is ${phaseName(hottest.name).short}, with ≈${share} of the samples.`,
    action: { label: 'List the functions', change: { mode: 'flat', functions: true, search: '', sort: '' } },
  };
}
