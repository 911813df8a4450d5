//! `wait`, `kill`, `jobs` and `disown`.

use program::jobs;

use super::arguments::{Arguments, unknown_option};
use crate::run::{SIGNALS, signal_number};
use crate::shell::{Outcome, Shell, Stop, as_status};
use crate::{Bytes, NOT_FOUND, shown, unavailable};

const TERMINATE: u8 = 15;

/// The program that a number, or a job such as `%1`, names.
fn program(shell: &Shell, word: &[u8]) -> Outcome<u32> {
    let text = shown(word);
    let job = match text.strip_prefix('%') {
        None => return text.parse().or_else(|_| shell.fail(1, format_args!("`{text}': not a pid or valid job spec"))),
        Some("" | "%" | "+") => shell.jobs.last(),
        Some("-") => shell.jobs.iter().nth_back(1),
        Some(index) => shell.jobs.iter().find(|job| job.index.to_string() == index),
    };
    job.map_or_else(|| shell.fail(NOT_FOUND, format_args!("{text}: no such job")), |job| Ok(job.program))
}

pub fn wait(shell: &mut Shell, line: &[Bytes]) -> Outcome {
    let arguments = Arguments::parse(shell, line, "np:")?;
    let named = arguments.operands.iter().map(|word| program(shell, word)).collect::<Outcome<Vec<_>>>()?;
    if arguments.has(b'n') {
        let is_meant = |program: &u32| named.is_empty() || named.contains(program);
        let has_ended =
            |shell: &Shell| shell.jobs.iter().position(|job| job.status.is_some() && is_meant(&job.program));
        if has_ended(shell).is_none() {
            shell.reap(&shell.running_jobs().into_iter().filter(is_meant).collect::<Vec<_>>(), None);
        }
        let Some(job) = has_ended(shell).map(|at| shell.jobs.remove(at)) else { return Ok(NOT_FOUND) };
        arguments.value(b'p').map(|name| shell.assign_to(name, job.program.to_string().into(), false)).transpose()?;
        shell.finished_jobs.extend(job.status.map(|status| (job.program, status)));
        return Ok(job.status.unwrap_or(0));
    }
    if named.is_empty() {
        while shell.reap(&shell.running_jobs(), None).is_some() {}
        shell.jobs.clear();
    }
    named.into_iter().try_fold(0, |_, program| {
        let at = shell.jobs.iter().position(|job| job.program == program);
        let status = match at.map(|at| &shell.jobs[at]) {
            Some(job) if job.is_inherited => None,
            Some(job) if job.status.is_some() => job.status,
            None if let Some(status) = shell.finished_jobs.get(&program) => Some(*status),
            _ if at.is_none() && shell.state.last_job != Some(program) => None,
            _ => jobs::wait(&[program], None).map(|(_, status)| status),
        };
        if let Some((at, status)) = at.zip(status) {
            shell.jobs.remove(at);
            shell.finished_jobs.insert(program, status);
        }
        as_status(status.map_or_else(
            || shell.fail(NOT_FOUND, format_args!("wait: pid {program} is not a child of this shell")),
            Ok,
        ))
    })
}

pub fn kill(shell: &mut Shell, line: &[Bytes]) -> Outcome {
    let words: Vec<_> = line[1..].iter().map(Vec::as_slice).filter(|word| *word != b"--").collect();
    let (signal, targets) = match words[..] {
        [b"-l", _, ..] => return words[1..].iter().try_fold(0, |_, signal| translate(shell, signal)),
        [b"-s" | b"-n", name, ref targets @ ..] | [[b'-', name @ ..], ref targets @ ..] => match signal_number(name) {
            Some(signal) => (signal, targets),
            None => return shell.fail(1, unknown_option(b"kill", words[0])),
        },
        _ => (TERMINATE, &words[..]),
    };
    if matches!(signal, 17..=23 | 28) {
        return shell.fail(1, unavailable(format_args!("the signal {}", SIGNALS[usize::from(signal)])));
    }
    if targets.is_empty() {
        return shell.fail(2, "kill: usage: kill [-s sigspec | -sigspec] pid | jobspec ...");
    }
    targets.iter().try_fold(0, |status, word| {
        Ok(status.max(as_status(program(shell, word).and_then(|it| send(shell, it, signal)))?))
    })
}

fn translate(shell: &Shell, signal: &[u8]) -> Outcome {
    let name =
        shown(signal).parse::<usize>().ok().and_then(|number| SIGNALS.get(number % 128)).map(|name| name.to_string());
    match name.or_else(|| signal_number(signal).map(|number| number.to_string())) {
        Some(text) => shell.print_lines([text]),
        None => shell.fail(1, format_args!("kill: {}: invalid signal specification", shown(signal))),
    }
}

fn send(shell: &mut Shell, program: u32, signal: u8) -> Outcome {
    let name = SIGNALS[usize::from(signal)];
    if program == shell.state.own_number() {
        return if signal == 0 { Ok(0) } else { shell.receive(signal).map(|()| 0) };
    }
    if program == shell.state.main_program && signal != 0 {
        if program == jobs::own_number() {
            shell.pending_signals.push(signal);
            return Ok(0);
        }
        if shell.state.inherited_signals.iter().any(|handled| handled == name) {
            return shell.fail(1, unavailable(format_args!("running the trap for {name} from a background job")));
        }
    }
    // A job's children end with it, since the call would otherwise wait for them.
    if jobs::kill(program, signal, true) {
        Ok(0)
    } else {
        shell.fail(1, format_args!("kill: ({program}) - No such process"))
    }
}

pub fn jobs(shell: &mut Shell, line: &[Bytes]) -> Outcome {
    let arguments = Arguments::parse(shell, line, "pr")?;
    let running = shell.jobs.iter().filter(|job| job.status.is_none() && jobs::kill(job.program, 0, false));
    shell.print_lines(running.map(|job| match arguments.has(b'p') {
        true => job.program.to_string(),
        false => {
            let age = shell.jobs.iter().filter(|other| other.index > job.index).count();
            format!("[{}]{}  Running                 {}", job.index, ["+", "-", " "][age.min(2)], shown(&job.text))
        }
    }))
}

pub fn disown(shell: &mut Shell, line: &[Bytes]) -> Outcome {
    let arguments = Arguments::parse(shell, line, "ah")?;
    let named = match arguments.operands {
        [] if arguments.has(b'a') => shell.jobs.iter().map(|job| job.program).collect(),
        [] => vec![program(shell, b"%%")?],
        words => words.iter().map(|word| program(shell, word)).collect::<Outcome<_>>().map_err(|_| Stop::Fail(1))?,
    };
    // `-h` only spares a job the hang-up signal, which nothing here sends.
    shell.jobs.retain(|job| arguments.has(b'h') || !named.contains(&job.program));
    Ok(0)
}
