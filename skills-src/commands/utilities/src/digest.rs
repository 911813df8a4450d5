//! The hash functions that `shasum` and `openssl` share.

use std::io::{self, BufRead};

use hmac::{Hmac, KeyInit, Mac};
use sha2::Digest;

use crate::input;

/// Hashes the input. With a key, the result is the HMAC.
type Hash = fn(&mut dyn BufRead, Option<&[u8]>) -> io::Result<Vec<u8>>;

pub struct Algorithm {
    /// In lower case, as an option of `openssl dgst` has it.
    pub name: &'static str,
    /// The name that openssl prints.
    pub label: &'static str,
    pub digest_size: usize,
    pub hash: Hash,
}

macro_rules! algorithm {
    ($name:literal, $label:literal, $size:literal, $hasher:ty) => {
        Algorithm {
            name: $name,
            label: $label,
            digest_size: $size,
            hash: |input, key| {
                let Some(key) = key else {
                    let mut hasher = <$hasher>::new();
                    feed(input, |piece| hasher.update(piece))?;
                    return Ok(hasher.finalize().to_vec());
                };
                let mut mac = Hmac::<$hasher>::new_from_slice(key).expect("HMAC takes a key of any size");
                feed(input, |piece| mac.update(piece))?;
                Ok(mac.finalize().into_bytes().to_vec())
            },
        }
    };
}

pub static ALGORITHMS: [Algorithm; 6] = [
    algorithm!("md5", "MD5", 16, md5::Md5),
    algorithm!("sha1", "SHA1", 20, sha1::Sha1),
    algorithm!("sha224", "SHA2-224", 28, sha2::Sha224),
    algorithm!("sha256", "SHA2-256", 32, sha2::Sha256),
    algorithm!("sha384", "SHA2-384", 48, sha2::Sha384),
    algorithm!("sha512", "SHA2-512", 64, sha2::Sha512),
];

fn feed(input: &mut dyn BufRead, mut update: impl FnMut(&[u8])) -> io::Result<()> {
    input::for_each_piece(input, |piece| {
        update(piece);
        Ok(())
    })
}

pub fn find(name: &str) -> Option<&'static Algorithm> {
    ALGORITHMS.iter().find(|algorithm| algorithm.name.eq_ignore_ascii_case(name))
}

pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}
