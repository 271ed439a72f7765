// Holds the data and turns a view into a frame. It runs in a worker, so the page only ever sees what it draws.
import { reserveColours } from '../model/colours.js';
import { difference } from '../model/difference.js';
import { readDumpFile } from '../model/dump_file.js';
import { DumpError, readDump } from '../model/dump.js';
import { clock, span } from '../model/format.js';
import { Layout } from '../model/layout.js';
import { metricsTab } from '../model/metrics_tab.js';
import { phasesTab } from '../model/phases_tab.js';
import { slowestTab } from '../model/slowest_tab.js';
import { footnotes, isFolding, summary } from '../model/summary.js';
import { isStalled, threadsTab } from '../model/threads_tab.js';
import { timeline } from '../model/timeline.js';
import { Live } from './live.js';
import { Refusal, Server } from './server.js';
import { wholeOf } from './windows.js';

/** @param {Dump} dump @param {import('./windows.js').Ends} ends @param {Past} [past] @returns {Scene} */
function stillScene(dump, ends, past) {
  return { ...ends, dump, past, shown: difference(ends.later, ends.earlier), live: false, samples: () => [] };
}

/** @param {{later: string, earlier: string}} texts */
function readEnds({ later, earlier }) {
  return { later: readDump(later), earlier: earlier ? readDump(earlier) : undefined, caption: '' };
}

export class Engine {
  /** @type {Live | undefined} */
  #live;
  /** @type {{name: string, scene: Scene} | undefined} */
  #file;
  /** @type {{name: string, scene: Scene} | undefined} */
  #baseline;
  #failure = '';
  #layout = new Layout();
  /** @type {Map<string, Set<string>>} */
  #hottest = new Map();
  #keptRun = {};

  /** @param {string} base */
  connect(base) {
    this.#live = new Live(new Server(base));
  }

  get #scene() {
    return this.#file?.scene ?? this.#live?.scene;
  }

  /** @param {View} view @param {boolean} advance */
  async refresh(view, advance) {
    if (this.#file || !this.#live) return;
    const restarted = this.#live.restartedUnixMs;
    try {
      await this.#live.refresh(view, advance);
      this.#failure = '';
    } catch (error) {
      this.#failure = error instanceof Refusal ? error.message
        : error instanceof DumpError || error instanceof SyntaxError ? 'The reply was not a dump that this page reads.'
          : 'The program does not answer: it may have exited.';
    }
    if (restarted !== this.#live.restartedUnixMs) this.#hottest.clear();
  }

  /** Sets the mark and gives its time. @param {View} view */
  async mark(view) {
    return (await this.#live?.mark(view)) ?? 0;
  }

  /** @param {File} file @param {boolean} asBaseline */
  async open(file, asBaseline) {
    const dump = await readDumpFile(file);
    const opened = { name: file.name, scene: stillScene(dump, wholeOf(dump)) };
    if (asBaseline) this.#baseline = opened;
    else [this.#file, this.#hottest] = [opened, new Map()];
  }

  close() {
    [this.#file, this.#hottest] = [undefined, new Map()];
  }

  /** Makes what is on show the baseline, or drops the baseline. @param {boolean} on */
  compare(on) {
    const scene = on ? this.#scene : undefined;
    this.#baseline = scene && { scene, name: this.#file?.name ?? `the view at ${clock(scene.dump.takenUnixMs)}` };
  }

  /** @returns {Saved | undefined} */
  save() {
    const scene = this.#scene;
    if (!scene) return undefined;
    const { dump, past, caption } = scene;
    /** @param {Scene} of */
    const texts = (of) => ({ later: of.later.text, earlier: of.earlier?.text ?? '' });
    const taken = new Date(dump.takenUnixMs).toISOString().replace(/[-:]|\.\d+/g, '');
    return {
      ...texts(scene), past, caption,
      name: `${dump.name.replace(/[^\w.-]+/g, '_') || 'observatory'}-${taken}`,
      dump: dump === scene.later ? '' : dump.text,
      baseline: this.#baseline && { name: this.#baseline.name, ...texts(this.#baseline.scene) },
    };
  }

  /** @param {Saved} saved */
  restore(saved) {
    const { name, caption, past, baseline } = saved;
    const ends = { ...readEnds(saved), caption };
    this.#file = { name, scene: stillScene(saved.dump ? readDump(saved.dump) : ends.later, ends, past) };
    if (!baseline) return;
    const before = readEnds(baseline);
    this.#baseline = { name: baseline.name, scene: stillScene(before.later, before) };
  }

  /** The key of a row of the last frame, or of the nearest one. @param {number} index */
  keyAt(index) {
    const { places } = this.#layout;
    return places[Math.max(0, Math.min(index, places.length - 1))]?.key ?? '';
  }

  /** @param {View} view @returns {Notice[]} */
  #notices(view) {
    const live = this.#file ? undefined : this.#live;
    const dump = this.#scene?.dump;
    return [
      live && this.#failure && {
        id: '', tone: 'danger', title: 'Disconnected.',
        text: `${this.#failure} ${dump ? `These numbers are from ${clock(dump.takenUnixMs)}. ` : ''}`
          + (view.paused ? 'Resume to try again.' : 'Trying again.'),
      },
      live?.restartedUnixMs && {
        id: `restart ${live.restartedUnixMs}`, tone: 'info', title: 'Restarted.',
        text: `The program started again at ${clock(live.restartedUnixMs)}, and its numbers count from then.`,
      },
      live?.exited && live.exited === view.thread && {
        id: '', tone: 'info', title: `Thread ${live.exited} has exited.`, text: 'All threads are shown.',
      },
      dump?.clock === 'sampled' && {
        id: 'sampled', tone: 'info', title: 'Times are estimates.',
        text: 'The sampled clock counts calls exactly, but looks at each thread about 1,000 times a second.',
      },
    ].flatMap((notice) => notice || []);
  }

  /** @param {Scene} scene @param {View} view @returns {Content<any>} */
  #content(scene, view) {
    if (view.tab === 'metrics') return metricsTab(scene, view);
    if (view.tab === 'threads') return threadsTab(scene, view);
    return view.tab === 'slowest' ? slowestTab(scene, view, this.#keptRun) : phasesTab(scene, view, this.#hottest);
  }

  /** @param {View} view @param {Viewport} viewport @returns {Frame} */
  frame(view, viewport) {
    const live = this.#file ? undefined : this.#live;
    const baseline = this.#baseline?.scene.shown;
    const scene = this.#scene && { ...this.#scene, baseline };
    const threads = live?.threads ?? scene?.dump.threads ?? [];
    /** @type {Frame} */
    const frame = {
      status: !live ? 'file' : this.#failure ? 'disconnected' : scene ? 'live' : 'connecting',
      notices: this.#notices(view), file: this.#file?.name, summary: [], footnotes: [],
      baseline: baseline && `${this.#baseline?.name}, which covers ${span(baseline.elapsed)}`,
      problems: scene?.dump.problems.filter((problem) => !isFolding(problem)) ?? [],
      threads: threads.map(({ id, name }) => ({ id, name })),
      stalled: (scene?.dump.threads ?? []).filter(isStalled).length,
    };
    if (!scene) return frame;
    live?.begin();
    reserveColours(scene.dump.root);
    const { outline, empty, details, icicle } = this.#content(scene, view);
    this.#layout.update(outline, view, viewport.hold);
    const table = this.#layout.table(viewport, view.select);
    return {
      ...frame, table, details, icicle,
      empty: table ? undefined : empty,
      stale: !this.#failure && !!live?.isStale(view),
      process: { name: scene.dump.name, pid: scene.dump.pid },
      summary: summary(scene, view),
      footnotes: footnotes(scene, view),
      chart: view.tab === 'phases' ? timeline(scene, view) : undefined,
    };
  }
}
