//! The files that a connector's tool sends or fetches. They are read and written under the grant of `files`, each in a
//! call of its own, so a connector meets only the files that its caller has named.

use std::ops::ControlFlow::{self, Break, Continue};
use std::path::Path;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};
use skillcell_engine::{Content, Failure};
use skillcell_format::Size;
use skillcell_format::connector::{Attachment, Job, MAX_FILE_BYTES, OVERWRITE, SAVE_AS};

use crate::attempt::Attempt;
use crate::body::Attached;
use crate::runner::Cancelled;
use crate::{CallReport, Result, Transfer};

impl Attempt<'_> {
    /// Puts each file in the place of its path in the job. Breaks with the report on one that cannot be read.
    pub(crate) async fn attach(&mut self, job: &mut Job, stop: Cancelled<'_>) -> Result<ControlFlow<CallReport>> {
        let (mut room, mut attached) = (MAX_FILE_BYTES, Vec::new());
        for name in job.definition.file_params(&job.definition.tools[&job.tool]) {
            let paths = match job.arguments.get_mut(&name) {
                Some(Value::Array(paths)) => paths.iter_mut().collect(),
                path => Vec::from_iter(path),
            };
            for argument in paths {
                let path = argument.as_str().unwrap_or_default().to_owned();
                let bytes = match self.read_whole(&path, room, stop).await? {
                    Continue(bytes) => bytes,
                    Break(report) => return Ok(Break(report)),
                };
                let size = bytes.len() as u64;
                room -= size;
                self.session.read_private_data();
                *argument = json!(Attachment {
                    name: Path::new(&path).file_name().unwrap_or_default().to_string_lossy().into_owned(),
                    media_type: mime_guess::from_path(&path).first_or_octet_stream().to_string(),
                    base64: STANDARD.encode(&bytes),
                    size,
                });
                attached.push(Attached { path, bytes });
            }
        }
        self.attached = attached.into();
        Ok(Continue(()))
    }

    async fn read_whole(&self, path: &str, room: u64, stop: Cancelled<'_>) -> Result<ControlFlow<CallReport, Vec<u8>>> {
        let (mut bytes, mut first_version) = (Vec::new(), None);
        loop {
            let piece = Transfer::Download { offset: bytes.len() as u64 };
            let report = self.broker.transfer(self.session, path, piece, &mut *stop).await?;
            let Ok([Content::Text(version), Content::Blob { data, .. }]) = report.result.as_deref() else {
                return Ok(Break(named(report, path)));
            };
            let length = Transfer::length_in(version).unwrap_or(u64::MAX);
            if length > room {
                return Ok(Break(failed(
                    report,
                    format!("{path} is too large: one call sends at most {}", Size(MAX_FILE_BYTES)),
                )));
            }
            if first_version.get_or_insert_with(|| version.clone()) != version || (data.is_empty() && length > 0) {
                return Ok(Break(failed(report, format!("{path} changed while it was being read"))));
            }
            bytes.extend(data);
            if (bytes.len() as u64) < length {
                continue;
            }
            // Once it is in Base64, no redactor would find the secret.
            let redactors = [self.session.redactor().clone(), self.broker.vault.redactor(Vec::new())?];
            if redactors.iter().any(|redactor| redactor.bytes(bytes.clone()) != bytes) {
                return Ok(Break(failed(
                    report,
                    format!("{path} holds one of your stored secrets or keys, so it is not sent"),
                )));
            }
            return Ok(Continue(bytes));
        }
    }

    /// Saves the file that a download has returned, where its caller said.
    pub(crate) async fn save(&self, job: &Job, fetched: CallReport, stop: Cancelled<'_>) -> Result<CallReport> {
        let Ok(contents) = &fetched.result else { return Ok(fetched) };
        let decoded = match &contents[..] {
            [Content::Text(base64)] => STANDARD.decode(base64).ok(),
            _ => None,
        };
        let Some(bytes) = decoded else { return Ok(failed(fetched, "the connector returned no file".to_owned())) };
        let path = job.arguments.get(SAVE_AS).and_then(Value::as_str).unwrap_or_default();
        let replace = job.arguments.get(OVERWRITE) == Some(&Value::Bool(true));
        let mut saved =
            self.broker.transfer(self.session, path, Transfer::Upload { bytes: &bytes, replace }, stop).await?;
        saved.effects.splice(..0, fetched.effects);
        Ok(match saved.result.as_deref() {
            Ok([Content::Json(was_made)]) if was_made == "true" => {
                let result = json!({"saved": path, "bytes": bytes.len()}).to_string();
                CallReport { result: Ok(vec![Content::Json(result)]), ..saved }
            }
            Ok(_) => failed(saved, format!("{path} is already there; choose another path, or set `{OVERWRITE}`")),
            Err(_) => named(saved, path),
        })
    }
}

fn failed(report: CallReport, why: String) -> CallReport {
    CallReport { result: Err(Failure::Failed(why)), ..report }
}

/// The same report, with the file's path before the words of its failure.
fn named(mut report: CallReport, path: &str) -> CallReport {
    if let Err(Failure::Failed(words)) = &mut report.result {
        *words = format!("{path}: {words}");
    }
    report
}
