// The banners: what a viewer must know about the numbers on show.
import { clock, date, number, plural, span } from '../model/format.js';
import { hottestFunction } from '../model/function_details.js';
import { isHidden, maskedName } from '../model/phase.js';
import { isWithheld } from '../model/summary.js';
import { lastThreadKey } from '../model/threads_tab.js';

/** @param {(Notice | false | '' | 0 | undefined)[]} notices */
const those = (notices) => notices.flatMap((notice) => notice || []);

/** @param {SourceState[]} states @param {View} view */
export const sourcesOnShow = (states, { source }) => (
  source && states[Number(source)] ? [states[Number(source)]] : states);

/** Whether no program on show answers the viewer. @param {SourceState[]} states @param {View} view */
export function isCutOff(states, view) {
  const programs = sourcesOnShow(states, view).filter(({ live }) => live);
  return programs.length > 0 && programs.every(({ state }) => state === 'unreachable');
}

/** The CPU clock leaves out waits, and every other has them. @param {Dump} a @param {Dump} b */
export const isComparable = (a, b) => (a.clock === 'cpu') === (b.clock === 'cpu');

const allSources = { label: 'Show all sources', change: { source: '' } };

/**
 * @param {import('./live.js').Live} live
 * @param {View} view
 * @param {string} failure Of the last refresh.
 * @param {boolean} still Whether the server has only files and fleets.
 */
export function liveNotices({ scene, restartedUnixMs, exited }, view, failure, still) {
  const dump = scene?.dump;
  return those([
    failure && {
      id: '', tone: 'danger', title: 'Disconnected.',
      text: `${failure} ${dump ? `These numbers are from ${clock(dump.takenUnixMs)}. ` : ''}`
        + (view.paused ? 'Resume to try again.' : 'Trying again.'),
      action: view.source ? allSources : undefined,
    },
    dump && still && {
      id: 'still', tone: 'info', title: 'Not live.', text: `These numbers are from ${date(dump.takenUnixMs)}.`,
    },
    restartedUnixMs && {
      id: `restart ${restartedUnixMs}`, tone: 'info', title: 'Restarted.',
      text: `The program started again at ${clock(restartedUnixMs)}, and its numbers count from then.`,
    },
    exited && exited === view.thread && {
      id: '', tone: 'info', title: `Thread ${exited} has exited.`, text: 'All threads are shown.',
    },
  ]);
}

/** @param {SourceState[]} sources @param {(source: SourceState) => string} words */
function listOf(sources, words) {
  const most = 5;
  return sources.slice(0, most).map(words).join(' ') + (sources[most] ? ` And ${sources.length - most} more.` : '');
}

/** @param {SourceState[]} states */
const unreachable = (states) => states.filter(({ state }) => state === 'unreachable');
/** @param {SourceState[]} states */
const errorsOf = (states) => listOf(states, ({ name, error }) => `${name}: ${error}`);

/** Under `observatory view`. @param {SourceState[]} states @param {View} view @param {Scene} [scene] */
export function sourceNotices(states, view, scene) {
  const shown = sourcesOnShow(states, view);
  const lost = unreachable(shown);
  const taken = scene?.dump.takenUnixMs;
  if (view.source) {
    return lost.map(({ name, error }) => ({
      id: '', tone: 'danger', title: `${name} is unreachable.`, action: allSources,
      text: `${error} ${taken ? `These numbers are from ${clock(taken)}.` : ''}`,
    }));
  }
  const unwatched = shown.filter((source) => source.unwatched);
  return those([
    lost.length && {
      id: isCutOff(states, view) ? '' : `lost ${lost.map(({ name }) => name)}`, tone: 'danger',
      title: isCutOff(states, view) ? 'No program answers.' : `${plural(lost.length, 'source')} unreachable.`,
      text: `The sum has nothing newer than the last answer. ${errorsOf(lost)}`,
    },
    unwatched.length && {
      id: `unwatched ${unwatched.map((source) => source.unwatched)}`, tone: 'info', title: 'Only in “Since start”.',
      text: 'No window or chart has what a program did while it could not be asked. '
        + listOf(unwatched, (source) => `${source.name}: ${span(source.unwatched)}.`),
    },
  ]);
}

/**
 * @param {import('./profile_hold.js').ProfileHold} hold
 * @param {string} cause Of its failure.
 * @param {Scene | undefined} scene Of the running program, if that is on show.
 * @param {View} view
 * @returns {Notice[]}
 */
export function profileNotices({ failure, refusals, startedUnixMs }, cause, scene, view) {
  const id = `profile ${startedUnixMs}`;
  if (failure) return [{ id: `${id} failed`, tone: 'danger', title: 'Not profiling.', text: cause }];
  const found = scene && view.tab === 'phases' ? hottestFunction(scene, view) : undefined;
  const text = [...(found ? [found.text] : []), ...refusals].join(' ') || 'It stays on until you press Profile again.';
  const [tone, title] = refusals.length ? ['warning', 'Profiling in part.'] : ['info', 'Profiling.'];
  return [{ id, tone, title, text, action: found?.action }];
}

/** @param {Dump} dump @param {View} view */
function abruptNotice({ abruptEnds: [first], abruptCount }, view) {
  if (!first) return undefined;
  const inside = first.threads[0]?.stack.map((open) => (
    !view.hidden && isHidden(open) ? maskedName : open.name + (open.detail && ` (${open.detail})`))).slice(-4);
  const more = first.threads.length - 1;
  const others = more > 0 ? `, with ${plural(more, 'other thread')} in a phase` : '';
  const select = lastThreadKey(first, first.threads[0]);
  return {
    id: `abrupt ${abruptCount}`, tone: inside ? 'danger' : 'warning',
    title: `${abruptCount === 1 ? '1 process' : `${number(abruptCount)} processes`} ended abruptly.`,
    text: `${first.name} (pid ${first.pid}) last recorded on ${date(first.lastUnixMs)}, `
      + `${inside ? `inside ${inside.join(' › ')}${others}` : 'in no phase'}.`,
    action: view.tab === 'threads' ? undefined
      : { label: 'Show threads', change: { tab: 'threads', select, search: '' } },
  };
}

/** @param {Scene} scene @param {View} view */
export function sceneNotices({ notice, dump }, view) {
  const stuck = dump.threads.filter(({ wait }) => wait?.deadlocked);
  return those([
    abruptNotice(dump, view),
    stuck.length && {
      id: `deadlock ${stuck.map(({ id }) => id)}`, tone: 'danger', title: 'Deadlock.',
      text: `Each of these threads waits for a lock that one of them holds: ${
        stuck.map(({ id, name }) => `${name} (${id})`).join(', ')}.`,
      action: { label: 'Show the threads', change: { tab: 'threads', select: String(stuck[0].id) } },
    },
    notice && { id: '', tone: 'warning', title: notice[0], text: notice[1] },
    ...dump.problems.filter(isWithheld)
      .map(({ message }) => ({ id: 'withheld', tone: 'info', title: 'Names and numbers only.', text: message })),
    dump.clock === 'sampled' && {
      id: 'sampled', tone: 'info', title: 'Times are estimates.',
      text: 'The sampled clock counts calls exactly, but looks at each thread about 1,000 times a second.',
    },
  ]);
}

/** @param {Kept} file @param {boolean} saved Whether it is a saved page's own. @param {boolean} hasLive */
export function fileNotices({ name, scene, traced }, saved, hasLive) {
  const lost = unreachable(scene.dump.sources);
  return those([
    {
      id: '', tone: 'info', title: saved ? 'A saved page,' : 'A saved dump:',
      text: `${saved ? '' : `${name}, `}taken on ${date(scene.later.takenUnixMs)}. ${scene.holds}`
        + `${traced?.tab ? ', and a trace of all threads' : ''}.`,
      action: saved ? undefined : { label: hasLive ? 'Back to live' : 'Close', change: { file: 0, hot: '' } },
    },
    lost.length && {
      id: '', tone: 'warning', title: `${plural(lost.length, 'source')} unreachable when it was saved.`,
      text: errorsOf(lost),
    },
  ]);
}

/** @param {Kept} baseline @param {Scene} scene @returns {Notice} */
export function baselineNotice({ name, scene: { later, shown: before } }, { shown }) {
  const action = { label: 'Stop comparing', change: { baseline: 0 } };
  if (!isComparable(shown, before)) {
    return {
      id: '', tone: 'danger', title: 'Not compared.', action,
      text: `${name} has the ${before.clock} clock and this the ${shown.clock} clock. The cpu clock leaves out waits, `
        + 'so their times mean different things. Record both with one clock.',
    };
  }
  const oneSampled = (before.clock === 'sampled') !== (shown.clock === 'sampled');
  return {
    id: '', tone: 'info', title: 'Compared with', action,
    text: `${name} of ${date(later.takenUnixMs)}, which covers ${span(before.wall)}. `
      + (oneSampled ? `It has the ${before.clock} clock and this the ${shown.clock} clock. ` : '')
      + 'One run against one cannot tell a change from noise.',
  };
}
