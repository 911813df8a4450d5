//! Combines behaviours into findings.

use crate::{Behaviour, Finding, Kind, Verdict};

/// In prose, a source and a sink further apart than this are separate instructions.
const NEARBY_LINES: usize = 8;

pub(crate) fn apply(behaviours: &[Behaviour]) -> Vec<Finding> {
    let of = |kind: Kind| behaviours.iter().filter(move |behaviour| behaviour.kind == kind);
    let leaks = [
        (Kind::ReadsCredential, "credentials-sent", "It reads a credential file and sends data out."),
        (Kind::DumpsEnvironment, "environment-sent", "It reads the whole environment and sends data out."),
    ];
    let mut findings = Vec::new();
    for (kind, rule, reason) in leaks {
        let pair = of(kind).find_map(|source| {
            Some(vec![source.clone(), of(Kind::Sends).find(|sink| belong_together(source, sink))?.clone()])
        });
        findings.extend(pair.map(|behaviours| Finding { rule, verdict: Verdict::Block, reason, behaviours }));
    }
    findings.extend(of(Kind::Unreadable).map(|behaviour| Finding {
        rule: "unreadable",
        verdict: Verdict::Warn,
        reason: "Part of it could not be scanned.",
        behaviours: vec![behaviour.clone()],
    }));
    findings
}

fn belong_together(source: &Behaviour, sink: &Behaviour) -> bool {
    let is_prose = |behaviour: &Behaviour| behaviour.file.to_ascii_lowercase().ends_with(".md");
    if !is_prose(source) && !is_prose(sink) {
        return true;
    }
    source.file == sink.file
        && source.line.zip(sink.line).is_some_and(|(first, second)| first.abs_diff(second) <= NEARBY_LINES)
}
