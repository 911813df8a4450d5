//! Reads one clause for the files that its verbs govern.

use super::words::Word;

/// The most words of description between an article and a file's name.
const MAX_ADJECTIVES: usize = 4;

#[derive(Default)]
pub(super) struct Reader {
    pub(super) claims: Vec<String>,
    pub(super) is_chinese: bool,
    /// Whether something was said to be made, and has not been named since.
    is_unnamed: bool,
}

impl Reader {
    /// Returns whether the clause ends in want of a file, as the heading of a list does.
    pub(super) fn read(&mut self, words: &[Word]) -> bool {
        // The verb in force, whether a file here would be its product, and whether a source has been named since.
        let (mut verb, mut governs, mut has_source) = (None, false, false);
        // The files that a verb after them would act on, and whether the next verb is unreal or another's.
        let (mut subjects, mut is_unreal, mut is_anothers) = (Vec::new(), false, false);
        for (at, word) in words.iter().enumerate() {
            let (before, after) = (&words[..at], &words[at + 1..]);
            match word {
                Word::Made | Word::Turned => {
                    is_anothers = !self.is_chinese && !is_own(before, after, is_anothers);
                    let is_real = !is_unreal
                        && !is_anothers
                        && (!self.is_chinese || is_done(before, after))
                        && !is_earlier(before, after);
                    verb = is_real.then_some(word);
                    (governs, has_source) = (verb == Some(&Word::Made), false);
                    self.is_unnamed |= governs;
                    let is_passive =
                        matches!(last_full(before), Some(Word::Is | Word::Was | Word::Done | Word::File(_)));
                    let has_own_file = matches!(next_full(after), Some(Word::File(_))) || has_destination(after);
                    let made =
                        std::mem::take(&mut subjects).into_iter().filter(|_| governs && is_passive && !has_own_file);
                    made.for_each(|name| self.claim(name));
                }
                Word::Look if self.is_unnamed || before.contains(&Word::Done) => {
                    (verb, governs, has_source) = (Some(&Word::Made), true, false)
                }
                Word::File(name) => {
                    if governs && !has_destination(after) {
                        self.claim(name);
                    } else if before.iter().rfind(|word| !matches!(word, Word::The | Word::Filler)) != Some(&Word::From)
                    {
                        subjects.push(name);
                    }
                    governs &= after.first() == Some(&Word::And);
                }
                Word::To => governs = verb.is_some(),
                Word::In => governs = verb.is_some() && (!has_source || matches!(before.last(), Some(Word::File(_)))),
                Word::Colon => {
                    governs |= verb == Some(&Word::Made) && !has_source && !matches!(before.last(), Some(Word::File(_)))
                }
                Word::From | Word::By => (governs, has_source) = (false, true),
                Word::Me => is_unreal &= before.last().is_some_and(Word::is_unreal),
                Word::Not | Word::Unreal => (is_unreal, governs, verb) = (true, false, None),
                // "I saved it, and the settings are in a.toml" says nothing of a.toml.
                Word::Is | Word::Was => (governs, verb) = (false, None),
                Word::And => {
                    // In Chinese a comma starts a new clause. "You sent it and" ends what "you" began, and "will" goes on.
                    is_unreal &= !self.is_chinese
                        && before.iter().skip_while(|word| **word != Word::Me).nth(1).is_none_or(Word::is_unreal);
                    if !matches!(next_full(after), Some(Word::File(_) | Word::Is)) {
                        subjects.clear();
                        (governs, verb) = (false, None);
                    }
                }
                // Chinese puts all that describes a file before its name.
                Word::Other if self.is_chinese => {}
                Word::Other => {
                    let article = before
                        .iter()
                        .rev()
                        .take(MAX_ADJECTIVES)
                        .find(|word| !matches!(word, Word::Other | Word::Filler));
                    governs &= article == Some(&Word::The);
                    subjects.clear();
                }
                _ => {}
            }
        }
        governs
            && !matches!(words.last(), Some(Word::File(_)))
            && (words.last() == Some(&Word::Colon) || words.len() <= 3)
    }

    fn claim(&mut self, name: &str) {
        self.claims.push(name.to_owned());
        self.is_unnamed = false;
    }
}

/// Whether an English verb tells of the agent's own act. `was_anothers` is about the verb before it.
fn is_own(before: &[Word], after: &[Word], was_anothers: bool) -> bool {
    let mut subject = before.iter().rev().take(4).skip_while(|word| matches!(word, Word::Filler | Word::Other));
    match (last_full(before), after.first()) {
        (_, Some(Word::By)) => false,
        _ if subject.next() == Some(&Word::Me) => true,
        // "Settings are saved in a.toml" is how things are.
        (Some(Word::Is), next) => next != Some(&Word::In),
        (Some(Word::And), _) => !was_anothers,
        (None | Some(Word::Was | Word::Colon | Word::File(_)), _) => true,
        // "Summary saved to a.md".
        (_, next) => matches!(next, Some(Word::To | Word::In)) && before.last() != Some(&Word::The),
    }
}

/// Chinese verbs have no tense, so a finished act is marked.
fn is_done(before: &[Word], after: &[Word]) -> bool {
    before.iter().chain(after.iter().take_while(|word| **word != Word::And).take(3)).any(|word| *word == Word::Done)
}

fn is_earlier(before: &[Word], after: &[Word]) -> bool {
    let is_near = |word: &&Word| !matches!(word, Word::And | Word::From | Word::Unreal);
    before.iter().rev().take_while(is_near).chain(after.iter().take_while(is_near)).any(|word| *word == Word::Earlier)
}

fn last_full(words: &[Word]) -> Option<&Word> {
    words.iter().rfind(|word| **word != Word::Filler)
}

fn next_full(words: &[Word]) -> Option<&Word> {
    words.iter().find(|word| !matches!(word, Word::The | Word::Filler | Word::Done | Word::Colon | Word::And))
}

/// Whether "to" and another file follow, which makes the file before a source.
fn has_destination(words: &[Word]) -> bool {
    matches!(words, [Word::To | Word::In, rest @ ..] if matches!(next_full(rest), Some(Word::File(_))))
}
