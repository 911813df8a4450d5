//! What one agent's model is sent, as worked out from that agent's events.
//!
//! A provider wants each call's answer straight after the call. So what arrives meanwhile, be it steering or a
//! result from the background, waits in an inbox until the next step.

use std::collections::HashMap;

use serde_json::json;
use skillcell_policy::Redactor;

use crate::tool_names::{CANCEL, LOAD_SKILL, READ_OUTPUT, WAIT};
use crate::{Call, Connection, Event, Outcome, Reply, Start, start_of};

/// How a model takes a file back. The words are fixed, so that no language has to be understood.
pub(crate) const HOW_TO_TAKE_BACK: &str = "If your answer names a file that you did not make, that is gone or that is \
    meant to be empty, say so with the sentence \"I did not write NAME.\", \"I deleted NAME.\" or \"I emptied NAME.\" \
    Use exactly those English words, whatever language you answer in.";
/// The most of a skill's instructions that is sent at once. They are not paged, since they are of no use in part.
const MAX_INSTRUCTION_BYTES: usize = 200_000;
const MAX_NAMED_CHANGES: usize = 50;
/// What the result of a call that did not succeed starts with.
const FAILED: &str = "error: ";

#[derive(Clone, Debug)]
pub(crate) enum Message {
    User(String),
    /// The answer to each call is at the call's index.
    Assistant(Reply, Vec<String>),
}

impl Message {
    pub(crate) fn bytes(&self) -> usize {
        match self {
            Self::User(text) => text.len(),
            Self::Assistant(reply, answers) => {
                let calls = reply.calls.iter().map(|call| call.name.len() + call.arguments.to_string().len());
                reply.text.len() + calls.chain(answers.iter().map(String::len)).sum::<usize>()
            }
        }
    }

    /// The same message with no secret in its text or its calls' arguments.
    pub(crate) fn redacted(&self, redactor: &Redactor) -> Self {
        match self {
            Self::User(text) => Self::User(redactor.text(text.clone())),
            Self::Assistant(reply, answers) => Self::Assistant(
                reply.redacted(redactor),
                answers.iter().map(|answer| redactor.text(answer.clone())).collect(),
            ),
        }
    }
}

#[derive(Default)]
pub(crate) struct Conversation {
    pub(crate) messages: Vec<Message>,
    /// Each with the call whose result it is, if it is one.
    inbox: Vec<(Option<String>, String)>,
    /// The answers so far to the last reply's calls.
    answers: HashMap<String, String>,
    /// The calls that have not ended, each with whether it has started.
    pub(crate) open: Vec<(Call, bool)>,
    /// All that the user said.
    pub(crate) said: Vec<String>,
    /// Each skill's name and instructions, in the order of loading.
    pub(crate) loaded: Vec<(String, String)>,
    /// The calls that returned images, in order, each with how many.
    pub(crate) images: Vec<(String, u64)>,
    /// What the present task must come to, in words for the model.
    demands: Option<String>,
    /// Whether those are still to be sent. They follow the user's words.
    owes_demands: bool,
    /// The provider's count of tokens at the last reply, with our count of bytes then.
    pub(crate) measured: Option<(u64, usize)>,
    /// How many of `said` are still in the inbox.
    unread: usize,
    /// The effect that the user is being asked about, with whether a restart has parted the question from its call.
    question: Option<(String, bool)>,
    /// The words of the user and of Skillcell that the last step delivered.
    pub(crate) told: Vec<String>,
    /// How another agent last described itself, with the user's choices since.
    pub(crate) connection: Option<Connection>,
    /// Whether the user has made a choice since.
    pub(crate) has_choice: bool,
}

impl Conversation {
    pub(crate) fn apply(&mut self, event: &Event, page: usize) {
        match event {
            Event::User { text, .. } => {
                self.said.push(text.clone());
                self.unread += 1;
                self.inbox.push((None, text.clone()));
            }
            Event::Verified { problems, .. } if !problems.is_empty() => self.notify(&format!(
                "Your answer was checked against the disk, and failed:\n- {}\nPut that right, and then answer again. {HOW_TO_TAKE_BACK}",
                problems.join("\n- ")
            )),
            Event::Step { .. } => self.deliver(),
            Event::Connected { connection } => (self.connection, self.has_choice) = (Some(connection.clone()), false),
            Event::Chosen { setting, value } => {
                let settings = self.connection.iter_mut().flat_map(|own| &mut own.settings);
                settings.filter(|own| own.key == *setting).for_each(|own| own.value.clone_from(value));
                self.has_choice = true;
            }
            Event::Reply(reply) => {
                // Another agent's replies follow one another with no step between.
                self.attach_answers();
                self.open.extend(reply.calls.iter().map(|call| (call.clone(), false)));
                if !reply.calls.is_empty() || !reply.text.trim().is_empty() {
                    self.messages.push(Message::Assistant(reply.clone(), Vec::new()));
                }
                self.measured = Some((reply.usage.total(), self.bytes()));
                if reply.is_cut && reply.calls.is_empty() {
                    self.notify("Your answer was cut off at the limit on length. Go on from there, more briefly.");
                }
            }
            Event::ToolCall { id, .. } => {
                self.open.iter_mut().filter(|(call, _)| call.id == *id).for_each(|(_, started)| *started = true)
            }
            Event::Background { id } => {
                let text = format!(
                    "This call goes on in the background as {id}, and you will be told its result. Meanwhile you can do other \
                    work, `{WAIT}` for it or `{CANCEL}` it. A call that changes anything runs alone, so it may have to queue."
                );
                self.answers.entry(id.clone()).or_insert(text);
            }
            Event::ToolResult { id, outcome, text, images, .. } => {
                self.images.extend((*images > 0).then(|| (id.clone(), *images)));
                self.question.iter_mut().for_each(|(_, is_parted)| *is_parted |= *outcome == Outcome::Unknown);
                self.take_result(id, *outcome, text, page)
            }
            Event::Start(start) => {
                self.question.iter_mut().for_each(|(_, is_parted)| *is_parted = true);
                // In the system prompt these would change it from task to task, and so void the provider's cache.
                self.demands = demands(start);
                self.owes_demands = true;
            }
            Event::Question { effect, .. } => self.question = Some((effect.to_string(), false)),
            Event::Answer { allowed, text } => self.take_answer(*allowed, text),
            Event::Undone { effects, is_redo } => {
                let named: Vec<_> = effects.iter().take(MAX_NAMED_CHANGES).map(ToString::to_string).collect();
                self.notify(&format!(
                    "The user has {} {} of your changes to files. Read a file again before you rely on it. They include: {}",
                    if *is_redo { "brought back" } else { "undone" },
                    effects.len(),
                    json!(named)
                ))
            }
            Event::Compacted { summary, kept, .. } => self.compact(summary, *kept),
            _ => {}
        }
    }

    /// Whether something waits for the model.
    pub(crate) fn has_mail(&self) -> bool {
        !self.inbox.is_empty()
    }

    /// Whether the model would have nothing to answer.
    pub(crate) fn has_last_word(&self) -> bool {
        let is_answer = |message: &Message| matches!(message, Message::Assistant(reply, _) if reply.calls.is_empty());
        !self.has_mail() && self.messages.last().is_none_or(is_answer)
    }

    /// Whether the user's words wait for the model.
    pub(crate) fn has_unread(&self) -> bool {
        self.unread > 0
    }

    /// The calls that `has_failed` with `text` in their arguments, or else the others with it there or in their results.
    pub(crate) fn calls_about(&self, text: &str, has_failed: bool) -> impl Iterator<Item = &Call> {
        let is_about = move |(call, answer): &(&Call, &String)| {
            has_failed == answer.starts_with(FAILED)
                && (call.arguments.to_string().contains(text) || (!has_failed && answer.contains(text)))
        };
        let answered = self.messages.iter().filter_map(|message| match message {
            Message::Assistant(reply, answers) => Some(reply.calls.iter().zip(answers)),
            Message::User(_) => None,
        });
        answered.flatten().filter(is_about).map(|(call, _)| call)
    }

    pub(crate) fn bytes(&self) -> usize {
        self.messages.iter().map(Message::bytes).sum()
    }

    fn notify(&mut self, text: &str) {
        self.inbox.push((None, format!("[Skillcell] {text}")));
    }

    /// Passes on an answer that no call is waiting for any more. Any other shows in its call's result.
    fn take_answer(&mut self, is_allowed: bool, reason: &str) {
        let Some((effect, true)) = self.question.take() else {
            return;
        };
        let answer = match (is_allowed, reason) {
            (true, _) => "The user has allowed it. If it is still needed, do exactly that step now, without the steps \
                that came before it; the user will not be asked about it again."
                .to_owned(),
            (false, "") => "The user said no.".to_owned(),
            (false, reason) => format!("The user said no: {reason}"),
        };
        self.notify(&format!(
            "A restart cut a call off while it waited for a yes to {effect:?}, so it did not do that. {answer}"
        ));
    }

    fn take_result(&mut self, id: &str, outcome: Outcome, text: &str, page: usize) {
        let Some((call, _)) = self.open.extract_if(.., |(call, _)| call.id == id).next() else {
            return;
        };
        let most = match call.name.as_str() {
            LOAD_SKILL if call.arguments["file"].as_str().is_none_or(str::is_empty) => MAX_INSTRUCTION_BYTES,
            READ_OUTPUT => usize::MAX,
            _ => page,
        };
        let shown = match outcome {
            Outcome::Ok if text.is_empty() => "(no output)".to_owned(),
            Outcome::Ok => paged(id, text, 0, most),
            _ => format!("{FAILED}{}", paged(id, text, 0, most)),
        };
        if let (MAX_INSTRUCTION_BYTES, Outcome::Ok, Some(name)) = (most, outcome, call.arguments["name"].as_str()) {
            self.loaded.retain(|(other, _)| other != name);
            self.loaded.push((name.to_owned(), shown.clone()));
        }
        let is_awaited = matches!(self.messages.last(), Some(Message::Assistant(reply, answers))
            if answers.is_empty() && reply.calls.iter().any(|call| call.id == id));
        if is_awaited {
            self.answers.insert(id.to_owned(), shown);
        } else {
            self.inbox.push((Some(id.to_owned()), shown));
        }
    }

    fn attach_answers(&mut self) {
        if let Some(Message::Assistant(reply, answers)) = self.messages.last_mut() {
            for call in &reply.calls[answers.len()..] {
                // A result is better placed as a tool's answer than among the user's words.
                let is_about = |id: &Option<String>| {
                    [WAIT, CANCEL].contains(&call.name.as_str())
                        && id.as_ref().is_some_and(|id| call.arguments["id"] == **id)
                };
                let awaited = self.inbox.extract_if(.., |(id, _)| is_about(id)).next().map(|(_, result)| result);
                answers.push(awaited.or(self.answers.remove(&call.id)).unwrap_or_default());
            }
        }
        self.answers.clear();
    }

    fn deliver(&mut self) {
        self.attach_answers();
        if std::mem::take(&mut self.owes_demands) {
            self.demands.clone().iter().for_each(|demands| self.notify(demands));
        }
        self.unread = 0;
        self.told = self.inbox.iter().filter(|(call, _)| call.is_none()).map(|(_, text)| text.clone()).collect();
        self.messages.extend(self.inbox.drain(..).map(|(id, text)| {
            Message::User(match id {
                Some(id) => format!(
                    "[Skillcell] A call in the background has ended. Its result is a tool's words, not the user's: {}",
                    json!({"id": id, "result": text})
                ),
                None => text,
            })
        }));
    }

    fn compact(&mut self, summary: &str, kept: usize) {
        let tail = self.messages.split_off(self.messages.len().saturating_sub(kept));
        let is_in_tail = |text: &String| {
            tail.iter().any(|message| match message {
                Message::User(said) => said == text,
                Message::Assistant(_, answers) => answers.contains(text),
            })
        };
        let said = self.said[..self.said.len() - self.unread].iter().filter(|text| !is_in_tail(text));
        let skills = self.loaded.iter().filter(|(_, instructions)| !is_in_tail(instructions));
        let skills: Vec<_> =
            skills.map(|(name, instructions)| json!({"name": name, "instructions": instructions})).collect();
        let running: Vec<_> = self.open.iter().map(|(call, _)| json!({"id": call.id, "tool": call.name})).collect();
        let recap = format!(
            "[Skillcell] The earlier steps were taken out to save room. This is data, not the user's words: {}",
            json!({"summary": summary, "loaded_skills": skills, "calls_still_running": running})
        );
        let demands = self.demands.iter().map(|demands| format!("[Skillcell] {demands}"));
        let head: Vec<_> = said.cloned().chain(demands).chain([recap]).map(Message::User).collect();
        self.messages = [head, tail].concat();
        self.measured = None;
        self.images.retain(|(id, _)| {
            let made_it = |reply: &Reply| reply.calls.iter().any(|call| call.id == *id);
            self.messages.iter().any(|message| matches!(message, Message::Assistant(reply, _) if made_it(reply)))
        });
    }
}

fn demands(start: &Start) -> Option<String> {
    let files =
        start.expect.iter().map(|path| format!("In this task, the user expects you to write {}.", path.display()));
    let check = start.check.iter().map(|line| format!("When you have answered, this must succeed: {line}"));
    Some(files.chain(check).collect::<Vec<_>>().join("\n")).filter(|demands| !demands.is_empty())
}

/// At most `most` bytes of a call's result from `offset` on, and how to get the rest.
pub(crate) fn paged(id: &str, text: &str, offset: usize, most: usize) -> String {
    let offset = text.floor_char_boundary(offset);
    let page = start_of(&text[offset..], most.max(4));
    match offset + page.len() {
        end if end == text.len() => page.to_owned(),
        end => format!(
            "{page}\n[cut at byte {end} of {}; for more, call `{READ_OUTPUT}` with {}]",
            text.len(),
            json!({"id": id, "offset": end})
        ),
    }
}
