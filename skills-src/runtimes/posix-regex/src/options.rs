//! The ways in which programs differ in reading and matching a pattern.

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Syntax {
    /// Groups and intervals are written `\(…\)` and `\{…\}`. GNU's `\|`, `\+` and `\?` work.
    #[default]
    Basic,
    /// The C library's extended syntax, as in bash and `sed -E`.
    Extended,
    /// Extended, but a misplaced `*` repeats nothing and a `{` that opens no interval is itself.
    Egrep,
    /// Extended, with C's escapes, which work in brackets too. A word boundary is `\y`.
    Awk,
    /// Every character is itself.
    Fixed,
}

/// What a line terminator in the text means.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Lines {
    /// Nothing: `^` and `$` match only at the ends of the text, and `.` matches a line break.
    #[default]
    Ignored,
    /// `^` and `$` also match beside this byte, and neither `.` nor `[^…]` matches it.
    Anchored(u8),
    /// Each line is a text of its own, so no match includes this byte.
    Separate(u8),
}

impl Lines {
    pub(crate) fn terminator(self) -> Option<u8> {
        match self {
            Self::Ignored => None,
            Self::Anchored(byte) | Self::Separate(byte) => Some(byte),
        }
    }
}

/// How much of the text a match must cover.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Extent {
    #[default]
    Any,
    /// No letter, digit or underscore is next to the match.
    Word,
    Line,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Options {
    pub syntax: Syntax,
    pub ignores_case: bool,
    /// Whether a character is a UTF-8 sequence or a byte. In UTF-8, `.` and brackets match no invalid byte.
    pub is_utf8: bool,
    pub lines: Lines,
    pub extent: Extent,
    /// Whether two likely slips are errors, as in sed: `[:space:]` for `[[:space:]]`, and in extended syntax a `)` that
    /// closes nothing.
    pub refuses_slips: bool,
}

/// Whether the locale that the environment names has UTF-8 characters.
pub fn is_utf8_locale() -> bool {
    let mut names = ["LC_ALL", "LC_CTYPE", "LANG"].into_iter().filter_map(|variable| std::env::var(variable).ok());
    names.find(|name| !name.is_empty()).is_some_and(|name| name.to_lowercase().replace('-', "").contains(".utf8"))
}
