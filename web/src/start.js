// Starts the page: live, or on the data that "Save as HTML" put in it.
import { engineInPage, engineInWorker } from './engine/remote.js';
import { Page } from './page.js';
import { bindCommands } from './views/commands.js';
import { Export } from './views/export.js';

/** A request may not carry the token that the page's own URL can. @param {string} url */
function plain(url) {
  const { origin, pathname } = new URL(url);
  return origin + pathname;
}

/** @param {Saved} saved */
export async function startSaved(saved) {
  if (!location.hash) history.replaceState(null, '', saved.hash);
  const call = engineInPage();
  const page = new Page(call, undefined, await call('restore', saved));
  page.tabs = saved.tabs;
  bindCommands(page);
  page.draw();
}

/** @param {Modules} modules */
export function startLive(modules) {
  const base = plain(location.href);
  const call = engineInWorker(modules.url('engine/worker.js'));
  call('connect', base).catch(() => {});
  const styles = [...document.styleSheets].map(({ href }) => plain(href ?? base));
  const page = new Page(call, new Export(modules, base, styles));
  bindCommands(page);
  page.poll();
}
