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
    let lex = |source| {
        Lexer::new(source).lex().map_err(|errors| {
            let (expected, rest): &(_, &str) = &errors[0];
            format!("syntax error: expected {} at `{}`", expected.as_str(), rest.lines().next().unwrap_or_default())
        })
    };
    let mut definitions = Grammar::new(&lex(builtins::PRELUDE)?).definitions()?;
    definitions.push(Def { name: MAIN, args: Vec::new(), body: Grammar::new(&lex(source)?).program()? });
    let arena = Arena::default();
    let modules = Loader::new(definitions).load(&arena, File { code: MAIN, path: () }).expect("a bare name parses");
    let compiler =
        Compiler::default().with_funs(builtins::natives()).with_global_vars(variables.iter().map(String::as_str));
    compiler.compile(modules).map_err(|errors| match &errors[0].1[0] {
        (name, Undefined::Filter(arity)) => format!("{name}/{arity} is not defined"),
        (name, _) => format!("{name} is not defined"),
    })
}
