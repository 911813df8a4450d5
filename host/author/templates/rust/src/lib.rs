use skillcell_sdk::{Result, tool};

/// Counts the words in a text file.
#[tool]
fn count(
    /// The file to read.
    path: String,
    /// Words with fewer characters than this are left out.
    shortest: Option<usize>,
) -> Result<usize> {
    let text = std::fs::read_to_string(path)?;
    let words = text.trim_start_matches('\u{feff}').split_whitespace();
    Ok(words.filter(|word| word.chars().count() >= shortest.unwrap_or(1)).count())
}

skillcell_sdk::export!(count);

#[cfg(test)]
mod tests {
    use skillcell_sdk::serde_json::json;
    use skillcell_sdk::testing::call;

    use super::*;

    #[test]
    fn counts_the_words_of_a_file() {
        assert_eq!(call(count::tool(), json!({"path": "tests/notes.txt"})), Ok(json!(3)));
    }
}
