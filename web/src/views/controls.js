// The header, the banners and the row of controls.
import { number, plural, span } from '../model/format.js';
import { timeParts } from '../model/measures.js';
import { namesOf } from '../model/phase.js';
import { isWindowed, toggled } from '../model/view.js';
import { linkNode } from './details.js';
import { button, byId, fill, h } from './dom.js';
import { breadcrumbs, legend, nameNode } from './names.js';

/** Data older than this is not called live. */
const freshMs = 3000;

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

/** @param {string} label @param {boolean} checked @param {() => void} onchange @param {string} [title] */
const checkbox = (label, checked, onchange, title) => (
  h('label', { title }, h('input', { type: 'checkbox', checked, onchange }), label));

/** It is also drawn while no frame comes. @param {Frame} frame */
export function renderStatus({ status, receivedUnixMs = NaN }) {
  const ageMs = Date.now() - receivedUnixMs;
  fill('status', status === 'live' && ageMs > freshMs
    ? h('span.warning', {}, 'Stale', h('span', { 'aria-hidden': true }, `: ${span(Math.round(ageMs / 1e3) * 1e9)} old`))
    : h('span', { class: status }, status[0].toUpperCase() + status.slice(1)));
}

/** @param {Frame} frame @param {Page} page */
function header({ status, process, stalled = 0, moreTabs = [], holds, lanes, sources, profile }, page) {
  const { view } = page;
  document.title = `${process?.name ? `${process.label || process.name} · ` : ''}Observatory`;
  fill('process', process && [h('b', {}, process.label || process.name), process.label && ` ${process.name}`,
    process.pid > 0 && ` pid ${process.pid}`, process.host && ` on ${process.host}`]);
  fill('failure', process?.failure);
  byId('process').title = byId('process').textContent ?? '';
  const tabs = ['Phases', 'Metrics', 'Threads', 'Slowest', 'Trace', ...moreTabs];
  fill('tabs', tabs.map((name) => h('button', {
    'aria-current': name.toLowerCase() === view.tab, onclick: () => page.change({ tab: name.toLowerCase() }),
  }, name, name === 'Threads' && stalled > 0 && h('span.tag.danger', {}, `${stalled} stalled`))));
  fill('holds', holds && `A download or saved page holds: ${holds}.`
    + (lanes || status === 'file' ? '' : ' A saved page also has the trace of all threads.'));
  byId('profile').hidden = !profile;
  byId('profile').setAttribute('aria-pressed', String(profile === 'on'));
  byId('pause').textContent = view.paused ? 'Resume' : 'Pause';
  byId('pause').hidden = status === 'file';
  byId('export').hidden = !sources;
}

/** The programs that `observatory view` sums. @param {Frame} frame @param {Page} page */
function sourcePicker({ sources = [] }, page) {
  fill('sources', sources.length > 0 && [
    h('select', {
      'aria-label': 'Source', value: page.view.source,
      onchange: (/** @type {any} */ { target }) => page.change({ source: target.value }),
    }, h('option', { value: '' }, 'All sources'), sources.map(({ name, state }, i) => (
      h('option', { value: String(i) }, state === 'ok' ? name : `(${state}) ${name}`)))),
    ...[['unreachable', 'danger'], ['restarted', 'warning'], ['duplicate', 'quiet']].map(([mark, tone]) => {
      const marked = sources.filter(({ state }) => state === mark);
      const title = marked.map(({ name, error }) => (error ? `${name}: ${error}` : name)).join('\n');
      return marked.length > 0 && h('span.tag', { class: tone, title }, `${marked.length} ${mark}`);
    }),
  ]);
}

/** @param {Frame} frame @param {Page} page */
function banners({ notices, problems, process }, page) {
  fill('notices', [...notices, ...page.errors].filter(({ id }) => !page.dismissed.has(id))
    .map(({ id, tone, title, text, action }) => h('.banner', { class: tone }, h('p', {}, h('b', {}, title), ` ${text}`),
      action ? button(action.label, () => page.change(action.change))
        : id && button('Dismiss', () => page.dismiss(id)))));
  const id = `problems ${process?.pid} ${process?.startedUnixMs} ${problems.map(({ kind }) => kind)}`;
  fill('problems', problems.length > 0 && !page.dismissed.has(id) && h('.banner.warning', {},
    h('ul', { tabindex: 0 }, problems.map(({ kind, count, message }) => (
      h('li', { title: kind }, h('b', {}, count > 1 ? `Problem, ${number(count)} times: ` : 'Problem: '), message)))),
    button('Dismiss', () => page.dismiss(id))));
}

/** @param {Frame} frame @param {Page} page */
function windowBar({ status, threads, summary }, page) {
  const { view } = page;
  if (!isWindowed(view) || !summary) return ['window', 'summary'].forEach((id) => fill(id));
  /** @type {Record<string, string>[]} */
  const windows = [{ start: 'Since start' }, { 60: '1 min' }, { 10: '10 s' }, view.mark ? { mark: 'Since mark' } : {},
    view.window === 'range' ? { range: 'Interval' } : {}];
  const known = !view.thread || threads.some(({ id }) => String(id) === view.thread);
  const { caption, hottest, load } = summary;
  fill('window', status === 'file' ? [] : [
    choice('Window', view.window, windows, (window) => page.change({ window })),
    button(page.marking ? 'Marking…' : 'Mark', () => page.mark(), { title: 'Count from this moment (m)' }),
    view.tab === 'phases' && h('select', {
      'aria-label': 'Thread', value: view.thread,
      onchange: (/** @type {any} */ { target }) => page.change(
        { thread: target.value, window: view.window === 'range' ? 'start' : view.window }),
    }, h('option', { value: '' }, 'All threads'),
    [...threads, ...(known ? [] : [{ id: view.thread, name: 'Exited' }])]
      .map(({ id, name }) => h('option', { value: String(id) }, `${name} (${id})`))),
  ]);
  fill('summary', h('p', { title: caption }, h('b.label', {}, caption),
    hottest && h('span.key', {}, h('span.dot', {}, ' · '), 'most in ', nameNode(hottest), ` (${hottest.share})`)),
  load && h('p', { id: 'load', title: load }, h('span.label', {}, load)));
}

/** @param {Frame} frame @param {Page} page */
function tableBar({ status, summary, table, lanes, crumbs = [], profiling, changes, note }, page) {
  const { view } = page;
  const phases = view.tab === 'phases';
  const matches = table?.matches ?? lanes?.matches;
  const folds = view.tab === 'metrics' || (phases && view.mode === 'top-down');
  fill('tools', summary ? [
    phases && choice('Tree', view.mode, [{ 'top-down': 'Top-down', 'bottom-up': 'Bottom-up', flat: 'Flat' }],
      (mode) => page.change({ mode })),
    profiling?.measured && !changes
      && choice('Time', view.time, [{ wall: 'Wall time', cpu: 'CPU time' }], (time) => page.change({ time })),
    view.tab === 'slowest' && choice('Runs', view.recent ? 'recent' : 'all',
      [{ all: 'Since start', recent: 'Last minutes' }], (runs) => page.change({ recent: runs === 'recent' })),
    view.tab === 'trace' && status !== 'file'
      && button('Refresh', () => page.attempt('Cannot refresh.', () => page.request('reloadTrace'))),
    lanes?.taken && h('span.faint', { id: 'taken' }, `As of ${lanes.taken}`),
    !!lanes?.incidents.length && h('select', {
      id: 'incidents', 'aria-label': 'Incident',
      value: String(lanes.incidents.findIndex(({ change }) => change.select === view.select)),
      onchange: (/** @type {any} */ { target }) => page.change(lanes.incidents[target.value]?.change ?? { select: '' }),
    }, h('option', { value: '-1' }, plural(lanes.incidents.length, 'incident')),
    lanes.incidents.map(({ label }, i) => h('option', { value: String(i) }, label))),
    !!lanes?.droppedOverruns
      && h('span.faint', { id: 'dropped' }, `${plural(lanes.droppedOverruns, 'overrun')} not kept`),
    folds && button(view.all === 'open' ? 'Collapse all' : 'Expand all',
      () => page.foldAll(view.all === 'open' ? 'closed' : 'open')),
    profiling?.functions && view.mode !== 'top-down' && checkbox('Functions', view.functions,
      () => page.change({ functions: !page.view.functions, select: '' }), 'List them, over all phases'),
    h('input', {
      type: 'search', id: 'search', placeholder: 'Search', 'aria-label': 'Search', value: view.search,
      oninput: (/** @type {any} */ { target }) => page.change({ search: target.value }, 'typing'),
    }),
    matches && h('.title', { id: 'matches' },
      h('span', { role: 'status' }, `${matches.at < 0 ? '' : `${number(matches.at + 1)} of `}${number(matches.count)} `
        + (matches.count === 1 ? 'match' : 'matches')),
      button('↑', () => page.stepToMatch('previous'), { 'aria-label': 'Previous match', class: 'plain' }),
      button('↓', () => page.stepToMatch('next'), { 'aria-label': 'Next match', class: 'plain' })),
    checkbox('Hidden names', view.hidden, () => page.change({ hidden: !page.view.hidden }), 'Names that start with _'),
  ] : []);
  byId('columns').hidden = !table;
  fill('choices', table?.choices.map(({ id, label }) => checkbox(label, !namesOf(view.without).includes(id),
    () => page.change({ without: toggled(page.view.without, id) }))));
  fill('focus', crumbs.length > 1 && breadcrumbs(crumbs, page));
  fill('caption', note && h('span.warning', {}, note),
    profiling?.measured && profiling.note && h('span.warning', {}, `${profiling.note} `),
    table && phases && view.mode === 'bottom-up' && 'Rows under a name split its self and total time by caller.');
}

/** The key to the share bars, or how to get them. @param {Frame} frame @param {Page} page */
function profilingBar({ profiling, changes }, page) {
  const { measured, note } = profiling ?? {};
  const parts = timeParts.slice(0, note ? undefined : -1).map(({ name, self }) => ({ name, colour: self }));
  fill('profiling', measured ? page.view.time !== 'cpu' && !changes && legend(parts)
    : note && h('span.label', { title: note }, note));
}

/** @param {Frame} frame @param {Page} page */
export function renderControls(frame, page) {
  for (const part of [header, sourcePicker, renderStatus, banners, windowBar, tableBar, profilingBar]) {
    part(frame, page);
  }
  const { empty, changes } = frame;
  fill('changes', changes && [h('h2', {}, 'Largest changes per call'),
    ...(changes.length ? changes.map((link) => linkNode(link, page)) : [h('p.faint', {}, 'None that matters.')])]);
  fill('empty', empty && [h('h2', {}, empty.title), h('p', {}, empty.text), empty.code && h('pre', {}, empty.code)]);
  fill('footer', frame.footnotes.map(({ text, title }) => h('span', { title }, text)));
}
