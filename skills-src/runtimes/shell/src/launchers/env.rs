//! `env`

use lexopt::Arg;
use program::{Failure, bytes};

use super::{OWN_FAULT, parser, rest};
use crate::shell::Shell;
use crate::state::Variables;
use crate::{Bytes, shown};

pub fn env(shell: &mut Shell, words: &[Bytes]) -> Result<u8, Failure> {
    let (mut parser, mut environment, mut ending, mut line) = (parser(words), shell.environment(), b'\n', Vec::new());
    while let Some(argument) = parser.next()? {
        match argument {
            Arg::Short('i') | Arg::Long("ignore-environment") => environment.clear(),
            Arg::Value(dash) if dash == "-" => environment.clear(),
            Arg::Short('0') | Arg::Long("null") => ending = 0,
            Arg::Short('u') | Arg::Long("unset") => {
                let unwanted = parser.value()?;
                environment.retain(|(name, _)| name != bytes(&unwanted));
            }
            Arg::Short('C') | Arg::Long("chdir") => enter(shell, bytes(&parser.value()?))?,
            Arg::Value(first) => line = rest(&first, &mut parser)?,
            other => return Err(other.unexpected().into()),
        }
    }
    let sign = |word: &Bytes| word.iter().position(|byte| *byte == b'=');
    for word in line.drain(..line.iter().map_while(sign).count()) {
        let (name, value) = word.split_at(sign(&word).unwrap_or(0));
        match environment.iter_mut().find(|(known, _)| known == name) {
            Some((_, earlier)) => *earlier = value[1..].to_vec(),
            None => environment.push((name.to_vec(), value[1..].to_vec())),
        }
    }
    if line.is_empty() {
        let text = environment.iter().flat_map(|(name, value)| [name, &b"="[..], value, &[ending]].concat());
        return Ok(u8::from(shell.print(text.collect::<Bytes>()).is_err()));
    }
    // The program is looked for on the new `PATH`.
    shell.state.variables = Variables::default();
    environment
        .iter()
        .filter(|(name, _)| name == b"PATH")
        .for_each(|(_, path)| _ = shell.state.variables.put_text("PATH", &**path));
    Ok(shell.run_program(line, environment))
}

pub(super) fn enter(shell: &mut Shell, folder: &[u8]) -> Result<(), Failure> {
    let path = crate::builtins::normalised(&std::path::Path::new(&shell.state.folder).join(&*shown(folder)));
    std::fs::metadata(path.join(""))
        .map_err(|error| Failure { code: OWN_FAULT, ..Failure::at(&*shown(folder), &error) })?;
    shell.state.folder = path.to_string_lossy().into_owned();
    program::enter(&shell.state.folder);
    Ok(())
}
