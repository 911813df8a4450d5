//! `sync`. A script's files are saved as it closes them, so without operands there is nothing to wait for.

use std::fs::File;

use file_status::{Console, cannot};
use lexopt::prelude::*;
use program::Failure;

use crate::options::text;

pub fn run(parser: &mut lexopt::Parser, console: &mut Console) -> Result<(), Failure> {
    while let Some(argument) = parser.next()? {
        match argument {
            // Syncing all of a file includes its data.
            Short('d') | Long("data") => {}
            Value(path) => {
                let path = text(path)?;
                console.check(File::open(&path).and_then(|file| file.sync_all()).map_err(cannot("sync", &path)));
            }
            _ => return Err(argument.unexpected().into()),
        }
    }
    Ok(())
}
