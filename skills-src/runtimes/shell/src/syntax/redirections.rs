//! Parses redirections, and the bodies of here-documents.

use std::cell::RefCell;
use std::rc::Rc;

use super::cursor::{Parsed, Parser};
use super::words::HERE_DOCUMENT;
use super::{OPERATORS, Operator, Part, Redirection, Word, name_length};
use crate::{Bytes, shown};

/// A here-document whose body starts on the next line.
pub(super) struct PendingDocument {
    delimiter: Bytes,
    is_quoted: bool,
    is_indented: bool,
    body: Rc<RefCell<Word>>,
}

impl Parser {
    pub(super) fn redirection(&mut self) -> Parsed<Option<Redirection>> {
        self.skip_blanks();
        let rest = self.rest();
        let digits = rest.iter().take_while(|byte| byte.is_ascii_digit()).count();
        let variable = rest.strip_prefix(b"{").and_then(|inner| {
            let length = name_length(inner);
            (length > 0 && inner.get(length) == Some(&b'}')).then(|| shown(&inner[..length]).into_owned())
        });
        let (number, prefix) =
            (shown(&rest[..digits]).parse().ok(), variable.as_ref().map_or(digits, |it| it.len() + 2));
        let found = OPERATORS.into_iter().find(|(token, _)| rest[prefix..].starts_with(token.as_bytes()));
        let Some((token, operator)) = found else { return Ok(None) };
        if matches!(rest[prefix..], [b'<' | b'>', b'(', ..]) || (prefix > 0 && token.starts_with('&')) {
            return Ok(None);
        }
        self.at += prefix + token.len();
        let target = self.required_word()?;
        let is_indented = operator == Operator::IndentedHereDocument;
        let document = (is_indented || operator == Operator::HereDocument).then(Rc::default);
        if let Some(body) = document.clone() {
            let delimiter: Bytes = target.text.iter().copied().filter(|byte| !b"'\"\\".contains(byte)).collect();
            self.documents.push(PendingDocument { is_quoted: delimiter != target.text, delimiter, is_indented, body });
        }
        Ok(Some(Redirection { number, variable, operator, target, document }))
    }

    pub(super) fn read_documents(&mut self) -> Parsed<()> {
        for document in std::mem::take(&mut self.documents) {
            let first_line = self.line();
            let text = self.document_text(&document);
            let parts = if document.is_quoted {
                vec![Part::Quoted(text.clone())]
            } else {
                Parser::new(text.clone(), first_line).parts(&HERE_DOCUMENT)?
            };
            document.body.replace(Word { parts, text });
        }
        Ok(())
    }

    fn document_text(&mut self, document: &PendingDocument) -> Bytes {
        let mut text = Bytes::new();
        while self.peek().is_some() {
            while document.is_indented && self.eat("\t") {}
            let line = self.rest().split(|byte| *byte == b'\n').next().unwrap_or_default();
            let is_last = line == document.delimiter;
            if !is_last {
                text.extend(line.iter().chain(b"\n"));
            }
            self.at += line.len();
            self.eat("\n");
            if is_last {
                break;
            }
        }
        text
    }
}
