import assert from 'node:assert/strict';
import { it } from 'node:test';
import { shows, startHost, suite } from './rig.mjs';

suite('time', (visit) => {
  /** 80 s, sampled at 10, 20, 70 and 80 s, with a spike from 10 to 20. */
  async function withPast(t) {
    const host = await startHost(t);
    await host.step('enter steady; advance 1000; leave; advance 7000');
    await host.step('count hits 50; enter spike; advance 8000; leave; advance 2000');
    await host.step('count hits 500; enter steady; advance 5000; leave; advance 45000');
    await host.step('count hits 20; enter steady; advance 2000; leave; advance 8000');
    return host;
  }

  it('gives each viewer a window of its own, also over what came before the page and a reset', async (t) => {
    const host = await withPast(t);
    const [first, second] = [await visit(t, host.url), await visit(t, host.url)];
    await first.button('10 s').click();
    await shows(() => first.rows('Total', 'Calls', 'Rate', 'Mean', 'Max'),
      ['steady | 2.00 s | 1 | 0.100/s | 2.00 s | –']);
    await shows(() => second.rows('Total', 'Calls'), ['steady | 8.00 s | 3', 'spike | 8.00 s | 1']);
    await second.button('1 min').click();
    await shows(() => second.rows('Total', 'Calls', 'Max'), ['steady | 7.00 s | 2 | 5.00 s']);
    await first.says('#summary', /^The last 10 s.*2.00 s in phases, 20.0% of one thread/);

    await host.run('reset; enter steady; advance 300; leave');
    await shows(() => first.rows('Total', 'Calls'), ['steady | 2.30 s | 2']);
    await second.button('Since start').click();
    await shows(() => second.rows('Total', 'Calls'), ['steady | 300 ms | 1']);
    await second.says('#summary', /^300 ms since the last reset/);
  });

  it('charts self time, and shows the tree of an interval that is dragged or keyed', async (t) => {
    const host = await withPast(t);
    const page = await visit(t, host.url);
    await page.says('#legend', /spike.*steady/);
    const past = await host.get('stats/internal/timeline');
    const box = await page.locator('#plot').boundingBox();
    const moveTo = (s) => page.mouse.move(
      box.x + (box.width * (s * 1000 - past.first_ms)) / (past.last_ms - past.first_ms), box.y + box.height / 2);
    await moveTo(12);
    await page.mouse.down();
    await moveTo(19);
    await page.mouse.up();
    await shows(() => page.rows('Total', 'Calls'), ['spike | 8.00 s | 1']);
    await page.says('#summary', /^10 s from/);
    await page.says('.tip', /spike800 ms\/s/);

    await page.reload();
    await shows(() => page.rows('Total'), ['spike | 8.00 s']);
    await page.press('#plot', 'Shift+ArrowRight');
    await shows(() => page.rows('Total'), ['spike | 8.00 s', 'steady | 5.00 s']);
    await page.button('Metrics').click();
    await shows(() => page.rows('Value', 'Rate'), ['hits | 550 | 9.17/s']);
    await page.keyboard.press('Escape');
    await shows(() => page.rows('Value'), ['hits | 570']);
  });

  it('draws a phase’s and a metric’s course from before the page was opened', async (t) => {
    const host = await withPast(t);
    const page = await visit(t, `${host.url}#select=spike`);
    await page.says('#details .chart .scale', /^800 ms\/s$/);
    await page.button('Metrics').click();
    await page.row('hits').locator('.spark .line').waitFor({ state: 'attached' });
    await page.row('hits').click();
    await page.says('#details .chart .scale', /^10.0\/s$/);
    await page.says('#details .ends', /2.00\/s now/);
  });

  it('counts from a mark, and stands still while paused', async (t) => {
    const host = await startHost(t);
    await host.run('enter work; advance 1000; leave');
    const [page, other] = [await visit(t, host.url), await visit(t, host.url)];
    await page.button('Mark').click();
    await page.says('#empty', /Nothing ran here/);
    await host.run('enter work; advance 250; leave');
    await shows(() => page.rows('Total', 'Calls'), ['work | 250 ms | 1']);
    await page.button('Pause').click();
    await page.says('#status', /Paused/);
    // A request that was under way may still land, so the clock moves only after the other page's next refresh.
    for (const [ms, total] of [[0, '1.25 s | 3'], [100, '1.35 s | 4'], [100, '1.45 s | 5']]) {
      await host.run(`enter work; advance ${ms}; leave`);
      await shows(() => other.rows('Total', 'Calls'), [`work | ${total}`]);
    }
    assert.deepEqual(await page.rows('Total'), ['work | 250 ms']);
    await page.button('Resume').click();
    await shows(() => page.rows('Total', 'Calls'), ['work | 450 ms | 4']);
  });

  it('keeps windows in the page when history is off', async (t) => {
    const host = await startHost(t, { historyBytes: 0 });
    await host.run('enter work; advance 60000; leave');
    const page = await visit(t, `${host.url}#window=10`);
    await page.says('#footer', /History is off/);
    assert.equal(await page.isVisible('#timeline'), false);
    await host.run('enter work; advance 3000; leave');
    await shows(() => page.rows('Total'), ['work | 3.00 s']);
    await page.says('#summary', /^The last 3 s, all there is so far/);
  });

  it('says what the cap has cost the history', async (t) => {
    const host = await startHost(t, { historyBytes: 100 << 10 });
    await host.step('enter work; advance 1000');
    const page = await visit(t, host.url);
    await host.step('many 1000; advance 1000',
      async () => assert.equal((await host.get('stats/internal/timeline')).scope, 'none'));
    await page.says('#footer', /No history: too many paths to fit in 100 KiB/);
  });
});
