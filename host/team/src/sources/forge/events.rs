//! A forge's issues, comments, reviews and failed checks, as messages.

use std::collections::HashSet;

use jiff::Timestamp;
use serde_json::{Value, json};

use super::{Forge, thread, within};
use crate::Result;
use crate::board::{Kind, Message};
use crate::config::SourceKind;
use crate::sources::{Polled, Readable, Window, text};

const FAILED: [&str; 4] = ["failure", "error", "timed_out", "startup_failure"];

/// Reads one repository's objects, with the fields that the connector gives them.
pub(super) struct Reader<'a> {
    repository: &'a str,
    login: String,
}

impl Reader<'_> {
    fn message(&self, kind: Kind, key: String, number: &str, object: &Value, words: String) -> Message {
        let sender = text(&object["author"]);
        Message {
            key: format!("{} {key}", self.repository.to_lowercase()),
            thread: thread(self.repository, number),
            is_own: sender.eq_ignore_ascii_case(&self.login),
            addresses_agent: mentions(&text(&object["title"]), &self.login)
                || mentions(&text(&object["body"]), &self.login),
            labels: object["labels"].as_array().into_iter().flatten().map(text).collect(),
            text: words,
            sender,
            kind,
        }
    }

    pub(super) fn issue(&self, issue: &Value) -> Message {
        let (number, words) =
            (text(&issue["number"]), format!("{}\n\n{}", text(&issue["title"]), text(&issue["body"])));
        self.message(Kind::Issue, format!("issue {number}"), &number, issue, words)
    }

    pub(super) fn comment(&self, comment: &Value) -> Message {
        let on = text(&comment["on"]);
        self.message(
            Kind::Comment,
            format!("comment {}", comment["id"]),
            last_part(&on),
            comment,
            text(&comment["body"]),
        )
    }

    fn review(&self, number: &str, review: &Value) -> Message {
        let words = format!("[{}] {}", text(&review["state"]), text(&review["body"]));
        self.message(Kind::Review, format!("review {}", review["id"]), number, review, words)
    }

    fn review_comment(&self, number: &str, comment: &Value) -> Message {
        let (body, diff) = (text(&comment["body"]), text(&comment["diff"]));
        let end = &diff[diff.ceil_char_boundary(diff.len().saturating_sub(2000))..];
        let words = format!("{body}\n\nIn {}, at the end of:\n{end}", text(&comment["path"]));
        self.message(Kind::Review, format!("review-comment {}", comment["id"]), number, comment, words)
    }

    /// Stands for those of a review's comments that were too large to read.
    fn unread_comments(&self, number: &str, review: &Value) -> Message {
        let words = "This review has comments on lines that were too large to read. Ask for them in a shorter form.";
        self.message(Kind::Review, format!("review-unread {}", review["id"]), number, review, words.to_owned())
    }

    fn check(&self, tool: &str, thread: Option<&str>, check: &Value) -> Message {
        let commit = last_part(&text(&check["commit"])).to_owned();
        let words = format!(
            "The check `{}` failed on {commit}. {} {}",
            text(&check["name"]),
            text(&check["description"]),
            text(&check["link"])
        );
        let message = self.message(Kind::Check, format!("{tool} {commit} {}", check["id"]), "", check, words);
        Message {
            thread: thread.map_or_else(|| format!("{}@{commit}", self.repository.to_lowercase()), str::to_owned),
            // Gitea's own runner is nobody's account.
            sender: if message.sender.is_empty() { "gitea-actions".to_owned() } else { message.sender.clone() },
            ..message
        }
    }
}

fn last_part(url: &str) -> &str {
    url.rsplit('/').next().unwrap_or_default()
}

/// Whether `@login` stands in the text as a word, outside quotations and code.
fn mentions(text: &str, login: &str) -> bool {
    let is_in_name = |c: char| c.is_ascii_alphanumeric() || "-_./@".contains(c);
    let prose = text.split("```").step_by(2).flat_map(str::lines).filter(|line| !line.trim_start().starts_with('>'));
    let mut words = prose.flat_map(|line| line.split('`').step_by(2)).flat_map(|part| part.split(|c| !is_in_name(c)));
    words.any(|word| word.trim_end_matches('.').strip_prefix('@').is_some_and(|name| name.eq_ignore_ascii_case(login)))
}

impl Forge {
    pub(super) async fn reader<'a>(&self, repository: &'a str) -> Result<Reader<'a>> {
        Ok(Reader { repository, login: self.login().await? })
    }

    /// The new issue or comment in a webhook's payload, if it is of that kind. A poll finds the others.
    pub(crate) async fn delivered(&self, repository: &str, event: &str, payload: &Value) -> Result<Option<Message>> {
        let (issue, comment) = (&payload["issue"], &payload["comment"]);
        let labels: Vec<_> = issue["labels"].as_array().into_iter().flatten().map(|label| &label["name"]).collect();
        Ok(match (event, payload["action"].as_str()) {
            ("issues", Some("opened")) => Some(self.reader(repository).await?.issue(
                &json!({"number": issue["number"], "title": issue["title"], "body": issue["body"], "author": issue["user"]["login"], "labels": labels}),
            )),
            ("issue_comment", Some("created")) => Some(self.reader(repository).await?.comment(
                &json!({"id": comment["id"], "body": comment["body"], "author": comment["user"]["login"], "on": issue["number"]}),
            )),
            _ => None,
        })
    }

    pub(super) async fn recent(&self, repository: &str, window: &Window) -> Result<Polled> {
        let (reader, mut polled) = (self.reader(repository).await?, Polled::default());
        let since = within(repository, json!({"since": Timestamp::from_second(window.since).unwrap_or_default()}));
        let mut found = Vec::new();
        let issues = polled.items_of(self.connector.list_readable("recent_issues", since.clone()).await?);
        let comments = polled.items_of(self.connector.list_readable("recent_comments", since).await?);
        polled.latest = issues.iter().chain(&comments).filter_map(|object| seconds(&object["updated"])).max();
        for issue in issues {
            let (number, is_open) = (text(&issue["number"]), issue["state"] == "open");
            polled.closed.extend((!is_open).then(|| thread(repository, &number)));
            match issue["pull"].is_null() {
                true if is_open => found.push((created(&issue), reader.issue(&issue))),
                false if is_open => found.extend(self.reviews(&reader, &number, &mut polled).await?),
                _ => {}
            }
        }
        found.extend(comments.iter().map(|comment| (created(comment), reader.comment(comment))));

        let with_pull = window
            .subscribed
            .iter()
            .filter(|(thread, ticket)| ticket.has_pull_at(thread) && !polled.closed.contains(thread));
        let mut branches = window
            .in_this_round(with_pull.filter_map(|(thread, ticket)| Some((ticket.branch.clone()?, Some(&**thread)))));
        if window.wants_checks {
            branches.push((self.default_branch(repository).await?, None));
        }
        for (branch, thread) in branches {
            // A token that may not read checks, or a branch that is gone, must not hold up the rest.
            match self.failed_checks(&reader, &branch, thread, &mut polled).await {
                Ok(failed) => found.extend(failed),
                Err(error) => polled.trouble = Some(error),
            }
        }
        found.sort_by_key(|(created, _)| *created);
        polled.messages =
            found.into_iter().filter(|(created, _)| *created >= window.start).map(|(_, message)| message).collect();
        Ok(polled)
    }

    async fn reviews(&self, reader: &Reader<'_>, number: &str, polled: &mut Polled) -> Result<Vec<(i64, Message)>> {
        let (mut pull, mut found) = (within(reader.repository, json!({"number": number})), Vec::new());
        for review in polled.items_of(self.connector.list_readable("list_reviews", pull.clone()).await?) {
            if matches!(review["state"].as_str(), Some("PENDING" | "REQUEST_REVIEW")) {
                continue;
            }
            found.extend((!review["body"].is_null()).then(|| (created(&review), reader.review(number, &review))));
            pull["review"] = review["id"].clone();
            let comments = self.connector.list_readable("list_review_comments", pull.clone()).await?;
            found.extend(comments.gap.is_some().then(|| (created(&review), reader.unread_comments(number, &review))));
            let comments = polled.items_of(comments);
            found.extend(comments.iter().map(|comment| (created(comment), reader.review_comment(number, comment))));
        }
        Ok(found)
    }

    async fn failed_checks(
        &self,
        reader: &Reader<'_>,
        branch: &str,
        thread: Option<&str>,
        polled: &mut Polled,
    ) -> Result<Vec<(i64, Message)>> {
        let mut found = Vec::new();
        let mut lists = vec![("list_statuses", self.checks("list_statuses", reader, branch).await?)];
        if self.kind == SourceKind::Github {
            lists.push(self.github_checks(reader, branch).await?);
        }
        for (tool, checks) in lists {
            let (mut checks, mut seen) = (polled.items_of(checks), HashSet::new());
            // The newest of each name is the one that counts, and the services list them in different orders.
            checks.sort_by_key(|check| std::cmp::Reverse(check["id"].as_u64()));
            let failed = checks
                .iter()
                .filter(|check| seen.insert(text(&check["name"])) && FAILED.contains(&&*text(&check["state"])));
            found.extend(failed.map(|check| (created(check), reader.check(tool, thread, check))));
        }
        Ok(found)
    }

    async fn checks(&self, tool: &str, reader: &Reader<'_>, branch: &str) -> Result<Readable> {
        self.connector.list_readable(tool, within(reader.repository, json!({"branch": branch}))).await
    }

    /// The check runs with their tool. A fine-grained token cannot read those, and gets the runs of GitHub Actions.
    async fn github_checks(&self, reader: &Reader<'_>, branch: &str) -> Result<(&'static str, Readable)> {
        if !self.without_check_runs.lock().contains(reader.repository) {
            match self.checks("list_check_runs", reader, branch).await {
                Err(error) if error.to_string().contains("Resource not accessible by") => {}
                runs => return Ok(("list_check_runs", runs?)),
            }
            self.without_check_runs.lock().insert(reader.repository.to_owned());
        }
        let mut runs = self.checks("list_workflow_runs", reader, branch).await?;
        // That is who the same run's checks come from, so the same rules admit it.
        runs.items.iter_mut().for_each(|run| run["author"] = "github-actions".into());
        Ok(("list_workflow_runs", runs))
    }
}

fn created(object: &Value) -> i64 {
    seconds(&object["created"]).unwrap_or(0)
}

fn seconds(time: &Value) -> Option<i64> {
    text(time).parse().ok().map(Timestamp::as_second)
}

#[cfg(test)]
mod tests {
    use super::mentions;

    #[test]
    fn only_a_mention_in_prose_addresses_the_agent() {
        for text in ["@agent fix it", "Thanks, @Agent.", "请@agent看看", "> quoted\n(@agent)"] {
            assert!(mentions(text, "agent"), "{text}");
        }
        for text in
            ["@agents", "@agent-two", "me@agent", "@agent/team", "> @agent fix it", "`@agent`", "```\n@agent\n```"]
        {
            assert!(!mentions(text, "agent"), "{text}");
        }
    }
}
