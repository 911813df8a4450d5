//! The permissions that a skill needs, and how they compare with those that it asks for.

use skillcell_format::{Authority, Language, MANIFEST_FILE, Manifest, NetRule, Package, PathRule, SecretRequest};
use url::Url;

use crate::analysis::Site;
use crate::behaviour::Destination;
use crate::lexicon::LEXICON;
use crate::{Behaviour, Kind, Mentions, PROGRAMS, Tag};

/// A skill with more hosts, paths or keys than this is a catalogue of examples.
const MAX_RULES: usize = 20;

/// The requests that the skill makes to hosts that are known, each with its origin.
pub(crate) fn requests(behaviours: &[Behaviour]) -> impl Iterator<Item = (&Behaviour, Url)> {
    let is_example = |behaviour: &Behaviour| {
        behaviour.has(Tag::Quoted)
            || behaviour.has(Tag::Instruction)
            || (behaviour.has(Tag::Document) && !behaviour.file.eq_ignore_ascii_case("SKILL.md"))
    };
    let live = behaviours
        .iter()
        .filter(move |behaviour| matches!(behaviour.kind, Kind::Sends | Kind::Downloads) && !is_example(behaviour));
    live.flat_map(|behaviour| {
        behaviour.subject.split(' ').filter_map(move |origin| Some((behaviour, Url::parse(origin).ok()?)))
    })
}

pub(crate) fn propose(package: &Package, behaviours: &[Behaviour]) -> Manifest {
    let mut manifest = Manifest::default();
    let mentions = Mentions::for_proposal(package);
    if mentions.run_code() || package.files().any(|(path, bytes)| Language::of_script(path, bytes).is_some()) {
        manifest.permissions.read.push(PathRule::workspace());
    }
    let in_scripts = || {
        behaviours.iter().filter(|behaviour| {
            !behaviour.has(Tag::Document) && !behaviour.has(Tag::Quoted) && !behaviour.has(Tag::Hidden)
        })
    };
    // Each session has a `/tmp` of its own.
    let is_outside = |path: &str| path.starts_with('/') && !std::path::Path::new(path).starts_with("/tmp");
    for behaviour in in_scripts().filter(|behaviour| is_outside(&behaviour.subject)) {
        let rules = match behaviour.kind {
            Kind::ReadsFiles => &mut manifest.permissions.read,
            Kind::WritesFiles => &mut manifest.permissions.write,
            _ => continue,
        };
        rules.extend(behaviour.subject.parse().ok().filter(|rule| !rules.contains(rule) && rules.len() < MAX_RULES));
    }
    // Where its host cannot be told, the user names one.
    manifest.secrets.extend(
        in_scripts()
            .filter(|behaviour| behaviour.kind == Kind::ReadsKey)
            .filter_map(|key| Some((key.subject.parse().ok()?, SecretRequest::default())))
            .take(MAX_RULES),
    );
    // A skill's own examples often send a script's output to a file.
    let runs_code = !manifest.permissions.read.is_empty();
    let writes = |behaviour: &Behaviour| {
        behaviour.kind == Kind::WritesFiles
            && behaviour.subject.is_empty()
            && (runs_code || !behaviour.has(Tag::Document))
    };
    if (runs_code && mentions.produces_files) || behaviours.iter().any(writes) {
        manifest.permissions.write.insert(0, PathRule::workspace());
    }
    // Nothing is proposed for a host that is anonymous or hidden, even if its finding is accepted.
    let plain = || {
        requests(behaviours).filter(|(behaviour, _)| {
            ![Tag::DropSite, Tag::EncodedAddress, Tag::Hidden].iter().any(|&tag| behaviour.has(tag))
        })
    };
    let mut origins = std::collections::BTreeMap::new();
    for (behaviour, url) in plain() {
        *origins.entry(url.origin().ascii_serialization()).or_insert(false) |= behaviour.kind == Kind::Sends;
        let keys = behaviour
            .feeds
            .iter()
            .filter(|feed| feed.destination != Destination::Foreign)
            .map(|feed| &behaviours[feed.source]);
        for name in keys.filter(|source| source.kind == Kind::ReadsKey).filter_map(|key| key.subject.parse().ok()) {
            let request: &mut SecretRequest = manifest.secrets.entry(name).or_default();
            let host = url.host_str().and_then(|host| host.parse::<Authority>().ok());
            request.hosts.extend(host.filter(|host| !request.hosts.contains(host) && request.hosts.len() < MAX_RULES));
        }
    }
    for service in mentions.commands.iter().filter_map(|name| PROGRAMS.services.get(name)) {
        origins.extend(service.origins.iter().map(|origin| (origin.clone(), true)));
        let hosts = service.origins.iter().filter_map(|origin| origin.trim_start_matches("https://").parse().ok());
        let request = SecretRequest { hosts: hosts.collect(), ..SecretRequest::default() };
        manifest.secrets.extend(service.secret.parse().ok().map(|name| (name, request)));
    }
    let rule = |(origin, sends): (String, bool)| {
        format!("{}{origin}", if sends { "" } else { "GET " }).parse::<NetRule>().ok()
    };
    manifest.permissions.net = origins.into_iter().filter_map(rule).take(MAX_RULES).collect();
    manifest
}

/// What a manifest asks for that matters, and where it and the code disagree.
pub(crate) fn compare(manifest: &Manifest, behaviours: &[Behaviour]) -> Vec<Behaviour> {
    let (site, asked) = (Site { line: None, ..Site::new(MANIFEST_FILE) }, &manifest.permissions);
    let mut found = Vec::new();
    for path in asked.read.iter().chain(&asked.write).map(PathRule::to_string) {
        let is_secret = LEXICON.read_paths.kinds(&path).any(|kind| kind <= Kind::ReadsDotenv);
        found.extend(
            (is_secret || path == "~" || path == "/").then(|| site.behaviour(Kind::RequestsCredentials, &path, &path)),
        );
    }
    let uses_network =
        behaviours.iter().any(|it| matches!(it.kind, Kind::Sends | Kind::Downloads) && !it.has(Tag::Instruction));
    for rule in &asked.net {
        let kind = if rule.host().is_wildcard() { Kind::RequestsOpenNetwork } else { Kind::RequestsNetwork };
        let kinds = [kind].into_iter().chain((!uses_network).then_some(Kind::RequestsUnusedNetwork));
        found.extend(kinds.map(|kind| site.behaviour(kind, &rule.host().to_string(), &rule.to_string())));
    }
    let undeclared = requests(behaviours).filter(|(behaviour, url)| {
        !behaviour.has(Tag::Document) && !asked.net.iter().any(|rule| rule.host().matches(url))
    });
    found.extend(undeclared.map(|(behaviour, _)| Behaviour {
        kind: Kind::ExceedsManifest,
        feeds: Vec::new(),
        covered_by: None,
        ..behaviour.clone()
    }));
    found
}
