// The page as `observatory view` serves it, over several programs or files.
import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { it } from 'node:test';
import { pathToFileURL } from 'node:url';
import { gzipSync } from 'node:zlib';
import { listen, startProxy } from './proxy.mjs';
import { atEnd, checkAccess, eventually, savePage, scratchFolder, shows, startHost, suite } from './rig.mjs';

/** Gives the page's URL. */
async function startView(t, sources, cwd) {
  assert.ok(process.env.WEB_COMMAND, 'Set WEB_COMMAND to the path of the program observatory, as CTest does.');
  const child = spawn(process.env.WEB_COMMAND, ['view', '--timeout', '120', ...sources],
    { cwd, stdio: ['ignore', 'pipe', 'pipe'], env: { ...process.env, OBSERVATORY_TOKEN: '' } });
  const closed = once(child, 'close');
  atEnd(t, () => child.kill() && closed);
  let errors = '';
  child.stderr.on('data', (text) => { errors += text; });
  for await (const line of createInterface(child.stdout)) return /http:\S+/.exec(line)[0];
  await closed;
  assert.fail(errors);
}

suite('sources', (visit) => {
  const marks = (page) => page.locator('#sources .tag').allTextContents();
  const pick = (page, source) => page.getByLabel('Source', { exact: true }).selectOption(source);

  it('shows the sum of programs or any one, and marks an unreachable and a restarted one', async (t) => {
    const [first, second] = await Promise.all([startHost(t), startHost(t)]);
    await first.run('enter serve; advance 3000; leave');
    await second.run('capture serve key; advance 1000; leave; enter own; advance 500; leave');
    const proxy = await startProxy(t, second);
    const page = await visit(t, await startView(t, [first.url, proxy.url]), { viewport: { width: 920, height: 700 } });
    await shows(() => page.rows('Total'), ['serve | 4.00 s', 'own | 500 ms']);
    assert.deepEqual(await marks(page), []);
    await page.button('Slowest').click();
    await page.row('key').click();
    await page.waitForSelector('#waterfall canvas');
    await page.button('Open in Trace').click();
    await page.says('#lanes [role=status]', /^serve 1.00 s, on web_host \d+ › main/);
    await page.button('Phases').click();

    await page.button('Mark').click();
    await page.says('#summary', /since the mark/);
    await pick(page, '1');
    await shows(() => page.rows('Total'), ['serve | 1.00 s', 'own | 500 ms']);
    await page.says('#summary', /since the start/);
    await page.waitForURL(/source=1/);
    assert.equal(await page.isVisible('#notices'), false);

    await second.stop();
    await page.says('#notices', /\/apps\/one\/stats is unreachable. \w.* These numbers are from \d\d:/);
    await page.says('#status', /^Disconnected$/);
    await checkAccess(page);
    await page.button('Show all sources').click();
    await shows(() => page.rows('Total'), ['serve | 4.00 s', 'own | 500 ms']);
    await shows(() => marks(page), ['1 unreachable']);
    await page.says('#sources option:last-child', /^\(unreachable\) http/);

    const next = await startHost(t);
    await next.run('enter own; advance 200; leave');
    second.url = next.url;
    await shows(() => marks(page), ['1 restarted']);
    await shows(() => page.rows('Total'), ['serve | 4.00 s', 'own | 700 ms']);
    await page.says('#sources option:last-child', /^\(restarted\) http/);
    await pick(page, '1');
    await shows(() => page.rows('Total'), ['own | 200 ms']);
  });

  it('keeps a late source’s past out of windows, counts a program once, and says if none answers', async (t) => {
    const [early, late] = await Promise.all([startHost(t), startHost(t)]);
    await early.run('enter serve; advance 3000; leave');
    await late.run('count hits 500; enter batch; advance 600000; leave');
    const behind = { url: await listen(t, (_, reply) => reply.writeHead(503).end()) };
    const [proxy, second] = await Promise.all([startProxy(t, behind), startProxy(t, early)]);
    const page = await visit(t, await startView(t, [early.url, proxy.url, second.url]));
    await shows(() => page.rows('Total'), ['serve | 3.00 s']);
    await shows(() => marks(page), ['1 unreachable', '1 duplicate']);
    await page.button('Mark').click();
    await page.says('#summary', /since the mark/);
    const saved = await visit(t, await savePage(t, page));
    await saved.says('#notices', /1 source unreachable when it was saved. http\S+\/apps\/one\/stats: .*503/);

    behind.url = late.url;
    await page.says('#notices', /Only in “Since start”.*\/stats: 10 min 2 s./);
    await late.run('count hits 7; enter batch; advance 40; leave');
    await shows(() => page.rows('Total', 'Calls'), ['batch | 40.0 ms | 1']);
    await page.button('Metrics').click();
    await shows(() => page.rows('Value'), ['hits | 7']);
    await page.button('Since start').click();
    await shows(() => page.rows('Value'), ['hits | 507']);
    await page.button('Phases').click();
    await shows(() => page.rows('Total'), ['batch | 10.0 min', 'serve | 3.00 s']);
    assert.match(await page.textContent('#plot .scale'), /% of a thread/);

    await Promise.all([early.stop(), late.stop()]);
    await page.says('#status', /^Disconnected$/);
    await page.says('#notices', /^No program answers./);
  });

  it('lists many processes by time, and finds a call’s row under its process', async (t) => {
    const folder = await scratchFolder(t);
    const hosts = await Promise.all([startHost(t), startHost(t), startHost(t)]);
    const pids = [];
    for (const [i, host] of hosts.entries()) {
      await host.run(`enter compile; advance 100; enter lex; advance ${[200, 900, 50][i]}; leave; leave`);
      const dump = await host.get('stats.json?trace=1');
      pids.push(dump.process.pid);
      await writeFile(join(folder, `${i}.json`), JSON.stringify(dump));
    }
    const written = (...options) => {
      const file = join(folder, `${options.length}.html`);
      execFileSync(process.env.WEB_COMMAND, ['report', folder, '-o', file, ...options]);
      return pathToFileURL(file).href;
    };
    for (const url of [await startView(t, [folder]), written(), written('--by', 'process')]) {
      const page = await visit(t, url);
      await page.button('Processes').click();
      await shows(() => page.rows('In phases', 'pid', 'Most in'), [`web_host | 1.00 s | ${pids[1]} | lex`,
        `web_host | 300 ms | ${pids[0]} | lex`, `web_host | 150 ms | ${pids[2]} | compile`]);
      await page.row(String(pids[0])).click();
      await page.button('Show in Trace').click();
      await page.says('#matches', /^1 match/);
      await page.press('#search', 'Enter');
      await page.button('Show in tree').click();
      await shows(async () => (await page.facts()).Total, url.endsWith('2.html') ? '300 ms' : '1.45 s');
    }
  });

  it('does not call files live, and offers a way out of a link to a source that is not there', async (t) => {
    const folder = await scratchFolder(t);
    const host = await startHost(t);
    await host.run('budget put 50; enter put; advance 400; enter lock; advance 1400; leave; leave');
    const json = await host.get('stats.json?trace=1');
    const dump = JSON.stringify({ ...json, taken_unix_ms: Date.UTC(2025, 0, 1, 12, 0, 10) });
    await writeFile(join(folder, '<i>a.json'), dump);
    await writeFile(join(folder, 'b.json.gz'), gzipSync(dump));
    const url = await startView(t, ['<i>a.json', 'b.json.gz'], folder);
    const page = await visit(t, `${url}#source=2`, { expected: /^400 /, viewport: { width: 375, height: 667 } });
    await page.says('#notices', /The server answered 400. Parameter "source"/);
    await page.button('Show all sources').click();
    await shows(() => page.rows('Total'), ['put | 3.60 s', '.lock | 2.80 s']);
    await page.says('#status', /^File$/);
    await page.says('#notices', /^Not live. These numbers are from 1 Jan 2025, 12:00:10/);
    await page.says('#sources', /^All sources<i>a.jsonb.json.gz$/);
    await checkAccess(page);

    // The two have the same numbers for their processes and threads.
    await page.button('Trace').click();
    await page.getByLabel('Incident').selectOption({ index: 1 });
    await eventually(async () => assert.match((await page.section('Meanwhile on other threads')).at(-1),
      /^lock \| web_host \d+ › main/));
    await pick(page, '0');
    await page.button('Phases').click();
    await shows(() => page.rows('Total'), ['put | 1.80 s', '.lock | 1.40 s']);
  });
});
