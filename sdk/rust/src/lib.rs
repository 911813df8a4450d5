//! Write a Skillcell skill in Rust.
//!
//! Build a `cdylib` for `wasm32-wasip2`. This is a whole skill:
//!
//! ```
//! use skillcell_sdk::{Result, tool};
//!
//! /// Counts the words in a text file.
//! #[tool]
//! fn count(
//!     /// The file to read.
//!     path: String,
//! ) -> Result<usize> {
//!     Ok(std::fs::read_to_string(path)?.split_whitespace().count())
//! }
//!
//! skillcell_sdk::export!(count);
//! # fn main() {}
//! ```
//!
//! `std::fs` works on what the skill was granted, starting in the workspace. [`http`] sends requests,
//! [`kv`] keeps values between calls, and [`log`] writes to the person who runs the skill. Outside
//! WebAssembly, the `testing` module stands in for all three, so that `cargo test` can call a tool.

pub mod http;
pub mod kv;
pub mod log;
mod output;
#[cfg(not(target_arch = "wasm32"))]
pub mod testing;
mod tool;

pub use output::{Blob, Captioned, Output};

/// Makes a function a tool.
///
/// The function's name and doc comment become the tool's name and description. Each parameter becomes
/// an argument, described by its own doc comment; it is optional if it is an `Option` or has
/// `#[serde(default)]`. A missing, unknown or mistyped argument is refused before the function runs.
///
/// The function returns an [`Output`], or a `Result` of one. It stays an ordinary function, so unit
/// tests can call it. List it in [`export!`].
///
/// ```
/// use skillcell_sdk::tool;
///
/// /// Repeats a word.
/// #[tool]
/// fn repeat(
///     /// The word.
///     word: String,
///     /// How often; twice if left out.
///     times: Option<usize>,
/// ) -> String {
///     vec![word; times.unwrap_or(2)].join(" ")
/// }
///
/// assert_eq!(repeat("ho".to_owned(), Some(3)), "ho ho ho");
/// ```
pub use skillcell_sdk_macros::tool;
pub use tool::Tool;
pub use {schemars, serde, serde_json};

/// Any error. `?` converts other errors to it, and so does `"text".into()`.
pub type Error = Box<dyn std::error::Error>;

/// What a tool that can fail returns.
pub type Result<T, E = Error> = std::result::Result<T, E>;

#[doc(hidden)]
#[allow(unsafe_code, missing_docs, clippy::undocumented_unsafe_blocks)]
pub mod bindings {
    wit_bindgen::generate!({
        path: "../../wit",
        world: "skill",
        pub_export_macro: true,
        export_macro_name: "export_skill",
        default_bindings_module: "::skillcell_sdk::bindings",
    });
}

/// Exports the listed [`tool`](macro@tool) functions as the skill's tools. Use it once in a crate.
#[macro_export]
macro_rules! export {
    ($($tool:path),+ $(,)?) => {
        #[cfg_attr(not(target_arch = "wasm32"), allow(dead_code))]
        const _: () = {
            use $crate::bindings::exports::skillcell::skill::tools as contract;

            struct Skill;

            impl contract::Guest for Skill {
                fn list() -> Vec<contract::Tool> {
                    [$(<$tool>::tool()),+].iter().map($crate::Tool::describe).collect()
                }

                fn call(name: String, arguments: String) -> ::core::result::Result<Vec<contract::Content>, contract::Error> {
                    $crate::Tool::dispatch(&[$(<$tool>::tool()),+], &name, &arguments)
                }
            }

            #[cfg(target_arch = "wasm32")]
            $crate::bindings::export_skill!(Skill);
        };
    };
}
