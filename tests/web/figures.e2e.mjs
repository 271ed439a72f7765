// What the page says beside a figure that could mislead.
import assert from 'node:assert/strict';
import { it } from 'node:test';
import { dumpText, phase, timed } from './made_dumps.mjs';
import { shows, startHost, suite } from './rig.mjs';

const ms = 1e6;

suite('figures', (visit) => {
  async function showing(t, phases, more) {
    const page = await visit(t, `${(await startHost(t)).url}#all=open`);
    await page.choose('Open a dump…', 'made.json', dumpText(phases, { elapsed_ns: 1000 * ms, ...more }));
    return page;
  }
  const tags = (page) => page.$$eval('#grid .body .name', (rows) => rows.map((row) => (
    [...row.querySelectorAll('.label, .tag')].map((part) => part.textContent).join(' | '))));

  it('explains overflow under any row, and keeps folded recursion out of the banner', async (t) => {
    const folded = { kind: 'repeat_limit', count: 1200, message: '"expr" was folded.' };
    const stuck = { kind: 'callback_stuck', count: 1, message: '"depth" is stuck.' };
    const page = await showing(t, [
      phase('parse', 10 * ms, [phase('(overflow)', 0, [phase('expr', 90 * ms)], { overflow: true, calls: 0 })]),
      phase('emit', 5 * ms, [], { incomplete: true }),
    ], { problems: [folded, stuck] });
    await shows(() => tags(page), ['parse', '(overflow) | past a limit', 'expr', 'emit | incomplete']);
    assert.deepEqual(await page.locator('#problems li').allTextContents(), ['Problem: "depth" is stuck.']);
    assert.equal(await page.getByText('Recursion folded 1,200 times').getAttribute('title'), folded.message);
    await page.row('emit').click();
    await page.says('#details .note', /total is too low.*top-level \(overflow\)/);
  });

  it('says which calls a mean is of, and tags tiny recursive calls and rows that are much overhead', async (t) => {
    const page = await showing(t, [
      phase('descend', 8 * ms, [], { calls: 40001, duration: timed(1, 8 * ms), overhead_ns: 2 * ms }),
      phase('plain', 5 * ms, [], { calls: 5, duration: timed(5, ms), overhead_ns: ms }),
      phase('loop', ms, [], { duration: timed(1, ms), overhead_ns: 3 * ms }),
    ], { phase_cost_ns: 25 });
    await shows(() => page.rows('Calls', 'Mean', 'Of outermost'),
      ['descend | 40,001 | 8.00 ms | 1', 'plain | 5 | 1.00 ms | ', 'loop | 1 | 1.00 ms | ']);
    assert.deepEqual(await tags(page), ['descend | short | ≥25% overhead', 'plain', 'loop | ≥100% overhead']);
    await page.row('descend').click();
    await shows(async () => (await page.facts())['Mean of 1 outermost call'], '8.00 ms');
  });

  it('gives the time outside phases, the overhead in CPU time, and why a peak is absent', async (t) => {
    const memory = { allocated_bytes: 1024, freed_elsewhere: true };
    const page = await showing(t, [phase('produce', 5 * ms, [], { memory })], {
      outside_ns: 97 * ms, overhead_ns: 2 * ms, cpu_ns: 80 * ms, clock: 'sampled',
      threads: [{ id: 7, name: 'db', stack: [{ name: 'produce', open_ns: 6000 * ms }] }],
    });
    await page.says('#summary', /95.1% of thread time outside phases/);
    await page.says('#footer', /Overhead at least 2.00 ms, 2.5% of CPU time/);
    assert.deepEqual(await page.rows('Allocated', 'Peak'), ['produce | 1.00 KiB | freed elsewhere']);
    await page.row('produce').click();
    await shows(async () => (await page.facts())['Absolute peak'], 'freed elsewhere');
    await page.says('#details .note', /other threads free this memory/);
    await page.button('Threads').click();
    await shows(() => page.rows('Open for'), ['db | 6.00 s']);
  });
});
