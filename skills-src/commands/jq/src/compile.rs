//! Compiles a filter, together with the builtins.

use jaq_core::compile::Undefined;
use jaq_core::load::parse::Def;
use jaq_core::load::{Arena, File, Lexer, Loader};
use jaq_core::{Compiler, Filter};

use crate::builtins::{self, Data};
use crate::grammar::Grammar;

/// jaq takes the main filter only as text, but definitions as trees. So the filter is given as this definition.
const MAIN: &str = "_main";

pub fn compile(source: &str, variables: &[String]) -> Result<Filter<Data>, String> {
    let source = join_surrogates(source);
    let lex = |source| {
        Lexer::new(source).lex().map_err(|errors| {
            let (expected, rest): &(_, &str) = &errors[0];
            format!("syntax error: expected {} at `{}`", expected.as_str(), rest.lines().next().unwrap_or_default())
        })
    };
    let mut definitions = Grammar::new(&lex(builtins::PRELUDE)?).definitions()?;
    definitions.push(Def { name: MAIN, args: Vec::new(), body: Grammar::new(&lex(&source)?).program()? });
    let arena = Arena::default();
    let modules = Loader::new(definitions).load(&arena, File { code: MAIN, path: () }).expect("a bare name parses");
    let compiler =
        Compiler::default().with_funs(builtins::natives()).with_global_vars(variables.iter().map(String::as_str));
    compiler.compile(modules).map_err(|errors| match &errors[0].1[0] {
        (name, Undefined::Filter(arity)) => format!("{name}/{arity} is not defined"),
        (name, _) => format!("{name} is not defined"),
    })
}

/// Replaces each pair of escapes such as `\ud83d\ude00` with its character, because jaq's lexer reads them one by one.
fn join_surrogates(mut rest: &str) -> String {
    let unit = |escape: &str| u16::from_str_radix(escape.strip_prefix("\\u")?, 16).ok();
    let pair = |text: &str| char::decode_utf16([unit(text.get(..6)?)?, unit(text.get(6..12)?)?]).next()?.ok();
    let mut joined = String::new();
    while let Some(first) = rest.chars().next() {
        if let Some(letter) = pair(rest).filter(|letter| letter.len_utf16() == 2) {
            joined.push(letter);
            rest = &rest[12..];
        } else {
            let length = if rest.starts_with(r"\\") { 2 } else { first.len_utf8() };
            joined.push_str(&rest[..length]);
            rest = &rest[length..];
        }
    }
    joined
}
