//! The builtins for regular expressions. jq has Oniguruma's Perl syntax, which fancy-regex nearly shares.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use fancy_regex::{Captures, Regex, RegexBuilder};
use jaq_core::box_iter::box_once;
use jaq_core::{Cv, ValX};

use super::{Builtin, Data, native, pop_values};
use crate::value::{Error, Result, Value};

/// How many compiled patterns are kept before the cache starts afresh.
const CACHE_SIZE: usize = 64;

/// Oniguruma's named classes cover all of Unicode, and Rust's only ASCII.
const CLASSES: [(&str, &str); 5] = [
    ("[:alpha:]", r"\p{Alphabetic}"),
    ("[:alnum:]", r"\p{Alphabetic}\d"),
    ("[:lower:]", r"\p{Lowercase}"),
    ("[:upper:]", r"\p{Uppercase}"),
    ("[:space:]", r"\s"),
];

/// A pattern, its flags, and whether the text ends with a line break.
type CacheKey = (String, String, bool);

thread_local! {
    static CACHE: RefCell<HashMap<CacheKey, Rc<Regex>>> = RefCell::default();
}

pub fn all() -> Vec<Builtin> {
    let mut all = functions! {
        "test" => |input, pattern, flags| {
            let search = Search::new(&input, &pattern, &flags)?;
            search.regex.is_match(search.text).map(Value::Bool).map_err(Error::str)
        },
        "_matches" => |input, pattern, flags| Search::new(&input, &pattern, &flags)?.describe(),
        "_captures" => |input, pattern, flags| {
            let search = Search::new(&input, &pattern, &flags)?;
            search.matches().map(|found| Ok(search.named_groups(&found?))).collect()
        },
        "split" => |input, pattern, flags| {
            let search = Search::new(&input, &pattern, &flags)?;
            search.regex.split(search.text).map(|piece| piece.map(Value::from).map_err(Error::str)).collect()
        },
    };
    all.push(native("_substitute", "$$f", |call| match substitute(call) {
        Ok(results) => Box::new(results.into_iter().map(Ok)),
        Err(exception) => box_once(Err(exception)),
    }));
    all
}

struct Search<'t> {
    text: &'t str,
    regex: Rc<Regex>,
    is_global: bool,
}

impl<'t> Search<'t> {
    fn new(input: &'t Value, pattern: &Value, flags: &Value) -> Result<Self> {
        let text = input.text().map_err(|_| input.error("cannot be matched, as it is not a string"))?;
        let flags = if flags.is_null() { "" } else { flags.text()? };
        let key = (pattern.text()?.to_owned(), flags.to_owned(), text.ends_with('\n'));
        let regex = CACHE.with_borrow_mut(|cache| -> Result<_> {
            if let Some(regex) = cache.get(&key) {
                return Ok(regex.clone());
            }
            if cache.len() == CACHE_SIZE {
                cache.clear();
            }
            let regex = Rc::new(compile(&key)?);
            cache.insert(key, regex.clone());
            Ok(regex)
        })?;
        Ok(Self { text, regex, is_global: flags.contains('g') })
    }

    fn matches(&self) -> impl Iterator<Item = Result<Captures<'t, str>>> {
        let most = if self.is_global { usize::MAX } else { 1 };
        self.regex.captures_iter(self.text).take(most).map(|found| found.map_err(Error::str))
    }

    fn named_groups(&self, found: &Captures<'t, str>) -> Value {
        let text = |name| found.name(name).map_or(Value::Null, |group| group.as_str().into());
        Value::object(self.regex.capture_names().flatten().map(|name| (name, text(name))))
    }

    /// The results of `match`, which count in characters.
    fn describe(&self) -> Result {
        // Counting goes on from the last place, so that many matches in a long text take linear time.
        let (mut bytes, mut letters) = (0, 0);
        let mut place = |group: fancy_regex::Match<'_>| {
            let between = self.text[bytes.min(group.start())..bytes.max(group.start())].chars().count();
            letters = if group.start() < bytes { letters - between } else { letters + between };
            bytes = group.start();
            let length = group.as_str().chars().count();
            vec![("offset", Value::from(letters)), ("length", length.into()), ("string", group.as_str().into())]
        };
        let described = self.matches().map(|found| {
            let found = found?;
            let mut whole = place(found.get(0).expect("a match has a group 0"));
            let groups = found.iter().zip(self.regex.capture_names()).skip(1).map(|(group, name)| {
                let unmatched = || vec![("offset", (-1.0).into()), ("string", Value::Null), ("length", 0.0.into())];
                let mut fields = group.map_or_else(unmatched, &mut place);
                fields.push(("name", name.map_or(Value::Null, Value::from)));
                Value::object(fields)
            });
            whole.push(("captures", groups.collect()));
            Ok(Value::object(whole))
        });
        described.collect()
    }
}

fn compile((pattern, flags, ends_with_line_break): &CacheKey) -> Result<Regex> {
    if let Some(flag) = flags.chars().find(|flag| !"ginpsx".contains(*flag)) {
        return Err(Error::str(format_args!("the regex flag {flag} is unknown, or not available in the sandbox")));
    }
    RegexBuilder::new(&translate(pattern, *ends_with_line_break))
        .case_insensitive(flags.contains('i'))
        .ignore_whitespace(flags.contains('x'))
        .dot_matches_new_line(flags.contains('p'))
        .find_not_empty(flags.contains('n'))
        .backtrack_limit(usize::MAX)
        .build()
        .map_err(|error| Error::str(format_args!("{pattern} is not a valid regex: {error}")))
}

/// Rewrites what Rust's syntax would read differently.
fn translate(mut rest: &str, ends_with_line_break: bool) -> String {
    // Where the members of the class that is open begin.
    let (mut translated, mut class_start) = (String::new(), None);
    while let Some(first) = rest.chars().next() {
        let length = match first {
            '\\' => rest.chars().take(2).map(char::len_utf8).sum(),
            '[' if class_start.is_some() && rest.starts_with("[:") => rest.find(":]").map_or(1, |end| end + 2),
            '[' if class_start.is_none() && rest.starts_with("[^") => 2,
            _ => first.len_utf8(),
        };
        let token;
        (token, rest) = rest.split_at(length);
        let replacement = match (token, class_start) {
            ("[" | "[^", None) => {
                class_start = Some(translated.len() + length);
                token
            }
            ("]", Some(start)) if translated.len() > start => {
                class_start = None;
                token
            }
            // Perl's `$` also matches before a line break that ends the text.
            ("$", None) if ends_with_line_break => r"(?:$|(?=\n\z))",
            (r"\<" | r"\>" | r"\h", _) => &token[1..],
            ("[", Some(_)) => r"\[",
            ("&", Some(_)) => r"\&",
            ("~", Some(_)) => r"\~",
            _ => CLASSES.iter().find(|(name, _)| *name == token).map_or(token, |(_, class)| class),
        };
        translated.push_str(replacement);
    }
    translated
}

/// `sub` and `gsub`. The replacement is a filter over the named groups, and each of its results gives a text.
fn substitute<'a>((mut context, input): Cv<'a, Data>) -> ValX<'a, Vec<Value>, Value> {
    let ((replacement, replacement_context), [pattern, flags]) = (context.pop_fun(), pop_values(&mut context));
    let search = Search::new(&input, &pattern, &flags)?;
    let (mut texts, mut end) = (vec![Value::from("")], 0);
    for found in search.matches() {
        let found = found?;
        let whole = found.get(0).expect("a match has a group 0");
        let gap = Value::from(&search.text[end..whole.start()]);
        let results: Vec<_> = replacement.run((replacement_context.clone(), search.named_groups(&found))).collect();
        for (starts, result) in std::iter::repeat_n(std::mem::take(&mut texts), results.len()).zip(results) {
            let addition = (gap.clone() + result?)?;
            for start in starts {
                texts.push((start + addition.clone())?);
            }
        }
        end = whole.end();
    }
    Ok(texts.into_iter().map(|text| text + search.text[end..].into()).collect::<Result<_>>()?)
}
