//! `date -d` with a fixed day in one of its spellings, steps from it, a time zone and a format.

use super::random::Random;

const ZONES: &str = "UTC UTC Europe/Berlin Europe/London America/New_York America/Los_Angeles Asia/Kolkata Asia/Tokyo
    Australia/Sydney America/St_Johns EST5EDT,M3.2.0,M11.1.0 UTC-3";
const MONTHS: &str = "January February March April May June July August September October November December";
const UNITS: &str = "year month fortnight week day hour minute second";
const FIELDS: &str =
    "%a %A %b %B %c %C %d %D %e %F %g %G %H %I %j %k %l %m %M %N %3N %p %P %q %r %R %s %S %T %u %U %V %w %W
    %x %X %y %Y %z %:z %::z %Z %% %-d %-m %-H %-I %-j %_d %_m %0e %^a %^B %#Z %10A %6Y";

pub fn case(random: &mut Random) -> String {
    let zone = random.word(ZONES);
    let universal = if random.one_in(6) { " -u" } else { "" };
    let format = match random.number(1..=10) {
        1 => random.pick(&["", "-R", "-I", "-Iseconds", "-Iminutes", "--rfc-3339=seconds", "--rfc-3339=ns"]).to_owned(),
        2..=5 => "'+%F %T %z'".to_owned(),
        _ => format!("'+%F {}'", random.several(1..=5, " ", |random| random.word(FIELDS).to_owned())),
    };
    format!("TZ={zone} date{universal} -d '{}' {format}", moment(random))
}

/// The years are past ones, on which every edition of the time zone database agrees.
fn moment(random: &mut Random) -> String {
    if random.one_in(10) {
        return format!("@{}{}", random.number(200_000_000..=1_700_000_000), random.pick(&["", "", ".25"]));
    }
    let (year, month) = (random.number(1985..=2020), random.number(1..=12));
    // The ends of months are where steps overflow, and where a day may not exist.
    let day = if random.one_in(3) { random.number(28..=31) } else { random.number(1..=28) };
    let name = MONTHS.split(' ').nth(month as usize - 1).unwrap();
    let time = format!("{:02}:{:02}:{:02}", random.number(0..=23), random.number(0..=59), random.number(0..=59));
    let start = match random.number(1..=12) {
        1 => format!("{year}{month:02}{day:02}"),
        2 => format!("{month}/{day}/{year}"),
        3 => format!("{day} {name} {year}"),
        4 => format!("{} {day}, {year} {}:30 {}", &name[..3], random.number(1..=12), random.word("am PM")),
        5 => format!("{year}-{month:02}-{day:02}T{time}{}", random.word("Z +02:00 -0800 +05:30 .5Z")),
        6 => format!("{year}-{month:02}-{day:02} {time} {}", random.word("UTC GMT +0100 -0500")),
        7 | 8 => format!("{year}-{month:02}-{day:02} {time}"),
        _ => format!("{year}-{month:02}-{day:02}"),
    };
    start + &random.several(0..=2, "", step)
}

fn step(random: &mut Random) -> String {
    let unit = random.word(UNITS);
    let count = random.number(1..=if unit == "year" { 2 } else { 14 });
    match random.number(1..=6) {
        1 | 2 => format!(" +{count} {unit}s"),
        3 => format!(" -{count} {unit}"),
        4 => format!(" {count} {unit}s ago"),
        5 => format!(" {} {unit}", random.word("next last")),
        _ => format!(" {}", random.word("tomorrow yesterday")),
    }
}
