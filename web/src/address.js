// Keeps the view in the URL, with an entry in the browser's history for each step.
import { parseView, viewToHash } from './model/view.js';

/** Browsers limit how often the URL may change, and a held key would pass that. */
const settleMs = 150;

/** What the URL cannot hold. @param {View} view */
const stateOf = ({ file, baseline }) => ({ file, baseline });
/** @param {View} view */
const entryOf = (view) => /** @type {const} */ ([stateOf(view), '', viewToHash(view)]);

export class Address {
  #view;
  #gesture = '';
  /** Whether the last key is repeating, and whether it has made its step. */
  #keyHeld = false;
  #keyStepped = false;
  #timer = 0;

  /** @param {View} view @param {(view: View) => void} onback */
  constructor(view, onback) {
    this.#view = view;
    history.replaceState(stateOf(view), '');
    addEventListener('keydown', ({ repeat }) => {
      this.#keyHeld = repeat;
      this.#keyStepped &&= repeat;
    }, true);
    addEventListener('pointerdown', () => { this.#keyHeld = false; }, true);
    addEventListener('focusout', () => { this.#gesture = ''; });
    onpopstate = ({ state }) => {
      clearTimeout(this.#timer);
      [this.#timer, this.#gesture] = [0, ''];
      onback(this.#view = { ...parseView(location.hash), ...(state ?? stateOf(this.#view)) });
    };
  }

  #flush() {
    clearTimeout(this.#timer);
    if (this.#timer) history.replaceState(...entryOf(this.#view));
    this.#timer = 0;
  }

  /** Changes the current step. @param {View} view */
  amend(view) {
    this.#view = view;
    this.#timer ||= setTimeout(() => this.#flush(), settleMs);
  }

  /** Adds a step. A held key makes only one, as do changes in a row by one gesture. @param {View} view */
  step(view, gesture = '') {
    if (JSON.stringify(entryOf(view)) === JSON.stringify(entryOf(this.#view))) return;
    if ((this.#keyHeld && this.#keyStepped) || (gesture && gesture === this.#gesture)) return this.amend(view);
    this.#flush();
    [this.#view, this.#gesture, this.#keyStepped] = [view, gesture, true];
    history.pushState(...entryOf(view));
  }
}
