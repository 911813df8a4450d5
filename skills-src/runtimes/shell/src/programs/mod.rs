//! Commands that start other programs.

mod child;
mod runners;
mod time;

use std::sync::Arc;

use bashkit::{
    Builtin, BuiltinContext, BuiltinRegistry, CommandResolver, ExecResult, ExecutionPlan, Result, async_trait,
};

use crate::{base_name, files, internal, script, system, unavailable};

pub const INTERPRETERS: [&str; 12] = [
    "python",
    "python3",
    "python3.10",
    "python3.11",
    "python3.12",
    "python3.13",
    "python3.14",
    "node",
    "nodejs",
    "bun",
    "tsx",
    "ts-node",
];

/// What a command line comes to.
enum Outcome {
    /// A command for this shell.
    Command(Vec<String>),
    /// A program in a fresh instance, with its time limit in milliseconds.
    Child(Vec<String>, Option<u64>),
    /// A message and an exit code.
    Failure(String, i32),
}

type Decide = fn(&str, &BuiltinContext<'_>) -> Outcome;

struct Program {
    name: String,
    decide: Decide,
}

impl Program {
    fn new(name: &str, decide: Decide) -> Self {
        Self { name: name.to_owned(), decide }
    }
}

#[async_trait]
impl Builtin for Program {
    async fn execution_plan(&self, context: &BuiltinContext<'_>) -> Result<Option<ExecutionPlan>> {
        let commands = match (self.decide)(&self.name, context) {
            Outcome::Command(line) => vec![internal::step(&line[0], &line[1..], context.stdin.cloned())],
            Outcome::Child(line, limit) => child::steps(line, limit, context.stdin),
            Outcome::Failure(..) => return Ok(None),
        };
        Ok(Some(ExecutionPlan::Batch { commands }))
    }

    async fn execute(&self, context: BuiltinContext<'_>) -> Result<ExecResult> {
        match (self.decide)(&self.name, &context) {
            Outcome::Failure(message, code) => Ok(ExecResult::err(message + "\n", code)),
            _ => unreachable!("anything else has a plan"),
        }
    }
}

pub fn all() -> Vec<(&'static str, Box<dyn Builtin>)> {
    let others: [(&str, Decide); 5] =
        [("zsh", as_bash), ("dash", as_bash), ("timeout", time::timeout), ("uv", runners::uv), ("npx", runners::npx)];
    let interpreters = INTERPRETERS.map(|name| (name, interpret as Decide));
    let programs = others.into_iter().chain(interpreters);
    let mut all: Vec<(_, Box<dyn Builtin>)> = vec![("sleep", Box::new(time::Sleep))];
    all.extend(programs.map(|(name, decide)| (name, Box::new(Program::new(name, decide)) as _)));
    all
}

pub fn register_internal(registry: &BuiltinRegistry) {
    registry.insert(child::START, Arc::new(child::Start));
    registry.insert(internal::RUN_FILE, Arc::new(Program::new(internal::RUN_FILE, run_file)));
}

/// Answers for every unknown name, without making `command -v` find it.
pub struct Unavailable;

impl CommandResolver for Unavailable {
    fn resolve(&self, name: &str) -> Option<Arc<dyn Builtin>> {
        Some(Arc::new(Program::new(name, |name, context| runners::refuse(name, context.args))))
    }
}

fn line(program: &str, arguments: &[String]) -> Vec<String> {
    [&[program.to_owned()], arguments].concat()
}

fn as_bash(_name: &str, context: &BuiltinContext<'_>) -> Outcome {
    Outcome::Command(line("bash", context.args))
}

fn interpret(name: &str, context: &BuiltinContext<'_>) -> Outcome {
    match context.args {
        [flag, module, rest @ ..] if flag == "-m" && module == "pip" => runners::refuse("pip", rest),
        arguments if name == "bun" && runners::installs(arguments) => runners::refuse(name, arguments),
        arguments => Outcome::Child(line(name, arguments), None),
    }
}

fn run_file(_name: &str, context: &BuiltinContext<'_>) -> Outcome {
    let Some((file, arguments)) = context.args.split_first() else {
        return Outcome::Failure("bash: no file was named".to_owned(), 2);
    };
    let (path, name) = (files::resolve(context.cwd, file), base_name(file));
    if system::Entry::at(&path).is_some() || (INTERPRETERS.contains(&name) && !path.exists()) {
        return Outcome::Command(line(name, arguments));
    }
    match script::interpreter(&path) {
        Some(command) => Outcome::Command([&command, context.args].concat()),
        None if path.is_dir() => Outcome::Failure(format!("bash: {file}: Is a directory"), 126),
        None => match std::fs::read(&path) {
            Ok(content) if content.contains(&0) => Outcome::Failure(unavailable(file), 127),
            Ok(_) => Outcome::Command(line("bash", context.args)),
            Err(_) => Outcome::Failure(format!("bash: {file}: No such file or directory"), 127),
        },
    }
}
