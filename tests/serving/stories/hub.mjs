// At a hub: machines, signing in and sharing.

import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

import { button, dialog, faults, goTo, link, look, newTask, out, page, task, timeline } from './person.mjs';

const TOKEN = 'skillcell-token';
const open = () => page.getByRole('link', { name: 'Open desk' }).click();
const manage = () => page.getByRole('link', { name: 'Manage desk' }).click();

export async function approvingThroughHub() {
  await page.getByText('online', { exact: true }).waitFor();
  await button('Add a machine').click();
  await dialog.getByText(/skillcell serve --hub http:\S+ --code [\w-]{19}$/).waitFor();
  await look('hub-add');
  await button('Close').click();
  await look('hub-machines');
  await open();
  await newTask();
  await task.fill('Write it');
  assert.equal(await page.getByRole('radio', { name: /^full/ }).count(), 0);
  await page.getByRole('radio', { name: /^ask/ }).check();
  await page.locator('form button.primary').click();
  await page.getByRole('article', { name: 'Approval' }).getByText('+written').waitFor();
  await look('hub-approval');
  await button('Allow once').click();
  await timeline.getByText('Done.').waitFor();
  await page.locator('header').getByText('finished').waitFor();
  for (const view of ['Work', 'Skills', 'Audit']) await goTo(view);
  await page.getByText(/owner \(\w+\) through the hub allowed/).waitFor();
}

export async function offlineMachine() {
  await open();
  await page.locator('#machine').getByText('offline').waitFor();
  await page.getByRole('link', { name: 'Write it' }).click();
  await timeline.getByText('Done.').waitFor();
  await page.getByLabel('Message').fill('More');
  await button('Send').click();
  await page.getByText('The machine is offline.').waitFor();
  await look('hub-offline');
  await goTo('Machines');
  await manage();
  await button('Remove machine').click();
  await dialog.getByRole('button', { name: 'Remove' }).click();
  await page.getByText('No machine yet.').waitFor();
}

async function signInAs(name) {
  await page.context().clearCookies();
  await page.evaluate(() => localStorage.clear());
  await page.goto(link);
  await button('Sign in').click();
  await page.locator('#user_name').fill(name);
  await page.locator('#password').fill('made-up-password');
  await page.locator('#password').press('Enter');
  await page.locator('#authorize-app').click();
}

export async function signingIn() {
  for (const name of ['owner', 'colleague']) {
    await signInAs(name);
    await page.getByText(`${name}@example.com`, { exact: true }).waitFor();
    writeFileSync(join(out, `${name}.token`), await page.evaluate((key) => localStorage.getItem(key), TOKEN));
  }
  await signInAs('stranger');
  await page.getByText(/stranger@example.com may not use this hub/i).waitFor();
  await look('hub-sign-in');
  await page.goto(`${link}/?code=another-persons&state=guessed`);
  await page.getByText('was not begun in this tab').waitFor();
  // The provider is another origin, but is on loopback too.
  assert(faults.splice(0).every((fault) => fault.startsWith('http://127.0.0.1:')));
}

async function become(name) {
  await page.evaluate(([key, token]) => localStorage.setItem(key, token), [TOKEN, readFileSync(join(out, `${name}.token`), 'utf8')]);
  await page.goto(link);
}

export async function sharing() {
  await become('colleague');
  const id = await page.locator('dd code').innerText();
  for (const role of ['watch', 'approve']) {
    await become('owner');
    await manage();
    await page.getByLabel("The person's ID").fill(id);
    await page.getByLabel('Role').selectOption(role);
    await button('Share').click();
    await page.locator('.rows').getByText(role === 'watch' ? 'May watch' : 'approve and stop').waitFor();
    await look('hub-sharing');
    await become('colleague');
    await page.getByText('1 approval waiting').waitFor();
    await open();
    await page.locator('#machine').getByText(`you may ${role}`).waitFor();
    await page.getByRole('article', { name: 'Approval' }).waitFor();
    assert.equal(await button('Allow once').isVisible(), role === 'approve');
  }
  await button('Allow once').click();
  await page.getByText('Allowed.').waitFor();
}
