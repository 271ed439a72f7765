// Lets the chart and the icicle fold and change their height, by pointer or by key.
import { namesOf } from '../model/phase.js';
import { toggled } from '../model/view.js';
import { button, byId, fill, h } from './dom.js';

const [minPaneHeight, paneStep] = [21, 42];

/**
 * Draws a pane's button and its lower edge.
 * @param {'chart' | 'icicle'} name
 * @param {HTMLElement} body What has the height.
 * @param {Page} page
 */
export function renderPane(name, body, page) {
  const folded = namesOf(page.view.folded).includes(name);
  /** @param {number} height */
  const resize = (height) => (
    page.change({ [name]: Math.round(Math.max(minPaneHeight, Math.min(height, innerHeight))) }, 'resizing'));
  const pane = /** @type {HTMLElement} */ (byId(`${name}-edge`).parentElement);
  pane.classList.toggle('folded', folded);
  body.style.setProperty('--chosen-height', page.view[name] ? `${page.view[name]}px` : null);
  fill(`${name}-edge`,
    button(folded ? name[0].toUpperCase() + name.slice(1) : '',
      () => page.change({ folded: toggled(page.view.folded, name) }),
      { class: 'fold plain', 'aria-label': `The ${name}`, title: 'Fold or unfold it', 'aria-expanded': !folded }),
    !folded && h('i.edge', {
      role: 'separator', tabindex: 0, title: `Drag to resize the ${name}`, 'aria-valuenow': page.view[name],
      'aria-valuemax': innerHeight,
      onpointerdown: (/** @type {any} */ { target, pointerId }) => target.setPointerCapture(pointerId),
      onpointermove: (/** @type {any} */ { target, pointerId, clientY }) => target.hasPointerCapture(pointerId)
        && resize(body.offsetHeight + clientY - target.getBoundingClientRect().top - target.offsetHeight / 2),
      ondblclick: () => page.change({ [name]: 0 }),
      onkeydown: (/** @type {KeyboardEvent} */ event) => {
        if (!/^Arrow[UD]/.test(event.key)) return;
        event.preventDefault();
        resize((page.view[name] || body.offsetHeight) + (event.key === 'ArrowUp' ? -paneStep : paneStep));
      },
    }));
}
