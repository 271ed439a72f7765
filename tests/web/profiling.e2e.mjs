// Why a phase is slow, on a program that really computes and really waits.
import assert from 'node:assert/strict';
import { it } from 'node:test';
import { checkAccess, eventually, savePage, shows, startHost, suite } from './rig.mjs';

suite('profiling', (visit) => {
  async function computed(t, switches) {
    const host = await startHost(t,
      { program: 'web_profiled_host', clock: 'real', env: { OBSERVATORY_PROFILE: switches } });
    await host.run('compute');
    return host;
  }
  const listsHotFunction = (page) => eventually(async () => (
    assert.match((await page.section('Functions'))[0], /^codec::mix_checksum\(\) \| profiled_host\.cc:\d+ \| ≈/)));

  it('names a hot function after one click and a blocked phase after none, and saves both', async (t) => {
    const page = await visit(t, (await computed(t, 'cpu,functions')).url);
    const findsBoth = async (shown) => {
      await shown.row('commit').getByText('blocked', { exact: true }).waitFor();
      await shown.row('encode').locator('.label').click();
      await listsHotFunction(shown);
    };
    await findsBoth(page);
    assert.equal(await page.row('commit').locator('.bar .blocked').isVisible(), true);
    assert.equal(await page.row('encode').locator('.bar .computing').count(), 1);

    await page.locator('#details button.link', { hasText: 'mix_checksum' }).click();
    await eventually(async () => assert.match(await page.selected(), /mix_checksum/));
    await page.says('#details dl + p', /profiled_host\.cc:\d+$/);
    await page.locator('#icicle .block.selected[title^="codec::mix_checksum"]').waitFor({ state: 'attached' });
    await checkAccess(page);

    await page.button('Close the details').click();
    await findsBoth(await visit(t, await savePage(t, page)));
  });

  it('finds a lock’s holder within two clicks, and the stack that waits for it', async (t) => {
    const page = await visit(t, (await computed(t, 'waits')).url);
    await page.button('Threads').click();
    await page.row('writer').getByText(/^lock, held by /).click();
    await page.says('#details', /Holder: encoder \(\d+\).*Call stack.*lambda/);
    await checkAccess(page);

    await page.button('Phases').click();
    // A thread's row may have that name too.
    await page.getByRole('treegrid', { name: 'Phases' }).waitFor();
    await page.row('commit').locator('.label').click();
    await eventually(async () => assert.match((await page.section('Waits')).join(), /lock, held by .*in .*≈/));
    await page.button('Call stacks').click();
    await eventually(async () => assert.match((await page.rows()).join('\n'), /^commit\n(.*\n)*\.lock, held by /m));
    await checkAccess(page);
  });

  it('finds a leaking function within two clicks, with its growth in a window and in a saved page', async (t) => {
    const host = await startHost(t,
      { program: 'web_profiled_host', clock: 'real', env: { OBSERVATORY_PROFILE: 'heap' } });
    await host.run('leak');
    const page = await visit(t, host.url);
    const holder = async (shown, ...columns) => (
      (await shown.rows(...columns)).find((row) => /remember_frame/.test(row)));
    await page.button('Memory').click();
    await eventually(async () => assert.match(await holder(page, 'Live'), /≈6\d\.\d MiB$/));

    await page.button('Mark').click();
    await page.says('#summary', /since the mark/);
    await host.run('leak');
    const grew = /≈1[23]\d MiB \| ≈\+6\d\.\d MiB$/;
    await eventually(async () => assert.match(await holder(page, 'Live', 'Growth'), grew));
    await page.row('All').locator('.label').click();
    await page.locator('#details .chart.curve').waitFor();
    await checkAccess(page);
    const saved = await visit(t, await savePage(t, page));
    await eventually(async () => assert.match(await holder(saved, 'Live', 'Growth'), grew));
  });

  /** Whether the host has `cpu` on now. */
  const isProfiled = async (host) => !!(await host.get('stats.json?seconds=0.001')).cpu_profiled_ns;
  const goesOff = (host) => eventually(async () => assert.equal(await isProfiled(host), false));

  it('finds a hot function by one click in a host that was started without profiling', async (t) => {
    const host = await computed(t, '');
    const page = await visit(t, host.url);
    await page.button('Profile').click();
    await page.says('#summary', /since the mark/);
    await host.run('compute');
    await page.says('#notices', /^Profiling\. The hottest function is codec::mix_checksum.*, with ≈/);
    // The window has nothing from before the click.
    await page.locator('#caption').waitFor({ state: 'hidden' });
    await page.row('commit').getByText('blocked', { exact: true }).waitFor();
    await checkAccess(page);
    await page.button('List the functions').click();
    await eventually(async () => assert.match((await page.rows())[0], /mix_checksum/));

    await page.locator('#profile[aria-pressed=true]').click();
    await goesOff(host);
    await page.locator('#profile[aria-pressed=false]').click();
    await eventually(async () => assert.equal(await isProfiled(host), true));
    await page.close();
    await goesOff(host);
  });

  it('splits the time of a host without the profiler, and says what to link', async (t) => {
    const host = await startHost(t, { clock: 'real' });
    await host.run('enter sleep');
    const page = await visit(t, host.url);
    await page.button('Profile').click();
    await page.says('#notices', /^Profiling in part\..* Link observatory::profiler/);
    await page.row('sleep').getByText('blocked', { exact: true }).waitFor();
  });

  it('goes by wall or CPU time, and has both figures in a window and in the history', async (t) => {
    const host = await computed(t, 'cpu,functions');
    const page = await visit(t, `${host.url}#mode=flat`);
    await shows(() => page.rows(), ['commit', 'encode']);
    await page.says('#summary', /computing \([\d.]+ busy threads/);
    await page.button('CPU time').click();
    await shows(() => page.rows(), ['encode', 'commit']);

    await page.button('Mark').click();
    await shows(() => page.rows(), ['commit']);
    await host.run('compute');
    // Until then the rows may change places under the click.
    await shows(() => page.rows(), ['encode', 'commit']);
    await page.row('encode').locator('.label').click();
    await listsHotFunction(page);
    await page.says('#legend', /^Self CPU time.*encode/);

    const { process: { started_unix_ms: start }, elapsed_ns: computedBy } = await host.get('stats.json');
    const { first_ms: from, last_ms: to } = await eventually(async () => {
      const past = await host.get('stats/internal/timeline');
      assert.ok(past.last_ms * 1e6 > computedBy);
      return past;
    });
    await page.goto(`${host.url}#window=range&from=${start + from}&to=${start + to}&select=encode`);
    await page.says('#summary', / from .*busy threads/);
    await listsHotFunction(page);
    // The longest headline, beside the most controls and the details.
    assert.equal(await page.$eval('#load .label', (line) => line.scrollWidth - line.clientWidth), 0);
  });

  it('does not take a sleeper’s time from before the switch for computing', async (t) => {
    const host = await startHost(t, { clock: 'real' });
    await host.run('enter sleep');
    const page = await visit(t, `${host.url}#time=cpu&select=sleep`);
    await page.says('#legend', /sleep/);
    await host.run('profile');
    await page.says('#caption', /were measured for only/);
    await eventually(async () => {
      const { steps } = await host.get('stats/internal/timeline');
      const split = steps.filter((step) => step.computing_ns);
      assert.ok(split.length && split.every((step) => step.total_computing_ns < 0.1e9));
    });
    assert.match((await page.rows('Self CPU'))[0], /^sleep \| (–|≥[\d.]+ [nµm]s)$/);
    assert.match((await page.section('Parts of self time')).at(-1), /^not measured \| [\d.]+ m?s/);
    await page.says('#plot', /not measured/);
  });

  it('says how to turn on a switch that is off, where its figures would be', async (t) => {
    const [neither, cpu] = await Promise.all(['', 'cpu'].map(async (switches) => (
      visit(t, `${(await computed(t, switches)).url}#select=encode`))));
    await neither.says('#profiling', /^To split time .*, press Profile\.$/);
    await cpu.says('#tools', /Wall timeCPU time/);
    await cpu.says('#details', /Parts of self timecomputing/);
    for (const page of [neither, cpu]) {
      await page.says('#details', /FunctionsTo see .*, press Profile\..* observatory::profiler/);
    }
  });
});
