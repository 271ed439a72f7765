// "Save as HTML": the page's own files and the data on show, as one file.

/** A module's name in the import map. @param {string} path */
const nameOf = (path) => `observatory/${path}`;

export class Export {
  #modules;
  #urls;
  /** @type {string[]} The page, then its styles. */
  #texts = [];

  /** @param {Modules} modules @param {string} page @param {string[]} styles Both are URLs. */
  constructor(modules, page, styles) {
    this.#modules = modules;
    this.#urls = [page, ...styles];
  }

  /** It is called early, so that saving works after the program has exited. */
  async read() {
    for (const url of this.#urls.slice(this.#texts.length)) {
      const response = await fetch(url);
      if (!response.ok) throw new Error(`The server answered ${response.status}.`);
      this.#texts.push(await response.text());
    }
  }

  /** @param {Saved} saved */
  html(saved) {
    const [page, ...styles] = this.#texts;
    const imports = this.#modules.paths.map((path) => (
      [nameOf(path), `data:text/javascript;charset=utf-8,${encodeURIComponent(this.#modules.source(path, nameOf))}`]));
    /** @param {string} attributes @param {string} text */
    const script = (attributes, text) => `<script ${attributes}>${text.replaceAll('<', '\\u003c')}</script>`;
    const inlined = [
      `<style>${styles.join('')}</style>`,
      script('type="importmap"', JSON.stringify({ imports: Object.fromEntries(imports) })),
      script('type="application/json" id="saved"', JSON.stringify(saved)),
      script('type="module"', `import '${nameOf('main.js')}';`),
    ];
    // As text, since the live page's policy forbids making these elements.
    return page.replace(/<link rel="stylesheet"[^]*<\/script>/, () => inlined.join('\n'));
  }
}
