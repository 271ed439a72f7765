// Draws the icicle graph. The tree below it gives the same to the keyboard.
import { fill, h, share, tint } from './dom.js';

const height = 21;

/** @param {Block[] | undefined} blocks @param {Page} page */
export function renderIcicle(blocks, page) {
  const depth = blocks?.at(-1)?.depth ?? 0;
  fill('icicle', !!blocks?.length && h('', { style: { height: `${(depth + 1) * height}px` } },
    blocks.map((block) => h('.block.tint', {
      class: block.selected ? 'selected' : block.dim && 'dim',
      style: {
        left: share(block.left), width: share(block.width), top: `${block.depth * height}px`, ...tint(block.colour),
      },
      title: `${block.name}\n${block.tip}`,
      onclick: () => page.reveal(block.select),
      ondblclick: () => page.change({ focus: block.key }),
    }, h('span', {}, block.name), h('span', {}, block.text)))));
}
