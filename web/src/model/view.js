// The state of the view, and its form in the URL's fragment.

/** @type {Record<string, string[]>} The first of each is the default. */
const choices = {
  tab: ['phases', 'metrics', 'threads', 'slowest'],
  mode: ['top-down', 'bottom-up', 'flat'],
  window: ['start', '60', '10', 'mark', 'range'],
  all: ['', 'open', 'closed'],
};
const texts = ['thread', 'search', 'focus', 'select', 'sort'];
const times = ['mark', 'from', 'to'];
const switches = ['hidden', 'recent', 'paused'];
const maxFolds = 200;

/** Anything unknown or malformed gets its default. @param {string} hash @returns {View} */
export function parseView(hash) {
  const query = new URLSearchParams(hash.replace(/^#/, ''));
  /** @type {any} */
  const view = { folds: new Map() };
  for (const [name, values] of Object.entries(choices)) {
    view[name] = values.find((value) => value === query.get(name)) ?? values[0];
  }
  for (const name of texts) view[name] = query.get(name) ?? '';
  for (const name of times) view[name] = /^\d{1,15}$/.test(query.get(name) ?? '') ? Number(query.get(name)) : 0;
  for (const name of switches) view[name] = query.get(name) === '1';
  for (const [name, key] of query) if (name === 'open' || name === 'closed') view.folds.set(key, name === 'open');
  if (!/^\d{1,15}$/.test(view.thread)) view.thread = '';
  if (view.window === 'range' ? view.from >= view.to : view.window === 'mark' && !view.mark) view.window = 'start';
  return view;
}

/** Only what differs from the defaults. @param {View} view */
export function viewToHash(view) {
  const query = new URLSearchParams();
  for (const [name, value] of Object.entries(view)) {
    if (name === 'folds' || !value || value === choices[name]?.[0]) continue;
    if (view.window === 'range' || (name !== 'from' && name !== 'to')) query.set(name, value === true ? '1' : value);
  }
  for (const [key, open] of [...view.folds].slice(-maxFolds)) query.append(open ? 'open' : 'closed', key);
  return `#${String(query).replaceAll('%2F', '/').replaceAll('%3A', ':')}`;
}

/** @param {View} view @param {string} [scope] A table's. */
export function foldsOutside(view, scope) {
  return new Map([...view.folds].filter(([key]) => !key.startsWith(`${scope}:`)));
}

/** Windows and the choice of a thread apply to these tabs only. @param {View} view */
export function isWindowed(view) {
  return view.tab === 'phases' || view.tab === 'metrics';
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
