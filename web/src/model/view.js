// The state of the view, and its form in the URL's fragment.
import { childKey, digest, groupBy, keyPart, namesOf } from './phase.js';

/** @type {Record<string, string[]>} The first of each is the default. */
const choices = {
  tab: ['phases', 'metrics', 'threads', 'slowest', 'trace', 'processes', 'waits', 'memory'],
  mode: ['top-down', 'bottom-up', 'flat'],
  time: ['wall', 'cpu'],
  window: ['start', '60', '10', 'mark', 'range'],
  all: ['', 'open', 'closed'],
};
const texts = ['thread', 'source', 'zoom', 'around', 'search', 'focus', 'select', 'sort', 'hot', 'folded', 'without'];
const numbers = ['mark', 'from', 'to', 'width', 'chart', 'icicle'];
const switches = ['hidden', 'recent', 'functions', 'paused'];

/** Names a row in View.folds. @param {string} scope A table's. @param {string} key */
export const foldId = (scope, key) => `${scope}:${digest(key)}`;

/** A URL may spell out a path of any length. @param {string} path */
const keyOf = (path) => namesOf(path).reduce(childKey, '');

/** Anything unknown or malformed gets its default. @param {string} hash @returns {View} */
export function parseView(hash) {
  const query = new URLSearchParams(hash.replace(/^#/, ''));
  /** @type {any} */
  const view = { folds: new Map(), file: 0, baseline: 0 };
  for (const [name, values] of Object.entries(choices)) {
    view[name] = values.find((value) => value === query.get(name)) ?? values[0];
  }
  for (const name of texts) view[name] = query.get(name) ?? '';
  for (const name of numbers) view[name] = /^\d{1,15}$/.test(query.get(name) ?? '') ? Number(query.get(name)) : 0;
  for (const name of switches) view[name] = query.get(name) === '1';
  for (const [name, value] of query) {
    const [scope, rows = ''] = value.split(/:(.*)/s);
    if (name === 'expand' || name === 'collapse') {
      for (const id of rows.split('.')) view.folds.set(`${scope}:${id}`, name === 'expand');
    } else if (name === 'open' || name === 'closed') {
      const ofPhase = choices.mode.includes(scope) || (scope === 'search' && view.tab === 'phases');
      view.folds.set(foldId(scope, ofPhase ? keyOf(rows) : rows), name === 'open');
    }
  }
  view.focus = view.focus.split('//').map(keyOf).join('//');
  if (view.tab === 'phases') view.select = keyOf(view.select);
  for (const name of ['thread', 'source']) if (!/^\d{1,15}$/.test(view[name])) view[name] = '';
  if (view.window === 'range' ? view.from >= view.to : view.window === 'mark' && !view.mark) view.window = 'start';
  return view;
}

/** Only what differs from the defaults. @param {View} view */
export function viewToHash(view) {
  const query = new URLSearchParams();
  for (const [name, value] of Object.entries(view)) {
    if (['folds', 'file', 'baseline'].includes(name) || !value || value === choices[name]?.[0]) continue;
    if (view.window === 'range' || (name !== 'from' && name !== 'to')) query.set(name, value === true ? '1' : value);
  }
  for (const name of ['expand', 'collapse']) {
    const ids = [...view.folds].flatMap(([id, open]) => (open === (name === 'expand') ? [id.split(':')] : []));
    for (const [scope, rows] of groupBy(ids, ([scope]) => scope)) {
      query.append(name, `${scope}:${rows.map(([, row]) => row).join('.')}`);
    }
  }
  return `#${String(query).replace(/%(2F|3A|40)/g, decodeURIComponent)}`;
}

/** @param {View} view @param {(id: string, open: boolean) => boolean} keep */
export const foldsWhere = (view, keep) => new Map([...view.folds].filter(([id, open]) => keep(id, open)));

/** @param {View} view @param {string} [scope] A table's. */
export const foldsOutside = (view, scope) => foldsWhere(view, (id) => !id.startsWith(`${scope}:`));

/** View.folded or View.without, with an id added or taken out. @param {string} list @param {string} id */
export function toggled(list, id) {
  const ids = namesOf(list);
  return (ids.includes(id) ? ids.filter((one) => one !== id) : [...ids, id]).map(keyPart).join('/');
}

/** Windows apply to these tabs only. @param {View} view */
export function isWindowed(view) {
  return ['phases', 'metrics', 'waits', 'memory'].includes(view.tab);
}

/** Tells whether text has the view's search in it, in any case. @param {View} view */
export function matcher(view) {
  const wanted = view.search.trim().toLowerCase();
  return wanted ? (/** @type {string} */ text) => text.toLowerCase().includes(wanted) : undefined;
}

/** @param {View} view @returns {Empty} */
export function noMatch(view) {
  return { title: `Nothing matches “${view.search.trim()}”`, text: 'Search looks for this text anywhere in a name.' };
}
