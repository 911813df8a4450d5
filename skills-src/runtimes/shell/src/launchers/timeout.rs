//! `timeout`. The host stops a program wherever it is, so no program can outlast the first signal.

use lexopt::Arg;
use program::{Failure, bytes, jobs};

use super::{OWN_FAULT, missing_command, parser, rest};
use crate::run::signal_number;
use crate::shell::Shell;
use crate::{Bytes, NOT_FOUND, shown};

const TIMED_OUT: u8 = 124;
const KILL: u8 = 9;
const TERMINATE: u8 = 15;

pub fn timeout(shell: &mut Shell, words: &[Bytes]) -> Result<u8, Failure> {
    let (mut parser, mut signal, mut keeps_status) = (parser(words), TERMINATE, false);
    let mut line = loop {
        match parser.next()?.ok_or_else(missing_command)? {
            Arg::Short('s') | Arg::Long("signal") => {
                let chosen = signal_number(bytes(&parser.value()?)).filter(|signal| *signal != 0);
                signal = chosen.ok_or_else(|| Failure::new(OWN_FAULT, "invalid signal"))?;
            }
            Arg::Short('k') | Arg::Long("kill-after") => _ = milliseconds(bytes(&parser.value()?))?,
            Arg::Long("preserve-status") => keeps_status = true,
            Arg::Long("foreground") => {}
            Arg::Value(limit) => break rest(&limit, &mut parser)?,
            other => return Err(other.unexpected().into()),
        }
    };
    let limit = milliseconds(&line.remove(0))?;
    if line.is_empty() {
        return Err(missing_command());
    }
    let program = match shell.start_for_number(line, shell.environment()) {
        Ok(program) => program,
        Err(status) => return Ok(status),
    };
    if let Some((_, status)) = jobs::wait(&[program], Some(limit).filter(|limit| *limit > 0)) {
        return Ok(status);
    }
    jobs::kill(program, signal, true);
    let status = jobs::wait(&[program], None).map_or(NOT_FOUND, |(_, status)| status);
    Ok(if keeps_status || signal == KILL { status } else { TIMED_OUT })
}

fn milliseconds(text: &[u8]) -> Result<u64, Failure> {
    let (text, units) = (shown(text), [("s", 1e3), ("m", 60e3), ("h", 3600e3), ("d", 86400e3), ("", 1e3)]);
    let span =
        units.into_iter().find_map(|(suffix, unit)| Some(text.strip_suffix(suffix)?.parse::<f64>().ok()? * unit));
    let span = span.filter(|span| *span >= 0.0).map(|span| span.ceil() as u64);
    span.ok_or_else(|| Failure::new(OWN_FAULT, format_args!("invalid time interval '{text}'")))
}
