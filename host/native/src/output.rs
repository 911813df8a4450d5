//! Keeps the start and the end of a stream, in bounded memory.

use std::collections::VecDeque;

use skillcell_policy::{Redacting, Redactor};

const OPENING: usize = 8192;

pub(crate) struct Output {
    opening: Vec<u8>,
    max: usize,
    head: Vec<u8>,
    tail: VecDeque<u8>,
    cut: usize,
    redacting: Option<Redacting>,
}

impl Output {
    pub fn new(max: usize) -> Self {
        Self { opening: Vec::new(), max, head: Vec::new(), tail: VecDeque::new(), cut: 0, redacting: None }
    }

    pub fn redacted_by(self, redactor: &Redactor) -> Self {
        Self { redacting: Some(redactor.stream()), ..self }
    }

    pub fn push(&mut self, bytes: &[u8]) {
        self.opening.extend(bytes.iter().take(OPENING - self.opening.len()));
        let redacted = self.redacting.as_mut().map(|redacting| redacting.push(bytes));
        self.keep(redacted.as_deref().unwrap_or(bytes));
    }

    fn keep(&mut self, bytes: &[u8]) {
        let (head, tail) = bytes.split_at(bytes.len().min(self.max / 2 - self.head.len()));
        self.head.extend(head);
        self.tail.extend(tail);
        let excess = (self.head.len() + self.tail.len()).saturating_sub(self.max);
        self.tail.drain(..excess);
        self.cut = self.cut.saturating_add(excess);
    }

    /// The start, however little is kept otherwise. It says why a launcher failed.
    pub fn opening(&self) -> String {
        String::from_utf8_lossy(&self.opening).trim().to_owned()
    }

    pub fn into_text(mut self) -> String {
        let rest = self.redacting.take().map(Redacting::finish).unwrap_or_default();
        self.keep(&rest);
        let Self { mut head, tail, cut, .. } = self;
        let tail = Vec::from(tail);
        if cut == 0 {
            head.extend(tail);
            return String::from_utf8_lossy(&head).into_owned();
        }
        // A character that the cut splits goes with the middle.
        let split_at_end = head.utf8_chunks().last().map_or(0, |chunk| chunk.invalid().len());
        let split_at_start = tail.iter().take(3).take_while(|byte| *byte & 0xc0 == 0x80).count();
        format!(
            "{}\n[{} bytes cut]\n{}",
            String::from_utf8_lossy(&head[..head.len() - split_at_end]),
            cut.saturating_add(split_at_end + split_at_start),
            String::from_utf8_lossy(&tail[split_at_start..])
        )
    }
}
