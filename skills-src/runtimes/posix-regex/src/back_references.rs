//! Matches a pattern that has back-references, by trying every path through its automaton.

use std::collections::HashSet;

use regex_automata::nfa::thompson::{self, NFA, State};
use regex_automata::util::look::LookMatcher;
use regex_automata::util::primitives::StateID;
use regex_syntax::hir::Hir;

use crate::{Error, Options};

/// The start and the end of each capture, in turn.
type Slots = Vec<Option<usize>>;

#[derive(Clone, Debug)]
pub struct Backtracker {
    automaton: NFA,
    /// For each back-reference, its own capture index and that of the group that it repeats.
    references: Vec<(usize, usize)>,
    options: Options,
}

enum Step {
    Visit(StateID, usize),
    RestoreSlot(usize, Option<usize>),
}

impl Backtracker {
    pub fn new(tree: &Hir, references: Vec<(usize, usize)>, options: Options) -> Result<Self, Error> {
        let mut looks = LookMatcher::new();
        looks.set_line_terminator(options.lines.terminator().unwrap_or(b'\n'));
        let config = thompson::Config::new().utf8(false).look_matcher(looks);
        let automaton = thompson::Compiler::new().configure(config).build_from_hir(tree);
        Ok(Self { automaton: automaton.map_err(|_| Error::TOO_BIG)?, references, options })
    }

    pub fn search(&self, text: &[u8], first: usize) -> Option<Slots> {
        let (mut steps, mut slots) = (Vec::new(), vec![None; self.automaton.group_info().slot_len()]);
        (first..=text.len()).find_map(|start| {
            steps.push(Step::Visit(self.automaton.start_anchored(), start));
            self.longest(text, &mut steps, &mut slots)
        })
    }

    fn longest(&self, text: &[u8], steps: &mut Vec<Step>, slots: &mut Slots) -> Option<Slots> {
        let mut best: Option<Slots> = None;
        // A fork is tried once for each place and each value of the repeated groups. That ends empty loops, and
        // keeps the time polynomial.
        let mut tried = HashSet::new();
        while let Some(step) = steps.pop() {
            let (id, at) = match step {
                Step::Visit(id, at) => (id, at),
                Step::RestoreSlot(slot, value) => {
                    slots[slot] = value;
                    continue;
                }
            };
            let state = self.automaton.state(id);
            if matches!(state, State::Union { .. } | State::BinaryUnion { .. }) {
                let groups = self.references.iter().filter_map(|(_, group)| slots.get(2 * group..2 * group + 2));
                if !tried.insert((id, at, groups.flatten().copied().collect::<Slots>())) {
                    continue;
                }
            }
            let past_byte = |next: Option<StateID>| next.map(|next| Step::Visit(next, at + 1));
            match state {
                State::ByteRange { trans } => steps.extend(past_byte(trans.matches(text, at).then_some(trans.next))),
                State::Sparse(transitions) => steps.extend(past_byte(transitions.matches(text, at))),
                State::Dense(transitions) => steps.extend(past_byte(transitions.matches(text, at))),
                State::Look { look, next } if self.automaton.look_matcher().matches(*look, text, at) => {
                    steps.push(Step::Visit(*next, at));
                }
                State::Union { alternates } => steps.extend(alternates.iter().rev().map(|&id| Step::Visit(id, at))),
                State::BinaryUnion { alt1, alt2 } => steps.extend([Step::Visit(*alt2, at), Step::Visit(*alt1, at)]),
                State::Capture { next, group_index, slot, .. } => {
                    if let Some(&(_, group)) = self.references.iter().find(|(own, _)| *own == group_index.as_usize()) {
                        let end = self.repeat(text, at, slots, group);
                        steps.extend(end.map(|end| Step::Visit(self.after_reference(*next), end)));
                    } else {
                        let slot = slot.as_usize();
                        steps.extend([Step::RestoreSlot(slot, slots[slot].replace(at)), Step::Visit(*next, at)]);
                    }
                }
                State::Match { .. } if at == text.len() => return Some(slots.clone()),
                State::Match { .. } if best.as_ref().is_none_or(|best| best[1] < Some(at)) => {
                    best = Some(slots.clone())
                }
                State::Match { .. } | State::Look { .. } | State::Fail => {}
            }
        }
        best
    }

    /// Where a copy of the group's text ends, if one starts at `at`.
    fn repeat(&self, text: &[u8], at: usize, slots: &Slots, group: usize) -> Option<usize> {
        let wanted = text.get((*slots.get(2 * group)?)?..slots[2 * group + 1]?)?;
        let found = text.get(at..at + wanted.len())?;
        let is_same = match (self.options.ignores_case, str::from_utf8(wanted), str::from_utf8(found)) {
            (false, ..) => wanted == found,
            (true, Ok(wanted), Ok(found)) if self.options.is_utf8 => wanted.to_lowercase() == found.to_lowercase(),
            (true, ..) => wanted.eq_ignore_ascii_case(found),
        };
        is_same.then_some(at + wanted.len())
    }

    /// Skips the loop over any text that stands in for a back-reference, and the end of its capture.
    fn after_reference(&self, mut id: StateID) -> StateID {
        loop {
            match self.automaton.state(id) {
                State::BinaryUnion { alt2, .. } => id = *alt2,
                State::Capture { next, .. } => return *next,
                _ => unreachable!("a back-reference is a capture of one greedy loop"),
            }
        }
    }
}
