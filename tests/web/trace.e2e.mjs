import assert from 'node:assert/strict';
import { readFile } from 'node:fs/promises';
import { it } from 'node:test';
import { labels, placeOf, watchCanvas } from './canvas.mjs';
import { descend } from './compiler.mjs';
import { storeDump } from './made_dumps.mjs';
import { startProxy } from './proxy.mjs';
import { eventually, savePage, shows, startHost, suite } from './rig.mjs';

/** Where the call with this label ends, as a share of the width. */
const endOf = (page, label) => page.$eval('canvas', ({ width }, start) => {
  const { x, y } = window.painted.find(({ text }) => text.startsWith(start));
  const row = new Uint32Array(window.pixelsAt(0, y - 13, width).buffer);
  return row.lastIndexOf(row[x]) / width;
}, label);

suite('trace', (visit) => {
  const watch = (t, url, options) => visit(t, url, { before: (blank) => blank.addInitScript(watchCanvas), ...options });
  async function store(t) {
    const page = await watch(t, `${(await startHost(t)).url}#tab=trace`);
    await page.choose('Open a dump…', 'store.json', storeDump());
    await shows(async () => (await labels(page))[1], 'serve 10.0 s so far');
    return page;
  }
  /** The span in sight, in milliseconds. */
  const zoom = (page) => /zoom=(\d+)-(\d+)/.exec(page.url())?.slice(1).map((ns) => Math.round(ns / 1e6));

  it('shows a stalled write beside the fsync that held its lock, a million calls later, in two clicks', async (t) => {
    const host = await startHost(t);
    await host.run('stall 1000000');
    const { phases } = await host.get('stats.json');
    assert.equal(phases.reduce((sum, { name, calls }) => sum + (['get', 'merge'].includes(name) && calls), 0), 1e6);
    const page = await watch(t, `${host.url}#tab=slowest`);
    const both = ['main:', 'put 1.40 s · stalled key', 'lock 1.40 s', 'background:', 'fsync 1.50 s'];

    await page.row('stalled key').click();
    await shows(() => labels(page), both);
    assert.match((await page.section('Meanwhile on other threads')).join(), /^fsync \| background \(\d+\) · 1.50 s$/);
    await page.button('Open in Trace').click();
    await page.waitForSelector('#trace canvas');
    await shows(() => labels(page), both);

    // They end at the same pixel, where the lock changed hands.
    const ends = [await endOf(page, 'lock'), await endOf(page, 'fsync')];
    assert.ok(ends[0] === ends[1] && ends[0] > 0.9 && ends[0] < 0.99, String(ends));
  });

  it('zooms, pans, hovers and selects by mouse, in the phases’ colours', async (t) => {
    const page = await store(t);
    assert.equal(await page.textContent('#process'), 'canary store pid 11 on db1');
    assert.deepEqual(await labels(page), ['main:', 'serve 10.0 s so far', '(hidden) 900 ms', 'compactor:',
      'compact 1.70 s', 'fsync 1.50 s', 'writer:', 'put 1.60 s · <b>key 7', 'lock 1.40 s', 'pool:', 'index 900 ms']);
    await page.says('#coverage', /^Calls of any length may be missing in a part of this span/);
    await page.mouse.move(...await placeOf(page, 'put'));
    await page.says('.trace .tip', /^put 1.60 s<b>key 7$/);

    await page.mouse.move(700, 200);
    await page.keyboard.down('Control');
    await page.mouse.wheel(0, -40);
    await page.keyboard.up('Control');
    await shows(() => zoom(page), [1642, 8358]);
    await page.mouse.down();
    await page.mouse.move(560, 200, { steps: 2 });
    await page.mouse.up();
    await shows(() => zoom(page), [2313, 9030]);
    assert.equal(await page.isVisible('#details'), false);
    await page.says('#coverage', /^Calls under 100 ms may be missing in a part/);

    await page.mouse.click(...await placeOf(page, 'index'));
    await shows(page.facts, { Duration: '900 ms', Started: '12:00:03.620', Thread: 'pool (14)' });
    assert.deepEqual(await page.section('Came from'), ['put | writer (13) · 70.0 ms before']);
    await page.locator('#details section:last-child button').click();
    await page.says('#details h2', /^put$/);
    await page.mouse.dblclick(...await placeOf(page, 'lock'));
    await shows(() => zoom(page), [2030, 3570]);
    await page.says('#details h2', /^lock$/);
    await eventually(async () => assert.equal(...await page.evaluate(() => {
      const { x, y } = window.painted.find(({ text }) => text.startsWith('lock'));
      const [r, g, b] = window.pixelsAt(x, y - 11, 1);
      return [`#${[r, g, b].map((part) => part.toString(16)).join('')}`,
        getComputedStyle(document.querySelector('#details .tint')).getPropertyValue('--wash')];
    })));
    await page.button('Show in tree').click();
    await shows(page.selected, '2 lock');
  });

  it('works by keyboard alone, searches, and shows an incident with its own thread first', async (t) => {
    const page = await store(t);
    const press = async (keys) => {
      for (const key of keys.split(' ')) await page.keyboard.press(key);
    };
    const selected = () => page.textContent('#lanes [role=status]');
    await page.hover('h1');
    await press('/ ArrowDown w d');
    await shows(() => zoom(page), [3000, 9667]);
    await press('0 ArrowDown ArrowDown ArrowDown ArrowDown ArrowDown ArrowDown ArrowRight');
    await shows(selected, 'append 200 ms, on writer (13)');
    await press('ArrowUp ArrowRight Enter');
    await shows(selected, 'put 500 µs, on writer (13)');
    await shows(() => zoom(page), [6000, 6001]);

    await press('Escape 0 / f s y Enter');
    await page.says('#matches', /^1 of 1 match/);
    await shows(selected, 'fsync 1.50 s, on compactor (12)');
    assert.deepEqual((await labels(page)).filter((text) => text.endsWith(':')), ['compactor:']);

    await page.getByLabel('Incident').selectOption({ label: '12:00:02 put, 1.60 s' });
    await shows(async () => (await page.facts()).Budget, '50.0 ms');
    await shows(async () => (await labels(page)).filter((text) => text.endsWith(':')),
      ['writer:', 'pool:', 'compactor:', 'main:']);
    assert.deepEqual(zoom(page), [1500, 3700]);
    await page.says('#coverage', /^Calls under 50.0 µs may be missing here/);
    assert.equal((await page.section('Meanwhile on other threads'))[0], 'fsync | compactor (12) · 1.50 s');
  });

  it('cuts long names where they are alike, names a stretch of narrow calls, and wastes no row', async (t) => {
    const host = await startHost(t);
    await host.run(`enter compile; ${descend(4000)} leave; ${'enter poll; advance 1; leave;'.repeat(4000)}
      capture reply key; thread db; enter query; advance 900; leave; thread main; leave`);
    const page = await watch(t, `${host.url}#tab=trace`, { viewport: { width: 375, height: 900 } });
    await shows(async () => (await labels(page)).slice(0, 5),
      ['main:', 'compile 4.04 s', 'poll, many calls', '…orm<…>::ParseNamespace', '…ansform<…>::ParseClass']);
    // The lane's name stays, over the top row.
    await page.$eval('#lanes', (lanes) => lanes.scrollTo(0, 60));
    await shows(async () => (await labels(page)).slice(0, 3),
      ['…ansform<…>::ParseClass', 'main:', '…nsform<…>::ParseMethod']);

    // The lane is 40 levels deep elsewhere.
    await page.button('Slowest').click();
    await page.row('key').click();
    await shows(() => labels(page), ['main:', 'reply 900 ms · key', 'db:', 'query 900 ms']);
    assert.ok((await page.locator('#lanes').boundingBox()).height < 130);
    await page.button('Open in Trace').click();
    await eventually(async () => assert.ok(
      await page.evaluate(([x, y]) => document.elementFromPoint(x, y).matches('#trace canvas'),
        await placeOf(page, 'query'))));
  });

  it('shows a task’s run on each thread that it ran on, linked', async (t) => {
    const host = await startHost(t);
    await host.run(`task serve; capture request /a; advance 300; suspend; advance 400
      thread pool; resume; advance 200; suspend; thread main; resume; advance 100; leave; end`);
    const page = await watch(t, `${host.url}#tab=slowest`);
    await page.row('/a').click();
    await shows(async () => (await labels(page)).filter((text) => /:$|^serve [23]/.test(text)),
      ['main:', 'serve 300 ms', 'pool:', 'serve 200 ms']);
    await page.mouse.click(...await placeOf(page, 'serve 200'));
    await eventually(async () => (
      assert.match((await page.section('Came from')).join(), /^serve \| main \(\d+\) · 400 ms before$/)));
  });

  for (const clock of ['cpu', 'sampled']) {
    it(`shows a run that waited from its start to its end under the ${clock} clock`, async (t) => {
      const host = await startHost(t, { clock: 'real', env: { OBSERVATORY_CLOCK: clock } });
      await host.run('capture put key');
      const page = await watch(t, `${host.url}#tab=slowest`);
      await page.says('#empty', /No captured runs yet/);
      await host.run('leave');
      await page.row('key').click();
      await eventually(async () => assert.match((await labels(page)).join(), /^main:,put [\d.]+ m?s · key$/));
      const share = await endOf(page, 'put');
      assert.ok(share > 0.9 && share < 0.99, String(share));
    });
  }

  it('fetches the trace only when it is asked for, opens an interval there, and exports and saves it', async (t) => {
    const host = await startHost(t);
    await host.step('enter early; advance 1000; leave');
    await host.step(`budget late 500; enter late; context
      thread pool; under job; advance 2000; leave; thread main; leave`);
    const proxy = await startProxy(t, host);
    const page = await watch(t, proxy.url);
    const fetched = (pattern) => proxy.paths.filter((path) => pattern.test(path)).length;
    await page.says('#legend', /late/);
    const { x, y, width } = await page.locator('#plot').boundingBox();
    await page.mouse.move(x + width * 0.95, y + 30);
    await page.mouse.down();
    await page.mouse.move(x + width * 0.99, y + 30);
    await page.mouse.up();
    await page.says('#summary', /^2 s from/);
    assert.equal(fetched(/trace=/), 0);

    await page.button('Open in Trace').click();
    const interval = ['main:', 'late 2.00 s', 'pool:', 'job 2.00 s'];
    await shows(async () => (await labels(page)).filter((text) => !text.endsWith('…')), interval);
    await host.run('enter newer; advance 5000; leave');
    const refreshes = fetched(/stats.json$/);
    await shows(() => fetched(/stats.json$/) > refreshes + 1, true);
    assert.equal(fetched(/trace=/), 1);
    await page.button('Refresh').click();
    await eventually(async () => {
      await page.button('All').click();
      assert.ok((await labels(page)).includes('newer 5.00 s'));
    });

    const saved = async (entry) => JSON.parse(await readFile(await (await page.download(entry)).path(), 'utf8'));
    assert.deepEqual(await saved('Download the trace for Perfetto'), await host.get('stats.trace'));
    assert.deepEqual((await saved('Download JSON')).trace, (await host.get('stats.json?trace=1')).trace);

    await page.button('Phases').click();
    await page.says('#summary', /^2 s from/);
    const url = await savePage(t, page);
    await page.close();
    const copy = await watch(t, url, { offline: true });
    await copy.button('Trace').click();
    await copy.getByLabel('Incident').selectOption({ index: 1 });
    await shows(async () => (await copy.facts()).Budget, '500 ms');
    await copy.mouse.click(...await placeOf(copy, 'job'));
    await eventually(async () => assert.match((await copy.section('Came from')).join(), /^late \| main/));
  });
});
