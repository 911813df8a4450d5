//! Commands in place of bashkit's, which damage binary data or stop early.

use bashkit::{Builtin, BuiltinContext, ExecResult, Result, async_trait};

use crate::files;
use crate::modes::Umask;

/// `seq` of plain integers, without a limit on how many.
pub const COUNT: &str = "/usr/libexec/skillcell/count";
/// Stages run in turn, so `yes` must end.
const YES_BYTES: usize = 1 << 20;

pub fn all() -> [(&'static str, Box<dyn Builtin>); 4] {
    [("tee", Box::new(Tee)), ("yes", Box::new(Yes)), ("umask", Box::new(Umask)), (COUNT, Box::new(Count))]
}

struct Tee;

#[async_trait]
impl Builtin for Tee {
    async fn execute(&self, context: BuiltinContext<'_>) -> Result<ExecResult> {
        let (options, names): (Vec<_>, Vec<_>) = context.args.iter().partition(|argument| argument.starts_with('-'));
        let appends = options.iter().any(|option| matches!(option.as_str(), "-a" | "-ai" | "-ia" | "--append"));
        let content = context.stdin_bytes().unwrap_or_default();
        let mut errors = String::new();
        for name in names {
            let path = files::resolve(context.cwd, name);
            let written =
                if appends { context.fs.append_file(&path, content) } else { context.fs.write_file(&path, content) };
            if let Err(error) = written.await {
                errors += &format!("tee: {name}: {}\n", files::reason(&error));
            }
        }
        let exit_code = i32::from(!errors.is_empty());
        Ok(ExecResult { stdout: content.into(), ..ExecResult::err(errors, exit_code) })
    }
}

struct Yes;

#[async_trait]
impl Builtin for Yes {
    async fn execute(&self, context: BuiltinContext<'_>) -> Result<ExecResult> {
        let line = if context.args.is_empty() { "y".to_owned() } else { context.args.join(" ") } + "\n";
        Ok(ExecResult::ok(line.repeat(YES_BYTES.div_ceil(line.len()))))
    }
}

pub struct Integers {
    first: i64,
    step: i64,
    last: i64,
}

impl Integers {
    pub fn parse(arguments: &[String]) -> Option<Self> {
        match arguments.iter().map(|argument| argument.parse().ok()).collect::<Option<Vec<_>>>()?[..] {
            [last] => Some(Self { first: 1, step: 1, last }),
            [first, last] => Some(Self { first, step: 1, last }),
            [first, step, last] if step != 0 => Some(Self { first, step, last }),
            _ => None,
        }
    }
}

struct Count;

#[async_trait]
impl Builtin for Count {
    async fn execute(&self, context: BuiltinContext<'_>) -> Result<ExecResult> {
        let Some(Integers { first, step, last }) = Integers::parse(context.args) else {
            return Ok(ExecResult::err("seq: integers are needed\n", 1));
        };
        let numbers = std::iter::successors(Some(first), |number| number.checked_add(step));
        let numbers = numbers.take_while(|number| if step > 0 { *number <= last } else { *number >= last });
        Ok(ExecResult::ok(numbers.map(|number| number.to_string() + "\n").collect::<String>()))
    }
}
