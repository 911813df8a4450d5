// Plays one story of a person at the page.
// Usage: node main.mjs PAIR_LINK STORY OUT_FOLDER. The caller runs the server and the scripted model.

import assert from 'node:assert/strict';

import * as confined from './confined.mjs';
import * as hub from './hub.mjs';
import { browser, button, faults, link, page, story } from './person.mjs';
import * as reading from './reading.mjs';
import * as sending from './sending.mjs';
import * as stopping from './stopping.mjs';

try {
  await page.goto(link);
  if (link.includes('#pair=')) {
    await page.getByLabel('Device name').fill('Test browser');
    await button('Pair').click();
  }
  await { ...confined, ...hub, ...reading, ...sending, ...stopping }[story]();
  assert.deepEqual(faults, []);
} catch (error) {
  console.error(error, faults, await page.locator('body').innerText());
  process.exitCode = 1;
} finally {
  await browser.close();
}
