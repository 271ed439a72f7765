import assert from 'node:assert/strict';
import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { it } from 'node:test';
import { pathToFileURL } from 'node:url';
import { atEnd, shows, startHost, story, suite } from './rig.mjs';

const sample = await readFile(new URL('../lib/report/dump-version-1.json', import.meta.url), 'utf8');
const storyTotals = ['compile | 1.00 s', '.parse | 600 ms', '..lex | 200 ms', '.emit | 300 ms', 'link | 500 ms'];

await suite('dumps', (visit) => {
  async function told(t, options) {
    const host = await startHost(t);
    await host.run(story);
    const page = await visit(t, host.url, options);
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
    assert.equal(await page.row('link').locator('.better').count(), 3);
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
    await shows(() => page.rows('Busy for'), ['main | 90.0 ms', 'idle | –']);
    await page.keyboard.press('4');
    await shows(() => page.rows('Duration'), ['compile | ', '.big.cc | 41.0 ms']);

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
    const folder = await mkdtemp(join(tmpdir(), 'observatory-'));
    atEnd(t, () => rm(folder, { recursive: true }));
    const download = await page.download('Save as HTML');
    const file = join(folder, download.suggestedFilename());
    await download.saveAs(file);
    await page.close();
    await host.stop();

    const requests = [];
    const saved = await visit(t, pathToFileURL(file).href,
      { offline: true, before: (blank) => blank.on('request', (request) => requests.push(request.url())) });
    await shows(() => saved.rows('Total'), [...storyTotals, '</script><!--é | 10.0 ms']);
    assert.equal((await saved.facts()).Self, '400 ms');
    await saved.button('Flat').click();
    await shows(async () => (await saved.rows('Self'))[2], 'lex | 300 ms');
    assert.deepEqual(requests.filter((url) => !url.startsWith('data:')), [pathToFileURL(file).href]);
  });
});
