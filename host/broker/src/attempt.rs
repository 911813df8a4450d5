//! One attempt at a call: it runs under a grant, and ends in the audit log however far it gets.

use std::sync::Arc;
use std::time::Instant;

use parking_lot::Mutex;
use skillcell_ambient::new_id;
use skillcell_engine::{Call, Failure, Folders};
use skillcell_journal::{AuditEvent, Outcome, UndoRecorder};
use skillcell_library::{PackageLease, Record};
use skillcell_policy::{Grant, Secrets};
use tokio::sync::Semaphore;
use tracing::{Instrument, Span};

use crate::body::Attached;
use crate::native::{NativeRunner, Purpose, node_modules_of};
use crate::observer::Observer;
use crate::permit::CallPermit;
use crate::runner::{Cancelled, Runner};
use crate::stand_in::made_up_secrets;
use crate::{Broker, CallReport, CallRequest, Result, Session};

/// How much of a call's arguments and error the audit log keeps.
const AUDITED_CHARS: usize = 1000;

/// A call that has begun.
pub(crate) struct Attempt<'a> {
    pub(crate) broker: &'a Broker,
    pub(crate) session: &'a Session,
    pub(crate) request: &'a CallRequest,
    pub(crate) id: String,
    /// The secrets that its requests may carry.
    pub(crate) secrets: Secrets,
    /// The user's files that its requests carry.
    pub(crate) attached: Arc<[Attached]>,
    pub(crate) span: Span,
    pub(crate) started: Instant,
    pub(crate) unlisted_denials: u64,
}

impl<'a> Attempt<'a> {
    /// Fails if the disk has no room to record the call.
    pub(crate) fn begin(broker: &'a Broker, session: &'a Session, request: &'a CallRequest) -> Result<Self> {
        broker.audit.check_room()?;
        let (id, tool) = (new_id(), || session.state.redactor.text(request.tool.clone()));
        let span = tracing::info_span!("call", id, skill = %request.skill, tool = format!("{:.64}", tool()));
        let (secrets, started) = (Secrets::default(), Instant::now());
        Ok(Self { broker, session, request, id, secrets, attached: Arc::default(), span, started, unlisted_denials: 0 })
    }

    /// The skill that the request names, with a lease that keeps its files while the call runs.
    pub(crate) fn skill(&self) -> Result<(Arc<Record>, PackageLease)> {
        let found = self.broker.catalog.verified_skill(&self.request.skill)?;
        self.session.check_place(&found.0)?;
        self.session.check_mandate(&self.request.skill).map(|()| found)
    }

    /// Gives the call the secrets that the user bound to `skill`.
    pub(crate) fn bind_secrets(&mut self, skill: &Record) -> Result<()> {
        let is_rehearsal = self.session.state.stand_in.is_some();
        self.secrets = if is_rehearsal { made_up_secrets(skill) } else { self.broker.vault.secrets(skill)? };
        Ok(())
    }

    /// Computes the grant of the request's tool, and has `runner` run the skill's code under it.
    pub(crate) async fn run(
        &mut self,
        skill: &Arc<Record>,
        runner: &dyn Runner,
        stop: Cancelled<'_>,
    ) -> Result<CallReport> {
        let grant = self.broker.grant_for(self.session, skill, self.request, self.secrets.clone())?;
        self.run_under(grant, NativeRunner::new(self.broker, skill.clone()), runner, stop).await
    }

    /// The same under a grant that the caller has computed, for the skill that `native` is for.
    pub(crate) async fn run_under(
        &mut self,
        grant: Grant,
        native: NativeRunner,
        runner: &dyn Runner,
        stop: Cancelled<'_>,
    ) -> Result<CallReport> {
        let (Self { broker, session, .. }, skill) = (&*self, &native.skill.clone());
        let (call, observer) = self.open(grant, native, runner.script().is_some());
        let admitted = async { (session.state.instances.acquire().await, observer.permit.take().await) };
        let finished = tokio::select! {
            _place = admitted => runner.run(broker, skill, call, stop).instrument(self.span.clone()).await?,
            () = &mut *stop => Failure::Cancelled.into(),
        };
        observer.permit.give_back();
        self.unlisted_denials = observer.seen.lock().unlisted_denials;
        observer.report(finished, runner.script().is_some_and(|script| script.console.lends_input()))
    }

    /// What an engine needs to run the call, and the hook in that. `runs_script` says that the caller chose the code.
    pub(crate) fn open(&self, grant: Grant, native: NativeRunner, runs_script: bool) -> (Call, Arc<Observer>) {
        let (Self { broker, session, request, .. }, grant, skill) = (self, Arc::new(grant), &native.skill.clone());
        // Whatever a third party's code returns or prints is that party's text.
        session.state.history.lock().loaded.extend((!skill.is_bundled()).then(|| skill.name.clone()));
        let (library, own_stores) = (&broker.catalog.library, session.state.stores.as_ref());
        let store = || own_stores.map_or_else(|| library.store_folder(skill), |own| own.join(skill.owner()));
        let is_agent = native.purpose == Purpose::Agent;
        let folders = Folders {
            package: (!skill.is_bundled()).then(|| library.package_folder(skill)),
            python: library.python_folder(skill),
            venv: library.environment_folder(&skill.dependencies.native_python),
            node_modules: node_modules_of(broker, skill),
            store: match native.purpose {
                Purpose::Skill => Some(store()),
                Purpose::Agent => Some(store().with_file_name(format!("agent-{}", skill.name))),
                Purpose::Command | Purpose::Check => None,
            },
            scratch: Some(broker.home.scratch()),
            session_temp: Some(session.state.temp.clone()),
        };
        let observer = Arc::new(Observer {
            recorder: Mutex::new(self.undo_recorder().writing(grant.limits().written)),
            id: self.id.clone(),
            // The user typed their check, so the mode asks about none of its effects.
            session: Session {
                mode: session.mode.filter(|_| native.purpose != Purpose::Check),
                ..session.without_servers()
            },
            skill: skill.clone(),
            grant: grant.clone(),
            purpose: native.purpose,
            tool: request.tool.clone(),
            runs_script,
            attached: self.attached.clone(),
            library: library.clone(),
            audit: broker.audit.clone(),
            redactor: self.secrets.redactor().clone(),
            seen: Mutex::default(),
            // An agent lasts for hours, and must not keep a call from its turn.
            permit: CallPermit::new(if is_agent { Arc::new(Semaphore::new(1)) } else { broker.permits.clone() }),
        });
        let variables = skill.consent.variables.clone().into_iter().collect();
        (Call { grant, hook: observer.clone(), folders, variables, native: Arc::new(native) }, observer)
    }

    fn undo_recorder(&self) -> UndoRecorder {
        UndoRecorder::new(&self.broker.undo, &self.request.skill, self.session.workspace(), self.session.id(), &self.id)
    }

    /// Adds an event of this call to the audit log.
    pub(crate) fn record(&self, event: AuditEvent) -> Result<()> {
        Ok(self.broker.audit.append(&self.request.skill, Some(self.session.id()), Some(&self.id), event)?)
    }

    /// Records how the call ended, and passes that on.
    pub(crate) fn conclude(self, ran: Result<CallReport>) -> Result<CallReport> {
        match &ran {
            Ok(report) => self.record_end(report.outcome(), report.result.as_ref().err().map(Failure::to_string)),
            Err(error) => self.record_end(Outcome::Invalid, Some(error.to_string())),
        }
        .and(ran)
    }

    pub(crate) fn record_end(self, outcome: Outcome, error: Option<String>) -> Result<()> {
        tracing::debug!(parent: &self.span, %outcome, "the call has ended");
        let redact = |text| self.session.state.redactor.text(self.secrets.redactor().text(text));
        let excerpt = |text| format!("{:.AUDITED_CHARS$}", redact(text));
        self.record(AuditEvent::Call {
            tool: excerpt(self.request.tool.clone()),
            arguments: excerpt(self.request.arguments.to_string()),
            workspace: self.session.workspace().to_owned(),
            outcome,
            error: error.map(excerpt),
            millis: self.started.elapsed().as_millis().try_into().unwrap_or(u64::MAX),
            unlisted_denials: self.unlisted_denials,
        })
    }
}
