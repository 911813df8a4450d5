// A person leaves a draft and comes back to it, or undoes a session in which a request was sent.
// Usage: node stories.mjs PAIR_LINK draft|undo. The caller runs the server and the scripted model.

import assert from 'node:assert/strict';

import { launch } from './chromium.mjs';

const [link, story] = process.argv.slice(2);
const browser = await launch();
const page = await browser.newPage();
// A debug build compiles each skill at its first call.
page.setDefaultTimeout(90_000);

/** @param {string} name */
const button = (name) => page.getByRole('button', { name, exact: true });
/** @param {string} name */
const goTo = (name) => page.getByRole('navigation').getByRole('link', { name }).click();
const newTask = () => page.getByRole('link', { name: 'New task' }).click();
const task = page.getByRole('textbox', { name: 'Task' });

async function lookElsewhere() {
  await goTo('Skills');
  await page.getByRole('heading', { name: 'Skills' }).waitFor();
  await goTo('Sessions');
}

async function draft() {
  await newTask();
  await task.fill('Forgotten');
  await page.getByRole('radio', { name: /^plan/ }).check();
  await page.reload();
  assert.equal(await task.inputValue(), '', 'a reload kept the text');

  await task.fill('Write it');
  await page.getByRole('radio', { name: /^ask/ }).check();
  await page.getByRole('combobox').selectOption({ index: 1 });
  await page.getByLabel('Folder in it').fill('inner');
  await page.getByLabel('Inputs').setInputFiles({ name: 'in.txt', mimeType: 'text/plain', buffer: Buffer.from('in') });
  await lookElsewhere();
  await newTask();
  await button('Start').click();
  await button('Deny').or(page.getByText('Done.')).click();
  await button('Undo').waitFor();

  await page.getByLabel('Message').fill('Only look');
  await page.getByLabel('Mode').selectOption('plan');
  await lookElsewhere();
  await page.getByRole('link', { name: 'Write it' }).click();
  await button('Undo').waitFor();
  await button('Send').click();
  await page.getByText(/^Mode /).nth(1).waitFor();

  await goTo('Sessions');
  await newTask();
  assert.deepEqual([await task.inputValue(), await page.getByLabel('Folder in it').inputValue()], ['', '']);
}

async function undo() {
  const dialog = page.getByRole('dialog');
  /** @param {string} title */
  async function namesWhatStays(title) {
    await dialog.waitFor();
    const text = await dialog.innerText();
    for (const part of [title, 'POST']) assert(text.includes(part), text);
  }
  await page.getByRole('link', { name: 'Change things' }).click();
  for (const title of ['Not all was undone', 'Nothing was undone']) {
    await button('Undo').click();
    await namesWhatStays('Undo this session?');
    await dialog.getByRole('button', { name: 'Undo' }).click();
    await button('Close').waitFor();
    await namesWhatStays(title);
    await button('Close').click();
  }
}

try {
  await page.goto(link);
  await page.getByLabel('Device name').fill('Test browser');
  await button('Pair').click();
  await { draft, undo }[story]();
} finally {
  await browser.close();
}
