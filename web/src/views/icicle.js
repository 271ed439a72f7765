// Draws the icicle graph. The tree below it gives the same to the keyboard.
import { byId, fill, h, share, watchWidth } from './dom.js';
import { nameNode } from './names.js';
import { renderPane } from './pane.js';

const height = 21;
const minLabelWidth = 28;

export class Icicle {
  /** The room it takes. For one process it only grows, and not while that would move rows under the pointer. */
  #levels = 0;
  #clicked = '';
  #pid = 0;
  #width = watchWidth('icicle', () => this.#page.draw());
  #page;

  /** @param {Page} page */
  constructor(page) {
    this.#page = page;
    // The first click opens the details, which moves the blocks, so the second may land anywhere.
    addEventListener('click', ({ detail }) => { if (detail < 2) this.#clicked = ''; }, { capture: true });
    addEventListener('dblclick', () => this.#clicked && page.change({ focus: this.#clicked }));
  }

  /** @param {Block[] | undefined} blocks */
  render(blocks) {
    const levels = (blocks?.at(-1)?.depth ?? -1) + 1;
    const pid = this.#page.frame?.process?.pid ?? 0;
    if (pid !== this.#pid) [this.#pid, this.#levels] = [pid, 0];
    if (levels > this.#levels && !(this.#levels && byId('grid').matches(':hover'))) this.#levels = levels;
    byId('icicle').style.setProperty('--levels-height', `${this.#levels * height}px`);
    byId('blocks').hidden = !blocks?.length;
    renderPane('icicle', byId('icicle'), this.#page);
    fill('icicle', !!blocks?.length && h('', { style: { height: `${levels * height}px` } },
      blocks.map((block) => this.#block(block))));
  }

  /** @param {Block} block */
  #block(block) {
    const { focus, select, name, text, tip, colour, left, width, depth, selected, dim, inside } = block;
    const named = width * this.#width() >= minLabelWidth;
    return h(named ? '.block.tint.named' : '.block.tint', {
      class: `${colour} ${selected ? 'selected' : dim ? 'dim' : ''}${inside ? ' inside' : ''}`,
      style: { left: share(left), width: share(width), top: `${depth * height}px` },
      title: `${name}\n${tip}`,
      onclick: (/** @type {MouseEvent} */ { detail }) => {
        if (detail > 1) return;
        this.#clicked = focus;
        this.#page.reveal(select, { functions: false });
      },
    }, named ? [nameNode(block, width * this.#width() - 64), h('span.amount', {}, text)] : []);
  }
}
