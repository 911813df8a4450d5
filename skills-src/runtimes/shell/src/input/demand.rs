//! How much standard input a command line wants.

use std::time::Duration;

pub enum Demand {
    Nothing,
    All,
    Lines(usize),
    Record { delimiter: Option<u8>, most: usize, escapes: bool, patience: Option<Duration> },
}

/// Each command that can read, with its short options that take a value.
const READERS: &[(&str, &str)] = &[
    ("awk gawk mawk nawk", "Fvf"),
    ("b2sum cksum md5sum sha1sum sha224sum sha256sum sha384sum sha512sum shasum sum", "al"),
    ("base32 base64 basenc fmt fold", "w"),
    ("bc bunzip2 bzcat bzip2 cat cmp comm dd envsubst gunzip gzip less rev tee tr tsort wc xargs yq", ""),
    ("column", "cso"),
    ("cut", "bcdf"),
    ("diff", "UC"),
    ("egrep fgrep grep", "efmABCd"),
    ("expand unexpand", "t"),
    ("head strings tail", "nc"),
    ("hexdump", "nse"),
    ("iconv", "fto"),
    ("join", "12ajteov"),
    ("jq", "L"),
    ("mapfile readarray", "dnOsu"),
    ("nl", "bnsvwi"),
    ("od", "AjNt"),
    ("paste", "d"),
    ("patch", "pio"),
    ("read", "adinNptu"),
    ("sed", "ef"),
    ("shuf", "ino"),
    ("sort", "ktoST"),
    ("split", "ablnC"),
    ("tac", "s"),
    ("tar", "fC"),
    ("uniq", "fsw"),
    ("xxd", "cgls"),
];

pub fn readers() -> impl Iterator<Item = &'static str> {
    READERS.iter().flat_map(|(names, _)| names.split(' '))
}

pub fn of(name: &str, arguments: &[String]) -> Demand {
    let Some((_, valued)) = READERS.iter().find(|(names, _)| names.split(' ').any(|own| own == name)) else {
        return Demand::Nothing;
    };
    let line = Line::parse(arguments, valued);
    let files_after = |count: usize| line.operands.get(count..).unwrap_or_default();
    let script_operands = usize::from(!line.has(&["e", "f", "regexp", "expression", "file"]));
    let wants = match name {
        _ if line.has(&["help", "version"]) => false,
        "read" if line.value("u").is_none_or(|descriptor| descriptor == "0") => return record(&line),
        "read" => false,
        "mapfile" | "readarray" => !line.has(&["u"]),
        "bc" | "envsubst" | "tee" | "tr" | "xargs" => true,
        "dd" => !line.operands.iter().any(|operand| operand.starts_with("if=") && *operand != "if=/dev/stdin"),
        "patch" => !line.has(&["i"]) && line.operands.len() < 2,
        "tar" => line.value("f") == Some("-") && !line.has(&["c"]),
        "shuf" if line.has(&["i", "e"]) => false,
        "head" if line.operands.is_empty() => return head(&line),
        "egrep" | "fgrep" | "grep" if line.has(&["r", "R", "recursive"]) => false,
        "egrep" | "fgrep" | "grep" | "sed" => names_input(files_after(script_operands)),
        "jq" | "yq" if line.has(&["n", "null-input"]) => {
            line.operands.first().is_some_and(|filter| calls_input(filter))
        }
        "jq" | "yq" => line.has(&["args", "jsonargs"]) || names_input(files_after(1)),
        "awk" | "gawk" | "mawk" | "nawk" => {
            let files: Vec<_> =
                files_after(script_operands).iter().copied().filter(|file| !file.contains('=')).collect();
            names_input(&files) && !line.operands.first().is_some_and(|program| only_begins(program))
        }
        _ => names_input(&line.operands),
    };
    if wants { Demand::All } else { Demand::Nothing }
}

fn names_input(files: &[&str]) -> bool {
    files.is_empty() || files.iter().any(|file| matches!(*file, "-" | "/dev/stdin" | "/dev/fd/0"))
}

/// Whether a jq filter calls `input` or `inputs`, and not a field, key or variable of that name.
fn calls_input(filter: &str) -> bool {
    filter.match_indices("input").any(|(start, word)| {
        let is_name = |c: char| c.is_alphanumeric() || "_\"".contains(c);
        let rest = &filter[start + word.len()..];
        !filter[..start].ends_with(|c| is_name(c) || c == '.' || c == '$')
            && !rest.strip_prefix('s').unwrap_or(rest).starts_with(|c| is_name(c) || c == ':')
    })
}

/// Whether an awk program is one `BEGIN` block, as when a script uses awk for arithmetic.
fn only_begins(program: &str) -> bool {
    let program = program.trim();
    let mut depth = 0;
    let end = program.find(|c| {
        depth += i32::from(c == '{') - i32::from(c == '}');
        c == '}' && depth == 0
    });
    program.starts_with("BEGIN") && end == Some(program.len() - 1) && !program.contains("getline")
}

fn record(line: &Line) -> Demand {
    let delimiter = line.value("d").map_or(b'\n', |delimiter| delimiter.bytes().next().unwrap_or(0));
    Demand::Record {
        delimiter: Some(delimiter).filter(|_| !line.has(&["N"])),
        most: line.value("n").or(line.value("N")).and_then(|most| most.parse().ok()).unwrap_or(usize::MAX),
        escapes: !line.has(&["r"]),
        patience: line.value("t").and_then(|seconds| Duration::try_from_secs_f64(seconds.parse().ok()?).ok()),
    }
}

fn head(line: &Line) -> Demand {
    let demand = match line.options[..] {
        [] => Some(Demand::Lines(10)),
        [("c", most)] => {
            most.parse().ok().map(|most| Demand::Record { delimiter: None, most, escapes: false, patience: None })
        }
        [("n", count) | (count, "")] => count.parse().ok().map(Demand::Lines),
        _ => None,
    };
    demand.unwrap_or(Demand::All)
}

#[derive(Default)]
struct Line<'a> {
    options: Vec<(&'a str, &'a str)>,
    operands: Vec<&'a str>,
}

impl<'a> Line<'a> {
    fn parse(arguments: &'a [String], valued: &str) -> Self {
        let mut line = Self::default();
        let mut arguments = arguments.iter().map(String::as_str);
        while let Some(argument) = arguments.next() {
            if argument == "--" {
                line.operands.extend(&mut arguments);
            } else if let Some(long) = argument.strip_prefix("--") {
                let values = match long {
                    "arg" | "argjson" | "rawfile" | "slurpfile" => 2,
                    "indent" | "regexp" | "expression" | "file" | "lines" | "bytes" | "delimiter" | "fields" => 1,
                    _ => 0,
                };
                let value = (&mut arguments).take(values).last().unwrap_or_default();
                line.options.push(long.split_once('=').unwrap_or((long, value)));
            } else if let Some(letters) = argument.strip_prefix('-').filter(|letters| !letters.is_empty()) {
                for (start, letter) in letters.char_indices() {
                    let (name, rest) = letters[start..].split_at(letter.len_utf8());
                    if valued.contains(letter) {
                        let value = if rest.is_empty() { arguments.next().unwrap_or_default() } else { rest };
                        line.options.push((name, value));
                        break;
                    }
                    line.options.push((name, ""));
                }
            } else {
                line.operands.push(argument);
            }
        }
        line
    }

    fn has(&self, names: &[&str]) -> bool {
        self.options.iter().any(|(name, _)| names.contains(name))
    }

    fn value(&self, name: &str) -> Option<&'a str> {
        self.options.iter().rfind(|option| option.0 == name).map(|option| option.1)
    }
}
