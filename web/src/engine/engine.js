// Holds the data and turns a view into a frame. It runs in a worker, so the page only ever sees what it draws.
import { reserveColours } from '../model/colours.js';
import { readDumpFile } from '../model/dump_file.js';
import { withTrace, writeDump } from '../model/dump_writer.js';
import { DumpError } from '../model/dump.js';
import { Layout } from '../model/layout.js';
import { memoryTab } from '../model/memory_tab.js';
import { metricsTab } from '../model/metrics_tab.js';
import { learnNames } from '../model/names.js';
import { phasesTab } from '../model/phases_tab.js';
import { processesOf, processesTab } from '../model/processes_tab.js';
import { canProfile } from '../model/profiling.js';
import { slowestTab } from '../model/slowest_tab.js';
import { footnotes, isFolding, isWithheld, summary } from '../model/summary.js';
import { isStalled, threadsTab } from '../model/threads_tab.js';
import { timeline } from '../model/timeline.js';
import { trendId } from '../model/trend_id.js';
import { waitsTab } from '../model/waits_tab.js';
import { Live } from './live.js';
import {
  baselineNotice, fileNotices, isComparable, isCutOff, liveNotices, profileNotices, sceneNotices,
  sourceNotices, sourcesOnShow,
} from './notices.js';
import { ProfileHold } from './profile_hold.js';
import { fileName, fileScene, restoreScene, saveScene } from './saved.js';
import { Refusal, Server } from './server.js';
import { traceOf } from './traces.js';

/** Files and baselines that are kept for the Back button. */
const maxKept = 4;

/** @type {Record<string, string>} What a fleet lacks, by tab. */
const fleetLacks = { metrics: 'metrics', threads: 'threads', slowest: 'slow runs', trace: 'a trace' };

/** @param {View} view */
const notInFleet = ({ tab }) => tab in fleetLacks && {
  title: `A fleet does not carry ${fleetLacks[tab]}`,
  text: 'Only the sums of its phases are read from Prometheus. For the rest, open the page of one of its programs.',
};

/** @param {unknown} error Of a request. */
function causeOf(error) {
  return error instanceof Refusal ? error.message
    : error instanceof DumpError || error instanceof SyntaxError ? 'The reply was not a dump that this page reads.'
      : 'The program does not answer: it may have exited.';
}

export class Engine {
  /** @type {Live | undefined} */
  #live;
  /** @type {ProfileHold | undefined} */
  #hold;
  #base = '';
  /** @type {SourceState[]} */
  #states = [];
  /** @type {Traced | undefined} That of the last frame. */
  #traced;
  /** @type {Map<number, Kept>} By View.file and View.baseline. A saved page's own data is at zero. */
  #kept = new Map();
  #lastId = Date.now();
  #failure = '';
  #layout = new Layout();
  #keptRun = {};
  /** @type {(Dump | undefined)[]} Those whose names are learnt. */
  #learnt = [];

  /** @param {string} base */
  connect(base) {
    this.#base = base;
  }

  /** @param {View} view */
  #sources(view) {
    if (this.#base && view.source !== this.#live?.server.source) {
      [this.#live, this.#failure, this.#keptRun] = [new Live(new Server(this.#base, view.source)), '', {}];
    }
    const file = this.#kept.get(view.file) ?? this.#kept.get(0);
    const baseline = view.baseline ? this.#kept.get(view.baseline) : undefined;
    const live = file ? undefined : this.#live;
    const scene = file ? { ...file.scene, recent: () => file.traced } : live?.scene;
    const other = baseline?.scene.shown;
    const before = scene && other && isComparable(scene.shown, other) ? other : undefined;
    return { file, baseline, live, scene: scene && { ...scene, baseline: before } };
  }

  /** @param {View} view @param {boolean} advance */
  async refresh(view, advance) {
    const { live } = this.#sources(view);
    let failure = '';
    try {
      await live?.refresh(view, advance);
    } catch (error) {
      failure = causeOf(error);
    }
    this.#states = live?.scene?.dump.sources ?? this.#states;
    if (live === this.#live || !live) this.#failure = failure;
  }

  /** The calls that a frame's lanes refer to. */
  trace() {
    return this.#traced?.tab && { id: this.#traced.tab.id, ...this.#traced.tab.trace };
  }

  /** @param {View} view */
  async reloadTrace(view) {
    const { live, scene } = this.#sources(view);
    if (scene) await live?.traces.fetch(live.server, scene.dump);
  }

  /** Has the next frame fetch the selected phase's recent calls again. */
  forgetRecent() {
    if (this.#live) this.#live.calls.recent = undefined;
  }

  /** The trace in Chrome's format. @param {View} view */
  async exportTrace(view) {
    const { live, scene } = this.#sources(view);
    return live && scene && { name: fileName(fileScene(scene.dump)), text: await live.server.get('stats.trace') };
  }

  /** Sets the mark and gives its time. @param {View} view */
  async mark(view) {
    return (await this.#live?.mark(view)) ?? 0;
  }

  /** Switches profiling on, or lets go of it. Says whether it is then held. @param {boolean} on */
  async profile(on) {
    this.#hold?.release();
    const hold = this.#hold = on && this.#live ? new ProfileHold(this.#live.server) : undefined;
    await hold?.start();
    return !!hold?.isHeld;
  }

  /** @param {View} view @param {Kept} kept */
  #keep(view, kept) {
    const unused = [...this.#kept.keys()].filter((id) => ![0, view.file, view.baseline].includes(id));
    if (unused.length >= maxKept) this.#kept.delete(unused[0]);
    this.#kept.set(++this.#lastId, kept);
    return this.#lastId;
  }

  /** Gives an id for View.file or View.baseline. @param {View} view @param {File} file */
  async open(view, file) {
    const dump = await readDumpFile(file);
    return this.#keep(view, { name: file.name, scene: fileScene(dump), traced: traceOf(dump) });
  }

  /** Keeps what is on show, and gives an id for View.baseline. @param {View} view */
  keep(view) {
    const { file, scene } = this.#sources(view);
    return scene ? this.#keep(view, { scene, name: file?.name ?? 'this program' }) : 0;
  }

  /** What is on show, as a dump. @param {View} view */
  dump(view) {
    const { scene } = this.#sources(view);
    if (!scene) return undefined;
    const later = { ...scene.later, text: withTrace(scene.later, this.#traced?.dump) };
    return { name: fileName(scene), text: writeDump({ ...scene, later }) };
  }

  /**
   * What is on show, for a saved page.
   * @param {View} view
   * @param {Saved['tabs']} tabs
   * @returns {Promise<Saved | undefined>}
   */
  async save(view, tabs) {
    const { scene, baseline, live } = this.#sources(view);
    if (!scene) return undefined;
    // A program that has exited leaves the trace that was last fetched.
    if (!this.#traced && !this.#failure) await this.reloadTrace(view);
    const traced = live?.traces.held?.dump;
    const ids = new Set();
    const noting = { ...scene, samples: (/** @type {Tracked} */ tracked) => (ids.add(trendId(tracked)), []) };
    for (const tab of ['phases', 'metrics', 'memory']) {
      const content = this.#content(noting, { ...view, ...(tab !== view.tab && tabs[tab]), search: '', tab });
      content.details();
      content.chartAll?.();
    }
    return {
      name: fileName(scene), tabs, durations: live?.calls.durations, scene: saveScene(scene, traced),
      trends: (await live?.courses(this.#failure ? [] : [...ids])) ?? {},
      baseline: baseline && { name: baseline.name, scene: saveScene({ ...baseline.scene, past: undefined }) },
    };
  }

  /** Gives the id for View.baseline. @param {Saved} saved */
  restore({ name, scene: saved, trends, durations, baseline }) {
    const scene = restoreScene(saved, trends, durations);
    this.#kept.set(0, { name, scene, traced: traceOf(scene.dump) });
    if (baseline) this.#kept.set(1, { name: baseline.name, scene: restoreScene(baseline.scene) });
    return baseline ? 1 : 0;
  }

  /** The key of a row of the last frame, or of the nearest one. @param {number} index */
  keyAt(index) {
    const { places } = this.#layout;
    return places[Math.max(0, Math.min(index, places.length - 1))]?.key ?? '';
  }

  /** Whether the server is a viewer, and shows only what it read at its start. @param {View} view */
  #isStill(view) {
    return this.#states.length > 0 && !sourcesOnShow(this.#states, view).some(({ live }) => live);
  }

  /** @param {View} view @returns {Frame['status']} */
  #status(view) {
    const { live, scene } = this.#sources(view);
    if (!live) return 'file';
    if (this.#failure || isCutOff(this.#states, view)) return 'disconnected';
    if (!scene) return 'connecting';
    if (this.#isStill(view)) return 'file';
    return !view.paused ? 'live' : live.pause ? 'paused' : 'pausing';
  }

  /** @param {View} view @returns {Notice[]} */
  #notices(view) {
    const { file, baseline, live, scene } = this.#sources(view);
    return [
      ...(live ? liveNotices(live, view, this.#failure, this.#isStill(view)) : []),
      ...(live && !this.#failure ? sourceNotices(this.#states, view, scene) : []),
      ...(this.#hold ? profileNotices(this.#hold, causeOf(this.#hold.failure), live && scene, view) : []),
      ...(scene ? sceneNotices(scene, view) : []),
      ...(file ? fileNotices(file, file === this.#kept.get(0), !!this.#live) : []),
      ...(baseline && scene ? [baselineNotice(baseline, scene)] : []),
    ];
  }

  /** @param {Scene} scene @param {View} view @returns {Content<any>} */
  #content(scene, view) {
    if (view.tab === 'metrics') return metricsTab(scene, view);
    if (view.tab === 'processes') return processesTab(scene, view);
    if (view.tab === 'waits') return waitsTab(scene, view);
    if (view.tab === 'memory') return memoryTab(scene, view);
    if (view.tab === 'threads') return threadsTab(scene, view);
    return view.tab === 'slowest' ? slowestTab(scene, view, this.#keptRun) : phasesTab(scene, view);
  }

  /** With the trace, if the tab shows any. @param {Scene} scene @param {View} view @returns {Content<any>} */
  #withTrace(scene, view) {
    const { file, live } = this.#sources(view);
    const content = view.tab === 'trace' ? undefined : this.#content(scene, view);
    const run = content?.run;
    const purpose = !content ? 'trace' : run?.start === undefined ? '' : run.key;
    const traced = live ? live.traces.for(scene.dump, purpose, (run?.start ?? 0) + (run?.duration ?? 0)) : file?.traced;
    const { tab, why = tab ? '' : 'Loading…' } = (this.#traced = purpose ? traced : undefined) ?? {};
    if (!content) {
      const empty = { title: traced ? 'No trace' : 'Trace', text: why };
      return tab?.content(scene, view, why) ?? { empty, details: () => undefined };
    }
    const details = purpose && content.details(undefined, traced);
    if (!run || !details) return content;
    details.sections.splice(1, 0, { title: 'Waterfall', waterfall: !!tab, empty: why });
    return { ...content, lanes: tab?.waterfall(run, details, view, why), details: () => details };
  }

  /** @param {View} view @param {Viewport} viewport @returns {Frame} */
  frame(view, viewport) {
    const { live, scene } = this.#sources(view);
    const threads = live?.threads ?? scene?.dump.threads ?? [];
    /** @type {Frame} */
    const frame = {
      status: this.#status(view), receivedUnixMs: live?.receivedUnixMs, notices: this.#notices(view), footnotes: [],
      problems: scene?.dump.problems.filter((problem) => !isFolding(problem) && !isWithheld(problem)) ?? [],
      threads: threads.map(({ id, name }) => ({ id, name })),
      stalled: threads.filter(isStalled).length,
      sources: live && this.#states,
      profile: this.#hold?.isHeld ? 'on' : scene && canProfile(scene) ? 'off' : undefined,
    };
    if (!scene) return { ...frame, stale: live?.isStale(view, true) };
    const { dump, baseline, holds } = scene;
    // A comparison has a column for each part of time.
    if (baseline) view = { ...view, time: 'wall' };
    live?.begin();
    if (dump !== this.#learnt[0] || baseline !== this.#learnt[1]) {
      this.#learnt = [dump, baseline];
      reserveColours(dump.root);
      learnNames(this.#learnt.flatMap((one) => one?.root ?? []));
    }
    const content = this.#withTrace(scene, view);
    const { outline, empty, details, hot, icicle, crumbs, changes, lanes, profiling, note } = content;
    if (outline) this.#layout.update(outline, view, viewport.hold, scene.subject);
    const table = outline && this.#layout.table(viewport, view.select, view.without);
    const { name, pid, host, label, failure, startedUnixMs } = dump;
    return {
      ...frame, table, icicle, crumbs, changes, lanes, profiling, note,
      holds: lanes ? `${holds}, and the trace` : holds,
      details: details(this.#layout.placeOf(view.select)?.node),
      hot: !live || live.isFor(view) ? hot : undefined,
      empty: table || lanes ? undefined : (dump.instances && notInFleet(view)) || empty,
      stale: live?.isStale(view, !!this.#failure),
      moreTabs: [processesOf(scene, view).count > 1 && 'Processes', dump.waitsProfiled && 'Waits',
        dump.heapProfiled && 'Memory'].flatMap((tab) => tab || []),
      process: { name, pid, host, label, failure, startedUnixMs },
      summary: summary(scene, view),
      footnotes: footnotes(scene, view),
      chart: view.tab === 'phases' ? timeline(scene, view) : undefined,
    };
  }
}
