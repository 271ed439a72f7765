import assert from 'node:assert/strict';
import { it } from 'node:test';
import { request } from './compiler.mjs';
import { shows, startHost, suite } from './rig.mjs';

suite('metrics, threads and slowest runs', (visit) => {
  it('groups metrics by prefix and label, with units and rates', async (t) => {
    const host = await startHost(t);
    await host.run(`request GET 200 90; request GET 404 10; request PUT 200 20; count http_sent_bytes 20480
      gauge heap_bytes 3145728; count _internal 7; observe latency_seconds 0.05; observe latency_seconds 0.25
      advance 8000`);
    const page = await visit(t, `${host.url}#tab=metrics`);
    await shows(() => page.rows('Value', 'Rate', 'Mean'), [
      'http |  |  | ', '.http_requests | 120 | 12.0/s | –',
      '..method=GET | 100 | 10.0/s | –', '...code=200 | 90 | 9.00/s | –', '...code=404 | 10 | 1.00/s | –',
      '..method=PUT | 20 | 2.00/s | –', '...code=200 | 20 | 2.00/s | –',
      '.http_sent_bytes | 20.0 KiB | 2.00 KiB/s | –', 'heap_bytes | 3.00 MiB | – | –',
      'latency_seconds | 2 | 0.200/s | 150 ms']);
    await page.row('latency_seconds').click();
    await shows(() => page.section('Observations'),
      ['≤ 10.0 ms | 0 · 0.0%', '10.0 ms to 100 ms | 1 · 50.0%', '100 ms to 1.00 s | 1 · 50.0%',
        '> 1.00 s | 0 · 0.0%']);

    await page.fill('#search', '404');
    await host.run('request GET 404 30; advance 2000');
    await shows(async () => (await page.rows('Value', 'Rate now')).at(-1), '..code=404 | 40 | 15.0/s');
    await page.fill('#search', 'internal');
    await page.says('#empty', /Nothing matches/);
    await page.getByLabel('Hidden names').check();
    await shows(() => page.rows('Value'), ['_internal | 7']);
  });

  it('gives a histogram’s percentiles, charts them, and charts the series of a group', async (t) => {
    const host = await startHost(t);
    const usual = 'latency GET /a 0.005; latency PUT /b 0.005;'.repeat(5);
    await host.step('advance 1000');
    await host.step(`${usual} depth jobs 3; depth io 8; advance 1000`);
    await host.step(`${'latency GET /a 0.5;'.repeat(10)} depth jobs 40; advance 1000`);
    await host.step(`${usual.repeat(8)} depth jobs 1234.5678; count sent_bytes 123456789; advance 1000`);
    const page = await visit(t, `${host.url}#tab=metrics&select=http_seconds`);
    await shows(async () => (await page.rows('Value', 'p50', 'p90', 'p99'))[0],
      'http_seconds | 100 | 5.56 ms | 10.0 ms | 910 ms');
    const chart = (title) => page.locator('#details section', { hasText: title }).evaluate((section) => ({
      top: section.querySelector('.scale')?.textContent,
      now: section.querySelector('.chart')?.ariaLabel.split(': ').at(-1),
      heights: [...section.querySelectorAll('.line')].map((line) => (
        [...new Set([...line.getAttribute('d').matchAll(/,(\d+)/g)].map(([, y]) => 1000 - y))])),
    }));
    await shows(() => chart('Percentiles over time'),
      { top: '991 ms', now: 'p50 5.00 ms, p90 9.00 ms, p99 9.90 ms now', heights: [[5, 555], [9, 918], [10, 1000]] });
    assert.deepEqual((await chart('p99 by series')).heights, [[10, 1000], [10]]);
    assert.equal((await page.facts()).Sum, '5.45 s');

    await page.row('queue_depth').click();
    await shows(async () => (await chart('Value by series')).now, 'queue=jobs 1,235, queue=io 8 now');
    await page.row('queue=jobs').click();
    await shows(async () => (await page.facts()).Value, '1,234.5678');
    await page.row('sent_bytes').click();
    await shows(async () => (await page.facts()).Value, '123,456,789 B');
  });

  it('blames a slow request on its wait, and says that other threads work for such runs', async (t) => {
    const host = await startHost(t);
    await host.run(request('/a', 10, 0.01) + request('/b', 20, 0.01) + request('/slow', 900, 0.06));
    const page = await visit(t, `${host.url}#tab=slowest`);
    await page.row('/slow').click();
    const notes = () => page.locator('#details .note').allTextContents();
    await shows(notes, ['The largest excess is in request › await_backend: 590 ms more wait than the average run.']);
    assert.equal((await page.section('Beside the average of 3'))[2],
      'await_backend | 900 ms | 310 ms | +590 ms | 900 ms | 1 | 1');

    await host.run(`enter serve; capture request /pool; context; thread pool; under resize; advance 200; leave
      thread main; leave; leave`);
    await shows(async () => (await notes())[1],
      'Other threads worked for these runs, 50.0 ms a run on average. The trace has none of it for this run.');
  });

  it('shows what each thread is inside, and flags a stall while it lasts', async (t) => {
    const host = await startHost(t);
    await host.run('budget query 500; thread db; enter request; advance 100; enter query; advance 400');
    const page = await visit(t, `${host.url}#tab=threads&search=db`);
    const read = () => page.rows('Open for', 'Inside now, outermost first');
    await shows(read, ['db | 500 ms | request 500 msquery 400 ms']);
    await host.run('advance 600');
    await shows(read, ['db | 1.10 s | request 1.10 squery 1.00 s stalled']);
    await page.says('#tabs', /Threads1 stalled/);
    await page.row('db').click();
    await page.says('#details', /query has been open for 1.00 s, past its budget of 500 ms/);

    await host.run('leave; leave');
    await shows(read, ['db | – | in no phase']);
    await page.button('Show its phases').click();
    await shows(() => page.rows('Total', 'Over budget'), ['request | 1.10 s | –', '.query | 1.00 s | 1']);
    assert.doesNotMatch(await page.textContent('#tabs'), /stalled/);
  });

  it('puts a slow run’s tree beside the average', async (t) => {
    const host = await startHost(t);
    const file = (name, parse) => (
      `capture file ${name}; enter read; advance 10; leave; enter parse; advance ${parse}; leave; leave;`);
    await host.run(file('a.h', 10) + file('big.h', 250) + file('c.h', 40));
    const page = await visit(t, `${host.url}#tab=slowest`);
    await shows(() => page.rows('Duration', '× mean'),
      ['file |  | ', '.big.h | 260 ms | 2.36', '.c.h | 50.0 ms | 0.455', '.a.h | 20.0 ms | 0.182']);
    await page.row('big.h').click();
    await shows(() => page.section('Beside the average of 3'), [
      'Phase | This run | Average | Difference | Calls | Avg. calls', 'file | 260 ms | 110 ms | +150 ms | 1 | 1',
      'parse | 250 ms | 100 ms | +150 ms | 1 | 1', 'read | 10.0 ms | 10.0 ms | 0 | 1 | 1']);
    await page.says('#details .note', /largest excess is in file › parse: 150 ms/);

    await host.run(`advance 600000; ${file('late.h', 5)}`);
    await page.button('Last minutes').click();
    await shows(() => page.rows('Duration'), ['file | ', '.late.h | 15.0 ms']);
  });

  it('shows a problem in a banner, in the library’s words', async (t) => {
    const host = await startHost(t);
    await host.run('count twice 1; gauge twice 2');
    const [{ message }] = (await host.get('stats.json')).problems;
    assert.match(message, /twice/);
    const page = await visit(t, host.url);
    await shows(() => page.textContent('#problems li'), `Problem: ${message}`);
    await page.button('Dismiss').click();
    await shows(() => page.isVisible('#problems'), false);
  });
});
