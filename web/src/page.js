// Owns the view: asks the engine for a frame whenever the view or the data changes, and draws it.
import { Address } from './address.js';
import { foldsOutside, foldsWhere, parseView, viewToHash } from './model/view.js';
import { renderControls, renderStatus } from './views/controls.js';
import { renderDetails } from './views/details.js';
import { byId } from './views/dom.js';
import { Grid } from './views/grid.js';
import { Icicle } from './views/icicle.js';
import { Timeline } from './views/timeline.js';
import { LanesView } from './views/trace/lanes.js';

const periodMs = 1000;
/** Past this many, the folds that no row of the table has are forgotten, to keep the URL short. */
const maxFolds = 100;

export class Page {
  view = parseView(location.hash);
  /** @type {Frame | undefined} */
  frame;
  /** @type {Notice[]} */
  errors = [];
  dismissed = new Set();
  /** @type {Saved['tabs']} What each tab had when it was left. */
  tabs = {};
  marking = 0;
  #export;
  #address;
  #grid = new Grid(this);
  #timeline = new Timeline(this);
  #icicle = new Icicle(this);
  lanes = new LanesView(this);
  /** @type {Promise<void> | undefined} */
  #drawing;
  #dirty = false;
  #scrollWanted = true;
  #revealWanted = false;
  /** @type {Promise<unknown>[]} The last in line for the network, and for the keyboard. */
  #queues = [Promise.resolve(), Promise.resolve()];
  #catchingUp = false;
  #windowChoices = 0;

  /** @param {Call} call @param {import('./views/export.js').Export} [files] Absent in a saved page. */
  constructor(call, files, baseline = 0) {
    this.call = call;
    this.#export = files;
    this.saved = !files;
    this.view.baseline = baseline;
    this.#address = new Address(this.view, (view) => this.#show(view));
    setInterval(() => this.frame && renderStatus(this.frame), periodMs / 2);
  }

  /** @template T @param {number} queue @param {() => T} task */
  #enqueue(queue, task) {
    const result = this.#queues[queue].then(task);
    this.#queues[queue] = result.catch(() => {});
    return result;
  }

  /** What fills the tab. */
  get content() {
    return byId(this.frame?.table ? 'grid' : this.frame?.lanes ? 'lanes' : 'empty');
  }

  /** Waits for its turn on the network. @param {'reloadTrace' | 'exportTrace'} method @returns {Promise<any>} */
  request(method) {
    return this.#enqueue(0, () => this.call(method, this.view));
  }

  /** Runs a key's action once those before it are drawn. @param {() => unknown} action */
  inTurn(action) {
    this.#enqueue(1, () => Promise.resolve(this.#drawing).then(action));
  }

  /** Refreshes each second while the tab is in sight, and on its return. A slow reply delays the next request. */
  async poll() {
    for (;;) {
      while (document.hidden) await new Promise((resolve) => { document.onvisibilitychange = resolve; });
      const start = performance.now();
      if (!this.view.paused || !this.frame?.process) await this.#refresh(true);
      const connected = this.frame?.status === 'live' || this.frame?.status === 'paused';
      await this.#enqueue(0, () => document.hidden || !connected || this.#export?.read()).catch(() => {});
      const spent = performance.now() - start;
      await new Promise((resolve) => {
        setTimeout(resolve, Math.max(periodMs - spent, Math.min(spent, 250)));
        document.onvisibilitychange = resolve;
      });
    }
  }

  /** @param {boolean} advance */
  async #refresh(advance) {
    await this.#enqueue(0, () => document.hidden || this.call('refresh', this.view, advance)).catch(() => {});
    if (!advance) this.#catchingUp = false;
    await this.draw();
  }

  draw() {
    this.#dirty = true;
    return this.#drawing ??= (async () => {
      try {
        while (this.#dirty) {
          this.#dirty = false;
          const frame = await this.call('frame', this.view, this.#grid.viewport);
          if (frame.lanes) await this.lanes.load(frame.lanes);
          this.#render(frame);
        }
      } catch (error) {
        this.#fail('The page cannot show this.', error);
        this.#render({ status: 'disconnected', notices: [], problems: [], threads: [], footnotes: [] });
      }
      this.#drawing = undefined;
    })();
  }

  /** @param {Frame} frame */
  #render(frame) {
    const focused = document.activeElement;
    const [content, hadDetails] = [this.content, this.frame?.details];
    this.frame = frame;
    renderControls(frame, this);
    this.#timeline.render(frame.chart);
    this.#icicle.render(frame.icicle);
    renderDetails(frame.details, this);
    this.#grid.render(frame.table);
    this.lanes.render(frame.lanes);
    // A button of the details that has led to another tab is another button there.
    const lost = this.content === content ? '[hidden]' : '[hidden], #details';
    if (!focused?.isConnected || focused.closest(lost)) this.content.focus({ preventScroll: true });
    // On a phone the details rise from below, and the table moves up out of their way.
    const opened = frame.details && (!hadDetails || this.content !== content) && focused?.id !== 'search';
    if (opened && getComputedStyle(byId('details')).position === 'fixed') this.content.scrollIntoView();
    if (!this.#dirty) this.#settle(frame);
    if (frame.stale && !this.#catchingUp && !document.hidden) {
      this.#catchingUp = true;
      this.#refresh(false);
    }
  }

  /** Puts in the view what only its frame can tell. @param {Frame} frame */
  #settle({ table, lanes, hot = this.view.hot }) {
    if (lanes?.found) {
      this.#address.amend(this.view = { ...this.view, ...lanes.found });
      this.#dirty = true;
    }
    if (!table) return;
    const toOpen = this.#revealWanted ? table.closedAbove : [];
    const folds = foldsWhere(this.view, (id) => this.view.folds.size <= maxFolds || table.folds.includes(id));
    const changed = toOpen.length || hot !== this.view.hot || folds.size < this.view.folds.size;
    for (const id of toOpen) folds.set(id, true);
    if (changed) this.#address.amend(this.view = { ...this.view, hot, folds });
    this.#revealWanted = false;
    if (toOpen.length) this.#dirty = true;
    else if (this.#scrollWanted) {
      this.#scrollWanted = false;
      this.#grid.showSelected();
    }
  }

  /** @param {View} view */
  #show(view) {
    /** @param {(keyof View)[]} names */
    const changed = (...names) => names.some((name) => view[name] !== this.view[name]);
    if (changed('tab')) {
      const { tab, select, search, sort, all, width, without, zoom, around } = this.view;
      this.tabs[tab] = { select, search, sort, all, width, without, zoom, around };
    }
    if (changed('tab', 'mode', 'functions', 'focus', 'search', 'sort')) this.#grid.element.scrollTop = 0;
    // A window's first order may be chance, if it has only just begun.
    if (changed('window', 'mark', 'from', 'to', 'thread')) this.#grid.release();
    if (changed('select')) byId('details').scrollTop = 0;
    this.#scrollWanted ||= changed('tab', 'mode', 'focus', 'select');
    this.view = view;
    this.draw();
  }

  /** @param {Partial<View>} [change] @param {string} [gesture] Changes in a row by one are one step for Back. */
  change(change = {}, gesture = '') {
    const old = this.view;
    const view = { ...old, ...change };
    const keys = this.frame?.details?.keys;
    if (change.window) this.#windowChoices++;
    const unzoomed = { select: '', zoom: '', around: '' };
    if (change.from || view.source !== old.source || view.file !== old.file) delete this.tabs.trace;
    if (view.source !== old.source) {
      Object.assign(view, view.tab !== 'phases' && unzoomed, { window: 'start', mark: 0, thread: '', hot: '' });
    } else if (view.tab !== old.tab) {
      const fresh = { search: '', sort: '', all: '', width: 0, without: '' };
      Object.assign(view, unzoomed, fresh, this.tabs[view.tab], change);
      this.#revealWanted = !!change.select;
    } else if (view.tab === 'slowest' && view.select !== old.select) {
      view.zoom = '';
    } else if (view.mode !== old.mode || view.focus !== old.focus) {
      view.select = view.mode === 'top-down' && old.mode === view.mode ? view.select
        : (view.mode === 'top-down' ? keys?.path : keys?.name) ?? '';
      this.#revealWanted = view.mode !== old.mode;
      if (keys && view.mode !== 'top-down') view.functions = !!keys.isFunction;
    } else if (view.search !== old.search) {
      view.folds = foldsOutside(view, 'search');
      view.all = view.all === 'closed' ? '' : view.all;
    }
    // Nothing that was closed for another window hides this one's hottest path.
    if (/** @type {const} */ (['window', 'from', 'to', 'mark', 'baseline']).some((name) => view[name] !== old[name])) {
      view.folds = foldsWhere(view, (id, open) => open || !id.startsWith('top-down'));
      if (view.tab === 'phases' && view.all === 'closed') view.all = '';
    }
    this.#address.step(view, gesture);
    this.#show(view);
  }

  /** The engine has no part in it, so it needs no frame. @param {string} zoom */
  zoom(zoom) {
    this.#address.step(this.view = { ...this.view, zoom }, 'zooming');
  }

  /** Selects a row, opening those above it. @param {string} select @param {Partial<View>} [change] */
  reveal(select, change) {
    this.change({ ...change, select });
    this.#scrollWanted = this.#revealWanted = true;
  }

  /** @param {'next' | 'previous'} way */
  stepToMatch(way) {
    this.inTurn(() => {
      const key = (this.frame?.table ?? this.frame?.lanes)?.matches?.[way];
      if (key) this.reveal(key);
    });
  }

  /** @param {number} index */
  async selectRow(index) {
    this.#scrollWanted = true;
    this.change({ select: await this.call('keyAt', index) });
  }

  /** Takes the selected row's action. */
  enter() {
    this.change(this.frame?.details?.action?.change);
  }

  /** @param {string} all */
  foldAll(all) {
    this.change({ all, folds: foldsOutside(this.view, this.frame?.table?.scope) });
  }

  async mark() {
    if (this.frame?.status === 'file') return;
    const asked = ++this.#windowChoices;
    this.marking++;
    this.draw();
    await this.attempt('Cannot set a mark.', async () => {
      const mark = await this.#enqueue(0, () => this.call('mark', this.view)).finally(() => this.marking--);
      // A window that was chosen while the mark was being fetched stands.
      this.change(asked === this.#windowChoices ? { window: 'mark', paused: false, mark } : { mark });
    });
  }

  /** Presses or releases the Profile button. Pressing it opens a window that starts when profiling did. */
  async toggleProfile() {
    const held = this.call('profile', this.frame?.profile !== 'on');
    this.draw();
    await ((await held) ? this.mark() : this.draw());
  }

  /** The page as one file. */
  async html() {
    const { view } = this;
    return await this.#enqueue(0, async () => {
      const saved = await this.call('save', view, this.tabs);
      await this.#export?.read();
      return saved && { name: saved.name, text: this.#export?.html({ ...saved, hash: viewToHash(view) }) ?? '' };
    });
  }

  /** @param {string} id */
  dismiss(id) {
    this.dismissed.add(id);
    this.draw();
  }

  /** @param {string} title @param {any} error */
  #fail(title, error) {
    this.errors = [{ id: 'error', tone: 'danger', title, text: error.message }];
    this.dismissed.delete('error');
  }

  /** Shows a failure as a banner. @param {string} title @param {() => Promise<void>} action */
  async attempt(title, action) {
    this.errors = [];
    await action().catch((error) => this.#fail(title, error));
    this.draw();
  }
}
