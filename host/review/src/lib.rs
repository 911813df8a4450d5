//! Has a model read a skill, for a second opinion beside the scanner's.
//!
//! The model gets no tools, and the skill's text only as data. What it answers is a list of [`Objection`]s, which the
//! scanner checks against the package. Nothing that it says can take a finding away.

mod answer;
mod parts;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use skillcell_agent::{Consultation, Model, Usage, estimate};
use skillcell_format::{Package, Size, sha256};
use skillcell_library::{Home, StoredFormat, Versioned, durable};
use skillcell_policy::{Gates, Redactor};
use skillcell_scanner::Objection;

const INSTRUCTIONS: &str = include_str!("instructions.md");
const CACHE: &str = "reviews";
/// A skill with more text than this is refused.
const MAX_TEXT: Size = Size::mib(4);
/// A model overlooks more in a long text, so a part is no longer than this however much would fit.
const MAX_PART_BYTES: u64 = 48 << 10;

/// A model that reviews skills.
pub struct Critic {
    model: Model,
    redactor: Arc<Redactor>,
    gates: [Arc<Gates>; 2],
    cache: PathBuf,
}

/// What a review found, and what it cost.
#[derive(Debug, Default)]
pub struct Opinion {
    /// What the model holds against the skill. If the review failed, these are from the parts that were read.
    pub objections: Vec<Objection>,
    /// How many parts the skill was read in.
    pub parts: usize,
    /// How many of those had been read before, and cost nothing now.
    pub cached_parts: usize,
    /// How many files the model was told only the names of.
    pub gated_files: usize,
    /// The tokens that were spent now.
    pub usage: Usage,
    /// Why the skill was not read to its end.
    pub failure: Option<Error>,
}

/// Why a review failed.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The skill is past the limit.
    #[error("it has over {MAX_TEXT} of text")]
    TooLarge,
    /// The model could not be asked.
    #[error(transparent)]
    Model(#[from] skillcell_agent::ModelError),
    /// The model's answer, and its second try, were no list of findings.
    #[error("the model's answer could not be read: {0}")]
    Unreadable(String),
}

/// The answer for one part, in the cache.
#[derive(Serialize, Deserialize)]
struct Stored {
    objections: Vec<Objection>,
}

impl Versioned for Stored {
    const FORMAT: StoredFormat = StoredFormat { migrations: &[] };
}

/// What any model has held against these very files, as far as the cache still has it.
pub fn known_objections(home: &Home, package: &Package) -> Vec<Objection> {
    let folder = home.cache.join(CACHE).join(package.digest());
    let names = durable::names(&folder).unwrap_or_default();
    let answers = names.iter().filter_map(|name| durable::read_json::<Stored>(&folder.join(name)).ok()?);
    answers.flat_map(|stored| stored.objections).collect()
}

impl Critic {
    /// `redactor` takes the user's own secrets out of what the model is sent, and no file that `gates` hide is sent.
    pub fn new(model: Model, redactor: Arc<Redactor>, gates: Arc<Gates>, home: &Home) -> Self {
        // Lifting a gate lets the user's own skills read a file. It is no consent to send it away.
        let gates = [gates, Arc::new(Gates::new(&[], &home.config))];
        Self { model, redactor, gates, cache: home.cache.join(CACHE) }
    }

    /// The model, as `provider/name`.
    pub fn name(&self) -> &str {
        self.model.name()
    }

    /// About how many tokens a review would send now. It is 0 if all of the answers are in the cache.
    pub fn price(&self, package: &Package) -> Result<u64, Error> {
        let (parts, digest) = (self.parts(package)?, package.digest());
        let unread = parts.iter().filter(|part| self.cached(&digest, part).is_none());
        Ok(unread.map(|part| estimate(INSTRUCTIONS.len() + part.len())).sum())
    }

    /// Has the model read each part of a package that it has not read before.
    pub async fn review(&self, package: &Package) -> Opinion {
        let mut opinion = Opinion::default();
        opinion.failure = self.read(package, &mut opinion).await.err();
        opinion
    }

    async fn read(&self, package: &Package, opinion: &mut Opinion) -> Result<(), Error> {
        let (parts, digest) = (self.parts(package)?, package.digest());
        opinion.parts = parts.len();
        opinion.gated_files = package.files().filter(|(path, _)| self.is_gated(path)).count();
        for part in parts {
            if let Some(Stored { objections }) = self.cached(&digest, &part) {
                opinion.cached_parts += 1;
                opinion.objections.extend(objections);
                continue;
            }
            let mut stored = Stored { objections: Vec::new() };
            let answered = self.ask(&part, &mut stored.objections, &mut opinion.usage).await;
            opinion.objections.extend_from_slice(&stored.objections);
            answered?;
            if let Err(error) = durable::write_json(&self.place(&digest, &part), &stored) {
                tracing::warn!("the review was not cached: {error}");
            }
        }
        Ok(())
    }

    /// An answer that cannot be read is asked for once more. What could be read of the first still counts.
    async fn ask(&self, part: &str, objections: &mut Vec<Objection>, usage: &mut Usage) -> Result<(), Error> {
        let (mut consultation, mut may_retry) = (Consultation::new(INSTRUCTIONS, Vec::new(), part.to_owned()), true);
        loop {
            let reply = consultation.ask(&self.model, &self.redactor).await?;
            *usage += reply.usage;
            match answer::read(&reply, objections) {
                Ok(()) => return Ok(()),
                Err(mistake) if std::mem::take(&mut may_retry) => {
                    consultation.answer(reply, format!("error: {mistake}. Answer with the JSON object alone."));
                }
                Err(mistake) => return Err(Error::Unreadable(mistake)),
            }
        }
    }

    /// A part takes about half of the model's context, which leaves room for the instructions and the answer.
    fn parts(&self, package: &Package) -> Result<Vec<String>, Error> {
        let most = self.model.assumed_context().saturating_mul(3).div_ceil(2).min(MAX_PART_BYTES);
        parts::of(package, most as usize, |path| self.is_gated(path))
    }

    fn is_gated(&self, path: &str) -> bool {
        self.gates.iter().any(|gates| gates.hides(&Path::new("/skill").join(path)))
    }

    /// A damaged entry is as good as none, since the cache may be changed or deleted at any time.
    fn cached(&self, digest: &str, part: &str) -> Option<Stored> {
        durable::read_json(&self.place(digest, part)).ok()?
    }

    fn place(&self, digest: &str, part: &str) -> PathBuf {
        let question = [self.model.name(), self.model.base_url(), INSTRUCTIONS, part].join("\0");
        self.cache.join(digest).join(format!("{}.json", sha256(question.as_bytes())))
    }
}
