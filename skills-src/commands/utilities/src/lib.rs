//! Small commands that belong to no larger family.

mod column;
mod digest;
mod envsubst;
mod file;
mod hexdump;
mod iconv;
mod input;
mod openssl;
mod shasum;
mod system;
mod text;
mod xxd;

use std::io::{self, BufWriter, Write};

use program::{Arguments, Failure};

type Output = BufWriter<io::Stdout>;
type Outcome = Result<u8, Failure>;

program::commands!(main);

fn main(name: &str, arguments: Arguments) -> Outcome {
    if arguments.first().is_some_and(|first| first == "--version") {
        println!("{name} (Skillcell's own) {}", env!("CARGO_PKG_VERSION"));
        return Ok(0);
    }
    let command = match name {
        "column" => column::run,
        "envsubst" => envsubst::run,
        "file" => file::run,
        "getconf" => system::getconf,
        "hexdump" => hexdump::run,
        "iconv" => iconv::run,
        "id" => system::id,
        "less" => text::less,
        "locale" => system::locale,
        "nproc" => system::nproc,
        "openssl" => openssl::run,
        "rev" => text::rev,
        "shasum" => shasum::run,
        "strings" => text::strings,
        "uname" => system::uname,
        "uuidgen" => system::uuidgen,
        "xxd" => xxd::run,
        _ => return system::state_fact(name, lexopt::Parser::from_args(arguments)),
    };
    let mut output = BufWriter::with_capacity(input::BUFFER_SIZE, io::stdout());
    let result = command(lexopt::Parser::from_args(arguments), &mut output);
    output.flush()?;
    result
}
