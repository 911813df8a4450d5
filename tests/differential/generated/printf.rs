//! `printf` with flags, widths and precisions on each conversion, and with too few or too many arguments.

use super::random::Random;

const TEXTS: [&str; 10] = ["", "a", "hello", "two words", "héllo", "-5", "a\\tb", "100%", "$x;*", "\\0101\\x42"];
const INTEGERS: &str =
    "0 1 -1 7 42 -42 255 65536 0x1F 017 +3 2147483648 -9223372036854775808 9223372036854775807 \\'A 12x";
const FRACTIONS: &str = "0 -0 1 0.5 1.5 2.5 -0.125 2.675 1.005 0.1 99.995 999999.5 1e6 1e-5 0.0001 123456789 1e15 inf";

pub fn case(random: &mut Random) -> String {
    let (mut format, mut arguments) = (String::new(), Vec::new());
    for _ in 0..random.number(1..=3) {
        format += &directive(random, &mut arguments);
        format += random.pick(&["|", "|", " ", "\\t", "%%", "\\101", "\\x2c", "\\\\"]);
    }
    match random.number(1..=8) {
        1 => drop(arguments.pop()),
        2 => arguments.extend(arguments.clone()),
        _ => {}
    }
    format!("printf '[{format}]\\n' {}", arguments.join(" "))
}

/// Returns a directive, and adds the arguments that it takes.
fn directive(random: &mut Random, arguments: &mut Vec<String>) -> String {
    let conversion = random.word("s s s b q c d d d i u x X o f f f e E g g G");
    let (flags, argument) = match conversion {
        "s" | "b" | "q" | "c" => ("-", format!("'{}'", random.pick(&TEXTS))),
        "d" | "i" => ("-+ 0", random.word(INTEGERS).to_owned()),
        "u" | "x" | "X" | "o" => ("-0#", random.word(INTEGERS).to_owned()),
        _ if random.one_in(2) => ("-+ 0#", random.word(FRACTIONS).to_owned()),
        _ => ("-+ 0#", format!("{}.{}", random.number(-9999..=9999), random.digits(1..=6))),
    };
    let flags: String = flags.chars().filter(|_| random.one_in(4)).collect();
    let width = random.pick(&["", "", "1", "5", "8", "14", "*"]);
    let precision = if conversion == "c" { "" } else { random.pick(&["", "", "", ".0", ".1", ".2", ".2", ".9", ".*"]) };
    arguments.extend((width == "*").then(|| random.number(-9..=12).to_string()));
    arguments.extend((precision == ".*").then(|| random.number(0..=6).to_string()));
    arguments.push(argument);
    format!("%{flags}{width}{precision}{conversion}")
}
