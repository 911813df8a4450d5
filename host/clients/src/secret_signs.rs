//! Guesses which words of a client's settings are secrets. A wrong yes costs the user one command, and a wrong no would hand
//! the secret to the server, so the guesses lean to yes.

/// The endings of the words that mark a name's value as a secret.
const SECRET_WORDS: &str = "KEY KEYS TOKEN SECRET PASSWORD PASSWD PASS PASSPHRASE PWD PAT AUTH AUTHORIZATION BEARER CREDENTIAL \
    CREDENTIALS COOKIE COOKIES HEADER HEADERS DSN WEBHOOK";
/// A run of this many letters and digits, with some of both, is taken for a key.
const SHORTEST_KEY: usize = 20;

/// Whether the name of a variable, an option or a parameter says that its value is a secret.
pub(crate) fn is_secret_name(name: &str) -> bool {
    let is_marked = |word: &str| SECRET_WORDS.split_ascii_whitespace().any(|ending| word.ends_with(ending));
    name.to_uppercase().split(|c: char| !c.is_alphanumeric()).any(is_marked)
}

/// Whether a value seems to hold a secret, or refers to another variable, which means nothing in a compartment.
pub(crate) fn holds_secret(value: &str) -> bool {
    let is_key = |run: &str| {
        run.len() >= SHORTEST_KEY && run.contains(|c: char| c.is_ascii_digit()) && run.contains(char::is_alphabetic)
    };
    let is_uuid = |run: &str| run.len() >= 36 && run.chars().all(|c| c == '-' || c.is_ascii_hexdigit());
    let before_signs = value.split_inclusive(['=', ':']).filter_map(|part| part.strip_suffix(['=', ':']));
    let mut names = before_signs.filter_map(|part| part.trim_end().rsplit(['?', '&', ';', ',', ' ']).next());
    value.split(|c: char| !c.is_ascii_alphanumeric()).any(is_key)
        || value.split(|c: char| c != '-' && !c.is_ascii_alphanumeric()).any(is_uuid)
        || names.any(is_secret_name)
        || value.split_once(':').is_some_and(|(_, rest)| rest.contains('@'))
        || ["Bearer ", "${", "{env:"].iter().any(|sign| value.contains(sign))
}
