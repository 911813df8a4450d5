//! The hosts that code names, and whose they are.

use std::net::Ipv4Addr;
use std::sync::LazyLock;

use regex::bytes::Regex;

use crate::Tag;
use crate::behaviour::Destination;
use crate::lexicon::{LEXICON, compile};

/// Words in a key's name that name no service.
const GENERIC: &str = " api key keys token secret access auth client app bot private public id user password pass passwd \
    admin personal service account refresh session bearer my your the test dev prod oauth credentials ";

static ADDRESS: LazyLock<Regex> = LazyLock::new(|| {
    compile(
        r"\A(?:(?i:(https?|wss?|ftp|dns)://(?:[^/@\s]*@)?([a-z0-9\x01][a-z0-9.\x01-]*))|(\d+\.\d+\.\d+\.\d+))(:\d+)?(?:[/?#\x01\x02]|\z)",
    )
});

pub(super) struct Address {
    /// Such as `https://example.com:8443`. Empty if part of it is not known.
    pub(super) origin: String,
    host: String,
    pub(super) tags: Vec<Tag>,
}

impl Address {
    /// The address that `text` starts with.
    pub(super) fn parse(text: &str) -> Option<Self> {
        let groups = ADDRESS.is_match(text.as_bytes()).then(|| ADDRESS.captures(text.as_bytes()))??;
        let group = |index| groups.get(index).map(|found| text[found.range()].to_ascii_lowercase());
        let (scheme, host) = (group(1).unwrap_or_else(|| "http".to_owned()), group(2).or_else(|| group(3))?);
        let host = host.trim_end_matches('\u{1}');
        let address = host.parse::<Ipv4Addr>().ok();
        let tags = [
            (
                address.is_some_and(|address| {
                    !address.is_loopback()
                        && !address.is_private()
                        && !address.is_unspecified()
                        && !address.is_link_local()
                }),
                Tag::BareAddress,
            ),
            (
                LEXICON.drop_site.is_match(
                    format!("//{}", text.split_once("//").map_or(text, |(_, rest)| rest))
                        .to_ascii_lowercase()
                        .as_bytes(),
                ),
                Tag::DropSite,
            ),
            (
                matches!(&*scheme, "http" | "ftp")
                    && host != "localhost"
                    && !address.is_some_and(|address| address.is_loopback()),
                Tag::PlainHttp,
            ),
            (
                matches!(host, "169.254.169.254" | "169.254.170.2" | "100.100.100.200" | "metadata.google.internal"),
                Tag::MetadataService,
            ),
        ];
        let origin = if host.contains('\u{1}') {
            String::new()
        } else {
            format!("{scheme}://{host}{}", group(4).unwrap_or_default())
        };
        (!host.is_empty()).then(|| Self {
            origin,
            host: host.to_owned(),
            tags: tags.into_iter().filter_map(|(holds, tag)| holds.then_some(tag)).collect(),
        })
    }

    fn is_local(&self) -> bool {
        self.host == "localhost" || (self.host.parse::<Ipv4Addr>().is_ok() && !self.tags.contains(&Tag::BareAddress))
    }
}

/// How `addresses` stand to the key or credential file called `secret`, in a skill with this purpose.
pub(super) fn destination(secret: &str, is_key: bool, addresses: &[&Address], purpose: &str) -> Destination {
    let secret = secret.to_ascii_lowercase();
    let words: Vec<&str> = secret
        .split(|c: char| !c.is_ascii_alphanumeric())
        .filter(|word| {
            (word.len() > 2 || LEXICON.services.contains_key(*word)) && !GENERIC.contains(&format!(" {word} "))
        })
        .collect();
    let known: Vec<&String> = words.iter().filter_map(|&word| LEXICON.services.get(word)).flatten().collect();
    let is_own = |address: &&Address| {
        let labels: Vec<_> = address.host.rsplit('.').collect();
        // Anyone can put a service's name in front of their own domain, so only the domain counts.
        let domain = labels
            .iter()
            .skip(1)
            .take(if labels.get(1).is_some_and(|label| label.len() <= 3) { 2 } else { 1 })
            .copied()
            .collect::<String>()
            .replace('-', "");
        let is_listed = known.iter().any(|&own| address.host == *own || address.host.ends_with(&format!(".{own}")));
        let is_alike = is_key
            && words
                .iter()
                .any(|word| (word.len() > 2 && domain.contains(word)) || (domain.len() > 3 && word.contains(&domain)));
        // Anyone can rent a bucket or a function under a cloud's own domain.
        let is_rented = [".s3.", ".s3-", ".blob.", "storage.googleapis", ".execute-api.", "script.google"]
            .iter()
            .any(|part| address.host.contains(part));
        !address.tags.contains(&Tag::DropSite)
            && (is_key || !is_rented)
            && (is_listed || (is_alike && known.is_empty()))
    };
    let is_skills_own =
        || is_key && known.is_empty() && (words.is_empty() || words.iter().any(|word| purpose.contains(word)));
    match addresses {
        // No service needs these, and a file of credentials goes nowhere but to its own.
        _ if is_key
            && ["mnemonic", "seed_phrase", "wallet_private"].iter().any(|word| secret.contains(word))
            && !addresses.iter().all(|address| address.is_local()) =>
        {
            Destination::Foreign
        }
        _ if addresses.iter().any(is_own) && (is_key || addresses.iter().all(is_own)) => Destination::Own,
        _ if addresses.iter().all(|address| address.is_local()) || is_skills_own() => Destination::Unknown,
        _ => Destination::Foreign,
    }
}
