//! Runs a command of uutils, and covers for what its WASI build would get wrong in silence.

use std::env;
use std::ffi::{OsStr, OsString};

use program::{Arguments, Failure};

use crate::{basic_regex, equals_sign};

pub fn run(name: &str, arguments: Arguments) -> Result<u8, Failure> {
    load_english(name)?;
    let mut line = equals_sign::detach_values(name, [name.into()].into_iter().chain(arguments).collect());
    match name {
        "csplit" => translate_csplit_patterns(&mut line),
        "dirname" if line.iter().any(|word| word.to_str().is_none()) => {
            return Err(Failure::unavailable("a name that is not UTF-8"));
        }
        "split"
            if uu_split::uu_app()
                .ignore_errors(true)
                .try_get_matches_from(&line)
                .is_ok_and(|found| found.contains_id("filter")) =>
        {
            return Err(Failure::unavailable("--filter"));
        }
        _ => {}
    }
    if name != "printenv" {
        // As in GNU coreutils 9.1, only `expr` knows of characters. The rest work on bytes, and in their order.
        set_variable(
            "LC_ALL",
            Some(if name == "expr" && posix_regex::is_utf8_locale() { "C.UTF-8" } else { "C" }.as_ref()),
        );
    }
    let line = line.into_iter();
    let code = match name {
        "b2sum" => uu_b2sum::uumain(line),
        "base32" => uu_base32::uumain(line),
        "base64" => uu_base64::uumain(line),
        "basename" => uu_basename::uumain(line),
        "basenc" => uu_basenc::uumain(line),
        "cksum" => uu_cksum::uumain(line),
        "comm" => uu_comm::uumain(line),
        "csplit" => uu_csplit::uumain(line),
        "cut" => uu_cut::uumain(line),
        "dirname" => uu_dirname::uumain(line),
        "expand" => uu_expand::uumain(line),
        "expr" => uu_expr::uumain(line),
        "factor" => uu_factor::uumain(line),
        "fmt" => uu_fmt::uumain(line),
        "fold" => uu_fold::uumain(line),
        "join" => uu_join::uumain(line),
        "md5sum" => uu_md5sum::uumain(line),
        "numfmt" => uu_numfmt::uumain(line),
        "od" => uu_od::uumain(line),
        "paste" => uu_paste::uumain(line),
        "printenv" => uu_printenv::uumain(line),
        "seq" => uu_seq::uumain(line),
        "sha1sum" => uu_sha1sum::uumain(line),
        "sha224sum" => uu_sha224sum::uumain(line),
        "sha256sum" => uu_sha256sum::uumain(line),
        "sha384sum" => uu_sha384sum::uumain(line),
        "sha512sum" => uu_sha512sum::uumain(line),
        "shuf" => uu_shuf::uumain(line),
        "sleep" => uu_sleep::uumain(line),
        "split" => uu_split::uumain(line),
        "sum" => uu_sum::uumain(line),
        "tee" => uu_tee::uumain(line),
        "tr" => uu_tr::uumain(line),
        "tsort" => uu_tsort::uumain(line),
        "unexpand" => uu_unexpand::uumain(line),
        "uniq" => uu_uniq::uumain(line),
        "yes" => uu_yes::uumain(line),
        _ => return Err(Failure::unavailable(name)),
    };
    Ok(code as u8)
}

fn set_variable(name: &str, value: Option<&OsStr>) {
    // SAFETY: there is one thread.
    unsafe {
        match value {
            Some(value) => env::set_var(name, value),
            None => env::remove_var(name),
        }
    }
}

/// Loads the messages that are built in. uutils chooses their language by `LANG`, and some are part of the output.
fn load_english(name: &str) -> Result<(), Failure> {
    let language = env::var_os("LANG");
    let is_english = language.as_ref().is_none_or(|language| language == "C.UTF-8");
    if !is_english {
        set_variable("LANG", None);
    }
    let loaded = uucore::locale::setup_localization(name);
    if !is_english {
        set_variable("LANG", language.as_deref());
    }
    loaded.map_err(|error| Failure::new(1, error))
}

/// Translates each `/PATTERN/OFFSET` and `%PATTERN%OFFSET`.
fn translate_csplit_patterns(line: &mut [OsString]) {
    let Ok(found) = uu_csplit::uu_app().try_get_matches_from(&*line) else { return };
    let mut words = line.iter_mut().rev();
    for operand in found.get_many::<String>("pattern").into_iter().flatten().rev() {
        if let Some(word) = words.find(|word| **word == **operand)
            && let Some(mark @ ('/' | '%')) = operand.chars().next()
            && let Some((pattern, offset)) = operand[1..].rsplit_once(mark)
        {
            *word = format!("{mark}{}{mark}{offset}", basic_regex::translate(pattern)).into();
        }
    }
}
