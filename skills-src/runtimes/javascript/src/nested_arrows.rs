//! Works round a fault of Boa 0.22, which loses `this` in an arrow function inside another.
//!
//! Boa keeps a function's `this` for its closures only if an arrow directly inside it uses it. So each function
//! that needs one gets such an arrow, which is never called. No line moves.

use std::borrow::Cow;
use std::collections::BTreeSet;

use oxc_allocator::Allocator;
use oxc_ast::AstKind;
use oxc_ast_visit::Visit;
use oxc_parser::Parser;
use oxc_span::SourceType;

pub fn keep_this(code: &str) -> Cow<'_, str> {
    if !code.contains("=>") || !code.contains("this") {
        return code.into();
    }
    let allocator = Allocator::default();
    let mut finder = Finder::default();
    finder.visit_program(&Parser::new(&allocator, code, SourceType::unambiguous()).parse().program);
    let (mut repaired, mut copied) = (String::new(), 0);
    for start in finder.starts {
        repaired.extend([&code[copied..start], ";()=>this;"]);
        copied = start;
    }
    (repaired + &code[copied..]).into()
}

struct Function {
    /// Where its first statement may go.
    start: Option<usize>,
    open_arrows: usize,
}

#[derive(Default)]
struct Finder {
    open: Vec<Function>,
    starts: BTreeSet<usize>,
}

impl<'a> Visit<'a> for Finder {
    fn enter_node(&mut self, node: AstKind<'a>) {
        match (node, self.open.last_mut()) {
            (AstKind::Function(function), _) => {
                let start = function.body.as_ref().map(|body| {
                    body.directives.last().map_or(body.span.start + 1, |directive| directive.span.end) as usize
                });
                self.open.push(Function { start, open_arrows: 0 });
            }
            (AstKind::ArrowFunctionExpression(_), Some(function)) => function.open_arrows += 1,
            (AstKind::ThisExpression(_), Some(function)) if function.open_arrows > 1 => {
                self.starts.extend(function.start);
            }
            _ => {}
        }
    }

    fn leave_node(&mut self, node: AstKind<'a>) {
        match (node, self.open.last_mut()) {
            (AstKind::Function(_), _) => drop(self.open.pop()),
            (AstKind::ArrowFunctionExpression(_), Some(function)) => function.open_arrows -= 1,
            _ => {}
        }
    }
}
