// From a symptom to its cause.
import assert from 'node:assert/strict';
import { it } from 'node:test';
import { labels, placeOf, watchCanvas } from './canvas.mjs';
import { profiledText } from './made_dumps.mjs';
import { checkAccess, eventually, savePage, shows, startHost, suite } from './rig.mjs';

const repeated = (count, script) => Array.from({ length: count }, (_, i) => script(i)).join(';');

suite('finding the cause', (visit) => {
  const watch = (t, url, options) => visit(t, url, { before: (blank) => blank.addInitScript(watchCanvas), ...options });
  const lanes = async (page) => (await labels(page)).filter((text) => text.endsWith(':'));
  const selected = (page) => page.textContent('#lanes [role=status]');

  it('names the holder of a lock that sixteen threads wait for, and its waiters once', async (t) => {
    const host = await startHost(t);
    await host.run(`budget put 50; thread holder; enter flush; advance 300; enter fsync; advance 200;
      ${repeated(16, (i) => `thread w${i}; capture put key${i}; enter lock`)}; advance 900;
      thread holder; leave; leave; ${repeated(16, (i) => `thread w${i}; leave; advance 1; leave`)}`);
    const page = await watch(t, `${host.url}#tab=slowest`);
    await page.row('key15').click();
    await eventually(async () => {
      const lines = await page.section('Meanwhile on other threads');
      assert.match(lines[0], /^fsync \| holder \(\d+\) · 1.10 s$/);
      assert.equal(lines.at(-1), 'lock | 15 threads · 15 × up to 914 ms');
    });
    await shows(async () => (await lanes(page)).slice(0, 2), ['w15:', 'holder:']);
    await page.button('Open in Trace').click();
    await page.waitForSelector('#trace canvas');
    await page.keyboard.press('ArrowDown');
    await page.says('#lanes [role=status]', /^lock 915 ms, on w15 /);
    await page.says('#incidents', /^1 incident.* put, 916 ms, the worst of 16$/);
  });

  it('stays usable with a thread for each request', async (t) => {
    const host = await startHost(t);
    await host.run(repeated(2000, (i) => (
      `thread r${i}; enter ${i === 1500 ? 'upload' : 'get'}; advance 5; leave; advance 0.001; exit r${i}`)));
    const page = await watch(t, host.url);
    await page.button('Trace').click();
    await shows(async () => (await lanes(page)).length > 10, true);
    // The focus is still on the tab's button.
    await page.keyboard.press('w');
    await page.waitForURL(/zoom=/);

    await page.fill('#search', 'upload');
    await page.press('#search', 'Enter');
    await page.says('#lanes [role=status]', /^upload 5.00 ms, on r1500 /);
    await page.fill('#search', '');
    await eventually(async () => assert.ok((await lanes(page)).length > 10 && (await lanes(page)).includes('r1500:')));
    for (let i = 0; i < 8; i++) {
      await page.button('Zoom in').click();
      await eventually(async () => assert.ok((await lanes(page)).includes('r1500:')));
    }
    await eventually(async () => {
      const shown = await lanes(page);
      assert.ok(shown.length >= 5 && shown.length <= 8 && shown.every((name) => /^r1(49|50)\d/.test(name)), `${shown}`);
    });
    await placeOf(page, 'upload 5.00 ms');

    await page.fill('#search', 'r1234');
    await page.says('#matches', /^1 match/);
    await page.press('#search', 'Enter');
    await page.says('#lanes [role=status]', /^get 5.00 ms, on r1234 /);
  });

  it('follows a request forwards, and opens it whole across the threads that it ran on', async (t) => {
    const host = await startHost(t);
    await host.run(`thread idle; enter poll; thread main; advance 5000; task serve; advance 300; suspend; advance 400
      thread pool; resume; advance 200; context; end; thread disk; under write; advance 600; leave; advance 5000`);
    const page = await watch(t, `${host.url}#tab=trace&search=serve`);
    await page.says('#matches', /^2 matches/);
    await page.press('#search', 'Enter');
    await eventually(async () => assert.match((await page.section('Went on in')).join(), /^serve \| pool .* 200 ms$/));
    await page.locator('#details section:last-child button').click();
    await eventually(async () => assert.match((await page.section('Went on in')).join(), /^write \| disk .* 600 ms$/));
    await page.fill('#search', '');
    await page.getByRole('button', { name: '1.50 s on 3 threads' }).click();
    await shows(() => labels(page),
      ['main:', 'serve 300 ms', 'pool:', 'serve 200 ms', 'disk:', 'write 600 ms', 'idle:', 'poll 11.5 s so far']);
  });

  it('charts a frame’s durations against its budget, and opens its spike from the chart, a bar and Max', async (t) => {
    const host = await startHost(t);
    const frames = (ms) => repeated(30, (i) => `enter frame; advance ${i === 20 ? ms : 16}; leave`);
    await host.step('budget frame 20; advance 1000');
    for (const ms of [16, 16, 704, 16, 90]) await host.step(frames(ms));
    const page = await watch(t, `${host.url}#select=frame`);
    const section = (title, shown = page) => shown.locator('#details section', { hasText: title });
    const isSpikeOpen = async (shown, text) => {
      await eventually(async () => assert.match(await selected(shown), new RegExp(`^frame ${text}, on main`)));
      await placeOf(shown, `frame ${text}`);
      await shown.goBack();
    };
    await shows(() => section('Duration over time').locator('.scale, .limit, .key').allTextContents(),
      ['budget 20.0 ms', '≈705 ms', 'max', 'p99', 'p50']);
    await shows(() => section('Recent calls: 120').locator('i.danger').count(), 2);
    await checkAccess(page);

    const clickAt = async (share) => {
      const chart = section('Duration over time').locator('.chart');
      await chart.click({ position: { x: (await chart.boundingBox()).width * share, y: 40 } });
    };
    await clickAt(0.6);
    await isSpikeOpen(page, '704 ms');
    await clickAt(0.95);
    await isSpikeOpen(page, '90.0 ms');
    await page.click('.strip [title^="90.0 ms"]');
    await isSpikeOpen(page, '90.0 ms');
    await page.locator('#details dd button').click();
    await isSpikeOpen(page, '704 ms');

    await host.run('enter frame; advance 33; leave');
    await section('Recent calls').getByText('Refresh').click();
    await page.waitForSelector('.strip [title^="33.0 ms"]');
    const saved = await watch(t, await savePage(t, page));
    await section('Duration over time', saved).getByText('Open the longest').click();
    await isSpikeOpen(saved, '704 ms');

    await page.goto(`${host.url}#tab=trace&select=longest-x-0-5-6-0-0`);
    await page.says('#details', /^That call is not in the trace/);
  });

  it('searches, opens and ranks functions in Flat and Bottom-up', async (t) => {
    const page = await visit(t, `${(await startHost(t)).url}#mode=flat`);
    await page.choose('Open a dump…', 'profiled.json', profiledText());
    await page.fill('#search', 'pack');
    await shows(() => page.rows('Self'), ['pack | ≈40.0 ms']);
    await page.fill('#search', '');
    await page.row('encode').locator('.label').click();
    await page.locator('#details button.link', { hasText: 'mix' }).click();
    await shows(() => page.rows('Self'), ['mix | ≈320 ms', 'run | ≈40.0 ms', 'pack | ≈40.0 ms', 'start | ≈30.0 ms']);
    assert.equal(await page.selected(), '1 mix');
    await shows(() => page.section('Phases that it ran in'), ['encode | ≈320 ms · 100.0%']);
    await page.button('Bottom-up').click();
    await page.row('mix').locator('.twisty').click();
    await shows(async () => (await page.rows('Of total')).slice(1, 3), ['.run | ≈93.8%', '.pack | ≈6.3%']);
    await page.button('Top-down').click();
    await shows(page.selected, '4 mix');
  });
});
