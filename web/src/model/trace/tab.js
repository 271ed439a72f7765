// The trace tab, and a slowest run's waterfall: which lanes to draw, and the details of a call.
import { phaseName } from '../colours.js';
import { clock, number, plural, time } from '../format.js';
import { callSections } from '../function_details.js';
import { isHidden, maskedName } from '../phase.js';
import { callKey, callsIn, firstFrom, overlap, parseSpan, readTrace } from './calls.js';
import { findLongest, namesAlong, rowOfCall } from './find.js';
import { meanwhile } from './meanwhile.js';
import { searchCalls } from './search.js';
import { followersOf, isResumed, wholeWork } from './work.js';
import { matcher, noMatch } from '../view.js';

const maxListed = 8;
const maxAnswers = 8;
const minRecentNs = 10e9;
let lastId = 0;

/** @param {Span} span */
const widened = ({ start, end }) => ({ start: Math.max(0, start - (end - start) / 40), end: end + (end - start) / 40 });

/** @param {Span} span @param {number} thread */
const around = ({ start, end }, thread) => `${start}-${end}-${thread}`;

/** @param {Incident} one */
const incidentKey = (one) => `incident-${one.start}-${one.thread}-${one.end}`;

/** @param {string} title @param {number} count */
const listTitle = (title, count) => title + (count > maxListed ? `: the first ${maxListed} of ${number(count)}` : '');

export class TraceTab {
  id = ++lastId;
  /** @type {Map<string, any>} */
  #answers = new Map();

  /** @param {object} json */
  constructor(json) {
    this.trace = readTrace(json);
  }

  /**
   * Most frames ask what the last one did, and an answer may take a pass over a million calls.
   * @template T
   * @param {unknown[]} question
   * @param {() => T} answer
   * @returns {T}
   */
  remembered(question, answer) {
    const key = String(question);
    if (this.#answers.size > maxAnswers) this.#answers.clear();
    if (!this.#answers.has(key)) this.#answers.set(key, answer());
    return this.#answers.get(key);
  }

  /** @param {Span} span @param {number[]} own */
  #activities(span, own) {
    return this.remembered([span.start, span.end, own], () => meanwhile(this.trace, span, own));
  }

  /** A thread's calls that overlap a span. In a merge, several lanes may have one number. */
  #callsOf(/** @type {number} */ thread, /** @type {Span} */ span) {
    return this.trace.lanes.filter((lane) => lane.thread === thread).flatMap((lane) => callsIn(lane, span));
  }

  /**
   * The call that began with a span, and all its work. A task may have begun on another thread than it ended on.
   * @param {Span & {thread: number}} span
   * @param {(call: Slice) => boolean} fits
   */
  #workAt({ start, end, thread }, fits) {
    const found = this.#callsOf(thread, { start, end }).find((call) => call.start >= start && fits(call));
    return found && wholeWork(this.trace, found);
  }

  /** A slow run's calls, if the trace has them. @param {Run} run */
  workOf({ start = 0, duration, thread, path }) {
    return this.#workAt({ start, end: start + duration, thread }, (call) => (
      this.trace.paths[call.path].name === path.at(-1)));
  }

  /** The lanes with calls in a span: its own, one for each line of "Meanwhile", and the rest. @param {Span} span */
  #lanesIn(span, /** @type {number[]} */ own) {
    const others = this.#activities(span, own);
    const busy = [...this.trace.lanes.keys()].filter((lane) => this.trace.lanes[lane].rows.slice(0, 1)
      .some((row) => row.starts[firstFrom(row, span.start + 1)] < span.end));
    const crowds = [...others].sort((a, b) => a.lanes.size - b.lanes.size).flatMap(({ lanes }) => [...lanes]);
    return [...new Set([...own, ...others.map(({ call }) => call.lane), ...crowds, ...busy])];
  }

  /** The first lane of a thread that has a call in a span. @param {Span & {thread: number}} span */
  #ownLane(span) {
    return this.#callsOf(span.thread, span).slice(0, 1).map(({ lane }) => lane);
  }

  /** @param {View} view */
  #names({ hidden }) {
    return this.trace.paths.map((path) => phaseName(hidden || !isHidden(path) ? path.name : maskedName));
  }

  /** @param {Span} span @param {number[]} own @param {Named[]} names @param {Partial<View>} change */
  #meanwhile(span, own, names, change) {
    const { trace } = this;
    const all = this.#activities(span, own);
    // The last place stays with the threads that did the same.
    const listed = all.filter(({ alike }, i) => alike || i < maxListed - Number(!!all.at(-1)?.alike));
    const links = listed.map(({ call, calls, lanes, threads }) => ({
      ...names[call.path], share: threads, change: { ...change, select: callKey(trace, call) },
      text: `${lanes.size > 1 ? plural(lanes.size, 'thread') : trace.lanes[call.lane].name} · `
        + (calls > 1 ? `${number(calls)} × up to ${time(overlap(call, span))}` : time(call.end - call.start)),
    }));
    const title = listTitle('Meanwhile on other threads', all.length);
    return { title, links, empty: 'The trace has no call of theirs.' };
  }

  /** @param {Span} span @param {number[]} order @param {Named[]} names @param {string[]} notes @returns {Lanes} */
  #lanes({ start, end }, order, names, ...notes) {
    return { id: this.id, start, end, order, names, incidents: [], notes: [...notes, this.trace.offReason] };
  }

  /** Adds to a run's details. @param {Run} run @param {Details} details @param {View} view @param {string} why */
  waterfall(run, details, view, why) {
    const { start = 0, duration, thread, omitted } = run;
    const work = this.workOf(run);
    // Under the CPU clock a run's duration leaves out its waits.
    const span = { start, end: Math.max(start + duration, work?.slices.at(-1)?.end ?? 0), thread };
    const whole = { start, end: Math.max(span.end, work?.end ?? 0) };
    const own = [...new Set(work?.slices.map(({ lane }) => lane) ?? this.#ownLane(span))];
    const names = this.#names(view);
    const select = work ? callKey(this.trace, work.slices[0]) : '';
    const change = { tab: 'trace', around: around(whole, thread), zoom: '', search: '', select };
    details.action = { label: 'Open in Trace', change };
    details.sections.splice(2, 0, this.#meanwhile(span, own, names, change));
    const note = omitted ? `The run’s ${number(omitted)} shortest calls were not kept.`
      : 'The run itself has all its calls.';
    const order = [...new Set([...work?.lanes ?? [], ...this.#lanesIn(whole, own)])];
    return { ...this.#lanes(widened(whole), order, names, note, why), marked: span };
  }

  /**
   * @param {Slice | Incident} call
   * @param {ReturnType<typeof wholeWork> | undefined} work
   * @param {Named[]} names
   * @param {Dump} dump
   * @param {View} view
   * @returns {Details}
   */
  #details(call, work, names, dump, view) {
    const { trace } = this;
    const { start, end, detail } = call;
    const { thread, pid } = 'lane' in call ? trace.lanes[call.lane] : call;
    /** @param {number} id */
    const threadName = (id) => trace.lanes.find((lane) => lane.thread === id && lane.pid === pid)?.name ?? String(id);
    const unixMs = Math.floor(dump.startedUnixMs + start / 1e6);
    /** @type {[string, string][]} */
    const facts = [
      ['open' in call ? 'Open for' : 'Duration', time(end - start)],
      ['Started', `${clock(unixMs)}.${String(unixMs % 1000).padStart(3, '0')}`],
      ['Thread', 'lane' in call ? trace.lanes[call.lane].name : threadName(thread)],
    ];
    if ('budget' in call) facts.splice(1, 0, ['Budget', time(call.budget)]);
    if ('budget' in call && call.overruns > 1) facts.push(['Worst of', `${number(call.overruns)} calls over budget`]);
    if (detail) facts.push(['Detail', detail]);
    const own = 'lane' in call ? [call.lane] : work?.slices.map(({ lane }) => lane) ?? this.#ownLane(call);
    /** @type {Section[]} */
    const sections = [{ title: '', facts }, this.#meanwhile(call, [...new Set(own)], names, {})];
    /** @param {CallPlace} other @param {string} text @returns {Link} */
    const link = (other, text) => ({ ...names[other.path], text, share: 0, change: { select: callKey(trace, other) } });
    if (work && work.slices.length + work.handed.length > 1) {
      const [first] = work.slices;
      const text = `${time(work.end - work.start)} on ${plural(work.lanes.length, 'thread')}`;
      const change = { select: callKey(trace, first), around: around(work, trace.lanes[first.lane].thread), zoom: '' };
      sections.splice(1, 0, { title: 'The whole, with all that it led to', links: [{ ...link(first, text), change }] });
    }
    if ('phase' in call) sections.splice(1, 0, ...callSections(call.phase));
    const from = 'from' in call && call.from;
    if (from) {
      const text = `${threadName(from.thread)} · ${time(start - from.at)} before`;
      sections.push({ title: 'Came from', links: from.source && [link(from.source, text)], empty: text });
    }
    const next = 'lane' in call ? followersOf(trace, call) : [];
    next.sort((a, b) => Number(isResumed(b)) - Number(isResumed(a)) || b.end - b.start - (a.end - a.start));
    if (next.length) {
      const links = next.slice(0, maxListed)
        .map((one) => link(one, `${trace.lanes[one.lane].name} · ${time(one.end - one.start)}`));
      sections.push({ title: listTitle('Went on in', next.length), links });
    }
    const path = namesAlong(trace, call.path);
    return {
      ...names[call.path], sections, notes: [],
      subtitle: path.map((name) => phaseName(view.hidden || !isHidden({ name }) ? name : maskedName).short).join(' › '),
      action: { label: 'Show in tree', change: rowOfCall(path, pid, dump) },
    };
  }

  /** What a selection names. @param {string} select */
  #selected(select) {
    const { trace } = this;
    const incident = trace.incidents.find((one) => incidentKey(one) === select);
    if (incident) {
      const work = this.#workAt(incident, ({ path, lane }) => (
        path === incident.path && trace.lanes[lane].pid === incident.pid));
      return { incident, work, call: work?.slices[0] };
    }
    const [start, thread] = select.split('-').map(Number);
    const call = select.startsWith('longest-') ? findLongest(trace, select)
      : this.#callsOf(thread, { start, end: start }).find((one) => callKey(trace, one) === select);
    return { call, work: call && wholeWork(trace, call) };
  }

  /** @param {Scene} scene @param {View} view @param {string} why It is not the latest. @returns {Content<any>} */
  content({ dump }, view, why) {
    const { trace } = this;
    const names = this.#names(view);
    const { incident, call: selected, work } = this.#selected(view.select);
    const subject = incident ?? selected;
    const sought = view.select.startsWith('longest-');
    const [from, to] = [view.from, view.to].map((ms) => (ms - dump.startedUnixMs) * 1e6);
    const span = parseSpan(view.around || (view.window === 'range' && !view.file ? `${from}-${to}` : ''));
    const itsWork = span && this.#workAt(span, (call) => {
      const whole = (call.start === span.start || isResumed(call)) && wholeWork(trace, call);
      return whole && whole.start === span.start && whole.end >= span.end;
    });
    const first = !span ? [] : [...itsWork?.lanes ?? [],
      ...this.#lanesIn(span, itsWork ? [...new Set(itsWork.slices.map(({ lane }) => lane))] : this.#ownLane(span))];
    let order = [...new Set([...first, ...trace.lanes.keys()])].filter((lane) => trace.lanes[lane].rows.length);
    // Long calls reach back for hours, and would leave the recent ones a pixel.
    const recent = Math.max(trace.start, Math.min(trace.coverage.at(-1)?.start ?? 0, trace.end - minRecentNs));

    const search = matcher(view);
    const found = search && searchCalls(trace, names, search, order, selected);
    if (found) order = order.filter((lane) => found.lanes.has(lane));
    const incidents = trace.incidents.map((one) => ({
      label: `${clock(dump.startedUnixMs + one.start / 1e6)} ${names[one.path].short}, ${time(one.end - one.start)}`
        + (one.overruns > 1 ? `, the worst of ${number(one.overruns)}` : ''),
      change: {
        select: incidentKey(one), around: around(one, one.thread), zoom: `${one.since}-${one.end}`, search: '',
      },
    }));
    const lost = {
      name: 'That call is not in the trace', subtitle: '', sections: [],
      notes: ['The trace keeps calls of 50 µs or more, until newer ones of a like length push them out. A budget or a '
        + 'Capture keeps the slowest for longer.'],
    };
    return {
      lanes: order.length ? {
        ...this.#lanes(span ? widened(span) : { start: recent, end: trace.end }, order, names, why),
        marked: incident ?? (work && { start: work.start, end: work.end }) ?? span, selected, matches: found?.matches,
        incidents, droppedOverruns: trace.droppedOverruns, taken: clock(dump.startedUnixMs + trace.end / 1e6),
        found: sought && selected && work ? {
          select: callKey(trace, selected), around: around(work, trace.lanes[selected.lane].thread), zoom: '',
        } : undefined,
      } : undefined,
      empty: search ? noMatch(view) : {
        title: trace.offReason ? 'The trace is off' : 'No calls yet',
        text: trace.offReason || 'Each thread keeps its recent calls of 50 µs or more.',
      },
      details: () => (subject ? this.#details(subject, work, names, dump, view) : sought ? lost : undefined),
    };
  }
}
