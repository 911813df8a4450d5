//! `bc` with nested arithmetic on long decimals, at some scale, in some base, or with the mathematics library.

use super::random::Random;

pub fn case(random: &mut Random) -> String {
    let scale = random.word("0 0 1 2 2 4 10 20 45");
    let value = expression(random, 3);
    match random.number(1..=10) {
        1 | 2 => {
            let argument = format!("{}.{}", random.number(0..=20), random.digits(1..=4));
            format!("bc -l <<< 'scale={scale}; {}({argument}) * {}'", random.word("s c a l e sqrt"), number(random))
        }
        3 => format!("bc -l <<< '{value}'"),
        4 => format!("bc <<< 'scale={scale}; obase={}; {value}'", random.word("2 8 16 20 1000")),
        5 => {
            let digits = random.several(1..=20, "", |random| random.word("0 1 7 9 A C F").to_owned());
            format!("bc <<< 'ibase=16; {digits}{}'", random.pick(&["", ".8", ".0F"]))
        }
        6 => {
            let (operator, operand) = (random.word("+= -= *= /= %="), number(random));
            let comparison = format!("x {} {}", random.word("< <= > >= == !="), number(random));
            format!("bc <<< 'scale={scale}; x={value}; for (i=0; i<3; i++) x {operator} {operand}; x; {comparison}'")
        }
        _ => format!("bc <<< 'scale={scale}; {value}'"),
    }
}

fn expression(random: &mut Random, depth: u32) -> String {
    if depth == 0 {
        return number(random);
    }
    let left = expression(random, depth - 1);
    match random.number(1..=12) {
        1 => left,
        2 => format!("({left})^{}", random.number(-2..=4)),
        3 => format!("{}({left})", random.word("sqrt length scale -")),
        4..=7 => format!("({left} {} {})", random.word("+ - * / %"), expression(random, depth - 1)),
        _ => format!("{left} {} {}", random.word("+ - * * /"), expression(random, depth - 1)),
    }
}

fn number(random: &mut Random) -> String {
    match random.number(1..=8) {
        1 => format!("{}.{}", random.digits(1..=22), random.digits(1..=12)),
        2 => format!(".{}", random.digits(1..=5)),
        3 => format!("(-{}.{})", random.number(0..=99), random.digits(1..=3)),
        4 | 5 => format!("{}.{}", random.number(0..=999), random.digits(2..=2)),
        _ => random.number(1..=1000).to_string(),
    }
}
