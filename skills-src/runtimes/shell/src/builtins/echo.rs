//! `echo`

use crate::Bytes;
use crate::escapes::{self, Dialect};
use crate::shell::{Outcome, Shell};

pub fn echo(shell: &mut Shell, line: &[Bytes]) -> Outcome {
    let is_option = |word: &&Bytes| matches!(&word[..], [b'-', letters @ ..] if !letters.is_empty() && letters.iter().all(|it| b"neE".contains(it)));
    let (options, words) = line[1..].split_at(line[1..].iter().take_while(is_option).count());
    let letters = options.concat();
    let decodes =
        letters.iter().rfind(|letter| b"eE".contains(letter)).map_or(shell.state.options.xpg_echo, |it| *it == b'e');
    let text = words.join(&b' ');
    let (mut text, stops) = if decodes { escapes::decode(&text, Dialect::Echo) } else { (text, false) };
    text.extend((!stops && !letters.contains(&b'n')).then_some(b'\n'));
    shell.print(text)
}
