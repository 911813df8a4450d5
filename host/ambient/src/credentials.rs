//! The tokens that a server hands out, and the codes that a person types in order to get one.

/// Crockford's base 32, which leaves out the letters that look like digits.
const ALPHABET: &[u8; 32] = b"0123456789ABCDEFGHJKMNPQRSTVWXYZ";

/// A new token of 256 random bits.
pub fn new_token() -> String {
    hex::encode(rand::random::<[u8; 32]>())
}

/// A new code of so many groups, such as `7K2M-9QXD`. Each group has 20 random bits.
pub fn new_code(groups: usize) -> String {
    let letter = |byte: u8| char::from(ALPHABET[usize::from(byte % 32)]);
    Vec::from_iter((0..groups).map(|_| String::from_iter(rand::random::<[u8; 4]>().map(letter)))).join("-")
}

/// A code's letters, however it was typed.
pub fn letters_of_code(typed: &str) -> String {
    let letters: String = typed.chars().filter(char::is_ascii_alphanumeric).collect();
    letters.to_uppercase().replace('O', "0").replace(['I', 'L'], "1")
}
