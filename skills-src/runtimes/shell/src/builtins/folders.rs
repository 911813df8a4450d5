//! The working folder, and the stack of `pushd`.

use std::fs;
use std::path::{Component, Path, PathBuf};

use super::Arguments;
use crate::shell::{Outcome, Shell};
use crate::{Bytes, shown, unavailable};

/// The path with no `.` or `..`, as if no name in it were a link.
pub fn normalised(path: &Path) -> PathBuf {
    path.components().fold(PathBuf::new(), |mut result, part| {
        if part == Component::ParentDir {
            _ = result.pop()
        } else {
            result.push(part)
        }
        result
    })
}

fn enter(shell: &mut Shell, target: &[u8], is_physical: bool) -> Outcome<()> {
    let path = Path::new(&shell.state.folder).join(program::os_string(target));
    let folder = if is_physical { fs::canonicalize(&path) } else { Ok(normalised(&path)) };
    let entered = folder.and_then(|folder| fs::metadata(folder.join("")).map(|_| folder));
    let folder =
        entered.or_else(|error| shell.fail(1, format_args!("cd: {}: {}", shown(target), program::reason(&error))))?;
    let (state, folder) = (&mut shell.state, folder.to_string_lossy().into_owned());
    program::enter(&folder);
    state.variables.put_text("PWD", &*folder);
    state.variables.put_text("OLDPWD", std::mem::replace(&mut state.folder, folder)).is_exported = true;
    Ok(())
}

pub fn cd(shell: &mut Shell, line: &[Bytes]) -> Outcome {
    let arguments = Arguments::parse(shell, line, "LP")?;
    let variable = |name| {
        shell
            .state
            .variables
            .text(name)
            .map(<[u8]>::to_vec)
            .map_or_else(|| shell.fail(1, format_args!("cd: {name} not set")), Ok)
    };
    let (mut target, mut prints) = match arguments.operands {
        [] => (variable("HOME")?, false),
        [only] if only == b"-" => (variable("OLDPWD")?, true),
        [only] => (only.clone(), false),
        _ => return shell.fail(1, "cd: too many arguments"),
    };
    let bases = shell.state.variables.text("CDPATH").filter(|_| !target.starts_with(b"/") && !target.starts_with(b"."));
    let bases = bases.unwrap_or_default().split(|byte| *byte == b':').take_while(|base| !base.is_empty());
    if let Some(found) = bases.map(|base| [base, b"/", &target].concat()).find(|path| Path::new(&*shown(path)).is_dir())
    {
        (target, prints) = (found, true);
    }
    enter(shell, &target, arguments.has(b'P') || (shell.state.options.physical && !arguments.has(b'L')))?;
    if prints { shell.print_lines([&shell.state.folder]) } else { Ok(0) }
}

pub fn pwd(shell: &mut Shell, line: &[Bytes]) -> Outcome {
    let arguments = Arguments::parse(shell, line, "LP")?;
    if !arguments.has(b'P') && (!shell.state.options.physical || arguments.has(b'L')) {
        return shell.print_lines([&shell.state.folder]);
    }
    match fs::canonicalize(&shell.state.folder) {
        Ok(folder) => shell.print_lines([program::bytes(&folder)]),
        Err(error) => shell.fail(1, format_args!("pwd: {}", program::reason(&error))),
    }
}

pub fn pushd(shell: &mut Shell, line: &[Bytes]) -> Outcome {
    let (left, operands) = (shell.state.folder.clone(), Arguments::parse(shell, line, "")?.operands);
    match (operands, shell.state.folder_stack.first().cloned()) {
        ([target], _) if target.starts_with(b"+") => return shell.fail(2, unavailable("pushd +N")),
        ([target], _) => enter(shell, target, false)?,
        ([], Some(top)) => enter(shell, top.as_bytes(), false).map(|()| _ = shell.state.folder_stack.remove(0))?,
        ([], None) => return shell.fail(1, "pushd: no other directory"),
        _ => return shell.fail(1, "pushd: too many arguments"),
    }
    shell.state.folder_stack.insert(0, left);
    dirs(shell, &line[..1])
}

pub fn popd(shell: &mut Shell, line: &[Bytes]) -> Outcome {
    if !Arguments::parse(shell, line, "")?.operands.is_empty() {
        return shell.fail(2, unavailable("popd +N"));
    }
    let Some(top) = shell.state.folder_stack.first().cloned() else {
        return shell.fail(1, "popd: directory stack empty");
    };
    enter(shell, top.as_bytes(), false)?;
    shell.state.folder_stack.remove(0);
    dirs(shell, &line[..1])
}

pub fn dirs(shell: &mut Shell, line: &[Bytes]) -> Outcome {
    let arguments = Arguments::parse(shell, line, "clpv")?;
    if !arguments.operands.is_empty() {
        return shell.fail(2, unavailable("dirs +N"));
    }
    if arguments.has(b'c') {
        shell.state.folder_stack.clear();
        return Ok(0);
    }
    let home = shell.state.variables.text("HOME").filter(|home| home.len() > 1 && !arguments.has(b'l')).map(shown);
    let entries =
        [&shell.state.folder].into_iter().chain(&shell.state.folder_stack).enumerate().map(|(index, folder)| {
            let below_home = home
                .as_ref()
                .filter(|home| Path::new(folder).starts_with(&***home))
                .and_then(|home| folder.strip_prefix(&**home));
            let folder = below_home.map_or_else(|| folder.clone(), |rest| format!("~{rest}"));
            if arguments.has(b'v') { format!("{index:2}  {folder}") } else { folder }
        });
    shell.print_lines([entries.collect::<Vec<_>>().join(if arguments.has(b'p') || arguments.has(b'v') {
        "\n"
    } else {
        " "
    })])
}
