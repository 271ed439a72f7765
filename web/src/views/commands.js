// The header's buttons, dropped files and the keys that work anywhere.
import { byId } from './dom.js';

const themeKey = 'observatory-theme';

/** @param {string} name @param {string} text */
function download(name, text) {
  const href = URL.createObjectURL(new Blob([text], { type: 'application/octet-stream' }));
  Object.assign(document.createElement('a'), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60e3);
}

/** Follows the system, unless the viewer has chosen otherwise. */
function bindTheme() {
  const system = matchMedia('(prefers-color-scheme: dark)');
  const { classList } = document.documentElement;
  /** @param {string} [chosen] */
  const apply = (chosen) => {
    try {
      if (chosen) localStorage.setItem(themeKey, (chosen === 'dark') === system.matches ? '' : chosen);
      chosen ||= localStorage.getItem(themeKey) ?? '';
    } catch {
      // Where storage is blocked, the choice lasts until a reload.
    }
    classList.toggle('dark', chosen ? chosen === 'dark' : system.matches);
  };
  system.onchange = () => apply();
  byId('theme').onclick = () => apply(classList.contains('dark') ? 'light' : 'dark');
  apply();
}

/** @param {Page} page */
function bindFiles(page) {
  const picker = /** @type {HTMLInputElement} */ (byId('picker'));
  const [menu, drop] = [byId('menu'), byId('drop')];
  /** @param {File | undefined} file @param {boolean} asBaseline */
  const open = (file, asBaseline) => file && page.attempt(`Cannot open ${file.name}.`, async () => {
    const id = await page.call('open', page.view, file);
    page.change(asBaseline ? { baseline: id, tab: 'phases' }
      : { file: id, focus: '', select: '', search: '', thread: '', hot: '', zoom: '', around: '' });
  });
  /** @param {boolean} asBaseline */
  const pick = (asBaseline) => {
    picker.value = '';
    picker.onchange = () => open(picker.files?.[0], asBaseline);
    picker.click();
  };
  /** @param {string} extension @param {() => Promise<{name: string, text: string} | undefined>} make */
  const save = (extension, make) => page.attempt('Cannot save.', async () => {
    const saved = await make();
    if (!saved) throw new Error('There is no data yet.');
    download(`${saved.name}.${extension}`, saved.text);
  });
  byId('download').onclick = () => save('json', async () => await page.call('dump', page.view));
  byId('save').onclick = () => save('html', () => page.html());
  byId('export').onclick = () => save('trace', () => page.request('exportTrace'));
  byId('save').hidden = page.saved;
  byId('open').onclick = () => pick(false);
  byId('compare').onclick = () => pick(true);
  byId('baseline').onclick = async () => page.change({ baseline: await page.call('keep', page.view) });
  onclick = ({ target }) => {
    if (target !== menu.firstElementChild) menu.removeAttribute('open');
    if (!byId('columns').contains(/** @type {Node} */ (target))) byId('columns').removeAttribute('open');
  };
  ondragover = (event) => {
    if (!event.dataTransfer?.types.includes('Files')) return;
    event.preventDefault();
    drop.hidden = false;
  };
  ondragleave = (event) => { drop.hidden ||= !event.relatedTarget; };
  ondrop = (event) => {
    const file = event.dataTransfer?.files[0];
    if (file) event.preventDefault();
    drop.hidden = true;
    open(file, event.target === drop.lastElementChild);
  };
}

/** Enter presses a control, and arrows scroll the details. @param {KeyboardEvent} event */
function ownsKey({ key, target }) {
  const within = (/** @type {string} */ selector) => target instanceof Element && !!target.closest(selector);
  return key === 'Enter' ? within('button, summary') : key.startsWith('Arrow') && within('#details');
}

/** @param {Page} page */
export function bindCommands(page) {
  const help = /** @type {HTMLDialogElement} */ (byId('help'));
  bindTheme();
  bindFiles(page);
  byId('pause').onclick = () => page.change({ paused: !page.view.paused });
  byId('profile').onclick = () => page.toggleProfile();
  byId('keys').onclick = () => help.showModal();
  onkeydown = (event) => {
    const { key, target } = event;
    if (event.ctrlKey || event.metaKey || event.altKey || help.open) return;
    if (target === byId('search')) {
      if (key === 'ArrowDown') page.content.focus();
      if (key === 'Enter') page.stepToMatch(event.shiftKey ? 'previous' : 'next');
      return;
    }
    if (target instanceof HTMLSelectElement) return;
    const { select, window } = page.view;
    const openMenu = document.querySelector('.menu[open]');
    if (key === '/') byId('search')?.focus();
    else if (key === '?') help.showModal();
    else if (key === 'p') byId('pause').click();
    else if (key === 'n' || key === 'N') page.stepToMatch(key === 'n' ? 'next' : 'previous');
    else if (key === 'm') page.mark();
    else if (/^[1-8]$/.test(key)) byId('tabs').querySelectorAll('button')[Number(key) - 1]?.click();
    else if (key !== 'Escape') return void (page.view.tab === 'trace' && !ownsKey(event) && page.lanes.press(event));
    else if (openMenu) openMenu.removeAttribute('open');
    else page.change(select || window !== 'range' ? { select: '' } : { window: 'start' });
    event.preventDefault();
  };
}
