//! Answers the install lines that instructions have an agent run. A skill's packages were fetched at `skillcell install`.

use skillcell_engine::Watch;
use skillcell_library::Record;
use skillcell_library::dependencies::{InstallLine, PackageRequest, Registry};
use skillcell_policy::shell_word;

/// Returns `None` if the line installs nothing, or if a granted package manager is to install into the user's project.
pub(super) fn answer(skill: &Record, watch: &Watch, arguments: &[String]) -> Option<Result<String, String>> {
    let (grant, words) = (&watch.grant, Vec::from_iter(arguments.iter().map(String::as_str)));
    if let ["playwright", "install", browsers @ ..] | [_, "-m", "playwright", "install", browsers @ ..] = &words[..] {
        let is_chromium = browsers.iter().all(|name| name.starts_with('-') || name.starts_with("chromium"));
        return Some(match is_chromium && watch.native.has(watch, "chromium", true) {
            true => Ok("Playwright uses the machine's Chromium.".to_owned()),
            false => {
                Err("playwright: no browser is downloaded in the sandbox; only the machine's Chromium can be granted"
                    .to_owned())
            }
        });
    }
    let line = InstallLine::parse(&words)?;
    let can_start = || watch.native.has(watch, line.installer, false);
    if !line.is_global && can_start() {
        return None;
    }
    let requests = line.packages.iter().map(|written| PackageRequest::new(line.registry, written).ok());
    let missing: Vec<_> =
        requests.filter(|request| !request.as_ref().is_some_and(|it| has(skill, watch, it))).collect();
    // Instructions name the skill's own lists by their paths in the skill.
    let is_own_file = |file: &str| {
        let name = file.strip_prefix(&format!("/skills/{}/", skill.name)).unwrap_or(file);
        !name.starts_with('/')
            && !name.contains("..")
            && watch.folders.package.as_ref().is_some_and(|it| it.join(name).is_file())
    };
    let has_own_list = |file: &&str| {
        let is_met =
            |written: &String| PackageRequest::new(Registry::Pypi, written).is_ok_and(|it| has(skill, watch, &it));
        file.ends_with("requirements.txt")
            && is_own_file(file)
            && skill.dependencies.native_python.wanted.iter().all(is_met)
    };
    let lists = line.files.iter().map(|file| format!("what its own {file} lists"));
    let mut named: Vec<_> = line.packages.iter().map(ToString::to_string).chain(lists).collect();
    let is_bare = named.is_empty() && line.registry == Registry::Npm;
    if is_bare && is_own_file("package.json") && skill.dependencies.npm.left_out.is_empty() {
        named.push("what its own package.json lists".to_owned());
    }
    if !named.is_empty() && missing.is_empty() && line.files.iter().all(has_own_list) {
        return Some(Ok(format!("Already installed with the skill: {}", named.join(" "))));
    }
    if line.installer == "uv" && can_start() {
        return None;
    }
    let missing: Vec<_> =
        missing.iter().flatten().map(|request| shell_word(&request.to_string()).to_string()).collect();
    if !missing.is_empty() && !skill.is_bundled() {
        let remedy = format!("skillcell package add {} {}", skill.name, missing.join(" "));
        watch.hook.denied(grant.deny(
            format!("install {}", missing.join(", ")),
            "only the user adds a package to a skill",
            Some(remedy),
        ));
    } else if !line.is_global {
        watch.native.has(watch, line.installer, true);
    }
    let advice = "a skill's dependencies are set up at `skillcell install`";
    Some(Err(format!("{}: installing is not available in the sandbox: {advice}", line.installer)))
}

/// A request for certain versions is met only if the skill's own list has it in the same words.
fn has(skill: &Record, watch: &Watch, request: &PackageRequest) -> bool {
    let ((registry, name), dependencies) = (request.name(), &skill.dependencies);
    let set = if registry == Registry::Pypi { &dependencies.native_python } else { &dependencies.npm };
    let spelling = request.to_string();
    let written = spelling.split_once(':').unwrap_or_default().1.trim_end_matches("@latest");
    let is_in_set = set.installed.iter().any(|(own, _)| own == name)
        && (registry == Registry::Npm || watch.grant.may_run("python3"));
    let is_in_sandbox = registry == Registry::Pypi
        && skill.python.wheels.iter().any(|wheel| wheel.name == name)
        && !skill.python.left_out.iter().any(|why| why.starts_with(&format!("{name}:")));
    (is_in_set || is_in_sandbox) && (written == name || set.wanted.iter().any(|own| own == written))
}
