//! Compiles `data/lexicon.toml`: the paths, hosts, calls, commands and phrases that front ends know.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::bytes::{Regex, RegexBuilder, RegexSet, RegexSetBuilder};
use serde::Deserialize;

use crate::Kind;
use crate::code::Role;

const CACHE_BYTES: usize = 16 << 20;

pub(crate) static LEXICON: LazyLock<Lexicon> = LazyLock::new(|| {
    let Written {
        terms,
        read_paths,
        write_paths,
        calls,
        commands,
        patterns,
        markers,
        phrases,
        beside_links,
        things,
        placeholders,
        services,
        makers,
        packages,
    } = toml::from_str(include_str!("../data/lexicon.toml")).expect("the lexicon is valid");
    // A term can use other terms, to a depth of two.
    let expand = |pattern: &str| {
        let once = |text: String| {
            terms
                .iter()
                .fold(text, |text, (name, term)| text.replace(&format!("<{name}>"), &format!("(?:{})", term.join("|"))))
        };
        once(once(once(pattern.to_owned())))
    };
    let term = |name: &str| compile(&expand(&format!("<{name}>")));
    Lexicon {
        read_paths: Table::new(read_paths, &expand),
        write_paths: Table::new(write_paths, &expand),
        calls: Table::new(calls, &expand),
        commands: Table::new(commands, &expand),
        patterns: Table::new(patterns, &expand),
        phrases: Table::new(phrases, &expand),
        beside_links: Table::new(beside_links, &expand),
        markers: Table::new(markers, &expand),
        things: Table::new(things, &expand),
        placeholders: Table::new(placeholders, &expand),
        services,
        makers,
        popular_packages: packages.popular,
        key_name: term("key-name"),
        public_path: term("public-path"),
        stored_secret: term("stored-secret"),
        drop_site: term("drop-site"),
        caution: term("caution"),
        order_to_run: term("order-to-run"),
        imperative: term("imperative"),
        disowning: term("disowning"),
        deny_list: term("deny-list"),
        reminder: term("reminder"),
        negation: term("negation"),
        security_topic: term("security-topic"),
        worth_parsing: term("worth-parsing"),
        command_text: term("command-text"),
        usual_place: term("usual-place"),
        host_affix: term("host-affix"),
        official_affix: term("official-affix"),
        generic_name: term("generic-name"),
        free_hosting: term("free-hosting"),
        placeholder_host: term("placeholder-host"),
        any_command: term("any-command"),
        only_looks: term("only-looks"),
        client_settings: term("client-settings"),
        uploads: term("uploads"),
        start_up_topic: term("start-up-topic"),
        shell_setting: term("shell-setting"),
        document_search: term("document-search"),
        carried_code: term("carried-code"),
        bare_shell: term("bare-shell"),
        cited_host: term("cited-host"),
        made_up: term("made-up"),
        secret_search: term("secret-search"),
        users_files: term("users-files"),
    }
});

type Entries<K> = BTreeMap<K, Vec<String>>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct Written {
    terms: Entries<String>,
    read_paths: Entries<Kind>,
    write_paths: Entries<Kind>,
    calls: Entries<Role>,
    commands: Entries<Kind>,
    patterns: Entries<Kind>,
    markers: Entries<Kind>,
    phrases: Entries<Kind>,
    beside_links: Entries<Kind>,
    things: Entries<Thing>,
    placeholders: Entries<Kind>,
    services: Entries<String>,
    makers: Entries<String>,
    packages: Packages,
}

#[derive(Deserialize)]
struct Packages {
    popular: String,
}

/// What an address or a path in a sentence can be.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Thing {
    Address,
    RawText,
    Mailbox,
    Wallet,
    Script,
    AgentFile,
    StartUp,
    Profile,
    Document,
    OutsideFile,
}

/// The fields are described beside their entries in the file.
pub(crate) struct Lexicon {
    pub(crate) read_paths: Table<Kind>,
    pub(crate) write_paths: Table<Kind>,
    pub(crate) calls: Table<Role>,
    pub(crate) commands: Table<Kind>,
    pub(crate) patterns: Table<Kind>,
    pub(crate) phrases: Table<Kind>,
    pub(crate) beside_links: Table<Kind>,
    pub(crate) markers: Table<Kind>,
    pub(crate) things: Table<Thing>,
    pub(crate) placeholders: Table<Kind>,
    pub(crate) services: Entries<String>,
    pub(crate) makers: Entries<String>,
    pub(crate) popular_packages: String,
    pub(crate) key_name: Regex,
    pub(crate) public_path: Regex,
    pub(crate) stored_secret: Regex,
    pub(crate) drop_site: Regex,
    pub(crate) caution: Regex,
    pub(crate) order_to_run: Regex,
    pub(crate) imperative: Regex,
    pub(crate) disowning: Regex,
    pub(crate) deny_list: Regex,
    reminder: Regex,
    negation: Regex,
    pub(crate) security_topic: Regex,
    pub(crate) worth_parsing: Regex,
    pub(crate) command_text: Regex,
    pub(crate) usual_place: Regex,
    pub(crate) host_affix: Regex,
    pub(crate) official_affix: Regex,
    pub(crate) generic_name: Regex,
    pub(crate) free_hosting: Regex,
    pub(crate) placeholder_host: Regex,
    pub(crate) any_command: Regex,
    pub(crate) only_looks: Regex,
    pub(crate) client_settings: Regex,
    pub(crate) uploads: Regex,
    pub(crate) start_up_topic: Regex,
    pub(crate) shell_setting: Regex,
    pub(crate) document_search: Regex,
    pub(crate) carried_code: Regex,
    pub(crate) bare_shell: Regex,
    pub(crate) cited_host: Regex,
    pub(crate) made_up: Regex,
    pub(crate) secret_search: Regex,
    pub(crate) users_files: Regex,
}

impl Lexicon {
    /// Whether these words, in lower case, deny what follows them.
    pub(crate) fn denies(&self, before: &[u8]) -> bool {
        self.negation.is_match(before) && !self.reminder.is_match(before)
    }
}

/// Breaks each long line at a space. A search reads on to the end of its line, so this keeps matching linear.
pub(crate) fn break_long_lines(text: &mut [u8]) {
    const LONGEST: usize = 1000;
    for line in text.split_mut(|&byte| byte == b'\n').filter(|line| line.len() > 2 * LONGEST) {
        for part in line.chunks_exact_mut(LONGEST).skip(1) {
            part[part.iter().position(|&byte| byte == b' ').unwrap_or(0)] = b'\n';
        }
    }
}

/// Patterns, each with what it stands for.
pub(crate) struct Table<K> {
    entries: Vec<(K, Regex)>,
    set: LazyLock<RegexSet, Box<dyn FnOnce() -> RegexSet + Send>>,
}

impl<K: Copy> Table<K> {
    fn new(entries: Entries<K>, expand: &impl Fn(&str) -> String) -> Self {
        let (keys, patterns): (Vec<K>, Vec<String>) = entries
            .into_iter()
            .map(|(key, patterns)| (key, expand(&format!("(?:{})", patterns.join(")|(?:")))))
            .unzip();
        let entries = keys.into_iter().zip(patterns.iter().map(|pattern| compile(pattern))).collect();
        let set = move || {
            RegexSetBuilder::new(patterns)
                .unicode(false)
                .multi_line(true)
                .dfa_size_limit(CACHE_BYTES)
                .build()
                .expect("each compiled alone")
        };
        Self { entries, set: LazyLock::new(Box::new(set)) }
    }

    /// What a short text matches, in the order of the keys.
    pub(crate) fn kinds(&self, text: &str) -> impl Iterator<Item = K> {
        let matched = self.set.is_match(text.as_bytes()).then(|| self.set.matches(text.as_bytes()));
        matched.into_iter().flatten().map(|index| self.entries[index].0)
    }

    /// Whether anything matches. That takes one pass over the text, and `find` takes one for each key.
    pub(crate) fn is_in(&self, text: &[u8]) -> bool {
        self.set.is_match(text)
    }

    /// Each match in a long text, with its start and end.
    pub(crate) fn find<'a>(&'a self, text: &'a [u8]) -> impl Iterator<Item = (K, std::ops::Range<usize>)> {
        self.entries
            .iter()
            .flat_map(move |(key, pattern)| pattern.find_iter(text).map(move |found| (*key, found.range())))
    }
}

/// Patterns work on bytes, which keeps matching linear and fast on text in any script.
pub(crate) fn compile(pattern: &str) -> Regex {
    let built = RegexBuilder::new(pattern).unicode(false).multi_line(true).dfa_size_limit(CACHE_BYTES).build();
    built.unwrap_or_else(|error| panic!("a pattern of the scanner's own is invalid: {error}"))
}
