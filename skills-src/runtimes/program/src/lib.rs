//! What the shell and its commands share: starting as a program, starting others, and permission bits.

pub mod child;
mod failure;
pub mod modes;
mod start;

pub use failure::{Failure, reason};
pub use start::{Arguments, bytes, enter, os_string, run_command};

#[doc(hidden)]
pub mod bindings {
    wit_bindgen::generate!({
        path: "../../../wit",
        world: "runtime",
        pub_export_macro: true,
        default_bindings_module: "program::bindings",
    });
}

pub use bindings::Invocation;
pub use bindings::skillcell::skill::{jobs, process};

/// Makes a component of a function `fn(name: &str, arguments: Arguments) -> Result<u8, Failure>`, which runs the
/// command of that name and returns its exit code.
#[macro_export]
macro_rules! commands {
    ($main:path) => {
        struct Component;

        impl $crate::bindings::Guest for Component {
            fn run(invocation: $crate::Invocation) -> ::std::result::Result<u8, String> {
                Ok($crate::run_command(invocation, $main))
            }
        }

        $crate::bindings::export!(Component);
    };
}
