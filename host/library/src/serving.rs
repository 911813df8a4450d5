//! Tells every process that shares this state where its server is, for as long as that runs.

use std::fs::File;
use std::io::{BufReader, Write};

use skillcell_ambient::lock;
use skillcell_policy::OwnServer;

use crate::{Error, Home};

const FILE: &str = "serving.lock";

impl Home {
    /// Says that this process serves at `server`, unless another does. That holds until the file is dropped.
    pub fn announce(&self, server: &OwnServer) -> Result<File, Error> {
        let path = self.state.join(FILE);
        let fail = Error::at(&path);
        let mut file = File::options().create(true).append(true).open(&path).map_err(&fail)?;
        if !lock::claim(&file).map_err(&fail)? {
            let place = self.own_server().and_then(|other| other.address).map(|address| format!(" at {address}"));
            return Err(Error::AlreadyServing(place.unwrap_or_default()));
        }
        let json = serde_json::to_vec(server).map_err(|error| fail(error.into()))?;
        file.set_len(0).and_then(|()| file.write_all(&json)).map_err(&fail)?;
        Ok(file)
    }

    /// Where the server is, if one is running.
    pub fn own_server(&self) -> Option<OwnServer> {
        let file = File::open(self.state.join(FILE)).ok().filter(lock::is_claimed)?;
        serde_json::from_reader(BufReader::new(file)).ok()
    }
}
