// Follows a running program: fetches what a view needs, one request after another.
import { difference } from '../model/difference.js';
import { extendPast } from '../model/timeline.js';
import { isWindowed } from '../model/view.js';
import { Refusal } from './server.js';
import { Trends } from './trends.js';
import { msOf, Windows } from './windows.js';

/** The part of a view that decides what is fetched. @param {View} view @returns {View} */
function effective(view) {
  if (!isWindowed(view)) return { ...view, window: 'start', thread: '' };
  return view.window === 'range' ? { ...view, thread: '' } : view;
}

/** @param {View} view */
function needsOf(view) {
  const { window, thread, mark, from, to, tab } = effective(view);
  return JSON.stringify([window, thread, mark, from, to, tab]);
}

export class Live {
  /** @type {Scene | undefined} */
  scene;
  /** @type {Thread[]} All of them, also while one is on show. */
  threads = [];
  /** When the program last started again while the page was open. */
  restartedUnixMs = 0;
  /** The chosen thread, once it has exited. */
  exited = '';
  #server;
  #windows;
  #trends = [new Trends(60e3), new Trends(600e3)];
  #historyOff = false;
  #needs = '';
  #fetched = { thread: '', sinceStart: false, history: false };

  /** @param {import('./server.js').Server} server */
  constructor(server) {
    this.#server = server;
    this.#windows = new Windows(server);
  }

  /** Starts a frame. */
  begin() {
    for (const trends of this.#trends) trends.begin();
  }

  /** Whether the last frame lacked something that a refresh would bring. @param {View} view */
  isStale(view) {
    return needsOf(view) !== this.#needs || this.#trends.some((trends) => trends.lacking);
  }

  /** @param {View} view */
  async mark(view) {
    const thread = view.thread === this.exited ? '' : view.thread;
    return this.#windows.mark(await this.#server.dump(thread, true), thread);
  }

  /** Falls back on all threads if the chosen one has exited. @param {string} thread @param {boolean} sinceStart */
  async #dump(thread, sinceStart) {
    try {
      const dump = await this.#server.dump(thread, sinceStart);
      if (!thread || dump.threads.length) return dump;
    } catch (error) {
      if (!thread || !(error instanceof Refusal) || ![400, 404].includes(error.status)) throw error;
    }
    this.exited = thread;
    return this.#server.dump('', sinceStart);
  }

  /**
   * @param {View} wanted
   * @param {boolean} advance Whether to move on to the present. If not, only what the view lacks is fetched.
   */
  async refresh(wanted, advance) {
    const needs = needsOf(wanted);
    if (advance || needs !== this.#needs || !this.scene) await this.#load(effective(wanted), advance);
    this.#needs = needs;
    const server = this.#fetched.history ? this.#server : undefined;
    for (const trends of this.#trends) await trends.update(server, this.scene?.past?.last_ms ?? 0);
  }

  /** @param {View} view @param {boolean} advance */
  async #load(view, advance) {
    const alive = () => (view.thread === this.exited ? '' : view.thread);
    const sinceStart = view.window !== 'start';
    let old = this.scene;
    /** Whether the held dump counts the same things from the same moment. @param {Dump} dump */
    const alike = (dump) => alive() === this.#fetched.thread
      && (sinceStart === this.#fetched.sinceStart || !dump.resets);
    const dump = old && !advance && alike(old.dump) ? old.dump : await this.#dump(alive(), sinceStart);
    const thread = alive();

    if (old && (dump.pid !== old.dump.pid || dump.startedUnixMs !== old.dump.startedUnixMs)) {
      [old, this.#historyOff, this.restartedUnixMs] = [undefined, false, dump.startedUnixMs];
      this.#windows = new Windows(this.#server);
    }
    let past = old?.past;
    if (!this.#historyOff && (advance || !past)) {
      const reply = await this.#server.timeline(past?.last_ms ?? 0);
      past = reply && extendPast(reply, past);
      this.#historyOff = !reply;
    }
    const history = !thread && (past?.scope === 'all' || (past?.scope === 'phases' && view.tab !== 'metrics'));
    const ends = await this.#windows.ends({ ...view, thread }, dump, history ? past : undefined);

    const continues = old && alike(dump) && (sinceStart || dump.resets === old.dump.resets);
    if (history !== this.#fetched.history || !(continues || (history && old))) {
      this.#trends = [new Trends(60e3), new Trends(600e3)];
    }
    const same = old && old.later === ends.later && old.earlier === ends.earlier;
    this.#fetched = { thread, sinceStart, history };
    if (!thread || !this.threads.length) this.threads = dump.threads;
    this.scene = {
      ...ends, dump, past, live: true,
      shown: old && same ? old.shown : difference(ends.later, ends.earlier),
      previous: !old || !continues ? undefined : dump.elapsed > old.dump.elapsed ? old.dump : old.previous,
      samples: (tracked, long) => this.#trends[Number(long)].samples(tracked, history ? undefined : msOf(dump)),
    };
  }
}
