// All that is known of the selected phase.
import { colourOf } from './colours.js';
import { distribution, mean, outermostCalls } from './durations.js';
import { bytes, number, percent, plural, rate, time } from './format.js';
import { mergeByName } from './merge.js';
import { aboveWall, counterRate, isTooShort, overheadShare, peakText, perSecond, timesOf } from './phase_columns.js';
import { find, flatten, groupBy, heaviest, isHidden, keyPart, namesOf, sum } from './phase.js';
import { noPlot, plot } from './plot.js';

const maxLinks = 12;

/** @param {Phase} phase @param {Dump} dump @param {boolean} hidden @returns {[string, string][]} */
function facts(phase, dump, hidden) {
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
    ['Running', phase.open, number], ['Wait', phase.wait || undefined, time],
    ['Budget', phase.budget || undefined, time], ['Over budget', phase.budget ? phase.overBudget : undefined, number],
    ['Overhead', phase.overhead || undefined, time], ['Allocated', phase.allocated || undefined, bytes],
    ['Peak', peakOf(phase.peak), String], ['Absolute peak', peakOf(phase.absolutePeak), String],
    ['Peak in', phase.peakDetail || undefined, String],
  ];
  for (const [name, value] of phase.counters ?? []) {
    const text = [number(value), counterRate(phase, name)].filter(Boolean).join(', ');
    if (hidden || !isHidden({ name })) all.push([name, text, String]);
  }
  return all.filter(([, value]) => value !== undefined).map(([name, value, format]) => [name, format(value)]);
}

/** @param {Phase} phase @param {Dump} dump @returns {Section} */
function durations({ duration, budget }, dump) {
  const title = 'Duration of calls';
  if (!duration?.buckets.length) {
    return { title, empty: dump.clock === 'sampled' ? 'The sampled clock times no single call.' : 'No call finished.' };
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
 * @param {Scene} scene
 * @param {View} view
 * @param {Phase} top The phase in focus, or the root.
 * @param {Phase[]} phases All that can be shown.
 * @returns {Details | undefined}
 */
export function phaseDetails(scene, view, top, phases) {
  const { shown } = scene;
  const byPath = view.mode === 'top-down';
  const names = namesOf(view.select);
  const name = byPath ? names.at(-1) : names[0];
  const namesakes = phases.filter((phase) => phase.name === name && (!phase.idle || phase.key === view.select));
  const members = byPath ? namesakes.filter((phase) => phase.key === view.select) : namesakes;
  const main = heaviest(members);
  if (!main) return undefined;
  const phase = byPath ? main : mergeByName(members)[0];
  const estimate = timesOf(shown);

  /**
   * @param {string} title
   * @param {Phase[]} paths
   * @param {(path: Phase) => Phase | undefined} other The caller or callee that a path's time is listed under.
   * @returns {Section}
   */
  const links = (title, paths, other) => {
    const groups = [...groupBy(paths, (path) => other(path)?.name ?? '').values()].map((group) => {
      const target = other(heaviest(group) ?? group[0]);
      const text = target?.parent ? target.name : '(top level)';
      const inView = target?.parent && target !== top.parent;
      const select = !inView ? undefined : byPath ? target.key : keyPart(target.name);
      return { name: text, select, colour: target?.parent && colourOf(text), total: mergeByName(group)[0].total };
    }).sort((a, b) => b.total - a.total);
    const whole = Math.max(phase.total, sum(groups, (group) => group.total)) || 1;
    return {
      title: groups.length > maxLinks ? `${title}, the first ${maxLinks} of ${number(groups.length)}` : title,
      empty: 'None: all its time is self time.',
      links: groups.slice(0, maxLinks).map(({ total, ...link }) => ({
        ...link, share: total / whole,
        text: `${estimate(total)} · ${percent(total / whole)}`,
      })),
    };
  };
  const callees = members.flatMap((member) => member.children).filter((p) => !p.idle && (view.hidden || !isHidden(p)));

  const { root } = scene.dump;
  const tracked = byPath ? { parts: ['path', ...names], value: find(root, names)?.self ?? 0 }
    : { parts: ['name', main.name], value: sum(flatten(root.children), (p) => (p.name === name ? p.self : 0)) };
  const course = plot(scene.samples(tracked, true), true, (ns) => `${estimate(ns)}/s`, true);

  const notes = [
    aboveWall(phase, shown),
    isTooShort(phase, shown) && `Too short to time well: timing a call costs about ${time(shown.phaseCost)}, over a `
      + 'tenth of what it takes. Time a loop around it, or count it with OBS_COUNT.',
    phase.overflow && 'Phases past a limit on depth, repeats or paths are gathered here by name. See set_limits().',
    phase.incomplete && 'Its total is too low: past the limits, some of its time went to the top-level (overflow). '
      + 'See set_limits().',
    overheadShare(phase) && `About ${overheadShare(phase)} of its self time is the cost of timing it and its callees.`,
    phase.freedElsewhere && 'A peak is absent because other threads free this memory.',
  ];
  return {
    title: phase.name,
    subtitle: byPath ? names.join(' › ') : `Summed over ${plural(members.length, 'path')}`,
    colour: colourOf(phase.name),
    notes: notes.flatMap((note) => note || []),
    keys: { path: main.key, name: keyPart(main.name) },
    action: main === top ? undefined : { label: 'Focus', change: { focus: main.key } },
    sections: [
      { title: '', facts: facts(phase, shown, view.hidden) },
      durations(phase, shown),
      { title: 'Self time over time', plot: course, empty: noPlot(scene) },
      links(namesakes.length > members.length ? 'Callers of this name' : 'Callers', namesakes, (path) => path.parent),
      links('Callees', callees, (path) => path),
    ],
  };
}
