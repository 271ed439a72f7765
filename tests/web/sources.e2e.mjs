// The page as `observatory view` serves it, over several programs.
import assert from 'node:assert/strict';
import { it } from 'node:test';
import { listen } from './proxy.mjs';
import { checkAccess, shows, startHost, suite } from './rig.mjs';

suite('sources', (visit) => {
  /** Stands in for the command, with a host for the sum and one for the first source. The second is unreachable. */
  async function startView(t) {
    const [all, first] = await Promise.all([startHost(t), startHost(t)]);
    await Promise.all([all.step('enter summed; advance 3000; leave'), first.step('enter own; advance 1000; leave')]);
    const sources = [{ name: '<i>api-1', state: 'ok' }, { name: 'api-2', state: 'unreachable', error: 'Refused.' }];
    const asked = [];
    const origin = await listen(t, async ({ url }, outgoing) => {
      const target = new URL(url, all.url);
      const source = target.searchParams.get('source');
      if (!/assets|stats$/.test(url)) asked.push(`${target.pathname.split('/').at(-1)} ${source}`);
      if (source === '1') return outgoing.writeHead(502).end('api-2: Refused.');
      target.searchParams.delete('source');
      target.port = new URL((source ? first : all).url).port;
      try {
        const reply = await fetch(target);
        const body = target.pathname === '/stats.json' ? JSON.stringify({ ...await reply.json(), sources })
          : await reply.text();
        outgoing.writeHead(reply.status, { 'content-type': reply.headers.get('content-type') }).end(body);
      } catch {
        outgoing.destroy();
      }
    });
    return { url: `${origin}/stats`, sources, asked, all };
  }
  const marks = (page) => page.$$eval('#sources .tag', (tags) => tags.map((tag) => `${tag.textContent}: ${tag.title}`));

  it('offers each source, marks those in trouble, and starts afresh on the chosen one', async (t) => {
    const { url, sources, asked, all } = await startView(t);
    const page = await visit(t, `${url}#select=own`, { viewport: { width: 920, height: 700 } });
    await shows(() => page.rows('Total'), ['summed | 3.00 s']);
    await shows(() => marks(page), ['1 unreachable: api-2: Refused.']);
    sources[0].state = 'restarted';
    await all.run('advance 0');
    await shows(() => page.locator('#sources option').allTextContents(),
      ['All sources', '(restarted) <i>api-1', '(unreachable) api-2']);
    assert.equal((await marks(page))[1], '1 restarted: <i>api-1');
    await checkAccess(page);
    await page.button('Mark').click();
    await page.says('#summary', /since the mark/);

    await page.getByLabel('Source', { exact: true }).selectOption('0');
    await shows(() => page.rows('Total'), ['own | 1.00 s']);
    await page.says('#summary', /^3 s since the start/);
    await page.says('#legend', /^Self timeown$/);
    assert.equal(await page.isVisible('#notices'), false);
    assert.equal(new URL(page.url()).hash.match(/source=\d/)?.[0], 'source=0');
    await page.button('Trace').click();
    await page.download('Download the trace for Perfetto');
    assert.deepEqual(new Set(asked.slice(asked.indexOf('stats.json 0'))),
      new Set(['stats.json 0', 'timeline 0', 'trends 0', 'stats.trace 0']));
  });

  it('opens a link to an unreachable source with its error and a way to the others', async (t) => {
    const { url } = await startView(t);
    const page = await visit(t, `${url}#source=1`, { expected: /^502 /, viewport: { width: 375, height: 667 } });
    await page.says('#notices', /The server answered 502. api-2: Refused./);
    assert.equal(await page.getByLabel('Source', { exact: true }).inputValue(), '1');
    await checkAccess(page);
    await page.button('Show all sources').click();
    await shows(() => page.rows('Total'), ['summed | 3.00 s']);
  });
});
