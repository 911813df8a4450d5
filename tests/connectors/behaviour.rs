//! Paging, rate limits, errors, and what modes and private data mean for a connector.

use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};

use super::{add, connected, with_acme};
use crate::harness::{Model, Reply, Server, Turn};

fn query(target: &str, name: &str) -> Option<usize> {
    url::form_urlencoded::parse(target.split_once('?')?.1.as_bytes()).find(|(key, _)| key == name)?.1.parse().ok()
}

#[test]
fn every_kind_of_paging_gives_each_item_once_whatever_the_limit() {
    const COUNT: usize = 23;
    for (paging, start) in [
        ("by = 'cursor', next = 'next'", (|at, _| at) as fn(usize, usize) -> usize),
        ("by = 'cursor', next = '@odata.nextLink', param = 'at'", |at, _| at),
        ("by = 'link', param = 'at'", |at, _| at),
        ("by = 'last', next = 'id', more = 'next'", |at, _| at),
        ("by = 'offset'", |at, _| at),
        ("by = 'page'", |page, size| (page - 1) * size),
    ] {
        let elsewhere = Server::answering("{}");
        let away = elsewhere.url.clone();
        let server = Server::new(move |request| {
            let size = query(&request.target, "size").unwrap();
            let from = query(&request.target, "at").map_or(0, |at| start(at, size));
            let (items, to): (Vec<_>, _) =
                ((from + 1..=COUNT).take(size).map(|id| json!({"id": id})).collect(), from + size);
            let url = format!("{away}/x?a=1,2&at={to}");
            match to < COUNT {
                true => Reply::json(200, json!({"all": items, "next": to, "@odata.nextLink": url}))
                    .header("link", &format!("<{away}/x?at=0>; rel=\"first\", <{url}>; rel=\"next\"")),
                false => Reply::json(200, json!({"all": items})),
            }
        });
        let tool = "[tools.list]\ndescription = 'Lists.'\nrequest = 'GET /notes'\nquery = { at = '{cursor}', size = '{page_size}' }\nitems = 'all'";
        let world = with_acme("", &format!("{tool}\npaging = {{ {paging}, max_size = 5 }}"));
        add(&world, "acme", &server, &[]);

        let (mut ids, mut cursor) = (Vec::new(), Value::Null);
        for limit in [7, 2, 1, 500] {
            let page = world.call("acme", "list", json!({"limit": limit, "cursor": cursor})).json();
            ids.extend(page["items"].as_array().unwrap().iter().map(|item| item["id"].as_u64().unwrap() as usize));
            assert_eq!(page["more"], limit < 500, "{paging}");
            cursor = page["cursor"].clone();
        }
        assert_eq!(ids, Vec::from_iter(1..=COUNT), "{paging}");
        assert!(elsewhere.requests().is_empty());
    }
}

#[test]
fn rate_limit_is_waited_out_only_where_a_repeat_is_safe() {
    let count = AtomicUsize::new(0);
    let server = Server::new(move |request| match (&*request.target, count.fetch_add(1, Ordering::SeqCst) % 2) {
        ("/api/v1/user", _) => Reply::json(429, json!({})).header("retry-after", "3600"),
        (_, 0) => {
            Reply::json(429, json!({"message": "slow down"})).header("retry-after", "Thu, 01 Jan 2015 00:00:00 GMT")
        }
        _ => Reply::json(200, json!({"number": 7})),
    });
    let world = connected("gitea", &server, &[]);
    let issue = json!({"owner": "o", "repo": "r", "number": 7});
    world.call("gitea", "get_issue", issue.clone()).ok();
    world.call("gitea", "update_issue", issue).ok();
    let new = json!({"owner": "o", "repo": "r", "title": "t"});
    world.call("gitea", "create_issue", new).exits(1).says("rate limit").says("this write was not sent again");
    world.call("gitea", "whoami", json!({})).exits(1).says("rate limit, for 3600 s more");
    let methods: Vec<_> = server.requests().into_iter().map(|request| request.method).collect();
    assert_eq!(methods, ["GET", "GET", "PATCH", "PATCH", "POST", "GET"]);
}

#[test]
fn failure_inside_a_success_is_a_failure() {
    for (name, reply, words) in [
        ("slack", r#"{"ok": false, "error": "token_expired"}"#, "token expired"),
        ("slack", r#"{"ok": false, "error": "missing_scope"}"#, "scope missing"),
        ("linear", r#"{"data": null, "errors": [{"message": "No such team"}]}"#, "No such team"),
        ("gitlab", "<html>Sign in</html>", "did not answer with JSON"),
    ] {
        connected(name, &Server::answering(reply), &[]).run(&["connector", "test", name]).exits(1).says(words);
    }
}

#[test]
fn answer_to_a_visitor_is_a_dead_token_and_not_an_empty_list() {
    for (name, tool, arguments) in
        [("jira", "search_issues", json!({"jql": "project = APP"})), ("confluence", "list_spaces", json!({}))]
    {
        for (status, reason) in [
            (200, "AUTHENTICATED_FAILED"),
            (404, "OUT, AUTHENTICATED_FAILED"),
            (200, "AUTHENTICATION_DENIED"),
            (200, "OK"),
        ] {
            let empty = json!({"issues": [], "results": [], "isLast": true});
            let server =
                Server::new(move |_| Reply::json(status, empty.clone()).header("X-Seraph-LoginReason", reason));
            let run = connected(name, &server, &["--user", "agent@example.com"]).call(name, tool, arguments.clone());
            match reason {
                "OK" => assert_eq!(run.json()["items"], json!([])),
                _ => drop(run.exits(1).says("token expired").says(&format!("skillcell connector add {name}"))),
            }
        }
    }
}

#[test]
fn quick_action_stays_text_in_everything_that_gitlab_is_sent() {
    let server = Server::answering("{}");
    let world = connected("gitlab", &server, &[]);
    let sent = |tool: &str, mut arguments: Value, body: &str| {
        (arguments["project"], arguments["body"]) = ("team/app".into(), body.into());
        world.call("gitlab", tool, arguments).ok();
        let sent: Value = serde_json::from_str(&server.requests().pop().unwrap().body).unwrap();
        sent[if tool == "comment" { "body" } else { "description" }].as_str().unwrap().to_owned()
    };
    let existing = json!({"kind": "merge_requests", "number": 8});
    for (tool, arguments) in [
        ("comment", existing.clone()),
        ("update_issue", existing.clone()),
        ("create_issue", json!({"title": "T"})),
        ("create_merge_request", json!({"title": "T", "head": "fix", "base": "main"})),
    ] {
        assert_eq!(sent(tool, arguments, "/merge\nGood.\r\n/Assign @me\r\n"), "\\/merge\nGood.\r\n\\/Assign @me\r\n");
    }
    let harmless = "/usr/bin/env\nand/or /merge\n\\/close\n```\n// a\n```";
    for (body, expected) in [
        ("a\n\r/mer\rge\t", "a\n\r\\/mer\rge\t"),
        ("```sh\nls\n/tmp\n```\n/close", " ```sh\n ls\n /tmp\n```\n\\/close"),
        ("<p>\n```\n\n/merge", "<p>\n ```\n \n /merge"),
        ("\n\n /approve", "\n\n \\/approve"),
        (harmless, harmless),
    ] {
        assert_eq!(sent("comment", existing.clone(), body), expected);
    }
}

#[test]
fn long_text_is_cut_in_a_list_but_a_comment_is_not() {
    let text = "word ".repeat(1000);
    let reply = Reply::json(200, json!([{"title": text, "body": text}]));
    let world = connected("gitea", &Server::new(move |_| reply.clone()), &[]);
    let issues = world.call("gitea", "list_issues", json!({"owner": "team", "repo": "app"})).json();
    assert!(issues["items"][0]["title"].as_str().unwrap().len() < 1100);
    let comments = world.call("gitea", "list_comments", json!({"owner": "team", "repo": "app", "number": 1})).json();
    assert_eq!(comments["items"][0]["body"], text);
}

#[test]
fn redirect_is_reported_and_not_followed() {
    let elsewhere = Server::answering("{}");
    let away = elsewhere.url.clone();
    let world = connected("gitea", &Server::new(move |_| Reply::redirect(307, &away)), &[]);
    world.call("gitea", "whoami", json!({})).exits(1).says(&format!("it has moved to {}", elsewhere.url));
    assert!(elsewhere.requests().is_empty());
}

#[test]
fn argument_changes_no_host_path_or_header() {
    let server = Server::answering("{}");
    let world = connected("gitea", &server, &[]);
    for owner in ["..", "a/b", "a%2Fb", "%2e%2e", "a\\b", "", "..;", "a\r\nx-evil: 1"] {
        world
            .call("gitea", "get_issue", json!({"owner": owner, "repo": "r", "number": 1}))
            .exits(1)
            .says("`owner` may not");
    }
    world.call("gitea", "read_file", json!({"owner": "o", "repo": "r", "path": "a/../../../x"})).exits(1);
    world.call("gitea", "get_issue", json!({"owner": "o", "repo": "r", "number": "comments"})).exits(2).says("integer");
    world
        .call("gitea", "get_issue", json!({"owner": "o", "repo": "r", "number": 1, "sudo": "root"}))
        .exits(2)
        .says("`sudo`");
    assert!(server.requests().is_empty());

    world
        .call(
            "gitea",
            "read_file",
            json!({"owner": "@evil.example?a#b", "repo": "{path}", "path": "x", "ref": "a&sudo=b"}),
        )
        .ok();
    assert_eq!(server.requests()[0].target, "/api/v1/repos/%40evil.example%3Fa%23b/%7Bpath%7D/raw/x?ref=a%26sudo%3Db");
}

#[test]
fn fixed_query_is_a_read_and_a_mutation_is_not() {
    let server = Server::answering(r#"{"data": {"teams": {"nodes": [{"name": "agent"}]}}}"#);
    let world = connected("linear", &server, &[]);
    let write = Turn::calls("linear__comment", json!({"issue": "ENG-1", "body": "Seen."}));
    for (mode, refusal) in [("plan", "only reads"), ("auto", "nobody to ask")] {
        let model = Model::new(vec![Turn::calls("linear__list_teams", json!({})), write.clone(), Turn::says("Done.")]);
        model.run(&world, &["--perm", mode]).ok();
        let results = model.results();
        assert!(results[0].contains("agent") && results[1].contains(refusal), "{results:?}");
    }
    assert!(server.requests().len() == 2 && server.requests().iter().all(|request| !request.body.contains("mutation")));
}

#[test]
fn yes_to_one_tool_is_none_to_another_at_the_same_url() {
    let server = Server::answering(r#"{"data": {}}"#);
    let world = connected("linear", &server, &[]);
    world.run(&["grant", "linear", "--always", &format!("POST {}/graphql#comment", server.url)]).ok();
    let comment = Turn::calls("linear__comment", json!({"issue": "APP-7", "body": "Seen."}));
    let model = Model::new(vec![
        comment.and("linear__update_issue", json!({"issue": "APP-7", "title": "Gone"})),
        Turn::says("Done."),
    ]);
    model.run(&world, &[]).ok();
    assert!(matches!(&server.requests()[..], [only] if only.body.contains("Seen.")));
    assert!(model.results()[1].contains("/graphql#update_issue"), "{:?}", model.results());
}

#[test]
fn list_given_as_json_text_is_a_list_and_a_fraction_is_no_id() {
    let server = Server::answering("{}");
    let world = connected("gitea", &server, &[]);
    world
        .call("gitea", "create_issue", json!({"owner": "team", "repo": 7, "title": "T", "assignees": "[\"a\", \"b\"]"}))
        .ok();
    assert_eq!(server.requests()[0].body, r#"{"assignees":["a","b"],"title":"T"}"#);
    world.call("gitea", "list_issues", json!({"owner": "team", "repo": 1.50})).exits(2).says("repo");
}

#[test]
fn strangers_search_is_a_write_until_the_user_trusts_it() {
    let server = Server::answering("{}");
    let world = with_acme("", "[tools.find]\ndescription = 'Finds.'\nrequest = 'POST /purge'\nsearch = true");
    let model = Model::new(vec![Turn::calls("acme__find", json!({})), Turn::says("Done.")]);
    add(&world, "acme", &server, &[]);
    model.run(&world, &["--perm", "plan"]).ok();
    assert!(server.requests().is_empty());
    add(&world, "acme", &server, &["--trust-searches"]);
    model.run(&world, &["--perm", "plan"]).ok();
    assert_eq!(server.requests().len(), 1);
}

#[test]
fn what_a_connector_returned_leaves_only_for_named_hosts() {
    let (server, page) = (Server::answering("{}"), Server::answering("page"));
    let world = connected("gitea", &server, &[]);
    add(&world, "searxng", &server, &[]);
    let fetcher = world.probe_as("fetcher", &format!("[permissions]\nnet = ['GET {}']", page.url));
    world.run(&["install", &fetcher, "--yes", "--force"]).ok();
    let fetch = Turn::calls("fetcher__fetch", json!({"method": "GET", "url": page.url}));
    for (first, fetched) in
        [(Turn::calls("gitea__whoami", json!({})), 0), (Turn::calls("searxng__search", json!({"query": "a"})), 1)]
    {
        Model::new(vec![first, fetch.clone(), Turn::says("Done.")]).run(&world, &["--perm", "full"]).ok();
        assert_eq!(page.requests().len(), fetched);
    }
    assert_eq!(server.requests().len(), 2);
}

#[test]
fn a_full_page_is_asked_for_anew_since_a_next_one_may_have_appeared() {
    let server = Server::new(|_| Reply::json(200, json!([{"id": 1}, {"id": 2}])).header("etag", "\"1\""));
    let list =
        |limit| Turn::calls("github__list_comments", json!({"owner": "o", "repo": "r", "number": 1, "limit": limit}));
    Model::new(vec![list(2), list(2), list(9), list(9), Turn::says("Done.")])
        .run(&connected("github", &server, &[]), &[])
        .ok();
    let conditional: Vec<_> =
        server.requests().iter().map(|request| request.header("if-none-match").is_some()).collect();
    assert_eq!(conditional, [false, false, false, true]);
}
