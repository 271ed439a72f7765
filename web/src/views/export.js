// "Save as HTML": the page's own files and the data on show, as one file.

/** Reads the page's files early, so that saving works after the program has exited. */
export class Export {
  #urls;
  /** @type {string[]} In the order of the URLs. */
  #texts = [];

  /** @param {string} page @param {string} main @param {string[]} styles All URLs. */
  constructor(page, main, styles) {
    this.#urls = [page, main, ...styles];
  }

  async read() {
    for (const url of this.#urls.slice(this.#texts.length)) {
      const response = await fetch(url);
      if (!response.ok) throw new Error(`The server answered ${response.status}.`);
      this.#texts.push(await response.text());
    }
  }

  /** @param {Saved} saved */
  html(saved) {
    const [page, main, ...styles] = this.#texts;
    // As text, since the live page's policy forbids making these elements.
    /** @param {string} name @param {string} attributes @param {string} text */
    const element = (name, attributes, text) => `<${name}${attributes}>${text}</${name}>`;
    return page.replace(/<link rel="stylesheet"[^]*<\/script>/, () => [
      element('style', '', styles.join('')),
      element('script', ' type="application/json" id="saved"', JSON.stringify(saved).replaceAll('<', '\\u003c')),
      element('script', ' type="module"', main),
    ].join('\n'));
  }
}
