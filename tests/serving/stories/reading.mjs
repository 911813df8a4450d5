// Answers are laid out, and documents and images are shown.

import assert from 'node:assert/strict';

import { button, dialog, look, page, timeline } from './person.mjs';

/** The colour in the middle of the canvas within `place`. */
const colour = (place) =>
  place.getByRole('img').evaluate((canvas) => [...canvas.getContext('2d').getImageData(canvas.width / 4, canvas.height / 2, 1, 1).data]);

export async function markdown() {
  await page.getByRole('link', { name: 'Explain' }).click();
  await timeline.getByRole('heading', { name: 'Sales' }).waitFor();
  await timeline.getByRole('cell', { name: '1,200' }).waitFor();
  assert.deepEqual(await timeline.locator('strong, li, pre').allInnerTexts(), ['rose', 'north', 'south', 'total = 3\n']);
  await timeline.getByText('<img src=x onerror=alert(1)>').waitFor();
  assert.equal(await timeline.locator('img, script').count(), 0);
  const links = await timeline.getByRole('link').evaluateAll((all) => all.map((link) => [link.href, link.textContent]));
  assert.deepEqual(links, ['https://a.example/?q=1', 'https://b.example/pixel.png'].map((url) => [url, url]));
  await look('markdown');
}

export async function previews() {
  await page.getByRole('link', { name: 'Make them' }).click();
  const card = page.getByRole('article', { name: 'Approval' });
  await card.getByRole('heading', { name: 'Quarterly report' }).waitFor();
  await look('approval-document');
  await button('Allow once').click();
  await card.getByRole('cell', { name: '30', exact: true }).waitFor();
  await look('approval-workbook');
  await button('Allow once').click();

  await timeline.getByText('finished').waitFor();
  await timeline.locator('summary', { hasText: 'files__view' }).click();
  assert.deepEqual(await colour(timeline), [255, 0, 0, 255]);
  await button('View report.docx').click();
  await dialog.getByText('Sales rose.').waitFor();
  await button('Close').click();
  await look('finished');

  await button('Files').click();
  await button('View picture.png').click();
  assert.deepEqual(await colour(dialog), [255, 0, 0, 255]);
  await button('Close').click();
  await button('View two.pdf').click();
  await button('Next page').click();
  await dialog.getByText('page 2 of 2').waitFor();
  assert.deepEqual(await colour(dialog), [0, 0, 255, 255]);
  await look('pdf');
}
