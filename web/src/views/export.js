// "Save as HTML": the page's own files and the data on show, as one file.

const moduleReference = /(from |import\()'(\.[^']+)'/g;

/** Reads the page's files early, a few at a time, so that saving works after the program has exited. */
export class Export {
  /** @type {Map<string, string>} By URL. Empty until read. */
  #files;
  #urls;

  /** @param {string} page @param {string} main @param {string[]} styles All URLs. */
  constructor(page, main, styles) {
    this.#urls = { page, main, styles };
    this.#files = new Map([page, main, ...styles].map((url) => [url, '']));
  }

  /** @param {number} count */
  async read(count) {
    for (const [url, known] of this.#files) {
      if (known || count-- <= 0) continue;
      const response = await fetch(url);
      if (!response.ok) throw new Error(`The server answered ${response.status}.`);
      const text = await response.text();
      this.#files.set(url, !url.endsWith('.js') ? text : text.replace(moduleReference, (_, before, path) => {
        const { href } = new URL(path, url);
        if (!this.#files.has(href)) this.#files.set(href, '');
        return `${before}'${this.#name(href)}'`;
      }));
    }
  }

  /** @param {string} url */
  #name(url) {
    return `observatory${url.slice(this.#urls.main.lastIndexOf('/'))}`;
  }

  /** @param {Saved} saved */
  html(saved) {
    const { page, main, styles } = this.#urls;
    const modules = [...this.#files].filter(([url]) => url.endsWith('.js'))
      .map(([url, text]) => [this.#name(url), `data:text/javascript;charset=utf-8,${encodeURIComponent(text)}`]);
    /** @param {string} attributes @param {string} text */
    const script = (attributes, text) => `<script ${attributes}>${text.replaceAll('<', '\\u003c')}</script>`;
    const inlined = [
      `<style>${styles.map((url) => this.#files.get(url)).join('')}</style>`,
      script('type="importmap"', JSON.stringify({ imports: Object.fromEntries(modules) })),
      script('type="application/json" id="saved"', JSON.stringify(saved)),
      script('type="module"', `import '${this.#name(main)}';`),
    ];
    // As text, since the live page's policy forbids making these elements.
    return (this.#files.get(page) ?? '').replace(/<link rel="stylesheet"[^]*<\/script>/, () => inlined.join('\n'));
  }
}
