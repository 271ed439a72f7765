// Nothing is hidden or stale without a word.
import assert from 'node:assert/strict';
import { it } from 'node:test';
import { startProxy } from './proxy.mjs';
import { shows, startHost, suite } from './rig.mjs';

const work = (thread, name, ms) => `thread ${thread}; enter ${name}; advance ${ms}; leave;`;

suite('honesty', (visit) => {
  it('shows what a thread did since the mark, and says when a reload has moved the mark', async (t) => {
    const host = await startHost(t);
    await host.step(work('db', 'query', 1000));
    await host.step(work('ui', 'paint', 1000));
    const page = await visit(t, host.url);
    await page.button('Mark').click();
    await page.says('#summary', /since the mark/);
    await host.run(work('db', 'query', 250) + work('late', 'load', 30));
    await page.pickThread('db');
    await shows(() => page.rows('Total', 'Calls'), ['query | 250 ms | 1']);
    await host.run(work('later', 'save', 20));
    await page.pickThread('later');
    await shows(() => page.rows('Total'), ['save | 20.0 ms']);
    await page.pickThread('db');
    await page.says('#summary', /^300 ms since the mark · most in query/);
    assert.equal(await page.isVisible('#notices'), false);

    await page.reload();
    await page.says('#notices', /The mark moved. Nothing was kept of this thread.*counts from the start/);
    assert.deepEqual(await page.rows('Total'), ['query | 1.25 s']);
    // A mark within a step of history.
    const { process: { started_unix_ms: started } } = await host.get('stats.json');
    await page.goto(`${host.url}#window=mark&mark=${started + 3400}`);
    await page.says('#notices', /The mark moved. The nearest step of history is 400 ms before the mark/);
    await page.says('#summary', /^1.3 s since 400 ms before the mark/);
    assert.equal((await page.rows('Total'))[0], 'paint | 1.00 s');
  });

  it('gives a new phase its row wherever the pointer rests', async (t) => {
    const host = await startHost(t);
    await host.run('enter a; advance 20; leave; enter b; advance 10; leave');
    const page = await visit(t, `${host.url}#all=open`);
    await page.row('b').hover();
    await host.run('enter a; enter inner; advance 5; leave; leave');
    await shows(() => page.rows(), ['a', '.inner', 'b']);
    await page.hover('#grid', { position: { x: 300, y: 200 } });
    await host.run('enter c; advance 90; leave');
    await shows(() => page.rows(), ['c', 'a', '.inner', 'b']);
  });

  it('keeps a visible phase that is inside a hidden one', async (t) => {
    const host = await startHost(t);
    await host.run(`enter _pool; enter _lock; leave; ${work('main', 'work', 900)} leave; ${work('main', 'idle', 100)}`);
    const page = await visit(t, host.url);
    await shows(() => page.rows('Total'), ['(hidden) | 900 ms', '.work | 900 ms', 'idle | 100 ms']);
    await page.says('#summary', /most in work \(90.0%\)/);
    assert.doesNotMatch(await page.textContent('main'), /_pool|_lock/);
    await page.button('Flat').click();
    await shows(() => page.rows('Self'), ['work | 900 ms', 'idle | 100 ms']);
  });

  it('stays paused across a change of thread and a restart, and then raises a dismissed problem again', async (t) => {
    const problem = 'count twice 1; gauge twice 2;';
    const host = await startHost(t);
    await host.step(problem + work('db', 'query', 20000) + work('ui', 'paint', 10000));
    const page = await visit(t, (await startProxy(t, host)).url);
    await page.button('Dismiss').click();
    await page.button('Pause').click();
    await page.says('#status', /Paused/);
    await host.run(work('db', 'query', 5000));
    await page.pickThread('db');
    await shows(() => page.rows('Total'), ['query | 20.0 s']);

    const next = await startHost(t);
    await next.step(problem + work('db', 'query', 3000));
    host.url = next.url;
    await page.pickThread('All threads');
    await page.button('10 s').click();
    await page.says('#summary', /^32 s since the start: history no longer has that window/);
    assert.deepEqual(await page.rows('Total'), ['query | 20.0 s', 'paint | 10.0 s']);
    assert.equal(await page.isVisible('#problems'), false);

    await page.button('Resume').click();
    await page.says('#notices', /^Restarted/);
    await shows(() => page.rows('Total'), ['query | 3.00 s']);
    await page.says('#problems', /twice/);
  });

  it('gives the age of the data while the program is frozen', async (t) => {
    const host = await startHost(t);
    const page = await visit(t, host.url);
    await page.says('#status', /^Live$/);
    await page.evaluate(() => new MutationObserver(() => {
      window.firstAge ??= /(\d+) s old/.exec(document.getElementById('status').textContent)?.[1];
    }).observe(document.getElementById('status'), { subtree: true, childList: true, characterData: true }));
    const thaw = host.freeze();
    await page.says('#status', /^Stale: \d+ s old$/);
    assert.ok(Number(await page.evaluate(() => window.firstAge)) >= 3);
    thaw();
    await page.says('#status', /^Live$/);
  });
});
