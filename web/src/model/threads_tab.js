// The threads tab: what each thread is inside now, and for how long; and what it was inside when its process died.
import { phaseName } from './colours.js';
import { date, time } from './format.js';
import { allFunctions } from './functions.js';
import { column } from './layout.js';
import { flatten, isHidden, maskedName } from './phase.js';
import { shortName } from './names.js';
import { stackSections } from './stack_rows.js';
import { matcher, noMatch } from './view.js';
import { waitText } from './waits_tab.js';

/** @typedef {Thread & Keyed & {end?: AbruptEnd}} Row */

const maxChips = 3;

/** @param {Thread} thread */
export function isStalled(thread) {
  return thread.stack.some((phase) => phase.stalled);
}

/** @param {AbruptEnd} end @param {Thread} [thread] */
export const lastThreadKey = ({ pid, lastUnixMs }, thread) => `${pid}-${lastUnixMs}-${thread?.id ?? 0}`;

/** A process that was in no phase has a row too. @param {AbruptEnd} end */
function lastThreads(end) {
  const process = `${end.name} ${end.pid}`;
  return end.threads.length
    ? end.threads.map((one) => ({ ...one, end, key: lastThreadKey(end, one), name: `${process} › ${one.name}` }))
    : [{ id: end.pid, stack: [], end, key: lastThreadKey(end), name: process }];
}

/** @param {number} ns @param {AbruptEnd} [end] Nobody knows how long it went on after its last record. */
const age = (ns, end) => (!end ? time(ns) : ns ? `≥ ${time(ns)}` : '');

/** A deep stack shows its two ends and the innermost stalled phase. @param {Row} thread */
function chips({ stack, end }) {
  const stalled = stack.findLastIndex((open) => open.stalled);
  const kept = stack.length <= maxChips ? [...stack.keys()]
    : [...new Set([0, stalled < 0 ? stack.length - 2 : stalled, stack.length - 1])];
  return kept.map((at, i) => {
    const { name, open, stalled } = stack[at];
    return { ...phaseName(name), stalled, time: age(open, end), skipped: at - (kept[i - 1] ?? -1) - 1 };
  });
}

/** @param {NonNullable<Thread['wait']>} wait @param {Dump} dump @returns {Section[]} */
function presentWait(wait, { threads }) {
  const holder = threads.find(({ id }) => id === wait.holder);
  const links = [
    { name: waitText(wait), text: `≥${time(wait.blocked)}`, share: 0 },
    ...(wait.holder ? [{
      name: `Holder: ${holder?.name || 'thread'} (${wait.holder})`, text: holder?.wait?.name ?? '', share: 0,
      select: holder && String(holder.id),
    }] : []),
  ];
  const footnote = wait.deadlocked ? 'Deadlock: following the holders leads back to this thread.' : '';
  return [{ title: 'Waits for', links, footnote }, ...stackSections(allFunctions(wait.children).reverse())];
}

/** @type {Column<Thread>} */
const waitColumn = {
  id: 'wait', label: 'Waits for', width: 300, kind: 'text',
  cell({ wait }) {
    const caller = wait && allFunctions(wait.children).at(-1);
    const text = wait ? waitText(wait) + (caller ? `, in ${shortName(caller.name)}` : '') : '';
    return { text, title: text };
  },
};

/** @param {Row} thread @param {Scene} scene @returns {Details} */
function threadDetails({ id, name, stack, wait, end }, { dump, live }) {
  const phases = flatten(dump.root.children);
  const notes = stack.filter((open) => open.stalled).map((open) => {
    const budget = phases.find((phase) => phase.name === open.name && phase.budget)?.budget;
    return `Stalled: ${shortName(open.name)} has been open for ${time(open.open)}, past its budget`
      + `${budget ? ` of ${time(budget)}` : ''}.`;
  });
  if (end) {
    notes.unshift(`Its process ${end.signal ? `was ended by signal ${end.signal}` : 'ended abruptly'}, `
      + `and last recorded on ${date(end.lastUnixMs)}.`);
  }
  notes.push(...stack.filter(({ detail }) => detail).map(({ name, detail }) => `${shortName(name)}: ${detail}`));
  const links = stack.map(({ name, open }) => (
    { ...phaseName(name), text: age(open, end), share: open / stack[0].open || 0 }));
  return {
    name, subtitle: `Thread ${id}`, notes,
    sections: [
      { title: 'Open phases, outermost first', links, empty: `It ${end ? 'was' : 'is'} in no phase.` },
      ...(wait ? presentWait(wait, dump) : []),
    ],
    action: live && !end ? { label: 'Show its phases', change: { tab: 'phases', thread: String(id) } } : undefined,
  };
}

/** @param {Scene} scene @param {View} view @returns {Content<Row>} */
export function threadsTab(scene, view) {
  const { dump } = scene;
  const matches = matcher(view);
  /** @type {Row[]} */
  const all = [...dump.abruptEnds.flatMap(lastThreads), ...dump.threads.map((one) => ({ ...one, key: `${one.id}` }))];
  const threads = all.map((thread) => ({
    ...thread, name: thread.name || 'unnamed', urgent: isStalled(thread) || thread.wait?.deadlocked,
    stack: thread.stack.map((open) => (
      view.hidden || !isHidden(open) ? open : { ...open, name: maskedName, detail: '' })),
  }));
  const selected = threads.find((thread) => thread.key === view.select);
  return {
    outline: {
      title: 'Threads', noun: 'Thread', scope: 'threads', sort: '',
      roots: threads.filter((t) => !matches || [t.name, t.key, ...t.stack.map(({ name }) => name)].some(matches)),
      columns: [
        column({ id: 'busy', label: 'Open for', hint: 'Since its outermost phase began', width: 88, kind: 'time' },
          ({ stack, end }) => (end ? undefined : stack[0]?.open), time),
        {
          id: 'stack', label: 'Inside now, outermost first', width: 420, kind: 'text',
          cell: (thread) => ({ text: thread.stack.length ? '' : 'in no phase', stack: chips(thread) }),
        },
        ...(dump.waitsProfiled ? [waitColumn] : []),
        ...(dump.abruptEnds.length ? [{
          id: 'detail', label: 'Detail', width: 200, kind: 'text',
          cell: (/** @type {Row} */ { stack }) => ({ text: stack.findLast(({ detail }) => detail)?.detail ?? '' }),
        }] : []),
        column({ id: 'id', label: 'ID', hint: 'The operating system’s', width: 76 }, ({ id }) => id, String),
      ],
      matches: matches && (() => true),
      children: () => [],
      startsOpen: () => false,
      label: (thread) => ({
        name: thread.name,
        tags: thread.end ? [{ text: 'ended', tone: 'danger', title: 'Its process ended abruptly' }]
          : thread.wait?.deadlocked ? [{ text: 'deadlock', tone: 'danger', title: 'In a cycle of locks' }]
          : thread.urgent ? [{ text: 'stalled', tone: 'danger', title: 'In a phase past its budget' }] : [],
      }),
    },
    empty: threads.length ? noMatch(view) : {
      title: 'No threads yet',
      text: 'A live thread is listed once it has recorded something. This line gives it a name.',
      code: 'observatory::set_thread_name("worker");',
    },
    details: () => selected && threadDetails(selected, scene),
  };
}
