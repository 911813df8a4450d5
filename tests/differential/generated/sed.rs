//! `sed` with short scripts of addresses, substitutions and the hold space, in both dialects of regular expression.

use super::random::Random;

const ATOMS: &str = r"a e n p r o , . . [a-m] [^a-e] [0-9] [[:upper:]] [[:alpha:]] [[:space:]] [^,] \w \s \.";
const COMMANDS: [&str; 22] = [
    "p",
    "p",
    "d",
    "=",
    "l",
    "q",
    "n",
    "N",
    "$!N",
    "P",
    "D",
    "h",
    "H",
    "g",
    "G",
    "x",
    "z",
    "y/abc/XYZ/",
    "a added",
    "i inserted",
    "c changed",
    "{p;n;}",
];

pub fn case(random: &mut Random) -> String {
    let is_extended = random.one_in(2);
    let mut script = random.several(1..=3, " ", |random| {
        let command =
            if random.one_in(2) { substitution(random, is_extended) } else { random.pick(&COMMANDS).to_owned() };
        let address = if command.starts_with('$') { String::new() } else { addresses(random, is_extended) };
        format!("-e '{address}{command}'")
    });
    // `D` starts the script again without reading, so with a command that makes the line longer it may never end.
    if script.contains("D'") {
        script = format!("-e '$!N' -e '{}P' -e D", addresses(random, is_extended));
    }
    let dialect = if is_extended { " -E" } else { "" };
    let quiet = if script.contains("p'") && random.one_in(2) { " -n" } else { "" };
    let input = random.pick(&["s.csv", "w.txt", "l.txt", "l.txt", "m.csv w.txt", "-s m.csv w.txt", "crlf.txt j.json"]);
    format!("sed{dialect}{quiet} {script} {input}")
}

fn addresses(random: &mut Random, is_extended: bool) -> String {
    let (line, matching) = (random.number(1..=5), format!("/{}/", pattern(random, is_extended)));
    let addresses = match random.number(1..=14) {
        1 => line.to_string(),
        2 => "$".to_owned(),
        3 => format!("{line},{}", random.word("2 4 $ +1 ~2")),
        4 => format!("{}~{}", line - 1, random.number(2..=3)),
        5 => format!("{},{matching}", line - 1),
        6 => format!("{matching},{}", random.word("/e/ 3 $ +1")),
        7 | 8 => matching + random.pick(&["", "", "I"]),
        _ => return String::new(),
    };
    addresses + if random.one_in(5) { "!" } else { "" }
}

fn substitution(random: &mut Random, is_extended: bool) -> String {
    let flags = random.pick(&["", "", "g", "g", "2", "2g", "I", "gI", "p"]);
    if random.one_in(2) {
        let replacement = random.pick(&["", "X", "[&]", "&&", r"\U&", r"\u&", r"\n", r"\t", r"\&"]);
        return format!("s/{}/{replacement}/{flags}", pattern(random, is_extended));
    }
    let groups = in_dialect(&format!("({})({})", pieces(random), pieces(random)), is_extended);
    format!("s/{groups}/{}/{flags}", random.word(r"\2\1 <\1> \1-\2 \U\1\E\2 \L\2\u\1"))
}

fn pattern(random: &mut Random, is_extended: bool) -> String {
    let pattern = match random.number(1..=10) {
        1 => format!("^{}", pieces(random)),
        2 => format!("{}$", pieces(random)),
        3 => format!("{}|{}", pieces(random), pieces(random)),
        4 => format!("({}){}", random.word("an|a p|pp [a-z]a e|r"), random.word(r"+ * {2} \1")),
        5 => format!("{}{}", random.word(r"\b \<"), random.word(r"\w [a-m] \w+ [0-9]+")),
        _ => pieces(random),
    };
    in_dialect(&pattern, is_extended)
}

fn pieces(random: &mut Random) -> String {
    random
        .several(1..=2, "", |random| random.word(ATOMS).to_owned() + random.pick(&["", "", "", "*", "+", "?", "{1,2}"]))
}

/// Patterns are made up in the extended dialect. In the basic one, these operators take a backslash.
fn in_dialect(pattern: &str, is_extended: bool) -> String {
    let escape = |character: char| (!is_extended && "(){}|+?".contains(character)).then_some('\\');
    pattern.chars().flat_map(|character| escape(character).into_iter().chain([character])).collect()
}
