//! Refuses a write that would put a placeholder where the file has, or until lately had, the secret.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use skillcell_policy::{Denial, Effect, NewBytes, displaced_secret, has_placeholder};

use super::Observer;

fn is_file(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|found| found.is_file())
}

fn open(bytes: NewBytes<'_>) -> io::Result<Box<dyn Read + '_>> {
    Ok(match bytes {
        NewBytes::Slice(bytes) => Box::new(bytes),
        NewBytes::File(path) => Box::new(File::open(path)?),
    })
}

impl Observer {
    /// `new` takes the place of what is at `path`, or if `appends` follows it.
    pub(super) fn check_secrets_stay(&self, path: &Path, new: NewBytes, appends: bool) -> Result<(), Denial> {
        let rule = match self.displaced_secret(path, new, appends) {
            Ok(None) => return Ok(()),
            Ok(Some(name)) => format!(
                "the file holds the secret {name}, and this would put its placeholder in place of the value; edit the other parts of the file, and leave that one as it is"
            ),
            Err(error) => format!("it could not be checked for secrets: {error}"),
        };
        Err(self.deny(&Effect::Write { path: path.to_owned() }, rule, None))
    }

    fn displaced_secret(&self, path: &Path, new: NewBytes, appends: bool) -> io::Result<Option<String>> {
        if matches!(new, NewBytes::File(content) if !is_file(content)) || !has_placeholder(open(new)?)? {
            return Ok(None);
        }
        let result = || {
            let start = if appends { NewBytes::File(path) } else { NewBytes::Slice(&[]) };
            Ok(open(start)?.chain(open(new)?))
        };
        // A model may empty or delete the file first, and write it again in a later step.
        let earlier = self.recorder.lock().earlier_contents(path).map_err(io::Error::other)?;
        for old in earlier.iter().map(|old| &**old).chain([path]).filter(|old| is_file(old)) {
            for redactor in [&self.session.state.redactor, &self.redactor] {
                if let Some(name) = displaced_secret(redactor, || File::open(old), result)? {
                    return Ok(Some(name));
                }
            }
        }
        Ok(None)
    }
}
