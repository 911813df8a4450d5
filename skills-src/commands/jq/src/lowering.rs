//! Puts jq's operators and loops in terms of jaq's tree, where jaq's own versions would give other results.

use jaq_core::load::lex::StrPart;
use jaq_core::load::parse::{self, BinaryOp, Pattern};
use jaq_core::ops::{Cmp, Math};
use jaq_core::path::{Opt, Part, Path};

pub type Term<'s> = parse::Term<&'s str>;

/// No filter can spell this variable, so it hides none of the user's.
const RIGHT_OPERAND: &str = "$ right";

pub fn string(text: &str) -> Term<'_> {
    Term::Str(None, vec![StrPart::Str(text)])
}

pub fn join<'s>(left: Term<'s>, operator: BinaryOp<&'s str>, right: Term<'s>) -> Term<'s> {
    Term::BinOp(Box::new(left), operator, Box::new(right))
}

fn pipe<'s>(left: Term<'s>, right: Term<'s>) -> Term<'s> {
    join(left, BinaryOp::Pipe(None), right)
}

/// Adds a step such as `[0]` to a term.
pub fn step<'s>(term: Term<'s>, part: Part<Term<'s>>, opt: Opt) -> Term<'s> {
    let part = match part {
        // When both the term and the key have several results, jq's outer loop is over the key.
        Part::Index(key) if !is_single(&term) && !is_single(&key) => {
            let indexed = step(term, Part::Index(Term::Var(RIGHT_OPERAND)), opt);
            return join(key, BinaryOp::Pipe(Some(Pattern::Var(RIGHT_OPERAND))), indexed);
        }
        other => other,
    };
    let (base, mut steps) = match term {
        Term::Path(base, Path(steps)) => (base, steps),
        other => (Box::new(other), Vec::new()),
    };
    steps.push((part, opt));
    Term::Path(base, Path(steps))
}

pub fn binary<'s>(left: Term<'s>, symbol: &'s str, right: Term<'s>) -> Term<'s> {
    let operator = match symbol {
        "|" => return pipe(left, right),
        "," => return join(left, BinaryOp::Comma, right),
        "//" => return join(left, BinaryOp::Alt, right),
        "or" => return join(left, BinaryOp::Or, right),
        "and" => return join(left, BinaryOp::And, right),
        "+" => BinaryOp::Math(Math::Add),
        "-" => BinaryOp::Math(Math::Sub),
        "*" => BinaryOp::Math(Math::Mul),
        "/" => BinaryOp::Math(Math::Div),
        "%" => BinaryOp::Math(Math::Rem),
        "==" => BinaryOp::Cmp(Cmp::Eq),
        "!=" => BinaryOp::Cmp(Cmp::Ne),
        "<" => BinaryOp::Cmp(Cmp::Lt),
        "<=" => BinaryOp::Cmp(Cmp::Le),
        ">" => BinaryOp::Cmp(Cmp::Gt),
        ">=" => BinaryOp::Cmp(Cmp::Ge),
        // jq finds all the paths of an assignment first. jaq would change the value as it goes.
        "|=" => return Term::Call("_update", vec![left, right]),
        _ => return Term::Call("_assign", vec![string(symbol), left, right]),
    };
    if is_single(&left) || is_single(&right) {
        return join(left, operator, right);
    }
    // When both sides have several results, jq's outer loop is over the right side.
    join(right, BinaryOp::Pipe(Some(Pattern::Var(RIGHT_OPERAND))), join(left, operator, Term::Var(RIGHT_OPERAND)))
}

/// A string with interpolations is a sum, so its results come in the order of `+`.
pub fn interpolation<'s>(format: Option<&'s str>, parts: Vec<StrPart<&'s str, Term<'s>>>) -> Term<'s> {
    if parts.iter().filter(|part| matches!(part, StrPart::Term(term) if !is_single(term))).count() < 2 {
        return Term::Str(format, parts);
    }
    parts.into_iter().fold(string(""), |sum, part| binary(sum, "+", Term::Str(format, vec![part])))
}

/// In jq, the next state of a loop is the last result of `update`, or null. jaq would fork at each result.
pub fn reduce<'s>(source: Term<'s>, pattern: Pattern<&'s str>, start: Term<'s>, update: Term<'s>) -> Term<'s> {
    let update = if is_single(&update) { update } else { Term::Call("_last", vec![update]) };
    Term::Fold("reduce", Box::new(source), pattern, vec![start, update])
}

pub fn foreach<'s>(source: Term<'s>, pattern: Pattern<&'s str>, [start, update, extract]: [Term<'s>; 3]) -> Term<'s> {
    let clauses = if is_single(&update) {
        vec![start, update, extract]
    } else {
        // The state becomes an array of all the results of the last round.
        let collect = |term| Term::Arr(Some(Box::new(term)));
        let last = step(Term::Id, Part::Index(Term::Num("-1")), Opt::Essential);
        let each = step(Term::Id, Part::Range(None, None), Opt::Essential);
        vec![pipe(start, collect(Term::Id)), collect(pipe(last, update)), pipe(each, extract)]
    };
    Term::Fold("foreach", Box::new(source), pattern, clauses)
}

/// Whether a term is sure to have exactly one result, unless it fails.
fn is_single(term: &Term<'_>) -> bool {
    match term {
        Term::Id | Term::Num(_) | Term::Var(_) | Term::Arr(_) => true,
        Term::Neg(term) => is_single(term),
        Term::Str(_, parts) => parts.iter().all(|part| !matches!(part, StrPart::Term(term) if !is_single(term))),
        Term::Obj(entries) => entries.iter().all(|(key, value)| is_single(key) && value.iter().all(is_single)),
        Term::BinOp(left, operator, right) => {
            !matches!(operator, BinaryOp::Comma) && is_single(left) && is_single(right)
        }
        Term::Path(base, Path(steps)) => {
            is_single(base)
                && steps.iter().all(|step| matches!(step, (Part::Index(key), Opt::Essential) if is_single(key)))
        }
        _ => false,
    }
}
