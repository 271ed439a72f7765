import assert from 'node:assert/strict';
import { it } from 'node:test';
import { dumpText } from './made_dumps.mjs';
import { eventually, shows, startHost, story, suite } from './rig.mjs';

suite('phases', (visit) => {
  async function told(t, hash = '') {
    const host = await startHost(t);
    await host.run(story);
    return [await visit(t, host.url + hash), host];
  }

  it('shows the known numbers, with the hottest path open and running phases marked', async (t) => {
    const [page, host] = await told(t);
    await shows(() => page.rows('Total', 'Self', 'Share', 'Calls', 'Rate', 'Mean', 'Max'), [
      'compile | 1.00 s | 100 ms | 50.0% | 1 | 0.250/s | 1.00 s | 1.00 s',
      '.parse | 600 ms | 400 ms | 30.0% | 2 | 0.500/s | 300 ms | 350 ms',
      '..lex | 200 ms | 200 ms | 10.0% | 2 | 0.500/s | 100 ms | 100 ms',
      '.emit | 300 ms | 200 ms | 15.0% | 1 | 0.250/s | 300 ms | 300 ms',
      'link | 500 ms | 500 ms | 25.0% | 1 | 0.250/s | 500 ms | 500 ms',
    ]);
    await page.says('#summary', /^4 s since the start · most in link \(25.0%\)2.00 s in phases, 50.0% of one thread/);
    const [, p50, p99] = (await page.rows('p50', 'p99'))[1].split(' | ').map(parseFloat);
    assert.ok(Math.abs(p50 / 250 - 1) <= 0.07 && Math.abs(p99 / 350 - 1) <= 0.07, `${p50} and ${p99}`);
    assert.deepEqual((await page.rows('Allocated', 'Peak', 'tokens')).slice(0, 3),
      ['compile | 6.00 KiB | 4.00 KiB | –', '.parse | 6.00 KiB | 4.00 KiB | 4,000', '..lex | – | – | –']);

    await host.run('enter link; advance 250');
    await shows(async () => (await page.rows('Total', 'Calls')).at(-1), 'link | 750 ms | 1');
    assert.equal(await page.row('link').getByRole('img', { name: '1 running' }).count(), 1);
    assert.equal(await page.locator('#grid .running').count(), 1);
  });

  it('sorts, turns the tree over, searches and shows hidden names', async (t) => {
    const [page] = await told(t);
    await page.button('Self').click();
    await shows(() => page.rows(), ['link', 'compile', '.parse', '..lex', '.emit']);
    await page.button('Self').click();
    await shows(() => page.rows(), ['compile', '.emit', '.parse', '..lex', 'link']);
    await page.button('Self').click();

    await page.button('Flat').click();
    await shows(() => page.rows('Self', 'Total', 'Calls'), ['link | 500 ms | 500 ms | 1', 'parse | 400 ms | 600 ms | 2',
      'lex | 300 ms | 300 ms | 3', 'emit | 200 ms | 300 ms | 1', 'compile | 100 ms | 1.00 s | 1']);
    await page.button('Bottom-up').click();
    await page.row('lex').locator('.twisty').click();
    await shows(async () => (await page.rows('Self')).slice(2, 5),
      ['lex | 300 ms', '.parse | 200 ms', '.emit | 100 ms']);

    await page.button('Top-down').click();
    await page.fill('#search', 'LEX');
    await shows(() => page.rows(), ['compile', '.parse', '..lex', '.emit', '..lex']);
    await page.fill('#search', 'secret');
    await page.says('#empty', /Nothing matches “secret”/);
    await page.getByLabel('Hidden names').check();
    await shows(() => page.rows('Total'), ['_secret | 500 ms']);
  });

  it('links the icicle to the tree, keeps colours by name, and focuses with breadcrumbs', async (t) => {
    const [page] = await told(t);
    const blocks = () => page.$$eval('.block', (all) => all.map((block) => (
      `${block.firstChild.textContent} ${parseFloat(block.style.left)}+${parseFloat(block.style.width)}`)));
    await shows(blocks, ['compile 0+50', 'link 50+25', 'parse 0+30', 'emit 30+15', 'lex 0+10', 'lex 30+5']);
    const colours = () => page.locator('.block', { hasText: 'lex' })
      .evaluateAll((all) => all.map((block) => getComputedStyle(block).backgroundColor));
    const [colour, other] = await colours();
    assert.equal(other, colour);

    await page.locator('.block').last().click();
    await shows(() => page.rows(), ['compile', '.parse', '..lex', '.emit', '..lex', 'link']);
    await page.says('#grid [aria-selected=true]', /^lex100 ms/);
    await page.button('Close the details').click();
    await page.locator('.block', { hasText: 'emit' }).dblclick({ delay: 100 });
    await shows(() => page.rows('Share'), ['emit | 100.0%', '.lex | 33.3%']);
    assert.deepEqual(await blocks(), ['emit 0+100', 'lex 0+33.33']);
    assert.deepEqual(await colours(), [colour]);
    assert.deepEqual(await page.locator('#focus button').allTextContents(), ['All', 'compile', 'emit']);
    await page.locator('#focus button', { hasText: 'compile' }).click();
    await shows(async () => (await page.rows('Share'))[0], 'compile | 100.0%');
    await page.goBack();
    await shows(() => page.rows(), ['emit', '.lex']);
  });

  it('gives callers, callees, durations, memory and counters of the selected phase', async (t) => {
    const [page] = await told(t, '#select=compile/parse');
    await shows(() => page.section('Callees'), ['lex | 200 ms · 33.3%']);
    const facts = await page.facts();
    assert.deepEqual([facts.Allocated, facts.Peak, facts['Absolute peak'], facts.tokens],
      ['6.00 KiB', '4.00 KiB', '4.00 KiB', '4,000, 10.0 per ms of self time']);
    const bars = await page.$$eval('.bars i:has(i)', (all) => all.map((bar) => bar.title));
    assert.deepEqual(bars, ['235 ms to 252 ms: 1 call', '336 ms to 369 ms: 1 call']);
    await page.locator('#details button.link', { hasText: 'lex' }).click();
    await shows(() => page.section('Callers'), ['parse | 200 ms · 66.7%', 'emit | 100 ms · 33.3%']);
  });

  it('shows one thread, and all again once it has exited', async (t) => {
    const host = await startHost(t);
    await host.run(`${story}; thread worker; enter link; advance 40; leave`);
    const page = await visit(t, host.url, { expected: /^404 .*thread=/ });
    await shows(async () => (await page.rows('Total')).at(-1), 'link | 540 ms');
    const { id } = (await host.get('stats.json')).threads.find(({ name }) => name === 'worker');
    await page.getByLabel('Thread', { exact: true }).selectOption(String(id));
    await shows(() => page.rows('Total'), ['link | 40.0 ms']);
    await host.run('exit worker');
    await page.says('#notices', new RegExp(`Thread ${id} has exited`));
    await shows(async () => (await page.rows('Total')).at(-1), 'link | 540 ms');
  });

  it('shows wait time, and explains a total above wall time', async (t) => {
    const host = await startHost(t);
    await host.run(`task fetch; advance 1000; suspend; enter request; context
      thread a; under job; thread b; under job; advance 2000; leave; thread a; leave; thread main; leave; resume; end`);
    const page = await visit(t, `${host.url}#select=request`);
    await shows(() => page.rows('Total', 'Self', 'Wait', 'Mean'), ['request | 6.00 s | 2.00 s | – | 2.00 s',
      '.job | 4.00 s | 4.00 s | – | 2.00 s', 'fetch | 1.00 s | 1.00 s | 2.00 s | 3.00 s']);
    await page.says('#details .note', /above the 5.00 s of wall time because threads add up: on average 1.20/);
    await page.says('#summary', /7.00 s in phases, summed over 1.40 threads/);
  });

  it('shows names as text', async (t) => {
    const host = await startHost(t);
    const name = '<img~src=x~onerror=alert(1)>/%2F"é';
    await host.run(`enter ${name}; enter __proto__; enter constructor; advance 1; leave; leave; leave`);
    const page = await visit(t, `${host.url}#hidden=1`);
    await shows(() => page.rows(), [name.replaceAll('~', ' '), '.__proto__', '..constructor']);
    await page.row('constructor').dblclick();
    await shows(() => page.locator('#focus button').allTextContents(),
      ['All', name.replaceAll('~', ' '), '__proto__', 'constructor']);
    assert.equal(await page.locator('img').count(), 0);
  });

  it('estimates its overhead and points out phases too short to time', async (t) => {
    const host = await startHost(t, { clock: 'real' });
    await host.run('many 100');
    const dump = await host.get('stats.json');
    assert.ok(dump.phase_cost_ns > 0);
    const page = await visit(t, host.url);
    await page.says('#footer', /100 paths.*Overhead at least [\d.]+ .s/);
    // No real phase is sure to be short on a loaded machine, so this is a dump with known numbers.
    const call = (name, ns) => ({
      name, calls: 1000, total_ns: ns * 1000, self_ns: ns * 1000,
      duration: { count: 1000, sum_ns: ns * 1000, p50_ns: ns, p90_ns: ns, p99_ns: ns },
    });
    await page.choose('Open a dump…', 'short.json',
      dumpText([call('long', 760), call('brief', 240)], { phase_cost_ns: 25 }));
    await page.says('#footer', /Overhead at least 50.0 µs, 5.0% of the time in phases1 path too short to time well/);
    assert.deepEqual(await page.locator('#grid .name:has(.tag)').allTextContents(), ['briefshort']);
  });

  it('labels the times of the sampled clock as estimates, and leaves durations out', async (t) => {
    const host = await startHost(t, { clock: 'real', env: { OBSERVATORY_CLOCK: 'sampled' } });
    await host.run('enter work; leave; enter work');
    const page = await visit(t, `${host.url}#select=work`);
    await page.says('#notices', /Times are estimates/);
    await eventually(async () => assert.match((await page.rows('Total', 'Self', 'Share', 'Calls', 'Mean'))[0],
      /^work \| ≈[\d.]+ m?s \| ≈[\d.]+ m?s \| ≈100.0% \| 1 \| $/));
    await page.says('#icicle', /≈/);
    await page.says('#details', /The sampled clock times no single call/);
    await page.says('#footer', /Sampled clock: times are estimates/);
  });
});
