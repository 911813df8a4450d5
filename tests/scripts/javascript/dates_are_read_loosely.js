const texts = [
  'Tue, 5 Mar 2024 10:00:00 +0800', '2024-03-05T10:00:00.123456Z', '2024-03-05T10:00:00+0800', '2024/03/05 10:00 UTC',
  'March 5, 2024 2:07 PM EST', 'Tue Mar 05 10:00:00 +0000 2024', 'soon', '2024-13-45',
];
console.log(texts.map((text) => new Date(text)), new Date() instanceof Date, Date);
