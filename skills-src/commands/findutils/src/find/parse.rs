//! Reads the command line of `find`: the starting points, the operators, the options and the actions.

use std::ffi::OsString;
use std::fs::File;
use std::io::BufWriter;
use std::iter::Peekable;

use file_status::cannot;
use file_status::time::{self, Timestamp};
use program::{Arguments, Failure};

use super::action::{Action, Output};
use super::execute::Command;
use super::expression::Expression;
use super::format::Format;
use super::regex::RegexType;
use super::test::Test;
use super::test_syntax::DAY;
use super::{Follow, Settings};

/// The deepest nesting of parentheses and negations. More could overflow the stack.
const MAX_NESTING: usize = 200;

pub struct Search {
    pub starts: Vec<String>,
    pub(super) settings: Settings,
    pub expression: Expression,
    pub files: Vec<(String, BufWriter<File>)>,
}

pub struct Parser {
    words: Peekable<std::vec::IntoIter<Vec<u8>>>,
    pub(super) settings: Settings,
    pub syntax: RegexType,
    /// The time from which ages are counted, in nanoseconds since 1970.
    pub origin: i128,
    files: Vec<(String, BufWriter<File>)>,
    /// Whether the expression has an action that takes the place of the default `-print`.
    has_action: bool,
    deletes: bool,
    prunes: bool,
}

pub fn parse(arguments: Arguments) -> Result<Search, Failure> {
    let mut parser = Parser {
        words: arguments.into_iter().map(OsString::into_encoded_bytes).collect::<Vec<_>>().into_iter().peekable(),
        settings: Settings::default(),
        syntax: RegexType::Emacs,
        origin: Timestamp::now().as_nanosecond(),
        files: Vec::new(),
        has_action: false,
        deletes: false,
        prunes: false,
    };
    let starts = parser.starts()?;
    let mut expression = if parser.words.peek().is_some() { parser.list(0)? } else { Expression::And(Vec::new()) };
    if parser.words.peek().is_some() {
        return Err(Failure::new(1, "invalid expression; you have too many ')'"));
    }
    if parser.deletes && parser.prunes && !parser.settings.is_depth_first {
        return Err(Failure::new(1, "-delete turns on -depth, under which -prune does nothing; give -depth to go on"));
    }
    parser.settings.is_depth_first |= parser.deletes;
    if !parser.has_action {
        expression = Expression::And(vec![expression, Expression::Action(Action::Print(Output::Path(b'\n'), None))]);
    }
    Ok(Search { starts, settings: parser.settings, expression, files: parser.files })
}

impl Parser {
    fn starts(&mut self) -> Result<Vec<String>, Failure> {
        while let Some(option) = self.take(&["-H", "-L", "-P"]) {
            self.settings.follow = match option.as_slice() {
                b"-H" => Follow::Starts,
                b"-L" => Follow::Always,
                _ => Follow::Never,
            };
        }
        self.take(&["--"]);
        let mut starts = Vec::new();
        while self.words.peek().is_some_and(|word| !matches!(word.as_slice(), [b'-', _, ..] | b"(" | b"!")) {
            starts.push(self.text("find")?);
        }
        Ok(if starts.is_empty() { vec![".".to_owned()] } else { starts })
    }

    fn list(&mut self, nesting: usize) -> Result<Expression, Failure> {
        let mut parts = vec![self.or(nesting)?];
        while self.take(&[","]).is_some() {
            parts.push(self.or(nesting)?);
        }
        Ok(Expression::List(parts))
    }

    fn or(&mut self, nesting: usize) -> Result<Expression, Failure> {
        let mut parts = vec![self.and(nesting)?];
        while self.take(&["-o", "-or"]).is_some() {
            parts.push(self.and(nesting)?);
        }
        Ok(Expression::Or(parts))
    }

    fn and(&mut self, nesting: usize) -> Result<Expression, Failure> {
        let mut parts = vec![self.operand(nesting)?];
        while self.words.peek().is_some_and(|word| !matches!(word.as_slice(), b"-o" | b"-or" | b"," | b")")) {
            self.take(&["-a", "-and"]);
            parts.push(self.operand(nesting)?);
        }
        Ok(Expression::And(parts))
    }

    fn operand(&mut self, nesting: usize) -> Result<Expression, Failure> {
        let invalid = |fault: &str| Failure::new(1, format_args!("invalid expression; {fault}"));
        let word = self.words.next().ok_or_else(|| invalid("it ends where a test should be"))?;
        let name = &*String::from_utf8_lossy(&word);
        match name {
            _ if nesting > MAX_NESTING => Err(invalid("it is nested too deeply")),
            "!" | "-not" => Ok(Expression::Not(Box::new(self.operand(nesting + 1)?))),
            "(" => {
                let inner = self.list(nesting + 1)?;
                self.take(&[")"]).map(|_| inner).ok_or_else(|| invalid("a ')' is missing"))
            }
            ")" | "," | "-o" | "-or" | "-a" | "-and" => Err(invalid(&format!("there is no test before '{name}'"))),
            _ if !name.starts_with('-') => {
                Err(Failure::new(1, format_args!("paths must precede expression: `{name}'")))
            }
            _ if self.option(name)? => Ok(Expression::Test(Test::Constant(true))),
            _ => self
                .action(name)?
                .map_or_else(|| self.test(name).map(Expression::Test), |it| Ok(Expression::Action(it))),
        }
    }

    /// Applies the option of this name, and returns whether there is one.
    fn option(&mut self, name: &str) -> Result<bool, Failure> {
        match name {
            "-maxdepth" => self.settings.max_depth = Some(self.argument(name, |text| text.parse().ok())?),
            "-mindepth" => self.settings.min_depth = self.argument(name, |text| text.parse().ok())?,
            "-depth" | "-d" => self.settings.is_depth_first = true,
            "-follow" => self.settings.follow = Follow::Always,
            "-regextype" => self.syntax = self.argument(name, RegexType::from_name)?,
            "-daystart" => {
                let midnight = time::local(Timestamp::now()).start_of_day().map_err(|error| Failure::new(1, error))?;
                self.origin = midnight.timestamp().as_nanosecond() + DAY;
            }
            // These turn off things that this `find` never does.
            "-noleaf" | "-nowarn" | "-noignore_readdir_race" => {}
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn action(&mut self, name: &str) -> Result<Option<Action>, Failure> {
        let file = matches!(name, "-fprint" | "-fprint0" | "-fprintf" | "-fls").then(|| self.file(name)).transpose()?;
        let file = file.flatten();
        let action = match name {
            "-print" | "-fprint" => Action::Print(Output::Path(b'\n'), file),
            "-print0" | "-fprint0" => Action::Print(Output::Path(0), file),
            "-printf" | "-fprintf" => Action::Print(Output::Formatted(Format::parse(&self.bytes(name)?)?), file),
            "-ls" | "-fls" => Action::Print(Output::LongListing, file),
            "-exec" | "-execdir" | "-ok" | "-okdir" => Action::Execute(Command::parse(name, &mut self.words)?),
            "-delete" => Action::Delete,
            "-prune" => Action::Prune,
            "-quit" => Action::Quit,
            _ => return Ok(None),
        };
        self.deletes |= matches!(action, Action::Delete);
        self.prunes |= matches!(action, Action::Prune);
        self.has_action |= !matches!(action, Action::Prune | Action::Quit);
        Ok(Some(action))
    }

    /// Opens the file that an action writes to, and returns its place among the files. Standard output has none.
    fn file(&mut self, action: &str) -> Result<Option<usize>, Failure> {
        let path = self.text(action)?;
        if path != "/dev/stdout" && !self.files.iter().any(|(known, _)| *known == path) {
            let file = File::create(&path).map_err(cannot("create", &path))?;
            self.files.push((path.clone(), BufWriter::new(file)));
        }
        Ok(self.files.iter().position(|(known, _)| *known == path))
    }

    fn take(&mut self, choices: &[&str]) -> Option<Vec<u8>> {
        self.words.next_if(|word| choices.iter().any(|choice| choice.as_bytes() == word))
    }

    /// The argument of the test, option or action `name`.
    pub fn bytes(&mut self, name: &str) -> Result<Vec<u8>, Failure> {
        self.words.next().ok_or_else(|| Failure::new(1, format_args!("missing argument to `{name}'")))
    }

    pub fn text(&mut self, name: &str) -> Result<String, Failure> {
        String::from_utf8(self.bytes(name)?)
            .map_err(|error| invalid_argument(name, &error.as_bytes().escape_ascii().to_string()))
    }

    pub fn argument<T>(&mut self, name: &str, read: impl FnOnce(&str) -> Option<T>) -> Result<T, Failure> {
        let text = self.text(name)?;
        read(&text).ok_or_else(|| invalid_argument(name, &text))
    }
}

pub fn invalid_argument(name: &str, argument: &str) -> Failure {
    Failure::new(1, format_args!("the argument `{argument}' to `{name}' is invalid, or not available in the sandbox"))
}
