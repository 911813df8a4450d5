//! `sort` with keys and orderings, on a small table that is full of ties, blanks and near-numbers.

use super::random::Random;

/// No key starts with a dot and a letter, since editions of GNU's `sort -V` disagree on the place of such a key.
const CELLS: [&str; 4] = [
    "a A b B ab Ab a-b a_c _x z Z é apple Apple",
    "0 -0 1 01 2 10 9 -3 +4 1.5 1.50 .5 -.5 1e2 100 x 12abc",
    "1K 2k 1M 512 1.5G 900M 0 -1K Jan feb MAR December",
    "v1.2 v1.10 v1.2.3 1.0~rc1 1.0 1.0a a1 a01 a10 a2 ab.tar.gz f-2.txt",
];

pub fn case(random: &mut Random) -> String {
    let (separator, option) = match random.number(1..=4) {
        1 => (" ", ""),
        2 => ("\\t", " -t$'\\t'"),
        _ => (",", " -t,"),
    };
    let columns: Vec<_> = (0..3).map(|_| random.pick(&CELLS)).collect();
    let table = random.several(5..=12, "\\n", |random| {
        let count = if random.one_in(8) { random.number(0..=2) } else { 3 };
        let cell = |words: &&str| format!("{}{}", if random.one_in(8) { " " } else { "" }, random.word(words));
        columns[..count as usize].iter().map(cell).collect::<Vec<_>>().join(separator)
    });
    let ordering = random.pick(&["", "", "", " -n", " -g", " -h", " -V", " -f", " -d", " -M"]);
    let flags: String = [" -r", " -u", " -s", " -b"].into_iter().filter(|_| random.one_in(5)).collect();
    format!("sort{option}{ordering}{flags}{} <<< $'{table}'", random.several(0..=2, "", key))
}

fn key(random: &mut Random) -> String {
    let field = random.number(1..=3);
    let range = match random.number(1..=6) {
        1 => field.to_string(),
        2 => format!("{field}.{},{field}.{}", random.number(1..=2), random.number(2..=4)),
        3 => format!("{field},{}", random.number(field..=4)),
        _ => format!("{field},{field}"),
    };
    format!(" -k{range}{}", random.pick(&["", "", "n", "n", "nr", "r", "g", "h", "V", "f", "b", "df", "M"]))
}
