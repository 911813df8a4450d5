//! Puts permissions, findings and failures into plain words.

use skillcell_broker::Broker;
use skillcell_format::{HostPattern, Language, Manifest, NetRule, PathRule, Permissions};
use skillcell_installer::Changes;
use skillcell_library::{Record, ScriptStatus};
use skillcell_policy::{is_localhost, is_public};
use skillcell_scanner::{Finding, Tag, Verdict};

use crate::terminal::one_line;

/// Each line indented under a heading, or `empty` beside it.
pub fn section(heading: &str, lines: &[String], empty: &str) -> String {
    if lines.is_empty() { format!("{heading} {empty}") } else { format!("{heading}\n  {}", lines.join("\n  ")) }
}

pub fn permissions(permissions: &Permissions) -> Vec<String> {
    let read = permissions.read.iter().map(|rule| format!("read {}", path(rule)));
    let write = permissions.write.iter().map(|rule| format!("read, change and delete {}", path(rule)));
    read.chain(write).chain(permissions.net.iter().map(requests)).collect()
}

/// All that a manifest asks for.
pub fn manifest(manifest: &Manifest) -> Vec<String> {
    let mut lines = permissions(&manifest.permissions);
    for (name, request) in &manifest.secrets {
        let hosts: Vec<_> = request.hosts.iter().map(ToString::to_string).collect();
        let parts: String = request.url_parts.iter().map(|part| format!(", also in the URL's {part}")).collect();
        let hosts = if hosts.is_empty() { "a host that you name".to_owned() } else { hosts.join(", ") };
        lines.push(format!("use the secret {name} with {hosts}{parts}, once you set it"));
    }
    lines.extend(manifest.limits.memory.map(|memory| format!("use {memory} of memory in a call")));
    lines.extend(manifest.limits.timeout.map(|timeout| format!("run for {timeout} in a call")));
    lines
}

fn path(rule: &PathRule) -> String {
    match rule {
        _ if *rule == PathRule::workspace() => "files in the workspace".to_owned(),
        _ if rule.is_in_workspace() => format!("`{rule}` in the workspace"),
        _ => format!("`{rule}`, OUTSIDE the workspace"),
    }
}

fn requests(rule: &NetRule) -> String {
    let host = rule.host();
    let is_local = host.address().map_or_else(|| is_localhost(&host.to_string()), |address| !is_public(address));
    let place = match host {
        HostPattern::Any => "ANY public host".to_owned(),
        HostPattern::Below(domain) => format!("ANY host under {domain}"),
        _ if is_local => format!("{host}, on THIS machine or its private network"),
        _ => host.to_string(),
    };
    format!("{} {place} ({rule})", if rule.is_read_only() { "fetch from" } else { "send data to" })
}

/// For each script, whether it will run or what it lacks; then the Python packages.
pub fn scripts(broker: &Broker, skill: &Record) -> Vec<String> {
    let has_python = broker.engine.has(Language::Python);
    let line = |script: &ScriptStatus| {
        let status = match (&script.lacks[..], &script.parts_lack[..]) {
            _ if script.language == Language::Python && !has_python => {
                "lacks Python: skillcell doctor --fix".to_owned()
            }
            ([], []) => "runs".to_owned(),
            ([], parts) => format!("runs, but parts of it need {}", parts.join(", ")),
            (lacks, _) => format!("lacks {}", lacks.join(", ")),
        };
        one_line(&format!("{}: {status}", script.path), 300)
    };
    let python = &skill.python;
    let wheels = python
        .wheels
        .iter()
        .map(|wheel| one_line(&format!("{} {} (sha256 {:.12})", wheel.name, wheel.version, wheel.sha256), 200));
    let retry = python.is_incomplete.then(|| format!("to try again: skillcell update {}", skill.name));
    let left_out = python.left_out.iter().map(|why| one_line(why, 400)).chain(retry).collect();
    let sections: [(_, Vec<_>); 3] = [
        ("Scripts:", skill.scripts.iter().map(line).collect()),
        ("Python packages:", wheels.collect()),
        ("Python packages left out:", left_out),
    ];
    sections.iter().filter(|(_, lines)| !lines.is_empty()).map(|(heading, lines)| section(heading, lines, "")).collect()
}

/// A finding, then each behaviour behind it with its place and its text.
pub fn finding(finding: &Finding) -> String {
    let standing = match finding.verdict {
        _ if finding.accepted => "accepted".to_owned(),
        Verdict::Ok => "note".to_owned(),
        verdict => verdict.to_string(),
    };
    let mut text = format!("{standing} {} ({:.12}): {}", finding.rule, finding.id, finding.reason);
    for behaviour in &finding.behaviours {
        let line = behaviour.line.map(|line| format!(":{line}")).unwrap_or_default();
        let tags: Vec<_> = behaviour.tags.iter().filter(|&&tag| tag != Tag::Document).map(Tag::to_string).collect();
        let tags = if tags.is_empty() { String::new() } else { format!("({})", tags.join(", ")) };
        let deed = format!("{}{line} {} {} {tags}", behaviour.file, behaviour.kind, behaviour.subject);
        text += &format!("\n    {}\n      | {}", one_line(&deed, 400), one_line(&behaviour.excerpt, 160));
    }
    text
}

/// Each change on a line, marked `+`, `-` or `~`.
pub fn changes(Changes { added, removed, changed }: &Changes) -> Vec<String> {
    [('+', added), ('~', changed), ('-', removed)]
        .iter()
        .flat_map(|(sign, names)| names.iter().map(move |name| format!("{sign} {}", one_line(name, 200))))
        .collect()
}
