//! Keeps the `=` of `paste -d=`, which is the value for `getopt` and which uutils' option parser would drop.

use std::ffi::OsString;

use program::{bytes, os_string};

/// Makes a word of its own of each value that is joined to a short option and starts with `=`.
pub fn detach_values(command: &str, line: Vec<OsString>) -> Vec<OsString> {
    if !line.iter().any(|word| bytes(word).starts_with(b"-") && bytes(word).contains(&b'=')) {
        return line;
    }
    let definition = match command {
        "basename" => uu_basename::uu_app(),
        "csplit" => uu_csplit::uu_app(),
        "cut" => uu_cut::uu_app(),
        "fmt" => uu_fmt::uu_app(),
        "join" => uu_join::uu_app(),
        "numfmt" => uu_numfmt::uu_app(),
        "paste" => uu_paste::uu_app(),
        "seq" => uu_seq::uu_app(),
        "split" => uu_split::uu_app(),
        _ => return line,
    };
    let takes_value = |letter: &u8| {
        let mut options = definition.get_arguments();
        options.any(|option| option.get_short() == Some(char::from(*letter)) && option.get_action().takes_values())
    };
    let (mut words, mut detached) = (line.into_iter(), Vec::new());
    while let Some(word) = words.next() {
        let cluster = bytes(&word).strip_prefix(b"-").filter(|letters| !letters.starts_with(b"-"));
        let end = cluster.and_then(|letters| letters.iter().position(takes_value));
        match end.map(|end| bytes(&word).split_at(end + 2)) {
            Some((options, value @ [b'=', ..])) => detached.extend([options, value].map(os_string)),
            Some((_, [])) => detached.extend([word].into_iter().chain(words.next())),
            _ if word == "--" => detached.extend([word].into_iter().chain(&mut words)),
            _ => detached.push(word),
        }
    }
    detached
}
