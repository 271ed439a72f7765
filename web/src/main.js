// Loads the page's modules. They come as one file, which takes one request and compresses better than each alone.

/** After a brace it is a type in a comment. */
const moduleReference = /(from |(?<!{)import\()'(\.[^']+)'/g;

/** @param {string} text Each module after a form feed and a line with its path. @returns {Modules} */
function readModules(text) {
  const sources = new Map(text.split('\f').slice(1).map((part) => {
    const [path, source] = part.split(/\n(.*)/s);
    return [path, source];
  }));
  /** @type {Map<string, string>} */
  const urls = new Map();
  /** @type {Modules} */
  const modules = {
    paths: [...sources.keys()],
    source: (path, nameOf) => (sources.get(path) ?? '').replace(moduleReference, (_, before, relative) => (
      `${before}'${nameOf(new URL(relative, `file:///${path}`).pathname.slice(1))}'`)),
    url(path) {
      const url = urls.get(path) ?? URL.createObjectURL(
        new Blob([modules.source(path, modules.url), `//# sourceURL=${path}`], { type: 'text/javascript' }));
      urls.set(path, url);
      return url;
    },
  };
  return modules;
}

const saved = document.getElementById('saved');
if (saved) {
  await (await import('./start.js')).startSaved(JSON.parse(saved.textContent ?? ''));
} else {
  try {
    // A request may not carry the token that the page's own URL can.
    const url = Object.assign(new URL('modules.txt', import.meta.url), { username: '', password: '' });
    const response = await fetch(url);
    if (!response.ok) throw new Error(`The server answered ${response.status}.`);
    const modules = readModules(await response.text());
    (await import(modules.url('start.js'))).startLive(modules);
  } catch (error) {
    document.querySelector('main')?.replaceChildren(Object.assign(document.createElement('p'),
      { className: 'banner danger', role: 'alert', textContent: `The page’s scripts did not load. ${error}` }));
  }
}
