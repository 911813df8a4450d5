//! The OCI manifest of a skill: an empty config, the archive as its one layer, and the signature as an annotation.

use std::collections::HashMap;

use serde::Deserialize;
use serde_json::json;
use skillcell_format::SkillName;

use super::{digest_of, is_digest};
use crate::packed::MAX_ARCHIVE;

pub(super) const MANIFEST_TYPE: &str = "application/vnd.oci.image.manifest.v1+json";
pub(super) const EMPTY_CONFIG: &[u8] = b"{}";

const ARTIFACT_TYPE: &str = "application/vnd.skillcell.skill.v1";
const ARCHIVE_TYPE: &str = "application/vnd.skillcell.skill.v1.tar+gzip";
const NAME: &str = "dev.skillcell.name";
const SIGNATURE: &str = "dev.skillcell.signature";

pub(super) struct Artifact {
    pub(super) name: SkillName,
    pub(super) archive_digest: String,
    pub(super) size: u64,
    pub(super) signature: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Manifest {
    artifact_type: Option<String>,
    #[serde(default)]
    layers: Vec<Layer>,
    #[serde(default)]
    annotations: HashMap<String, String>,
}

#[derive(Deserialize)]
struct Layer {
    digest: String,
    size: u64,
}

impl Artifact {
    /// It holds no time, so publishing the same files with the same key gives the same digest.
    pub(super) fn manifest(&self) -> String {
        json!({
            "schemaVersion": 2,
            "mediaType": MANIFEST_TYPE,
            "artifactType": ARTIFACT_TYPE,
            "config": {
                "mediaType": "application/vnd.oci.empty.v1+json",
                "digest": digest_of(EMPTY_CONFIG),
                "size": EMPTY_CONFIG.len(),
            },
            "layers": [{
                "mediaType": ARCHIVE_TYPE,
                "digest": self.archive_digest,
                "size": self.size,
                "annotations": { "org.opencontainers.image.title": format!("{}.tar.gz", self.name) },
            }],
            "annotations": { NAME: self.name, SIGNATURE: self.signature },
        })
        .to_string()
    }

    pub(super) fn read(manifest: &[u8]) -> Result<Self, String> {
        // The parser's message would quote the registry, which may be quoting a password.
        let Manifest { artifact_type, layers, mut annotations } =
            serde_json::from_slice(manifest).map_err(|error| {
                format!("its manifest is malformed at line {}, column {}", error.line(), error.column())
            })?;
        if artifact_type.as_deref() != Some(ARTIFACT_TYPE) {
            return Err(format!("it is not a skill: its artifact type is not {ARTIFACT_TYPE}"));
        }
        let [Layer { digest, size }] = &layers[..] else {
            return Err(format!("it has {} layers, and a skill has one", layers.len()));
        };
        if !is_digest(digest) {
            return Err("its layer has no SHA-256 digest".to_owned());
        }
        if *size > MAX_ARCHIVE.0 {
            return Err(format!("its archive is over {MAX_ARCHIVE}"));
        }
        let signature = annotations.remove(SIGNATURE).ok_or("it is not signed, and a skill in a registry must be")?;
        let name = annotations.get(NAME).and_then(|name| name.parse().ok()).ok_or("its manifest names no skill")?;
        Ok(Self { name, archive_digest: digest.clone(), size: *size, signature })
    }
}
