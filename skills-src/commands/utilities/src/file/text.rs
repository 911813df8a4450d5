//! Describes text: its encoding, its line breaks, and the few formats that are plain to see.

use super::Kind;

/// The encoding and the line breaks are judged by this much of the text.
const SAMPLE: usize = 64 * 1024;
const LONG_LINE: usize = 300;

pub fn identify(content: &[u8]) -> Option<Kind> {
    let (text, encoding, charset) = decode(&content[..content.len().min(SAMPLE)])?;
    let kind = |description: &str, media_type| Some(Kind { description: description.to_owned(), media_type, charset });
    match count_json(content) {
        Some(1) => return kind("JSON text data", "application/json"),
        Some(2..) => return kind("New Line Delimited JSON text data", "application/x-ndjson"),
        _ if is_csv(content) => return kind("CSV text", "text/csv"),
        _ => {}
    }
    let start = text.chars().take(4096).collect::<String>().to_ascii_lowercase();
    let first_line = start.lines().next().unwrap_or_default();
    let mut words =
        first_line.strip_prefix("#!").unwrap_or_default().split_whitespace().filter_map(|word| word.rsplit('/').next());
    let (format, media_type, after) = match words.find(|word| *word != "env").unwrap_or_default() {
        "bash" => ("Bourne-Again shell script, ", "text/x-shellscript", " executable"),
        "sh" => ("POSIX shell script, ", "text/x-shellscript", " executable"),
        "node" => ("Node.js script executable, ", "application/javascript", ""),
        name if name.starts_with("python") => ("Python script, ", "text/x-script.python", " executable"),
        _ if start.starts_with("<svg") || (start.starts_with("<?xml") && start.contains("<svg")) => {
            return kind("SVG Scalable Vector Graphics image", "image/svg+xml");
        }
        _ if start.starts_with("<?xml") => ("XML 1.0 document, ", "text/xml", ""),
        _ if ["<!doctype html", "<html", "<head>", "<title>"].iter().any(|tag| start.contains(tag)) => {
            ("HTML document, ", "text/html", "")
        }
        _ if is_python(&text) => ("Python script, ", "text/x-script.python", " executable"),
        _ => ("", "text/plain", ""),
    };
    kind(&format!("{format}{encoding} text{after}{}", remarks(&text)), media_type)
}

/// The text, the encoding's description, and its name as a charset.
fn decode(sample: &[u8]) -> Option<(String, &'static str, &'static str)> {
    let utf16 = |unit: fn([u8; 2]) -> u16| {
        String::from_utf16_lossy(&sample[2..].as_chunks().0.iter().copied().map(unit).collect::<Vec<_>>())
    };
    // The sample may end in the middle of a character.
    let is_utf8 = str::from_utf8(sample).err().is_none_or(|error| error.error_len().is_none());
    let as_latin = || sample.iter().copied().map(char::from).collect();
    let decoded = match sample {
        [0xff, 0xfe, ..] => (utf16(u16::from_le_bytes), "Unicode text, UTF-16, little-endian", "utf-16le"),
        [0xfe, 0xff, ..] => (utf16(u16::from_be_bytes), "Unicode text, UTF-16, big-endian", "utf-16be"),
        _ if sample.is_ascii() => (as_latin(), "ASCII", "us-ascii"),
        [0xef, 0xbb, 0xbf, rest @ ..] if is_utf8 => {
            (String::from_utf8_lossy(rest).into(), "Unicode text, UTF-8 (with BOM)", "utf-8")
        }
        _ if is_utf8 => (String::from_utf8_lossy(sample).into(), "Unicode text, UTF-8", "utf-8"),
        _ if sample.iter().any(|byte| matches!(byte, 0x80..=0x84 | 0x86..=0x9f)) => {
            (as_latin(), "Non-ISO extended-ASCII", "unknown-8bit")
        }
        _ => (as_latin(), "ISO-8859", "iso-8859-1"),
    };
    Some(decoded).filter(|(text, ..)| {
        !text.contains(|letter| matches!(letter, '\0'..='\x06' | '\x0e'..='\x1a' | '\x1c'..='\x1f' | '\x7f'))
    })
}

fn remarks(text: &str) -> String {
    let mut remarks = String::new();
    let longest = text.split(['\r', '\n']).map(|line| line.chars().count()).max().unwrap_or(0);
    if longest > LONG_LINE {
        remarks += &format!(", with very long lines ({longest})");
    }
    let pairs = text.matches("\r\n").count();
    // The sample may end between a carriage return and its line feed.
    let returns = text.matches('\r').count() - usize::from(text.len() >= SAMPLE && text.ends_with('\r'));
    let breaks = [("CRLF", pairs > 0), ("CR", returns > pairs), ("LF", text.matches('\n').count() > pairs)];
    match breaks.into_iter().filter_map(|(name, occurs)| occurs.then_some(name)).collect::<Vec<_>>().join(", ").as_str()
    {
        "LF" => {}
        "" => remarks += ", with no line terminators",
        names => remarks += &format!(", with {names} line terminators"),
    }
    for (_, remark) in [('\x1b', ", with escape sequences"), ('\x08', ", with overstriking")]
        .into_iter()
        .filter(|(mark, _)| text.contains(*mark))
    {
        remarks += remark;
    }
    remarks
}

/// Whether the text starts with a docstring, or has a line that imports a module or starts a function.
fn is_python(text: &str) -> bool {
    let is_module = |name: &str| name.chars().all(|letter| letter.is_ascii_alphanumeric() || "_.".contains(letter));
    text.starts_with("\"\"\"")
        || text.lines().any(|line| match line.split(' ').collect::<Vec<_>>()[..] {
            ["from", module, "import", _, ..] | ["import", module, "as", _] => is_module(module),
            ["def", _, ..] => line.contains('(') && line.ends_with("):"),
            _ => false,
        })
}

/// Whether there are at least three lines, and the first ten have the same number of commas.
fn is_csv(content: &[u8]) -> bool {
    let (mut counts, mut commas, mut is_quoted) = (Vec::new(), 0, false);
    for byte in content {
        match byte {
            b'"' => is_quoted = !is_quoted,
            b',' if !is_quoted => commas += 1,
            b'\n' if !is_quoted && counts.len() == 9 => break,
            b'\n' if !is_quoted => counts.push(std::mem::take(&mut commas)),
            _ => {}
        }
    }
    counts.len() > 2 && counts.iter().all(|&count| count > 0 && count == counts[0])
}

/// How many JSON objects or arrays the content has, if it has nothing else.
fn count_json(content: &[u8]) -> Option<usize> {
    let (mut rest, mut count) = (content.trim_ascii(), 0);
    while let [b'{' | b'[', ..] = rest {
        (rest, count) = (skip_json(rest, 0)?.trim_ascii_start(), count + 1);
    }
    rest.is_empty().then_some(count)
}

/// What follows the JSON value with which `text` begins.
fn skip_json(text: &[u8], depth: usize) -> Option<&[u8]> {
    match text.trim_ascii_start() {
        [b'"', rest @ ..] => {
            let mut is_escaped = false;
            let end = rest.iter().position(|&byte| {
                let is_end = !is_escaped && byte == b'"';
                is_escaped = !is_escaped && byte == b'\\';
                is_end
            })?;
            Some(&rest[end + 1..])
        }
        [opening @ (b'{' | b'['), rest @ ..] if depth < 500 => {
            // In ASCII, each closing bracket is two places after its opening one.
            let (closing, mut rest) = ([opening + 2], rest.trim_ascii_start());
            while !rest.starts_with(&closing) {
                if *opening == b'{' {
                    rest = skip_json(rest, depth + 1)
                        .filter(|_| rest.starts_with(b"\""))?
                        .trim_ascii_start()
                        .strip_prefix(b":")?;
                }
                rest = skip_json(rest, depth + 1)?.trim_ascii_start();
                rest = rest.strip_prefix(b",").or(rest.starts_with(&closing).then_some(rest))?.trim_ascii_start();
            }
            Some(&rest[1..])
        }
        text => {
            let (word, rest) = text
                .split_at(text.iter().take_while(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(byte)).count());
            let is_number = word.last()?.is_ascii_digit() && str::from_utf8(word).ok()?.parse::<f64>().is_ok();
            (is_number || matches!(word, b"true" | b"false" | b"null")).then_some(rest)
        }
    }
}
