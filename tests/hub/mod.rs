//! `hub` and `serve --hub`, on a real PostgreSQL.

mod access;
mod cap;
mod cluster;
mod kills;
mod leases;
mod page;
mod pool;
mod relaying;
mod running;

use crate::harness::{Gitea, Model, Turn, World, messages};
use crate::tickets::{obliging, team, title, write};

/// A model that writes `out.txt`, and then says so.
fn writer() -> Model {
    Model::deciding(|request| match request["messages"].as_array().unwrap().last().unwrap()["role"] == "tool" {
        true => Turn::says("Done."),
        false => write("out.txt", "written"),
    })
}

/// Writes the file that the ticket is named for, again after each message and each failure.
fn fixing(request: &serde_json::Value) -> Turn {
    let last = request["messages"].as_array().unwrap().last().unwrap();
    match last["role"] == "tool" && !last["content"].as_str().unwrap().starts_with("error") {
        true => Turn::says("Fixed."),
        false => write(
            &format!("{}.txt", title(request)),
            &format!("fixed after {} messages", messages(request, "user").len()),
        ),
    }
}

fn fixer() -> Model {
    team(obliging, fixing)
}

/// A Gitea with the user `reporter`, and a token for the agent.
fn forge() -> (Gitea, String) {
    let gitea = Gitea::start(&World::new(), "");
    gitea.add_user("reporter");
    let token = gitea.token(&["read:user", "write:issue", "write:repository"]);
    (gitea, token)
}

/// The world of a machine in the pool `pool`, which watches `agent/REPOSITORY` at `url`. `more` goes under the source.
fn pool_member(url: &str, token: &str, repository: &str, more: &str) -> World {
    let world = World::new();
    world.run_with_input(&["connector", "add", "gitea", "--base-url", url], token).ok();
    world.config(&format!(
        "[agent]\nbackground_after = '1h'\n[serve.hub]\npool = '{repository}'\nperm = 'full'\n\
        [sources.forge]\nkind = 'gitea'\nwatch = ['agent/{repository}']\nsenders = ['reporter']\npoll = '1s'\npooled = true\n{more}"
    ));
    world
}
