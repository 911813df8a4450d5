//! The commands that are built into the shell.

mod arguments;
mod decimal;
mod declare;
mod echo;
mod flow;
mod folders;
mod getopts;
mod jobs;
mod lookup;
mod printf;
mod read;
mod set;
mod test;
mod trap;
mod umask;

pub use arguments::Arguments;
pub use declare::declaration;
pub use folders::normalised;
pub use set::apply_options;

use crate::Bytes;
use crate::shell::{Outcome, Shell};

/// It is given its whole command line, with its own name first.
pub type Builtin = fn(&mut Shell, &[Bytes]) -> Outcome;

pub fn find(name: &[u8]) -> Option<Builtin> {
    Some(match name {
        b":" | b"true" => |_, _| Ok(0),
        b"false" => |_, _| Ok(1),
        b"[" | b"test" => test::test,
        b"." | b"source" => flow::source,
        b"break" | b"continue" => flow::leave_loop,
        b"builtin" => flow::builtin,
        b"caller" => flow::caller,
        b"eval" => flow::eval,
        b"exec" => flow::exec,
        b"exit" | b"return" => flow::leave,
        b"let" => flow::evaluate,
        b"declare" | b"typeset" | b"local" | b"export" | b"readonly" => declare::declare,
        b"unset" => declare::unset,
        b"cd" => folders::cd,
        b"dirs" => folders::dirs,
        b"popd" => folders::popd,
        b"pushd" => folders::pushd,
        b"pwd" => folders::pwd,
        b"getopts" => getopts::getopts,
        b"disown" => jobs::disown,
        b"jobs" => jobs::jobs,
        b"kill" => jobs::kill,
        b"wait" => jobs::wait,
        b"alias" => lookup::alias,
        b"command" => lookup::command,
        b"compgen" => lookup::compgen,
        b"hash" => lookup::hash,
        b"type" => lookup::describe,
        b"unalias" => lookup::unalias,
        b"echo" => echo::echo,
        b"printf" => printf::printf,
        b"mapfile" | b"readarray" => read::mapfile,
        b"read" => read::read,
        b"set" => set::set,
        b"shift" => set::shift,
        b"shopt" => set::shopt,
        b"trap" => trap::trap,
        b"umask" => umask::umask,
        _ => return None,
    })
}
