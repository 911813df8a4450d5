//! Running one of a skill's scripts, as the user's own act.

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use serde_json::json;
use skillcell_format::{Language, Permissions, SkillName, Span};
use skillcell_library::Record;
use skillcell_sandbox::{Console, Script};

use crate::attempt::Attempt;
use crate::{Broker, CallReport, CallRequest, Error, Result, Session, Stop};

/// A script to run.
#[derive(Clone, Debug)]
pub struct ExecRequest {
    /// Whose script.
    pub skill: SkillName,
    /// Its path in the skill.
    pub script: String,
    /// What follows it on the command line.
    pub arguments: Vec<String>,
    /// Variables that the user typed.
    pub environment: Vec<(String, String)>,
    /// Rules that the user typed for this one run.
    pub extra: Permissions,
    /// A time-out in place of the skill's own.
    pub timeout: Option<Span>,
}

impl Broker {
    /// Runs a script and records it, as a call of the tool `exec`. What it prints goes to `console`.
    pub async fn exec(
        &self,
        session: &Session,
        request: &ExecRequest,
        console: Arc<dyn Console>,
        stop: impl Stop,
    ) -> Result<CallReport> {
        let ExecRequest { skill, script, arguments, environment, extra, timeout } = request.clone();
        let shown = json!({"script": script, "arguments": arguments});
        let request = CallRequest { extra, timeout, ..CallRequest::new(skill, "exec", shown) };
        let mut attempt = Attempt::begin(self, session, &request)?;
        let ran = Box::pin(async {
            let (skill, _lease) = attempt.skill()?;
            let (path, language) = find_script(&skill, &self.catalog.library.package_folder(&skill), &script)?;
            let start = vec![language.program().to_owned(), format!("/skills/{}/{path}", skill.name)];
            let script = Script { arguments: [start, arguments].concat(), folder: None, environment, console };
            attempt.bind_secrets(&skill)?;
            attempt.run(&skill, &script, &mut std::pin::pin!(stop)).await
        })
        .await;
        attempt.conclude(ran)
    }
}

fn find_script(skill: &Record, package: &Path, written: &str) -> Result<(String, Language)> {
    let (name, written, mut start) = (&skill.name, written.replace('\\', "/"), Vec::new());
    let path = written.trim_start_matches(&format!("/skills/{name}/")).trim_start_matches("./");
    let is_inside = !path.starts_with('/') && path.split('/').all(|part| part != "..");
    if !is_inside || File::open(package.join(path)).and_then(|file| file.take(200).read_to_end(&mut start)).is_err() {
        let scripts: Vec<_> = skill.scripts.iter().take(20).map(|script| &*script.path).collect();
        let offer = if scripts.is_empty() { "no scripts".to_owned() } else { scripts.join(", ") };
        return Err(Error::NotOffered(format!("{name} has no script `{path}`; it has {offer}")));
    }
    let other =
        || format!("{path} is not Python, shell, JavaScript or TypeScript, and nothing else runs in the sandbox");
    Ok((path.to_owned(), Language::of_script(path, &start).ok_or_else(|| Error::NotOffered(other()))?))
}
