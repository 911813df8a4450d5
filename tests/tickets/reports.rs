//! The text that a worker gives to `report` is verified as its answer is.

use serde_json::json;

use super::gitea::{config, file_issue, forge, list};
use super::{obliging, team};
use crate::harness::{Served, Turn, World, messages};

#[test]
fn report_that_names_a_missing_file_goes_back_before_it_is_posted() {
    let world = World::new();
    let (_gitea, reporter) = forge(&world);
    let model = team(obliging, |request| {
        let has_gone_back = messages(request, "user").iter().any(|text| text.contains("call `report` again"));
        match (messages(request, "tool").len(), has_gone_back) {
            (0, _) => Turn::calls("report", json!({"text": "The findings are in findings.md."})),
            (1, true) => Turn::calls("report", json!({"text": "The cause is a typo."})),
            _ => Turn::says("Done."),
        }
    });
    world.config(&config("poll = '300ms'", "run = 'auto'"));
    let _served = Served::start(&world, &model.flags());
    file_issue(&reporter, "bug", "It crashes.");
    world.wait_until(|| !list(&reporter, "issues/1/comments").is_empty());
    let posted = list(&reporter, "issues/1/comments")[0]["body"].to_string();
    assert!(posted.contains("The cause is a typo.") && !posted.contains("findings.md"), "{posted}");
}
