//! A session's one stream of events. Each is redacted, stored, and only then shown or sent to the model.

use std::collections::HashMap;
use std::fs::File;
use std::path::Path;
use std::sync::Arc;

use parking_lot::Mutex;
use skillcell_policy::Redactor;
use tokio::sync::watch;

use crate::conversation::Conversation;
use crate::progress::Progress;
use crate::store::now;
use crate::tool_names::{DELEGATE, TOUCH_NOTHING};
use crate::{AgentSettings, Call, Connection, Event, LogEntry, Outcome, Start, Store, StoreError};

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
    show: Box<dyn Fn(&LogEntry) + Send + Sync>,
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
}

/// Why a session's log is opened.
#[derive(Clone, Copy, PartialEq)]
pub enum OpenReason<'a> {
    /// The session begins, with this title.
    New(&'a str),
    /// The session gets another task. Each call without a result gets one: not run, or outcome unknown.
    NextTask,
    /// The last process left a task unfinished, and the task goes on. Its open calls are made again if that is safe.
    Restart {
        /// Whether the call that stood at a question has left nothing behind, and so can be made again.
        can_redo: bool,
        /// Whether the session is known to have read nothing private when it asked that question.
        was_public: bool,
    },
}

impl Log {
    /// Opens the session `id` with all of its events so far.
    pub fn open(
        store: &Store,
        id: &str,
        workspace: &Path,
        reason: OpenReason,
        settings: &AgentSettings,
        redactor: Arc<Redactor>,
        show: impl Fn(&LogEntry) + Send + Sync + 'static,
    ) -> Result<Self, StoreError> {
        let claim = store.claim(id)?;
        if let OpenReason::New(title) = reason {
            store.create_session(id, workspace, &format!("{:.200}", redactor.text(title.to_owned())))?;
        }
        let (mut state, page) = (State::default(), settings.page.0.try_into().unwrap_or(usize::MAX));
        let imported = store.last_imported(id)?;
        store.each_entry(id, 0, |mut entry| {
            // What came from another machine chooses no command to run here, and no agent's conversation to load.
            match &mut entry.event {
                Event::Connected { .. } if entry.number <= imported => return,
                Event::Start(start) if entry.number <= imported => start.check = None,
                _ => {}
            }
            state.apply(&entry, &entry.event, page);
        })?;
        let is_redone = matches!(reason, OpenReason::Restart { can_redo, .. } if state.can_redo(can_redo));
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

    /// What the last task ran under, if that task did not finish.
    pub fn unfinished(&self) -> Option<Start> {
        self.progress(|progress| progress.unfinished.clone())
    }

    /// The first line of the present task, in the user's words.
    pub fn task_title(&self) -> String {
        self.progress(|progress| progress.title.clone())
    }

    /// How another agent last described itself in this session, with the settings that the user has chosen since.
    pub fn connection(&self) -> Option<Connection> {
        self.conversation(|own| own.connection.clone())
    }

    /// The number of the last event.
    pub fn last_number(&self) -> u64 {
        self.shared.state.lock().last_number
    }

    /// Whether the last event is the end of a task.
    pub fn has_ended(&self) -> bool {
        self.shared.state.lock().has_ended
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
        let mut state = self.shared.state.lock();
        state.is_frozen |= cut || state.is_asking || state.started().next().is_none();
        state.is_frozen
    }

    /// Whether it takes no more events.
    pub fn is_frozen(&self) -> bool {
        self.shared.state.lock().is_frozen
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
        let mut state = state.lock();
        if state.is_frozen {
            return Err(StoreError("the session is paused, since Skillcell is stopping".to_owned()));
        }
        let entry = LogEntry { number: state.last_number + 1, time: now(), agent: self.agent.clone(), event: redacted };
        store.append(id, &entry, is_durable)?;
        show(&entry);
        state.apply(&entry, &event, *page);
        drop(state);
        changes.send_replace(());
        Ok(())
    }

    /// Gives a result to each call that has none, since nothing is running it any more.
    pub(crate) fn close_open_calls(&self) -> Result<(), StoreError> {
        let calls_of = |(agent, own): (&Option<String>, &Conversation)| (agent.clone(), own.open.clone());
        let open: Vec<_> = self.shared.state.lock().conversations.iter().map(calls_of).collect();
        for (agent, calls) in open {
            for (call, has_started) in calls {
                let (outcome, text) =
                    if has_started { (Outcome::Unknown, UNKNOWN) } else { (Outcome::Cancelled, "it was not run") };
                let (id, text, effects, denials) = (call.id, text.to_owned(), Vec::new(), Vec::new());
                let event = Event::ToolResult { id, outcome, text, effects, denials, images: 0 };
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
        let calls = &mut self.shared.state.lock().calls;
        *calls += 1;
        format!("c{calls}")
    }

    pub(crate) fn conversation<T>(&self, read: impl FnOnce(&Conversation) -> T) -> T {
        read(self.shared.state.lock().conversations.entry(self.agent.clone()).or_default())
    }

    pub(crate) fn progress<T>(&self, read: impl FnOnce(&Progress) -> T) -> T {
        read(&self.shared.state.lock().progress)
    }

    /// The whole result of a call that has ended.
    pub(crate) fn result(&self, call: &str) -> Result<Option<String>, StoreError> {
        let number = self.shared.state.lock().results.get(call).copied();
        let entry = number.map(|number| self.store().entry(self.id(), number)).transpose()?.flatten();
        Ok(entry.and_then(|entry| if let Event::ToolResult { text, .. } = entry.event { Some(text) } else { None }))
    }

    /// Waits for the event that makes this true.
    pub(crate) async fn until(&self, holds: impl Fn(&Conversation) -> bool) {
        self.shared.changes.subscribe().wait_for(|()| self.conversation(&holds)).await.ok();
    }
}

impl State {
    fn started(&self) -> impl Iterator<Item = &Call> {
        let open = self.conversations.values().flat_map(|own| &own.open);
        open.filter(|(_, has_started)| *has_started).map(|(call, _)| call)
    }

    /// Calls can be made again if they had not started, only read, or stood at a question and are harmless so far.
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
    fn apply(&mut self, entry: &LogEntry, unredacted: &Event, page: usize) {
        let conversation = self.conversations.entry(entry.agent.clone()).or_default();
        match &entry.event {
            Event::Reply(reply) => {
                self.calls =
                    reply.calls.iter().filter_map(|call| call.id.get(1..)?.parse().ok()).fold(self.calls, u64::max);
            }
            Event::ToolResult { id, .. } => drop(self.results.insert(id.clone(), entry.number)),
            Event::Question { .. } => self.is_asking = true,
            Event::Answer { .. } | Event::Start(_) => self.is_asking = false,
            _ => {}
        }
        conversation.apply(&entry.event, page);
        if entry.agent.is_some() && matches!(entry.event, Event::End { .. }) {
            self.conversations.remove(&entry.agent);
        }
        self.progress.apply(entry.agent.as_deref(), unredacted);
        if !matches!(entry.event, Event::Undone { .. } | Event::Chosen { .. }) {
            self.has_ended = entry.agent.is_none() && matches!(entry.event, Event::End { .. });
        }
        self.last_number = entry.number;
    }
}
