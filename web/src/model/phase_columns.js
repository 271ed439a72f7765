// The columns and tags of the phase tree.
import { phaseName } from './colours.js';
import { comparisonColumns } from './comparison.js';
import { mean, outermostCalls } from './durations.js';
import { absent, bytes, change, number, percent, plural, rate, short, time } from './format.js';
import { functionLabel } from './function_rows.js';
import { column } from './layout.js';
import { timeParts } from './measures.js';
import { isHidden, pathTo } from './phase.js';
import { isByCpu, isSplit, partText, timeFields } from './profiling.js';
import { loopStep } from './verdict.js';

const maxCounterColumns = 4;

/** Formats a dump's times, marking those of the sampled clock as estimates. @param {Dump} dump */
export function timesOf(dump) {
  if (dump.clock !== 'sampled') return time;
  return (/** @type {number | undefined} */ ns) => (ns === undefined ? absent : `≈${time(ns)}`);
}

/** @param {number} amount @param {Dump} dump */
export function perSecond(amount, dump) {
  return dump.wall ? (amount * 1e9) / dump.wall : undefined;
}

/** @param {Phase} phase @param {Dump} dump */
export function isTooShort(phase, dump) {
  if (!phase.calls || dump.clock === 'sampled') return false;
  return Math.min(mean(phase) ?? Infinity, phase.total / (phase.calls + phase.open)) < 10 * dump.phaseCost;
}

/** The least part of its self time that is measurement, if over a fifth. @param {Phase} phase */
export function overheadShare({ overhead, self }) {
  return overhead * 5 > self ? `${Math.round(Math.min(1, overhead / self) * 100)}%` : undefined;
}

/** @param {number | undefined} peak @param {Phase} phase */
export function peakText(peak, phase) {
  return peak === undefined && phase.freedElsewhere ? 'freed elsewhere' : bytes(peak);
}

/** Explains a total above the window's wall time. @param {Phase} phase @param {Dump} dump */
export function aboveWall(phase, dump) {
  if (!dump.wall || phase.total <= dump.wall * 1.005) return undefined;
  return `The total is above the ${time(dump.wall)} of wall time because threads add up: on average `
    + `${short(phase.total / dump.wall)} were in it, those it handed work to included.`;
}

/** @param {Phase} phase @param {string} name */
export function counterRate(phase, name) {
  const value = phase.counters?.get(name);
  return value !== undefined && phase.self ? `${short((value * 1e6) / phase.self)} per ms of self time` : undefined;
}

/** @param {string} id @param {string} label @param {string} hint */
const timed = (id, label, hint) => ({ id, label, hint, width: 80, kind: 'time' });

/** @param {Phase[]} phases @param {boolean} hidden @returns {Column<Phase>[]} */
export function counterColumns(phases, hidden) {
  const names = new Set(phases.flatMap((phase) => (phase.counters ? [...phase.counters.keys()] : [])));
  // Sorted, since tools such as jq -S reorder an object's keys.
  const shown = [...names].filter((name) => hidden || !isHidden({ name })).sort().slice(0, maxCounterColumns);
  return shown.map((name) => ({
    id: `counter:${name}`, label: name, width: Math.min(140, Math.max(84, 28 + name.length * 7)),
    hint: `${name}, counted while this was the innermost phase`,
    value: (phase) => phase.counters?.get(name),
    cell: (phase) => ({ text: number(phase.counters?.get(name)), title: counterRate(phase, name) }),
  }));
}

/** Unknown where no call was timed, as under the sampled clock. @param {Phase} phase */
export const lateCalls = ({ budget, overBudget, duration }) => overBudget || (budget && duration ? 0 : undefined);

/** @param {Phase[]} phases @param {boolean} hidden @returns {Column<Phase>[]} Those that any phase has a value for. */
function extraColumns(phases, hidden) {
  const sized = { width: 88, kind: 'bytes' };
  const freed = phases.some((phase) => phase.freedElsewhere && phase.peak === undefined);
  const hasFrees = phases.some((phase) => phase.freed);
  /** @type {Column<Phase>[]} */
  const columns = [
    column(timed('wait', 'Wait', 'Time suspended in a Task. No part of the total'), (p) => p.wait || undefined, time),
    column({ id: 'late', label: 'Over budget', hint: 'Calls that took longer than their budget', width: 100 },
      lateCalls, number),
    column({ id: 'allocated', label: 'Allocated', hint: 'Bytes asked for, children included', ...sized },
      (p) => p.allocated || undefined, bytes),
    column({ id: 'freed', label: 'Freed', hint: 'Whoever allocated them, children included', ...sized },
      (p) => p.freed || undefined, bytes),
    column({ id: 'net', label: 'Net', hint: 'Allocated less freed', ...sized },
      (p) => (hasFrees && p.allocated + p.freed ? p.allocated - p.freed : undefined), (net) => change(net, bytes)),
    column({ id: 'peak', label: 'Peak', hint: 'The most that one run held above its start', ...sized,
      ...(freed && { width: 116, kind: '' }) }, (p) => p.peak, peakText),
  ];
  const used = columns.filter(({ id, value }) => (
    (freed && id === 'peak') || phases.some((phase) => value?.(phase) !== undefined)));
  return [...used, ...counterColumns(phases, hidden)];
}

/** Less its idle time, which is taken from the waits first. @param {Phase} row @param {'total' | 'self'} of */
function busyParts(row, of) {
  const parts = timeParts.map((one) => ({ name: one.self, ns: row[one[of]] }));
  let idle = row[of] - (of === 'total' ? row.busyTotal : row.busySelf);
  for (const part of [...parts.slice(1), parts[0]]) {
    const taken = Math.min(idle, part.ns);
    [part.ns, idle] = [part.ns - taken, idle - taken];
  }
  return parts;
}

/** A function has only times, and they are estimates. @param {Column<Phase>} plain @returns {Column<Phase>} */
function withFunctions(plain) {
  const { id } = plain;
  const isTime = isForFunctions(plain) || id.startsWith('computing');
  return {
    ...plain,
    cell(row) {
      if (!row.owner) return plain.cell(row);
      const outside = !row.owner.parent && !row.sources;
      const estimated = row.sampled || outside;
      const known = isTime ? !(outside && id === 'share') && (row.before || !/change|per-call/.test(id))
        : !estimated && /^(blocked|preempted|unmeasured)/.test(id);
      const cell = known ? plain.cell(row) : { text: '' };
      return estimated && /^[+-]?\d/.test(cell.text) ? { ...cell, text: `≈${cell.text}` } : cell;
    },
  };
}

/** @param {Parameters<typeof columnsOfPhases>} inputs */
export const phaseColumns = (...inputs) => columnsOfPhases(...inputs).map(withFunctions);

/** Those that a function has a figure for. @param {Column<Phase>} one */
export const isForFunctions = ({ id }) => /^(total|self|share|split|mean-change)/.test(id);

/**
 * @param {Scene} scene
 * @param {View} view
 * @param {Phase[]} phases All that can be shown.
 * @param {number} whole The time of which shares are taken.
 * @returns {Column<Phase>[]}
 */
function columnsOfPhases(scene, view, phases, whole) {
  const { shown, baseline } = scene;
  const estimate = timesOf(shown);
  const mark = estimate === time ? '' : '≈';
  const own = view.mode === 'top-down' ? 'total' : 'self';
  const [by, cpu] = [timeFields(shown, view), isByCpu(shown, view)];
  /** Absent where no computing was measured. @param {Phase} p @param {'total' | 'self'} of */
  const amount = (p, of) => (cpu && !p[by[of]] && !isSplit(p, of) ? undefined : p[by[of]]);
  /** @param {'total' | 'self'} of @param {string} label @param {string} hint @returns {Column<Phase>} */
  const spent = (of, label, hint) => ({
    ...timed(of, cpu ? `${label} CPU` : label, hint), width: cpu ? 96 : 80, value: (p) => amount(p, of),
    cell: (p) => (cpu ? { text: partText(p[by[of]], isSplit(p, of)) }
      : { text: estimate(p[of]), title: of === 'total' ? aboveWall(p, shown) : undefined }),
  });
  /** @type {Column<Phase>[]} */
  const [total, self, calls, average] = [
    spent('total', 'Total', 'Self time plus that of the children, summed over threads'),
    spent('self', 'Self', 'Time as the innermost open phase'),
    column({ id: 'calls', label: 'Calls', hint: 'Finished calls', width: 84 }, (p) => p.calls, number),
    column(timed('mean', 'Mean', 'Of finished calls, start to end'), mean, time),
  ];
  /** @type {Column<Phase>[]} */
  const outermost = !phases.some((p) => outermostCalls(p) || outermostCalls(p.before)) ? [] : [
    column({ id: 'outermost', label: 'Of outermost', width: 100,
      hint: 'In direct recursion the mean is of the outermost calls: this many' },
    outermostCalls, (count) => (count ? number(count) : '')),
  ];
  if (baseline) {
    const sampled = baseline.clock === 'sampled' ? timesOf(baseline) : estimate;
    const parts = shown.cpuProfiled && baseline.cpuProfiled ? timeParts.slice(0, -1) : [];
    return comparisonColumns(scene, sampled, { total, self, calls, outermost },
      parts.map((one) => ({ label: one.name, field: one[own] })));
  }
  /** @type {Column<Phase>[]} */
  const split = view.mode !== 'bottom-up' ? [] : [
    column({ id: 'split', label: 'Of total', hint: 'This caller’s part of the top row’s total', width: 72 },
      (p) => (p.parent?.parent ? p[by.total] / (pathTo(p)[0][by.total] || 1) : undefined),
      (value) => (value === undefined ? '' : mark + percent(value))),
  ];
  /** @param {number} ns */
  const part = (ns) => (whole ? ns / whole : 0);
  const divided = shown.cpuProfiled && !cpu;
  const partly = shown.cpuProfiled && (!isSplit(shown.root, 'total') || phases.some((p) => !isSplit(p, 'total')));
  /** @type {Column<Phase>[]} */
  const parts = !shown.cpuProfiled ? [] : timeParts.slice(Number(cpu), partly ? 4 : 3).map((one) => column({
    ...timed(one.self, one.name[0].toUpperCase() + one.name.slice(1), `The part of its ${own} time ${one.hint}`),
    width: one.self === 'unmeasured' ? 112 : 96,
  }, (p) => p[one[own]], (ns = 0, p) => (
    partText(ns, one.self === 'unmeasured' || isSplit(p, own), (known) => (known ? time(known) : '0')))));
  /** @type {Column<Phase>[]} */
  const durations = [
    average,
    ...outermost,
    column(timed('p50', 'p50', 'Half of the calls took no longer. Within 7%'), (p) => p.duration?.p50, time),
    column(timed('p99', 'p99', '99 calls in 100 took no longer. Within 7%'), (p) => p.duration?.p99, time),
    column(timed('max', 'Max', 'The longest call. Absent where a window cannot know it'), (p) => p.duration?.max, time),
  ];
  return [
    total,
    ...split,
    self,
    {
      id: 'share', label: 'Share', width: shown.functionsProfiled ? 150 : 140, kind: 'share',
      value: (p) => amount(p, own),
      hint: `Its ${own} ${cpu ? 'CPU ' : ''}time as a share of all${cpu && partly ? ' that was measured' : ''}. `
        + `The bar is ${divided ? 'split into the parts of that time' : 'the total, its solid part self time'}`,
      cell: (p) => ({
        text: amount(p, own) === undefined || (p[own] && !p[by[own]] && !cpu) ? absent
          : mark + percent(part(p[by[own]])),
        bar: [part(p[by.total]), divided ? 0 : part(p[by.self])],
        parts: divided ? busyParts(p, own).map(({ name, ns }) => ({ name, share: part(ns) })) : undefined,
      }),
    },
    calls,
    ...(mark || shown.instances ? [] : durations),
    ...parts,
    column({ id: 'rate', label: 'Rate', hint: 'Finished calls per second of the window', width: 80 },
      (p) => perSecond(p.calls, shown), (value) => rate(value)),
    ...extraColumns(phases, view.hidden),
  ];
}

/** @param {Phase} phase @param {Scene} scene @returns {Label} */
export function phaseLabel(phase, scene) {
  const { shown, baseline } = scene;
  if (phase.owner) return functionLabel(phase);
  /** @type {Tag[]} */
  const tags = [];
  if (phase.resting) tags.push({ text: 'idle', tone: 'quiet', title: 'It waits for work, and has no share' });
  for (const text of /** @type {const} */ (['blocked', 'preempted'])) {
    if (!phase.resting && phase[text] * 2 > phase.total) {
      tags.push({ text, tone: 'quiet', title: 'For most of its time' });
    }
  }
  if (phase.overflow) tags.push({ text: 'past a limit', tone: 'warning', title: 'Paths past a limit, by name' });
  if (phase.incomplete) tags.push({ text: 'incomplete', tone: 'warning', title: 'It lost time to (overflow)' });
  if (phase.overBudget) {
    tags.push({ text: 'over budget', tone: 'danger', title: `${plural(phase.overBudget, 'call')} over budget` });
  }
  if (isTooShort(phase, shown)) tags.push({ text: 'short', tone: 'quiet', title: 'Too short to time well' });
  const overhead = overheadShare(phase);
  if (overhead) tags.push({ text: `≥${overhead} overhead`, tone: 'warning', title: 'Of its self time' });
  if (baseline && (phase.gone || !phase.before)) tags.push({ text: phase.gone ? 'gone' : 'new', tone: 'quiet' });
  const step = baseline && loopStep(phase, scene);
  if (step) tags.push({ text: 'loop', tone: 'quiet', title: `Also compared for each call of ${step.name}` });
  return { ...phaseName(phase.name), running: phase.open, tags };
}
