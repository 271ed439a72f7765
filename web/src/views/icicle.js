// Draws the icicle graph. The tree below it gives the same to the keyboard.
import { byId, fill, h, share, tint, watchWidth } from './dom.js';

const height = 21;
const minLabelWidth = 28;

export class Icicle {
  /** The room it takes. It only grows, and not while that would move rows under the pointer. */
  #levels = 0;
  #clicked = '';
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
    if (levels > this.#levels && !(this.#levels && byId('grid').matches(':hover'))) this.#levels = levels;
    byId('icicle').style.height = `${this.#levels * height}px`;
    fill('icicle', !!blocks?.length && h('', { style: { height: `${levels * height}px` } },
      blocks.map((block) => h('.block.tint', {
        class: block.selected ? 'selected' : block.dim && 'dim',
        style: {
          left: share(block.left), width: share(block.width), top: `${block.depth * height}px`, ...tint(block.colour),
        },
        title: `${block.name}\n${block.tip}`,
        onclick: (/** @type {MouseEvent} */ { detail }) => {
          if (detail > 1) return;
          this.#clicked = block.key;
          this.#page.reveal(block.select);
        },
      }, block.width * this.#width() < minLabelWidth ? [] : [h('span', {}, block.name), h('span', {}, block.text)]))));
  }
}
