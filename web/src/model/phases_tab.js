// The phases tab: the tree top-down, bottom-up or flat, within a focus and a search.
import { largestChanges } from './comparison.js';
import { functionDetails, namedFunctionDetails } from './function_details.js';
import { childRows, functionRows, functionsByName, selfRow, startsOpen } from './function_rows.js';
import { icicle } from './icicle.js';
import { callers, hasCaller } from './merge.js';
import { isForFunctions, phaseColumns, phaseLabel } from './phase_columns.js';
import { phaseDetails } from './phase_details.js';
import { digest, heaviest, pathTo } from './phase.js';
import { isByCpu, splitNote, timeFields } from './profiling.js';
import { phaseTree } from './tree.js';
import { matcher, noMatch } from './view.js';

/** @param {Scene} scene @param {View} view @param {Phase[]} phases @returns {Empty} */
function whyEmpty({ dump, shown }, view, phases) {
  if (phases.some((phase) => !phase.idle)) return noMatch(view);
  if (!dump.root.children.length && !dump.resets && !view.thread) {
    return {
      title: 'No phases yet',
      text: 'Put this line at the top of a function. It appears here as soon as it runs.',
      code: '#include <observatory/observatory.h>\n\nOBS_PHASE("parse");',
    };
  }
  if (!view.focus && shown.root.children.some((phase) => !phase.idle)) {
    return { title: 'Only hidden phases', text: 'Their names start with “_”. Switch on “Hidden names” to see them.' };
  }
  return { title: 'Nothing ran here', text: 'No phase ran in this window, thread and focus. Choose wider ones.' };
}

/**
 * The paths that start open: the hottest, or those that changed most. They are chosen once for each window and kept
 * in the view, so that rows stay put and a link opens the same ones.
 * @param {Tree} tree
 * @param {Scene} scene
 * @param {View} view
 * @param {Phase[]} changed
 */
function startingPaths(tree, { dump, shown, baseline }, view, changed) {
  const { window, from, to, mark, thread, focus, hidden } = view;
  const { total } = timeFields(shown, view);
  const choice = digest(String([dump.startedUnixMs, window, window === 'range' && [from, to], window === 'mark' && mark,
    thread, focus, hidden, baseline?.takenUnixMs, ...(isByCpu(shown, view) ? ['cpu'] : [])]));
  const [chosenFor, ...ids] = view.hot.split('.');
  const kept = chosenFor === choice ? tree.phases.filter((phase) => ids.includes(digest(phase.key))) : [];
  let hottest = heaviest(tree.roots, (phase) => phase[total]);
  while (hottest?.children.some((child) => child[total])) hottest = heaviest(hottest.children, (phase) => phase[total]);
  const ends = kept.length ? kept : changed.length || !hottest?.total ? changed : [hottest];
  const settled = kept.length || (baseline ? changed : ends).length;
  return {
    open: new Set(ends.flatMap((end) => pathTo(end.parent))),
    hot: settled ? [choice, ...ends.map(({ key }) => digest(key))].join('.') : '',
  };
}

/** @param {Scene} scene @param {View} view @returns {Content<Phase>} */
export function phasesTab(scene, view) {
  const tree = phaseTree(scene, view);
  const { top, phases } = tree;
  const { shown, baseline } = scene;
  const byPath = view.mode === 'top-down';
  const outside = !top.parent && selfRow(top);
  const roots = outside ? [...tree.roots, outside] : tree.roots;
  const chosen = byPath && view.select && !phases.some(({ key }) => key === view.select)
    ? functionRows(tree).find(({ key }) => key === view.select) : undefined;
  const sampled = [top, ...phases].some(({ functions }) => functions);
  const search = matcher(view);
  const matches = search && ((/** @type {Phase} */ phase) => (
    !phase.masked && !(phase.owner && !phase.sampled) && search(phase.name)));
  const changes = baseline && largestChanges(tree, scene, view);
  const { open, hot } = startingPaths(tree, scene, view, changes?.map(({ path }) => path) ?? []);

  /** @type {Outline<Phase>} */
  const outline = {
    title: 'Phases', noun: 'Phase', scope: view.mode,
    sort: byPath ? '-total' : '-self',
    columns: phaseColumns(scene, view, phases, top[timeFields(shown, view).total]), roots, matches,
    children: childRows,
    startsOpen: (phase) => open.has(phase) || startsOpen(phase),
    label: (phase) => phaseLabel(phase, scene),
  };
  if (!byPath) {
    const listed = view.functions && sampled;
    // A search finds both kinds.
    outline.roots = [...(listed && !matches ? [] : tree.byName()), ...(listed || matches ? functionsByName(tree) : [])]
      .filter(matches ?? Boolean);
    if (listed && !matches) [outline.noun, outline.columns] = ['Function', outline.columns.filter(isForFunctions)];
    outline.children = (row) => callers(row, top);
    outline.startsOpen = () => false;
    outline.expandable = (row) => view.mode !== 'flat' && !!row.sources?.some((source) => hasCaller(source, top));
  } else if (matches) {
    // A match keeps its ancestors, open, and what is below it, closed.
    const [above, within] = [new Set(), new Set()];
    for (const phase of [...phases, ...functionRows(tree)]) {
      const found = !phase.idle && matches(phase);
      if (found || within.has(phase.parent)) within.add(phase);
      for (let p = phase.parent; found && p && !above.has(p); p = p.parent) above.add(p);
    }
    /** @param {Phase[]} list */
    const kept = (list) => list.filter((phase) => above.has(phase) || within.has(phase));
    outline.scope = 'search';
    outline.roots = kept(roots);
    outline.children = (phase) => kept(childRows(phase));
    outline.startsOpen = (phase) => above.has(phase);
  }
  return {
    outline, hot, crumbs: tree.crumbs,
    changes: changes?.map(({ link }) => link),
    empty: whyEmpty(scene, view, phases),
    icicle: icicle(tree, shown, view, chosen?.owner),
    profiling: phases.length ? { measured: !!shown.cpuProfiled, note: splitNote(scene, top), functions: sampled }
      : undefined,
    details(row) {
      if (chosen) return functionDetails(chosen, scene, view);
      const isFunction = row ? (row.caller ?? row).sampled : view.select && !byPath;
      const named = isFunction && functionsByName(tree)
        .find(({ name, key }) => (row ? name === row.name : key === view.select));
      return named ? namedFunctionDetails(named, scene, view) : phaseDetails(scene, view, tree, row);
    },
  };
}
