//! Whole files, to and from a person's device or a connector. A guest does them under the grant of `files`, so the same gates hold.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};
use skillcell_library::ComponentSource;

use crate::attempt::Attempt;
use crate::runner::ComponentCall;
use crate::{Broker, CallReport, CallRequest, Result, Session, Stop};

/// What to do with a path.
#[derive(Clone, Copy, Debug)]
pub enum Transfer<'a> {
    /// Returns a folder's entries as JSON.
    Browse,
    /// Returns a piece of a file as a blob, after a text with the file's size and, behind a space, its time.
    Download {
        /// Where the piece starts.
        offset: u64,
    },
    /// Makes a file.
    Upload {
        /// Its content.
        bytes: &'a [u8],
        /// Whether it may take the place of one that is there.
        replace: bool,
    },
}

impl Transfer<'_> {
    /// The file's size, from the text that comes with each piece of a download.
    pub fn length_in(version: &str) -> Option<u64> {
        version.split(' ').next()?.parse().ok()
    }
}

impl Broker {
    /// Does a transfer, and records it like any call.
    pub async fn transfer(
        &self,
        session: &Session,
        path: &str,
        transfer: Transfer<'_>,
        stop: impl Stop,
    ) -> Result<CallReport> {
        let (tool, arguments) = match transfer {
            Transfer::Browse => ("browse", json!({"path": path})),
            Transfer::Download { offset } => ("download", json!({"path": path, "offset": offset})),
            Transfer::Upload { bytes, replace } => {
                ("upload", json!({"path": path, "replace": replace, "base64": Value::String(STANDARD.encode(bytes))}))
            }
        };
        // The audit log gets the path alone.
        let request = CallRequest::new("files".parse()?, tool, json!({"path": path}));
        let mut attempt = Attempt::begin(self, session, &request)?;
        let runner = ComponentCall { source: ComponentSource::Shared("transfer"), tool, arguments: &arguments };
        let ran = Box::pin(async { attempt.run(&attempt.skill()?.0, &runner, &mut std::pin::pin!(stop)).await }).await;
        attempt.conclude(ran)
    }
}
