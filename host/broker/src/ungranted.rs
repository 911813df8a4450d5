//! The calls that an install makes before anything is granted: reading a skill's tools, and compiling its Python.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use async_trait::async_trait;
use skillcell_engine::{Call, Folders, Hook, Pending};
use skillcell_format::{Package, Size, SkillName, Span, ToolSpec, connector};
use skillcell_library::{ComponentSource, Record, SkillKind, durable};
use skillcell_policy::{Denial, Effect, Grant, GrantInputs, Limits};
use skillcell_sandbox::{Channel, checked_specs};

use crate::native::{NativeRunner, node_modules_of};
use crate::runner::{Runner, Transcript};
use crate::{Broker, Error, Result, functions};

impl Broker {
    /// The tools of a skill that is not installed yet, if it is of a kind that has any. `python` holds its packages.
    pub async fn list_tools(
        &self,
        skill: &Record,
        package: &Package,
        python: Option<&Package>,
    ) -> Result<Option<Vec<ToolSpec>>> {
        // The user has not accepted a longer time-out yet.
        let limits = self.limits_of(skill, false)?;
        let limits = Limits { timeout: limits.timeout.min(self.limits.timeout), ..limits };
        let read = |path: &str| Ok(package.file(path).unwrap_or_default().to_vec());
        Ok(Some(match skill.kind() {
            // A server is asked for its tools by `list_server`.
            SkillKind::Instructions | SkillKind::Shell | SkillKind::Server(..) | SkillKind::RemoteServer(_) => {
                return Ok(None);
            }
            SkillKind::Component(source) => {
                let (program, call) =
                    (self.engine.load(skill, source, read).await?, ungranted(self, skill, limits, None));
                let listed = self.engine.sandbox()?.list_tools(&program, call).await;
                listed.map_err(|cause| Error::unusable(skill, format!("asked for its tools, {cause}")))?
            }
            SkillKind::Functions(file) => {
                let work = self.home.scratch_folder("functions-")?;
                write_files(package.files(), &work.path().join("skill"))?;
                write_files(python.iter().flat_map(|python| python.files()), &work.path().join("python"))?;
                functions::list(self, skill, file, ungranted(self, skill, limits, Some(work.path()))).await?
            }
            SkillKind::Connector(definition, source) => {
                if let ComponentSource::Own { .. } = source {
                    self.engine.load(skill, source, read).await?;
                }
                let file = skill.manifest.connector.as_deref().unwrap_or_default();
                checked_specs(connector::specs(definition))
                    .map_err(|cause| skillcell_format::Error::file(file, cause))?
            }
        }))
    }

    /// Compiles a skill's Python, and the packages in `work/python`, to `work/python/bytecode`. None of it is run.
    pub async fn compile_bytecode(&self, skill: &Record, package: &Package, work: &Path) -> Result<()> {
        write_files(package.files().filter(|(path, _)| path.ends_with(".py")), &work.join("skill"))?;
        let (timeout, room, files) = (Span::secs(300), Size::mib(512), 40_000);
        let limits = Limits { timeout, memory: room, written: room, store: room, files, ..Limits::default() };
        let mut call = ungranted(self, skill, limits, Some(work));
        call.folders.store = Some(work.join("store"));
        let line = "python3 -I -S -m skillcell_compile /skillcell/home /skillcell/python/site-packages";
        let (script, printed) = Transcript::of(line.split(' ').chain([&*format!("/skills/{}", skill.name)]), true);
        let compiled = script.run(self, skill, call, &mut std::future::pending()).await?.result;
        compiled.map_err(|failure| Error::Runtime(format!("{failure} {:.500}", printed.text(Channel::Output))))?;
        durable::create_private_folder(&work.join("store/home"))?;
        Ok(fs::rename(work.join("store/home"), work.join("python/bytecode"))
            .map_err(skillcell_library::Error::at(work))?)
    }
}

/// A call of a skill that has no consent yet, and so is granted nothing. It can read its own files in `work`.
pub(crate) fn ungranted(broker: &Broker, skill: &Record, limits: Limits, work: Option<&Path>) -> Call {
    let nothing = GrantInputs::nothing(&skill.name, &broker.home.user, broker.gates.clone(), limits);
    let grant = Arc::new(Grant::compute(nothing));
    let [package, python] = ["skill", "python"].map(|name| work.map(|work| work.join(name)));
    let hook = Arc::new(NoEffects(skill.name.clone()));
    let node_modules = node_modules_of(broker, skill);
    let (folders, native) = (
        Folders { package, python, node_modules, ..Folders::default() },
        NativeRunner::new(broker, Arc::new(skill.clone())),
    );
    Call { grant, hook, folders, variables: Vec::new(), native: Arc::new(native) }
}

fn write_files<'a>(mut files: impl Iterator<Item = (&'a str, &'a [u8])>, folder: &Path) -> Result<()> {
    let write = |(path, bytes)| {
        let path = folder.join(path);
        fs::create_dir_all(path.parent().unwrap_or(folder)).and_then(|()| fs::write(path, bytes))
    };
    Ok(fs::create_dir(folder).and_then(|()| files.try_for_each(write)).map_err(skillcell_library::Error::at(folder))?)
}

/// The hook of a call that has been granted nothing.
pub(crate) struct NoEffects(pub(crate) SkillName);

#[async_trait]
impl Hook for NoEffects {
    async fn before(&self, pending: Pending<'_>) -> Result<(), Denial> {
        let rule = "it is not installed yet".to_owned();
        Err(Denial { skill: self.0.to_string(), attempt: pending.effect.to_string(), rule, remedy: None })
    }

    async fn before_all(&self, changes: &[Pending<'_>]) -> Result<(), Denial> {
        let Some(first) = changes.first() else { return Ok(()) };
        self.before(*first).await
    }

    fn after(&self, _: &Effect) {}

    fn spare_name(&self) -> String {
        skillcell_journal::spare_name(&skillcell_ambient::new_id())
    }

    fn denied(&self, _: Denial) {}

    fn reading_private_data(&self) {}

    fn holds_private_data(&self) -> bool {
        false
    }
}
