// Writes `tables/`, by asking the `Intl` of the Node that runs this how each locale formats each kind of value.
// The facts are those of Unicode's CLDR, whose terms are in LICENSE-UNICODE. To add a locale, list it here and run `node generate.mjs`.

import { writeFileSync } from 'node:fs';

import { collationTable } from './collation.mjs';
import { dateTable, zoneTable } from './dates.mjs';
import { currencyDigits, numberTable } from './numbers.mjs';

/** The first of each language also serves the bare language. */
const LOCALES = [
  'en-US', 'en-GB', 'en-AU', 'en-CA', 'en-IN', 'de-DE', 'de-CH', 'es-ES', 'es-MX', 'fr-FR', 'fr-CA', 'it-IT', 'ja-JP',
  'ko-KR', 'nl-NL', 'pl-PL', 'pt-BR', 'ru-RU', 'sv-SE', 'tr-TR', 'zh-CN', 'zh-TW',
];

const SOURCE = `Unicode CLDR ${process.versions.cldr}, by way of ICU ${process.versions.icu}. Copyright Unicode, Inc., under Unicode-3.0.`;

function write(name, table) {
  const lines = Object.entries({ source: SOURCE, ...table }).map(([key, value]) => `${JSON.stringify(key)}:${JSON.stringify(value)}`);
  writeFileSync(new URL(`tables/${name}.json`, import.meta.url), `{\n${lines.join(',\n')}\n}\n`);
}

write('index', { locales: LOCALES, currencyDigits: currencyDigits() });
write('collation', collationTable());
write('zones', zoneTable());
for (const locale of LOCALES) {
  write(`${locale}.dates`, dateTable(locale));
  write(`${locale}.numbers`, numberTable(locale));
}
