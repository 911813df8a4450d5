// A person with a phone pairs, starts a task, denies a delete, steers, approves a write and takes the file home.
// Usage: node browser.mjs PAIR_LINK OUT_FOLDER. The caller runs the server and the scripted model.

import assert from 'node:assert/strict';
import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';

import { chromium } from 'playwright-core';

const MARKUP = '<img src=x onerror=alert(1)> I will tidy up first.';
const REPORT = "<h1>Report</h1>\n<script>document.title = 'ran'</script>\n";
const PHONE = { viewport: { width: 390, height: 844 }, deviceScaleFactor: 2, isMobile: true, hasTouch: true };
const FLAGS = [
  '--disable-gpu',
  '--disable-quic',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
];

const [link, out] = process.argv.slice(2);
assert(link && out, 'usage: node browser.mjs PAIR_LINK OUT_FOLDER');
const executablePath = process.env.PATH.split(delimiter)
  .map((folder) => join(folder, 'chromium'))
  .find(existsSync);
assert(executablePath, 'there is no `chromium` on PATH; `make test` fetches it');
mkdirSync(out, { recursive: true });

const browser = await chromium.launch({ executablePath, args: FLAGS });
const page = await (await browser.newContext({ ...PHONE, colorScheme: 'light' })).newPage();
// A debug build compiles each skill at its first call.
page.setDefaultTimeout(90_000);

const faults = [];
const addresses = [];
page.on(
  'console',
  (message) => message.type() === 'error' && faults.push(`console: ${message.text()} ${message.location().url}`),
);
page.on('pageerror', (error) => faults.push(`uncaught: ${error.stack}`));
page.on('dialog', (dialog) => faults.push(`a script opened a dialog: ${dialog.message()}`) && dialog.dismiss());
page.context().on('request', (request) => addresses.push(request.url()));
await page.addInitScript(() => {
  addEventListener('securitypolicyviolation', (event) =>
    console.error(`CSP: ${event.violatedDirective} ${event.blockedURI}`),
  );
});

const button = (name) => page.getByRole('button', { name, exact: true });
const timeline = page.getByRole('region', { name: 'Timeline' });
const approval = page.getByRole('article', { name: 'Approval' });
const goTo = (name) => page.getByRole('navigation').getByRole('link', { name }).tap();
const said = (text) => timeline.getByText(text, { exact: true }).waitFor();
const stateIs = (word) => page.locator('header').getByRole('status').getByText(word).waitFor();

/** Takes a screenshot, and checks that the view suits a phone. */
async function look(name) {
  await page.locator('#notice p').waitFor({ state: 'detached' });
  await page.screenshot({ path: join(out, `${name}.png`) });
  const { width, small } = await page.evaluate(() => {
    const controls = [...document.querySelectorAll('a, button, summary, select, textarea, input')];
    const isSmall = (control) => (control.closest('label') ?? control).getBoundingClientRect().height < 43.5;
    return {
      width: document.documentElement.scrollWidth,
      small: controls
        .filter((control) => control.checkVisibility() && isSmall(control))
        .map((control) => control.outerHTML),
    };
  });
  assert(width <= PHONE.viewport.width, `${name} scrolls sideways: it is ${width} px wide`);
  assert.deepEqual(small, [], `${name} has touch targets under 44 px`);
}

async function pair() {
  await page.goto(link);
  await page.getByLabel('Device name').fill('Test phone');
  assert(!page.url().includes('pair='), 'the code stays in the address');
  await look('pairing');
  await button('Pair').tap();
}

async function startTheTask() {
  await page.getByRole('link', { name: 'New task' }).tap();
  await page.getByRole('textbox', { name: 'Task' }).fill('Tidy up and write the report');
  await page.getByRole('radio', { name: /^ask/ }).check();
  await look('new-task');
  await button('Start').tap();
  await said(MARKUP);
  assert.equal(await page.locator('main img').count(), 0, "the model's text became markup");
}

async function denyTheDelete() {
  await goTo('Inbox 1');
  await page.getByRole('heading', { name: 'Inbox' }).waitFor();
  await approval.getByRole('heading', { name: /^delete .*\/old-notes\.txt$/ }).waitFor();
  await look('inbox');

  const reason = page.getByLabel('Reason for denying');
  await reason.fill('Keep my');
  for (let polls = 0; polls < 2; polls++) await page.waitForResponse('**/v1/approvals');
  await page.keyboard.type(' notes');
  assert.equal(await reason.inputValue(), 'Keep my notes', 'polling took the focus or the text');
  await button('Deny').tap();
  await page.getByText('Nothing waits for you.').waitFor();

  await goTo('Sessions');
  await page.getByRole('link', { name: 'Tidy up and write the report' }).tap();
  await timeline.getByText('the user said no: Keep my notes').waitFor();
  await said('I kept the notes.');
}

async function steerAndApproveTheWrite() {
  await page.getByLabel('Message').fill('Write the report as HTML');
  await button('Send').tap();
  await approval.getByRole('heading', { name: /^write .*\/report\.html$/ }).waitFor();
  const added = REPORT.trimEnd()
    .split('\n')
    .map((line) => `+${line}`);
  assert.deepEqual(await approval.locator('.added').allTextContents(), added);
  await look('diff');

  await page.getByLabel('Message').focus();
  const hasFocus = () => button('Allow once').evaluate((allow) => allow.matches(':focus-visible'));
  for (let presses = 0; !(await hasFocus()); presses++) {
    assert(presses < 10, 'the keyboard does not reach "Allow once"');
    await page.keyboard.press('Shift+Tab');
  }
  await page.keyboard.press('Enter');

  await said('I wrote report.html.');
  await said('Verified');
  await button('Download report.html').waitFor();
  await stateIs('finished');
  await look('finished-light');
  await page.emulateMedia({ colorScheme: 'dark' });
  await look('finished-dark');
  await page.emulateMedia({ colorScheme: 'light' });
}

async function downloadAndUpload() {
  const [download] = await Promise.all([page.waitForEvent('download'), button('Download report.html').tap()]);
  assert.equal(download.suggestedFilename(), 'report.html');
  await download.saveAs(join(out, 'report.html'));
  assert.equal(readFileSync(join(out, 'report.html'), 'utf8'), REPORT);
  assert.match(await page.title(), /Skillcell$/, "the report's script ran");

  await button('Files').tap();
  await button('Download old-notes.txt').waitFor();
  const input = { name: 'input.txt', mimeType: 'text/plain', buffer: Buffer.from('from the phone') };
  await page.getByLabel('Upload to this folder').setInputFiles(input);
  await button('Download input.txt').waitFor();
  await look('files');
}

async function readTheRecords() {
  await button('Trace').tap();
  await page.locator('summary', { hasText: 'tool files__write' }).tap();
  await page.getByText('Output', { exact: true }).waitFor();
  await look('trace');

  await goTo('Skills');
  await page.locator('summary').getByText('files', { exact: true }).tap();
  await page.getByText('Grant', { exact: true }).waitFor();
  await look('skills');

  await goTo('Audit');
  await page
    .getByText(/write .*report\.html/)
    .first()
    .waitFor();
  await look('audit');

  await goTo('Work');
  await page.getByText('No tickets yet.').waitFor();
  await look('work');

  await goTo('Devices');
  await button('Revoke Test phone').waitFor();
  await look('devices');
}

try {
  await pair();
  await startTheTask();
  await denyTheDelete();
  await steerAndApproveTheWrite();
  await downloadAndUpload();
  await readTheRecords();

  const token = await page.evaluate(() => localStorage.getItem('skillcell-token'));
  assert.deepEqual(
    addresses.filter((address) => new URL(address).origin !== new URL(link).origin),
    [],
  );
  assert(token && !addresses.some((address) => address.includes(token)), 'the token was in an address');
  assert.deepEqual(faults, []);
} catch (error) {
  console.error(error, faults);
  process.exitCode = 1;
  await page.screenshot({ path: join(out, 'failure.png') });
} finally {
  await browser.close();
}
