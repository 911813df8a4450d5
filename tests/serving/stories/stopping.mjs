// Stopping and undoing, and what the timeline says afterwards.

import assert from 'node:assert/strict';

import { button, dialog, goTo, look, page, timeline } from './person.mjs';

export async function undo() {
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

export async function undoneFiles() {
  await page.getByRole('link', { name: 'Write it' }).click();
  await timeline.getByText('Verified').waitFor();
  await button('Download a.txt').waitFor();
  await button('Undo').click();
  await dialog.getByRole('button', { name: 'Undo' }).click();
  await button('Close').click();
  for (const isReloaded of [false, true]) {
    if (isReloaded) await page.reload();
    await timeline.getByText(/^Undone: /).waitFor();
    assert.deepEqual([await timeline.getByText('Verified').count(), await button('Download a.txt').count()], [0, 0]);
    await page.locator('header').getByText('finished').waitFor();
  }
  await look('undone');
}

export async function stopping() {
  await goTo('Inbox');
  const card = page.getByRole('article', { name: 'Approval' });
  await card.getByRole('heading', { name: /^delete .*\/old$/ }).waitFor();
  await card.getByText('For the task: Clear out the old folder').waitFor();
  await look('inbox');
  await card.getByRole('link', { name: 'Open the session' }).click();

  await card.waitFor();
  const { x, y, width, height } = await button('Stop').boundingBox();
  await button('Stop').click();
  await button('Undo').waitFor();
  const underFinger = await page.evaluate(([left, top]) => document.elementFromPoint(left, top).closest('button'), [x + width / 2, y + height / 2]);
  assert.equal(underFinger, null);
  await timeline.getByText('withdrawn', { exact: true }).waitFor();
  assert.equal(await timeline.locator('.badge', { hasText: 'denied' }).count(), 0);

  await page.getByLabel('Message').fill('Something else');
  await button('Send').click();
  await timeline.getByText('finished').waitFor();
  assert.equal(await timeline.getByText('Resumed').count(), 0);
  await look('stopped');
}

export async function totals() {
  await page.getByRole('link', { name: 'Write it' }).click();
  await timeline.getByText('2 steps · 2,040 tokens').waitFor();
  await timeline.getByText('Resumed').waitFor();
}
