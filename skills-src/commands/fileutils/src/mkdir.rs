//! `mkdir`.

use std::io::ErrorKind;

use file_status::mode::ModeChange;
use file_status::name::{parent, quote};
use file_status::{Console, cannot, root};
use lexopt::prelude::*;
use program::{Failure, modes};

use crate::create;
use crate::options::{require_operand, text, value};

pub fn run(parser: &mut lexopt::Parser, console: &mut Console) -> Result<(), Failure> {
    let (mut maker, mut mode, mut paths) = (FolderMaker::default(), None, Vec::new());
    while let Some(argument) = parser.next()? {
        match argument {
            Short('p') | Long("parents") => maker.makes_parents = true,
            Short('v') | Long("verbose") => maker.announcement = Some("mkdir: created directory"),
            Short('m') | Long("mode") => {
                mode = Some(ModeChange::parse(&value(parser)?)?.apply(0o777, true, modes::umask()))
            }
            Value(path) => paths.push(text(path)?),
            _ => return Err(argument.unexpected().into()),
        }
    }
    require_operand(&paths)?;
    for path in paths {
        let made = maker.make(&path, mode, console);
        console.check(made);
    }
    Ok(())
}

#[derive(Default)]
pub struct FolderMaker {
    /// Whether missing parents are made, and a folder that exists is accepted.
    pub makes_parents: bool,
    /// What is printed before the name of each new folder.
    pub announcement: Option<&'static str>,
}

impl FolderMaker {
    /// Works upwards from the folder itself, since a look at each parent could be denied.
    pub fn make(&self, path: &str, mode: Option<u32>, console: &mut Console) -> Result<(), Failure> {
        let create = || mode.map_or_else(|| root::create_folder(path), |mode| create::folder(path, mode));
        let mut created = create();
        let is_missing_parent = created.as_ref().is_err_and(|error| error.kind() == ErrorKind::NotFound);
        if let Some(parent) = parent(path).filter(|_| self.makes_parents && is_missing_parent) {
            self.make(parent, None, console)?;
            created = create();
        }
        match (created, self.announcement) {
            (Ok(()), Some(announcement)) => writeln!(console, "{announcement} {}", quote(path)),
            (Ok(()), None) => {}
            (Err(error), _)
                if self.makes_parents && error.kind() == ErrorKind::AlreadyExists && root::is_folder(path) => {}
            (Err(error), _) => return Err(cannot("create directory", path)(error)),
        }
        Ok(())
    }
}
