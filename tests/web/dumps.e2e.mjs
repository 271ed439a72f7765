import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { it } from 'node:test';
import { gzipSync } from 'node:zlib';
import { dumpText, phase, timed } from './made_dumps.mjs';
import { savePage, shows, startHost, story, suite } from './rig.mjs';

const sample = readFileSync(new URL('../lib/report/dump-version-1.json', import.meta.url), 'utf8');
const storyTotals = ['compile | 1.00 s', '.parse | 600 ms', '..lex | 200 ms', '.emit | 300 ms', 'link | 500 ms'];

suite('dumps', (visit) => {
  async function told(t) {
    const host = await startHost(t);
    await host.run(story);
    const page = await visit(t, host.url);
    await shows(() => page.rows('Total'), storyTotals);
    return [page, host];
  }

  /** Drops a file on the half of the page that opens it, or on the half that compares with it. */
  async function drop(page, half, text) {
    const dataTransfer = await page.evaluateHandle((content) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([content], 'dropped.json'));
      return transfer;
    }, text);
    await page.dispatchEvent('main', 'dragover', { dataTransfer });
    await page.getByText(half).dispatchEvent('drop', { dataTransfer });
  }

  it('downloads a dump, opens it again and compares with it', async (t) => {
    const [page, host] = await told(t);
    const saved = await readFile(await (await page.download('Download JSON')).path(), 'utf8');
    assert.deepEqual(JSON.parse(saved).phases, (await host.get('stats.json')).phases);

    await host.run(`reset; enter compile; advance 100; enter parse; advance 900; leave
      enter check; advance 50; leave; leave; enter link; advance 250; leave`);
    await page.choose('Open a dump…', 'windows.json', Buffer.from(`\ufeff${saved}\r\n`, 'utf16le'));
    await page.says('#notices', /A saved dump: windows.json/);
    await shows(() => page.rows('Total'), storyTotals);
    await page.button('Back to live').click();

    await drop(page, 'Drop here to use as the baseline', saved);
    await shows(async () => (await page.rows('Δ total', 'Δ calls', 'Δ per call')).filter((row) => !/lex/.test(row)), [
      'compile | +50.0 ms | 0 | +5.0%', '.parse | +300 ms | -1 | +200.0%', '.check | +50.0 ms | +1 | –',
      '.emit | -300 ms | -1 | –', 'link | -250 ms | 0 | -50.0%']);
    assert.equal(await page.row('check').locator('.tag').textContent(), 'new');
    assert.equal(await page.row('emit').locator('.tag').textContent(), 'gone');
    assert.deepEqual(await page.row('link').locator('.better').allTextContents(), ['-50.0%', '-50.0%']);
  });

  for (const clock of ['tsc', 'sampled']) {
    it(`colours only time per call, and leads with the largest changes: ${clock} clock`, async (t) => {
      const run = (calls, foldMs, taken_unix_ms) => {
        const step = (name, ms, children = []) => {
          const made = phase(name, calls * ms * 1e6, children, { calls });
          return clock === 'sampled' ? made : { ...made, duration: timed(calls, made.total_ns / calls) };
        };
        const check = step('check', 1, [step('type', 1, [step('fold', foldMs)])]);
        return dumpText([step('parse', 50, [step('lex', 50)]), check], { clock, taken_unix_ms });
      };
      const short = (ms) => run(500, ms, Date.UTC(2025, 2, 4, 9, 30));
      const long = (ms) => run(2000, ms, Date.UTC(2025, 0, 31));
      const page = await visit(t, (await startHost(t)).url);
      for (const [now, before] of [[long, short], [short, long]]) {
        await page.choose('Open a dump…', 'now.json', now(13));
        await page.choose('Compare with a dump…', 'before.json', before(10));
        await page.says('#notices', now === long ? /before.json of 4 Mar/ : /before.json of 31 Jan/);
        await shows(() => page.rows('Δ per call', 'Δ self per call'),
          ['parse | 0 | 0', 'check | +25.0% | 0', '.type | +27.3% | 0', '..fold | +30.0% | +30.0%']);
        assert.deepEqual(await page.locator('#grid :is(.worse, .better)').allTextContents(),
          ['+25.0%', '+27.3%', '+30.0%', '+30.0%']);
        assert.equal(await page.locator('.better').count(), 0);
        assert.deepEqual(await page.locator('#changes .link').allTextContents(), ['fold+30.0%']);
      }
      await page.says('#notices', /now.json, taken on 4 Mar 2025, 09:30:00.*before.json of 31 Jan 2025, 00:00:00/);
      await page.says('#notices', /One run against one cannot tell a change from noise/);
      await page.locator('#changes .link').click();
      await shows(page.selected, '3 fold');
    });
  }

  it('downloads and saves the window and thread on show, and says so', async (t) => {
    const [page, host] = await told(t);
    await page.button('Mark').click();
    await page.says('#summary', /since the mark/);
    await host.run('enter link; advance 2000; leave; thread db; enter query; advance 1000; leave');
    await page.pickThread('main');
    await shows(() => page.rows('Total'), ['link | 2.00 s']);
    const holds = /3 s since the mark, only thread main \(\d+\)/;
    await page.says('#holds', holds);
    const download = await page.download('Download JSON');
    assert.match(download.suggestedFilename(), /-window-3s-thread-\d+\.json$/);
    const text = await readFile(await download.path(), 'utf8');
    const json = JSON.parse(text);
    assert.match(json.holds, holds);
    assert.deepEqual([json.elapsed_ns, json.phases.map(({ name, total_ns }) => [name, total_ns])],
      [3e9, [['link', 2e9]]]);

    const saved = await visit(t, await savePage(t, page));
    await saved.says('#notices', holds);
    assert.deepEqual(await saved.rows('Total'), ['link | 2.00 s']);
    await page.choose('Open a dump…', 'window.json', text);
    await page.says('#notices', holds);
  });

  it('keeps metric charts and each tab’s selection in a saved page', async (t) => {
    const host = await startHost(t);
    await host.step('count hits 1; advance 1000');
    await host.step(`count hits 50; depth jobs 7; ${story}`);
    await host.step('count hits 10; depth jobs 3; advance 1000');
    const page = await visit(t, `${host.url}#tab=metrics&select=hits`);
    await page.button('Phases').click();
    await page.row('link').click();
    await page.says('#details h2', /link/);
    const url = await savePage(t, page);
    await page.close();
    await host.stop();

    const saved = await visit(t, url);
    await saved.says('#details .chart .scale', /^250 ms\/s$/);
    await saved.button('Metrics').click();
    await shows(saved.selected, '1 hits');
    await saved.says('#details .chart .scale', /^25.0\/s$/);
    assert.equal(await saved.row('hits').locator('.spark .line').count(), 1);
    await saved.row('queue=jobs').click();
    await saved.says('#details .chart .scale', /^7$/);
  });

  it('opens the stored version 1 sample in every tab, and names what is wrong with other files', async (t) => {
    const [page] = await told(t);
    await drop(page, 'Drop here to open', sample);
    await shows(async () => (await page.rows('Total', 'Wait')).slice(0, 2),
      ['compile | 100 ms | –', '.emit | 61.0 ms | 1.50 s']);
    await page.says('#problems', /"lex" went past the limit on paths/);
    await page.keyboard.press('2');
    await shows(async () => (await page.rows('Value')).slice(-3), ['load | -0.25', 'timeout | +Inf', 'latency | 4']);
    await page.keyboard.press('3');
    await shows(() => page.rows('Open for'), ['main | 90.0 ms', 'idle | –']);
    await page.keyboard.press('4');
    await shows(() => page.rows('Duration'), ['compile | ', '.big.cc | 41.0 ms']);

    await page.choose('Open a dump…', 'packed.json.gz', gzipSync(sample.replaceAll('big.cc', 'packed.cc')));
    await shows(() => page.rows(), ['compile', '.packed.cc']);
    await page.goBack();
    await page.choose('Open a dump…', 'cut.json.gz', gzipSync(sample).subarray(0, 300));
    await page.says('#notices', /Cannot open cut.json.gz. It is compressed with gzip, but cut short/);
    await page.choose('Open a dump…', 'cut.json', sample.slice(0, 900));
    await page.says('#notices', /Cannot open cut.json. It is cut short/);
    await page.choose('Compare with a dump…', 'new.json', JSON.stringify({ ...JSON.parse(sample), version: 2 }));
    await page.says('#notices', /Cannot open new.json. It is a version 2 dump/);
    assert.deepEqual(await page.rows(), ['compile', '.big.cc']);
  });

  it('saves one file that opens from disk with no program and no network', async (t) => {
    const [page, host] = await told(t);
    await host.run('enter </script><!--é; advance 10; leave');
    await page.row('</script><!--é').waitFor();
    await page.row('parse').click();
    const url = await savePage(t, page);
    await page.close();
    await host.stop();

    const requests = [];
    const saved = await visit(t, url,
      { offline: true, before: (blank) => blank.on('request', (request) => requests.push(request.url())) });
    await shows(() => saved.rows('Total'), [...storyTotals, '</script><!--é | 10.0 ms']);
    assert.equal((await saved.facts()).Self, '400 ms');
    await saved.button('Flat').click();
    await shows(async () => (await saved.rows('Self'))[2], 'lex | 300 ms');
    assert.deepEqual(requests.filter((request) => !request.startsWith('data:')), [url]);
  });
});
