// Unicode's default order of characters, for the scripts and symbols in common use.

const RANGES = [[0, 0x6ff], [0x1e00, 0x27bf], [0x2b00, 0x2b55], [0x3000, 0x30ff], [0xfe00, 0xfe0f], [0xfeff, 0xff65], [0xfffd, 0xfffd], [0x1f1e6, 0x1f1ff], [0x1f300, 0x1faff]];
const [byLetter, byAccent, exactly] = ['base', 'accent', 'variant'].map((sensitivity) => new Intl.Collator('en', { sensitivity }).compare);
const LETTERS = [...'abcdefghijklmnopqrstuvwxyz'];
const PAIRS = LETTERS.flatMap((first) => LETTERS.map((second) => first + second));

/**
 * `ignored` characters have no weight. `marks` and `letters` are in order, and only letters count at first.
 * Each of the `variants` sorts as the letters and marks that it maps to, and after them if all else is equal.
 * A character that is in none of these is taken apart into its canonical pieces.
 */
export function collationTable() {
  const all = RANGES.flatMap(([first, last]) => Array.from({ length: last - first + 1 }, (_, index) => String.fromCodePoint(first + index)))
    .filter((character) => !/\p{Cn}/u.test(character) && character.normalize() === character)
    .filter((character) => character.normalize('NFD') === character || byLetter(character, [...character.normalize('NFD')][0]) !== 0)
    .sort(exactly);
  const ignored = all.filter((character) => exactly(character, '') === 0);
  const marks = all.filter((character) => byLetter(character, '') === 0 && !ignored.includes(character));
  const [letters, variants] = [[], {}];
  for (const character of all.filter((each) => byLetter(each, '') !== 0)) {
    const spelled = character.normalize('NFKD').toLowerCase();
    const spellings = [letters.at(-1) ?? '', ...([...spelled].length > 1 && character.normalize('NFD') === character ? [spelled] : []), ...(/\p{sc=Latin}/u.test(character) ? PAIRS : [])];
    const base = spellings.find((spelling) => byLetter(spelling, character) === 0);
    if (base === undefined) letters.push(character);
    else variants[character] = [base, ...marks.map((mark) => base + mark)].find((each) => byAccent(each, character) === 0) ?? base + marks.at(-1);
  }
  return { ignored: ignored.join(''), marks: marks.join(''), letters: letters.join(''), variants };
}
