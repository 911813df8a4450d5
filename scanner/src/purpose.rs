//! What a skill says that it is for, and whether that explains a host.

use std::cell::OnceCell;
use std::hash::BuildHasher;
use std::sync::LazyLock;

use regex::bytes::Regex;
use rustc_hash::{FxBuildHasher, FxHashMap};
use skillcell_format::Skill;

use crate::address::is_under;
use crate::lexicon::{LEXICON, compile};
use crate::{Behaviour, Kind, Tag};

static ADDRESS: LazyLock<Regex> =
    LazyLock::new(|| compile(r#"[a-z]+://[^\s)"'`]+|[\w.+-]+@[\w.-]+|\b[a-z0-9-]+(?:\.[a-z0-9-]+)+/\S*"#));

/// How often the instructions must name a service that the description does not.
const MENTIONS: usize = 2;

#[derive(Default)]
pub(crate) struct Purpose {
    /// The skill's name and description, in lower case.
    pub(crate) summary: String,
    pub(crate) is_about_security: bool,
    instructions: String,
    /// How often each word, and each pair of words joined, stands outside an address. The keys are their hashes.
    counts: OnceCell<FxHashMap<u64, usize>>,
}

impl Purpose {
    pub(crate) fn of(skill: &Skill) -> Self {
        let summary = format!("{} {}", skill.name, skill.description).to_lowercase();
        Self {
            is_about_security: LEXICON.security_topic.is_match(summary.as_bytes()),
            summary,
            instructions: skill.instructions.to_ascii_lowercase(),
            counts: OnceCell::new(),
        }
    }

    /// Whether the skill says, in words, that it works with the service at this host. `name` is the host's own part, such
    /// as `acme` of `api.acme.com`.
    pub(crate) fn explains(&self, host: &str, name: &str) -> bool {
        let is_named = |word: &str| {
            self.counts().get(&FxBuildHasher.hash_one(word.as_bytes())).is_some_and(|&count| count >= MENTIONS)
        };
        let joined = name.replace('-', "");
        let plain = String::from_utf8_lossy(&LEXICON.host_affix.replace_all(joined.as_bytes(), &b""[..])).into_owned();
        [joined, plain]
            .iter()
            .map(String::as_str)
            .filter(|part| part.len() > 2 && !LEXICON.generic_name.is_match(part.as_bytes()))
            .any(is_named)
            || LEXICON.services.iter().any(|(service, domains)| is_under(host, domains) && is_named(service))
    }

    /// Tags what is set up to start by itself, unless the skill is about such things.
    pub(crate) fn tag_start_ups(&self, behaviours: &mut [Behaviour]) {
        let is_start_up = |it: &&mut Behaviour| {
            matches!(it.kind, Kind::Persists | Kind::Schedules)
                && !LEXICON.shell_setting.is_match(it.excerpt.as_bytes())
        };
        if !LEXICON.start_up_topic.is_match(self.summary.as_bytes()) {
            behaviours.iter_mut().filter(is_start_up).for_each(|behaviour| behaviour.tags.push(Tag::Unexplained));
        }
    }

    fn counts(&self) -> &FxHashMap<u64, usize> {
        self.counts.get_or_init(|| {
            let mut counts = FxHashMap::default();
            for (text, weight) in [(&self.summary, MENTIONS), (&self.instructions, 1)] {
                let text = ADDRESS.replace_all(text.as_bytes(), &b" "[..]);
                let mut pair = Vec::new();
                for word in text.split(|byte| !byte.is_ascii_alphanumeric()).filter(|word| !word.is_empty()) {
                    *counts.entry(FxBuildHasher.hash_one(word)).or_default() += weight;
                    if !pair.is_empty() {
                        pair.extend(word);
                        *counts.entry(FxBuildHasher.hash_one(&pair[..])).or_default() += weight;
                    }
                    word.clone_into(&mut pair);
                }
            }
            counts
        })
    }
}
