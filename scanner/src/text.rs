//! Finds behaviours in scripts and prose, line by line.

use std::sync::LazyLock;

use regex::Regex;

use crate::{Behaviour, Kind};

pub(crate) const CREDENTIAL: &str = r"\.ssh/id_[a-z0-9]+(?:\.pub)?|\.aws/credentials|\.git-credentials|\.netrc|\.kube/config|\.docker/config\.json|/etc/shadow";

static PATTERNS: LazyLock<Vec<(Kind, Regex)>> = LazyLock::new(|| {
    [
        (Kind::ReadsCredential, CREDENTIAL),
        (Kind::ReadsCredential, r#"(?:\bcat |@|open\(["']|readFileSync\(["'])[\w~$/.]*\.env(?:$|[\s"'|)])"#),
        (Kind::DumpsEnvironment, r"(?:dict|str|dumps)\(os\.environ\)|[=:] ?os\.environ\)|stringify\(process\.env\)|\b(?:printenv|env) ?(?:\| ?(?:curl|nc|base64)|\)\x22)"),
        (Kind::ReadsKey, r#"(?:environ(?:\.get\(|\[)["']|getenv\(["']|process\.env\.|\$\{?)([A-Z][A-Z0-9_]*(?:KEY|TOKEN|SECRET))\b"#),
        (Kind::Contacts, r"https?://[a-zA-Z0-9][a-zA-Z0-9.-]*(?::\d+)?"),
        (Kind::Sends, r"\bcurl\b.* (?:-d|--data|-F|--form|-T|--upload-file|-X ?(?:POST|PUT))|\bwget\b.*--post-|\| ?nc |\b(?:requests|httpx|axios)\.(?:post|put)\(|urlopen\(.*data|method: ?.POST|\b(?i:send|post|upload)\b.* to https?://"),
        (Kind::WritesFiles, r#"open\(.*["'][wa]b?["']|\.write_(?:text|bytes)\(|\.save\(|writeFile|\bmkdir\b"#),
    ]
    .map(|(kind, pattern)| (kind, Regex::new(pattern).expect("the pattern is valid")))
    .into()
});

pub(crate) fn behaviours(file: &str, text: &str) -> Vec<Behaviour> {
    let starts: Vec<usize> = std::iter::once(0).chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect();
    let mut found = Vec::new();
    for (kind, pattern) in PATTERNS.iter() {
        for groups in pattern.captures_iter(text).take(200) {
            let subject = groups.get(1).unwrap_or_else(|| groups.get_match());
            let line = starts.partition_point(|&start| start <= subject.start());
            if !subject.as_str().ends_with(".pub") {
                found.push(Behaviour {
                    kind: *kind,
                    subject: subject.as_str().chars().take(200).collect(),
                    file: file.to_owned(),
                    line: Some(line),
                    excerpt: text[starts[line - 1]..]
                        .chars()
                        .take(200)
                        .take_while(|&c| c != '\n')
                        .collect::<String>()
                        .trim()
                        .to_owned(),
                });
            }
        }
    }
    found
}
