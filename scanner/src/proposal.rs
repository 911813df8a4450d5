//! Proposes permissions for a skill that declares none.

use skillcell_format::{Manifest, NetRule, Package, PathRule, SecretRequest};

use crate::{Behaviour, Kind};

fn is_script(path: &str) -> bool {
    path.rsplit_once('.')
        .is_some_and(|(_, extension)| matches!(extension, "py" | "sh" | "bash" | "js" | "mjs" | "cjs" | "ts"))
}

pub(crate) fn propose(package: &Package, behaviours: &[Behaviour]) -> Manifest {
    let of = |kind: Kind| behaviours.iter().filter(move |behaviour| behaviour.kind == kind);
    let mut manifest = Manifest::default();
    if package.files().any(|(path, _)| is_script(path)) {
        manifest.permissions.read.push(PathRule::workspace());
    }
    if of(Kind::WritesFiles).any(|behaviour| is_script(&behaviour.file)) {
        manifest.permissions.write.push(PathRule::workspace());
    }
    for key in of(Kind::ReadsKey) {
        let service = key.subject.split('_').next().unwrap_or_default().to_ascii_lowercase();
        let own = of(Kind::Contacts).filter(|contact| contact.subject.contains(&service));
        for (name, rule) in
            own.filter_map(|contact| Some((key.subject.parse().ok()?, contact.subject.parse::<NetRule>().ok()?)))
        {
            let request: &mut SecretRequest = manifest.secrets.entry(name).or_default();
            let host = skillcell_format::Authority { host: rule.host().clone(), port: None };
            if !request.hosts.contains(&host) {
                request.hosts.push(host);
            }
            if !manifest.permissions.net.contains(&rule) {
                manifest.permissions.net.push(rule);
            }
        }
    }
    manifest
}
