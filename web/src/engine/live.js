// Follows a running program: fetches what a view needs, one request after another.
import { difference } from '../model/difference.js';
import { extendPast } from '../model/timeline.js';
import { isWindowed } from '../model/view.js';
import { CallsOfPhase } from './calls_of_phase.js';
import { countsTwoWays, isSameProcess, Moment } from './moment.js';
import { Traces } from './traces.js';
import { longMs, shortMs, Trends } from './trends.js';
import { msOf, Windows } from './windows.js';

/** The part of a view that decides what is fetched. @param {View} view @returns {View} */
function effective(view) {
  if (!isWindowed(view)) return { ...view, window: 'start', thread: '' };
  // Only phases are kept by thread.
  return view.window === 'range' || view.tab !== 'phases' ? { ...view, thread: '' } : view;
}

/** @param {View} view */
function needsOf(view) {
  const { window, thread, mark, from, to, tab, paused } = effective(view);
  return JSON.stringify([window, thread, mark, from, to, tab, paused]);
}

export class Live {
  /** @type {Scene | undefined} */
  scene;
  /** @type {Thread[]} All of them, also while one is on show. */
  threads = [];
  /** When the program last started again while the page was open, and when it last answered, by the viewer's clock. */
  restartedUnixMs = 0;
  receivedUnixMs = 0;
  /** The chosen thread, once it has exited. */
  exited = '';
  /** @type {Moment | undefined} All that is shown while paused. */
  pause;
  /** @type {Moment | undefined} */
  #mark;
  traces = new Traces();
  calls = new CallsOfPhase();
  #windows;
  #trends = [new Trends(shortMs), new Trends(longMs)];
  #historyOff = false;
  /** What the last refresh tried to get, and what the scene is for. */
  #tried = '';
  #needs = '';
  #fetched = { thread: '', sinceStart: false, history: false };

  /** @param {import('./server.js').Server} server */
  constructor(server) {
    this.server = server;
    this.#windows = new Windows(server);
  }

  /** Starts a frame. */
  begin() {
    for (const held of [...this.#trends, this.calls]) held.begin();
  }

  /** @param {View} view */
  isFor(view) {
    return needsOf(view) === this.#needs;
  }

  /** Whether the last frame lacked something that a refresh would bring. @param {View} view @param {boolean} failing */
  isStale(view, failing) {
    return needsOf(view) !== this.#tried || this.traces.lacking
      || (!failing && [...this.#trends, this.calls].some(({ lacking }) => lacking));
  }

  /** @param {string} chosen */
  #threadsFrom(chosen) {
    return ['', ...new Set([chosen, ...this.threads.map(({ id }) => String(id))].filter((id) => id !== this.exited))];
  }

  /** Sets the mark and gives its time. @param {View} view */
  async mark({ thread }) {
    const dump = await this.server.dump('', true);
    const mark = new Moment(dump, '', true);
    this.threads = dump.threads;
    await mark.complete(this.server, this.#threadsFrom(thread), [true]);
    this.#mark = mark;
    return dump.startedUnixMs + msOf(dump);
  }

  /** The server, if its history is still that of the program on show. */
  async #history() {
    const now = await this.server.outline().catch(() => undefined);
    return now && this.scene && isSameProcess(now, this.scene.dump) ? this.server : undefined;
  }

  /** The course of these values, as far as it is held or can be had. @param {string[]} ids */
  async courses(ids) {
    const trends = new Trends(longMs, ids);
    const past = this.scene?.past;
    const server = ids.length && this.#fetched.history ? await this.#history() : undefined;
    await trends.update(server, past?.last_ms ?? 0).catch(() => {});
    return Object.fromEntries([...this.#trends, trends].flatMap(({ held }) => [...held].filter(([, all]) => all[1])));
  }

  /**
   * @param {View} view
   * @param {boolean} advance Whether to move on to the present. If not, only what the view lacks is fetched.
   */
  async refresh(view, advance) {
    const needs = this.#tried = needsOf(view);
    const { thread, sinceStart } = this.#fetched;
    if (this.traces.lacking && this.scene) await this.traces.fetch(this.server, this.scene.dump);
    if (!view.paused) this.pause = undefined;
    else if (this.scene && !this.pause) {
      const pause = new Moment(this.scene.dump, thread, sinceStart);
      await pause.complete(this.server, this.#threadsFrom(thread), [false, true]);
      this.pause = pause;
    }
    advance &&= !this.pause;
    if (advance || needs !== this.#needs || !this.scene) await this.#load(effective(view), advance);
    this.#needs = needs;
    if (view.paused && !this.pause) await this.refresh(view, false);
    const server = !this.#fetched.history ? undefined
      : this.pause && this.#trends.some((trends) => trends.lacking) ? await this.#history() : this.server;
    for (const trends of this.#trends) await trends.update(server, this.scene?.past?.last_ms ?? 0);
    if (this.scene) await this.calls.update(this.server, this.scene, async () => !this.pause || this.#history());
  }

  /**
   * The latest dump, and the thread that it is of: all threads, if the chosen one cannot be had.
   * @param {string} thread
   * @param {boolean} sinceStart
   * @param {boolean} advance
   * @returns {Promise<[Dump, string]>}
   */
  async #latest(thread, sinceStart, advance) {
    if (this.pause) {
      const [own, all] = [thread, ''].map((of) => this.pause?.dump(of, sinceStart));
      return own ? [own, thread] : all ? [all, ''] : [this.pause.first, this.pause.thread];
    }
    if (this.scene && !advance && this.#isAlike(this.scene.dump, thread, sinceStart)) return [this.scene.dump, thread];
    const own = thread ? await this.server.dumpUnlessExited(thread, sinceStart) : undefined;
    if (thread && !own) this.exited = thread;
    const all = await (own ? this.server.outline() : this.server.dump('', sinceStart));
    [this.threads, this.receivedUnixMs] = [all.threads, Date.now()];
    return own ? [own, thread] : [all, ''];
  }

  /** Whether it counts as the held one. @param {Dump} dump @param {string} thread @param {boolean} sinceStart */
  #isAlike(dump, thread, sinceStart) {
    return thread === this.#fetched.thread && (sinceStart === this.#fetched.sinceStart || !countsTwoWays(dump));
  }

  /** @param {View} view @param {boolean} advance */
  async #load(view, advance) {
    const sinceStart = view.window !== 'start';
    const wanted = view.thread === this.exited ? '' : view.thread;
    const [dump, thread] = await this.#latest(wanted, sinceStart, advance);
    let old = this.scene;
    if (old && !isSameProcess(dump, old.dump)) {
      // A source that has never answered has no start.
      this.restartedUnixMs = old.dump.startedUnixMs && dump.startedUnixMs;
      [old, this.#historyOff] = [undefined, false];
      [this.#windows, this.calls] = [new Windows(this.server), new CallsOfPhase()];
    }
    let past = old?.past;
    if (!this.#historyOff && !this.pause && (advance || !past)) {
      const reply = await this.server.timeline(past?.last_ms ?? 0);
      past = reply && extendPast(reply, past);
      this.#historyOff = !reply;
    }
    const history = !thread && past?.scope === 'all';
    const window = this.pause && !this.pause.dump(thread, sinceStart) ? 'start' : view.window;
    const ends = await this.#windows.ends({ ...view, thread, window }, dump, history ? past : undefined, this.#mark);

    const continues = old && this.#isAlike(dump, thread, sinceStart) && (sinceStart || dump.resets === old.dump.resets);
    if (history !== this.#fetched.history || !(continues || (history && old))) {
      this.#trends = [new Trends(shortMs), new Trends(longMs)];
    }
    const same = old && old.later === ends.later && old.earlier === ends.earlier;
    this.#fetched = { thread, sinceStart, history };
    const of = thread ? `only thread ${dump.threads[0]?.name} (${thread})` : 'all threads';
    if (this.pause && thread !== wanted) ends.notice = ['Not kept at the pause.', `This is ${of}. Resume to choose.`];
    this.scene = {
      ...ends, dump, past, thread, live: true, subject: needsOf({ ...view, paused: false }),
      holds: `${ends.caption}, ${of}`,
      shown: old && same ? old.shown : difference(ends.later, ends.earlier),
      previous: !old || !continues ? undefined : dump.elapsed <= old.dump.elapsed ? old.previous
        : { elapsed: old.dump.elapsed, metrics: old.dump.metrics },
      samples: (tracked, long) => this.#trends[Number(long)].samples(tracked, history ? undefined : msOf(dump)),
      durations: past?.scope === 'all' ? (ids) => this.calls.durationsOf(ids) : undefined,
      recent: (name, seconds) => this.calls.recentOf(name, seconds),
    };
  }
}
