//! The images that a session's calls returned, as its model is sent them.

use rusqlite::OptionalExtension;

use super::{Store, StoreError};
use crate::Image;

impl Store {
    /// One of a call's images. `index` counts from 0.
    pub fn image(&self, session: &str, call: &str, index: u64) -> Result<Option<Image>, StoreError> {
        let select = "SELECT data FROM images WHERE session = ? AND call = ? AND place = ?";
        self.with(|connection| {
            let data = connection.query_row(select, (session, call, index.cast_signed()), |row| row.get(0));
            Ok(data.optional()?.map(|data| Image { data }))
        })
    }

    pub(crate) fn add_images(&self, session: &str, call: &str, images: &[Image]) -> Result<(), StoreError> {
        // A call that is made again after a restart has its old name.
        let insert = "INSERT OR REPLACE INTO images VALUES (?, ?, ?, ?)";
        images.iter().zip(0_i64..).try_for_each(|(image, place)| {
            self.with(|connection| Ok(connection.execute(insert, (session, call, place, &image.data)).map(drop)?))
        })
    }
}
