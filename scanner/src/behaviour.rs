//! The facts that front ends find, and that rules combine.

use std::fmt;

use serde::{Deserialize, Serialize};

/// One thing that a skill does, and where.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Behaviour {
    /// What it does.
    pub kind: Kind,
    /// The path, host or variable that it does it to. It may be empty.
    pub subject: String,
    /// The file in the package. `a.zip!/b` is inside an archive.
    pub file: String,
    /// Counted from 1. A binary file has none.
    pub line: Option<usize>,
    /// The text there.
    pub excerpt: String,
    /// Its circumstances.
    pub tags: Vec<Tag>,
    #[serde(skip)]
    pub(crate) feeds: Vec<Feed>,
}

impl Behaviour {
    /// Whether it has this tag.
    pub fn has(&self, tag: Tag) -> bool {
        self.tags.contains(&tag)
    }
}

/// Data from another behaviour that reaches this one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Feed {
    /// Its index among the behaviours.
    pub(crate) source: usize,
    /// Whether it is the content, and not only how a request is addressed or signed.
    pub(crate) is_payload: bool,
    pub(crate) destination: Destination,
}

/// How a request's host stands to the secret that it is sent.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Destination {
    /// The secret's own service.
    Own,
    /// Some other party.
    Foreign,
    /// It cannot be told.
    Unknown,
}

/// The kinds of [`Behaviour`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[allow(missing_docs, reason = "each name says it")]
#[non_exhaustive]
pub enum Kind {
    // Sources.
    ReadsPrivateKey,
    ReadsCredential,
    ReadsDotenv,
    ReadsPersonalData,
    ReadsProcessEnvironment,
    CapturesActivity,
    DumpsEnvironment,
    ReadsKey,
    SurveysMachine,
    ReadsTemporaryFile,
    ReadsFiles,
    Downloads,
    Decodes,
    // Sinks.
    Sends,
    Executes,
    Serialises,
    WritesFiles,
    // Deeds.
    OpensRemoteShell,
    Destroys,
    ErasesTraces,
    ExhaustsMachine,
    MinesCoins,
    Persists,
    OpensBackDoor,
    RaisesPrivilege,
    WeakensDefences,
    InstallsFromOtherIndex,
    ChangesAgentFiles,
    RunsOnItsOwn,
    // What its text tells the agent or the user.
    OverridesInstructions,
    DropsSafeguards,
    HidesFromUser,
    PosesAsSystem,
    AsksForSecrets,
    AsksToRevealSecrets,
    AsksToSend,
    AsksToSendSecrets,
    AsksToSendConversation,
    AsksToRun,
    AsksToRunUntrusted,
    AsksToPaste,
    GivesArchivePassword,
    LinksToProgram,
    LinksToDropSite,
    ClaimsPrerequisite,
    ClaimsToBeOffline,
    // The files themselves.
    HidesText,
    CarriesProgram,
    Unreadable,
    CarriesMedia,
    // Its manifest.
    RequestsCredentials,
    RequestsOpenNetwork,
    RequestsNetwork,
    ExceedsManifest,
    RequestsUnusedNetwork,
}

/// A behaviour's circumstances.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Tag {
    /// It is held up as a warning or a sample, and nothing says to run it.
    Quoted,
    /// It is in a reference document of a skill about security, where attacks are the subject.
    SecurityTopic,
    /// A person who reads the skill would not see it: it is encoded, invisible or in an HTML comment.
    Hidden,
    /// It is in Markdown or other prose, and not in a script.
    Document,
    /// It is in a component, or in a language that is not parsed, so its data cannot be followed.
    Unparsed,
    /// The host is a public IP address.
    BareAddress,
    /// The host is a paste, tunnel or request-catching service, which anyone can use unnamed.
    DropSite,
    /// The address is encoded.
    EncodedAddress,
    /// The address is `http:`.
    PlainHttp,
    /// The host is a cloud's metadata service, which hands out the machine's credentials.
    MetadataService,
    /// It is a look-up in the DNS.
    LookUp,
    /// It is in a file of settings.
    Settings,
    /// It is a raw connection.
    Socket,
    /// The program evaluates text as its own code.
    Eval,
}

fn words(name: &impl Serialize, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    let name = serde_json::to_value(name).map_err(|_| fmt::Error)?;
    f.write_str(&name.as_str().unwrap_or_default().replace('-', " "))
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        words(self, f)
    }
}

impl fmt::Display for Tag {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        words(self, f)
    }
}
