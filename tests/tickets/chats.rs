//! Slack and Feishu, as stand-ins that follow their connectors' examples.

use std::sync::{Arc, Mutex};
use std::time::{SystemTime, UNIX_EPOCH};

use serde_json::{Value, json};

use super::{is_idle, obliging, settled_events, team, tickets};
use crate::harness::{Reply, Served, Server, Turn, World};

/// A time after the server's start, in seconds.
fn soon() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_secs() + 3600
}

fn bodies(server: &Server, path: &str) -> Vec<Value> {
    server
        .requests()
        .iter()
        .filter(|request| request.target.ends_with(path))
        .map(|request| serde_json::from_str(&request.body).unwrap())
        .collect()
}

#[test]
fn slack_request_and_its_thread_are_followed_and_a_lost_reply_is_not_posted_twice() {
    let (first, second) = (format!("{}.000100", soon()), format!("{}.000200", soon()));
    let request = json!({"ts": first, "user": "U2", "text": "<@U1> is 1 &lt; 2?"});
    let (replies, began) = (Arc::new(Mutex::new(Vec::<Value>::new())), request.clone());
    let thread = replies.clone();
    let slack = Server::new(move |asked| {
        let (mut thread, mut began) = (thread.lock().unwrap(), began.clone());
        if let Some(last) = thread.last() {
            (began["thread_ts"], began["latest_reply"]) = (began["ts"].clone(), last["ts"].clone());
        }
        match asked.target.split('?').next().unwrap() {
            "/api/auth.test" => Reply::json(200, json!({"ok": true, "user_id": "U1"})),
            "/api/conversations.history" => {
                let old = json!({"ts": "1700000000.000100", "user": "U2", "text": "<@U1> from before it listened"});
                Reply::json(200, json!({"ok": true, "messages": [began, old]}))
            }
            "/api/conversations.replies" => {
                Reply::json(200, json!({"ok": true, "messages": ([vec![began], thread.clone()].concat())}))
            }
            _ => {
                let mut posted: Value = serde_json::from_str(&asked.body).unwrap();
                (posted["user"], posted["ts"]) = ("U1".into(), format!("{}.00090{}", soon(), thread.len()).into());
                thread.push(posted);
                // The first is posted, and its reply is lost.
                Reply::json(if thread.len() == 1 { 502 } else { 200 }, json!({"ok": true}))
            }
        }
    });
    let (world, model) = (World::new(), team(obliging, |_| Turn::says("Yes, <!channel> & all.")));
    world.run_with_input(&["connector", "add", "slack", "--base-url", &slack.url], "made-up-token").ok();
    world.config("[sources.chat]\nkind = 'slack'\nwatch = ['C1']\nsenders = ['U2']\npoll = '200ms'");
    let served = Served::start(&world, &model.flags());
    world.wait_until(|| bodies(&slack, "postMessage").len() == 2);
    let posted = bodies(&slack, "postMessage");
    let lines: Vec<_> = posted.iter().map(|post| post["text"].as_str().unwrap().lines().next().unwrap()).collect();
    assert_eq!(
        (lines, &posted[1]["thread_ts"]),
        (vec!["On it, as ticket 1.", "Yes, &lt;!channel&gt; &amp; all."], &json!(first))
    );

    replies.lock().unwrap().push(json!({"ts": second, "thread_ts": first, "user": "U2", "text": "And 3?"}));
    let decisions: Vec<_> =
        settled_events(&served, 4).iter().filter_map(|event| event["decision"].as_str().map(str::to_owned)).collect();
    assert_eq!(decisions, ["opened ticket 1", "passed to ticket 1"]);
    tickets(&served, 1, is_idle);
    assert!(model.last("user")[0].contains("is 1 < 2?") && bodies(&slack, "postMessage").len() == 2);
}

#[test]
fn feishu_request_is_answered_under_its_message() {
    let feishu = Server::new(|asked| {
        let said = |id: &str, sender: &str| {
            json!({"message_id": id, "create_time": format!("{}000", soon()), "msg_type": "post", "sender": {"id": sender}, "mentions": [{"id": "ou_1"}],
                "body": {"content": json!({"title": "问题", "content": [[{"tag": "at", "user_id": "@_user_1"}, {"tag": "text", "text": "看看"}]]}).to_string()}})
        };
        let data = json!({"items": [said("om_1", "ou_2"), said("om_2", "ou_3")], "has_more": false});
        let reply = match asked.target.ends_with("/internal") {
            true => json!({"code": 0, "tenant_access_token": "made-up-tenant-token", "expire": 7200}),
            false => json!({"code": 0, "bot": {"open_id": "ou_1"}, "data": data}),
        };
        Reply::json(200, reply)
    });
    let (world, model) = (World::new(), team(obliging, |_| Turn::says("<at user_id=\"all\"></at>好了")));
    world
        .run_with_input(&["connector", "add", "feishu", "--base-url", &feishu.url, "--user", "cli_1"], "made-up-secret")
        .ok();
    world.config("[sources.chat]\nkind = 'feishu'\nwatch = ['oc_1']\nsenders = ['ou_2']\npoll = '200ms'");
    let served = Served::start(&world, &model.flags());
    world.wait_until(|| bodies(&feishu, "/om_1/reply").len() == 2);
    let answer = bodies(&feishu, "/om_1/reply").remove(1);
    assert!(
        answer["uuid"].is_string()
            && answer["content"].as_str().is_some_and(|text| text.contains("好了") && !text.contains("<at"))
    );
    assert_eq!(
        (&tickets(&served, 1, is_idle)[0]["title"], &settled_events(&served, 2)[1]["admitted"]),
        (&json!("问题 看看"), &json!(false))
    );
}

#[test]
fn slack_alert_arrives_with_the_words_of_its_blocks_and_attachments() {
    let slack = Server::new(|_| {
        let blocks = json!([{"type": "section", "text": {"type": "mrkdwn", "text": "Disk &gt; 90%"}}]);
        let attachments =
            json!([{"title": "db-1", "text": "<@U1> quoted", "fields": [{"title": "Free", "value": "2 GB"}]}]);
        let alert = json!({"ts": "9999999999.000100", "bot_id": "B2", "text": "", "blocks": blocks, "attachments": attachments});
        let shared = json!({"ts": "9999999999.000200", "user": "U3", "text": "Look", "attachments": attachments});
        Reply::json(200, json!({"ok": true, "user_id": "U1", "messages": [alert, shared]}))
    });
    let (world, model) = (World::new(), team(obliging, |_| Turn::says("Done.")));
    world.run_with_input(&["connector", "add", "slack", "--base-url", &slack.url], "made-up-token").ok();
    world.config("[sources.chat]\nkind = 'slack'\nwatch = ['C1']\nsenders = ['U2']\npoll = '200ms'");
    let heard = settled_events(&Served::start(&world, &model.flags()), 2);
    assert_eq!([&heard[0]["text"], &heard[1]["text"]], ["Disk > 90%\ndb-1\n<@U1> quoted\nFree: 2 GB", "Look"]);
}

#[test]
fn feishu_reply_that_only_its_thread_lists_is_heard() {
    let created = format!("{}000", soon());
    let feishu = Server::new(move |asked| {
        let said = |id: &str, words: &str| {
            json!({"message_id": id, "root_id": "om_1", "thread_id": "omt_1", "create_time": created, "msg_type": "text",
                "sender": {"id": "ou_2"}, "body": {"content": json!({"text": words}).to_string()}})
        };
        let is_thread = asked.target.contains("container_id_type=thread") && asked.target.contains("omt_1");
        let items: Vec<_> =
            is_thread.then(|| said("om_2", "In the thread")).into_iter().chain([said("om_1", "First")]).collect();
        Reply::json(
            200,
            json!({"code": 0, "tenant_access_token": "made-up-tenant-token", "expire": 7200, "bot": {"open_id": "ou_1"}, "data": {"items": items}}),
        )
    });
    let (world, model) = (World::new(), team(obliging, |_| Turn::says("Done.")));
    world
        .run_with_input(&["connector", "add", "feishu", "--base-url", &feishu.url, "--user", "cli_1"], "made-up-secret")
        .ok();
    world.config("[sources.chat]\nkind = 'feishu'\nwatch = ['oc_1']\nsenders = ['ou_2']\npoll = '200ms'");
    let heard = settled_events(&Served::start(&world, &model.flags()), 2);
    assert_eq!((&heard[1]["text"], &heard[1]["thread"]), (&json!("In the thread"), &json!("oc_1/om_1")));
}
