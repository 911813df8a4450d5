use skillcell_sdk::{Result, tool};

/// Counts the words in a text file.
#[tool]
fn count(
    /// The file to read.
    path: String,
) -> Result<usize> {
    Ok(std::fs::read_to_string(path)?.split_whitespace().count())
}

skillcell_sdk::export!(count);
