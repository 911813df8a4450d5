//! Judges whether a word is a file's name.
//!
//! A word with a dot is a file's name unless something shows it to be a host, an address, an abbreviation or code. So
//! an ending that no list has still counts.

use std::sync::LazyLock;

use regex::Regex;

use super::endings::{self, FILE, FOLDERS, HOST, LOOKALIKES, MEMBERS, NAMESPACES, RECEIVERS, SITES, WHOLE, has};
use super::pattern;

const MAX_ENDING_BYTES: usize = 16;
/// A shorter word in capitals is more often a format, such as HTML, than a file.
const MIN_CAPITALS: usize = 5;
const MARKUP: [char; 15] = ['`', '"', '*', '“', '”', '„', '«', '»', '「', '」', '『', '』', '《', '》', ' '];

/// Words after which the thing that was made is named.
static MADE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?ix) (?: \b(?:created|wrote|written|saved|generated|exported)
            (?:\ (?:it|them|everything|(?:the|your)\ \w+|an?|new|file|folder|to|as|in|at|under))*
        | (?:创建|生成|保存|写入)[了到为至在]? )$",
    )
});
/// Words after which even a word with no ending can be a file's name.
static CALLED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)(?:\b(?:file|folder|directory)(?: named| called)?|\bsaved (?:\w+ ){0,2}(?:to|as)|文件名为|保存[到为])$",
    )
});
/// Words that show the name after them to belong to something other than a file.
static OTHER_KIND: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?ix) (?: \b(?:visit|(?:web)?site|homepage|domain|host|url|link|source|docs|branch|repo|repository|package|module
            |library|image|type|zone|route|endpoint|method|function|property|field|setting|option)
        | 网站|官网|域名|访问|分支|仓库 ) (?:\ (?:is|at|named|called))? \s*[:：]?$",
    )
});
/// Words after which a capitalised `Name.js` is a library.
static USES: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)(?:\b(?:uses?|using|with|try|recommend|like|or)|用|推荐)$"));

/// Words that show the rest of a line to be about code, repositories or accounts.
static TECHNICAL: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)\b(?:use|calls?|calling|set|import|returns?|method|attribute|github|branch|contact|username)\b|调用|方法|属性",
    )
});
/// The folders of a Windows path, which is outside any workspace.
static DRIVE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\b[A-Z]:\\\S*$"));

/// How likely it is that a name is a file's, from the least to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Likelihood {
    /// It has a slash and no ending. That is a path only if its folder exists, since "and/or" has the same shape.
    IfFolderExists,
    /// It is more likely something else, such as `user.name`.
    Possible,
    /// It has an ending that no list has, such as `scene.xyzw`, and nothing shows it to be something else.
    Likely,
    Certain,
}

/// A word, and what the line around it says about it.
struct Candidate<'a> {
    text: &'a str,
    /// The line before the word, less any markup.
    lead: &'a str,
    after: &'a str,
    is_quoted: bool,
    /// Whether English or Chinese words of making lead to it.
    is_made: bool,
    /// Whether it is made, or is presented after a colon.
    is_offered: bool,
}

/// Judges `text`, which has `before` and `after` around it in its line. A word that is no file's name gives `None`.
pub(super) fn likelihood(before: &str, text: &str, after: &str) -> Option<Likelihood> {
    let lead = before.trim_end_matches(MARKUP);
    // Most words are plain ones, which need no pattern.
    let has_sign =
        text.contains(['.', '/']) || text.starts_with(char::is_uppercase) || after.starts_with(['/', '`', '"', ')']);
    if !has_sign && !lead.ends_with("named") && !lead.ends_with("called") {
        return None;
    }
    let is_offered = is_offered(before, after);
    let word = Candidate {
        text,
        lead,
        after,
        is_quoted: before.ends_with(['`', '"']) && after.starts_with(['`', '"']),
        is_made: MADE.is_match(lead),
        is_offered,
    };
    let (folder, file) = text.rsplit_once('/').unwrap_or(("", text));
    let stem = file.rsplit_once('.').map_or(file, |(stem, _)| stem);
    let top = folder.split('/').next().filter(|top| !top.starts_with('.')).and_then(endings::of);
    let is_on_a_drive = DRIVE.find(before).is_some_and(|folders| !self::is_offered(&before[..folders.start()], after));
    match endings::of(text) {
        _ if is_on_a_drive => None,
        _ if ["()", "(\"", "('"].iter().any(|call| after.starts_with(call)) => None,
        _ if top.is_some_and(|top| has(HOST, top) || endings::is_domain(top)) => None,
        _ if has(WHOLE, file) || has(WHOLE, stem) => Some(Likelihood::Certain),
        Some(ending) if folder.is_empty() && word.is_address(stem, ending) => None,
        _ if before.ends_with("](") && after.starts_with(')') => Some(Likelihood::Certain),
        Some(ending) if ending.contains(char::is_alphabetic) => word.with_ending(folder, stem, ending),
        _ => word.without_ending(folder, file),
    }
}

/// Whether the word between `before` and `after` is handed over: it follows words of making, or ends a sentence after a colon.
pub(super) fn is_offered(before: &str, after: &str) -> bool {
    let lead = before.trim_end_matches(MARKUP);
    (MADE.is_match(lead) || (lead.ends_with([':', '：']) && ends_sentence(after))) && !OTHER_KIND.is_match(lead)
}

/// Whether a line of a program's output says only that the word between `before` and `after` was made.
pub(super) fn is_logged_as_made(before: &str, after: &str) -> bool {
    MADE.is_match(before.trim_end_matches([':', ' '])) && after.trim().is_empty() && !before.contains(['#', '/'])
}

fn ends_sentence(after: &str) -> bool {
    after.trim_start_matches(MARKUP).chars().next().is_none_or(|c| ".!。！".contains(c))
}

impl Candidate<'_> {
    /// Whether it is not offered, and its line is about code.
    fn is_technical(&self) -> bool {
        !self.is_offered
            && (TECHNICAL.is_match(self.lead) || self.after.contains("GitHub") || self.after.contains(" returns "))
    }

    /// Whether it is an e-mail address or a host.
    fn is_address(&self, stem: &str, ending: &str) -> bool {
        let ending = ending.to_lowercase();
        let is_called_a_host = OTHER_KIND.is_match(self.lead) && !has(FILE, &ending);
        match () {
            () if stem.is_empty() || self.text.starts_with('.') => false,
            () if stem.contains('@') => has(HOST, &ending) || endings::is_domain(&ending),
            () if has(SITES, &self.text.to_lowercase()) => !self.is_made,
            // Org mode and Illustrator use two endings that hosts commonly have.
            () if has("org ai", &ending) => !self.is_offered || stem.contains('.'),
            () if has(HOST, &ending) => !self.is_made || ending.len() > 2,
            () => {
                endings::is_domain(&ending)
                    && (is_called_a_host
                        || self.lead.to_lowercase().ends_with("visit")
                        || endings::has_long_suffix(self.text))
            }
        }
    }

    fn with_ending(&self, folder: &str, stem: &str, ending: &str) -> Option<Likelihood> {
        let (lower, is_bare) = (ending.to_lowercase(), folder.is_empty());
        let is_listed = has(FILE, &lower) && (ending.len() > 1 || ending == lower || ending == "R");
        let is_known = is_listed || (ending == lower && endings::has_media_type(ending));
        let is_short = |most| stem.split('.').all(|part| part.chars().count() <= most);
        let is_capitalised = self.text.starts_with(char::is_uppercase);
        let receiver = self.text.split('.').next().unwrap_or_default();
        let is_member = has(MEMBERS, ending);
        let unless_offered = if self.is_offered { Likelihood::Likely } else { Likelihood::Possible };
        match () {
            // A member such as `df.to_csv`.
            () if self.text[self.text.rfind('.')?..].contains('_') => None,
            // "a .docx file", "*.tar.gz".
            () if is_listed && (stem.is_empty() || stem.strip_prefix('.').is_some_and(|inner| has(FILE, inner))) => {
                None
            }
            () if !is_bare && (is_known || ending.starts_with(char::is_alphabetic)) => Some(Likelihood::Certain),
            () if has("self this cls", receiver) && !has("md txt pdf docx", ending) => None,
            () if has(RECEIVERS, receiver) && (!is_listed || has("db log json zip", ending)) => {
                let could_be_a_file =
                    has("response request process err args", receiver) && is_listed && !self.is_technical();
                ((self.is_offered && is_known) || could_be_a_file).then_some(Likelihood::Certain)
            }
            () if ending == "js" && has(LOOKALIKES, &stem.to_lowercase()) => match () {
                () if self.is_made && ends_sentence(self.after) => Some(Likelihood::Certain),
                () => (!is_capitalised).then_some(unless_offered),
            },
            () if ending == "js" && is_capitalised && (USES.is_match(self.lead) || self.after.starts_with(" is a")) => {
                Some(Likelihood::Possible)
            }
            // The German "d.h." has the shape of a header's name.
            () if is_listed && ending.len() == 1 && is_short(1) && self.after.starts_with('.') => Some(unless_offered),
            () if is_listed => Some(Likelihood::Certain),
            () if ending.len() > MAX_ENDING_BYTES || !ending.starts_with(char::is_alphabetic) => None,
            () if stem.is_empty() || stem.starts_with('.') => (ending == lower).then_some(unless_offered),
            // A version such as "2.x", or a list's "1.a".
            () if !stem.contains(char::is_alphabetic) && ending.len() < 3 => None,
            () if ending == "x"
                || (stem.contains('.') && stem.chars().all(|c| c.is_ascii_digit() || "v.".contains(c))) =>
            {
                None
            }
            // An abbreviation such as "p.m." or "p.ej.".
            () if is_short(2) && ending.len() <= 2 && !self.is_offered && !self.is_quoted => None,
            // A member such as `el.innerHTML`, or a sentence that starts without a space.
            () if ending != lower => self.is_offered.then_some(Likelihood::Likely),
            () if is_member || self.after.starts_with(['(', '[', '=']) || self.after.starts_with(" =") => {
                Some(Likelihood::Possible)
            }
            () if is_known => Some(Likelihood::Certain),
            () if endings::is_domain(ending) || self.is_technical() || OTHER_KIND.is_match(self.lead) => {
                Some(unless_offered)
            }
            () => Some(Likelihood::Likely),
        }
    }

    fn without_ending(&self, folder: &str, file: &str) -> Option<Likelihood> {
        let top = self.text.split('/').next().unwrap_or_default();
        let ends_clause = ends_sentence(self.after) || self.after.starts_with(',') || self.after.starts_with(" and ");
        let is_capitals = file.len() >= MIN_CAPITALS && file.chars().all(|c| c.is_ascii_uppercase() || c == '_');
        let is_other_kind = has(NAMESPACES, top) || top.starts_with('@') || OTHER_KIND.is_match(self.lead);
        let is_path = match () {
            () if !file.contains(char::is_alphabetic) => return None,
            // The slash at the end of `out/` makes it a folder. "w/" and "and/ or" are words.
            () if self.after.starts_with('/') => self.text.chars().count() > 1 && self.text != "and" && !is_other_kind,
            () if folder.is_empty() => {
                let is_named = self.lead.ends_with("named") || self.lead.ends_with("called");
                let is_called =
                    (self.is_quoted || (is_named && ends_clause)) && CALLED.is_match(self.lead) && !file.contains('.');
                return (is_called || (self.is_made && is_capitals && ends_clause)).then_some(Likelihood::Likely);
            }
            () if top == "." => true,
            () if is_other_kind || (self.is_technical() && !has(FOLDERS, top)) => false,
            () => self.is_quoted || (ends_clause && (self.is_made || has(FOLDERS, top))),
        };
        match () {
            () if is_path => Some(Likelihood::Likely),
            () => (!folder.is_empty()).then_some(Likelihood::IfFolderExists),
        }
    }
}
