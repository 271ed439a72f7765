import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { gzipSync } from 'node:zlib';
import { Engine } from '../../web/src/engine/engine.js';
import { readDumpFile } from '../../web/src/model/dump_file.js';
import { DumpError } from '../../web/src/model/dump.js';
import { parseView } from '../../web/src/model/view.js';
import { plainFile } from './made_dumps.mjs';

const stored = readFileSync(new URL('../lib/report/dump-version-1.json', import.meta.url), 'utf8');
const sample = stored.replace('"cc"', '"çç 🔭"');
const read = async (content) => ({ ...await readDumpFile(new Blob([content])), text: '' });
const edited = (change) => JSON.stringify({ ...JSON.parse(sample), ...change });
const jq = (...words) => execFileSync('jq', words, { input: sample, encoding: 'utf8' });
const utf16 = (text) => Buffer.from(`\ufeff${text}`, 'utf16le');
const head = 'HTTP/1.1 200 OK\r\nContent-Type: application/json\r\n\r\n';

const harmless = {
  jq: jq('.'),
  'jq and CRLF': jq('.').replaceAll('\n', '\r\n'),
  'a UTF-8 mark': `\ufeff${sample}`,
  'UTF-16': utf16(jq('.').replaceAll('\n', '\r\n')),
  'big-endian UTF-16': utf16(sample).swap16(),
  gzip: gzipSync(sample),
  'PowerShell and gzip': gzipSync(utf16(sample)),
  'curl -i': head + sample,
  'curl -i in PowerShell': utf16(head + sample),
  'curl -iL through a proxy': `HTTP/1.1 200 Connection established\r\n\r\nHTTP/2 302\r\n\r\n${head}${sample}`,
  'a later release’s keys': edited({ novelty: [1] }),
};
for (const [name, content] of Object.entries(harmless)) {
  test(`a dump opens the same after ${name}`, async () => assert.deepEqual(await read(content), await read(sample)));
}

test('a dump whose keys jq sorted shows the same tree', async () => {
  const table = async (text) => {
    const engine = new Engine();
    const view = parseView('all=open&hidden=1');
    view.file = await engine.open(view, new Blob([text]));
    const { table } = engine.frame(view, { first: 0, last: 50 });
    assert.equal(table.count, 9);
    return table;
  };
  assert.deepEqual(await table(jq('-S', '.')), await table(sample));
});

test('an integer that jq rounded is accepted', async () => {
  assert.equal((await read(jq('.phases[0].calls = 18446744073709551615'))).root.children[0].calls, 2 ** 64);
});

const refused = [
  ['', /empty/],
  ['{"traceEvents": []}', /not an Observatory dump/],
  ['[1]', /not an Observatory dump/],
  [edited({ version: 2 }), /version 2 dump, from a newer/],
  [edited({ phases: [{ name: 'a', calls: -1 }] }), /"calls" of phase "a"/],
  [edited({ metrics: 5 }), /"metrics" of the dump/],
  [sample + sample, /several JSON documents/],
  [gzipSync(sample).subarray(0, 300), /gzip, but cut short or damaged/],
  [gzipSync('[1]'), /JSON, but not an Observatory dump/],
  [gzipSync(new Uint8Array(100e6 + 1), { level: 1 }), /Unpacked, it is over the limit of 100 MB/],
  [edited({ sources: [{ name: 5 }] }), /"name" of a source/],
  [Buffer.from(stored.replace('"cc"', '"é"'), 'latin1'), /not text in UTF-8 or UTF-16/],
  ['# HELP up\nup 1', /Prometheus scrape/],
  ['<!doctype html>', /web page/],
  ['HTTP/1.1 401 Unauthorized\r\n\r\nno', /"401 Unauthorized"/],
  [new Uint8Array(100e6 + 1), /101 MB, over the limit of 100 MB/],
];
for (const [content, cause] of refused) {
  test(`a bad file is refused with ${cause}`, () => assert.rejects(read(content), cause));
}

test('a dump that is cut anywhere is said to be cut', async () => {
  const bytes = Buffer.from(sample.trim());
  for (let size = 1; size < bytes.length; size++) {
    await assert.rejects(readDumpFile(plainFile(bytes.subarray(0, size))), /cut short/);
  }
});

test('with any one value damaged, a dump is refused by name or every view can be drawn', async () => {
  const json = JSON.parse(sample);
  const views = ['select=compile/emit&all=open', 'mode=bottom-up&select=lex', 'tab=metrics&select=latency',
    'tab=threads&select=41', 'tab=slowest&select=compile/1700000001000-41-41000000'].map(parseView);
  const outcomes = { refused: 0, drawn: 0 };
  async function damage(holder) {
    for (const [key, value] of Object.entries(holder)) {
      for (holder[key] of [null, 'text', 0, [], {}]) {
        const engine = new Engine();
        let file;
        try {
          file = await engine.open(views[0], plainFile(JSON.stringify(json)));
        } catch (error) {
          assert.ok(error instanceof DumpError, error);
          outcomes.refused++;
          continue;
        }
        for (const view of views) assert.ok(engine.frame({ ...view, file }, { first: 0, last: 50 }).process);
        outcomes.drawn++;
      }
      holder[key] = value;
      if (typeof value === 'object') await damage(value);
    }
  }
  await damage(json);
  assert.ok(outcomes.refused > 100 && outcomes.drawn > 100);
});
