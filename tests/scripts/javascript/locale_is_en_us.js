const date = new Date(Date.UTC(2024, 2, 5, 14, 7));
console.log((1234567.891).toLocaleString('en-US'), date.toLocaleString('en-US', { timeZone: 'UTC' }));
console.log(date.toLocaleDateString('en-US', { timeZone: 'UTC', year: 'numeric', month: 'long', day: 'numeric' }));
console.log(['b', 'A', 'é', 'a', '_z', 'f'].sort((left, right) => left.localeCompare(right)));
