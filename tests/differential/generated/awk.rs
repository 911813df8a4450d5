//! `awk` with expressions that mix numbers, strings and fields, inside the usual shapes of program.

use super::random::Random;

const PATTERNS: &str = "/a/ /^[a-d]/ /[0-9]+/ /e$/ /an|pp/ /[[:upper:]]/ /[^a-z]/ /r+/ /a.*e/ /(an)+/";
const TEXTS: &str = r#"$0 $1 $2 $3 $NF FILENAME unset "" "abc" "10" "9" "3x" "1e2""#;
const NUMBERS: &str = "NR NF FNR $3 0 1 2 3 7 10 0.1 2.5 1000 1e-3 123.456";

pub fn case(random: &mut Random) -> String {
    let (condition, number, text) = (condition(random), number(random, 2), text(random, 2));
    let program = match random.number(1..=10) {
        1 => format!("{condition} {{ n++; print }} END {{ print n + 0 }}"),
        2 => format!("{{ total += {number} }} END {{ print total, total / NR }}"),
        3 => {
            let formats = (random.word("%d %5d %05d %.2f %8.3f %e %g %s"), random.word("%s %8s %-8s %.2s %5.1s"));
            format!(r#"{{ printf "{}|{}|\n", {number}, {text} }}"#, formats.0, formats.1)
        }
        4 => format!(r#"BEGIN {{ OFS = "-" }} {{ ${} = {text}; print; print NF }}"#, random.number(0..=5)),
        5 => {
            let (function, pattern) = (random.word("sub gsub"), random.word(PATTERNS));
            let replacement = random.pick(&["", "X", "[&]", r"\\&"]);
            format!(r#"{{ n = {function}({pattern}, "{replacement}"); print n, NF, $0 }}"#)
        }
        6 => {
            let separator = random.word(r#""a" "," "." /[0-9]/ /[aeiou]+/ FS"#);
            format!("{{ n = split({text}, parts, {separator}); print n, parts[1], parts[n] }}")
        }
        7 => format!(
            "{{ key = {text}; if (!(key in sums)) keys[++n] = key; sums[key] += {number} }} \
             END {{ for (i = 1; i <= n; i++) print keys[i], sums[keys[i]] }}"
        ),
        8 => format!("{{ print match({text}, {}), RSTART, RLENGTH }}", random.word(PATTERNS)),
        _ => format!("{{ print {number}, {text}, ({condition}) }}"),
    };
    let input =
        random.pick(&["-F, {} s.csv", "-F, {} s.csv m.csv", "{} l.txt", "{} w.txt l.txt", "-F'[ =:]+' {} l.txt"]);
    format!("awk {}", input.replace("{}", &format!("'{program}'")))
}

fn condition(random: &mut Random) -> String {
    random.several(1..=2, " || ", |random| match random.number(1..=5) {
        1 => format!("{} {} {}", text(random, 1), random.word("~ !~"), random.word(PATTERNS)),
        2 => format!("{} {} {}", text(random, 1), random.word("< <= == != >"), text(random, 0)),
        3 => format!("NR > 1 && !{}", random.word("$2 $3 NF /a/")),
        _ => format!("{} {} {}", number(random, 1), random.word("< <= == != > >="), number(random, 0)),
    })
}

fn number(random: &mut Random, depth: u32) -> String {
    if depth == 0 {
        return random.word(NUMBERS).to_owned();
    }
    let inner = number(random, depth - 1);
    match random.number(1..=10) {
        1 => format!("length({})", text(random, depth - 1)),
        2 => format!(r#"index({}, "{}")"#, text(random, depth - 1), random.word("a e an 1")),
        3 => format!("({} + 0)", text(random, depth - 1)),
        4 => format!("int({inner})"),
        5 => format!("(-{inner})"),
        6 | 7 => format!("({inner} {} {})", random.word("/ %"), random.word("2 3 7 NR 0.3")),
        _ => format!("({inner} {} {})", random.word("+ - *"), number(random, 0)),
    }
}

fn text(random: &mut Random, depth: u32) -> String {
    if depth == 0 {
        return random.word(TEXTS).to_owned();
    }
    let inner = text(random, depth - 1);
    match random.number(1..=8) {
        1 => format!("substr({inner}, {}, {})", random.word("1 2 4 NR"), random.word("0 1 2 3 99")),
        2 => format!("substr({inner}, {})", random.word("1 2 5 NR")),
        3 => format!("{}({inner})", random.word("toupper tolower")),
        4 => format!("({inner} {})", text(random, 0)),
        5 => format!(r#"({} "")"#, number(random, depth - 1)),
        6 => format!("(NR % 2 ? {inner} : {})", text(random, 0)),
        _ => inner,
    }
}
