//! Caps on steps, tokens and time.

use serde_json::json;

use super::{events, write};
use crate::harness::{Model, Turn, World};

fn endless() -> Model {
    Model::new(vec![write("part.txt", "x"), Turn::says("Still looking.").and("files__list", "{}")])
}

#[test]
fn the_cap_on_steps_ends_with_what_is_done_and_what_is_not() {
    let model = endless();
    let run = model.run(&World::new(), &["--max-steps", "3", "--expect", "whole.txt"]).exits(1);
    run.says("not finished after 3 steps")
        .says("Done:\n  wrote part.txt")
        .says("whole.txt is not written")
        .says("Still looking.");
    assert_eq!(model.requests().len(), 3);
}

#[test]
fn the_cap_on_tokens_counts_what_the_provider_reports() {
    let model = endless();
    model.run(&World::new(), &["--max-tokens", "2000"]).exits(1).says("cap on tokens").says("wrote part.txt");
    assert_eq!(model.requests().len(), 2);
}

#[test]
fn the_cap_on_time_stops_a_running_call() {
    let world = World::with_probe(&[]);
    world.config("[limits]\ntimeout = '5m'\n[agent]\nmax_time = '5s'\nbackground_after = '1h'");
    Model::new(vec![Turn::calls("probe__spin", "{}")]).run(&world, &[]).exits(1).says("cap on time").says("Not done:");
    assert_eq!(events(&world, "tool_result")[0]["outcome"], json!("cancelled"));
}

#[test]
fn a_capped_task_goes_on_with_its_files_and_expectations() {
    let world = World::new();
    let model = Model::new(vec![write("a.txt", "x"), write("b.txt", "x"), Turn::says("I wrote a.txt.")]);
    model.run(&world, &["--max-steps", "1", "--expect", "b.txt"]).exits(1).says("skillcell run --resume");
    world.run(&["run", "--resume"]).ok().says("verified: b.txt, a.txt");
}
