//! Running one of a skill's scripts, as the user's own act.

use std::io::Read;
use std::sync::Arc;

use serde_json::json;
use skillcell_format::{Language, Permissions, SkillName, Span};
use skillcell_library::Record;
use skillcell_sandbox::{Console, Script};

use crate::call::Work;
use crate::{Broker, CallReport, CallRequest, Error, Session};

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
    /// In place of the skill's own.
    pub timeout: Option<Span>,
}

impl Broker {
    /// Runs a script and records it, as a call of the tool `exec`. What it prints goes to `console`.
    pub async fn exec(
        &self,
        session: &Session,
        request: &ExecRequest,
        console: Arc<dyn Console>,
        cancelled: impl Future<Output = ()>,
    ) -> Result<CallReport, Error> {
        let script = |skill: &Record| {
            let (path, language) = self.find_script(skill, &request.script)?;
            self.runtimes_for_call()(language.program()).map_err(Error::Usage)?;
            let start = [language.program().to_owned(), format!("/skills/{}/{path}", skill.name)];
            Ok(Script {
                arguments: [&start, &request.arguments[..]].concat(),
                environment: request.environment.clone(),
                console: console.clone(),
            })
        };
        let arguments = json!({"script": request.script, "arguments": request.arguments});
        let call = CallRequest {
            extra: request.extra.clone(),
            timeout: request.timeout,
            ..CallRequest::new(request.skill.clone(), "exec", arguments)
        };
        self.attempt(session, &call, Work::Script(&script), cancelled).await
    }

    fn find_script(&self, skill: &Record, written: &str) -> Result<(String, Language), Error> {
        let (name, written) = (&skill.name, written.replace('\\', "/"));
        let path = written.trim_start_matches(&format!("/skills/{name}/")).trim_start_matches("./");
        let mut start = Vec::new();
        let is_inside = !path.starts_with('/') && path.split('/').all(|part| part != "..");
        let read =
            || std::fs::File::open(self.library.package_folder(skill).join(path))?.take(200).read_to_end(&mut start);
        if !is_inside || { read }().is_err() {
            let scripts: Vec<_> = skill.scripts.iter().take(20).map(|script| &*script.path).collect();
            let offer = if scripts.is_empty() {
                "it has no scripts".to_owned()
            } else {
                format!("it has {}", scripts.join(", "))
            };
            return Err(Error::Usage(format!("{name} has no script `{path}`; {offer}")));
        }
        let language = Language::of_script(path, &start);
        language.map(|language| (path.to_owned(), language)).ok_or_else(|| {
            Error::Usage(format!(
                "{path} is not Python, shell, JavaScript or TypeScript, and nothing else runs in the sandbox"
            ))
        })
    }
}
