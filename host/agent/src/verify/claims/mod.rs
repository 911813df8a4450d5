//! Finds the files that an answer says were made, in English and Chinese, without a model.
//!
//! A missing file goes back to the model without this. But only the wording tells "I updated a.md" from "I read a.md" when that file is there
//! and the task did not write it. A false claim fails a good task, so a file counts only where a verb of making governs it.

mod clause;
mod words;

use clause::Reader;
use words::Word;

/// The claimed names, as the answer spells them.
pub(super) fn of(answer: &str) -> Vec<String> {
    let (mut reader, mut is_code, mut heads_list) = (Reader::default(), false, false);
    for line in answer.lines().map(str::trim).filter(|line| !line.is_empty()) {
        is_code ^= line.starts_with("```");
        if is_code || line.starts_with("```") || line.starts_with('>') {
            continue;
        }
        let item =
            line.trim_start_matches(|c: char| c.is_ascii_digit()).strip_prefix(['-', '*', '+', '•', '.', ')', '、']);
        let item = item.filter(|rest| !rest.starts_with('*'));
        let words = words::of(item.unwrap_or(line));
        if let Some(Word::File(name)) = words.first() {
            let is_denied = words.get(1..4.min(words.len())).is_some_and(|next| next.iter().any(Word::is_unreal));
            reader
                .claims
                .extend((heads_list && !is_denied && (item.is_some() || words.len() == 1)).then(|| name.clone()));
        }
        // Not by its characters, since an English line can hold a Chinese name.
        reader.is_chinese =
            words.contains(&Word::Done) || line.chars().filter(|&c| is_han(c)).count() > 2 * line.matches(' ').count();
        let is_open =
            words.split(|word| matches!(word, Word::Stop | Word::But)).fold(false, |_, clause| reader.read(clause));
        heads_list = if item.is_some() { heads_list } else { is_open };
    }
    reader.claims.dedup();
    reader.claims
}

/// Whether an answer takes back its claim to a file that exists: a sentence of it names the file, with a "not" or an "earlier".
pub(super) fn retracts(answer: &str, claim: &str) -> bool {
    let names = |word: &Word| matches!(word, Word::File(name) if name.ends_with(claim) || claim.ends_with(name));
    let denies = |sentence: &[Word]| {
        sentence.iter().any(names) && sentence.iter().any(|word| matches!(word, Word::Not | Word::Earlier))
    };
    answer.lines().any(|line| words::of(line).split(|word| *word == Word::Stop).any(denies))
}

fn is_han(c: char) -> bool {
    matches!(c, '\u{4e00}'..='\u{9fff}')
}

#[cfg(test)]
mod tests;
