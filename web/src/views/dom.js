// Describes elements, and changes the page in place to match, so that focus, scroll and selected text survive.

const svgTags = ['svg', 'path'];
/** @type {WeakMap<Element, VNode['props']>} */
const applied = new WeakMap();

/**
 * Strings are always text, never markup.
 * @param {string} tag With classes after dots.
 * @param {VNode['props']} [props] Attributes, `on…` handlers, `style` as an object, `value` and `checked`.
 * @param {...(Child | Child[])} children
 * @returns {VNode}
 */
export function h(tag, props = {}, ...children) {
  const [name, ...classes] = tag.split('.');
  if (props.class) classes.push(props.class);
  props.class = classes.join(' ') || undefined;
  return { tag: name || 'div', props, children: children.flat() };
}

/** @param {any} element @param {VNode} node */
function update(element, { props, children }) {
  const old = applied.get(element) ?? {};
  applied.set(element, props);
  // A figure is filled by whoever draws it.
  if (element.localName !== 'figure') patch(element, children);
  for (const name in { ...old, ...props }) {
    const value = props[name];
    if (value === old[name] && name !== 'value' && name !== 'checked') continue;
    if (name === 'style') {
      for (const key in { ...old.style, ...value }) {
        if (value?.[key] !== old.style?.[key]) element.style.setProperty(key, value?.[key] ?? '');
      }
    } else if (/^(on|value|checked)/.test(name)) {
      if (element[name] !== value) element[name] = value ?? null;
    } else if (value === undefined) element.removeAttribute(name);
    else element.setAttribute(name, value);
  }
}

/** A child that is left out keeps its place as empty text. @param {Element} parent @param {Child[]} children */
export function patch(parent, children) {
  let node = parent.firstChild;
  for (const child of children) {
    const tag = typeof child === 'object' ? child.tag : '#text';
    if (node?.nodeName.toLowerCase() !== tag) {
      const made = tag === '#text' ? new Text() : svgTags.includes(tag)
        ? document.createElementNS('http://www.w3.org/2000/svg', tag) : document.createElement(tag);
      if (node) node.replaceWith(made);
      else parent.append(made);
      node = made;
    }
    if (typeof child === 'object') update(node, child);
    else if (node.nodeValue !== (child || '')) node.nodeValue = child || '';
    node = node.nextSibling;
  }
  while (parent.childNodes.length > children.length) parent.lastChild?.remove();
}

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** Gives an element's width, without forcing a layout. @param {string} id @param {() => void} onchange */
export function watchWidth(id, onchange) {
  let width = innerWidth;
  new ResizeObserver(([{ contentRect }]) => {
    if (!contentRect.width || contentRect.width === width) return;
    width = contentRect.width;
    requestAnimationFrame(onchange);
  }).observe(byId(id));
  return () => width;
}

/** Fills a part of the page, or hides it if empty. @param {string} id @param {...(Child | Child[])} children */
export function fill(id, ...children) {
  patch(byId(id), children.flat());
  byId(id).toggleAttribute('hidden', !children.flat().some(Boolean));
}

/** @param {number} fraction */
export const share = (fraction) => `${(Math.min(1, fraction) * 100).toFixed(2)}%`;

/** @param {Colour} [colour] */
export const swatch = (colour) => colour && h('i.swatch.tint', { class: colour });

/** @param {string} label @param {() => void} onclick @param {VNode['props']} [props] */
export const button = (label, onclick, props) => h('button', { onclick, ...props }, label);
