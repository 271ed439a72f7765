// Scenes that stand still: an opened dump, and what a saved page holds.
import { difference } from '../model/difference.js';
import { withTrace } from '../model/dump_writer.js';
import { readDump } from '../model/dump.js';
import { clock, span } from '../model/format.js';
import { trendId } from '../model/trend_id.js';
import { shortMs } from './trends.js';
import { wholeOf } from './windows.js';

/** A process that is older than its dump's span by more than this did not start with it. */
const startSlackNs = 0.5e9;

/** Says when it was taken, and whether it is a window or one thread's. @param {Scene} scene */
export function fileName({ later, earlier, shown, thread }) {
  return [
    later.name.replace(/[^\w.-]+/g, '_') || 'observatory',
    new Date(later.takenUnixMs).toISOString().replace(/[-:]|\.\d+/g, ''),
    earlier && `window-${Math.round(shown.elapsed / 1e9)}s`, thread && `thread-${thread}`,
  ].filter(Boolean).join('-');
}

/** A file may be of a window. @param {Dump} dump */
function captionOf(dump) {
  const { wall, elapsed, startedUnixMs, takenUnixMs } = dump;
  const older = startedUnixMs && (takenUnixMs - startedUnixMs) * 1e6 > wall + startSlackNs;
  return older && wall === elapsed ? `${span(wall)} up to ${clock(takenUnixMs)}` : wholeOf(dump).caption;
}

/** @param {Dump} dump @returns {Scene} */
export function fileScene(dump) {
  const caption = dump.holds || captionOf(dump);
  return { dump, later: dump, shown: dump, caption, holds: caption, live: false, samples: () => [] };
}

/** @param {Scene} scene @param {Dump} [traced] @returns {SavedScene} */
export function saveScene({ dump, later, earlier, caption, holds, thread, past }, traced) {
  const text = withTrace(dump, traced);
  const texts = dump === later ? { dump: '', later: text } : { dump: text, later: later.text };
  return { ...texts, earlier: earlier?.text, caption, holds, thread, past };
}

/** @param {SavedScene} saved @param {Saved['trends']} trends @param {Saved['durations']} durations @returns {Scene} */
export function restoreScene(saved, trends = {}, durations = {}) {
  const later = readDump(saved.later);
  const earlier = saved.earlier ? readDump(saved.earlier) : undefined;
  const { caption } = fileScene(later);
  return {
    caption, holds: caption, ...saved, later, earlier, dump: saved.dump ? readDump(saved.dump) : later,
    shown: difference(later, earlier), live: false, durations: saved.past && ((ids) => durations[String(ids)]),
    samples(tracked, long) {
      const all = trends[trendId(tracked)] ?? [];
      // JSON has null for what is not a number.
      return all.filter(([ms]) => long || ms >= all[all.length - 1][0] - shortMs)
        .map(([ms, value]) => [ms, value ?? NaN]);
    },
  };
}
