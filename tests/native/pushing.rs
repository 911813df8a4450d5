//! Native git pushes to a real Gitea over HTTPS, with a token that its compartment never holds.

use super::world_running;
use crate::harness::{Gitea, TlsFront};

#[test]
fn git_pushes_over_https_with_a_token_that_stays_outside() {
    let mut world = world_running(&["git", "sh"]);
    let gitea = Gitea::start(&world, "");
    let (front, token) = (TlsFront::start(&world, &gitea.url), gitea.token(&["write:repository"]));
    world.environment.insert("SSL_CERT_FILE".into(), front.authority_file.clone());
    world.write("../user/.gitconfig", "[user]\nname = Test\nemail = test@example.com\n");
    let (server, repository) = (front.url.trim_start_matches("https://"), format!("{}/agent/app.git", front.url));
    world.run_with_input(&["secret", "set", "GIT_TOKEN", "--skill", "tools", "--host", server], &token).ok();
    let fetching = [format!("GET {repository}/info/refs"), format!("POST {repository}/git-upload-pack")];
    world.run(&["grant", "tools", "--allow-net", &fetching[0], "--allow-net", &fetching[1]]).ok();
    let clone = format!("git clone -q https://agent:$GIT_TOKEN@{server}/agent/app.git && cd app");
    world.shell_as("tools", &format!("{clone} && echo pushed > new.txt && git add . && git commit -qm Add")).ok();

    let is_there = || gitea.user("agent").get("/api/v1/repos/agent/app/raw/new.txt").status == 200;
    world.shell_as("tools", "cd app && git push").fails().says("may not POST to").says("git-receive-pack");
    assert!(!is_there());
    world.run(&["grant", "tools", "--allow-net", &format!("POST {repository}/git-receive-pack")]).ok();
    // The trace has every header. It is searched inside the compartment, before any output is redacted.
    let push = "cd app && GIT_TRACE_REDACT=0 GIT_TRACE_CURL=$PWD/../trace git push && cat /proc/*/environ > ../variables; true";
    world.natively(push).ok();
    assert!(is_there());

    let sent = world.read("trace").split("Authorization: Basic ").nth(1).unwrap().lines().next().unwrap().to_owned();
    assert_eq!(world.as_user(&format!("echo {sent} | base64 -d")), "agent:skillcell-GIT_TOKEN-placeholder");
    assert!(world.read("variables").contains("GIT_TOKEN=skillcell-GIT_TOKEN-placeholder"));
    assert!(world.snapshot(".").values().all(|content| !String::from_utf8_lossy(content).contains(&token)));
    let url = format!("{repository}/git-receive-pack");
    assert!(world.audit("effect").iter().any(|entry| entry["effect"]["url"] == url));

    // The proxy ends the program's TLS, so the host must not take just any certificate in its turn.
    world.environment.remove("SSL_CERT_FILE");
    world.shell_as("tools", "cd app && git fetch").fails().says("502");
}
