// Owns the view: asks the engine for a frame whenever the view or the data changes, and draws it.
import { lineage } from './model/phase.js';
import { foldsOutside, parseView, viewToHash } from './model/view.js';
import { renderControls } from './views/controls.js';
import { renderDetails } from './views/details.js';
import { Grid } from './views/grid.js';
import { Icicle } from './views/icicle.js';
import { Timeline } from './views/timeline.js';

const periodMs = 1000;

export class Page {
  view = parseView(location.hash);
  /** @type {Frame | undefined} */
  frame;
  /** @type {Notice[]} */
  errors = [];
  dismissed = new Set();
  #call;
  #export;
  #grid = new Grid(this);
  #timeline = new Timeline(this);
  #icicle = new Icicle(this);
  /** @type {Map<string, Partial<View>>} What each tab had when it was left. */
  #tabs = new Map();
  /** @type {Promise<void> | undefined} */
  #drawing;
  #dirty = false;
  #scrollWanted = true;
  /** @type {Promise<unknown>[]} The last in line for the network, and for the keyboard. */
  #queues = [Promise.resolve(), Promise.resolve()];
  #catchingUp = false;
  #urlTimer = 0;
  #windowChoices = 0;

  /** @param {Call} call @param {import('./views/export.js').Export} [files] Absent in a saved page. */
  constructor(call, files) {
    this.#call = call;
    this.#export = files;
    this.saved = !files;
    onpopstate = () => {
      clearTimeout(this.#urlTimer);
      this.view = parseView(location.hash);
      this.#grid.element.scrollTop = 0;
      this.#scrollWanted = true;
      this.draw();
    };
  }

  /** @template T @param {number} queue @param {() => T} task */
  #enqueue(queue, task) {
    const result = this.#queues[queue].then(task);
    this.#queues[queue] = result.catch(() => {});
    return result;
  }

  /** Runs a key's action once those before it are drawn. @param {() => unknown} action */
  inTurn(action) {
    this.#enqueue(1, () => Promise.resolve(this.#drawing).then(action));
  }

  /** Refreshes each second while the tab is in sight. A slow reply delays the next request. */
  async poll() {
    for (;;) {
      while (document.hidden) await new Promise((resolve) => { document.onvisibilitychange = resolve; });
      const start = performance.now();
      if (!this.view.paused || !this.frame?.process) await this.#refresh(true);
      await this.#enqueue(0, () => document.hidden || this.frame?.status !== 'live' || this.#export?.read(12))
        .catch(() => {});
      const spent = performance.now() - start;
      await new Promise((resolve) => { setTimeout(resolve, Math.max(periodMs - spent, Math.min(spent, 250))); });
    }
  }

  /** @param {boolean} advance */
  async #refresh(advance) {
    await this.#enqueue(0, () => document.hidden || this.#call('refresh', this.view, advance)).catch(() => {});
    if (!advance) this.#catchingUp = false;
    await this.draw();
  }

  draw() {
    this.#dirty = true;
    return this.#drawing ??= (async () => {
      try {
        while (this.#dirty) {
          this.#dirty = false;
          this.#render(await this.#call('frame', this.view, this.#grid.viewport));
        }
      } catch (error) {
        this.#fail('The page cannot show this.', error);
        this.#render({ status: 'disconnected', notices: [], problems: [], threads: [], summary: [], footnotes: [] });
      }
      this.#drawing = undefined;
    })();
  }

  /** @param {Frame} frame */
  #render(frame) {
    this.frame = frame;
    renderControls(frame, this);
    this.#timeline.render(frame.chart);
    this.#icicle.render(frame.icicle);
    renderDetails(frame.details, this);
    this.#grid.render(frame.table);
    if (this.#scrollWanted && frame.table && !this.#dirty) {
      this.#scrollWanted = false;
      this.#grid.showSelected();
    }
    if (frame.stale && !this.#catchingUp && !document.hidden) {
      this.#catchingUp = true;
      this.#refresh(false);
    }
  }

  /** @param {Partial<View>} change */
  change(change) {
    const old = this.view;
    const view = this.view = { ...old, ...change };
    const keys = this.frame?.details?.keys;
    if (change.window) this.#windowChoices++;
    if (view.tab !== old.tab) {
      const { select, search, sort, all } = old;
      this.#tabs.set(old.tab, { select, search, sort, all });
      Object.assign(view, { select: '', search: '', sort: '', all: '' }, this.#tabs.get(view.tab));
    } else if (view.mode !== old.mode) {
      view.select = (view.mode === 'top-down' ? keys?.path : keys?.name) ?? '';
      view.folds = this.#grid.folded(lineage(view.select).slice(0, -1), true, view.mode);
    } else if (view.search !== old.search) {
      view.folds = foldsOutside(view, 'search');
      view.all = view.all === 'closed' ? '' : view.all;
    }
    /** @param {(keyof View)[]} names */
    const changed = (...names) => names.some((name) => view[name] !== old[name]);
    if (changed('tab', 'mode', 'focus', 'search', 'sort')) this.#grid.element.scrollTop = 0;
    this.#scrollWanted ||= changed('tab', 'mode', 'focus', 'select');
    // Browsers limit how often the URL may change, and a held key would pass that.
    clearTimeout(this.#urlTimer);
    if (changed('tab', 'mode', 'focus', 'window')) {
      history.replaceState(null, '', viewToHash(old));
      history.pushState(null, '', viewToHash(view));
    } else this.#urlTimer = setTimeout(() => history.replaceState(null, '', viewToHash(view)), 150);
    this.draw();
  }

  /** Selects a phase, opening those above it. @param {string} select */
  reveal(select) {
    this.#scrollWanted = true;
    this.change({ select, folds: this.#grid.folded(lineage(select).slice(0, -1), true) });
  }

  /** @param {number} index */
  async selectRow(index) {
    this.#scrollWanted = true;
    this.change({ select: await this.#call('keyAt', index) });
  }

  /** Takes the selected row's action. */
  enter() {
    this.change(this.frame?.details?.action?.change ?? {});
  }

  /** @param {string} all */
  foldAll(all) {
    this.change({ all, folds: foldsOutside(this.view, this.frame?.table?.scope) });
  }

  mark() {
    if (this.frame?.file) return;
    const asked = ++this.#windowChoices;
    this.attempt('Cannot set a mark.', async () => {
      const mark = await this.#enqueue(0, () => this.#call('mark', this.view));
      // A window that was chosen while the mark was being fetched stands.
      this.change(asked === this.#windowChoices ? { window: 'mark', paused: false, mark } : { mark });
    });
  }

  /** Calls the engine, and draws what came of it. @type {Call} */
  ask = (method, ...args) => this.#call(method, ...args).finally(() => this.draw());

  /** @param {Saved} saved */
  async html(saved) {
    await this.#enqueue(0, () => this.#export?.read(Infinity));
    return this.#export?.html({ ...saved, hash: viewToHash(this.view) }) ?? '';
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
