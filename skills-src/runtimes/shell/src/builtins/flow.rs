//! The builtins that decide what runs next.

use std::path::Path;

use program::os_string;

use super::arguments::{Arguments, number};
use crate::shell::{Outcome, Shell, Stop};
use crate::{Bytes, shown};

/// `exit` and `return`
pub fn leave(shell: &mut Shell, line: &[Bytes]) -> Outcome {
    let status = match line[1..].strip_prefix(&[b"--".to_vec()]).unwrap_or(&line[1..]) {
        [] => shell.state.status,
        [status] => number::<i64>(shell, status, 2).map_or(2, |status| status as u8),
        _ => return shell.abandon(format_args!("{}: too many arguments", shown(&line[0]))),
    };
    if line[0] == b"exit" {
        return Err(Stop::Exit(status));
    }
    match shell.state.frames.last() {
        Some(frame) if frame.called_on_line > 0 => Err(Stop::Return(status)),
        _ => shell.fail(2, "return: can only `return' from a function or sourced script"),
    }
}

/// `break` and `continue`
pub fn leave_loop(shell: &mut Shell, line: &[Bytes]) -> Outcome {
    let count = line.get(1).map_or(Ok(1), |count| number::<std::num::NonZeroU32>(shell, count, 1).map(u32::from))?;
    match count.min(shell.state.loops) {
        0 => shell.fail(0, format_args!("{}: only meaningful in a `for', `while', or `until' loop", shown(&line[0]))),
        loops => Err(if line[0] == b"break" { Stop::Break(loops) } else { Stop::Continue(loops) }),
    }
}

pub fn eval(shell: &mut Shell, line: &[Bytes]) -> Outcome {
    let text = Arguments::parse(shell, line, "")?.operands.join(&b' ');
    run_nested(shell, text, shell.state.line)
}

fn run_nested(shell: &mut Shell, text: Bytes, first_line: u32) -> Outcome {
    shell.state.trace_depth += 1;
    let outcome = shell.run_text(text, first_line);
    shell.state.trace_depth -= 1;
    outcome
}

pub fn source(shell: &mut Shell, line: &[Bytes]) -> Outcome {
    let Some((name, arguments)) = Arguments::parse(shell, line, "")?.operands.split_first() else {
        return shell.fail(2, "source: filename argument required");
    };
    let is_here = || name.contains(&b'/') || Path::new(&os_string(&**name)).is_file();
    let path = match (!is_here()).then(|| shell.look_up(name)) {
        Some(crate::run::Lookup::File(path)) => path,
        _ => name.clone(),
    };
    let text = shell.read_script(&path)?;
    shell.in_frame(b"source", path.into(), Some(arguments).filter(|it| !it.is_empty()), |shell| {
        run_nested(shell, text, 1)
    })
}

pub fn exec(shell: &mut Shell, line: &[Bytes]) -> Outcome {
    let arguments = Arguments::parse(shell, line, "c")?;
    if arguments.operands.is_empty() {
        return Ok(0);
    }
    let environment = if arguments.has(b'c') { Vec::new() } else { shell.environment() };
    // The program takes the shell's place, so the shell's traps are gone.
    shell.state.traps.clear();
    Err(Stop::Exit(shell.run_program(arguments.operands.to_vec(), environment)))
}

pub fn builtin(shell: &mut Shell, line: &[Bytes]) -> Outcome {
    let line = Arguments::parse(shell, line, "")?.operands;
    let Some(name) = line.first() else { return Ok(0) };
    match super::find(name) {
        Some(builtin) => builtin(shell, line),
        None => shell.fail(1, format_args!("builtin: {}: not a shell builtin", shown(name))),
    }
}

/// `let`
pub fn evaluate(shell: &mut Shell, line: &[Bytes]) -> Outcome {
    if line.len() == 1 {
        return shell.fail(1, "let: expression expected");
    }
    line[1..].iter().try_fold(0, |_, expression| Ok(u8::from(shell.evaluate(expression)? == 0)))
}

pub fn caller(shell: &mut Shell, line: &[Bytes]) -> Outcome {
    let depth = Arguments::parse(shell, line, "")?
        .operands
        .first()
        .map(|depth| number::<usize>(shell, depth, 2))
        .transpose()?;
    let mut frames = shell.state.frames.iter().rev().skip(depth.unwrap_or(0));
    let (Some(called), Some(caller)) = (frames.next(), frames.next()) else { return Ok(1) };
    let name = depth.map(|_| format!("{} ", shown(&caller.name))).unwrap_or_default();
    shell.print(format!("{} {name}{}\n", called.called_on_line, shown(&caller.source)))
}
