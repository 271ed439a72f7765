// The processes tab: which of the summed processes took the time.
import { phaseName } from './colours.js';
import { absent, number, percent, time } from './format.js';
import { column } from './layout.js';
import { childKey, isHidden, sum } from './phase.js';
import { matcher, noMatch } from './view.js';

/** @typedef {Process & Keyed & {source?: string}} Entry It has a source if that is this process alone. */

/** @param {Scene} scene @param {View} view */
export function processesOf({ dump }, view) {
  const lists = dump.processes ? [{ ...dump.processes, source: '' }]
    : dump.sources.flatMap(({ processes, state }, i) => {
      const shown = view.source ? view.source === String(i) : state !== 'duplicate';
      return processes && shown ? { ...processes, source: String(i) } : [];
    });
  return { lists, count: sum(lists, ({ count }) => count), total: sum(lists, ({ total }) => total) };
}

/** @param {Scene} scene @param {View} view @returns {Content<Entry>} */
export function processesTab(scene, view) {
  const { lists, count, total: whole } = processesOf(scene, view);
  const matches = matcher(view);
  /** @type {Entry[]} */
  const all = lists.flatMap(({ longest, source, count }) => longest.map((one, i) => ({
    ...one, key: `${source}-${i}`, source: count === 1 && scene.live ? source : '',
    hottest: one.hottest.filter((hot) => view.hidden || !isHidden(hot)),
  })));
  const rest = count - all.length;
  const others = {
    key: 'rest', name: `(${number(rest)} shorter ones)`, pid: 0, elapsed: 0, hottest: [],
    total: whole - sum(all, ({ total }) => total),
  };
  const timed = { width: 104, kind: 'time' };
  /** @param {Entry} entry @returns {Details} */
  const detailsOf = ({ name, pid, total, hottest, source }) => {
    const cleared = { search: '', sort: '', focus: '', select: '', zoom: '', around: '' };
    const links = hottest.map((hot) => ({
      ...phaseName(hot.name), share: hot.self / total, text: `${time(hot.self)} · ${percent(hot.self / total)}`,
      change: { ...cleared, tab: 'phases', mode: 'flat', functions: false, select: childKey('', hot.name) },
    }));
    const action = source ? { label: 'Show its phases', change: { ...cleared, tab: 'phases', source } }
      : { label: 'Show in Trace', change: { ...cleared, tab: 'trace', search: `${name} ${pid} ›` } };
    return {
      name, subtitle: pid ? `pid ${pid}` : '', notes: [], action: source || pid ? action : undefined,
      sections: [{ title: 'Its phases with the most self time', links, empty: 'None.' }],
    };
  };
  return {
    outline: {
      title: 'Processes', noun: 'Process', scope: 'processes', sort: '-total',
      roots: matches ? all.filter(({ name, pid }) => matches(`${name} ${pid}`)) : rest ? [...all, others] : all,
      columns: [
        column({ id: 'total', label: 'In phases', hint: 'Since its start', ...timed }, ({ total }) => total, time),
        {
          id: 'share', label: 'Share', width: 140, kind: 'share', value: ({ total }) => total,
          cell: ({ total }) => ({ text: percent(total / (whole || 1)), bar: [total / whole, total / whole] }),
        },
        column({ id: 'cpu', label: 'CPU time', ...timed }, ({ cpu }) => cpu, time),
        column({ id: 'elapsed', label: 'Elapsed', ...timed }, ({ elapsed }) => elapsed || undefined, time),
        column({ id: 'pid', label: 'pid', width: 84 }, ({ pid }) => pid || undefined, (pid) => String(pid ?? absent)),
        {
          id: 'hottest', label: 'Most in', width: 200, kind: 'text',
          cell: ({ hottest: [hot] }) => ({ text: hot ? phaseName(hot.name).short ?? '' : '' }),
        },
      ],
      matches: matches && (() => true),
      children: () => [],
      startsOpen: () => false,
      label: ({ name }) => ({ name }),
    },
    empty: count && matches ? noMatch(view)
      : { title: 'No list of processes', text: 'A page that the observatory command makes of several has one.' },
    details: (row) => (row && row !== others ? detailsOf(row) : undefined),
  };
}
