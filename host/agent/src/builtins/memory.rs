//! `remember`, `recall` and `forget`.

use serde::Deserialize;
use serde_json::json;
use skillcell_policy::Effect;

use super::{Mistake, Query};
use crate::agent::Agent;
use crate::relevance::ranked;
use crate::{Note, Outcome, Returned};

const MAX_RECALLED: usize = 30;

#[derive(Deserialize)]
pub(super) struct Remember {
    text: String,
    scope: Option<Scope>,
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
enum Scope {
    Workspace,
    User,
}

#[derive(Deserialize)]
pub(super) struct Forget {
    id: i64,
}

impl Agent {
    pub(super) async fn remember(&self, Remember { text, scope }: Remember) -> Result<Returned, Mistake> {
        let text = self.log.redactor().text(text);
        Note::check(&text)?;
        let everywhere = scope == Some(Scope::User);
        let effect = Effect::Remember { text: text.clone(), everywhere };
        if let Err(refusal) = self.toolbox.allow_memory(&effect).await {
            return Ok(refusal);
        }
        let id = self.log.store().remember((!everywhere).then(|| self.toolbox.workspace()), &text)?;
        Ok(Returned { effects: vec![effect], ..Returned::new(Outcome::Ok, format!("Kept as note {id}.")) })
    }

    pub(super) fn recall(&self, Query { query }: Query) -> Result<Returned, Mistake> {
        let notes = self.log.store().notes(Some(self.toolbox.workspace()))?;
        let found = ranked(&query.unwrap_or_default(), &notes, |note| note.text.clone());
        // A note is seldom in the words that it is looked for by.
        let found = if found.is_empty() { notes.iter().collect() } else { found };
        if found.is_empty() {
            return Ok(Returned::new(Outcome::Ok, "There are no notes."));
        }
        self.toolbox.read_private_data();
        let line = |note: &&Note| {
            let scope = if note.workspace.is_some() { "workspace" } else { "user" };
            json!({"id": note.id, "scope": scope, "text": note.text}).to_string()
        };
        Ok(Returned::new(Outcome::Ok, found.iter().take(MAX_RECALLED).map(line).collect::<Vec<_>>().join("\n")))
    }

    pub(super) async fn forget(&self, Forget { id }: Forget) -> Result<Returned, Mistake> {
        let note = self.log.store().notes(Some(self.toolbox.workspace()))?.into_iter().find(|note| note.id == id);
        // A denial quotes it.
        self.toolbox.read_private_data();
        let effect = Effect::Forget { text: note.ok_or(format!("there is no note {id}"))?.text };
        if let Err(refusal) = self.toolbox.allow_memory(&effect).await {
            return Ok(refusal);
        }
        self.log.store().forget(id)?;
        Ok(Returned { effects: vec![effect], ..Returned::new(Outcome::Ok, "Forgotten.") })
    }
}
