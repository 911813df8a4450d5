//! A place in a list, as a connector's `cursor` argument holds it.

use std::fmt;

use crate::{By, Paging};

/// A place in a list, which may be in the middle of a page.
#[derive(Clone, Debug)]
pub struct Place {
    /// How many of the page's items have been returned.
    pub skip: usize,
    /// The size of a page. It stays the same, since a page's number means nothing without it.
    pub size: u64,
    /// The service's own cursor. It is empty for the first page.
    pub cursor: String,
}

impl Place {
    /// The start of a page, for a service that numbers its pages. `index` counts from 0.
    pub fn of_page(paging: &Paging, size: u64, index: u64) -> Self {
        Self { skip: 0, size, cursor: (paging.first.unwrap_or(1) + index).to_string() }
    }

    /// Reads a place as it is displayed.
    pub fn parse(text: &str) -> Option<Self> {
        let mut parts = text.splitn(3, ':');
        Some(Self {
            skip: parts.next()?.parse().ok()?,
            size: parts.next()?.parse().ok()?,
            cursor: parts.next()?.to_owned(),
        })
    }

    /// The page's number, or the offset, if the service counts.
    pub fn count(&self, paging: &Paging) -> Option<u64> {
        let first = match paging.by {
            By::Page => paging.first.unwrap_or(1),
            By::Offset => 0,
            _ => return None,
        };
        Some(self.cursor.parse().unwrap_or(first))
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.skip, self.size, self.cursor)
    }
}
