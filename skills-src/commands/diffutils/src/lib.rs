use program::{Arguments, Failure};

program::commands!(main);

fn main(name: &str, _arguments: Arguments) -> Result<u8, Failure> {
    Err(Failure::unavailable(name))
}
