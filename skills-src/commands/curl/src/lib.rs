//! `curl` and `wget`, over the host's HTTP.

mod body;
mod curl;
mod http;
mod options;
mod output;
mod report;
mod request;
mod transfer;
mod wget;

use program::{Arguments, Failure};

program::commands!(main);

fn main(name: &str, arguments: Arguments) -> Result<u8, Failure> {
    let mut parser = lexopt::Parser::from_args(arguments);
    parser.set_short_equals(false);
    match name {
        "curl" => curl::run(parser),
        "wget" => wget::run(parser),
        _ => Err(Failure::unavailable(name)),
    }
}
