//! Prints a function as `declare -f` does. That text also carries an exported function to another shell.

use super::{Arm, ArmEnding, Chain, Command, Condition, Kind, List, OPERATORS, Operator, Pipeline, Redirection, Word};
use crate::Bytes;

/// The text that follows a function's name.
pub fn function_text(body: &Command) -> Bytes {
    let mut printer = Printer::default();
    printer.function(body);
    printer.text
}

/// A job's text, as `jobs` shows it.
pub fn chain_text(chain: &Chain) -> Bytes {
    let mut printer = Printer::default();
    printer.list(std::slice::from_ref(chain));
    printer.text
}

#[derive(Default)]
struct Printer {
    text: Bytes,
    depth: usize,
    /// The here-documents that must follow the present line.
    documents: Bytes,
}

impl Printer {
    fn put(&mut self, text: impl AsRef<[u8]>) -> &mut Self {
        self.text.extend(text.as_ref());
        self
    }

    fn line(&mut self) -> &mut Self {
        let (documents, indent) = (std::mem::take(&mut self.documents), "    ".repeat(self.depth));
        self.put("\n").put(&documents).put(if documents.is_empty() { "" } else { "\n" }).put(indent)
    }

    fn semicolon(&mut self) -> &mut Self {
        let is_ended = self.text.ends_with(b" &") || !self.documents.is_empty();
        self.put(if is_ended { "" } else { ";" })
    }

    fn words(&mut self, words: &[Word], separator: &str) -> &mut Self {
        self.put(words.iter().map(|word| &word.text[..]).collect::<Vec<_>>().join(separator.as_bytes()))
    }

    fn function(&mut self, body: &Command) {
        self.put("() ").line();
        if matches!(body.kind, Kind::Group(_)) {
            return self.command(body);
        }
        self.put("{ ").indented(|printer| printer.command(body)).line().put("}");
    }

    fn indented(&mut self, print: impl FnOnce(&mut Self)) -> &mut Self {
        self.depth += 1;
        print(self.line());
        self.depth -= 1;
        self
    }

    fn block(&mut self, list: &List) -> &mut Self {
        self.indented(|printer| _ = printer.list(list))
    }

    fn list(&mut self, list: &[Chain]) -> &mut Self {
        for (index, Chain { first, rest, is_background }) in list.iter().enumerate() {
            if index > 0 {
                self.semicolon().line();
            }
            self.pipeline(first);
            for (needs_success, pipeline) in rest {
                self.put(if *needs_success { " && " } else { " || " }).pipeline(pipeline);
            }
            self.put(if *is_background { " &" } else { "" });
        }
        self
    }

    fn pipeline(&mut self, pipeline: &Pipeline) {
        self.put(if pipeline.is_timed { "time " } else { "" }).put(if pipeline.is_negated { "! " } else { "" });
        for (index, command) in pipeline.commands.iter().enumerate() {
            self.put(if index > 0 { " | " } else { "" }).command(command);
        }
    }

    fn command(&mut self, command: &Command) {
        match &command.kind {
            Kind::Simple { assignments, words, .. } => {
                let assignments = assignments.iter().map(|assignment| &assignment.text[..]);
                self.put(assignments.chain(words.iter().map(|word| &word.text[..])).collect::<Vec<_>>().join(&b' '))
            }
            Kind::Group(list) => self.put("{ ").block(list).line().put("}"),
            Kind::Subshell(list) => self.put("( ").list(list).put(" )"),
            Kind::If { branches, otherwise } => self.branches(branches, otherwise),
            Kind::While { condition, body, is_until } => {
                self.put(if *is_until { "until " } else { "while " }).list(condition).semicolon().put(" ").body(body)
            }
            Kind::For { name, words, body } | Kind::Select { name, words, body } => {
                self.put(if matches!(command.kind, Kind::For { .. }) { "for " } else { "select " })
                    .put(name)
                    .put(" in ");
                match words {
                    Some(words) => self.words(words, " "),
                    None => self.put("\"$@\""),
                };
                self.put(";").line().body(body)
            }
            Kind::ArithmeticFor { start, condition, step, body } => {
                let clauses = [start.clone(), condition.clone(), step.clone()];
                self.put("for ((").words(&clauses, "; ").put("))").line().body(body)
            }
            Kind::Case { subject, arms } => {
                self.put("case ").put(&subject.text).put(" in ");
                arms.iter().for_each(|arm| _ = self.indented(|printer| printer.arm(arm)));
                self.line().put("esac")
            }
            Kind::Arithmetic(expression) => self.put(&expression.text),
            Kind::Condition(condition) => self.put("[[ ").condition(condition).put(" ]]"),
            Kind::Function { name, body } => return self.put("function ").put(name).put(" ").function(body),
        };
        command.redirections.iter().for_each(|redirection| self.redirection(redirection));
    }

    fn body(&mut self, body: &List) -> &mut Self {
        self.put("do").block(body).semicolon().line().put("done")
    }

    fn branches(&mut self, branches: &[(List, List)], otherwise: &List) -> &mut Self {
        let ((condition, body), rest) = (&branches[0], &branches[1..]);
        self.put("if ").list(condition).semicolon().put(" then").block(body).semicolon().line();
        if !rest.is_empty() {
            self.put("else").indented(|printer| _ = printer.branches(rest, otherwise)).semicolon().line();
        } else if !otherwise.is_empty() {
            self.put("else").block(otherwise).semicolon().line();
        }
        self.put("fi")
    }

    fn arm(&mut self, arm: &Arm) {
        self.words(&arm.patterns, " | ").put(")").block(&arm.body).line().put(match arm.ending {
            ArmEnding::Stop => ";;",
            ArmEnding::FallThrough => ";&",
            ArmEnding::TryNext => ";;&",
        });
    }

    fn condition(&mut self, condition: &Condition) -> &mut Self {
        match condition {
            Condition::Unary(operator, word) => self.put(operator).put(" ").put(&word.text),
            Condition::Binary(left, operator, right) => {
                self.put(&left.text).put(" ").put(operator).put(" ").put(&right.text)
            }
            Condition::Not(inner) => self.put("! ").condition(inner),
            Condition::Group(inner) => self.put("( ").condition(inner).put(" )"),
            Condition::And(left, right) => self.condition(left).put(" && ").condition(right),
            Condition::Or(left, right) => self.condition(left).put(" || ").condition(right),
        }
    }

    fn redirection(&mut self, redirection: &Redirection) {
        let Redirection { number, variable, operator, target, document } = redirection;
        let token = OPERATORS.iter().find(|known| known.1 == *operator).map_or("", |known| known.0);
        let copies = matches!(operator, Operator::CopyInput | Operator::CopyOutput);
        let number = number.or(copies.then_some(u32::from(*operator == Operator::CopyOutput)));
        let prefix = variable.as_ref().map(|name| format!("{{{name}}}")).or(number.map(|number| number.to_string()));
        self.put(" ").put(prefix.unwrap_or_default()).put(token);
        self.put(if copies || document.is_some() { "" } else { " " }).put(&target.text);
        if let Some(body) = document {
            let delimiter = target.text.iter().filter(|byte| !b"'\"\\".contains(byte));
            self.documents.extend(body.borrow().text.iter().chain(delimiter).chain(b"\n"));
        }
    }
}
