// The trace tab, and a slowest run's waterfall: which lanes to draw, and the details of a call.
import { phaseName } from '../colours.js';
import { clock, number, time } from '../format.js';
import { childKey, isHidden, maskedName } from '../phase.js';
import { callKey, callsIn, overlap, parseSpan, readTrace } from './calls.js';
import { searchCalls } from './search.js';
import { matcher, noMatch } from '../view.js';

const maxMeanwhile = 8;
const minRecentNs = 10e9;
let lastId = 0;

/** From 0 to 1: how nearly two spans are the same. @param {Span} a @param {Span} b */
const likeness = (a, b) => (overlap(a, b) + 1) / (Math.max(a.end, b.end) - Math.min(a.start, b.start) + 1);

/** @param {Span} span */
const widened = ({ start, end }) => ({ start: Math.max(0, start - (end - start) / 40), end: end + (end - start) / 40 });

/** @param {Span} span @param {number} thread */
const around = ({ start, end }, thread) => `${start}-${end}-${thread}`;

export class TraceTab {
  id = ++lastId;

  /** @param {object} json */
  constructor(json) {
    this.trace = readTrace(json);
  }

  /**
   * Of each lane that has one, the call that coincides best with a span: its own thread's first, then the best.
   * @param {Span & {thread: number}} span
   */
  #coinciding(span) {
    const ranked = this.trace.lanes.flatMap((lane) => {
      const calls = callsIn(lane, span).filter((call) => overlap(call, span) > 0 || span.start === span.end);
      const best = calls.reduce((most, call) => Math.max(most, likeness(call, span)), 0);
      // An inner call says more, if it coincides nearly as well.
      const call = calls.findLast((one) => likeness(one, span) >= best * 0.7);
      return call ? { call, best } : [];
    }).sort((a, b) => b.best - a.best).map(({ call }) => call);
    // In a merge, threads of several processes may have one number.
    const own = ranked.find(({ lane }) => this.trace.lanes[lane].thread === span.thread);
    const others = ranked.filter((call) => call !== own);
    return { others, order: [own ?? [], others].flat().map(({ lane }) => lane) };
  }

  /** @param {View} view */
  #names({ hidden }) {
    return this.trace.paths.map((path) => phaseName(hidden || !isHidden(path) ? path.name : maskedName));
  }

  /** @param {Span & {thread: number}} span @param {Named[]} names @param {Partial<View>} change @returns {Section} */
  #meanwhile(span, names, change) {
    const { trace } = this;
    const links = this.#coinciding(span).others.slice(0, maxMeanwhile).map((call) => ({
      ...names[call.path], text: `${trace.lanes[call.lane].name} · ${time(call.end - call.start)}`,
      share: overlap(call, span) / (span.end - span.start) || 0, change: { ...change, select: callKey(trace, call) },
    }));
    return { title: 'Meanwhile on other threads', links, empty: 'The trace has no call of theirs.' };
  }

  /** @param {Span} span @param {number[]} order @param {Named[]} names @param {string[]} notes @returns {Lanes} */
  #lanes({ start, end }, order, names, ...notes) {
    return { id: this.id, start, end, order, names, incidents: [], notes: [...notes, this.trace.offReason] };
  }

  /** Adds to a run's details. @param {Run} run @param {Details} details @param {View} view @param {string} why */
  waterfall({ start = 0, duration, thread, omitted, path }, details, view, why) {
    const { trace } = this;
    const run = trace.lanes.filter((lane) => lane.thread === thread)
      .flatMap((lane) => callsIn(lane, { start, end: start + duration }))
      .find((call) => call.start >= start && trace.paths[call.path].name === path.at(-1));
    // Under the CPU clock a run's duration leaves out its waits.
    const span = { start, end: Math.max(start + duration, run?.end ?? 0), thread };
    const [names, { order }] = [this.#names(view), this.#coinciding(span)];
    const select = run ? callKey(trace, run) : '';
    const change = { tab: 'trace', around: around(span, thread), zoom: '', search: '', select };
    details.action = { label: 'Open in Trace', change };
    details.sections.splice(2, 0, this.#meanwhile(span, names, change));
    const note = omitted ? `The run’s ${number(omitted)} shortest calls were not kept.`
      : 'The run itself has all its calls.';
    return { ...this.#lanes(widened(span), order, names, note, why), marked: span };
  }

  /** @param {Slice | Incident} call @param {Named[]} names @param {Dump} dump @returns {Details} */
  #details(call, names, dump) {
    const { trace } = this;
    const { start, end, detail } = call;
    const { thread, pid } = 'lane' in call ? trace.lanes[call.lane] : call;
    /** @param {number} id */
    const threadName = (id) => trace.lanes.find((lane) => lane.thread === id && lane.pid === pid)?.name ?? String(id);
    const path = [];
    for (let i = call.path; i >= 0; i = trace.paths[i].parent ?? -1) path.push(i);
    path.reverse();
    const unixMs = Math.floor(dump.startedUnixMs + start / 1e6);
    /** @type {[string, string][]} */
    const facts = [
      ['open' in call ? 'Open for' : 'Duration', time(end - start)],
      ['Started', `${clock(unixMs)}.${String(unixMs % 1000).padStart(3, '0')}`],
      ['Thread', 'lane' in call ? trace.lanes[call.lane].name : threadName(thread)],
    ];
    if ('budget' in call) facts.splice(1, 0, ['Budget', time(call.budget)]);
    if (detail) facts.push(['Detail', detail]);
    /** @type {Section[]} */
    const sections = [{ title: '', facts }, this.#meanwhile({ start, end, thread }, names, {})];
    const from = 'from' in call && call.from;
    if (from) {
      const { source } = from;
      const text = `${threadName(from.thread)} · ${time(start - from.at)} before`;
      const links = source && [{ ...names[source.path], text, share: 0, change: { select: callKey(trace, source) } }];
      sections.push({ title: 'Came from', links, empty: text });
    }
    const select = path.map((i) => trace.paths[i].name).reduce(childKey, '');
    return {
      ...names[call.path], subtitle: path.map((i) => names[i].short).join(' › '), sections, notes: [],
      action: { label: 'Show in tree', change: { tab: 'phases', mode: 'top-down', focus: '', search: '', select } },
    };
  }

  /** @param {Scene} scene @param {View} view @param {string} why It is not the latest. @returns {Content<any>} */
  content({ dump }, view, why) {
    const { trace } = this;
    const names = this.#names(view);
    const [from, to] = [view.from, view.to].map((ms) => (ms - dump.startedUnixMs) * 1e6);
    const span = parseSpan(view.around || (view.window === 'range' && !view.file ? `${from}-${to}` : ''));
    const first = span ? this.#coinciding(span).order : [];
    let order = [...new Set([...first, ...trace.lanes.keys()])].filter((lane) => trace.lanes[lane].rows.length);
    // Long calls reach back for hours, and would leave the recent ones a pixel.
    const recent = Math.max(trace.start, Math.min(trace.coverage.at(-1)?.start ?? 0, trace.end - minRecentNs));

    /** @param {Incident} one */
    const keyOf = (one) => `incident-${one.start}-${one.thread}-${one.end}`;
    const incident = trace.incidents.find((one) => keyOf(one) === view.select);
    const [start, thread] = incident ? [incident.start, incident.thread] : view.select.split('-').map(Number);
    const selected = trace.lanes.filter((lane) => lane.thread === thread)
      .flatMap((lane) => callsIn(lane, { start, end: start }))
      .find((call) => (incident ? call.start === start && call.path === incident.path
        : callKey(trace, call) === view.select));
    const subject = incident ?? selected;

    const search = matcher(view);
    const found = search && searchCalls(trace, names, search, order, selected);
    if (found) order = order.filter((lane) => found.lanes.has(lane) || search(trace.lanes[lane].name));
    const incidents = trace.incidents.map((one) => ({
      label: `${clock(dump.startedUnixMs + one.start / 1e6)} ${names[one.path].short}, ${time(one.end - one.start)}`,
      change: { select: keyOf(one), around: around(one, one.thread), zoom: `${one.since}-${one.end}`, search: '' },
    }));
    return {
      lanes: order.length ? {
        ...this.#lanes(span ? widened(span) : { start: recent, end: trace.end }, order, names, why),
        marked: subject ?? span, selected, matches: found?.matches, incidents,
        taken: clock(dump.startedUnixMs + trace.end / 1e6),
      } : undefined,
      empty: search ? noMatch(view) : {
        title: trace.offReason ? 'The trace is off' : 'No calls yet',
        text: trace.offReason || 'Each thread keeps its recent calls of 50 µs or more.',
      },
      details: () => subject && this.#details(subject, names, dump),
    };
  }
}
