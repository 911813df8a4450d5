//! Signed skills in OCI registries.

mod artifact;
mod child;
mod credentials;
mod reference;
mod session;

pub use child::{REGISTRY_COMMAND, serve_registry};
pub use reference::Reference;
pub(crate) use reference::spell;
use skillcell_format::{Skill, Tree, sha256};

use self::artifact::Artifact;
use self::child::Job;
use crate::signature::Statement;
use crate::{Error, Packed, Publisher, SigningKey};

/// A skill whose signature holds.
pub(crate) struct Pulled {
    pub(crate) tree: Tree,
    /// Its manifest's.
    pub(crate) digest: String,
    pub(crate) signer: Publisher,
}

/// Signs a packed skill and pushes it to a tag. Returns its manifest's digest.
pub fn publish(packed: &Packed, to: &Reference, key: &SigningKey) -> Result<String, Error> {
    if to.is_digest() {
        return Err(Error::Publish(format!("{to} names a digest; publish to a tag, such as :1.0")));
    }
    let archive_digest = packed.digest();
    let signature = key.sign(&Statement { name: &packed.name, archive_digest: &archive_digest })?;
    let size = packed.archive.len() as u64;
    let manifest = Artifact { name: packed.name.clone(), archive_digest, size, signature }.manifest();
    let digest = digest_of(manifest.as_bytes());
    child::run(to, Job::Push { manifest }, &packed.archive)
        .map_err(|cause| Error::Publish(format!("cannot publish to {to}: {cause}")))?;
    Ok(digest)
}

/// Fetches a skill. Its archive is downloaded only once the signature holds, and is `pinned`'s if there is one.
pub(crate) fn pull(from: &Reference, pinned: Option<&Publisher>) -> Result<Pulled, Error> {
    let fetch =
        |job| child::run(from, job, &[]).map_err(|cause| Error::Source(format!("cannot fetch {from}: {cause}")));
    let refused = |cause: String| Error::Source(format!("{from} is refused: {cause}"));

    let manifest = fetch(Job::Manifest)?;
    let digest = digest_of(&manifest);
    if from.is_digest() && digest != from.version() {
        return Err(refused(format!("the registry sent a manifest with the digest {digest}")));
    }
    let Artifact { name, archive_digest, size, signature } = Artifact::read(&manifest).map_err(refused)?;
    let signer = Statement { name: &name, archive_digest: &archive_digest }
        .signer(&signature)
        .map_err(|cause| refused(format!("its signature does not hold: {cause}")))?;
    pinned.map_or(Ok(()), |pinned| pinned.require(&signer, from))?;

    let archive = fetch(Job::Archive { digest: archive_digest.clone(), size })?;
    if digest_of(&archive) != archive_digest {
        return Err(refused("its archive is not the one that was signed".to_owned()));
    }
    let tree = Tree::unpack(name.as_str(), &archive, Tree::most_unpacked(archive.len() as u64))?;
    if tree.skill_folders("") != [name.as_str()] || Skill::read(&tree.package(name.as_str())?)?.name != name {
        return Err(refused(format!("it was signed as {name}, but holds some other skill")));
    }
    Ok(Pulled { tree, digest, signer })
}

fn digest_of(bytes: &[u8]) -> String {
    format!("sha256:{}", sha256(bytes))
}

fn is_digest(text: &str) -> bool {
    let is_hex = |hex: &str| hex.len() == 64 && hex.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'));
    text.strip_prefix("sha256:").is_some_and(is_hex)
}
