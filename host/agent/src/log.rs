//! A session's one stream of events. Each is redacted, stored, and only then shown or sent to the model.

use std::collections::{BTreeSet, HashMap};
use std::fs::File;
use std::path::Path;
use std::sync::{Arc, Mutex};

use skillcell_policy::{Effect, Redactor};
use tokio::sync::watch;

use crate::builtins::{DELEGATE, LOAD_SKILL, TOUCH_NOTHING};
use crate::conversation::Conversation;
use crate::progress::Progress;
use crate::store::now;
use crate::{AgentSettings, Call, Entry, Event, Outcome, Start, Store, StoreError, lock};

const UNKNOWN: &str = "outcome unknown: Skillcell was cut off while this call ran, and it may have taken effect. \
    Find out whether it did before you repeat it.";

/// A session that this process is writing. Clones share it.
#[derive(Clone)]
pub struct Log {
    shared: Arc<Shared>,
    /// The sub-agent whose events these are.
    agent: Option<String>,
}

struct Shared {
    id: String,
    store: Store,
    redactor: Arc<Redactor>,
    page: usize,
    state: Mutex<State>,
    changes: watch::Sender<()>,
    show: Box<dyn Fn(&Entry) + Send + Sync>,
    _claim: File,
}

#[derive(Default)]
struct State {
    last_number: u64,
    has_ended: bool,
    is_frozen: bool,
    /// Whether a question of the present task has no answer yet.
    is_asking: bool,
    calls: u64,
    conversations: HashMap<Option<String>, Conversation>,
    progress: Progress,
    /// The number of each call's result.
    results: HashMap<String, u64>,
    past: Past,
}

/// What a session's events say that bears on permissions and on how it goes on.
#[derive(Clone, Debug, Default)]
pub struct Past {
    /// What its last task ran under, if that did not finish.
    pub unfinished: Option<Start>,
    /// The skills of which any of its agents has read something.
    pub loaded: BTreeSet<String>,
    /// The tools that have been called, by the names under which the model knows them.
    pub called: BTreeSet<String>,
    /// Whether any call has sent a request or run a command with the network, and so may have returned a third party's text.
    pub has_sent_requests: bool,
    /// The calls whose outcome is unknown.
    pub cut_off: Vec<Call>,
}

/// What becomes of the calls that had no result when a session's last writer ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unfinished {
    /// Each gets one: that it was not run, or that its outcome is unknown.
    Close,
    /// The next task runs them, if that is safe, and else they are closed. It is safe for calls that had not started or
    /// only read, and for one that stood at a question if it is `harmless_so_far`.
    Redo {
        /// Whether the call that asked had changed nothing yet.
        harmless_so_far: bool,
    },
}

impl Log {
    /// Opens the session `id` with all of its events so far. A new one is listed under `title`.
    pub fn open(
        store: &Store,
        id: &str,
        new: Option<(&Path, &str)>,
        unfinished: Unfinished,
        settings: &AgentSettings,
        redactor: Arc<Redactor>,
        show: impl Fn(&Entry) + Send + Sync + 'static,
    ) -> Result<Self, StoreError> {
        let claim = store.claim(id)?;
        if let Some((workspace, title)) = new {
            store.create_session(id, workspace, &format!("{:.200}", redactor.text(title.to_owned())))?;
        }
        let (mut state, page) = (State::default(), settings.page.0.try_into().unwrap_or(usize::MAX));
        store.each_entry(id, 0, |entry| state.apply(&entry, &entry.event, page))?;
        let is_redone = matches!(unfinished, Unfinished::Redo { harmless_so_far } if state.can_redo(harmless_so_far));
        let shared = Shared {
            id: id.to_owned(),
            store: store.clone(),
            redactor,
            page,
            state: Mutex::new(state),
            changes: watch::Sender::new(()),
            show: Box::new(show),
            _claim: claim,
        };
        let log = Self { shared: Arc::new(shared), agent: None };
        if !is_redone {
            log.close_open_calls()?;
        }
        Ok(log)
    }

    /// The session's name.
    pub fn id(&self) -> &str {
        &self.shared.id
    }

    /// What has happened so far.
    pub fn past(&self) -> Past {
        let state = lock(&self.shared.state);
        Past { unfinished: state.progress.unfinished.clone(), ..state.past.clone() }
    }

    /// The number of the last event.
    pub fn last_number(&self) -> u64 {
        lock(&self.shared.state).last_number
    }

    /// Whether the last event is the end of a task.
    pub fn has_ended(&self) -> bool {
        lock(&self.shared.state).has_ended
    }

    /// Whether the user has said something that the model has not seen.
    pub fn has_unread(&self) -> bool {
        self.conversation(Conversation::has_unread)
    }

    /// Whether any call waits to be run again, or is running.
    pub fn has_open_calls(&self) -> bool {
        self.conversation(|own| !own.open.is_empty())
    }

    /// Takes no more events, so that the task stays as it is for another process to go on with. Returns whether
    /// it did so, which it does not while a call is at work, unless it is told to `cut` that off.
    pub fn freeze(&self, cut: bool) -> bool {
        let mut state = lock(&self.shared.state);
        state.is_frozen |= cut || state.is_asking || state.started().next().is_none();
        state.is_frozen
    }

    /// Whether it takes no more events.
    pub fn is_frozen(&self) -> bool {
        lock(&self.shared.state).is_frozen
    }

    /// Adds an event. A [`Event::User`] during a task steers it, and lands before the next step.
    pub fn record(&self, event: Event) -> Result<(), StoreError> {
        self.append(event, false)
    }

    pub(crate) fn append(&self, event: Event, is_durable: bool) -> Result<(), StoreError> {
        let Shared { id, store, redactor, page, state, changes, show, .. } = &*self.shared;
        let redacted = event
            .redacted(&redactor.snapshot())
            .map_err(|error| StoreError(format!("an event cannot be redacted: {error}")))?;
        let mut state = lock(state);
        if state.is_frozen {
            return Err(StoreError("the session is paused, since Skillcell is stopping".to_owned()));
        }
        let entry = Entry { number: state.last_number + 1, time: now(), agent: self.agent.clone(), event: redacted };
        store.append(id, &entry, is_durable)?;
        show(&entry);
        state.apply(&entry, &event, *page);
        drop(state);
        changes.send_replace(());
        Ok(())
    }

    /// Gives a result to each call that has none, since nothing is running it any more.
    pub(crate) fn close_open_calls(&self) -> Result<(), StoreError> {
        let open: Vec<_> = lock(&self.shared.state)
            .conversations
            .iter()
            .map(|(agent, own)| (agent.clone(), own.open.clone()))
            .collect();
        for (agent, calls) in open {
            for (call, has_started) in calls {
                let (outcome, text) =
                    if has_started { (Outcome::Unknown, UNKNOWN) } else { (Outcome::Cancelled, "it was not run") };
                let event = Event::ToolResult {
                    id: call.id,
                    outcome,
                    text: text.to_owned(),
                    effects: Vec::new(),
                    denials: Vec::new(),
                };
                Self { agent: agent.clone(), ..self.clone() }.record(event)?;
            }
        }
        Ok(())
    }

    pub(crate) fn of_agent(&self, call: &str) -> Self {
        Self { agent: Some(call.to_owned()), ..self.clone() }
    }

    pub(crate) fn is_sub_agent(&self) -> bool {
        self.agent.is_some()
    }

    pub(crate) fn store(&self) -> &Store {
        &self.shared.store
    }

    pub(crate) fn redactor(&self) -> &Arc<Redactor> {
        &self.shared.redactor
    }

    pub(crate) fn page(&self) -> usize {
        self.shared.page
    }

    pub(crate) fn next_call_id(&self) -> String {
        let calls = &mut lock(&self.shared.state).calls;
        *calls += 1;
        format!("c{calls}")
    }

    pub(crate) fn conversation<T>(&self, read: impl FnOnce(&Conversation) -> T) -> T {
        read(lock(&self.shared.state).conversations.entry(self.agent.clone()).or_default())
    }

    pub(crate) fn progress<T>(&self, read: impl FnOnce(&Progress) -> T) -> T {
        read(&lock(&self.shared.state).progress)
    }

    /// The whole result of a call that has ended.
    pub(crate) fn result(&self, call: &str) -> Result<Option<String>, StoreError> {
        let number = lock(&self.shared.state).results.get(call).copied();
        let entry = number.map(|number| self.store().entry(self.id(), number)).transpose()?;
        Ok(entry.and_then(|entry| if let Event::ToolResult { text, .. } = entry.event { Some(text) } else { None }))
    }

    /// Waits for the event that makes this true.
    pub(crate) async fn until(&self, holds: impl Fn(&Conversation) -> bool) {
        self.shared.changes.subscribe().wait_for(|()| self.conversation(&holds)).await.ok();
    }
}

impl State {
    fn started(&self) -> impl Iterator<Item = &Call> {
        self.conversations
            .values()
            .flat_map(|own| &own.open)
            .filter(|(_, has_started)| *has_started)
            .map(|(call, _)| call)
    }

    fn can_redo(&self, harmless_so_far: bool) -> bool {
        let (delegating, working): (Vec<_>, Vec<_>) =
            self.started().filter(|call| !TOUCH_NOTHING.contains(&&*call.name)).partition(|call| call.name == DELEGATE);
        match working[..] {
            // A sub-agent that stood at a question goes on from there.
            _ if !delegating.is_empty() => !working.is_empty() && self.is_asking && harmless_so_far,
            [_] => self.is_asking && harmless_so_far,
            // A call that can change anything runs alone.
            _ => true,
        }
    }

    /// The conversation takes the stored entry, so the model is sent exactly what is on record. The progress takes the
    /// `unredacted` event, since its paths are looked up on the disk.
    fn apply(&mut self, entry: &Entry, unredacted: &Event, page: usize) {
        let conversation = self.conversations.entry(entry.agent.clone()).or_default();
        match &entry.event {
            Event::Reply(reply) => {
                self.calls =
                    reply.calls.iter().filter_map(|call| call.id.get(1..)?.parse().ok()).fold(self.calls, u64::max);
            }
            Event::ToolResult { id, outcome, effects, .. } => {
                self.past.has_sent_requests |= effects
                    .iter()
                    .any(|effect| matches!(effect, Effect::Request { .. } | Effect::Command { network: true, .. }));
                self.results.insert(id.clone(), entry.number);
                match (conversation.open.iter().find(|(call, _)| call.id == *id), outcome) {
                    (Some((call, _)), Outcome::Unknown) => self.past.cut_off.push(call.clone()),
                    (Some((call, _)), Outcome::Ok) if call.name == LOAD_SKILL => {
                        self.past.loaded.extend(call.arguments["name"].as_str().map(str::to_owned))
                    }
                    _ => {}
                }
            }
            Event::Question { .. } => self.is_asking = true,
            Event::Answer { .. } | Event::Start(_) => self.is_asking = false,
            // A command that runs as a skill can print its instructions.
            Event::ToolCall { name, arguments, .. } if name == "shell" => {
                self.past.loaded.extend(arguments["skill"].as_str().map(str::to_owned))
            }
            Event::ToolCall { name, .. } => drop(self.past.called.insert(name.clone())),
            _ => {}
        }
        conversation.apply(&entry.event, page);
        if entry.agent.is_some() && matches!(entry.event, Event::End { .. }) {
            self.conversations.remove(&entry.agent);
        }
        self.progress.apply(entry.agent.as_deref(), unredacted);
        self.has_ended = entry.agent.is_none() && matches!(entry.event, Event::End { .. });
        self.last_number = entry.number;
    }
}
