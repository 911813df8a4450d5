// A paired person at the page, with the steps that the stories share.

import assert from 'node:assert/strict';
import { join } from 'node:path';

import { launch } from '../chromium.mjs';

const SIZES = { phone: { width: 390, height: 844 }, desktop: { width: 1280, height: 800 } };

export const [link, story, out] = process.argv.slice(2);
export const browser = await launch();
export const page = await browser.newPage({ viewport: SIZES.phone });
// A debug build compiles each skill at its first call.
page.setDefaultTimeout(180_000);

export const faults = [];
page.on('pageerror', (error) => faults.push(error.stack));
page.on('request', (request) => new URL(request.url()).origin === new URL(link).origin || faults.push(request.url()));

export const button = (name) => page.getByRole('button', { name, exact: true });
export const goTo = (name) => page.getByRole('navigation').getByRole('link', { name }).click();
export const newTask = () => page.getByRole('link', { name: 'New task' }).click();
export const task = page.getByRole('textbox', { name: 'Task' });
export const timeline = page.getByRole('region', { name: 'Timeline' });
export const dialog = page.getByRole('dialog');

/** Takes a screenshot at each size and in each scheme, and checks that nothing scrolls sideways. */
export async function look(name) {
  for (const [size, viewport] of Object.entries(SIZES).reverse()) {
    await page.setViewportSize(viewport);
    for (const colorScheme of ['dark', 'light']) {
      await page.emulateMedia({ colorScheme });
      await page.screenshot({ path: join(out, `${name}-${size}-${colorScheme}.png`) });
    }
    assert((await page.evaluate(() => document.documentElement.scrollWidth)) <= viewport.width, `${name} scrolls sideways`);
  }
}
