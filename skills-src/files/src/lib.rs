//! The bundled `files` skill.

mod change;
mod find;
mod read;
mod splice;
mod text;
mod view;
mod walk;

skillcell_sdk::export!(
    read::read,
    view::view,
    change::write,
    change::edit,
    find::list,
    find::search,
    change::r#move,
    change::delete
);

/// For `map_err`: an error with the path that it concerns.
fn at<E: std::fmt::Display>(path: &str) -> impl Fn(E) -> String {
    move |error| format!("{path}: {error}")
}
