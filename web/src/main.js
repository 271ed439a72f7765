// Starts the page: live, or on the data that "Save as HTML" put in it. In a worker it starts the engine.
import { answerCalls, engineInThisThread, engineInWorker } from './engine/remote.js';
import { Page } from './page.js';
import { bindCommands } from './views/commands.js';
import { byId } from './views/dom.js';
import { Export } from './views/export.js';

/** A request may not carry the token that the page's own URL can. @param {string} url */
function plain(url) {
  const { origin, pathname } = new URL(url);
  return origin + pathname;
}

if (typeof document === 'undefined') {
  answerCalls();
} else if (byId('saved')) {
  const saved = JSON.parse(byId('saved').textContent ?? '');
  if (!location.hash) history.replaceState(null, '', saved.hash);
  const call = engineInThisThread();
  const page = new Page(call, undefined, await call('restore', saved));
  page.tabs = saved.tabs;
  bindCommands(page);
  page.draw();
} else {
  const [base, main] = [plain(location.href), plain(import.meta.url)];
  const call = engineInWorker(main);
  call('connect', base).catch(() => {});
  const page = new Page(call, new Export(base, main, [...document.styleSheets].map(({ href }) => plain(href ?? base))));
  bindCommands(page);
  page.poll();
}
