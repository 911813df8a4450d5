// Another agent's session, and the terminal.

import assert from 'node:assert/strict';

import { button, goTo, look, newTask, page, task, timeline } from './person.mjs';

/** The agent `claude-code` asks leave to run a command that edits note.txt, and then says "Done." */
export async function otherAgent() {
  await newTask();
  await task.fill('Edit the note');
  await page.getByLabel('Agent').selectOption('claude-code');
  await button('Start').click();
  const approval = page.getByRole('article', { name: 'Approval' });
  await approval.getByRole('heading', { name: /^go ahead with/ }).waitFor();
  assert.match(await approval.innerText(), /echo edited > note\.txt/);
  await look('agent-asks');
  await button('Allow once').click();
  await timeline.getByText('write note.txt', { exact: true }).waitFor();
  await timeline.getByText('Done.', { exact: true }).waitFor();
  await page.locator('header').getByRole('status').getByText('finished').waitFor();

  await page.getByText('Agent settings').click();
  const model = page.locator('select[name=model]');
  const [chosen] = await model.selectOption({ index: 1 });
  await timeline.getByText(`The agent's model was set to ${chosen}.`).waitFor();
  await look('agent-settings');
  await page.reload();
  await timeline.getByText(`The agent's model was set to ${chosen}.`).waitFor();
  assert.equal(await model.inputValue(), chosen);
}

export async function terminal() {
  const addresses = [];
  page.on('request', (request) => addresses.push(request.url()));
  const shows = (text) => page.locator('.xterm-rows').getByText(text).first().waitFor();
  const enter = (line) => page.keyboard.type(`${line}\n`);

  await goTo('Terminal');
  await button('Open a terminal').click();
  await shows('$');
  await enter('kept=$((6 * 7)); echo "first-$kept"; echo typed > typed.txt');
  await shows('first-42');
  await page.reload();
  await shows('first-42');
  await enter('echo "again-$kept"; sleep 600');
  await shows('again-42');
  await button('Ctrl-C').click();
  await enter('echo "columns-$(stty size | cut -d" " -f2)"; printf "\\033[31mred\\033[0m <b>text</b>\\n"');
  await shows(/columns-4\d/);
  await look('terminal');
  assert.equal(await page.locator('main b').count(), 0);
  await button('Close').click();
  await shows('the terminal was closed');

  const token = await page.evaluate(() => localStorage.getItem('skillcell-token'));
  assert(token && !addresses.some((address) => address.includes(token)), 'the token was in an address');
}
