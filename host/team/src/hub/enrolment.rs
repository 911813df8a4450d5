//! This machine's token for its hub.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use skillcell_library::{Home, StoredFormat, Versioned, durable};
use skillcell_relay::{Enrolled, Enrolling};
use url::Url;

use crate::{Error, Result};

/// What a machine got for its code. It is kept in the state, which no skill can read.
#[derive(Clone, Serialize, Deserialize)]
pub struct Enrolment {
    /// The hub's address. The token is sent nowhere else.
    pub hub: Url,
    /// This machine's id there.
    pub machine: String,
    /// The token with which it connects.
    pub token: String,
}

impl Versioned for Enrolment {
    const FORMAT: StoredFormat = StoredFormat { migrations: &[] };
}

impl Enrolment {
    /// The stored one, if this machine has enrolled.
    pub fn load(home: &Home) -> Result<Option<Self>> {
        Ok(durable::read_json(&path(home))?)
    }

    /// Enrols at `hub`, in the place of any earlier enrolment.
    pub async fn enrol(home: &Home, hub: &Url, enrolling: &Enrolling) -> Result<Self> {
        let failed = |error| Error::Outside(format!("cannot enrol at {hub}: {error}"));
        let Enrolled { machine, token } = skillcell_relay::enrol(hub, enrolling).await.map_err(failed)?;
        let enrolment = Self { hub: hub.clone(), machine, token };
        durable::write_json(&path(home), &enrolment)?;
        Ok(enrolment)
    }
}

fn path(home: &Home) -> PathBuf {
    home.state.join("hub.json")
}
