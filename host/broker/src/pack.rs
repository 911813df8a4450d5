//! Packs an author's skill, less what the gates hide.

use std::path::Path;

use skillcell_library::Packed;
use skillcell_policy::Gates;

use crate::{Broker, Error};

impl Broker {
    /// Packs the skill in a folder or an archive.
    pub fn pack(&self, source: &Path) -> Result<Packed, Error> {
        // Lifting a gate lets the user's own skills read a file. It is no consent to publish it.
        let defaults = Gates::new(&[], &self.home.config);
        Ok(Packed::new(source, |path| self.gates.hides(path) || defaults.hides(path))?)
    }
}
