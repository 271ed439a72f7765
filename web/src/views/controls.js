// The header, the banners and the two bars of controls.
import { number } from '../model/format.js';
import { lineage, namesOf } from '../model/phase.js';
import { isWindowed } from '../model/view.js';
import { button, byId, fill, h } from './dom.js';

/**
 * Buttons of which one is pressed.
 * @param {string} label
 * @param {string} current
 * @param {Record<string, string>[]} options Texts by value.
 * @param {(value: string) => void} choose
 */
function choice(label, current, options, choose) {
  return h('.choice', { role: 'group', 'aria-label': label }, options.flatMap(Object.entries)
    .map(([value, text]) => button(text, () => choose(value), { 'aria-pressed': value === current })));
}

/** @param {Frame} frame @param {Page} page */
function header({ status, process, stalled = 0, file }, page) {
  const { view } = page;
  const state = status === 'live' && view.paused ? 'paused' : status;
  document.title = `${process?.name ? `${process.name} · ` : ''}Observatory`;
  fill('process', process && [h('b', {}, process.name), ` pid ${process.pid}`]);
  fill('tabs', ['Phases', 'Metrics', 'Threads', 'Slowest'].map((name) => h('button', {
    'aria-current': name.toLowerCase() === view.tab, onclick: () => page.change({ tab: name.toLowerCase() }),
  }, name, name === 'Threads' && stalled > 0 && h('span.tag.danger', {}, `${stalled} stalled`))));
  fill('status', h('span', { class: state }, state[0].toUpperCase() + state.slice(1)));
  byId('pause').textContent = view.paused ? 'Resume' : 'Pause';
  byId('pause').hidden = !!file;
}

/** @param {Frame} frame @param {Page} page */
function banners({ notices, problems, file, baseline }, page) {
  /** @param {string} tone @param {string} title @param {string} text @param {Child} [action] */
  const banner = (tone, title, text, action) => (
    h('.banner', { class: tone }, h('p', {}, h('b', {}, title), ` ${text}`), action));
  fill('notices', [...notices, ...page.errors].filter(({ id }) => !page.dismissed.has(id))
    .map(({ id, tone, title, text }) => banner(tone, title, text, id && button('Dismiss', () => page.dismiss(id)))),
  file && !page.saved && banner('info', 'A saved dump:', file, button('Back to live', () => page.ask('close'))),
  baseline && banner('info', 'Compared with', `${baseline}.`,
    button('Stop comparing', () => page.ask('compare', false))));
  const id = `problems ${problems.map(({ kind }) => kind)}`;
  fill('problems', problems.length > 0 && !page.dismissed.has(id) && h('.banner.warning', {},
    h('ul', { tabindex: 0 }, problems.map(({ kind, count, message }) => (
      h('li', { title: kind }, h('b', {}, count > 1 ? `Problem, ${number(count)} times: ` : 'Problem: '), message)))),
    button('Dismiss', () => page.dismiss(id))));
}

/** @param {Frame} frame @param {Page} page */
function windowBar({ file, threads, summary }, page) {
  const { view } = page;
  if (!isWindowed(view) || !summary.length) return fill('window');
  /** @type {Record<string, string>[]} */
  const windows = [{ start: 'Since start' }, { 60: '1 min' }, { 10: '10 s' }, view.mark ? { mark: 'Since mark' } : {},
    view.window === 'range' ? { range: 'Interval' } : {}];
  const known = !view.thread || threads.some(({ id }) => String(id) === view.thread);
  fill('window', file ? [] : [
    choice('Window', view.window, windows, (window) => page.change({ window })),
    button('Mark', () => page.mark(), { title: 'Count from this moment (m)' }),
    h('select', {
      'aria-label': 'Thread', value: view.thread,
      onchange: (/** @type {any} */ { target }) => page.change(
        { thread: target.value, window: view.window === 'range' ? 'start' : view.window }),
    }, h('option', { value: '' }, 'All threads'),
    [...threads, ...(known ? [] : [{ id: view.thread, name: 'Exited' }])]
      .map(({ id, name }) => h('option', { value: String(id) }, `${name} (${id})`))),
  ], h('p', { id: 'summary', title: summary.join('\n') },
    h('span', {}, h('b', {}, summary[0]), summary[2] && ` · ${summary[2]}`), h('span', {}, summary[1])));
}

/** @param {Frame} frame @param {Page} page */
function tableBar({ summary }, page) {
  const { view } = page;
  const phases = view.tab === 'phases';
  const crumbs = ['All', ...namesOf(view.focus)];
  const folds = view.tab === 'metrics' || (phases && view.mode === 'top-down');
  fill('tools', summary.length ? [
    phases && choice('Tree', view.mode, [{ 'top-down': 'Top-down', 'bottom-up': 'Bottom-up', flat: 'Flat' }],
      (mode) => page.change({ mode })),
    view.tab === 'slowest' && choice('Runs', view.recent ? 'recent' : 'all',
      [{ all: 'Since start', recent: 'Last minutes' }], (runs) => page.change({ recent: runs === 'recent' })),
    folds && button(view.all === 'open' ? 'Collapse all' : 'Expand all',
      () => page.foldAll(view.all === 'open' ? 'closed' : 'open')),
    phases && view.focus && h('nav.crumbs', { 'aria-label': 'Focus' }, ['', ...lineage(view.focus)].map((focus, i) => (
      button(crumbs[i], () => page.change({ focus }), { class: 'plain', 'aria-current': focus === view.focus })))),
    h('input', {
      type: 'search', id: 'search', placeholder: 'Search', 'aria-label': 'Search', value: view.search,
      oninput: (/** @type {any} */ { target }) => page.change({ search: target.value }),
    }),
    view.tab !== 'threads' && h('label', { title: 'Names that start with _' }, h('input', {
      type: 'checkbox', checked: view.hidden, onchange: () => page.change({ hidden: !page.view.hidden }),
    }), 'Hidden names'),
  ] : []);
}

/** @param {Frame} frame @param {Page} page */
export function renderControls(frame, page) {
  for (const part of [header, banners, windowBar, tableBar]) part(frame, page);
  const { empty } = frame;
  fill('empty', empty && [h('h2', {}, empty.title), h('p', {}, empty.text), empty.code && h('pre', {}, empty.code)]);
  fill('footer', frame.footnotes.map(({ text, title }) => h('span', { title }, text)));
}
