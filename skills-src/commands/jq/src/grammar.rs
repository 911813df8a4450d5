//! Parses jaq's tokens by jq's grammar. jaq's own parser binds `%`, `//` and `as` differently.

mod tokens;

use jaq_core::load::lex::{self, StrPart, Tok};
use jaq_core::load::parse::{BinaryOp, Def, Pattern};
use jaq_core::path::{Opt, Part};

use crate::lowering::{self, Term, step, string};

type Token<'s> = lex::Token<&'s str>;
type Result<T> = std::result::Result<T, String>;

/// The binary operators, from the loosest to the tightest, and whether each level groups to the right.
const LEVELS: [(&[&str], bool); 9] = [
    (&["|"], true),
    (&[","], false),
    (&["//"], true),
    (&["=", "|=", "+=", "-=", "*=", "/=", "%=", "//="], true),
    (&["or"], false),
    (&["and"], false),
    (&["==", "!=", "<", "<=", ">", ">="], false),
    (&["+", "-"], false),
    (&["*", "/", "%"], false),
];
const ABOVE_COMMA: usize = 2;
const ABOVE_MINUS: usize = 8;

pub struct Grammar<'s, 't> {
    rest: &'t [Token<'s>],
}

impl<'s, 't> Grammar<'s, 't> {
    pub fn new(tokens: &'t [Token<'s>]) -> Self {
        Self { rest: tokens }
    }

    pub fn program(mut self) -> Result<Term<'s>> {
        if let word @ ("import" | "include" | "module") = self.peek() {
            return Err(program::Failure::unavailable(format_args!("`{word}`")).message);
        }
        let definitions = self.definitions()?;
        let body = if self.rest.is_empty() { Term::Id } else { self.pipeline()? };
        self.end().map(|()| Term::Def(definitions, Box::new(body)))
    }

    pub fn definitions(&mut self) -> Result<Vec<Def<&'s str>>> {
        let mut definitions = Vec::new();
        while self.accept("def") {
            let name = self.name(|kind| matches!(kind, Tok::Word | Tok::Fmt))?;
            let parameter = |inner: &mut Self| inner.name(|kind| matches!(kind, Tok::Word | Tok::Var));
            let args = self.block('(', |inner| inner.list(";", parameter))?.unwrap_or_default();
            self.expect(":")?;
            // A parameter `$x` can also be called as `x`.
            let alias =
                |arg: &&'s str| Some(Def { name: arg.strip_prefix('$')?, args: Vec::new(), body: Term::Var(*arg) });
            let body = Term::Def(args.iter().filter_map(alias).collect(), Box::new(self.pipeline()?));
            self.expect(";")?;
            definitions.push(Def { name, args, body });
        }
        Ok(definitions)
    }

    fn pipeline(&mut self) -> Result<Term<'s>> {
        self.operators(0)
    }

    fn operators(&mut self, loosest: usize) -> Result<Term<'s>> {
        let mut left = self.operand()?;
        while let Some(level) = (loosest..LEVELS.len()).find(|&level| LEVELS[level].0.contains(&self.peek())) {
            let symbol = self.name(|_| true)?;
            left = lowering::binary(left, symbol, self.operators(level + usize::from(!LEVELS[level].1))?);
        }
        Ok(left)
    }

    fn operand(&mut self) -> Result<Term<'s>> {
        if self.peek() == "def" {
            return Ok(Term::Def(self.definitions()?, Box::new(self.pipeline()?)));
        } else if self.accept("-") {
            return Ok(Term::Neg(Box::new(self.operators(ABOVE_MINUS)?)));
        } else if self.accept("label") {
            let label = self.name(|kind| matches!(kind, Tok::Var))?;
            self.expect("|")?;
            return Ok(Term::Label(label, Box::new(self.pipeline()?)));
        } else if self.accept("try") {
            let body = Box::new(self.operand()?);
            return Ok(Term::TryCatch(body, self.accept("catch").then(|| self.operand()).transpose()?.map(Box::new)));
        }
        let term = self.postfix()?;
        if !self.accept("as") {
            return Ok(term);
        }
        let pattern = self.pattern()?;
        if self.peek() == "?" {
            return Err(program::Failure::unavailable("`?//`").message);
        }
        self.expect("|")?;
        Ok(lowering::join(term, BinaryOp::Pipe(Some(pattern)), self.pipeline()?))
    }

    /// A term with the steps and question marks that follow it.
    fn postfix(&mut self) -> Result<Term<'s>> {
        let mut term = self.primary()?;
        loop {
            let part = if let Some(field) = self.peek().strip_prefix('.').filter(|field| *field != ".") {
                self.name(|_| true)?;
                match if field.is_empty() { self.text()? } else { Some(string(field)) } {
                    Some(key) => Part::Index(key),
                    None if self.peek().starts_with('[') || matches!(term, Term::Id) => continue,
                    None => return Err(self.unexpected()),
                }
            } else if let Some(part) = self.block('[', Self::subscript)? {
                part
            } else if self.accept("?") {
                term = Term::TryCatch(Box::new(term), None);
                continue;
            } else {
                return Ok(term);
            };
            term = step(term, part, if self.accept("?") { Opt::Optional } else { Opt::Essential });
        }
    }

    fn subscript(&mut self) -> Result<Part<Term<'s>>> {
        let bound = |own: &mut Self| (!matches!(own.peek(), "" | ":")).then(|| own.pipeline()).transpose();
        Ok(match (bound(self)?, self.accept(":")) {
            (Some(index), false) => Part::Index(index),
            (None, false) => Part::Range(None, None),
            (start, true) => match bound(self)? {
                None if start.is_none() => return Err(self.unexpected()),
                end => Part::Range(start, end),
            },
        })
    }

    fn primary(&mut self) -> Result<Term<'s>> {
        let array = |inner: &mut Self| (!inner.rest.is_empty()).then(|| inner.pipeline().map(Box::new)).transpose();
        if let Some(term) = self.text()? {
            return Ok(term);
        } else if let Some(term) = self.block('(', Self::pipeline)? {
            return Ok(term);
        } else if let Some(items) = self.block('[', array)? {
            return Ok(Term::Arr(items));
        } else if let Some(entries) = self.block('{', |inner| inner.list(",", Self::entry))? {
            return Ok(Term::Obj(entries));
        } else if self.accept("..") {
            return Ok(Term::Recurse);
        }
        match self.rest {
            // jaq's lexer splits a number such as `.5` in two.
            [lex::Token(".", _), lex::Token(digits, Tok::Num), rest @ ..] => {
                self.rest = rest;
                return Ok(Term::Call("_fraction", vec![string(digits)]));
            }
            [lex::Token(text, _), ..] if text.starts_with('.') => return Ok(Term::Id),
            [lex::Token(_, Tok::Num), ..] => return self.name(|_| true).map(Term::Num),
            [lex::Token(_, Tok::Var), ..] => return self.name(|_| true).map(Term::Var),
            _ => {}
        }
        match self.name(|kind| matches!(kind, Tok::Word | Tok::Fmt))? {
            "if" => self.conditional(),
            "break" => self.name(|kind| matches!(kind, Tok::Var)).map(Term::Break),
            keyword @ ("reduce" | "foreach") => self.fold(keyword),
            name => Ok(Term::Call(name, self.arguments()?)),
        }
    }

    fn arguments(&mut self) -> Result<Vec<Term<'s>>> {
        Ok(self.block('(', |inner| inner.list(";", Self::pipeline))?.unwrap_or_default())
    }

    fn conditional(&mut self) -> Result<Term<'s>> {
        let mut branches = Vec::new();
        while branches.is_empty() || self.accept("elif") {
            let condition = self.pipeline()?;
            self.expect("then")?;
            branches.push((condition, self.pipeline()?));
        }
        let otherwise = self.accept("else").then(|| self.pipeline()).transpose()?;
        self.expect("end").map(|()| Term::IfThenElse(branches, otherwise.map(Box::new)))
    }

    fn fold(&mut self, keyword: &str) -> Result<Term<'s>> {
        let source = self.postfix()?;
        self.expect("as")?;
        let (pattern, mut clauses) = (self.pattern()?, self.arguments()?.into_iter());
        match (keyword, [(); 4].map(|()| clauses.next())) {
            ("reduce", [Some(start), Some(update), None, _]) => Ok(lowering::reduce(source, pattern, start, update)),
            ("foreach", [Some(start), Some(update), extract, None]) => {
                Ok(lowering::foreach(source, pattern, [start, update, extract.unwrap_or_default()]))
            }
            _ => Err(format!("syntax error, {keyword} has the wrong number of clauses")),
        }
    }

    /// A string, perhaps after a format such as `@sh`.
    fn text(&mut self) -> Result<Option<Term<'s>>> {
        let (format, parts, rest) = match self.rest {
            [lex::Token(format, Tok::Fmt), lex::Token(_, Tok::Str(parts)), rest @ ..] => (Some(*format), parts, rest),
            [lex::Token(_, Tok::Str(parts)), rest @ ..] => (None, parts, rest),
            _ => return Ok(None),
        };
        self.rest = rest;
        let parts = parts.iter().map(|part| match part {
            StrPart::Str(text) => Ok(StrPart::Str(*text)),
            StrPart::Char(letter) => Ok(StrPart::Char(*letter)),
            StrPart::Term(token) => Self::new(std::slice::from_ref(token)).primary().map(StrPart::Term),
        });
        Ok(Some(lowering::interpolation(format, parts.collect::<Result<_>>()?)))
    }

    fn key(&mut self) -> Result<Term<'s>> {
        match self.rest.first().map(|token| &token.1) {
            Some(Tok::Word) => self.name(|_| true).map(string),
            Some(Tok::Var) => self.name(|_| true).map(Term::Var),
            Some(Tok::Block(_)) => self.block('(', Self::pipeline)?.ok_or_else(|| self.unexpected()),
            _ => self.text()?.ok_or_else(|| self.unexpected()),
        }
    }

    fn entry(&mut self) -> Result<(Term<'s>, Option<Term<'s>>)> {
        Ok((self.key()?, self.accept(":").then(|| self.entry_value()).transpose()?))
    }

    fn entry_value(&mut self) -> Result<Term<'s>> {
        let value = self.operators(ABOVE_COMMA)?;
        Ok(if self.accept("|") { lowering::binary(value, "|", self.entry_value()?) } else { value })
    }

    fn pattern(&mut self) -> Result<Pattern<&'s str>> {
        let entry = |own: &mut Self| match own.key()? {
            Term::Var(name) => Ok((string(&name[1..]), Pattern::Var(name))),
            key => own.expect(":").and_then(|()| Ok((key, own.pattern()?))),
        };
        if let Some(items) = self.block('[', |inner| inner.list(",", Self::pattern))? {
            Ok(Pattern::Arr(items))
        } else if let Some(entries) = self.block('{', |inner| inner.list(",", entry))? {
            Ok(Pattern::Obj(entries))
        } else {
            self.name(|kind| matches!(kind, Tok::Var)).map(Pattern::Var)
        }
    }
}
