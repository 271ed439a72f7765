// The phases tab: the tree top-down, bottom-up or flat, within a focus and a search.
import { icicle } from './icicle.js';
import { callers, hasCaller, mergeByName, withBaseline } from './merge.js';
import { phaseColumns, phaseLabel } from './phase_columns.js';
import { phaseDetails } from './phase_details.js';
import { find, flatten, heaviest, isHidden, namesOf, newPhase } from './phase.js';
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
 * @param {Scene} scene
 * @param {View} view
 * @param {Map<string, Set<string>>} hottest By focus, the keys that start open. Filled once, so rows stay put.
 * @returns {Content<Phase>}
 */
export function phasesTab(scene, view, hottest) {
  const root = scene.baseline ? withBaseline(scene.shown.root, scene.baseline.root) : scene.shown.root;
  const top = find(root, namesOf(view.focus)) ?? newPhase();
  /** @param {Phase[]} list */
  const visible = (list) => (view.hidden ? list : list.filter((phase) => !isHidden(phase)));
  const roots = top.parent ? [top] : top.children;
  const phases = flatten(roots, view.hidden);
  const matches = matcher(view);

  if (!hottest.has(view.focus) && top.total) {
    const keys = new Set();
    for (let p = heaviest(visible(roots)); p; p = heaviest(visible(p.children))) keys.add(p.key);
    hottest.set(view.focus, keys);
  }

  /** @type {Outline<Phase>} */
  const outline = {
    title: 'Phases', noun: 'Phase', scope: view.mode, sort: view.mode === 'top-down' ? '-total' : '-self',
    columns: phaseColumns(scene, view, phases, top.total),
    roots: visible(roots),
    children: (phase) => visible(phase.children),
    startsOpen: (phase) => !!hottest.get(view.focus)?.has(phase.key),
    label: (phase) => ({ ...phaseLabel(phase, scene), match: matches?.(phase.name) }),
  };
  if (view.mode !== 'top-down') {
    outline.roots = mergeByName(matches ? phases.filter((phase) => matches(phase.name)) : phases);
    outline.children = (row) => callers(row, top);
    outline.expandable = (row) => view.mode !== 'flat' && !!row.sources?.some((source) => hasCaller(source, top));
    outline.startsOpen = () => false;
  } else if (matches) {
    // A match keeps its ancestors, open, and what is below it, closed.
    const [above, within] = [new Set(), new Set()];
    for (const phase of phases) {
      const found = !phase.idle && matches(phase.name);
      if (found || within.has(phase.parent)) within.add(phase);
      for (let p = phase.parent; found && p && !above.has(p); p = p.parent) above.add(p);
    }
    /** @param {Phase[]} list */
    const kept = (list) => list.filter((phase) => above.has(phase) || within.has(phase));
    outline.scope = 'search';
    outline.roots = kept(roots);
    outline.children = (phase) => kept(phase.children);
    outline.startsOpen = (phase) => above.has(phase);
  }
  return {
    outline,
    empty: whyEmpty(scene, view, phases),
    icicle: icicle(roots, top.total, scene.shown, view),
    details: phaseDetails(scene, view, top, phases),
  };
}
