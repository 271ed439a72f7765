// The tree on show: beside its baseline, without hidden names, and within the focus.
import { phaseName } from './colours.js';
import { mergeByName, mergeTrees, withBaseline } from './merge.js';
import { childKey, flatten, isHidden, maskedName, namesOf, newPhase, pathTo } from './phase.js';

/**
 * As in the text reports, a hidden phase stays, without its name, only on the way to a visible one.
 * @param {Phase} phase
 * @param {Phase} [parent]
 * @returns {Phase}
 */
export function withoutHidden(phase, parent) {
  const copy = { ...phase, parent };
  copy.children = phase.children.map((child) => withoutHidden(child, copy))
    .filter((child) => !child.masked || child.children.length);
  if (!isHidden(phase)) return copy;
  const idle = copy.children.every((child) => child.idle);
  return Object.assign(copy, { name: maskedName, hiddenName: phase.name, masked: true, idle });
}

/**
 * A focus is steps with "//" between them: by turns a path's key, which may be empty, and a name's key. A name
 * merges the trees of all its paths.
 * @param {Phase} root
 * @param {string} focus
 */
function focused(root, focus) {
  let top = root;
  /** @type {Crumb[]} */
  const crumbs = [{ name: 'All', change: { focus: '' } }];
  const steps = focus.split('//');
  /** @param {number} count Of the steps that stay. @param {string[]} keys */
  const focusOn = (count, ...keys) => [...steps.slice(0, count), ...keys].join('//');
  steps.forEach((key, i) => {
    if (!key) return;
    const phases = flatten(top.parent ? [top] : top.children);
    const found = phases.filter((p) => (i % 2 ? !p.masked && childKey('', p.name) : p.key) === key);
    if (!found.length) {
      top = newPhase();
      crumbs.push({ name: namesOf(key).at(-1) ?? '', change: { focus } });
    } else if (i % 2) {
      top = mergeTrees(found);
      crumbs.push({ ...phaseName(top.name), note: 'all paths', change: { focus: focusOn(i + 1) } });
    } else {
      [top] = found;
      crumbs.push(...pathTo(top).slice(i ? 1 : 0)
        .map((p) => ({ ...phaseName(p.name), change: { focus: focusOn(i, p.key) } })));
    }
  });
  const pathSteps = steps.length - (steps.length % 2);
  return {
    top, crumbs, merged: steps.length > 1,
    /** @param {Phase} phase */
    focusOnPath: (phase) => focusOn(pathSteps, phase.key),
    /** @param {string} name */
    focusOnName: (name) => focusOn(pathSteps, steps[pathSteps] ?? '', childKey('', name)),
  };
}

/** @param {Dump} shown @param {Dump | undefined} baseline @param {boolean} hidden @param {string} focus */
function build(shown, baseline, hidden, focus) {
  let root = baseline ? withBaseline(shown.root, baseline.root) : shown.root;
  if (!hidden && flatten([root]).some(isHidden)) root = withoutHidden(root);
  const within = focused(root, focus);
  const roots = within.top.parent ? [within.top] : within.top.children;
  const phases = flatten(roots);
  /** @type {Phase[] | undefined} */
  let rows;
  return { ...within, roots, phases, byName: () => rows ??= mergeByName(phases.filter((phase) => !phase.masked)) };
}

/** @type {{inputs: Parameters<typeof build>, tree: ReturnType<typeof build>} | undefined} */
let last;

/** The last one is kept, since most frames only select or scroll. @param {Scene} scene @param {View} view */
export function phaseTree({ shown, baseline }, { hidden, focus }) {
  /** @type {Parameters<typeof build>} */
  const inputs = [shown, baseline, hidden, focus];
  if (!last?.inputs.every((input, i) => input === inputs[i])) last = { inputs, tree: build(...inputs) };
  return last.tree;
}
