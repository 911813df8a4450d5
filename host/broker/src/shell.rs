//! The `shell` tool: a model's command line, run under the grant of the one skill that it names.

use std::sync::{Arc, Mutex};

use serde::Deserialize;
use skillcell_format::{Language, SkillName};
use skillcell_library::Record;
use skillcell_sandbox::{Channel, Console, Content, Failure, Script};

use crate::call::Work;
use crate::{Broker, CallReport, CallRequest, Error, Session, lock};

/// The bundled skill whose grant holds when no other is named.
pub(crate) const NAME: &str = "shell";
const TOOL: &str = "run";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Arguments {
    command: String,
    skill: Option<String>,
}

/// Both outputs, in the order in which they were written.
#[derive(Default)]
pub(crate) struct Transcript(Mutex<Vec<u8>>);

impl Transcript {
    pub(crate) fn text(&self) -> String {
        String::from_utf8_lossy(&lock(&self.0)).into_owned()
    }
}

impl Console for Transcript {
    fn write(&self, _: Channel, bytes: &[u8]) -> bool {
        lock(&self.0).extend(bytes);
        true
    }

    fn drops_colours(&self, _: Channel) -> bool {
        true
    }

    fn lends_input(&self) -> bool {
        false
    }
}

impl CallRequest {
    /// Whether it is a call of the `shell` tool.
    pub fn is_shell(&self) -> bool {
        self.skill.as_str() == NAME && self.tool == TOOL
    }

    /// The skill under whose grant it runs, which for the shell is the one that its arguments name.
    pub fn acting_skill(&self) -> SkillName {
        let named = self.is_shell().then(|| parse(self).ok()?.1).flatten();
        named.unwrap_or_else(|| self.skill.clone())
    }
}

impl Broker {
    pub(crate) async fn shell(
        &self,
        session: &Session,
        request: &CallRequest,
        cancelled: impl Future<Output = ()>,
    ) -> Result<CallReport, Error> {
        let parsed = parse(request);
        let transcript = Arc::new(Transcript::default());
        let script = |skill: &Record| {
            let (command, _) = parsed.clone().map_err(Error::Usage)?;
            // Its grant was given to its own tools, which are all that it is known to do.
            if skill.name.as_str() != NAME && (skill.component_digest.is_some() || skill.connector.is_some()) {
                return Err(Error::Usage(format!(
                    "the shell cannot run as {}, which has tools of its own; call those",
                    skill.name
                )));
            }
            let arguments = vec![Language::Shell.program().to_owned(), "-c".to_owned(), command];
            Ok(Script { arguments, environment: Vec::new(), console: transcript.clone() })
        };
        let request = CallRequest { skill: request.acting_skill(), tool: NAME.to_owned(), ..request.clone() };
        let mut report = self.attempt(session, &request, Work::Script(&script), cancelled).await?;
        let printed = transcript.text();
        match &mut report.result {
            Ok(contents) => contents.push(Content::Text(printed)),
            Err(failure @ Failure::Exited(_)) => *failure = Failure::Failed(format!("{failure}\n{printed}")),
            Err(_) => report.logs = printed,
        }
        Ok(report)
    }
}

fn parse(request: &CallRequest) -> Result<(String, Option<SkillName>), String> {
    let Arguments { command, skill } =
        Arguments::deserialize(&request.arguments).map_err(|error| format!("wrong arguments: {error}"))?;
    let skill = skill.filter(|name| !name.is_empty()).map(|name| name.parse::<SkillName>()).transpose();
    Ok((command, skill.map_err(|error| error.to_string())?))
}
