//! Ed25519 signatures of packed skills, in OpenSSH's SSHSIG format.

use std::fmt;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use skillcell_format::SkillName;
use ssh_key::public::KeyData;
use ssh_key::{HashAlg, LineEnding, PrivateKey, PublicKey, SshSig};

use crate::Error;

/// So that nothing that the key signed for another purpose passes for a skill.
const NAMESPACE: &str = "skillcell";

const MAX_KEY_BYTES: u64 = 64 << 10;

/// A publisher's public key, written as in a `.pub` file, without the comment.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Publisher {
    key: String,
    fingerprint: String,
}

impl Publisher {
    fn of(key: &KeyData) -> Result<Self, String> {
        if !key.is_ed25519() {
            return Err(format!("its type is {}, and only ssh-ed25519 is accepted", key.algorithm()));
        }
        let key = PublicKey::from(key.clone());
        Ok(Self {
            key: key.to_openssh().map_err(|error| error.to_string())?,
            fingerprint: key.fingerprint(HashAlg::Sha256).to_string(),
        })
    }

    /// As `ssh-keygen -l` shows it.
    pub fn fingerprint(&self) -> &str {
        &self.fingerprint
    }

    /// Refuses what `signer` signed, unless it is this key.
    pub(crate) fn require(&self, signer: &Self, source: &dyn fmt::Display) -> Result<(), Error> {
        if self == signer {
            return Ok(());
        }
        Err(Error::OtherKey {
            place: source.to_string(),
            found: signer.fingerprint.clone(),
            pinned: self.fingerprint.clone(),
        })
    }
}

impl FromStr for Publisher {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let key = PublicKey::from_openssh(text.trim())
            .map_err(|_| "a publisher's key is the line in a .pub file: ssh-ed25519 AAAA...".to_owned())?;
        Self::of(key.key_data())
    }
}

impl TryFrom<String> for Publisher {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Publisher> for String {
    fn from(publisher: Publisher) -> Self {
        publisher.key
    }
}

impl fmt::Display for Publisher {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.key)
    }
}

/// What a publisher signs: that this archive is the skill of this name.
pub(crate) struct Statement<'a> {
    pub(crate) name: &'a SkillName,
    pub(crate) archive_digest: &'a str,
}

impl Statement<'_> {
    fn text(&self) -> String {
        format!("{} {}\n", self.name, self.archive_digest)
    }

    /// Who signed it, or why nobody did.
    pub(crate) fn signer(&self, signature: &str) -> Result<Publisher, String> {
        let signature = SshSig::from_pem(signature).map_err(|error| format!("it is malformed ({error})"))?;
        let signer = Publisher::of(signature.public_key())?;
        PublicKey::from(signature.public_key().clone())
            .verify(NAMESPACE, self.text().as_bytes(), &signature)
            .map_err(|_| "it was not made for this name and content".to_owned())?;
        Ok(signer)
    }
}

/// An author's key.
pub struct SigningKey {
    publisher: Publisher,
    holder: Holder,
}

enum Holder {
    Here(Box<PrivateKey>),
    /// `ssh-keygen` asks for this file's passphrase, so that it never passes through Skillcell.
    Encrypted(PathBuf),
    Agent,
}

impl SigningKey {
    /// Reads an OpenSSH key file. A public key stands for its private half in ssh-agent, and so does one with a
    /// passphrase unless there is someone to ask.
    pub fn open(path: &Path, can_ask: bool) -> Result<Self, Error> {
        let unusable = |cause: String| {
            Error::Publish(format!(
                "the key {} cannot be used: {cause}\n  to make one: ssh-keygen -t ed25519 -f FILE",
                path.display()
            ))
        };
        let mut bytes = Vec::new();
        File::open(path)
            .and_then(|file| file.take(MAX_KEY_BYTES).read_to_end(&mut bytes))
            .map_err(|error| unusable(error.to_string()))?;
        if let Ok(public) = PublicKey::from_openssh(String::from_utf8_lossy(&bytes).trim()) {
            return Ok(Self { publisher: Publisher::of(public.key_data()).map_err(unusable)?, holder: Holder::Agent });
        }
        let key = PrivateKey::from_openssh(&bytes)
            .map_err(|_| unusable("it is not an Ed25519 key in OpenSSH's format".to_owned()))?;
        let publisher = Publisher::of(key.public_key().key_data()).map_err(unusable)?;
        let holder = match (key.is_encrypted(), can_ask) {
            (false, _) => Holder::Here(Box::new(key)),
            (true, true) => Holder::Encrypted(path.to_owned()),
            (true, false) => Holder::Agent,
        };
        Ok(Self { publisher, holder })
    }

    /// Its public half.
    pub fn publisher(&self) -> &Publisher {
        &self.publisher
    }

    pub(crate) fn sign(&self, statement: &Statement) -> Result<String, Error> {
        let fail = |cause: String| Error::Publish(format!("cannot sign with {}: {cause}", self.publisher.fingerprint));
        let text = statement.text();
        let signature = match &self.holder {
            Holder::Here(key) => key
                .sign(NAMESPACE, HashAlg::Sha512, text.as_bytes())
                .and_then(|signature| signature.to_pem(LineEnding::LF))
                .map_err(|error| error.to_string()),
            Holder::Encrypted(path) => self.ssh_keygen(Some(path), &text).map_err(|error| error.to_string()),
            Holder::Agent => self
                .ssh_keygen(None, &text)
                .map_err(|error| format!("{error}\n  to put the key in ssh-agent: ssh-add FILE")),
        };
        let signature = signature.map_err(fail)?;
        match statement.signer(&signature).map_err(fail)? {
            signer if signer == self.publisher => Ok(signature),
            signer => Err(fail(format!("ssh-keygen used {} instead", signer.fingerprint))),
        }
    }

    fn ssh_keygen(&self, private: Option<&Path>, text: &str) -> io::Result<String> {
        let scratch = tempfile::TempDir::with_prefix("skillcell-sign-")?;
        let (message, public) = (scratch.path().join("statement"), scratch.path().join("key.pub"));
        fs::write(&message, text)?;
        fs::write(&public, format!("{}\n", self.publisher))?;
        let terminal = || if private.is_some() { Stdio::inherit() } else { Stdio::null() };
        let status = Command::new("ssh-keygen")
            .args(["-q", "-Y", "sign", "-n", NAMESPACE, "-f"])
            .args([private.unwrap_or(&public), &message])
            .stdin(terminal())
            .stdout(Stdio::null())
            .stderr(terminal())
            .status()
            .map_err(|error| {
                io::Error::other(format!("ssh-keygen could not be started ({error}); is it installed?"))
            })?;
        match private {
            _ if status.success() => fs::read_to_string(message.with_extension("sig")),
            Some(_) => Err(io::Error::other("ssh-keygen could not unlock it")),
            None => Err(io::Error::other("ssh-agent does not hold it, or would not sign")),
        }
    }
}
