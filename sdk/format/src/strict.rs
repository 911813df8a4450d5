//! The Agent Skills rules to the letter, for an author whose skill must load in every client.
//!
//! [`Skill::read`](crate::Skill::read) forgives much of what is refused here.

use yaml_rust2::parser::{Event, Parser};
use yaml_rust2::scanner::{ScanError, Scanner, Token, TokenType};

use crate::skill::{SKILL_FILE, file_in_any_case};
use crate::{Error, Package, text};

const KEYS: [&str; 6] = ["name", "description", "license", "compatibility", "metadata", "allowed-tools"];
const ADVISED_LINES: usize = 500;

/// What is amiss in a `SKILL.md`.
#[derive(Debug, Default)]
pub struct Remarks {
    /// The rules that it breaks.
    pub errors: Vec<Error>,
    /// What the rules only advise, or leave open.
    pub notes: Vec<Error>,
}

enum Value {
    Text(String),
    /// From text to text.
    Map,
    Other,
}

struct Field {
    key: String,
    line: usize,
    value: Value,
}

/// Why this text cannot be a skill's name, if it cannot.
pub fn name_problem(name: &str) -> Option<&'static str> {
    Some(match name {
        _ if !(1..=64).contains(&name.chars().count()) => "a name has 1 to 64 characters",
        _ if name != name.to_lowercase() => "a name has no capitals",
        _ if name.contains(|c: char| !c.is_alphanumeric() && c != '-') => "a name has only letters, digits and hyphens",
        _ if name.split('-').any(str::is_empty) => "a name has no hyphen at either end, and no two in a row",
        _ => return None,
    })
}

/// Checks a package's `SKILL.md`.
pub fn check(package: &Package) -> Remarks {
    let mut remarks = Remarks::default();
    if let Err(error) = check_into(&mut remarks, package) {
        remarks.errors.push(error);
    }
    remarks
}

fn check_into(Remarks { errors, notes }: &mut Remarks, package: &Package) -> Result<(), Error> {
    let (file, bytes) = file_in_any_case(package, SKILL_FILE)?
        .ok_or_else(|| Error::file(SKILL_FILE, "not found; every skill needs one"))?;
    errors.extend((file != SKILL_FILE).then(|| Error::file(file, format!("its name must be {SKILL_FILE}"))));
    let text = text::decode(file, bytes)?;
    if text.starts_with("--") && !bytes.starts_with(b"--") {
        notes.push(Error::file(file, "it has a byte-order mark or is UTF-16, which `skills-ref` refuses"));
    }
    if text.lines().count() > ADVISED_LINES {
        notes.push(Error::file(file, format!("it has over {ADVISED_LINES} lines; move detail to other files")));
    }

    let fields = fields(file, &frontmatter(file, &text)?)?;
    for (index, field) in fields.iter().enumerate() {
        let is_repeated = fields[..index].iter().any(|earlier| earlier.key == field.key);
        let problem = if is_repeated { Some("it is there twice".to_owned()) } else { problem(field, package) };
        errors.extend(problem.map(|cause| Error::line(file, field.line, format!("`{:.80}`: {cause}", field.key))));
    }
    let missing = KEYS[..2].iter().filter(|&&key| fields.iter().all(|field| field.key != key));
    errors.extend(missing.map(|key| Error::file(file, format!("its frontmatter needs a `{key}`"))));
    Ok(())
}

fn problem(Field { key, value, .. }: &Field, package: &Package) -> Option<String> {
    let within = |text: &str, most: usize| {
        let length = text.chars().count();
        (text.trim().is_empty() || length > most).then(|| format!("it needs 1 to {most} characters, and has {length}"))
    };
    match (key.as_str(), value) {
        (key, _) if !KEYS.contains(&key) => Some(format!("the only keys are {}; put it in metadata", KEYS.join(", "))),
        ("metadata", Value::Map) => None,
        ("metadata", _) => Some("it must hold keys whose values are text".to_owned()),
        ("name", Value::Text(name)) => name_problem(name).map(str::to_owned).or_else(|| {
            let folder = package.folder_name();
            (name != folder).then(|| format!("it must be the folder's name, which is {folder}"))
        }),
        ("description", Value::Text(text)) => within(text, 1024),
        ("compatibility", Value::Text(text)) => within(text, 500),
        (_, Value::Text(_)) => None,
        _ => Some("it must be text".to_owned()),
    }
}

/// The YAML, with an empty line for the opening one, so that its lines are the file's.
fn frontmatter(file: &str, text: &str) -> Result<String, Error> {
    let mut lines = text.lines().zip(1..);
    if lines.next().is_none_or(|(line, _)| line.trim_end() != "---") {
        return Err(Error::line(file, 1, "the file must start with a `---` line"));
    }
    let mut yaml = "\n".to_owned();
    for (line, number) in lines {
        match line.trim_end() {
            "---" => return Ok(yaml),
            line if line.contains("---") => {
                return Err(Error::line(file, number, "`skills-ref` takes this `---` for the frontmatter's end"));
            }
            _ => yaml.extend([line, "\n"]),
        }
    }
    Err(Error::line(file, 1, "the frontmatter that starts here is never closed; end it with a `---` line"))
}

fn fields(file: &str, yaml: &str) -> Result<Vec<Field>, Error> {
    use TokenType::{Alias, Anchor, FlowMappingStart, FlowSequenceStart, Tag};

    let is_refused =
        |Token(_, kind): &Token| matches!(kind, FlowMappingStart | FlowSequenceStart | Anchor(_) | Alias(_) | Tag(..));
    if let Some(Token(mark, _)) = Scanner::new(yaml.chars()).find(is_refused) {
        let cause = "`skills-ref` refuses a value that starts with [, {, &, * or !; put it in quotes";
        return Err(Error::line(file, mark.line(), cause));
    }
    let invalid = |error: ScanError| {
        let cause = format!("this is not valid YAML ({}); a value with `: ` in it needs quotes", error.info());
        Error::line(file, error.marker().line(), cause)
    };
    let mut parser = Parser::new_from_str(yaml);
    let (mut fields, mut key, mut depth) = (Vec::new(), None, 0_usize);
    loop {
        let (event, mark) = parser.next_token().map_err(invalid)?;
        let value = match event {
            Event::StreamEnd => return Ok(fields),
            Event::Scalar(text, ..) => Value::Text(text),
            Event::MappingStart(..) => Value::Map,
            Event::SequenceStart(..) => Value::Other,
            Event::MappingEnd | Event::SequenceEnd => {
                depth -= 1;
                continue;
            }
            _ => continue,
        };
        let level = depth;
        depth += usize::from(!matches!(value, Value::Text(_)));
        match (level, key.take(), value) {
            (0, _, Value::Map) | (2.., _, Value::Text(_)) => {}
            (1, None, Value::Text(text)) => key = Some((text, mark.line())),
            (1, Some((key, line)), value) => fields.push(Field { key, line, value }),
            (0 | 1, ..) => return Err(Error::line(file, mark.line(), "the frontmatter must be `key: value` lines")),
            _ => fields.last_mut().into_iter().for_each(|field| field.value = Value::Other),
        }
    }
}
