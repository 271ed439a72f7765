// Where the page could give a confident answer that is wrong.
import assert from 'node:assert/strict';
import { it } from 'node:test';
import { busyPool, dumpText, loopOf, phase } from './made_dumps.mjs';
import { eventually, shows, startHost, suite } from './rig.mjs';

suite('wrong answers', (visit) => {
  it('compares across running calls and loops, and refuses a baseline under another kind of clock', async (t) => {
    const page = await visit(t, (await startHost(t)).url);
    const compare = async (name, now, before, clock = 'tsc') => {
      await page.choose('Open a dump…', `${name}.json`, dumpText(now, { clock: 'tsc', elapsed_ns: 14e9 }));
      await page.choose('Compare with a dump…', `old-${name}.json`, dumpText(before, { clock, elapsed_ns: 4e9 }));
      await page.says('#notices', new RegExp(` ${name}.json.*old-${name}.json`));
    };
    await compare('pool', busyPool(264, 650), busyPool(80, 500));
    await page.says('#changes', /per callcompress≈\+30.0%$/);
    await compare('loop', loopOf(200), loopOf(60));
    await page.says('#changes', /None that matters/);
    assert.equal((await page.rows('Δ per call', 'Δ self per call'))[0], 'main loop | 0 | 0');
    await compare('nap', [phase('nap', 1e9)], [phase('nap', 1e6)], 'cpu');
    await page.says('#notices', /Not compared. old-nap.json has the cpu clock and this the tsc clock/);
    assert.doesNotMatch(await page.textContent('#view'), /Δ|Largest changes/);
  });

  it('leaves an idle phase out of the headline, the shares and the icicle, and keeps its time', async (t) => {
    const page = await visit(t, `${(await startHost(t)).url}#all=open`);
    const loop = phase('loop', 0, [phase('epoll', 8e9, [], { idle: true }), phase('get', 1.5e9), phase('set', 0.5e9)]);
    await page.choose('Open a dump…', 'server.json', dumpText([loop], { elapsed_ns: 10e9 }));
    await page.says('#summary', /most in get \(75.0%\)2.00 s in phases, 20.0% of one thread · 8.00 s idle/);
    assert.deepEqual((await page.rows('Total', 'Share')).map((row) => row.replace(/^\W+/, '')),
      ['loop | 10.0 s | 100.0%', 'get | 1.50 s | 75.0%', 'set | 500 ms | 25.0%', 'epoll | 8.00 s | –']);
    assert.doesNotMatch(await page.textContent('#icicle'), /epoll/);
  });

  it('gives the percentiles of an interval that has a phase’s first call', async (t) => {
    const host = await startHost(t);
    await host.step('advance 1000');
    await host.step('enter load; advance 5000; leave');
    const page = await visit(t, host.url);
    await page.says('#legend', /load/);
    await page.press('#plot', 'ArrowLeft');
    await page.says('#summary', /^5 s from/);
    assert.deepEqual(await page.rows('Mean', 'p50', 'p99'), ['load | 5.00 s | 5.00 s | 5.00 s']);
  });

  it('sorts another window anew under the pointer, and says when it holds an order', async (t) => {
    const host = await startHost(t);
    await host.step('enter a; advance 50000; leave');
    await host.step('enter a; advance 1000; leave; enter b; advance 9000; leave');
    const page = await visit(t, `${host.url}#mode=flat`);
    await shows(() => page.rows(), ['a', 'b']);
    await page.button('10 s').click();
    await shows(() => page.rows(), ['b', 'a']);
    await page.row('b').hover();
    await page.goBack();
    await shows(() => page.rows('Self'), ['a | 51.0 s', 'b | 9.00 s']);
    await page.row('b').hover();
    await host.run('enter b; advance 60000; leave');
    await page.says('#grid .head', /order held under the pointer/);

    // Running calls keep both rows there across the mark.
    await host.run('enter a; thread other; enter b');
    await page.locator('#grid .running').nth(1).waitFor();
    await page.keyboard.press('m');
    await page.says('#summary', /since the mark/);
    await host.run('thread main; leave; thread other; advance 300; leave; thread main; enter a; advance 100');
    await shows(() => page.rows('Self'), ['b | 300 ms', 'a | 100 ms']);
  });

  it('does not put metrics under a thread’s name, and keeps a family’s past when a series is removed', async (t) => {
    const host = await startHost(t);
    await host.step('enter work; advance 1000; leave');
    await host.step('request GET 200 900; request PUT 200 10; advance 1000');
    await host.step('request PUT 200 10; advance 1000');
    const page = await visit(t, host.url);
    await page.pickThread('main');
    await page.says('#holds', /only thread main/);
    await page.button('Metrics').click();
    await page.says('#holds', /, all threads/);
    assert.equal(await page.locator('#window select').count(), 0);

    await page.row('http_requests').click();
    const chart = page.locator('#details section', { hasText: 'Rate over time' });
    await shows(() => chart.locator('.scale').textContent(), '910/s');
    await host.step('remove GET 200; request PUT 200 20; advance 1000');
    await shows(() => chart.locator('.ends :last-child').textContent(), '20.0/s now');
    assert.equal(await chart.locator('.scale').textContent(), '910/s');
  });

  it('gives a slow run the work that a pool did for it, and keeps a hung call out of the average', async (t) => {
    const host = await startHost(t);
    const run = (detail, ms) => `thread main; capture request ${detail}; enter parse; advance 10; leave; context;
      thread pool; under resize; advance ${ms}; leave; thread main; leave;`;
    await host.run(run('/a', 3) + run('/b', 2) + run('/c', 2) + run('/slow', 253));
    await host.run('thread stuck; capture request /hung; enter parse; advance 90000');
    const page = await visit(t, `${host.url}#tab=slowest`);
    await page.row('/slow').click();
    await shows(async () => (await page.section('Beside the average of 4')).slice(1), [
      'request | 263 ms | 75.0 ms | +188 ms | 1 | 1', 'resizeother thread | 253 ms | 65.0 ms | +188 ms | 1 | 1',
      'parse | 10.0 ms | 10.0 ms | 0 | 1 | 1']);
    await page.says('#details', /excess is in request › resize: 188 ms.*1 run still running/);

    await page.choose('Open a dump…', 'untraced.json', JSON.stringify(await host.get('stats.json')));
    await page.row('/slow').click();
    await eventually(async () => assert.equal((await page.section('Beside the average')).at(-1),
      'resize | – | 65.0 ms | – | – | 1'));
  });

  it('does not count a window’s dump from the start, and takes a merge’s rates from its wall time', async (t) => {
    const page = await visit(t, (await startHost(t)).url);
    const [phases, end] = [[phase('cc', 8e9, [], { calls: 8 })], Date.UTC(2025, 0, 1, 12)];
    await page.choose('Open a dump…', 'window.json',
      dumpText(phases, { elapsed_ns: 10e9, taken_unix_ms: end, process: { pid: 7, started_unix_ms: end - 3600e3 } }));
    await page.says('#summary', /^10 s up to 12:00:00/);
    const process = { started_unix_ms: end - 2000, exit_status: 2 };
    await page.choose('Open a dump…', 'make.json',
      dumpText(phases, { elapsed_ns: 8e9, wall_ns: 2e9, taken_unix_ms: end, process }));
    await page.says('#summary', /^2 s from the first start to the last end.*summed over 4.00 threads/);
    assert.deepEqual([await page.rows('Rate'), await page.textContent('#failure')], [['cc | 4.00/s'], 'exit status 2']);
  });

  it('says what a fleet does not carry', async (t) => {
    const page = await visit(t, `${(await startHost(t)).url}`);
    const end = Date.UTC(2025, 0, 1, 12);
    await page.choose('Open a dump…', 'fleet.json', dumpText([phase('serve', 9e9, [], { calls: 50 })], {
      instances: 3, elapsed_ns: 3600e9, taken_unix_ms: end, process: { name: 'api', started_unix_ms: end - 3600e3 },
    }));
    await page.says('#summary', /^1 h 0 min up to 12:00:00/);
    await page.row('serve').click();
    await page.says('#details', /A fleet does not carry the durations/);
    assert.equal((await page.facts()).Running, undefined);
    for (const tab of ['Metrics', 'Threads', 'Slowest', 'Trace']) {
      await page.button(tab).click();
      await page.says('#empty', new RegExp(`^A fleet does not carry (a )?${tab.slice(0, 4)}`, 'i'));
    }
  });

  it('says that text is withheld and how to get it, and not that the program has a problem', async (t) => {
    const host = await startHost(t);
    await host.run('capture query ~; advance 5; leave');
    const dump = await host.get('stats.json');
    dump.slowest[0].runs[0].detail = '';
    dump.problems = [{ kind: 'text_withheld', count: 1, message: 'Set OBSERVATORY_TOKEN.' }];
    const page = await visit(t, `${host.url}#tab=slowest`);
    await page.choose('Open a dump…', 'other-user.json', JSON.stringify(dump));
    await page.says('#notices', /Names and numbers only. Set OBSERVATORY_TOKEN./);
    await shows(() => page.rows(), ['query', '.(detail withheld)']);
    assert.equal(await page.isVisible('#problems'), false);
  });
});
