//! Decides which lines a command applies to.

use program::Failure;

use crate::script::RegexIndex;

#[derive(Clone, Copy, PartialEq)]
pub enum Address {
    Line(u64),
    Last,
    Matching(RegexIndex),
    /// `first~step`.
    Every(u64, u64),
    /// `+N`, as the end of a range.
    Following(u64),
    /// `~N`, as the end of a range.
    NextMultiple(u64),
}

#[derive(Clone, Copy, Default)]
pub struct Selector {
    pub start: Option<Address>,
    pub end: Option<Address>,
    pub is_negated: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum RangeState {
    Waiting,
    /// With the number of the line that opened the range.
    Open(u64),
    Closed,
}

/// What an address needs to know of the present line.
pub trait Position {
    fn line_number(&self) -> u64;
    fn is_last(&mut self) -> Result<bool, Failure>;
    fn matches(&mut self, regex: RegexIndex) -> Result<bool, Failure>;
}

impl Address {
    fn holds(self, position: &mut impl Position) -> Result<bool, Failure> {
        let line = position.line_number();
        match self {
            Self::Line(number) => Ok(line == number),
            Self::Last => position.is_last(),
            Self::Matching(regex) => position.matches(regex),
            Self::Every(first, step) => Ok(line >= first && (line - first).is_multiple_of(step)),
            Self::Following(_) | Self::NextMultiple(_) => Ok(false),
        }
    }
}

impl Selector {
    /// `0,/re/` is open before the first line, so that the first line can close it.
    pub fn first_state(&self) -> RangeState {
        if self.start == Some(Address::Line(0)) { RangeState::Open(0) } else { RangeState::Waiting }
    }

    pub fn selects(&self, state: &mut RangeState, position: &mut impl Position) -> Result<bool, Failure> {
        let is_addressed = match (self.start, self.end) {
            (None, _) => true,
            (Some(start), None) => start.holds(position)?,
            (Some(start), Some(end)) => is_in_range(start, end, state, position)?,
        };
        Ok(is_addressed != self.is_negated)
    }
}

/// A command need not see every line, since `n`, `N` and jumps pass some by. So a line number opens or closes a range
/// on any later line too.
fn is_in_range(
    start: Address,
    end: Address,
    state: &mut RangeState,
    position: &mut impl Position,
) -> Result<bool, Failure> {
    let line = position.line_number();
    let (opened, is_new) = match (*state, start) {
        (RangeState::Open(opened), _) => (opened, false),
        (RangeState::Waiting, Address::Line(first)) if line >= first => (line, true),
        (_, Address::Line(_)) => return Ok(false),
        _ if start.holds(position)? => (line, true),
        _ => return Ok(false),
    };
    let closes = match end {
        Address::Line(last) => line >= last,
        Address::Following(count) => line >= opened.saturating_add(count),
        Address::NextMultiple(step) => line >= (opened + 1).checked_next_multiple_of(step).unwrap_or(opened),
        Address::Matching(_) if is_new => false,
        _ => end.holds(position)?,
    };
    *state = if closes { RangeState::Closed } else { RangeState::Open(opened) };
    let is_past_end = matches!(end, Address::Line(last) if line > last);
    Ok(!is_past_end || (is_new && !matches!(start, Address::Line(first) if line > first)))
}
