// The panel beside the table, about the selected row.
import { cellContent, curve, nameContent } from './cells.js';
import { button, byId, fill, h, share, swatch } from './dom.js';

/** @param {Link} link @param {Page} page */
function link({ name, colour, text, share: part, select }, page) {
  return h(select ? 'button.link.tint' : '.link.tint', {
    class: colour, style: { '--whole': share(part) }, onclick: select ? () => page.reveal(select) : undefined,
  }, swatch(colour), h('span.label', { title: name }, name), h('span', {}, text));
}

/** @param {Section} section @param {Page} page */
function body({ title, facts, links, bars, ends, plot, table, empty }, page) {
  /** @param {string[]} texts */
  const axis = (texts) => h('.ends', {}, texts.map((text) => h('span', {}, text)));
  if (facts) {
    return h('dl', {}, facts.map(([name, value]) => (
      h('', { class: name.length + value.length > 18 && 'long' }, h('dt', {}, name), h('dd', {}, value)))));
  }
  if (links?.length) return links.map((one) => link(one, page));
  if (bars && ends) {
    return [h('.chart.bars', { role: 'img', 'aria-label': `${title}, from ${ends.join(' to ')}` },
      bars.map(({ height, tip, late }) => h('i', { title: tip, class: late && 'danger' },
        height > 0 && h('i', { style: { height: share(height) } })))), axis(ends)];
  }
  if (plot) {
    /** @param {PointerEvent & {currentTarget: HTMLElement}} event */
    const onpointermove = ({ currentTarget: chart, clientX }) => {
      const at = (clientX - chart.getBoundingClientRect().left) / chart.clientWidth;
      chart.title = plot.tips.at(plot.points.findIndex(([x]) => x >= at)) ?? '';
    };
    return [h('.chart.curve', { role: 'img', 'aria-label': `${title}: ${plot.tips.at(-1)}`, onpointermove },
      curve(plot), h('span.scale', {}, plot.range)), axis([plot.start, plot.tips.at(-1) ?? ''])];
  }
  if (!table) return h('p.faint', {}, empty);
  return h('.scroll', { tabindex: 0 }, h('table', {},
    h('tr', {}, h('th', {}, 'Phase'), table.headings.map(({ label }) => h('th', {}, label))),
    table.rows.map((row) => h('tr', { style: { '--level': row.level } },
      h('th', { scope: 'row' }, h('.name', {}, nameContent(row))),
      row.cells.map((cell, i) => h('td', {},
        h('', { class: `time ${cell.tone ?? ''}` }, cellContent(cell, table.headings[i], row.colour))))))));
}

/** @param {Details | undefined} details @param {Page} page */
export function renderDetails(details, page) {
  byId('split').classList.toggle('wide', !!details?.sections.some(({ table }) => table));
  byId('split').classList.toggle('open', !!details);
  if (!details) return fill('details');
  const { title, subtitle, colour, action, notes, sections } = details;
  fill('details', h('.tint', { class: colour },
    h('.title', {}, swatch(colour), h('h2', {}, title),
      action && button(action.label, () => page.change(action.change)),
      button('×', () => page.change({ select: '' }), { 'aria-label': 'Close the details', class: 'plain' })),
    h('p.faint', {}, subtitle),
    h('', {}, notes.map((note) => h('p.note', {}, note))),
    sections.map((section) => h('section', {}, section.title && h('h3', {}, section.title), body(section, page)))));
}
