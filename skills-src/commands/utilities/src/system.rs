//! The commands that describe the system. They describe the sandbox, and tell nothing of the machine around it.

use std::io::Write;

use lexopt::Parser;
use lexopt::prelude::*;
use program::Failure;

use crate::{Outcome, Output, digest};

const USER: &str = "sandbox";
const USER_ID: &str = "1000";
const HOST: &str = "skillcell";
/// Scripts choose their options by the system's names, and the commands here take those of GNU on 64-bit Linux.
const MACHINE: &str = "x86_64";

/// Each field of `uname`, in the order of printing: its letter, its long name, and its value.
const UNAME: [(char, &str, &str); 8] = [
    ('s', "kernel-name", "Linux"),
    ('n', "nodename", HOST),
    ('r', "kernel-release", "5.15.0-sandbox"),
    ('v', "kernel-version", "#1 Skillcell"),
    ('m', "machine", MACHINE),
    ('p', "processor", "unknown"),
    ('i', "hardware-platform", "unknown"),
    ('o', "operating-system", "GNU/Linux"),
];

/// The commands that print one fixed line.
pub fn state_fact(command: &str, mut parser: Parser) -> Outcome {
    let mut is_silent = false;
    while let Some(argument) = parser.next()? {
        match (command, argument) {
            ("hostname", Short('s' | 'f') | Long("short" | "fqdn")) => {}
            ("tty", Short('s') | Long("silent" | "quiet")) => is_silent = true,
            (_, argument) => return Err(argument.unexpected().into()),
        }
    }
    match command {
        "arch" => println!("{MACHINE}"),
        "hostname" => println!("{HOST}"),
        "whoami" | "logname" | "groups" => println!("{USER}"),
        // There is no screen to clear.
        "clear" => {}
        "tty" if is_silent => {}
        "tty" => println!("not a tty"),
        _ => return Err(Failure::unavailable(command)),
    }
    Ok((command == "tty").into())
}

pub fn uname(mut parser: Parser, output: &mut Output) -> Outcome {
    let mut is_chosen = [false; UNAME.len()];
    while let Some(argument) = parser.next()? {
        match UNAME.iter().position(|(letter, name, _)| argument == Short(*letter) || argument == Long(name)) {
            Some(index) => is_chosen[index] = true,
            None if matches!(argument, Short('a') | Long("all")) => is_chosen = UNAME.map(|field| field.2 != "unknown"),
            None => return Err(argument.unexpected().into()),
        }
    }
    is_chosen[0] |= !is_chosen.contains(&true);
    let fields: Vec<_> =
        UNAME.iter().zip(is_chosen).filter_map(|(field, is_chosen)| is_chosen.then_some(field.2)).collect();
    writeln!(output, "{}", fields.join(" "))?;
    Ok(0)
}

pub fn id(mut parser: Parser, output: &mut Output) -> Outcome {
    let (mut fields, mut shows_name, mut shows_real) = (0, false, false);
    while let Some(argument) = parser.next()? {
        match argument {
            Short('u' | 'g' | 'G') | Long("user" | "group" | "groups") => fields += 1,
            Short('n') | Long("name") => shows_name = true,
            Short('r') | Long("real") => shows_real = true,
            Value(user) if user == USER || user == USER_ID => {}
            Value(user) => return Err(Failure::new(1, format!("'{}': no such user", user.display()))),
            _ => return Err(argument.unexpected().into()),
        }
    }
    match fields {
        0 if !shows_name && !shows_real => {
            writeln!(output, "uid={USER_ID}({USER}) gid={USER_ID}({USER}) groups={USER_ID}({USER})")?
        }
        1 => writeln!(output, "{}", if shows_name { USER } else { USER_ID })?,
        _ => return Err(Failure::new(1, "give exactly one of -u, -g and -G")),
    }
    Ok(0)
}

/// A call has one thread.
pub fn nproc(mut parser: Parser, output: &mut Output) -> Outcome {
    while let Some(argument) = parser.next()? {
        match argument {
            Long("all") => {}
            Long("ignore") => _ = parser.value()?.parse::<u64>()?,
            _ => return Err(argument.unexpected().into()),
        }
    }
    writeln!(output, "1")?;
    Ok(0)
}

pub fn getconf(mut parser: Parser, output: &mut Output) -> Outcome {
    let name = match parser.next()?.ok_or(Failure::new(2, "the name of a variable is needed"))? {
        Value(name) => name.string()?,
        option => return Err(option.unexpected().into()),
    };
    let (value, takes_path) = match name.as_str() {
        "_NPROCESSORS_ONLN" | "_NPROCESSORS_CONF" => (1, false),
        "LONG_BIT" => (64, false),
        "PAGESIZE" | "PAGE_SIZE" => (4096, false),
        "PATH_MAX" => (4096, true),
        "NAME_MAX" => (255, true),
        _ => return Err(Failure::unavailable(format_args!("the variable {name}"))),
    };
    if parser.raw_args()?.count() != usize::from(takes_path) {
        return Err(Failure::new(2, format!("{name} takes {} path", if takes_path { "one" } else { "no" })));
    }
    writeln!(output, "{value}")?;
    Ok(0)
}

const CATEGORIES: &str =
    "CTYPE NUMERIC TIME COLLATE MONETARY MESSAGES PAPER NAME ADDRESS TELEPHONE MEASUREMENT IDENTIFICATION";

pub fn locale(mut parser: Parser, output: &mut Output) -> Outcome {
    let variable = |name: &str| std::env::var(name).ok().filter(|value| !value.is_empty());
    let setting =
        |category: &str| variable("LC_ALL").or(variable(category)).or(variable("LANG")).unwrap_or("POSIX".into());
    let text = match parser.next()? {
        Some(Short('a') | Long("all-locales")) => "C\nC.utf8\nPOSIX".to_owned(),
        Some(Value(keyword)) if keyword == "charmap" => {
            if matches!(setting("LC_CTYPE").as_str(), "C" | "POSIX") { "ANSI_X3.4-1968" } else { "UTF-8" }.to_owned()
        }
        Some(argument) => return Err(argument.unexpected().into()),
        None => {
            let plain = |name: &str| format!("{name}={}", variable(name).unwrap_or_default());
            // A value that is only implied by another variable is quoted.
            let categories = CATEGORIES.split(' ').map(|category| format!("LC_{category}")).map(|name| {
                match (variable("LC_ALL"), variable(&name)) {
                    (None, Some(_)) => plain(&name),
                    _ => format!("{name}=\"{}\"", setting(&name)),
                }
            });
            [plain("LANG"), plain("LANGUAGE")]
                .into_iter()
                .chain(categories)
                .chain([plain("LC_ALL")])
                .collect::<Vec<_>>()
                .join("\n")
        }
    };
    if let Some(argument) = parser.next()? {
        return Err(argument.unexpected().into());
    }
    writeln!(output, "{text}")?;
    Ok(0)
}

pub fn uuidgen(mut parser: Parser, output: &mut Output) -> Outcome {
    while let Some(argument) = parser.next()? {
        if !matches!(argument, Short('r') | Long("random")) {
            return Err(argument.unexpected().into());
        }
    }
    let mut bytes = wasip2::random::random::get_random_bytes(16);
    // These bits mark version 4 of the standard variant.
    (bytes[6], bytes[8]) = (bytes[6] & 0x0f | 0x40, bytes[8] & 0x3f | 0x80);
    writeln!(output, "{}", [0..4, 4..6, 6..8, 8..10, 10..16].map(|group| digest::hex(&bytes[group])).join("-"))?;
    Ok(0)
}
