// What a person types, uploads and schedules gets there, once.

import assert from 'node:assert/strict';

import { button, dialog, goTo, look, newTask, out, page, task, timeline } from './person.mjs';

const file = (name, content = 'in') => ({ name, mimeType: 'text/plain', buffer: Buffer.from(content) });

async function lookElsewhere() {
  await goTo('Skills');
  await page.getByRole('heading', { name: 'Skills' }).waitFor();
  await goTo('Sessions');
}

export async function draft() {
  await newTask();
  await task.fill('Write it');
  await page.getByRole('radio', { name: /^ask/ }).check();
  await page.getByRole('combobox').selectOption({ index: 1 });
  await page.getByLabel('Folder in it').fill('inner');
  await page.getByLabel('Inputs').setInputFiles(file('in.txt'));
  await page.reload();
  await page.getByText('Pick these again if you want them: in.txt').waitFor();
  await page.getByLabel('Inputs').setInputFiles(file('in.txt'));
  await lookElsewhere();
  await newTask();
  await button('Start').click();
  await page.getByLabel('Reason for denying').fill('Not now');
  await page.reload();
  await button('Deny').click();
  await timeline.getByText('the user said no: Not now').waitFor();
  await button('Undo').waitFor();

  await page.getByLabel('Message').fill('Only look');
  await page.getByLabel('Mode').selectOption('plan');
  await page.reload();
  await lookElsewhere();
  await page.getByRole('link', { name: 'Write it' }).click();
  await button('Undo').waitFor();
  await button('Send').click();
  await page.getByText(/^Mode /).nth(1).waitFor();

  await goTo('Sessions');
  await newTask();
  assert.deepEqual([await task.inputValue(), await page.getByLabel('Folder in it').inputValue()], ['', '']);
}

/** The server does what the next request to `route` asks, and the browser never hears of it. */
function loseNextResponse(route) {
  return page.route(route, async (held) => {
    if (held.request().method() !== 'POST') return held.continue();
    await held.fetch();
    await held.abort();
    await page.unroute(route);
  });
}

/** The controls on show whose middle is under a notice. */
const covered = () =>
  page.evaluate(() =>
    [...document.querySelectorAll('nav a, .session-head button, .composer > *')].flatMap((control) => {
      const [own, notices] = [control, document.getElementById('notices')].map((it) => it.getBoundingClientRect());
      const overlaps = own.top < notices.bottom - 1 && own.bottom > notices.top + 1 && own.right > notices.left;
      return overlaps ? [control.outerHTML] : [];
    }),
  );

export async function lostResponses() {
  await newTask();
  await task.fill('Only once');
  await loseNextResponse('**/v1/sessions');
  await button('Start').click();
  await page.getByText('The server cannot be reached.').waitFor();
  await page.reload();
  await button('Start').click();
  await button('Undo').waitFor();

  await page.getByLabel('Message').fill('This too');
  await loseNextResponse('**/messages');
  await button('Send').click();
  await page.getByText('The server cannot be reached.').waitFor();
  await look('notice');
  assert.deepEqual(await covered(), []);
  await button('Send').click();
  await page.waitForFunction(() => document.querySelector('textarea').value === '');
  await timeline.getByText('finished').nth(1).waitFor();
}

export async function transfers() {
  await page.getByRole('link', { name: 'Look' }).click();
  await button('Files').click();
  const picked = [file('first.txt'), file('.env'), file('huge.bin', Buffer.alloc(16_000_001)), file('last.txt')];
  await page.getByLabel('Upload to this folder').setInputFiles(picked);
  await page.getByText('Uploaded first.txt, last.txt.').waitFor();
  await page.getByText(/\.env was not uploaded[^]*huge\.bin was not uploaded/).waitFor();
  await button('Download last.txt').waitFor();
  await look('uploads');
  const [download] = await Promise.all([page.waitForEvent('download'), button('Download large.bin').click()]);
  await download.saveAs(`${out}/large.bin`);
}

export async function schedules() {
  await goTo('Work');
  await page.getByText('finished: Done.').waitFor();
  await page.getByText('needs approval', { exact: true }).waitFor();
  assert.deepEqual(await page.getByRole('button', { name: /^Stop/ }).evaluateAll((all) => all.map((it) => it.ariaLabel)), ['Stop ticket 2']);
  assert.equal(await page.getByText(/^(idle|working)$/).count(), 0);
  await look('tickets');

  await page.getByRole('link', { name: 'New schedule' }).click();
  await task.fill('Sum up the week');
  await page.getByLabel('Runs').selectOption('Every Friday');
  await page.getByLabel(/^Time/).fill('17:30');
  await page.getByRole('radio', { name: /^plan/ }).check();
  await look('new-schedule');
  await button('Add the schedule').click();
  await page.getByText('30 17 * * FRI').waitFor();
  await button('Remove schedule 1').click();
  await dialog.getByRole('button', { name: 'Remove' }).click();
  await button('Remove schedule 1').waitFor({ state: 'detached' });
}

export async function installing() {
  const devtools = await page.context().newCDPSession(page);
  const { errors, data } = await devtools.send('Page.getAppManifest');
  assert.deepEqual([errors, JSON.parse(data).display], [[], 'standalone']);
  const { installabilityErrors } = await devtools.send('Page.getInstallabilityErrors');
  // A test's browser is a private one.
  assert.deepEqual(installabilityErrors.filter(({ errorId }) => errorId !== 'in-incognito'), []);
  for (const { src, sizes } of JSON.parse(data).icons) {
    const width = await page.evaluate(async (url) => (await createImageBitmap(await (await fetch(url)).blob())).width, `/page/${src}`);
    assert.equal(`${width}x${width}`, sizes);
  }
}
