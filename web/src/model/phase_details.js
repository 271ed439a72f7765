// All that is known of the selected phase.
import { durationsOverTime, longestCall, recentCalls } from './call_charts.js';
import { phaseName } from './colours.js';
import { distribution, mean, outermostCalls } from './durations.js';
import { bytes, number, percent, plural, rate, time } from './format.js';
import { functionsSection, splitSections } from './function_details.js';
import { callers, hasCaller, mergeByName, outermostAmong } from './merge.js';
import {
  aboveWall, counterRate, isTooShort, lateCalls, overheadShare, peakText, perSecond, timesOf,
} from './phase_columns.js';
import { childKey, flatten, heaviest, isHidden, pathTo, phaseAt, sum } from './phase.js';
import { noPlot, plot, ratesOf } from './plot.js';
import { heapSections } from './memory_tab.js';
import { isByCpu, isSplit, partText } from './profiling.js';
import { pathsId } from './trace/find.js';
import { waitSections } from './waits_tab.js';

const maxLinks = 12;

/**
 * @param {Phase} phase
 * @param {Dump} dump
 * @param {boolean} hidden
 * @param {Partial<View>} [longest] Opens its longest call.
 * @returns {Section['facts']}
 */
function facts(phase, dump, hidden, longest) {
  const estimate = timesOf(dump);
  const { duration } = phase;
  const outermost = outermostCalls(phase);
  /** @param {number} [peak] */
  const peakOf = (peak) => (peak === undefined && !phase.freedElsewhere ? undefined : peakText(peak, phase));
  /** @type {[string, unknown, (value: any) => string][]} */
  const all = [
    ['Total', phase.total, estimate], ['Self', phase.self, estimate],
    ['Calls', phase.calls, number], ['Rate', perSecond(phase.calls, dump), rate],
    [outermost ? `Mean of ${plural(outermost, 'outermost call')}` : 'Mean', mean(phase), time],
    ['Max', duration?.max, time],
    ['p50', duration?.p50, time], ['p90', duration?.p90, time], ['p99', duration?.p99, time],
    ['Running', dump.instances ? undefined : phase.open, number], ['Wait', phase.wait || undefined, time],
    ['Budget', phase.budget || undefined, time], ['Over budget', phase.budget ? lateCalls(phase) : undefined, number],
    ['Overhead', phase.overhead || undefined, (ns) => `≥${time(ns)}`],
    ['Allocated', phase.allocated || undefined, bytes], ['Freed', phase.freed || undefined, bytes],
    ['Peak', peakOf(phase.peak), String], ['Absolute peak', peakOf(phase.absolutePeak), String],
    ['Peak in', phase.peakDetail || undefined, String],
  ];
  for (const [name, value] of phase.counters ?? []) {
    const text = [number(value), counterRate(phase, name)].filter(Boolean).join(', ');
    if (hidden || !isHidden({ name })) all.push([name, text, String]);
  }
  return all.filter(([, value]) => value !== undefined)
    .map(([name, value, format]) => [name, format(value), name === 'Max' ? longest : undefined]);
}

/** @param {Phase} phase @param {Dump} dump @returns {Section} */
function durations({ duration, budget, calls }, dump) {
  const title = 'Duration of calls';
  if (!duration?.buckets.length) {
    const why = dump.instances ? 'A fleet does not carry the durations of single calls.'
      : dump.clock === 'sampled' ? 'The sampled clock times no single call.'
        : calls && 'This source does not have them.';
    return { title, empty: why || 'No call finished.' };
  }
  const bins = distribution(duration.buckets, 48);
  const most = Math.max(1, ...bins.map((bin) => bin.count));
  const bars = bins.map(({ above, le, count }) => ({
    height: count / most, tip: `${time(above)} to ${time(le)}: ${plural(count, 'call')}`,
    late: budget > 0 && above >= budget,
  }));
  return { title, bars, ends: [time(bins[0].above), time(bins[bins.length - 1].le)] };
}

/**
 * The callees of these paths of one name. Time back in that name is left out, so that none counts twice.
 * @param {Phase[]} members
 * @param {Measure} total
 */
function callees(members, total) {
  const set = new Set(members);
  /** @param {Phase} phase @returns {number} */
  const until = (phase) => (set.has(phase) ? 0
    : phase[total] - sum(phase.children, (child) => child[total] - until(child)));
  return mergeByName(members.flatMap((member) => member.children).filter((child) => !child.idle))
    .map((row) => ({ ...row, [total]: sum(row.sources ?? [], ({ phase }) => until(phase)) }));
}

/**
 * @param {Scene} scene
 * @param {View} view
 * @param {Tree} tree
 * @param {Phase} [row] The selected one, if it is in the table. A caller's row means that caller.
 * @returns {Details | undefined}
 */
export function phaseDetails(scene, view, tree, row) {
  if (!view.select) return undefined;
  const { shown } = scene;
  const byPath = view.mode === 'top-down';
  const chosen = row ?? (byPath ? tree.phases : tree.byName()).find(({ key }) => key === view.select);
  const namesakes = tree.phases.filter((p) => p.name === chosen?.name && (!p.idle || p === chosen));
  if (!chosen || !namesakes.length) return undefined;
  const [named] = mergeByName(namesakes);
  const [phase, members] = byPath ? [chosen, [chosen]] : [named, namesakes];
  const { name } = phase;
  const main = heaviest(members) ?? phase;
  const estimate = timesOf(shown);
  const outermost = outermostAmong(namesakes);

  const cpu = isByCpu(shown, view);
  const total = cpu ? 'totalComputing' : 'total';

  /** @param {string} title @param {Phase[]} rows @param {Phase} whole @returns {Section} */
  const links = (title, rows, whole) => ({
    title: `${title}, by total ${cpu ? 'CPU ' : ''}time`
      + (rows.length > maxLinks ? `: the first ${maxLinks} of ${number(rows.length)}` : ''),
    empty: 'None.',
    links: rows.sort((a, b) => b[total] - a[total]).slice(0, maxLinks).map((one) => {
      const { name, sources = [], [total]: ns } = one;
      const path = heaviest(sources.map(({ reached }) => reached));
      const select = !path || path === tree.top.parent ? undefined : byPath ? path.key : childKey('', name);
      const share = ns / (whole[total] || 1);
      const known = !cpu || isSplit(one, 'total');
      const text = partText(ns, known, estimate) + (known || ns ? ` · ${percent(share)}` : '');
      return { ...(path ? phaseName(name) : { name }), select, share, text };
    }),
  });
  const uncalled = (named.sources ?? []).filter((source) => !hasCaller(source)).map((source) => source.phase);
  const topLevel = mergeByName(uncalled).map((top) => ({ ...top, name: '(top level)', sources: [] }));

  const { root } = scene.dump;
  const path = pathTo(main);
  const names = path.map((p) => p.hiddenName ?? p.name);
  const exact = byPath && !tree.merged;
  const tracked = exact ? { parts: ['path', ...names], value: phaseAt(root, names)?.self ?? 0 }
    : { parts: ['name', name], value: sum(flatten(root.children), (p) => (p.name === name ? p.self : 0)) };
  const course = plot([{ name: '', values: ratesOf(scene.samples(tracked, true)) }], (ns) => `${estimate(ns)}/s`, true);

  const notes = [
    aboveWall(phase, shown),
    isTooShort(phase, shown) && `Too short to time well: timing a call costs about ${time(shown.phaseCost)}, over a `
      + 'tenth of what it takes. Time a loop around it, or count it with OBS_COUNT.',
    phase.resting && 'It waits for work, so its self time is left out of shares and charts. See set_idle().',
    phase.overflow && 'Phases past a limit on depth, repeats or paths are gathered here by name. See set_limits().',
    phase.incomplete && 'Its total is too low: past the limits, some of its time went to the top-level (overflow). '
      + 'See set_limits().',
    overheadShare(phase)
      && `At least ${overheadShare(phase)} of its self time is the cost of timing it and its callees.`,
    phase.freedElsewhere && 'A peak is absent because other threads free this memory.',
    namesakes.some((p) => outermost(p) !== p) && 'It recurs. Inner calls count for the caller of the outermost, and '
      + 'not for the callee that leads to them.',
  ];
  const whole = byPath ? main === tree.top : name === tree.top.name;
  const below = [...new Set(flatten(members))];
  const why = [
    splitSections(phase, scene), waitSections(below.filter((p) => phase.resting || !p.resting), scene),
    [functionsSection(members, scene, view)], heapSections(below, scene),
  ];
  const id = pathsId(main, exact);
  // The history is by the paths of the whole tree, which a focus on a name has merged.
  const charted = exact ? members : flatten(root.children).filter((p) => p.name === (phase.hiddenName ?? name));
  const finished = sum(exact ? [phaseAt(root, names)] : charted, (p) => p?.duration?.count ?? 0);
  const measured = [shown.cpuProfiled, shown.waitsProfiled, shown.functionsProfiled, shown.heapProfiled];
  const focus = byPath ? tree.focusOnPath(main) : tree.focusOnName(name);
  return {
    ...phaseName(name),
    subtitle: byPath ? '' : `Summed over ${plural(members.length, 'path')}`,
    crumbs: !byPath ? undefined : path.slice(0, -1).map((p) => ({ ...phaseName(p.name), change: { select: p.key } })),
    notes: notes.flatMap((note) => note || []),
    keys: { path: main.key, name: childKey('', name) },
    action: whole || (phase.masked && !byPath) ? undefined : { label: 'Focus', change: { focus } },
    sections: [
      { title: '', facts: facts(phase, shown, view.hidden, longestCall(phase, id, scene)) },
      ...(finished > 1 ? durationsOverTime(charted, id, scene) : []),
      ...recentCalls(phase, id, scene),
      ...why.filter((_, i) => measured[i]).flat(),
      durations(phase, shown),
      {
        title: `Self ${cpu ? 'wall ' : ''}time over time${exact ? '' : ', on all its paths'}`,
        plot: course, empty: noPlot(scene),
      },
      links(namesakes.length > members.length ? 'Callers of this name' : 'Callers',
        [...callers(named), ...topLevel], named),
      links('Callees', callees(members, total), phase),
      ...why.filter((_, i) => !measured[i]).flat(),
    ],
  };
}
